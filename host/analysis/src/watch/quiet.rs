//! Streams that end while those that were recorded with them go on.
//!
//! Such a stream's last events may still have been on their way. So its silence is believed only
//! once the others have gone on for as long as a live capture would have waited.

use foldhash::{HashMap, HashSet};
use hwtrace_query::SubjectId;

use crate::observer::{Sight, SightChange};
use crate::stream::{GRACE_NS, Stream, StreamId};

#[derive(Default)]
pub struct Quiet {
    /// By [`Stream::recording`], the streams that are in sight.
    live: HashMap<usize, HashSet<StreamId>>,
    /// The subjects whose stream has ended early, the earliest first.
    ended: Vec<(Stream, SubjectId, i64)>,
}

impl Quiet {
    /// Whether this is such an end. If so, it is kept until [`Quiet::stream`] gives it back.
    pub fn keeps(&mut self, change: &SightChange) -> bool {
        let is_early = change.is_end
            && change.from == Sight::Observed
            && self.live.contains_key(&change.stream.recording);
        let end = || (change.stream.clone(), change.subject, change.time);
        self.ended.extend(is_early.then(end));
        is_early
    }

    /// Takes a stream's new sight. As the last of a recording ends, it gives the ends that it kept.
    pub fn stream(&mut self, stream: &Stream, sight: Sight) -> Vec<(Stream, SubjectId, i64)> {
        let live = self.live.entry(stream.recording).or_default();
        match sight {
            Sight::Unrecorded => live.remove(&stream.id),
            _ => live.insert(stream.id),
        };
        if !live.is_empty() {
            return Vec::new();
        }
        self.live.remove(&stream.recording);
        let is_its = |it: &mut (Stream, _, _)| it.0.recording == stream.recording;
        self.ended.extract_if(.., is_its).collect()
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
