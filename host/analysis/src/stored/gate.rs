//! Keeps from an observer what lies outside an excerpt.

use foldhash::HashSet;
use hwtrace_query::SubjectId;

use super::excerpt::Excerpt;
use crate::observer::{
    Cut, Event, Loss, Mark, Meaning, Observer, Outcome, Side, Sight, SightChange, Span, ThreadRun,
};
use crate::stream::{Stream, StreamId};
use crate::summary::Summary;
use crate::value::Value;

/// What a [`Gate`] keeps from item to item.
pub struct Latch {
    pub excerpt: Excerpt,
    /// By subject. Those that are added later are taken.
    pub takes: Vec<bool>,
    /// Whether threads are: all their switches must be.
    pub takes_threads: bool,
    /// When the window began that reading is in, if it is in one.
    pub open_since: Option<i64>,
    /// When the last window ended, if another follows it.
    pub paused_at: Option<i64>,
    /// Whether the condition chose the event that is being read, if one is.
    pub is_chosen: Option<bool>,
    /// The states whose current value the condition did not choose.
    pub hidden_states: HashSet<(StreamId, SubjectId)>,
}

pub struct Gate<'a, O> {
    pub latch: &'a mut Latch,
    pub observer: &'a mut O,
}

impl Latch {
    #[inline]
    fn shows(&self, subject: SubjectId) -> bool {
        self.open_since.is_some() && self.takes.get(subject) != Some(&false)
    }
}

impl<O: Observer> Gate<'_, O> {
    #[inline(never)]
    fn tell_as_plain(&mut self, event: Event) {
        self.observer.event(&Event {
            meaning: Meaning::Plain,
            ..event
        });
    }

    /// Tells as much of a span as there was by `end`.
    #[inline(never)]
    fn tell_until(&mut self, span: &Span, end: i64) {
        if span.time <= end {
            self.observer.span(span);
        } else if span.begin.is_some_and(|begin| begin.time <= end) {
            self.observer.span(&Span {
                time: end,
                end: None,
                outcome: Outcome::Cut(Cut::End),
                ..*span
            });
        }
    }
}

impl<O: Observer> Observer for Gate<'_, O> {
    #[inline]
    fn reads_values(&self, subject: SubjectId) -> bool {
        self.latch.is_chosen == Some(true) && self.observer.reads_values(subject)
    }

    #[inline]
    fn reads_spans(&self, span: SubjectId) -> bool {
        self.latch.takes.get(span) != Some(&false) && self.observer.reads_spans(span)
    }

    fn pass(&mut self, time: i64) {
        if self.latch.open_since.is_some() {
            self.observer.pass(time);
        }
    }

    #[inline(always)]
    fn event(&mut self, event: &Event) {
        let latch = &*self.latch;
        if latch.is_chosen != Some(true) || latch.takes.get(event.subject) == Some(&false) {
            return;
        }
        // Without the rest of its span or its thread, it is a plain event.
        let is_alone = match event.meaning {
            Meaning::Begin(_) | Meaning::End(_) => {
                !latch.excerpt.has_span_of(event.stream.id, event.serial)
            }
            Meaning::Switch => !latch.takes_threads,
            _ => false,
        };
        match is_alone {
            true => self.tell_as_plain(*event),
            false => self.observer.event(event),
        }
    }

    #[inline(always)]
    fn span(&mut self, span: &Span) {
        let (latch, side) = (&*self.latch, span.begin.or(span.end));
        if latch.takes.get(span.subject) == Some(&false)
            || !side.is_some_and(|it| latch.excerpt.has_span_of(it.stream, it.serial))
        {
            return;
        }
        match (latch.open_since, latch.paused_at) {
            (Some(_), _) => self.observer.span(span),
            (None, Some(end)) => self.tell_until(span, end),
            (None, None) => {}
        }
    }

    fn open(&mut self, stream: &Stream, span: SubjectId, begin: &Side) {
        if self.latch.shows(span) && self.latch.excerpt.has_span_of(begin.stream, begin.serial) {
            self.observer.open(stream, span, begin);
        }
    }

    /// A histogram cannot be cut, so one is taken if its whole period lies in a window.
    fn summary(&mut self, summary: &Summary) {
        let excerpt = &self.latch.excerpt;
        let is_inside = match summary.period {
            Some((since, until)) => {
                excerpt.holds(since, until) && self.latch.takes.get(summary.subject) != Some(&false)
            }
            None => self.latch.shows(summary.subject),
        };
        match &excerpt.filter {
            _ if !is_inside => {}
            Some(watch) => self
                .observer
                .summary(&summary.filtered(|it| watch.holds_in(summary, it))),
            None => self.observer.summary(summary),
        }
    }

    #[inline]
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, mut value: Option<&Value>) {
        let latch = &mut *self.latch;
        if latch.excerpt.is_filtered() {
            let key = (stream.id, state);
            match latch.is_chosen {
                Some(true) => _ = latch.hidden_states.remove(&key),
                Some(false) => _ = latch.hidden_states.insert(key),
                None => {}
            }
            value = value.filter(|_| !latch.hidden_states.contains(&key));
        }
        if latch.shows(state) {
            self.observer.state(stream, state, time, value);
        }
    }

    fn thread(&mut self, run: &ThreadRun) {
        let latch = &*self.latch;
        let is_chosen = latch.is_chosen.unwrap_or(!latch.excerpt.is_filtered());
        if let Some(since) = latch
            .open_since
            .filter(|_| latch.takes_threads && is_chosen)
        {
            self.observer.thread(&ThreadRun {
                begin: run.begin.max(since),
                ..*run
            });
        }
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        if self.latch.open_since.is_some() {
            self.observer.stream(stream, time, sight);
        }
    }

    fn sight(&mut self, change: &SightChange) {
        if self.latch.shows(change.subject) {
            self.observer.sight(change);
        }
    }

    fn unseen(&mut self, stream: &Stream, subject: SubjectId, time: i64) {
        self.observer.unseen(stream, subject, time);
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) {
        if self.latch.open_since.is_some() {
            self.observer.loss(stream, loss);
        }
    }

    fn unwatched(&mut self, signal: SubjectId) {
        if self.latch.open_since.is_some() {
            self.observer.unwatched(signal);
        }
    }

    fn filter(&mut self, stream: &Stream, condition: &str) {
        self.observer.filter(stream, condition);
    }

    fn mark(&mut self, mark: &Mark) {
        if self.latch.open_since.is_some() {
            self.observer.mark(mark);
        }
    }
}
