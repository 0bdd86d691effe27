//! From cycles to nanoseconds.

use crate::dates::Line;
use crate::{Clock, Dates};

/// A clock, ready to convert.
///
/// It rounds as Babeltrace does, through a `double`, so that both show the same times in the same
/// order. That can differ from [`Clock::nanoseconds`] by one part in 2^52, and by a nanosecond.
#[derive(Clone, Debug)]
pub(super) struct TimeBase {
    origin_ns: i128,
    pub frequency_hz: u64,
    /// These take the place of what the metadata declares.
    pub dates: Option<Dates>,
}

impl TimeBase {
    /// For a stream with no time, whose events all come first.
    pub const NONE: Self = Self {
        origin_ns: i64::MIN as i128,
        frequency_hz: Clock::DEFAULT_HZ,
        dates: None,
    };

    pub fn new(clock: &Clock, dates: Option<Dates>) -> Self {
        let frequency_hz = clock.frequency_hz;
        let seconds =
            i128::from(clock.offset_seconds) + i128::from(clock.offset_cycles / frequency_hz);
        let fraction = scale(clock.offset_cycles % frequency_hz, frequency_hz);
        Self {
            origin_ns: seconds * 1_000_000_000 + i128::from(fraction),
            frequency_hz,
            dates,
        }
    }

    /// The same for the counts from `first` to `last`, if one formula serves them all.
    #[inline]
    pub fn between(&self, first: u64, last: u64) -> Option<QuickTimeBase> {
        let fits = last.max(scale(last, self.frequency_hz)).cast_signed() >= 0;
        self.nanoseconds(last).filter(|_| fits)?;
        if let Some(dates) = &self.dates {
            let line = Some(dates.line_at(first)).filter(|line| last < line.until);
            return line.map(QuickTimeBase::Dated);
        }
        let origin_ns = self.origin_ns.try_into().ok()?;
        Some(match self.frequency_hz {
            Clock::DEFAULT_HZ => QuickTimeBase::Nanoseconds { origin_ns },
            hz => QuickTimeBase::Scaled {
                origin_ns,
                frequency_hz: hz as f64,
            },
        })
    }

    /// `None` if the time lies more than 292 years from the origin.
    #[inline]
    pub fn nanoseconds(&self, cycles: u64) -> Option<i64> {
        let declared = self.declared_nanoseconds(cycles)?;
        Some((self.dates.as_ref()).map_or(declared, |dates| dates.date_of(cycles)))
    }

    /// The same by the metadata alone.
    #[inline]
    pub fn declared_nanoseconds(&self, cycles: u64) -> Option<i64> {
        (self.origin_ns + i128::from(scale(cycles, self.frequency_hz)))
            .try_into()
            .ok()
    }

    /// The first cycle whose time is no earlier than `nanoseconds`.
    pub fn cycle_at(&self, nanoseconds: i64) -> u64 {
        let (mut low, mut high) = (0, u64::MAX);
        while low < high {
            let middle = low.midpoint(high);
            let time = match &self.dates {
                Some(dates) => dates.date_of(middle).into(),
                None => self.origin_ns + i128::from(scale(middle, self.frequency_hz)),
            };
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
pub(super) enum QuickTimeBase {
    Nanoseconds { origin_ns: i64 },
    Scaled { origin_ns: i64, frequency_hz: f64 },
    Dated(Line),
}

impl QuickTimeBase {
    #[inline(always)]
    pub fn nanoseconds(self, cycles: u64) -> i64 {
        match self {
            Self::Nanoseconds { origin_ns } => origin_ns.wrapping_add(cycles.cast_signed()),
            Self::Scaled {
                origin_ns,
                frequency_hz,
            } => origin_ns.wrapping_add((1e9 * cycles.cast_signed() as f64 / frequency_hz) as i64),
            Self::Dated(line) => line.date_of(cycles),
        }
    }
}

#[inline]
fn scale(cycles: u64, frequency_hz: u64) -> u64 {
    match frequency_hz {
        Clock::DEFAULT_HZ => cycles,
        _ => (1e9 * cycles as f64 / frequency_hz as f64) as u64,
    }
}
