//! The spans of one name that the chip measures, and that are known to have been open for long.

use hwtrace_query::SubjectId;

use crate::observer::{Cut, Observer, Outcome, Side, Span};
use crate::stream::Stream;

/// No chip has more spans in flight.
const MOST_STUCK: usize = 512;

#[derive(Clone, Default)]
pub struct Hangs {
    /// The begins of those that the chip has reported.
    stuck: Vec<Side>,
    /// So many of those that were open at an earlier summary must still be, since too few have ended.
    lingering: Option<(Side, u64)>,
}

impl Hangs {
    /// Whether the chip has reported none that is still open.
    pub fn has_no_report(&self) -> bool {
        self.stuck.is_empty()
    }

    /// For how long one is known to have been open, by the counts alone.
    pub fn lingered_ns(&self) -> u64 {
        let age = |(begin, _): &(Side, u64)| begin.open_until.saturating_sub(begin.time);
        self.lingering
            .as_ref()
            .map_or(0, age)
            .max(0)
            .cast_unsigned()
    }

    pub fn stick(&mut self, begin: Side, span: (&Stream, SubjectId), observer: &mut impl Observer) {
        if self.stuck.len() < MOST_STUCK {
            observer.open(span.0, span.1, &begin);
            self.stuck.push(begin);
        }
    }

    /// A span has ended. Returns the id of its begin, if that was reported at a cycle within `slack`.
    pub fn end(&mut self, begin: &Side, slack: u64) -> Option<u64> {
        if let Some((_, count)) = self.lingering.as_mut().filter(|it| begin.time <= it.0.time) {
            *count = count.saturating_sub(1);
        }
        let distances = self.stuck.iter().enumerate().filter_map(|(index, stuck)| {
            let mut values = stuck.values.iter();
            let is_like = values.all(|(field, value)| begin.value(*field) == Some(value));
            Some((stuck.cycle.abs_diff(begin.cycle), index)).filter(|it| is_like && it.0 <= slack)
        });
        let (_, index) = distances.min()?;
        Some(self.stuck.remove(index).id)
    }

    /// A summary says that so many have `closed` since the last one, and so many are `open` at `now`.
    /// Each began before its `stamp`.
    pub fn follow(&mut self, [closed, open]: [u64; 2], stamp: &Side, now: i64) {
        let left = |(begin, count): (Side, u64)| (begin, count.saturating_sub(closed).min(open));
        let older = self.lingering.take().map(left).filter(|it| it.1 > 0);
        self.lingering = older.or_else(|| (open > 0).then(|| (stamp.clone(), open)));
        let lingering = self.lingering.iter_mut().map(|(begin, _)| begin);
        for begin in self.stuck.iter_mut().chain(lingering) {
            begin.open_until = now;
        }
    }

    /// The reported ones have gone, and no event has told how.
    pub fn drop_stuck(
        &mut self,
        cut: Cut,
        span: (&Stream, SubjectId),
        observer: &mut impl Observer,
    ) {
        for begin in self.stuck.drain(..) {
            tell(&begin, (cut, begin.open_until), span, observer);
        }
    }

    /// Tells of each as if it were cut at `time`.
    pub fn tell_cut(
        &self,
        (cut, time): (Cut, i64),
        span: (&Stream, SubjectId),
        observer: &mut impl Observer,
    ) {
        for begin in &self.stuck {
            tell(begin, (cut, time), span, observer);
        }
        if let Some((begin, count)) = self.lingering.as_ref().filter(|_| self.lingered_ns() > 0) {
            for _ in self.stuck.len() as u64..(*count).min(MOST_STUCK as u64) {
                observer.open(span.0, span.1, begin);
                tell(begin, (cut, begin.open_until), span, observer);
            }
        }
    }
}

fn tell(
    begin: &Side,
    (cut, time): (Cut, i64),
    (stream, subject): (&Stream, SubjectId),
    observer: &mut impl Observer,
) {
    observer.span(&Span {
        stream,
        subject,
        time: time.max(begin.time),
        begin: Some(begin),
        end: None,
        outcome: Outcome::Cut(cut),
    });
}
