//! From cycles to nanoseconds.

use crate::Clock;

/// A clock, ready to convert.
///
/// It rounds as Babeltrace does, through a `double`, so that both show the same times in the same
/// order. That can differ from [`Clock::nanoseconds`] by one part in 2^52, and by a nanosecond.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeBase {
    origin_ns: i128,
    pub frequency_hz: u64,
}

impl TimeBase {
    /// For a stream with no time, whose events all come first.
    pub const NONE: Self = Self {
        origin_ns: i64::MIN as i128,
        frequency_hz: Clock::DEFAULT_HZ,
    };

    pub fn new(clock: &Clock) -> Self {
        let frequency_hz = clock.frequency_hz;
        let seconds =
            i128::from(clock.offset_seconds) + i128::from(clock.offset_cycles / frequency_hz);
        let fraction = scale(clock.offset_cycles % frequency_hz, frequency_hz);
        Self {
            origin_ns: seconds * 1_000_000_000 + i128::from(fraction),
            frequency_hz,
        }
    }

    /// The same for counts up to `cycles`, if nothing overflows for those.
    #[inline]
    pub fn up_to(self, cycles: u64) -> Option<QuickTimeBase> {
        let fits = cycles.max(scale(cycles, self.frequency_hz)).cast_signed() >= 0;
        self.nanoseconds(cycles).filter(|_| fits)?;
        Some(QuickTimeBase {
            origin_ns: self.origin_ns.try_into().ok()?,
            frequency_hz: (self.frequency_hz != Clock::DEFAULT_HZ)
                .then_some(self.frequency_hz as f64),
        })
    }

    /// `None` if the time lies more than 292 years from the origin.
    #[inline]
    pub fn nanoseconds(self, cycles: u64) -> Option<i64> {
        (self.origin_ns + i128::from(scale(cycles, self.frequency_hz)))
            .try_into()
            .ok()
    }

    /// The first cycle whose time is no earlier than `nanoseconds`.
    pub fn cycle_at(self, nanoseconds: i64) -> u64 {
        let (mut low, mut high) = (0, u64::MAX);
        while low < high {
            let middle = low.midpoint(high);
            let time = self.origin_ns + i128::from(scale(middle, self.frequency_hz));
            match time < nanoseconds.into() {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        low
    }
}

/// A [`TimeBase`] for counts whose conversion is known not to overflow, which takes half the time.
#[derive(Clone, Copy)]
pub(super) struct QuickTimeBase {
    origin_ns: i64,
    /// Unless it is 1 GHz.
    frequency_hz: Option<f64>,
}

impl QuickTimeBase {
    #[inline(always)]
    pub fn nanoseconds(self, cycles: u64) -> i64 {
        let cycles = cycles.cast_signed();
        let scaled = self
            .frequency_hz
            .map_or(cycles, |hz| (1e9 * cycles as f64 / hz) as i64);
        self.origin_ns.wrapping_add(scaled)
    }
}

#[inline]
fn scale(cycles: u64, frequency_hz: u64) -> u64 {
    match frequency_hz {
        Clock::DEFAULT_HZ => cycles,
        _ => (1e9 * cycles as f64 / frequency_hz as f64) as u64,
    }
}
