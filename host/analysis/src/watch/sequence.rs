//! Joins the steps of `a then b within 1us then no c within 1ms`.
//!
//! A step counts if the one before it has happened within its limit, and uses that up. Each
//! occurrence before a `no` starts a wait of its own, and the absent event ends them all.

use std::collections::VecDeque;

use hwtrace_query::Condition;

use super::hit::Hit;
use super::margins::Margin;
use super::timers::{Deadline, Wait};
use crate::timebase::Timebase;

/// So many waits for an absent step can run at once.
const WAITS: usize = 1 << 18;

pub struct Sequence {
    steps: Vec<Step>,
    ends_absent: bool,
    waits: VecDeque<(Deadline, Hit, Margin)>,
    /// The ends of those that have only just run out.
    expired: VecDeque<(i64, Margin)>,
    /// How often a step was too close to its limit to tell on which side.
    pub near_limits: u64,
    /// No step of several counts until after this time.
    pub after: Option<i64>,
    /// Whether a wait could not be kept.
    pub has_overflowed: bool,
}

struct Step {
    limit: Option<Wait>,
    /// Until when it would count.
    until: Option<(i64, Margin)>,
    /// How often it must happen, and how often it has.
    times: u32,
    seen: u32,
    /// A bit for each of [`Condition::rivals_of`].
    rivals: u32,
}

impl Sequence {
    pub fn new(condition: &Condition) -> Self {
        let step = |(index, step): (usize, &hwtrace_query::Step)| Step {
            limit: step.within.map(Wait::new),
            until: None,
            times: step.times,
            seen: 0,
            rivals: condition.rivals_of(index).map(|rival| 1 << rival).sum(),
        };
        Self {
            ends_absent: condition.steps.iter().any(|step| step.is_absent),
            steps: condition.steps.iter().enumerate().map(step).collect(),
            waits: VecDeque::new(),
            expired: VecDeque::new(),
            near_limits: 0,
            after: None,
            has_overflowed: false,
        }
    }

    pub fn is_single(&self) -> bool {
        matches!(self.steps[..], [Step { times: 1, .. }])
    }

    /// Whether any step has a limit.
    pub fn is_timed(&self) -> bool {
        self.steps.iter().any(|step| step.limit.is_some())
    }

    /// Where a step comes among the simultaneous ones, which each have a bit in `holding`. Each
    /// follows the one before it, unless it has a rival there.
    pub fn turn_of(&self, step: usize, holding: u32) -> isize {
        match self.steps[step].rivals & holding {
            0 => step.cast_signed(),
            _ => -step.cast_signed(),
        }
    }

    /// A step has happened, and this gives it back if it completes the condition. An absence can be
    /// waited for only if `sees_all`.
    #[inline]
    pub fn step(
        &mut self,
        step: usize,
        hit: Hit,
        (timebase, margin): (Timebase, Margin),
        sees_all: bool,
    ) -> Option<Hit> {
        if Some(hit.time) <= self.after && !self.is_single() {
            return None;
        }
        let last = self.steps.len() - 1;
        let is_near = |&(end, own): &(i64, Margin)| margin.blurs(own, end.abs_diff(hit.time));
        if step == last && self.ends_absent {
            let running = self.waits.drain(..).map(|(end, _, own)| (end.last, own));
            self.near_limits += running
                .chain(self.expired.drain(..))
                .filter(is_near)
                .count() as u64;
            return None;
        }
        let own = &mut self.steps[step];
        if step > 0 {
            self.near_limits += u64::from(own.until.as_ref().is_some_and(is_near));
            own.until.filter(|&(until, _)| hit.time <= until)?;
        }
        own.seen += 1;
        if own.seen < own.times {
            return None;
        }
        (own.until, own.seen) = (None, 0);
        let Some(Step { limit, until, .. }) = self.steps.get_mut(step + 1) else {
            return Some(hit);
        };
        let deadline = limit.as_mut().map(|limit| limit.from(hit.time, timebase));
        match deadline.filter(|_| step + 1 == last && self.ends_absent) {
            Some(_) if !sees_all => {}
            Some(_) if self.waits.len() == WAITS => self.has_overflowed = true,
            Some(deadline) => {
                self.waits
                    .push_back((deadline, Hit::at(deadline.time, hit.subject), margin))
            }
            None => *until = Some((deadline.map_or(i64::MAX, |it| it.last), margin)),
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
        let (end, hit, margin) = self.waits.pop_front()?;
        let is_past = |(then, own): &mut (i64, Margin)| {
            then.abs_diff(end.last) > own.reach_ns().unsigned_abs()
        };
        while self.expired.pop_front_if(is_past).is_some() {}
        self.expired.push_back((end.last, margin));
        Some(hit)
    }

    /// Forgets all that has happened.
    pub fn restart(&mut self) {
        self.waits.clear();
        self.expired.clear();
        for step in &mut self.steps {
            (step.until, step.seen) = (None, 0);
        }
    }
}
