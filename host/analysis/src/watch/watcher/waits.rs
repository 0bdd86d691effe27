//! Starts and stops the waits of `silent` and `open`.

use hwtrace_query::SubjectId;

use super::Watch;
use crate::catalog::Role;
use crate::observer::{Duration, Event, Sight, SightChange, Span};
use crate::stream::Stream;
use crate::watch::formula::{Check, Truth};
use crate::watch::hit::Hit;

impl Watch {
    /// Starts a wait under `key`, in place of any that has it.
    pub(super) fn start(
        &mut self,
        case: usize,
        key: u64,
        (time, stream): (i64, &Stream),
        own: impl Fn(&Check) -> Truth,
    ) {
        let hit = Hit::at(time, self.cases[case].subject);
        let mut candidate = self.candidate(case, hit, stream, own);
        if let Some(timer) = &mut self.cases[case].timer {
            let deadline = timer.wait.from(time, stream.timebase());
            candidate.hit.time = deadline.time.max(self.began.unwrap_or(i64::MIN));
            self.due = self.due.min(deadline.last);
            timer.running.insert(key, (deadline, candidate));
        }
    }

    /// Times a silence anew, unless its events could go unseen.
    pub(super) fn restart_silence(&mut self, case: usize, time: i64, stream: &Stream) {
        let Some(timer) = self.cases[case]
            .timer
            .as_mut()
            .filter(|it| !it.silent.is_empty())
        else {
            return;
        };
        match timer
            .silent
            .iter()
            .any(|&subject| self.coverage.is_in_gap(subject))
        {
            true => timer.running.clear(),
            false => self.start(case, 0, (time, stream), |_| Truth::Unknown),
        }
    }

    /// Calls `each` with the cases that time a subject.
    #[inline(always)]
    pub(super) fn each_timed(
        &mut self,
        subject: SubjectId,
        mut each: impl FnMut(&mut Self, usize),
    ) {
        let mut index = 0;
        while let Some(&case) = self.roles(subject).and_then(|it| it.timed.get(index)) {
            each(self, case);
            index += 1;
        }
    }

    /// Acts on a subject's going out of sight, or coming into it.
    pub(super) fn turn(&mut self, change: &SightChange) {
        let was_in_gap = self.coverage.is_in_gap(change.subject);
        self.coverage.sight(change);
        if was_in_gap != self.coverage.is_in_gap(change.subject) {
            if was_in_gap {
                // What other streams have shown of this cycle comes after the gap.
                self.sequence.restart();
            } else if change.to == Sight::Lost || self.absent.contains(&change.subject) {
                // Otherwise what a stream has shown stays true as it ends, while another may go on.
                self.settle_pending();
                self.sequence.restart();
            }
            self.each_timed(change.subject, |watch, case| {
                watch.restart_silence(case, change.time, change.stream)
            });
        }
    }

    /// Ends the waits of `open` for a span that the chip has timed, whose stamps may be less exact.
    pub(super) fn settle_by_duration(&mut self, span: &Span, id: u64, duration: Duration) {
        self.each_timed(span.subject, |watch, case| {
            let timer = watch.cases[case].timer.as_mut();
            if let Some(timer) = timer.filter(|it| it.silent.is_empty())
                && let Some((_, mut candidate)) = timer.running.remove(&id)
                && timer.wait.is_outlasted_by(duration)
            {
                candidate.hit.time = candidate.hit.time.min(span.time);
                watch.settle(&candidate);
            }
        });
    }

    /// Starts the waits of `open` for the span that an event begins.
    #[inline]
    pub(super) fn begin(&mut self, event: &Event, id: u64) {
        let Role::Span(part) = &event.class.role else {
            return;
        };
        let value = |check: &Check| {
            let (here, _) = part
                .fields
                .iter()
                .find(|(_, there)| *there == check.field())?;
            Some(event.value(*here))
        };
        self.each_timed(part.rule.subject, |watch, case| {
            if !watch.cases[case].is_silence() && watch.last_cut != Some(id) {
                watch.advance(event.time);
                let start = (event.time, event.stream);
                watch.start(case, id, start, |check| check.of_value(value(check)));
            }
        });
    }
}
