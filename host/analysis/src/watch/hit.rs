//! A moment at which a condition holds.

use hwtrace_query::SubjectId;

use crate::stream::StreamId;

/// A moment at which a condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// When.
    pub time: i64,
    /// The time of its last event, which for a span that the chip measures is a little later.
    pub told_at: i64,
    /// The event or span that completes the condition, or that a wait was for or began with.
    pub subject: SubjectId,
    /// That event, or that span's two: the stream and the [`serial`](crate::Event::serial) of each.
    pub events: [Option<(StreamId, u64)>; 2],
}

impl Hit {
    /// One with no event.
    pub(super) fn at(time: i64, subject: SubjectId) -> Self {
        Self {
            time,
            told_at: time,
            subject,
            events: [None; 2],
        }
    }
}
