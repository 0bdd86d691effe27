//! `--begin` and `--end`.

use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use hwtrace_ctf::Trace;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::bound::Bound;
use crate::console;
use crate::exit::Usage;

#[derive(clap::Args)]
#[group(id = "period")]
pub struct PeriodArgs {
    /// Begin at this time: +1.5ms from the start, 157051cycles by the device's count,
    /// [YYYY-MM-DD ]HH:MM[:SS[.NANO]], or [-]SECONDS[.NANO] from the origin
    #[arg(short, long, value_name = "TIME", allow_hyphen_values = true)]
    begin: Option<Bound>,

    /// End after this time
    #[arg(short, long, value_name = "TIME", allow_hyphen_values = true)]
    end: Option<Bound>,

    /// Times of day are in UTC, not in the local zone
    #[arg(long)]
    clock_gmt: bool,
}

impl PeriodArgs {
    pub fn zone(&self) -> TimeZone {
        if self.clock_gmt {
            TimeZone::UTC
        } else {
            TimeZone::system()
        }
    }

    pub fn is_given(&self) -> bool {
        self.begin.or(self.end).is_some()
    }

    pub fn resolve(&self, trace: &Trace) -> Result<RangeInclusive<i64>> {
        if self.is_given() {
            need_times(trace, "--begin and --end")?;
        }
        let resolve = |bound: Option<Bound>, otherwise| {
            bound.map_or(Ok(otherwise), |it| it.resolve(trace, &self.zone()))
        };
        let period = resolve(self.begin, i64::MIN)?..=resolve(self.end, i64::MAX)?;
        match period.is_empty() {
            true => Err(Usage("--begin is later than --end".into()).into()),
            false => Ok(period),
        }
    }

    /// Seconds count from the clock's origin, which as a rule is 1970 and not the trace's beginning.
    pub fn warn_if_outside(&self, period: &RangeInclusive<i64>, trace: &Trace) {
        self.miss(period, trace).iter().for_each(console::warning);
    }

    /// Says so if none of the trace lies in the period.
    pub fn miss(&self, period: &RangeInclusive<i64>, trace: &Trace) -> Option<String> {
        let (begin, end) = self.is_given().then(|| trace.begin().zip(trace.end()))??;
        (*period.end() < begin || end < *period.start()).then(|| {
            let [begin, end] = [begin, end].map(|time| {
                let time = Timestamp::from_nanosecond(time.into()).unwrap_or_default();
                self.zone().to_datetime(time).to_string().replace('T', " ")
            });
            format!("that period lies outside the trace, which lasts from {begin} to {end}")
        })
    }
}

pub fn need_times(trace: &Trace, flags: &str) -> Result<()> {
    match trace.streams().iter().find(|stream| !stream.has_time()) {
        Some(stream) => bail!(
            "{} has no times, so {flags} cannot apply",
            stream.path().display()
        ),
        None => Ok(()),
    }
}
