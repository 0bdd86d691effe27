//! Rates and the log, from successive snapshots. Times are the host's, since the capture began.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hwtrace_analysis::MarkKind;
use hwtrace_analysis::figures::plural;

use hwtrace_capture::{Notice, Snapshot, Stamped, StreamSummary};

use super::links::Links;
use crate::log::{Entry, Health};
use crate::plots::Marks;
use crate::plots::series::{Bin, Series};

/// Rates are averaged over about this long.
const WINDOW: Duration = Duration::from_secs(1);

/// Snapshots that come closer together than this would only show the packets' jitter.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(150);

/// The log keeps at least this many of its latest entries. Losses make way first.
const ENTRIES: usize = 10_000;

pub struct History {
    /// The snapshots of the last [`WINDOW`], and one before.
    window: VecDeque<(Duration, Arc<Snapshot>)>,
    /// The link's bytes per second, and when anything happened.
    pub link_rates: Series,
    pub marks: Marks,
    /// When the counts last rose.
    pub last_bytes: Option<Duration>,
    pub last_discard: Option<Duration>,
    pub last_link_loss: Option<Duration>,
    pub last_overrun: Option<Duration>,
    pub log: Vec<Entry>,
    logged: u64,
}

impl History {
    pub fn new() -> Self {
        Self {
            window: [Default::default()].into(),
            link_rates: Series::new(0),
            marks: Marks::new(0),
            last_bytes: None,
            last_discard: None,
            last_link_loss: None,
            last_overrun: None,
            log: Vec::new(),
            logged: 0,
        }
    }

    pub fn push(&mut self, elapsed: Duration, snapshot: &Arc<Snapshot>) {
        self.take_notices(elapsed, snapshot);
        let (then, before) = self.window.back().cloned().unwrap_or_default();
        if elapsed < then + SAMPLE_INTERVAL {
            return;
        }
        let (new, old) = (&snapshot.totals, &before.totals);
        let rose = |new: Option<u64>, old: Option<u64>| new.unwrap_or(0) > old.unwrap_or(0);
        let discarded = rose(new.counts.events_discarded, old.counts.events_discarded);
        let lost = rose(new.counts.packets_lost, old.counts.packets_lost)
            || new.packets_corrupt > old.packets_corrupt;
        for (last, happened) in [
            (&mut self.last_bytes, new.bytes > old.bytes),
            (&mut self.last_discard, discarded),
            (&mut self.last_link_loss, lost),
            (&mut self.last_overrun, new.overruns > old.overruns),
        ] {
            *last = happened.then_some(elapsed).or(*last);
        }
        let (begin, end) = (then.as_nanos() as i64, elapsed.as_nanos() as i64);
        let rate = (new.bytes - old.bytes) as f64 / (elapsed - then).as_secs_f64();
        self.link_rates.push(Bin::new(begin..=end, rate));
        if discarded || lost {
            self.marks.losses.push(Bin::new(end..=end, 1.0));
        }

        self.window.push_back((elapsed, Arc::clone(snapshot)));
        while (self.window.get(1)).is_some_and(|(time, _)| *time + WINDOW <= elapsed) {
            self.window.pop_front();
        }
    }

    /// The notices in a snapshot that has not been pushed yet.
    pub fn news<'s>(&self, snapshot: &'s Snapshot) -> &'s [Stamped] {
        let fresh = (snapshot.noticed - self.logged) as usize;
        &snapshot.notices[snapshot.notices.len().saturating_sub(fresh)..]
    }

    fn take_notices(&mut self, elapsed: Duration, snapshot: &Snapshot) {
        let (fresh, notices) = (
            (snapshot.noticed - self.logged) as usize,
            self.news(snapshot),
        );
        for Stamped { notice, .. } in notices {
            let kind = match notice {
                Notice::Reset { .. } | Notice::NewMetadata { .. } => Some(MarkKind::Reset),
                Notice::DeviceTriggered { cause, .. } => Some(MarkKind::Trigger(cause.clone())),
                _ => notice
                    .trigger()
                    .map(|(_, cause)| MarkKind::Trigger(cause.into())),
            };
            kind.inspect(|kind| self.marks.add(elapsed.as_nanos() as i64, kind));
        }
        let mut entries = (notices.iter().map(Entry::of_notice)).peekable();
        if let (missed @ 1.., Some(first)) = (fresh - notices.len(), entries.peek()) {
            let words = format!("log.jsonl has {} here", plural(missed as u64, "more line"));
            self.log
                .push(Entry::new(first.time, Health::Doubtful, &words));
        }
        entries.for_each(|entry| entry.join(&mut self.log));
        self.logged = snapshot.noticed;
        if self.log.len() > 3 * ENTRIES {
            let latest = self.log.split_off(self.log.len() - ENTRIES);
            self.log.retain(|entry| !entry.is_loss());
            self.log.drain(..self.log.len().saturating_sub(ENTRIES));
            self.log.extend(latest);
        }
    }

    pub fn bytes_per_second(&self) -> f64 {
        self.rate(|snapshot| snapshot.totals.bytes)
    }

    /// The share of the link that is in use, and its bytes per second, if that is known.
    pub fn load(&self, links: &Links) -> Option<(f64, u64)> {
        let capacity = links.bytes_per_second()?;
        let share = self.bytes_per_second() / capacity as f64;
        Some((share.min(1.0), capacity))
    }

    pub fn events_per_second(&self, stream: &StreamSummary) -> f64 {
        self.rate(|snapshot| {
            let same = snapshot
                .streams
                .iter()
                .find(|other| (&other.device, other.id) == (&stream.device, stream.id));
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
