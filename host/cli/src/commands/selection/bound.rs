//! The times that `--begin` and `--end` take, in Babeltrace's forms.

use std::str::FromStr;

use anyhow::{Context, Result};
use hwtrace_ctf::Trace;
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// From the clock's origin.
    Nanoseconds(i64),
    /// On the day on which the trace begins.
    TimeOfDay(Time),
    DateTime(DateTime),
}

impl FromStr for Bound {
    type Err = &'static str;

    /// Takes a time in brackets too, as it is when copied from a printed line.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_start_matches('[').trim_end_matches(']');
        let bound = if text.get(4..5) == Some("-") {
            text.parse().ok().map(Self::DateTime)
        } else if text.contains(':') {
            text.parse().ok().map(Self::TimeOfDay)
        } else {
            nanoseconds(text).map(Self::Nanoseconds)
        };
        // These parsers would pass over an offset from UTC in silence.
        let has_offset = text
            .split_once(':')
            .is_some_and(|(_, rest)| rest.contains(['+', '-', '[']));
        bound
            .filter(|_| !has_offset)
            .ok_or("write [YYYY-MM-DD ]HH:MM[:SS[.NANO]] or [-]SECONDS[.NANO]")
    }
}

fn nanoseconds(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_valid = fraction.len() <= 9 && whole.ends_with(|c: char| c.is_ascii_digit());
    format!("{whole}{fraction:0<9}")
        .parse()
        .ok()
        .filter(|_| is_valid)
}

impl Bound {
    /// In nanoseconds from the origin.
    pub fn resolve(self, trace: &Trace, zone: &TimeZone) -> Result<i64> {
        let civil = match self {
            Self::Nanoseconds(nanoseconds) => return Ok(nanoseconds),
            Self::DateTime(civil) => civil,
            Self::TimeOfDay(time) => {
                let begin = Timestamp::from_nanosecond(trace.begin().unwrap_or(0).into())?;
                zone.to_datetime(begin).date().to_datetime(time)
            }
        };
        let nanoseconds = zone.to_timestamp(civil)?.as_nanosecond();
        nanoseconds
            .try_into()
            .ok()
            .with_context(|| format!("{civil} lies more than 292 years from 1970"))
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    #[test]
    fn every_form_is_read_to_the_nanosecond_and_others_are_refused() {
        for (text, bound) in [
            ("12", Bound::Nanoseconds(12_000_000_000)),
            ("-0.5", Bound::Nanoseconds(-500_000_000)),
            (
                "[1561756803.923426858]",
                Bound::Nanoseconds(1_561_756_803_923_426_858),
            ),
            ("07:30", Bound::TimeOfDay(time(7, 30, 0, 0))),
            (
                " 07:30:01.25 ",
                Bound::TimeOfDay(time(7, 30, 1, 250_000_000)),
            ),
            (
                "2026-01-02",
                Bound::DateTime(date(2026, 1, 2).at(0, 0, 0, 0)),
            ),
            (
                "2026-01-02 03:04",
                Bound::DateTime(date(2026, 1, 2).at(3, 4, 0, 0)),
            ),
        ] {
            assert_eq!(text.parse(), Ok(bound));
        }
        for text in [
            "",
            "-",
            ".",
            "1.0000000001",
            "1e3",
            "25:00",
            "07:30+02:00",
            "99999999999",
        ] {
            assert!(text.parse::<Bound>().is_err(), "{text}");
        }
    }
}
