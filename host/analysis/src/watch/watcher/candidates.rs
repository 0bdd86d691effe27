//! Decides which moments are hits, once their cycle is over or their wait has run out.

use hwtrace_query::SubjectId;

use super::Watch;
use crate::stream::Stream;
use crate::timebase::Timebase;
use crate::value::Value;
use crate::watch::formula::{Check, Truth};
use crate::watch::hit::Hit;
use crate::watch::margins::{Margin, Part};
use crate::watch::plan::{Candidate, Case};

impl Watch {
    #[inline(always)]
    pub(super) fn advance(&mut self, now: i64) {
        if now > self.due {
            self.expire(now);
        }
    }

    /// Settles what is pending, and ends the waits that have run out before `now`, in their order.
    fn expire(&mut self, now: i64) {
        self.settle_pending();
        let horizon = self.quiet.horizon(now);
        loop {
            let timers = self.cases.iter().enumerate().filter_map(|(index, case)| {
                let (_, (deadline, _)) = case.timer.as_ref()?.running.first_key_value()?;
                let until = if case.is_silence() { horizon } else { now };
                Some((deadline.last >= until, deadline.last, Some(index)))
            });
            let absence = self
                .sequence
                .due()
                .map(|last| (last >= horizon, last, None));
            let waits = timers.chain(absence);
            match waits.clone().min() {
                Some((false, _, Some(case))) => {
                    let timer = self.cases[case].timer.as_mut();
                    if let Some((_, (_, candidate))) = timer.and_then(|it| it.running.pop_first()) {
                        self.see_step(&candidate);
                        self.settle(&candidate);
                    }
                }
                Some((false, _, None)) => self.hits.extend(self.sequence.expire()),
                _ => return self.due = waits.map(|(_, last, _)| last).min().unwrap_or(i64::MAX),
            }
        }
    }

    pub(super) fn settle_pending(&mut self) {
        let mut pending = std::mem::take(&mut self.pending);
        if pending.len() > 1 && pending.iter().all(|it| it.round.is_some()) {
            let step = |it: &Candidate| self.cases[it.case].step;
            pending.retain(|it| self.truth(it) != Truth::False);
            pending.sort_by_key(|it| it.round);
            for round in pending.chunk_by_mut(|a, b| a.round == b.round) {
                let holding = round.iter().fold(0, |steps, it| steps | 1 << step(it));
                round.sort_by_key(|it| self.sequence.turn_of(step(it), holding));
            }
        }
        pending
            .drain(..)
            .for_each(|candidate| self.settle(&candidate));
        self.pending = pending;
    }

    /// Tests a candidate with the states as they are.
    fn truth(&self, candidate: &Candidate) -> Truth {
        self.cases[candidate.case].logic.evaluate(|index, check| {
            let state = || self.states.get(&check.subject()).map(|(_, value)| value);
            candidate.own[index].unwrap_or_else(|| check.of_value(state()))
        })
    }

    #[inline]
    fn see_step(&mut self, candidate: &Candidate) {
        if let Some(neighbours) = &mut self.neighbours {
            let part = Part::Step(self.cases[candidate.case].step);
            neighbours.see(part, candidate.hit.time, candidate.margin);
        }
    }

    /// A state matters where its new value passes other tests than its last.
    pub(super) fn see_state(
        &mut self,
        stream: &Stream,
        state: SubjectId,
        time: i64,
        value: &Value,
    ) {
        if let Some((neighbours, (_, last))) = self.neighbours.as_mut().zip(self.states.get(&state))
        {
            let mut checks = self.cases.iter().flat_map(|case| &case.logic.checks);
            let turns = |it: &Check| it.of_value(Some(last)) != it.of_value(Some(value));
            if checks.any(|it| it.subject() == state && turns(it)) {
                neighbours.see(Part::State, time, Margin::of(stream, time));
            }
        }
    }

    pub(super) fn settle(&mut self, candidate: &Candidate) {
        let truth = self.truth(candidate);
        let timebase = Timebase {
            hz: candidate.frequency_hz,
            dates: candidate.dates.as_ref(),
        };
        self.conclude(
            candidate.case,
            truth,
            candidate.hit,
            (timebase, candidate.margin),
        );
    }

    #[inline]
    fn conclude(&mut self, case: usize, truth: Truth, hit: Hit, clock: (Timebase, Margin)) {
        let Case { step, is_state, .. } = self.cases[case];
        match truth {
            Truth::False => {}
            Truth::Unknown if self.sequence.is_single() => {
                self.doubts = self.doubts.map(|it| it + 1)
            }
            Truth::Unknown => {
                self.doubts = None;
                self.sequence.restart();
            }
            // Two states that change in one cycle make a condition on both true once.
            Truth::True
                if is_state
                    && self.is_patient
                    && self.last_changes[step].replace(hit.time) == Some(hit.time) => {}
            Truth::True => {
                let sees_all = !self.absent.iter().any(|&it| self.coverage.is_in_gap(it));
                self.hits
                    .extend(self.sequence.step(step, hit, clock, sees_all));
                self.due = self.due.min(self.sequence.due().unwrap_or(i64::MAX));
            }
        }
    }

    pub(super) fn candidate(
        &self,
        case: usize,
        hit: Hit,
        stream: &Stream,
        own: impl Fn(&Check) -> Truth,
    ) -> Candidate {
        let Case {
            subject,
            logic,
            timer,
            ..
        } = &self.cases[case];
        let has_fields = timer.as_ref().is_none_or(|timer| timer.silent.is_empty());
        let own = |check: &Check| (has_fields && check.subject() == *subject).then(|| own(check));
        Candidate {
            case,
            own: logic.checks.iter().map(own).collect(),
            hit,
            frequency_hz: stream.hz(),
            dates: stream.dates.clone(),
            margin: Margin::of(stream, hit.time),
            round: None,
        }
    }

    /// Tests the cases of the subject that has happened. `own` tests its fields.
    #[inline(always)]
    pub(super) fn test(&mut self, hit: Hit, stream: &Stream, own: impl Fn(&Check) -> Truth) {
        let (mut index, first) = (0, self.pending.len());
        while let Some(&case) = self.roles(hit.subject).and_then(|it| it.tested.get(index)) {
            let truth =
                self.cases[case]
                    .logic
                    .evaluate(|_, check| match check.subject() == hit.subject {
                        true => own(check),
                        false => Truth::Unknown,
                    });
            if !self.is_patient {
                self.conclude(case, truth, hit, (stream.timebase(), Margin::default()));
            } else if truth != Truth::False {
                let candidate = self.candidate(case, hit, stream, &own);
                self.see_step(&candidate);
                self.pending.push(candidate);
                self.due = self.due.min(hit.time);
            }
            index += 1;
        }
        // A chip's events of one cycle are simultaneous, so they count in the order of their steps.
        if self.is_patient && stream.is_hardware {
            let (earlier, own) = self.pending.split_at_mut(first);
            let last = earlier.iter().rfind(|it| it.hit.subject == hit.subject);
            let round = last.and_then(|it| it.round).map_or(0, |round| round + 1);
            own.iter_mut().for_each(|it| it.round = Some(round));
        }
    }
}
