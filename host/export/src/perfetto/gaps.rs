//! Losses, the time that was not recorded, triggers and resets.

use std::ops::RangeInclusive;

use hwtrace_analysis::figures::plural;
use hwtrace_analysis::{Loss, Mark, Missing, Sight, StoredTrace, Stream, StreamId};

use super::details::{A_LOSS, THE_END};
use super::tracks::{Shows, Tracks};
use crate::cell::Cell;
use crate::sink::MarkRow;

pub struct Gaps {
    /// The time that is exported.
    period: RangeInclusive<i64>,
    /// By stream: whether it is in a loss.
    is_losing: Vec<bool>,
    /// By group: the stream that it last showed, and since when that has not been recorded.
    groups: Vec<Option<(StreamId, Option<i64>)>>,
    /// The last time that was told.
    now: i64,
}

impl Gaps {
    pub fn new(trace: &StoredTrace, period: RangeInclusive<i64>) -> Self {
        let streams = trace.streams().len();
        Self {
            now: *period.start(),
            period,
            is_losing: vec![false; streams],
            groups: vec![None; streams],
        }
    }

    #[inline]
    pub fn pass(&mut self, time: i64) {
        self.now = time;
    }

    /// Why a stream's states have just become unknown.
    pub fn cause(&self, stream: &Stream) -> &'static str {
        match self.is_losing[stream.id] {
            true => A_LOSS,
            false => THE_END,
        }
    }

    pub fn loss(&mut self, stream: &Stream, loss: &Loss, tracks: &mut Tracks) {
        self.is_losing[stream.id] = true;
        let (row, name, count) = match loss.missing {
            Missing::Events(n) => (
                "events discarded",
                plural(n, "event") + " discarded",
                Some(n),
            ),
            Missing::Packets(n) => ("packets lost", plural(n, "packet") + " lost", Some(n)),
            Missing::Unreadable => ("packets lost", "the rest cannot be read".into(), None),
        };
        let (since, until) = loss.between.unwrap_or((self.now, self.now));
        let times = (
            since.max(*self.period.start()),
            until.min(*self.period.end()),
        );
        draw(stream, (row, &name), times, count, tracks);
    }

    pub fn stream(&mut self, stream: &Stream, time: i64, sight: Sight, tracks: &mut Tracks) {
        (self.now, self.is_losing[stream.id]) = (time, sight == Sight::Lost);
        let group = &mut self.groups[stream.group];
        if sight != Sight::Unrecorded {
            let since = group
                .replace((stream.id, None))
                .and_then(|(_, since)| since);
            if let Some(since) = since.filter(|&since| since < time) {
                draw(
                    stream,
                    ("not recorded", "not recorded"),
                    (since, time),
                    None,
                    tracks,
                );
            }
        } else if *group == Some((stream.id, None)) {
            *group = Some((stream.id, Some(time)));
        }
    }
}

fn draw(
    stream: &Stream,
    (row, name): (&str, &str),
    times: (i64, i64),
    count: Option<u64>,
    tracks: &mut Tracks,
) {
    let parent = tracks.parent(stream, None);
    let (row, argument) = (tracks.row(parent, row), tracks.argument_name("count"));
    let cycle = tracks.cycle_at(stream, times.0);
    tracks.slice(row, times, |mut details| {
        details.spell_name(name);
        details.cycle(cycle);
        details.argument(argument, &count.map_or(Cell::Null, Cell::Unsigned));
    });
}

/// Draws a trigger or a reset, with its cycle on the clock of its run's first stream.
pub fn mark(mark: &Mark, trace: &StoredTrace, tracks: &mut Tracks) {
    let MarkRow { kind, cause, .. } = MarkRow::of(mark);
    let name = format!("{}/triggers and resets", mark.device);
    let track = tracks.named(None, name.trim_start_matches('/'), Shows::Slices);
    let stream = trace.streams().iter().find(|it| it.run == mark.run);
    let cycle = stream.map(|stream| tracks.cycle_at(stream, mark.time));
    let names = ["run", "cause"].map(|name| tracks.argument_name(name));
    tracks.instant(track, mark.time, |mut details| {
        details.spell_name(kind);
        cycle.into_iter().for_each(|cycle| details.cycle(cycle));
        details.argument(names[0], &Cell::text(&mark.run));
        details.argument(names[1], &cause.map_or(Cell::Null, Cell::text));
    });
}
