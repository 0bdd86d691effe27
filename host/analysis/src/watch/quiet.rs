//! Streams that end while those that were recorded with them go on, in their own device or another.
//!
//! Such a stream's last events may still have been on their way. So its silence is believed only
//! once the others have gone on for as long as a live capture would have waited.

use foldhash::{HashMap, HashSet};
use hwtrace_query::SubjectId;

use crate::observer::{Sight, SightChange};
use crate::stream::{GRACE_NS, Stream, StreamId};

#[derive(Default)]
pub struct Quiet {
    /// By [`company`], the streams that are in sight.
    live: HashMap<Option<usize>, HashSet<StreamId>>,
    /// The subjects whose stream has ended early, the earliest first.
    ended: Vec<(Stream, SubjectId, i64)>,
}

impl Quiet {
    /// Whether this is such an end. If so, it is kept until [`Quiet::stream`] gives it back.
    pub fn keeps(&mut self, change: &SightChange) -> bool {
        let is_early = change.is_end
            && change.from == Sight::Observed
            && self.live.contains_key(&company(change.stream));
        let end = || (change.stream.clone(), change.subject, change.time);
        self.ended.extend(is_early.then(end));
        is_early
    }

    /// Takes a stream's new sight, and gives back the ends that no longer matter: all of a company's
    /// as its last stream ends, and a device's as its next recording begins.
    pub fn stream(&mut self, stream: &Stream, sight: Sight) -> Vec<(Stream, SubjectId, i64)> {
        let live = self.live.entry(company(stream)).or_default();
        match sight {
            Sight::Unrecorded => live.remove(&stream.id),
            _ => live.insert(stream.id),
        };
        let is_over = live.is_empty();
        if is_over {
            self.live.remove(&company(stream));
        }
        let is_past = |(ended, ..): &mut (Stream, _, _)| {
            let is_followed = ended.board == stream.board && ended.recording != stream.recording;
            company(ended) == company(stream) && (is_over || is_followed)
        };
        self.ended.extract_if(.., is_past).collect()
    }

    /// Whether it keeps any end.
    pub fn is_waiting(&self) -> bool {
        !self.ended.is_empty()
    }

    /// The time until which it is known by `now` what has not happened.
    pub fn horizon(&self, now: i64) -> i64 {
        let believed = |&(.., end): &(_, _, i64)| end.max(now.saturating_sub(GRACE_NS)).min(now);
        self.ended.first().map_or(now, believed)
    }
}

/// What a stream shares with those that were recorded with it. All devices of a capture were.
fn company(stream: &Stream) -> Option<usize> {
    stream.board.is_empty().then_some(stream.recording)
}
