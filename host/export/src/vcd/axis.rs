//! The unit of time, and the step of each cycle.

use std::ops::Range;

use hwtrace_analysis::Stream;
use hwtrace_ctf::{Clock, Dates};

/// Each is a tenth of the one before.
const UNITS: [&str; 7] = ["1ns", "100ps", "10ps", "1ps", "100fs", "10fs", "1fs"];

/// The position of the unit for cycles that no coarser one divides.
const PICOSECOND: u32 = 3;

/// Counts steps from the beginning of the trace.
#[derive(Clone, Copy)]
pub struct Axis {
    zero: i64,
    /// A position in [`UNITS`], and the steps in a nanosecond.
    unit: u32,
    per_ns: u64,
}

/// Finds the steps of one clock's cycles.
#[derive(Clone)]
pub struct Ruler {
    /// Present if its cycles drift against the axis, whose steps then follow their dates.
    drift: Option<(Dates, Axis)>,
    /// The step of cycle 0.
    origin: i128,
    per_second: u64,
    hz: u64,
    /// The steps in a cycle, if that is a whole number.
    per_cycle: Option<u64>,
}

impl Axis {
    /// The coarsest unit down to 1 ps in which every clock's cycle is whole, and is at least one
    /// step. Readers count steps in 63 bits, so a trace of over 106 days may get a coarser one.
    pub fn new(zero: i64, end: i64, frequencies_hz: impl Iterator<Item = u64>) -> Self {
        let axis = |unit| Self {
            zero,
            unit,
            per_ns: 10_u64.pow(unit),
        };
        let finest = UNITS.len() as u32 - 1;
        let suits = |axis: Self, hz: u64| {
            axis.per_second().is_multiple_of(hz) || axis.unit >= PICOSECOND && axis.resolves(hz)
        };
        let needed = |hz| (0..finest).find(|&unit| suits(axis(unit), hz));
        let needed = frequencies_hz.map(|hz| needed(hz).unwrap_or(finest)).max();
        let length_ns = end.saturating_sub(zero).max(1).cast_unsigned();
        let longest = (i64::MAX as u64 / length_ns).ilog10();
        axis(needed.unwrap_or(0).min(longest))
    }

    pub fn unit(self) -> &'static str {
        UNITS[self.unit as usize]
    }

    fn per_second(self) -> u64 {
        Clock::DEFAULT_HZ * self.per_ns
    }

    /// Whether each cycle of such a clock has a step of its own.
    pub fn resolves(self, hz: u64) -> bool {
        hz <= self.per_second()
    }

    #[inline]
    pub fn step(self, time: i64) -> u64 {
        let since = time.max(self.zero).abs_diff(self.zero);
        since.saturating_mul(self.per_ns)
    }

    /// For a `stream` with this declared clock, or else with one that starts at the origin.
    pub fn ruler(self, stream: &Stream, clock: Option<&Clock>) -> Ruler {
        let (hz, dates) = (stream.hz().max(1), stream.dates.as_ref());
        let origin_ns = dates
            .map(|it| it.date_of(0).into())
            .or(clock.map(|it| it.nanoseconds(0)))
            .unwrap_or(0);
        let per_second = self.per_second();
        Ruler {
            drift: dates
                .filter(|it| it.knots().len() > 1)
                .map(|it| (it.clone(), self)),
            origin: (origin_ns - i128::from(self.zero)) * i128::from(self.per_ns),
            per_second,
            hz,
            per_cycle: per_second.is_multiple_of(hz).then(|| per_second / hz),
        }
    }
}

impl Ruler {
    /// The steps that a cycle lasts.
    #[inline]
    pub fn steps(&self, cycle: u64) -> Range<u64> {
        if let Some((dates, axis)) = &self.drift {
            let [start, end] =
                [cycle, cycle.saturating_add(1)].map(|it| axis.step(dates.date_of(it)));
            return start..end.max(start + 1);
        }
        let step = |cycle: u128| {
            let steps = match self.per_cycle {
                Some(steps) => cycle * u128::from(steps),
                None => cycle * u128::from(self.per_second) / u128::from(self.hz),
            };
            (self.origin + steps.cast_signed()).clamp(0, u64::MAX.into()) as u64
        };
        step(cycle.into())..step(u128::from(cycle) + 1)
    }

    /// About how many that is.
    pub fn cycle_steps(&self) -> u64 {
        self.per_second.div_ceil(self.hz)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_is_the_coarsest_that_fits_every_clock_and_the_length() {
        const DAY_NS: i64 = 86_400_000_000_000;
        for (frequencies_hz, length_ns, unit) in [
            (&[1_000_000, 125_000_000][..], 1, "1ns"),
            (&[1_000_000, 156_250_000], 1, "100ps"),
            (&[4_000_000_000], 1, "10ps"),
            (&[12_000_000], 106 * DAY_NS, "1ps"),
            (&[12_000_000], 107 * DAY_NS, "10ps"),
            (&[3_000_000_000_000], 1, "100fs"),
            (&[u64::MAX], 1, "1fs"),
            (&[2_000_000_000], i64::MAX, "1ns"),
        ] {
            let axis = Axis::new(0, length_ns, frequencies_hz.iter().copied());
            assert_eq!(axis.unit(), unit, "{frequencies_hz:?}");
        }
    }
}
