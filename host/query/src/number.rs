//! Numbers, read exactly.

use num_bigint::{BigInt, BigUint};

/// The greatest power of ten that may follow `e`. It bounds the work that a short text can cause.
const MOST_EXPONENT: u32 = 400;

/// Reads `12`, `-3`, `1_000`, `0x1f`, `0o17`, `0b101`, `8'h1f`, `true` or `false`.
pub fn integer(text: &str) -> Option<BigInt> {
    let text = text.replace('_', "").to_ascii_lowercase();
    if let Ok(truth) = text.parse::<bool>() {
        return Some(u8::from(truth).into());
    }
    let (is_negative, text) = split_sign(&text);
    let (radix, digits) = match text.split_at_checked(2) {
        _ if let Some(literal) = sized(text) => literal,
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text),
    };
    let magnitude = BigInt::from(BigUint::parse_bytes(digits.as_bytes(), radix)?);
    (!digits.starts_with('+')).then(|| if is_negative { -magnitude } else { magnitude })
}

/// The radix and the digits of a literal of Verilog's.
fn sized(text: &str) -> Option<(u32, &str)> {
    let (size, rest) = text.split_once('\'')?;
    let radixes = [('h', 16), ('d', 10), ('o', 8), ('b', 2)];
    size.parse::<u32>().ok()?;
    (radixes.into_iter()).find_map(|(letter, radix)| Some((radix, rest.strip_prefix(letter)?)))
}

fn split_sign(text: &str) -> (bool, &str) {
    let rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    (text.starts_with('-'), rest)
}

/// The digits at the start of `text`, without their underscores, and what follows them.
fn split_digits(text: &str) -> (String, &str) {
    let rest = match text.starts_with('_') {
        true => text,
        false => text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_'),
    };
    (text[..text.len() - rest.len()].replace('_', ""), rest)
}

/// `digits` × 10^`exponent`.
#[derive(Clone, Debug, PartialEq)]
pub struct Decimal {
    digits: BigInt,
    exponent: i32,
}

impl Decimal {
    /// Reads the likes of `12`, `-1.5` or `2e6` at the start of `text`, and gives what follows.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let (is_negative, text) = split_sign(text);
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = (rest.strip_prefix('.')).map_or((String::new(), rest), split_digits);
        let (exponent, rest) = split_exponent(rest).unwrap_or((0, rest));
        let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
        let number = Self {
            digits: if is_negative { -digits } else { digits },
            exponent: exponent - i32::try_from(fraction.len()).ok()?,
        };
        Some((number, rest))
    }

    pub fn times(mut self, factor: u128) -> Self {
        self.digits *= factor;
        self
    }

    /// The quotient, to far more digits than a float keeps.
    pub fn over(mut self, divisor: u128) -> Self {
        const PLACES: u16 = 80;
        self.digits = self.digits * BigInt::from(10).pow(PLACES.into()) / divisor;
        self.times_ten_to(-i32::from(PLACES))
    }

    pub fn times_ten_to(mut self, power: i32) -> Self {
        self.exponent += power;
        self
    }

    /// Its value, if that has no fraction.
    pub fn whole(&self) -> Option<BigInt> {
        let power = BigInt::from(10).pow(self.exponent.unsigned_abs());
        match self.exponent {
            0.. => Some(&self.digits * power),
            _ => (&self.digits % &power == BigInt::ZERO).then(|| &self.digits / power),
        }
    }

    /// The nearest float.
    pub fn float(&self) -> f64 {
        let text = format!("{}e{}", self.digits, self.exponent);
        text.parse().expect("this is how a float is written")
    }
}

impl From<BigInt> for Decimal {
    fn from(digits: BigInt) -> Self {
        let exponent = 0;
        Self { digits, exponent }
    }
}

fn split_exponent(text: &str) -> Option<(i32, &str)> {
    let (is_negative, text) = split_sign(text.strip_prefix(['e', 'E'])?);
    let (digits, rest) = split_digits(text);
    let power: i32 = digits.parse().ok()?;
    (power.unsigned_abs() <= MOST_EXPONENT)
        .then_some((if is_negative { -power } else { power }, rest))
}
