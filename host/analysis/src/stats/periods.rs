//! What the whole periods of a span's histograms add up to.

use crate::coverage::Length;
use crate::summary::{Load, Summary};

/// The figures of a span that the chip measures, or of a group of those, over all whole periods.
#[derive(Clone, Copy, Debug, Default)]
pub struct Periods {
    /// How many there were.
    pub count: u64,
    /// Their length together.
    pub length: Length,
    /// The spans that were measured in them; and of those, the ones that were also sent in full.
    pub measured: u64,
    /// See `measured`.
    pub sent: u64,
    /// The spans that the chip counted and could not measure.
    pub unmeasured: u64,
    /// How many histograms came incomplete or had overflowed.
    pub broken: u64,
    /// As [`Summary::is_stuck_unseen`], of the last.
    pub is_stuck_unseen: bool,
    /// What a bus did in them.
    pub traffic: Option<BusTraffic>,
}

/// What one direction of a bus did.
#[derive(Clone, Copy, Debug)]
pub struct BusTraffic {
    /// Each figure's sum, but for the greatest `most_open`.
    pub load: Load,
    length: Length,
    cycles: f64,
}

impl Periods {
    /// Takes all but the counts of measured spans.
    pub(super) fn add(&mut self, summary: &Summary) {
        if summary.period.is_none() {
            return self.broken += 1;
        }
        self.count += 1;
        self.length += summary.length();
        self.unmeasured += summary.unmeasured;
        self.is_stuck_unseen = summary.is_stuck_unseen;
        if let Some(new) = BusTraffic::of(summary) {
            self.traffic = Some(self.traffic.map_or(new, |old| old.and(new)));
        }
    }
}

impl BusTraffic {
    /// That of one period, if it is a bus's.
    pub fn of(summary: &Summary) -> Option<Self> {
        let length = summary.length();
        Some(Self {
            load: summary.load?,
            cycles: summary.frequency_hz as f64 / length.rate(1.0)?,
            length,
        })
    }

    fn and(self, other: Self) -> Self {
        let (a, b) = (self.load, other.load);
        Self {
            load: Load {
                bytes: a.bytes.saturating_add(b.bytes),
                stalls: a.stalls.saturating_add(b.stalls),
                busy_cycles: a.busy_cycles.saturating_add(b.busy_cycles),
                most_open: a.most_open.zip(b.most_open).map(|(a, b)| a.max(b)),
            },
            length: self.length + other.length,
            cycles: self.cycles + other.cycles,
        }
    }

    /// Its throughput.
    pub fn bytes_per_second(&self) -> Option<f64> {
        self.length.rate(self.load.bytes as f64)
    }

    /// The part of its cycles that were stalls.
    pub fn stalled(&self) -> f64 {
        (self.load.stalls as f64 / self.cycles).min(1.0)
    }

    /// How many transactions were open on average, unless the chip could not count them.
    pub fn mean_open(&self) -> Option<f64> {
        (self.load.most_open).map(|_| self.load.busy_cycles as f64 / self.cycles)
    }
}
