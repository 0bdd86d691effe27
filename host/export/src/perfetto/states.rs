//! A slice for as long as a state holds each value.

use foldhash::HashMap;
use hwtrace_analysis::{Event, Stream, StreamId, Value};
use hwtrace_query::{Subject, SubjectId};

use super::details::Details;
use super::events::{self, Class};
use super::tracks::{Row, Shows, Slice, Tracks};
use crate::cell::Cell;
use crate::columns::state_type;
use crate::error::Result;

/// Each state's row, and the slice of its current value.
#[derive(Default)]
pub struct States(HashMap<(StreamId, SubjectId), (Row, Option<Slice>)>);

impl States {
    /// An event gives its state another value.
    pub fn change(
        &mut self,
        event: &Event,
        value: &Value,
        class: &Class,
        tracks: &mut Tracks,
    ) -> Result<()> {
        let (state, mut outcome) = ((event.subject, event.about), Ok(()));
        self.enter(
            event.stream,
            state,
            (event.time, value),
            tracks,
            |details| {
                outcome = class.describe(event, details);
            },
        );
        outcome
    }

    /// A state is known to have a value, with no event to show it.
    pub fn resume(
        &mut self,
        stream: &Stream,
        (state, about): (SubjectId, &Subject),
        (time, value): (i64, &Value),
        tracks: &mut Tracks,
    ) {
        let (ty, cycle) = (state_type(about), tracks.cycle_at(stream, time));
        let names = ["value", "value_label"].map(|name| tracks.argument_name(name));
        let cells = [Cell::kept(value, ty), Cell::label(value, ty)];
        let describe = |mut details: Details| {
            details.cycle(cycle);
            (names.iter().zip(&cells)).for_each(|(&name, cell)| details.argument(name, cell));
        };
        if events::is_plotted(about) {
            let parent = tracks.parent(stream, None);
            let track = tracks.named(Some(parent), &about.name, Shows::Counter(""));
            tracks.sample(track, time, &cells[0], describe);
        } else {
            self.enter(stream, (state, about), (time, value), tracks, describe);
        }
    }

    /// A state's value is no longer known, for this cause.
    pub fn cut(&mut self, key: (StreamId, SubjectId), time: i64, cause: &str, tracks: &mut Tracks) {
        if let Some(slice) = self.0.get_mut(&key).and_then(|(_, slice)| slice.take()) {
            tracks.end(slice, time, |mut details| details.cut_short_by(cause));
        }
    }

    fn enter(
        &mut self,
        stream: &Stream,
        (state, about): (SubjectId, &Subject),
        (time, value): (i64, &Value),
        tracks: &mut Tracks,
        describe: impl FnOnce(Details),
    ) {
        let (row, slice) = self.0.entry((stream.id, state)).or_insert_with(|| {
            let parent = tracks.parent(stream, None);
            (tracks.row(parent, &about.name), None)
        });
        if let Some(slice) = slice.take() {
            tracks.end(slice, time, |_| {});
        }
        *slice = Some(tracks.begin(*row, time, |mut details| {
            let ty = state_type(about);
            match value.label(ty) {
                Some(label) => details.spell_name(label),
                None => details.spell_name(&value.show(ty)),
            }
            describe(details);
        }));
    }
}
