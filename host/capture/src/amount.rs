//! How much of a capture something holds: a time, a size, or both.

use std::time::Duration;

/// Whichever of its limits is reached first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// On the device's clock, or on the host's for a stream that has none.
    pub time: Option<Duration>,
    /// Of packets.
    pub bytes: Option<u64>,
}

/// A time of day, in nanoseconds since the epoch.
pub(crate) type Moment = i128;

pub(crate) fn nanoseconds(duration: Duration) -> i128 {
    duration.as_nanos() as i128
}
