//! How a device's clock has kept up with the host's. That tells what its packets cannot: how often
//! a narrow clock has wrapped in a silence, and whether a packet is of a new boot.

use crate::amount::{MILLISECOND, Moment, SECOND, cycles_ns};

/// A packet that is early or late by no more than this says nothing.
pub const TOLERANCE_NS: i64 = 500 * MILLISECOND;

/// The host's clock is too coarse for a device's that wraps sooner.
pub const LEAST_RANGE_NS: i64 = 4 * TOLERANCE_NS;

/// A clock may be slow by one part in so many.
const DRIFT: i64 = 1000;

/// A clock is known to keep pace once no packet has been this much earlier than the others for
/// `STEADY_NS`. Until then a backlog may be draining.
const GAIN_NS: i64 = 100 * MILLISECOND;
const STEADY_NS: i64 = SECOND / 2;

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub frequency_hz: u64,
    /// The earliest that its cycle 0 has seemed to be.
    zero: Moment,
    /// When the last packet arrived.
    pub arrival: Moment,
    /// The same for the last that moved `zero` much, and where it put that.
    steady_since: (Moment, Moment),
}

impl Pace {
    /// A packet that ended at `cycle` came at `arrival`.
    pub fn new(frequency_hz: u64, cycle: u64, arrival: Moment) -> Self {
        let zero = arrival.saturating_sub(cycles_ns(cycle, frequency_hz));
        Self {
            frequency_hz,
            zero,
            arrival,
            steady_since: (arrival, zero),
        }
    }

    /// How much later such a packet is than the promptest so far.
    pub fn lateness(&self, cycle: u64, arrival: Moment) -> i64 {
        let zero = self
            .zero
            .saturating_add((arrival - self.arrival).max(0) / DRIFT);
        let due = zero.saturating_add(cycles_ns(cycle, self.frequency_hz));
        arrival.saturating_sub(due)
    }

    pub fn see(&mut self, cycle: u64, arrival: Moment) {
        let lateness = self.lateness(cycle, arrival);
        self.zero = Self::new(self.frequency_hz, cycle, arrival)
            .zero
            .saturating_sub(lateness.max(0));
        self.arrival = self.arrival.max(arrival);
        if self.zero < self.steady_since.1.saturating_sub(GAIN_NS) {
            self.steady_since = (arrival, self.zero);
        }
    }

    pub fn is_steady(&self) -> bool {
        self.arrival - self.steady_since.0 >= STEADY_NS
    }
}
