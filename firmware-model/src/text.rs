//! Text that is written at compile time, where there is no `write!`.

const FNV_OFFSET_BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
const FNV_PRIME: u128 = (1 << 88) + 0x13b;

/// Measures and hashes all that it is given, and keeps as much as `out` holds.
pub(crate) struct Text<'a> {
    out: &'a mut [u8],
    pub len: usize,
    hash: u128,
}

impl<'a> Text<'a> {
    pub const fn new(out: &'a mut [u8]) -> Self {
        Self {
            out,
            len: 0,
            hash: FNV_OFFSET_BASIS,
        }
    }

    /// The text's 128-bit FNV-1a hash, marked as a version 8 (custom) UUID.
    pub const fn hash_as_uuid(&self) -> [u8; 16] {
        let mut uuid = self.hash.to_be_bytes();
        uuid[6] = uuid[6] & 0x0f | 0x80;
        uuid[8] = uuid[8] & 0x3f | 0x80;
        uuid
    }

    /// A Rust identifier, without the `r#` of a raw one.
    pub const fn name(&mut self, name: &str) -> &mut Self {
        assert!(name.is_ascii(), "CTF names must be ASCII");
        match name.as_bytes() {
            [b'r', b'#', bare @ ..] | bare => self.bytes(bare),
        }
    }

    pub const fn quoted(&mut self, text: &str) -> &mut Self {
        self.byte(b'"');
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            assert!(
                !byte.is_ascii_control(),
                "a label must not hold control characters"
            );
            if matches!(byte, b'"' | b'\\') {
                self.byte(b'\\');
            }
            self.byte(*byte);
            bytes = rest;
        }
        self.byte(b'"')
    }

    pub const fn uuid(&mut self, uuid: [u8; 16]) -> &mut Self {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let mut at = 0;
        while at < uuid.len() {
            if matches!(at, 4 | 6 | 8 | 10) {
                self.byte(b'-');
            }
            self.byte(DIGITS[uuid[at] as usize / 16]);
            self.byte(DIGITS[uuid[at] as usize % 16]);
            at += 1;
        }
        self
    }

    pub const fn number(&mut self, number: u64) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8)
    }

    pub const fn str(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    const fn bytes(&mut self, mut bytes: &[u8]) -> &mut Self {
        while let [byte, rest @ ..] = bytes {
            self.byte(*byte);
            bytes = rest;
        }
        self
    }

    const fn byte(&mut self, byte: u8) -> &mut Self {
        if self.len < self.out.len() {
            self.out[self.len] = byte;
        }
        self.len += 1;
        self.hash = (self.hash ^ byte as u128).wrapping_mul(FNV_PRIME);
        self
    }
}

/// Whether `name` is among `names`.
pub(crate) const fn is_among(name: &str, mut names: &[&str]) -> bool {
    while let [first, rest @ ..] = names {
        let (mut left, mut right) = (name.as_bytes(), first.as_bytes());
        while let ([a, more_left @ ..], [b, more_right @ ..]) = (left, right)
            && *a == *b
        {
            (left, right) = (more_left, more_right);
        }
        if left.is_empty() && right.is_empty() {
            return true;
        }
        names = rest;
    }
    false
}
