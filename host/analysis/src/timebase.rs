//! Lengths of time by a device's clock, between times that are dates.
//!
//! Dates follow the host's clock, and lengths are counted at the declared frequency. On a crystal
//! that is 100 ppm fast, two events that are "1 s" apart have dates that differ by 0.9999 s.

use hwtrace_ctf::{Clock, Dates};
use hwtrace_query::Time;

/// How a stream's times relate to its cycles.
#[derive(Clone, Copy, Debug)]
pub struct Timebase<'a> {
    /// The declared frequency.
    pub hz: u64,
    /// Absent if times pass at just that frequency.
    pub dates: Option<&'a Dates>,
}

impl Timebase<'_> {
    /// That of a clock which keeps this frequency.
    pub fn steady(hz: u64) -> Self {
        Self { hz, dates: None }
    }

    /// Times are rounded to nanoseconds, so this is exact for clocks of up to 500 MHz, and for a steady
    /// one of 1 GHz.
    #[inline]
    pub fn cycles_between(self, earlier: i64, later: i64) -> u64 {
        let nanoseconds = later.saturating_sub(earlier).max(0);
        match (self.dates, self.hz) {
            (Some(dates), _) => (dates.cycle_near(later) - dates.cycle_near(earlier))
                .clamp(0, u64::MAX.into()) as u64,
            (None, Clock::DEFAULT_HZ) => nanoseconds.cast_unsigned(),
            (None, hz) => (nanoseconds as f64 * (hz as f64 * 1e-9) + 0.5) as u64,
        }
    }

    /// The time so many cycles before another.
    pub fn before(self, time: i64, cycles: u64) -> i64 {
        match self.dates {
            Some(dates) => {
                let cycle = (dates.cycle_near(time) - i128::from(cycles)).clamp(0, u64::MAX.into());
                dates.date_of(cycle as u64).min(time)
            }
            None => time.saturating_sub((cycles as f64 * 1e9 / self.hz as f64).round() as i64),
        }
    }

    /// The times that lie within `before` and `after` of one.
    pub fn around(self, time: i64, before: Time, after: Time) -> (i64, i64) {
        let cycles = |length: Time| length.cycles(self.hz).0;
        if let Some(dates) = self.dates {
            let cycle = dates.cycle_near(time).clamp(0, u64::MAX.into()) as u64;
            let [begin, end] = [
                cycle.saturating_sub(cycles(before)),
                cycle.saturating_add(cycles(after)),
            ]
            .map(|it| dates.date_of(it));
            return (begin.min(time), end.max(time));
        }
        // Times are rounded down to nanoseconds, so a whole number of cycles may be one more.
        let reach = |length: Time| {
            let whole = (u128::from(cycles(length)) * 1_000_000_000).div_ceil(self.hz.into());
            length
                .nanoseconds(self.hz)
                .max(whole.try_into().unwrap_or(u64::MAX))
        };
        (
            time.saturating_sub_unsigned(reach(before)),
            time.saturating_add_unsigned(reach(after)),
        )
    }
}
