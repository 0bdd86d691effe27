//! Joins the steps of `a then b within 1us then no c within 1ms`.
//!
//! A step counts if the one before it has happened within its limit, and uses that up. Each
//! occurrence before a `no` starts a wait of its own, and the absent event ends them all.

use std::collections::VecDeque;

use hwtrace_query::Condition;

use super::hit::Hit;
use super::timers::{Deadline, Wait};
use crate::timebase::Timebase;

/// So many waits for an absent step can run at once.
const WAITS: usize = 1 << 18;

pub struct Sequence {
    /// For each step: its limit, and until when it would count.
    steps: Vec<(Option<Wait>, Option<i64>)>,
    ends_absent: bool,
    waits: VecDeque<(Deadline, Hit)>,
    /// Whether a wait could not be kept.
    pub has_overflowed: bool,
}

impl Sequence {
    pub fn new(condition: &Condition) -> Self {
        let steps = condition.steps.iter();
        Self {
            ends_absent: steps.clone().any(|step| step.is_absent),
            steps: steps
                .map(|step| (step.within.map(Wait::new), None))
                .collect(),
            waits: VecDeque::new(),
            has_overflowed: false,
        }
    }

    pub fn is_single(&self) -> bool {
        self.steps.len() == 1
    }

    /// Whether any step has a limit.
    pub fn is_timed(&self) -> bool {
        self.steps.iter().any(|(limit, _)| limit.is_some())
    }

    /// A step has happened, and this gives it back if it completes the condition. An absence can be
    /// waited for only if `sees_all`.
    #[inline]
    pub fn step(
        &mut self,
        step: usize,
        hit: Hit,
        timebase: Timebase,
        sees_all: bool,
    ) -> Option<Hit> {
        let last = self.steps.len() - 1;
        if step == last && self.ends_absent {
            self.waits.clear();
            return None;
        }
        if step > 0 {
            self.steps[step]
                .1
                .take()
                .filter(|&until| hit.time <= until)?;
        }
        let Some((limit, until)) = self.steps.get_mut(step + 1) else {
            return Some(hit);
        };
        let deadline = limit.as_mut().map(|limit| limit.from(hit.time, timebase));
        match deadline.filter(|_| step + 1 == last && self.ends_absent) {
            Some(_) if !sees_all => {}
            Some(_) if self.waits.len() == WAITS => self.has_overflowed = true,
            Some(deadline) => self
                .waits
                .push_back((deadline, Hit::at(deadline.time, hit.subject))),
            None => *until = Some(deadline.map_or(i64::MAX, |deadline| deadline.last)),
        }
        None
    }

    /// When the first wait for an absent step runs out.
    #[inline]
    pub fn due(&self) -> Option<i64> {
        Some(self.waits.front()?.0.last)
    }

    /// Ends that wait.
    pub fn expire(&mut self) -> Option<Hit> {
        Some(self.waits.pop_front()?.1)
    }

    /// Forgets all that has happened.
    pub fn restart(&mut self) {
        self.waits.clear();
        self.steps.iter_mut().for_each(|(_, until)| *until = None);
    }
}
