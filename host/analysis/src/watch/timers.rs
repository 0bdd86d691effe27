//! The waits of `silent`, `open` and `within`.

use hwtrace_query::Time;

use super::formula::order_of_cycles;
use crate::observer::Duration;
use crate::timebase::Timebase;

/// When a wait runs out.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    /// The wait has run out once a time is later than this. It lies half a cycle past the last cycle
    /// within the limit, so that the rounding of times to nanoseconds decides nothing.
    pub last: i64,
    /// The moment at which it ran out.
    pub time: i64,
}

/// A limit, which remembers what it comes to on the last clock that it was used with.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    limit: Time,
    frequency_hz: u64,
    from_zero: Deadline,
    /// Its whole cycles.
    cycles: u64,
}

impl Wait {
    pub fn new(limit: Time) -> Self {
        Self {
            limit,
            frequency_hz: 0,
            cycles: 0,
            from_zero: Deadline { last: 0, time: 0 },
        }
    }

    pub fn is_outlasted_by(&self, duration: Duration) -> bool {
        order_of_cycles(duration.cycles, duration.frequency_hz, self.limit).is_gt()
    }

    #[inline]
    pub fn from(
        &mut self,
        start: i64,
        Timebase {
            hz: frequency_hz,
            dates,
        }: Timebase,
    ) -> Deadline {
        if std::mem::replace(&mut self.frequency_hz, frequency_hz) != frequency_hz {
            self.cycles = self.limit.cycles(frequency_hz).0;
            let half_cycles = 2 * u128::from(self.cycles) + 1;
            let last = half_cycles * 500_000_000 / u128::from(frequency_hz.max(1));
            self.from_zero = Deadline {
                last: last.try_into().unwrap_or(i64::MAX),
                time: self
                    .limit
                    .nanoseconds(frequency_hz)
                    .try_into()
                    .unwrap_or(i64::MAX),
            };
        }
        if let Some(dates) = dates {
            let cycle = (dates.cycle_near(start) + i128::from(self.cycles))
                .clamp(0, (u64::MAX - 1).into()) as u64;
            let time = dates.date_of(cycle).max(start);
            let last = time.midpoint(dates.date_of(cycle + 1).max(time));
            return Deadline { last, time };
        }
        Deadline {
            last: start.saturating_add(self.from_zero.last),
            time: start.saturating_add(self.from_zero.time),
        }
    }
}
