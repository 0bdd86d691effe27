//! Quantities as people type them. The arithmetic is exact, so that every spelling of a value
//! gives the same emitter. The command line's flags are read the same way.

use std::ops::RangeInclusive;

const NANOSECONDS_PER_SECOND: u128 = 1_000_000_000;
/// Over two days at 1 GHz.
const MAX_CYCLES: u64 = 1 << 48;

/// Why text is not the quantity that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("it {problem}; {help}")]
pub struct UnitError {
    pub(crate) problem: String,
    pub(crate) help: String,
}

/// A frequency.
pub fn hertz(text: &str) -> Result<u64, UnitError> {
    let help = "write a frequency from 1 Hz to 10 GHz, such as \"100MHz\" or 100_000_000";
    read(text, 1..=10_000_000_000, help, |unit| {
        decimal_prefix(unit.strip_suffix("hz").unwrap_or(unit))
    })
}

/// A serial line's rate.
pub fn baud(text: &str) -> Result<u64, UnitError> {
    let help = "write a rate in bits per second, such as 115200 or \"3M\"";
    read(text, 1..=u32::MAX.into(), help, |unit| {
        let names = ["baud", "bd", "bps", "bit/s"];
        let prefix = names.iter().find_map(|name| unit.strip_suffix(name));
        decimal_prefix(prefix.unwrap_or(unit))
    })
}

/// A size of up to `most`, which is whole MiB. A kilobyte is 1024 bytes however it is spelled, as
/// memories are sized.
pub fn bytes(text: &str, most: u64) -> Result<u64, UnitError> {
    let help = format!(
        "write a size from 1 byte to {} MiB, such as \"4KiB\" or 4096",
        most >> 20
    );
    read(text, 1..=most, &help, |unit| match unit {
        "" | "b" | "byte" | "bytes" => Some((1, 1)),
        "k" | "kb" | "ki" | "kib" => Some((1 << 10, 1)),
        "m" | "mb" | "mi" | "mib" => Some((1 << 20, 1)),
        "g" | "gb" | "gi" | "gib" => Some((1 << 30, 1)),
        _ => None,
    })
}

/// A duration, to the nearest cycle. A bare number could be seconds or cycles, and is refused.
pub fn cycles(text: &str, clock_hz: u64) -> Result<u64, UnitError> {
    let help = "write a time from one cycle to 2^48 cycles with its unit, such as \"10ms\" or \
                \"500 cycles\"; the units are ns, us, ms, s, min, h and cycles";
    read(text, 1..=MAX_CYCLES, help, |unit| {
        let nanoseconds = match unit {
            "cycle" | "cycles" => return Some((1, 1)),
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" | "sec" | "second" | "seconds" => NANOSECONDS_PER_SECOND,
            "min" | "minute" | "minutes" => 60 * NANOSECONDS_PER_SECOND,
            "h" | "hour" | "hours" => 3600 * NANOSECONDS_PER_SECOND,
            _ => return None,
        };
        Some((nanoseconds * u128::from(clock_hz), NANOSECONDS_PER_SECOND))
    })
}

/// A numerator and a denominator.
type Ratio = (u128, u128);

fn decimal_prefix(prefix: &str) -> Option<Ratio> {
    let thousands = ["", "k", "m", "g"].iter().position(|&p| p == prefix)?;
    Some((1000_u128.pow(thousands as u32), 1))
}

/// Reads a number and a unit, of which `worth` gives the value.
fn read(
    text: &str,
    range: RangeInclusive<u64>,
    help: &str,
    worth: impl Fn(&str) -> Option<Ratio>,
) -> Result<u64, UnitError> {
    let refuse = |problem: &str| UnitError {
        problem: problem.into(),
        help: help.into(),
    };
    let word = text.trim().to_lowercase();
    let unit_at = word
        .rfind(|c: char| c.is_ascii_digit())
        .map_or(0, |at| at + 1);
    let (number, unit) = word.split_at(unit_at);
    let number = decimal(number).ok_or_else(|| refuse("is not a number that can be read"))?;
    let unit = worth(unit.trim()).ok_or_else(|| match unit {
        "" => refuse("needs a unit"),
        _ => refuse(&format!("cannot have the unit `{}`", unit.trim())),
    })?;
    let amount = rounded_product(number, unit).filter(|amount| range.contains(amount));
    amount.ok_or_else(|| refuse("is out of range"))
}

/// Reads `12`, `1_000`, `33.3` or `1e8`.
fn decimal(text: &str) -> Option<Ratio> {
    let text = text.replace('_', "");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let exponent = i32::from(exponent.parse::<i8>().ok()?) - i32::try_from(fraction.len()).ok()?;
    let scale = 10_u128.checked_pow(exponent.unsigned_abs())?;
    match exponent {
        ..0 => Some((digits, scale)),
        _ => Some((digits.checked_mul(scale)?, 1)),
    }
}

fn rounded_product(a: Ratio, b: Ratio) -> Option<u64> {
    let (numerator, denominator) = (a.0.checked_mul(b.0)?, a.1.checked_mul(b.1)?);
    u64::try_from(numerator.checked_add(denominator / 2)? / denominator).ok()
}

/// With commas between the thousands.
pub(crate) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
