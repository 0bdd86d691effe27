//! The times that `--begin` and `--end` take: Babeltrace's forms, and cycles and times from the start.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result};
use hwtrace_ctf::{Stream, Trace};
use hwtrace_query::Time as Length;
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use crate::exit::Usage;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// From the clock's origin.
    Nanoseconds(i64),
    /// On the day on which the trace begins.
    TimeOfDay(Time),
    DateTime(DateTime),
    /// From the trace's beginning.
    FromStart(Length),
    /// By the device's count.
    Cycle(u64),
}

impl FromStr for Bound {
    type Err = &'static str;

    /// Takes a time in brackets too, as it is when copied from a printed line.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_start_matches('[').trim_end_matches(']');
        let bound = if let Some(length) = text.strip_prefix('+') {
            let seconds = || {
                nanoseconds(length)?
                    .try_into()
                    .ok()
                    .map(|ns: u128| Length::Femtoseconds(ns * 1_000_000))
            };
            length.parse().ok().or_else(seconds).map(Self::FromStart)
        } else if let Ok(Length::Cycles(cycle)) = text.parse() {
            Some(Self::Cycle(cycle))
        } else if text.get(4..5) == Some("-") {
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
        bound.filter(|_| !has_offset).ok_or(
            "write +1.5ms from the trace's start, 157051cycles by the device's count, \
                    [YYYY-MM-DD ]HH:MM[:SS[.NANO]], or [-]SECONDS[.NANO] from the clock's origin",
        )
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
            Self::FromStart(length) => return Ok(from_start(length, trace)),
            Self::Cycle(cycle) => return time_of(cycle, trace),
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

fn from_start(length: Length, trace: &Trace) -> i64 {
    let begin = trace.begin().unwrap_or(0);
    let clocks = trace
        .streams()
        .iter()
        .filter_map(|it| Some((it, it.cycle_near(begin)?, it.frequency_hz()?)));
    // The first of those that began then.
    let Some((stream, first_cycle, hz)) =
        clocks.min_by_key(|(it, cycle, _)| it.time_of(*cycle) != Some(begin))
    else {
        return begin;
    };
    // Times are rounded, so cycles are counted from a cycle and not from a time.
    let is_counted = matches!(length, Length::Cycles(_)) || stream.dates().is_some();
    let cycle = first_cycle
        .checked_add(length.cycles(hz).0)
        .filter(|_| is_counted && stream.time_of(first_cycle) == Some(begin));
    let time = cycle.and_then(|cycle| stream.time_of(cycle));
    time.unwrap_or(begin.saturating_add_unsigned(length.nanoseconds(hz)))
}

/// Each run counts its cycles anew, so only one may have had this one.
fn time_of(cycle: u64, trace: &Trace) -> Result<i64> {
    let streams = trace.streams().iter();
    let mut times: BTreeSet<i64> = streams.clone().filter_map(|it| it.time_of(cycle)).collect();
    if times.len() > 1 {
        let is_within = |(stream, period): (&Stream, Option<RangeInclusive<i64>>)| {
            stream
                .time_of(cycle)
                .filter(|time| period.is_some_and(|it| it.contains(time)))
        };
        times = streams.zip(trace.periods()).filter_map(is_within).collect();
    }
    match (times.pop_first(), times.len()) {
        (Some(time), 0) => Ok(time),
        (None, _) => Err(Usage(format!("no run of the trace has cycle {cycle}")).into()),
        (Some(_), others) => Err(Usage(format!(
            "{} runs or clocks of the trace have cycle {cycle}; give the folder of one, such as DIR/run-00000",
            others + 1
        ))
        .into()),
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
            (
                "+1.5ms",
                Bound::FromStart(Length::Femtoseconds(1_500_000_000_000)),
            ),
            (
                "+2",
                Bound::FromStart(Length::Femtoseconds(2_000_000_000_000_000)),
            ),
            ("+20 cycles", Bound::FromStart(Length::Cycles(20))),
            ("157051cycles", Bound::Cycle(157_051)),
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
            "5ms",
            "+-1",
            "25:00",
            "07:30+02:00",
            "99999999999",
        ] {
            assert!(text.parse::<Bound>().is_err(), "{text}");
        }
    }
}
