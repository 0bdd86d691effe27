//! Notices a reset that hid in a device's absence.
//!
//! A device that restarts while it is away, and is back only once its clock and its counts have
//! passed their old values, never steps back. But its clock then lags the host's.

use std::time::Duration;

use crate::amount::{Moment, SECOND};
use crate::notice::Notice;
use crate::summary::StreamId;

/// A device that is back may first send what it held. It gets this long to catch up.
const CATCH_UP_NS: i64 = SECOND;

/// A lag below this may be the link's own delay.
const LEAST_LAG: Duration = Duration::from_millis(500);

/// A stream's clock, and when the packet that showed it arrived.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub stream: StreamId,
    pub cycle: u64,
    pub arrival: Moment,
}

/// Compares one stream's clock with the host's, from before an absence to after it.
pub(crate) struct Absence {
    before: Reading,
    frequency_hz: u64,
    /// How long the device was away.
    length: Duration,
    /// When the first packet after it arrived, and the latest.
    after: Option<(Moment, Reading)>,
}

impl Absence {
    pub fn new(before: Reading, frequency_hz: u64) -> Self {
        Self {
            before,
            frequency_hz,
            length: Duration::ZERO,
            after: None,
        }
    }

    /// The device is back, after `length`.
    pub fn ended(&mut self, length: Duration) {
        self.length = self.length.saturating_add(length);
    }

    /// Takes a reading from after the absence, and tells whether the matter is decided.
    pub fn read(&mut self, reading: Reading) -> bool {
        if reading.stream != self.before.stream {
            return false;
        }
        let first = self.after.map_or(reading.arrival, |(first, _)| first);
        self.after = Some((first, reading));
        reading.arrival >= first.saturating_add(CATCH_UP_NS) || self.suspicion().is_none()
    }

    /// A notice, if by the latest reading the clock has missed more than half of the absence.
    pub fn suspicion(&self) -> Option<Notice> {
        let (before, (_, after)) = (self.before, self.after?);
        let host = Duration::from_nanos((after.arrival - before.arrival).try_into().ok()?);
        let cycles = u128::from(after.cycle.saturating_sub(before.cycle));
        let device_milliseconds = (cycles * 1000)
            .checked_div(self.frequency_hz.into())?
            .try_into()
            .ok()?;
        let lag = host.checked_sub(Duration::from_millis(device_milliseconds))?;
        (lag > LEAST_LAG.max(self.length / 2)).then_some(Notice::PossibleReset {
            stream: before.stream,
            device_milliseconds,
            host_milliseconds: host.as_millis() as u64,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Both clocks in milliseconds.
    fn reading(stream_id: u64, cycle: u64, host: u64) -> Reading {
        Reading {
            stream: StreamId {
                run: 0,
                stream_id,
                stream_instance_id: None,
            },
            cycle,
            arrival: host.cast_signed() * SECOND / 1000,
        }
    }

    fn away_for_a_minute() -> Absence {
        let mut absence = Absence::new(reading(0, 5000, 0), 1000);
        absence.ended(Duration::from_secs(60));
        absence
    }

    #[test]
    fn a_clock_that_stays_behind_is_suspect() {
        let mut absence = away_for_a_minute();
        assert!(!absence.read(reading(0, 7000, 60_000)));
        assert!(absence.read(reading(0, 8000, 61_000)));
        let text = absence.suspicion().unwrap().to_string();
        assert!(text.ends_with("advanced 3.0 s in 61.0 s"), "{text}");
    }

    #[test]
    fn packets_that_the_device_held_raise_no_suspicion() {
        let mut absence = away_for_a_minute();
        assert!(!absence.read(reading(0, 5010, 60_000)));
        assert!(absence.read(reading(0, 65_000, 60_100)));
        assert_eq!(absence.suspicion(), None);
    }

    #[test]
    fn another_streams_clock_says_nothing() {
        let mut absence = away_for_a_minute();
        assert!(!absence.read(reading(1, 0, 60_000)));
        assert_eq!(absence.suspicion(), None);
    }
}
