//! Numbers and strings as C's `printf` and Babeltrace spell them.
//!
//! Most of a line is a few bytes at a time. Copying a fixed size and cutting off the excess takes a
//! fraction of the time of a call to `memcpy`.

use std::io::Write;

/// Appends the first `count` of `bytes`.
#[inline(always)]
fn append<const N: usize>(text: &mut Vec<u8>, bytes: &[u8; N], count: usize) {
    let end = text.len() + count;
    text.extend_from_slice(bytes);
    text.truncate(end);
}

/// Text that is written many times.
#[derive(Default)]
pub(super) struct Literal {
    start: [u8; Self::INLINE],
    all: Vec<u8>,
}

impl Literal {
    const INLINE: usize = 32;

    pub fn new(all: Vec<u8>) -> Self {
        let (mut start, count) = ([0; Self::INLINE], all.len().min(Self::INLINE));
        start[..count].copy_from_slice(&all[..count]);
        Self { start, all }
    }

    #[inline(always)]
    pub fn write(&self, text: &mut Vec<u8>) {
        if self.all.len() <= Self::INLINE {
            append(text, &self.start, self.all.len());
        } else {
            text.extend_from_slice(&self.all);
        }
    }
}

const EIGHT_DIGITS: u64 = 100_000_000;
const ONES: u64 = u64::MAX / 0xFF;
const ZEROS: u64 = ONES * b'0' as u64;

/// The digits of a `value` below 10^8, one in each byte, the first in the lowest.
#[inline(always)]
fn digits(value: u64) -> u64 {
    // Each step halves all the groups at once, dividing by a multiplication and a shift.
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let high = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = high | (fours - high * 100) << 16;
    let high = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    high | (twos - high * 10) << 8
}

#[inline(always)]
fn eight_digits(text: &mut Vec<u8>, value: u64) {
    text.extend_from_slice(&(digits(value) | ZEROS).to_le_bytes());
}

#[inline(always)]
pub(super) fn unsigned(text: &mut Vec<u8>, value: u64) {
    if value >= EIGHT_DIGITS {
        return long_unsigned(text, value);
    }
    let digits = digits(value);
    let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
    let spelled = (digits | ZEROS) >> (8 * leading_zeros);
    append(text, &spelled.to_le_bytes(), 8 - leading_zeros as usize);
}

fn long_unsigned(text: &mut Vec<u8>, value: u64) {
    match value / EIGHT_DIGITS {
        // As of any number of 32 bits.
        high @ ..100 => {
            let pair = u16::from_le_bytes([b'0' + high as u8 / 10, b'0' + high as u8 % 10]);
            let is_short = usize::from(high < 10);
            append(text, &(pair >> (8 * is_short)).to_le_bytes(), 2 - is_short);
        }
        high => unsigned(text, high),
    }
    eight_digits(text, value % EIGHT_DIGITS);
}

#[inline(always)]
pub(super) fn signed(text: &mut Vec<u8>, value: i64) {
    append(text, b"-", usize::from(value < 0));
    unsigned(text, value.unsigned_abs());
}

/// With zeros in front, to at least `width` digits, which is at most 20.
pub(super) fn padded(text: &mut Vec<u8>, value: u64, width: usize) {
    let digits = value.checked_ilog10().unwrap_or(0) as usize + 1;
    append(text, &[b'0'; 20], width.saturating_sub(digits));
    unsigned(text, value);
}

/// Fills nine bytes with the digits of a `value` below 10^9.
#[inline(always)]
pub(super) fn nine_digits(place: &mut [u8], value: u64) {
    place[0] = b'0' + (value / EIGHT_DIGITS) as u8;
    place[1..].copy_from_slice(&(digits(value % EIGHT_DIGITS) | ZEROS).to_le_bytes());
}

/// Appends `form`, and gives it to be filled in.
#[inline(always)]
pub(super) fn form<'t, const N: usize>(text: &'t mut Vec<u8>, form: &[u8; N]) -> &'t mut [u8] {
    let start = text.len();
    text.extend_from_slice(form);
    &mut text[start..start + N]
}

/// A point and nine digits.
#[inline(always)]
pub(super) fn fraction(text: &mut Vec<u8>, billionths: u64) {
    nine_digits(&mut form(text, b".#########")[1..], billionths);
}

#[inline]
pub(super) fn hexadecimal(text: &mut Vec<u8>, value: u64) {
    let spell = |half: u64| {
        let halves = (half | half << 16) & 0x0000_FFFF_0000_FFFF;
        let bytes = (halves | halves << 8) & 0x00FF_00FF_00FF_00FF;
        let digits = (bytes | bytes << 4) & (ONES * 0xF);
        let letters = (digits + ONES * 6) >> 4 & ONES;
        u128::from(digits + ZEROS + letters * u64::from(b'A' - b'9' - 1))
    };
    let leading_zeros = (value | 1).leading_zeros() / 4;
    let value = value << (4 * leading_zeros);
    let spelled = spell(value >> 32) << 64 | spell(value & 0xFFFF_FFFF);
    text.extend_from_slice(b"0x");
    append(text, &spelled.to_be_bytes(), 16 - leading_zeros as usize);
}

/// C's `%g`.
pub(super) fn float(text: &mut Vec<u8>, value: f64) {
    append(text, b"-", usize::from(value.is_sign_negative()));
    if !value.is_finite() {
        return text.extend_from_slice(if value.is_nan() { b"nan" } else { b"inf" });
    }
    if value == 0.0 {
        return text.push(b'0');
    }
    let (significand, exponent) =
        quickly_rounded(value.abs()).unwrap_or_else(|| exactly_rounded(value.abs()));
    let digits = digits(significand) >> 16;
    let count = 8 - digits.leading_zeros() as usize / 8;
    let digits = (digits | ZEROS).to_le_bytes();
    let whole = match exponent {
        -4..0 => {
            append(text, b"0.000", (1 - exponent) as usize);
            return append(text, &digits, count);
        }
        0..6 => exponent as usize + 1,
        _ => 1,
    };
    append(text, &digits, whole);
    if count > whole {
        text.push(b'.');
        text.extend_from_slice(&digits[whole..count]);
    }
    if !(0..6).contains(&exponent) {
        text.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
        padded(text, exponent.unsigned_abs().into(), 2);
    }
}

/// Six significant digits and the power of ten of the first, unless rounding errors could matter.
fn quickly_rounded(value: f64) -> Option<(u64, i32)> {
    let power_of_two = (value.to_bits() >> 52) as i32 - 1023;
    // This is the power of ten, or one less.
    let estimate = (power_of_two * 78_913) >> 18;
    (estimate..=estimate + 1).find_map(|exponent| {
        let power = 10_u64.checked_pow((5 - exponent).unsigned_abs())? as f64;
        let scaled = if exponent > 5 {
            value / power
        } else {
            value * power
        };
        let rounded = (scaled + 0.5) as u64;
        let is_clear = (scaled - rounded as f64).abs() < 0.499_999;
        (is_clear && scaled >= 1e5 && rounded < 1_000_000).then_some((rounded, exponent))
    })
}

#[cold]
fn exactly_rounded(value: f64) -> (u64, i32) {
    let text = format!("{value:.5e}").replace('.', "");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.parse().unwrap_or(0), exponent.parse().unwrap_or(0))
}

/// In UTF-8 this byte begins U+0080 to U+009F, which terminals obey as they do an escape.
const C1_LEAD: u8 = 0xC2;

/// Whether each byte may be written otherwise than as itself.
const IS_SPECIAL: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(
            byte as u8,
            0..0x20 | 0x7F | C1_LEAD | b'\\' | b'\'' | b'"' | b'?'
        );
        byte += 1;
    }
    table
};

/// `bytes` up to their first zero, in quotes, with C's escapes.
#[inline]
pub(super) fn quoted(text: &mut Vec<u8>, mut bytes: &[u8]) {
    text.push(b'"');
    loop {
        let plain = bytes.iter().position(|&byte| IS_SPECIAL[usize::from(byte)]);
        let (plain, rest) = bytes.split_at(plain.unwrap_or(bytes.len()));
        text.extend_from_slice(plain);
        if matches!(rest, [] | [0, ..]) {
            break;
        }
        bytes = &rest[escape(text, rest)..];
    }
    text.push(b'"');
}

/// A name, with U+FFFD for its control characters. Babeltrace writes those as they are.
#[inline]
pub(super) fn name(text: &mut Vec<u8>, name: &str) {
    for (index, part) in name.split(char::is_control).enumerate() {
        if index > 0 {
            text.extend("\u{FFFD}".as_bytes());
        }
        text.extend_from_slice(part.as_bytes());
    }
}

/// Writes the special character at the start of `bytes`, and gives its length.
#[cold]
fn escape(text: &mut Vec<u8>, bytes: &[u8]) -> usize {
    match *bytes {
        [C1_LEAD, code @ 0x80..=0x9F, ..] => {
            _ = write!(text, "\\u{code:04x}");
            return 2;
        }
        [C1_LEAD, ..] => text.push(C1_LEAD),
        [byte @ 0x07..=0x0D, ..] => text.extend([b'\\', b"abtnvfr"[usize::from(byte - 0x07)]]),
        [0x1B, ..] => text.extend(b"\\e"),
        [byte, ..] if byte.is_ascii_control() => _ = write!(text, "\\x{byte:02x}"),
        [byte, ..] => text.extend([b'\\', byte]),
        [] => {}
    }
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut text = Vec::new();
        write(&mut text);
        String::from_utf8(text).unwrap()
    }

    /// Numbers of every length, and those around each power of ten.
    fn samples() -> impl Iterator<Item = u64> {
        let mixed = (0..200_000_u64).map(|i| i.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (i % 64));
        let edges = (0..20).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power)]);
        mixed
            .chain(edges)
            .chain(0..20_000)
            .chain([u64::MAX, 1 << 63])
    }

    #[test]
    fn integers_are_spelled_as_the_standard_library_spells_them() {
        for value in samples() {
            assert_eq!(spelled(|text| unsigned(text, value)), value.to_string());
            assert_eq!(
                spelled(|text| signed(text, value as i64)),
                (value as i64).to_string()
            );
            assert_eq!(
                spelled(|text| hexadecimal(text, value)),
                format!("0x{value:X}")
            );
            assert_eq!(
                spelled(|text| padded(text, value, 12)),
                format!("{value:012}")
            );
        }
    }

    #[test]
    fn quick_rounding_never_differs_from_exact_rounding() {
        let values =
            samples().flat_map(|value| [1e-12, 1e-3, 0.5, 1.0].map(|scale| value as f64 * scale));
        let mut quick = 0;
        for value in values.filter(|&value| value > 0.0) {
            if let Some(rounded) = quickly_rounded(value) {
                assert_eq!(rounded, exactly_rounded(value), "{value}");
                quick += 1;
            }
        }
        assert!(quick > 700_000);
    }
}
