//! `--begin`, `--end` and `--event`: which of a trace's events a command takes.

mod bound;

use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use clap::error::ErrorKind;
use glob::Pattern;
use hwtrace_ctf::{Reader, Trace};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::console;
use bound::Bound;

#[derive(clap::Args)]
#[group(id = "selection")]
pub struct Args {
    /// Begin at this time: [YYYY-MM-DD ]HH:MM[:SS[.NANO]], or [-]SECONDS[.NANO] from the origin
    #[arg(short, long, value_name = "TIME", allow_hyphen_values = true)]
    begin: Option<Bound>,

    /// End after this time
    #[arg(short, long, value_name = "TIME", allow_hyphen_values = true)]
    end: Option<Bound>,

    /// Take only events with such a name, as in 'dma_*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    event: Vec<Pattern>,

    /// Times of day are in UTC, not in the local zone
    #[arg(long)]
    clock_gmt: bool,
}

impl Args {
    pub fn zone(&self) -> TimeZone {
        if self.clock_gmt {
            TimeZone::UTC
        } else {
            TimeZone::system()
        }
    }

    /// Whether events of this name are taken.
    pub fn wants(&self, name: &str) -> bool {
        self.event.is_empty() || self.event.iter().any(|pattern| pattern.matches(name))
    }

    /// A reader of the events that are taken, and the period in which they lie.
    pub fn reader(&self, trace: &Trace) -> Result<(Reader, RangeInclusive<i64>)> {
        let mut reader = trace.reader();
        if self.begin.or(self.end).is_some()
            && let Some(stream) = trace.streams().iter().find(|stream| !stream.has_time())
        {
            bail!(
                "{} has no times, so --begin and --end cannot apply",
                stream.path().display()
            );
        }
        let resolve = |bound: Bound| bound.resolve(trace, &self.zone());
        let (begin, end) = (
            self.begin.map(resolve).transpose()?,
            self.end.map(resolve).transpose()?,
        );
        if let Some(end) = end {
            if begin > Some(end) {
                clap::Error::raw(ErrorKind::ArgumentConflict, "--begin is later than --end\n")
                    .exit();
            }
            reader.stop_after(end);
        }
        if let Some(begin) = begin {
            reader.seek(begin);
        }
        if !self.event.is_empty() {
            self.event
                .iter()
                .for_each(|pattern| warn_if_unmatched(pattern, trace));
            let patterns = self.event.clone();
            reader.select(move |class| patterns.iter().any(|pattern| pattern.matches(&class.name)));
        }
        Ok((reader, begin.unwrap_or(i64::MIN)..=end.unwrap_or(i64::MAX)))
    }

    /// Seconds count from the clock's origin, which as a rule is 1970 and not the trace's beginning.
    pub fn warn_if_outside(&self, period: &RangeInclusive<i64>, trace: &Trace) {
        if self.begin.or(self.end).is_some()
            && let Some((begin, end)) = trace.begin().zip(trace.end())
            && (*period.end() < begin || end < *period.start())
        {
            let [begin, end] = [begin, end].map(|time| {
                let time = Timestamp::from_nanosecond(time.into()).unwrap_or_default();
                self.zone().to_datetime(time).to_string().replace('T', " ")
            });
            console::warning(format_args!(
                "that period lies outside the trace, which lasts from {begin} to {end}"
            ));
        }
    }
}

fn warn_if_unmatched(pattern: &Pattern, trace: &Trace) {
    let mut classes = trace
        .streams()
        .iter()
        .flat_map(|stream| &stream.class().events);
    if !classes.any(|class| pattern.matches(&class.name)) {
        console::warning(format_args!("no event's name matches '{pattern}'"));
    }
}
