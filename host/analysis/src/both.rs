//! Two observers as one.

use hwtrace_query::SubjectId;

use crate::observer::{Event, Loss, Mark, Observer, Side, Sight, SightChange, Span, ThreadRun};
use crate::stream::Stream;
use crate::summary::Summary;
use crate::value::Value;

/// Tells the first, and then the second.
pub struct Both<A, B>(pub A, pub B);

impl<A: Observer, B: Observer> Observer for Both<A, B> {
    fn pass(&mut self, time: i64) {
        self.0.pass(time);
        self.1.pass(time);
    }

    #[inline(always)]
    fn event(&mut self, event: &Event) {
        self.0.event(event);
        self.1.event(event);
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        self.0.span(span);
        self.1.span(span);
    }

    #[inline]
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        self.0.state(stream, state, time, value);
        self.1.state(stream, state, time, value);
    }

    fn open(&mut self, stream: &Stream, span: SubjectId, begin: &Side) {
        self.0.open(stream, span, begin);
        self.1.open(stream, span, begin);
    }

    fn summary(&mut self, summary: &Summary) {
        self.0.summary(summary);
        self.1.summary(summary);
    }

    fn thread(&mut self, run: &ThreadRun) {
        self.0.thread(run);
        self.1.thread(run);
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        self.0.stream(stream, time, sight);
        self.1.stream(stream, time, sight);
    }

    fn sight(&mut self, change: &SightChange) {
        self.0.sight(change);
        self.1.sight(change);
    }

    fn unseen(&mut self, stream: &Stream, subject: SubjectId, time: i64) {
        self.0.unseen(stream, subject, time);
        self.1.unseen(stream, subject, time);
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) {
        self.0.loss(stream, loss);
        self.1.loss(stream, loss);
    }

    fn mark(&mut self, mark: &Mark) {
        self.0.mark(mark);
        self.1.mark(mark);
    }
}
