//! What is known of a condition so far, and what can be asked of that.

mod candidates;
mod observing;
mod waits;

use foldhash::HashMap;
use hwtrace_query::{Condition, Subject, SubjectId};

use super::formula::Truth;
use super::hit::Hit;
use super::kept::Kept;
use super::margins::Neighbours;
use super::plan::{Candidate, Case, Plan, Roles};
use super::quiet::Quiet;
use super::sequence::Sequence;
use crate::coverage::Coverage;
use crate::stream::StreamId;
use crate::summary::{Batch, Summary};
use crate::value::Value;

/// An [`Observer`](crate::Observer) that finds where a condition holds. What it is told must be in the
/// order of time.
pub struct Watch {
    cases: Vec<Case>,
    /// By subject, unless the condition has nothing to do with it.
    roles: Vec<Option<Roles>>,
    sequence: Sequence,
    /// The subjects that must be in sight to know that an absent step has not happened.
    absent: Vec<SubjectId>,
    coverage: Coverage,
    quiet: Quiet,
    /// What each state was last said to be, though events may have been lost since.
    stated: HashMap<(StreamId, SubjectId), Value>,
    states: HashMap<SubjectId, (StreamId, Value)>,
    /// Whether the rest of a cycle could matter, so that all is `pending` until time moves on.
    is_patient: bool,
    pending: Vec<Candidate>,
    /// By step, when a state's change last counted.
    last_changes: Vec<Option<i64>>,
    /// Nothing is pending and no wait runs out until a time is later than this.
    due: i64,
    /// The begin of the span that was last given up.
    last_cut: Option<u64>,
    /// When the first stream came into sight.
    began: Option<i64>,
    /// Whether spans count that were cancelled, or that lack an end.
    pub(crate) takes_unended: bool,
    hits: Vec<Hit>,
    /// How many more hits there may have been, if that has a bound.
    doubts: Option<u64>,
    /// Present once a stream has come whose times are not exact beside others'.
    neighbours: Option<Neighbours>,
}

impl Watch {
    /// `subjects` are those that the condition was checked against.
    pub fn new(condition: &Condition, subjects: &[Subject]) -> Self {
        let Plan {
            cases,
            roles,
            is_patient,
            absent,
        } = Plan::new(condition, subjects);
        Self {
            cases,
            roles,
            sequence: Sequence::new(condition),
            coverage: Coverage::default(),
            quiet: Quiet::default(),
            stated: HashMap::default(),
            states: HashMap::default(),
            is_patient,
            absent,
            pending: Vec::new(),
            last_changes: vec![None; condition.steps.len()],
            due: i64::MAX,
            last_cut: None,
            began: None,
            takes_unended: false,
            hits: Vec::new(),
            doubts: Some(0),
            neighbours: None,
        }
    }

    /// Has a sequence or a count begin only after `time`. States and open spans are learnt before it too.
    pub fn begin_after(&mut self, time: i64) {
        self.sequence.after = Some(time);
    }

    /// The events, states and spans that the condition depends on.
    pub fn subjects(&self) -> impl Iterator<Item = SubjectId> {
        (0..self.roles.len()).filter(|&subject| self.roles[subject].is_some())
    }

    #[inline]
    pub(crate) fn has_hits(&self) -> bool {
        !self.hits.is_empty()
    }

    /// Takes the hits so far, the earliest first.
    #[inline]
    pub fn take_hits(&mut self) -> std::vec::Drain<'_, Hit> {
        self.hits.drain(..)
    }

    /// How many more hits there may have been for want of a value, if that has a bound.
    pub(crate) fn doubts(&self) -> Option<u64> {
        self.doubts.filter(|_| !self.sequence.has_overflowed)
    }

    /// How many more or fewer hits there may have been, since stamps and dates have an error.
    pub(crate) fn blurred(&self) -> u64 {
        let in_doubt = self.neighbours.as_ref().map_or(0, Neighbours::in_doubt);
        in_doubt.saturating_add(self.sequence.near_limits)
    }

    /// Whether each hit is one event or span, whatever the others were.
    pub fn is_simple(&self) -> bool {
        self.sequence.is_single()
            && !self.is_patient
            && self.cases.iter().all(|case| case.timer.is_none())
    }

    /// Whether each span decides its own hit, whenever it came.
    pub(crate) fn needs_no_times(&self) -> bool {
        self.sequence.is_single() && !self.cases.iter().any(Case::is_silence)
    }

    /// Whether it depends on how much time passes.
    pub(crate) fn is_timed(&self) -> bool {
        self.sequence.is_timed() || self.cases.iter().any(|case| case.timer.is_some())
    }

    /// Whether a [simple](Self::is_simple) condition is known to hold for something that is past.
    pub fn holds_for(&self, kept: &Kept) -> bool {
        let mut cases = self
            .roles(kept.subject)
            .into_iter()
            .flat_map(|it| &it.tested);
        cases.any(|&case| self.cases[case].logic.evaluate(|_, it| kept.test(it)) == Truth::True)
    }

    /// Whether it holds for all the spans in a batch of a histogram or for none, if that is known. They
    /// have no time, so they are never among its hits.
    pub(crate) fn holds_in(&self, summary: &Summary, batch: &Batch) -> Option<bool> {
        if !self.needs_no_times() {
            return None;
        }
        let roles = self.roles(summary.subject);
        let cases = roles
            .iter()
            .flat_map(|it| it.tested.iter().chain(&it.timed));
        let truth = |&case: &usize| {
            let Case { logic, timer, .. } = &self.cases[case];
            let of_fields = logic.evaluate(|_, check| match check.subject() == summary.subject {
                true => check.of_batch(batch, summary.frequency_hz),
                false => Truth::Unknown,
            });
            let outlasts = |cycles| {
                timer
                    .as_ref()
                    .is_none_or(|it| it.wait.is_outlasted_by(summary.duration(cycles)))
            };
            of_fields.min(match (outlasts(batch.least), outlasts(batch.most)) {
                (false, true) => Truth::Unknown,
                (known, _) => known.into(),
            })
        };
        match cases.map(truth).max().unwrap_or(Truth::False) {
            Truth::Unknown => None,
            known => Some(known == Truth::True),
        }
    }

    /// The time of the events whose hits wait for their cycle's last change of state, if any do.
    #[inline]
    pub fn undecided_from(&self) -> Option<i64> {
        Some(self.pending.first()?.hit.time)
    }

    /// Nothing more will happen at all.
    pub fn finish(&mut self) {
        self.settle_pending();
    }

    #[inline]
    fn roles(&self, subject: SubjectId) -> Option<&Roles> {
        self.roles.get(subject)?.as_ref()
    }
}
