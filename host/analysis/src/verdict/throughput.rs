//! The rate of a counter or a handshake, and whether it covers all the time that was lost.

use foldhash::HashMap;
use hwtrace_query::SubjectId;

use crate::observer::{Event, Meaning, Sight, SightChange};
use crate::stats::Tally;
use crate::stream::StreamId;

pub struct Throughput {
    tallies: HashMap<SubjectId, Tally>,
    /// When each loss began that no sample has followed yet.
    gaps: HashMap<(StreamId, SubjectId), i64>,
    /// Whether a sample did not tell what was added over the loss before it.
    has_hole: bool,
}

impl Throughput {
    pub fn new(subjects: &[SubjectId]) -> Self {
        Self {
            tallies: subjects.iter().map(|&it| (it, Tally::default())).collect(),
            gaps: HashMap::default(),
            has_hole: false,
        }
    }

    pub fn event(&mut self, event: &Event) {
        let Some(tally) = self.tallies.get_mut(&event.subject) else {
            return;
        };
        tally.add_event(event, true);
        if let Some(lost) = self.gaps.remove(&(event.stream.id, event.subject)) {
            self.has_hole |=
                !matches!(event.meaning, Meaning::Counter(Some(it)) if it.since <= lost);
        }
    }

    pub fn sight(&mut self, change: &SightChange) {
        if change.to == Sight::Lost && self.tallies.contains_key(&change.subject) {
            let key = (change.stream.id, change.subject);
            self.gaps.entry(key).or_insert(change.time);
        }
    }

    pub fn per_second(&self) -> Option<f64> {
        let rate = |it: &Tally| it.total_per_second().or(it.handshake.per_second());
        self.tallies.values().filter_map(rate).reduce(|a, b| a + b)
    }

    /// A counter's total goes on counting through a loss, and a handshake's beats do not.
    pub fn bridges_losses(&self) -> bool {
        let is_counter = |it: &Tally| it.total_per_second().is_some();
        self.tallies.values().all(is_counter) && self.gaps.is_empty() && !self.has_hole
    }
}
