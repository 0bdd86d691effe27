//! Rates, from the counts in successive snapshots.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hwtrace_capture::{Snapshot, StreamSummary};

/// Rates are averaged over about this long.
const WINDOW: Duration = Duration::from_secs(1);

/// Snapshots that come closer together than this would only show the packets' jitter.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(150);

/// Enough samples for the widest terminal.
const SAMPLES: usize = 1024;

#[derive(Default)]
pub struct History {
    /// The snapshots of the last [`WINDOW`], and one before.
    window: VecDeque<(Duration, Arc<Snapshot>)>,
    /// The link's bytes per second in each sample, oldest first.
    link_rates: VecDeque<u64>,
    /// When the counts last rose.
    pub last_bytes: Option<Duration>,
    pub last_discard: Option<Duration>,
    pub last_link_loss: Option<Duration>,
}

impl History {
    pub fn push(&mut self, elapsed: Duration, snapshot: &Arc<Snapshot>) {
        let (then, before) = self.window.back().cloned().unwrap_or_default();
        if elapsed < then + SAMPLE_INTERVAL {
            return;
        }
        let (new, old) = (&snapshot.totals, &before.totals);
        let rose = |new: Option<u64>, old: Option<u64>| new.unwrap_or(0) > old.unwrap_or(0);
        let lost = rose(new.counts.packets_lost, old.counts.packets_lost)
            || new.packets_corrupt > old.packets_corrupt;
        for (last, happened) in [
            (&mut self.last_bytes, new.bytes > old.bytes),
            (
                &mut self.last_discard,
                rose(new.counts.events_discarded, old.counts.events_discarded),
            ),
            (&mut self.last_link_loss, lost),
        ] {
            *last = happened.then_some(elapsed).or(*last);
        }
        if self.link_rates.len() == SAMPLES {
            self.link_rates.pop_front();
        }
        let rate = (new.bytes - old.bytes) as f64 / (elapsed - then).as_secs_f64();
        self.link_rates.push_back(rate as u64);

        if self.window.is_empty() {
            self.window.push_back((then, before));
        }
        self.window.push_back((elapsed, Arc::clone(snapshot)));
        while self
            .window
            .get(1)
            .is_some_and(|(time, _)| *time + WINDOW <= elapsed)
        {
            self.window.pop_front();
        }
    }

    /// The link's latest rates, at most `count` of them, oldest first.
    pub fn link_rates(&self, count: usize) -> impl Iterator<Item = u64> {
        self.link_rates
            .iter()
            .skip(self.link_rates.len().saturating_sub(count))
            .copied()
    }

    pub fn bytes_per_second(&self) -> f64 {
        self.rate(|snapshot| snapshot.totals.bytes)
    }

    pub fn events_per_second(&self, stream: &StreamSummary) -> f64 {
        self.rate(|snapshot| {
            let same = snapshot.streams.iter().find(|other| other.id == stream.id);
            same.map_or(0, |stream| stream.counts.events)
        })
    }

    fn rate(&self, count: impl Fn(&Snapshot) -> u64) -> f64 {
        match (self.window.front(), self.window.back()) {
            (Some((then, old)), Some((now, new))) if now > then => {
                count(new).saturating_sub(count(old)) as f64 / (*now - *then).as_secs_f64()
            }
            _ => 0.0,
        }
    }
}
