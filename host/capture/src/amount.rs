//! Times and sizes.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// How much of a capture something holds: whichever of its limits is reached first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// On the device's clock, or on the host's for a stream that has none.
    pub time: Option<Duration>,
    /// Of packets.
    pub bytes: Option<u64>,
}

/// A time of day, in nanoseconds since the epoch.
pub(crate) type Moment = i64;

pub(crate) const MILLISECOND: i64 = 1_000_000;
pub(crate) const SECOND: i64 = 1000 * MILLISECOND;

pub(crate) fn nanoseconds(duration: Duration) -> i64 {
    duration.as_nanos().try_into().unwrap_or(i64::MAX)
}

pub(crate) fn moment(time: SystemTime) -> Moment {
    nanoseconds(time.duration_since(UNIX_EPOCH).unwrap_or_default())
}

pub(crate) fn system_time(moment: Moment) -> SystemTime {
    UNIX_EPOCH + Duration::from_nanos(moment.max(0).cast_unsigned())
}

/// How long so many cycles last.
#[inline]
pub(crate) fn cycles_ns(cycles: u64, frequency_hz: u64) -> i64 {
    (cycles as f64 * 1e9 / frequency_hz as f64) as i64
}
