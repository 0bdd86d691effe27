//! A length of time, as it was written.

use std::fmt;
use std::str::FromStr;

use num_bigint::Sign;

use crate::error::ErrorKind::Syntax;
use crate::error::{QueryError, Result, shorten};
use crate::number::Decimal;
use crate::spelling::{list, nearest};

const FEMTOSECONDS_PER_SECOND: u128 = 1_000_000_000_000_000;
const FEMTOSECONDS_PER_NANOSECOND: u128 = 1_000_000;
const MOST_FEMTOSECONDS: u128 = FEMTOSECONDS_PER_NANOSECOND << 63;
const MOST_BYTES: usize = 256;
const FORM: &str = "write a number and a unit, such as 500us, 1.5ms, 1min 30s or 200cycles";

/// The spellings of each unit, the usual one first, and its length.
const UNITS: [(&[&str], Time); 13] = [
    (&["cycles", "cycle"], Time::Cycles(1)),
    (&["fs"], Time::Femtoseconds(1)),
    (&["ps"], Time::Femtoseconds(1_000)),
    (&["ns", "nsec", "nanos"], nanoseconds(1)),
    (&["us", "\u{b5}s", "\u{3bc}s", "usec"], nanoseconds(1_000)),
    (&["ms", "msec", "millis"], nanoseconds(1_000_000)),
    (&["s", "sec", "secs", "second", "seconds"], seconds(1)),
    (&["min", "m", "mins", "minute", "minutes"], seconds(60)),
    (&["h", "hr", "hrs", "hour", "hours"], seconds(3_600)),
    (&["d", "day", "days"], seconds(86_400)),
    (&["w", "wk", "wks", "week", "weeks"], seconds(604_800)),
    (&["months", "month"], seconds(2_630_016)),
    (&["y", "yr", "yrs", "year", "years"], seconds(31_557_600)),
];

const fn nanoseconds(count: u128) -> Time {
    Time::Femtoseconds(count * FEMTOSECONDS_PER_NANOSECOND)
}

const fn seconds(count: u128) -> Time {
    Time::Femtoseconds(count * FEMTOSECONDS_PER_SECOND)
}

/// A length of time. Only a clock's frequency relates the two forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Time {
    /// At most 2^63 nanoseconds.
    Femtoseconds(u128),
    /// Of the clock that stamps the events.
    Cycles(u64),
}

impl Time {
    /// The whole cycles of a clock that fit into it, and whether they fill it exactly.
    pub fn cycles(self, frequency_hz: u64) -> (u64, bool) {
        match self {
            Self::Cycles(cycles) => (cycles, true),
            Self::Femtoseconds(length) => {
                let product = length.saturating_mul(frequency_hz.into());
                let cycles = u64::try_from(product / FEMTOSECONDS_PER_SECOND);
                let is_exact = product.is_multiple_of(FEMTOSECONDS_PER_SECOND);
                cycles.map_or((u64::MAX, false), |cycles| (cycles, is_exact))
            }
        }
    }

    /// Rounded down.
    pub fn nanoseconds(self, frequency_hz: u64) -> u64 {
        let nanoseconds = match self {
            Self::Femtoseconds(length) => length / FEMTOSECONDS_PER_NANOSECOND,
            Self::Cycles(cycles) => {
                u128::from(cycles) * 1_000_000_000 / u128::from(frequency_hz.max(1))
            }
        };
        nanoseconds.try_into().unwrap_or(u64::MAX)
    }

    /// The femtoseconds or the cycles.
    pub(crate) fn count(self) -> u128 {
        match self {
            Self::Femtoseconds(length) => length,
            Self::Cycles(cycles) => cycles.into(),
        }
    }

    /// The length of the unit that begins at byte `start` of the whole text.
    pub(crate) fn unit(name: &str, start: usize) -> Result<Self> {
        let lowercase = name.to_lowercase();
        let found = UNITS.iter().find(|(names, _)| names.contains(&&*lowercase));
        found.map(|(_, length)| *length).ok_or_else(|| {
            let spellings = UNITS.iter().flat_map(|(names, _)| names.iter().copied());
            let help = match nearest(name, spellings) {
                Some(unit) => format!("did you mean `{unit}`?"),
                None => list("units", UNITS.map(|(names, _)| names[0])),
            };
            let cause = format!("`{}` is no unit of time", shorten(name));
            Syntax.at(&(start..start + name.len()), cause, help)
        })
    }

    /// Reads a sum such as `1min 30s`, which begins at byte `start` of the whole text.
    pub(crate) fn read(text: &str, start: usize) -> Result<Self> {
        let place = start..start + text.len();
        let refuse = |problem: &str, help: &str| {
            Syntax.at(&place, format!("`{}` {problem}", shorten(text)), help)
        };
        let too_long = || {
            refuse(
                "is too long a time",
                "the most is 292 years, or 2^64 - 1 cycles",
            )
        };
        let mut rest = text.trim();
        if rest == "0" {
            return Ok(Self::Femtoseconds(0));
        }
        let mut sum = None;
        loop {
            let number = Decimal::split(rest).filter(|_| text.len() <= MOST_BYTES);
            let (number, after) = number.ok_or_else(|| refuse("is no time", FORM))?;
            let named = after.trim_start();
            rest = named.trim_start_matches(char::is_alphabetic);
            let unit = match &named[..named.len() - rest.len()] {
                "" => return Err(refuse("has no unit", FORM)),
                name => Self::unit(name, start + text.trim_end().len() - named.len())?,
            };
            let count = number.times(unit.count()).whole();
            let count = count
                .ok_or_else(|| refuse("is too fine a time", "give whole cycles or femtoseconds"))?;
            if count.sign() == Sign::Minus {
                return Err(refuse(
                    "is a negative time",
                    "a length of time is 0 or more",
                ));
            }
            let count = count + sum.map_or(0, Self::count);
            let total = match (sum.unwrap_or(unit), unit) {
                (Self::Cycles(_), Self::Cycles(_)) => count.try_into().ok().map(Self::Cycles),
                (Self::Femtoseconds(_), Self::Femtoseconds(_)) => (count.try_into().ok())
                    .filter(|&length| length <= MOST_FEMTOSECONDS)
                    .map(Self::Femtoseconds),
                _ => {
                    return Err(refuse(
                        "adds cycles to another unit",
                        "use one or the other",
                    ));
                }
            };
            let total = total.ok_or_else(too_long)?;
            rest = rest.trim_start();
            if rest.is_empty() {
                return Ok(total);
            }
            sum = Some(total);
        }
    }
}

impl FromStr for Time {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(text, 0).map_err(|error| error.in_text(text))
    }
}

/// Exactly, in the greatest unit up to seconds that it fills: `1.5ms`, `90s` or `200cycles`.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let length = match *self {
            Self::Cycles(1) => return f.pad("1cycle"),
            Self::Cycles(cycles) => return f.pad(&format!("{cycles}cycles")),
            Self::Femtoseconds(length) => length,
        };
        let thousands = length.checked_ilog(1000).unwrap_or(5).min(5);
        let unit = ["fs", "ps", "ns", "us", "ms", "s"][thousands as usize];
        let (size, places) = (1000_u128.pow(thousands), 3 * thousands as usize);
        let number = format!("{}.{:0places$}", length / size, length % size);
        let number = number.trim_end_matches('0').trim_end_matches('.');
        f.pad(&format!("{number}{unit}"))
    }
}
