//! The metadata text and its UUID, made at compile time. A panic here is a compile error.
//!
//! Constant functions have no `for` and no `write!`, hence the loops and the small [`Text`].

use crate::field::LENGTH_BITS;
use crate::schema::{EventSchema, FieldType, ScalarKind, ScalarType, TraceSchema};

const PREAMBLE: &str = "/* CTF 1.8 */

typealias integer { size = 8; align = 8; } := uint8_t;
typealias integer { size = 32; align = 32; } := uint32_t;
typealias integer { size = 64; align = 32; } := uint64_t;

trace {
\tmajor = 1;
\tminor = 8;
\tbyte_order = le;
\tpacket.header := struct {
\t\tuint32_t magic;
\t\tuint8_t uuid[16];
\t\tuint32_t stream_id;
\t};
\tuuid = \"";

const ENVIRONMENT: &str = "\";
};

env {
\thwtrace_wire_version = 1;
\thwtrace_packet_trailer = \"crc32\";
";

const STREAM_LAYOUT: &str = "
struct packet_context {
\tuint32_t content_size;
\tuint32_t packet_size;
\tcycles64_t timestamp_begin;
\tcycles64_t timestamp_end;
\tuint32_t packet_seq_num;
\tuint64_t events_discarded;
};

struct event_header {
\tenum : integer { size = 5; align = 1; } { compact = 0 ... 30, extended = 31 } id;
\tvariant <id> {
\t\tstruct { cycles27_t timestamp; } compact;
\t\tstruct { uint32_t id; cycles64_t timestamp; } extended;
\t} v;
} align(32);
";

const FNV_OFFSET_BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
const FNV_PRIME: u128 = (1 << 88) + 0x13b;

impl TraceSchema {
    /// The length of [`text`](Self::text).
    pub const fn text_bytes(&self) -> usize {
        self.write(&mut [], [0; 16]).len
    }

    /// The metadata. `N` is [`text_bytes`](Self::text_bytes).
    pub const fn text<const N: usize>(&self, uuid: [u8; 16]) -> [u8; N] {
        let mut bytes = [0; N];
        self.write(&mut bytes, uuid);
        bytes
    }

    /// The 128-bit FNV-1a hash of the text with a nil UUID, marked as a version 8 (custom) UUID.
    pub const fn uuid(&self) -> [u8; 16] {
        let mut uuid = self.write(&mut [], [0; 16]).hash.to_be_bytes();
        uuid[6] = uuid[6] & 0x0f | 0x80;
        uuid[8] = uuid[8] & 0x3f | 0x80;
        uuid
    }

    const fn write<'a>(&self, out: &'a mut [u8], uuid: [u8; 16]) -> Text<'a> {
        let mut text = Text {
            out,
            len: 0,
            hash: FNV_OFFSET_BASIS,
        };
        text.str(PREAMBLE).uuid(uuid).str(ENVIRONMENT);
        let mut id = 0;
        while id < self.streams.len() {
            text.str("\thwtrace_stream_").number(id as u64);
            text.str(" = \"").name(self.streams[id].name).str("\";\n");
            id += 1;
        }
        text.str("};\n");
        text.clock(self.clock_name, self.clock_hz)
            .str(STREAM_LAYOUT);
        let mut id = 0;
        while id < self.streams.len() {
            text.stream(id, self.streams[id].events);
            id += 1;
        }
        text
    }
}

/// Measures and hashes all that it is given, and keeps as much as `out` holds.
struct Text<'a> {
    out: &'a mut [u8],
    len: usize,
    hash: u128,
}

impl Text<'_> {
    /// The suffix keeps a clock that is named like a TSDL keyword from being read as one.
    const fn clock(&mut self, name: &str, hz: u64) -> &mut Self {
        assert!(hz > 0, "a clock's frequency must be above 0");
        self.str("\nclock {\n\tname = ").name(name).str("_clock;\n");
        self.str("\tfreq = ").number(hz).str(";\n};\n\n");
        self.str("typealias integer { size = 27; align = 1; map = clock.");
        self.name(name).str("_clock.value; } := cycles27_t;\n");
        self.str("typealias integer { size = 64; align = 32; map = clock.");
        self.name(name).str("_clock.value; } := cycles64_t;\n")
    }

    const fn stream(&mut self, stream_id: usize, events: &[EventSchema]) {
        self.str("\nstream {\n\tid = ").number(stream_id as u64);
        self.str(";\n\tpacket.context := struct packet_context;\n");
        self.str("\tevent.header := struct event_header;\n};\n");
        let mut id = 0;
        while id < events.len() {
            self.event(stream_id, id, &events[id]);
            id += 1;
        }
    }

    const fn event(&mut self, stream_id: usize, id: usize, event: &EventSchema) {
        self.str("\nevent {\n\tname = \"").name(event.name);
        self.str("\";\n\tid = ").number(id as u64);
        self.str(";\n\tstream_id = ").number(stream_id as u64);
        self.str(";\n\tfields := struct {\n");
        let mut fields = event.fields;
        while let [(name, field_type), rest @ ..] = fields {
            self.field(name, *field_type);
            fields = rest;
        }
        self.str("\t};\n};\n");
    }

    /// Readers drop a field's first underscore, which lets it be named like a TSDL keyword.
    const fn field(&mut self, name: &str, field_type: FieldType) {
        assert!(
            name.as_bytes()[0] != b'_',
            "a field's name must not begin with an underscore, as sequences' lengths do"
        );
        self.str("\t\t");
        match field_type {
            FieldType::String => self.str("string _").name(name),
            FieldType::Scalar(scalar) => self.scalar(scalar).str(" _").name(name),
            FieldType::Array(element, length) => {
                self.scalar(element).str(" _").name(name);
                self.str("[").number(length as u64).str("]")
            }
            FieldType::Sequence(element) => {
                self.integer(LENGTH_BITS, false, false);
                self.str(" __").name(name).str("_len;\n\t\t");
                self.scalar(element).str(" _").name(name);
                self.str("[__").name(name).str("_len]")
            }
        };
        self.str(";\n");
    }

    const fn scalar(&mut self, ScalarType { bits, kind }: ScalarType) -> &mut Self {
        match kind {
            ScalarKind::Integer { signed, hex } => self.integer(bits, signed, hex),
            ScalarKind::Float { mantissa_digits } => {
                self.str("floating_point { exp_dig = ");
                self.number((bits - mantissa_digits) as u64);
                self.str("; mant_dig = ").number(mantissa_digits as u64);
                self.str("; align = 1; }")
            }
            ScalarKind::Labelled(mut labels) => {
                self.str("enum : ").integer(bits, false, false).str(" { ");
                while let [(label, value), rest @ ..] = labels {
                    self.quoted(label).str(" = ").number(*value as u64);
                    self.str(if rest.is_empty() { " }" } else { ", " });
                    labels = rest;
                }
                self
            }
        }
    }

    const fn integer(&mut self, bits: u32, signed: bool, hex: bool) -> &mut Self {
        self.str("integer { size = ").number(bits as u64);
        self.str("; align = 1; ");
        self.str(if signed { "signed = true; " } else { "" });
        self.str(if hex { "base = 16; }" } else { "}" })
    }

    /// A Rust identifier, without the `r#` of a raw one.
    const fn name(&mut self, name: &str) -> &mut Self {
        assert!(name.is_ascii(), "CTF names must be ASCII");
        match name.as_bytes() {
            [b'r', b'#', bare @ ..] | bare => self.bytes(bare),
        }
    }

    const fn quoted(&mut self, text: &str) -> &mut Self {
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

    const fn uuid(&mut self, uuid: [u8; 16]) -> &mut Self {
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

    const fn number(&mut self, number: u64) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8)
    }

    const fn str(&mut self, text: &str) -> &mut Self {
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
