//! What each event, span, state and change of sight means to a condition.

use hwtrace_query::SubjectId;

use super::Watch;
use crate::catalog::{DURATION, Role};
use crate::observer::{Cut, Event, Meaning, Observer, Outcome, Side, Sight, SightChange, Span};
use crate::stream::Stream;
use crate::value::Value;
use crate::watch::formula::Truth;
use crate::watch::hit::Hit;

impl Watch {
    /// Whether a state's event only says, after a loss, what was known before it.
    fn is_restated(&mut self, event: &Event) -> bool {
        let Role::State { value } = event.class.role else {
            return false;
        };
        let (key, value) = ((event.stream.id, event.subject), event.value(value));
        self.stated.insert(key, value.clone()).as_ref() == Some(value) && !self.takes_unended
    }

    /// Whether a span that began unseen has been seen for long enough to decide a test of its duration.
    fn has_outlasted(&self, span: &Span) -> bool {
        let since = self.coverage.since(span.subject).unwrap_or(span.time);
        let cycles = span.stream.cycles_between(since, span.time);
        let checks = self.cases.iter().flat_map(|case| &case.logic.checks);
        checks
            .filter(|it| (it.subject(), it.field()) == (span.subject, DURATION))
            .any(|it| it.of_duration(cycles, span.stream.hz(), true) != Truth::Unknown)
    }
}

impl Observer for Watch {
    #[inline]
    fn reads_values(&self, subject: SubjectId) -> bool {
        self.roles(subject).is_some()
    }

    #[inline]
    fn reads_spans(&self, span: SubjectId) -> bool {
        self.roles(span).is_some()
    }

    fn pass(&mut self, time: i64) {
        self.advance(time);
    }

    #[inline]
    fn event(&mut self, event: &Event) {
        if let Meaning::Begin(id) = event.meaning {
            self.begin(event, id);
        }
        if self.roles(event.subject).is_none() {
            return;
        }
        self.advance(event.time);
        self.each_timed(event.subject, |watch, case| {
            watch.restart_silence(case, event.time, event.stream)
        });
        if !event.meaning.is_repeat() && !self.is_restated(event) {
            let hit = Hit {
                events: [Some((event.stream.id, event.serial)), None],
                ..Hit::at(event.time, event.subject)
            };
            self.test(hit, event.stream, |check| check.of_event(event));
        }
    }

    fn open(&mut self, stream: &Stream, span: SubjectId, begin: &Side) {
        self.each_timed(span, |watch, case| {
            if !watch.cases[case].is_silence() {
                let start = (begin.time, stream);
                watch.start(case, begin.id, start, |it| {
                    it.of_value(begin.value(it.field()))
                });
            }
        });
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        if self.roles(span.subject).is_none() {
            return;
        }
        if let (Outcome::Ended(duration), Some(begin)) = (span.outcome, span.begin)
            && begin.told_at.is_some()
        {
            self.settle_by_duration(span, begin.id, duration);
        }
        self.advance(span.time);
        let has_ended = matches!(
            span.outcome,
            Outcome::Ended(_) | Outcome::BeginUnknown | Outcome::BeganUnrecorded
        );
        self.last_cut = span.begin.map(|begin| begin.id);
        self.each_timed(span.subject, |watch, case| {
            match (!watch.cases[case].is_silence(), span.begin) {
                (true, Some(begin)) => {
                    // Its wait could not start as it began, if that was before the chosen time.
                    if Some(begin.time) < watch.began {
                        let start = (begin.time, span.stream);
                        watch.start(case, begin.id, start, |it| {
                            it.of_value(begin.value(it.field()))
                        });
                        watch.advance(span.time);
                    }
                    let timer = watch.cases[case].timer.as_mut();
                    let was_running = timer.and_then(|it| it.running.remove(&begin.id)).is_some();
                    if was_running
                        && matches!(
                            span.outcome,
                            Outcome::Cut(Cut::Ambiguous | Cut::NoRoom | Cut::Unmeasured)
                        )
                    {
                        watch.doubts = None;
                    }
                }
                (false, _) if has_ended => watch.restart_silence(case, span.time, span.stream),
                _ => {}
            }
        });
        if !(has_ended || self.takes_unended && self.sequence.is_single()) {
            return;
        }
        let place = |side: &Side| (side.stream, side.serial);
        let hit = Hit {
            events: [span.begin.map(place), span.end.map(place)],
            told_at: span.end.and_then(|end| end.told_at).unwrap_or(span.time),
            ..Hit::at(span.time, span.subject)
        };
        // What began before the recording is not part of it, unless it has lasted long within it.
        let doubts = self
            .doubts
            .filter(|_| span.outcome == Outcome::BeganUnrecorded && !self.has_outlasted(span));
        self.test(hit, span.stream, |check| check.of_span(span));
        self.doubts = doubts.or(self.doubts);
    }

    #[inline]
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        if self.roles(state).is_none() {
            return;
        }
        self.advance(time);
        match value {
            Some(value) => {
                self.see_state(stream, state, time, value);
                self.states.insert(state, (stream.id, value.clone()));
            }
            None if self
                .states
                .get(&state)
                .is_some_and(|(id, _)| *id == stream.id) =>
            {
                self.settle_pending();
                self.states.remove(&state);
            }
            None => {}
        }
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        if !stream.board.is_empty() || stream.late_ns != (0, 0) {
            self.neighbours.get_or_insert_default();
        }
        // An event is missed from the first packet on, even if its own stream never sends one.
        if self.began.is_none() {
            self.began = Some(time);
            (0..self.cases.len()).for_each(|case| self.restart_silence(case, time, stream));
        }
        if self.quiet.is_waiting() {
            self.advance(time);
        }
        for (stream, subject, time) in self.quiet.stream(stream, sight) {
            self.turn(&SightChange {
                stream: &stream,
                subject,
                time,
                from: Sight::Observed,
                to: Sight::Unrecorded,
                is_end: true,
            });
        }
    }

    fn sight(&mut self, change: &SightChange) {
        let Some(roles) = self.roles(change.subject) else {
            return;
        };
        let is_awaited = self.absent.contains(&change.subject)
            || roles
                .timed
                .iter()
                .any(|&case| self.cases[case].is_silence());
        self.advance(change.time);
        if change.to == Sight::Unrecorded {
            self.stated.remove(&(change.stream.id, change.subject));
        }
        if !(is_awaited && self.quiet.keeps(change)) {
            self.turn(change);
        }
    }

    fn unseen(&mut self, stream: &Stream, subject: SubjectId, time: i64) {
        // It has been out of sight all along, though that shows only now.
        let change = SightChange {
            stream,
            subject,
            time,
            from: Sight::Unrecorded,
            to: Sight::Unrecorded,
            is_end: false,
        };
        if self.roles(subject).is_some() {
            self.turn(&change);
        }
    }
}
