//! A Perfetto trace, in its native protocol buffers.
//!
//! Each group of streams is a track with others under it. `class` decides how an event is drawn,
//! with `zephyr` for threads and interrupts, and `tracks` writes that in the fields of `proto`.

mod class;
mod proto;
mod tracks;
mod zephyr;

use std::collections::HashMap;
use std::io::Write;
use std::ops::RangeInclusive;

use anyhow::Result;
use hwtrace_ctf::{DecodeError, Event, Record};

use super::columns::Cell;
use super::origin::{self, Origin};
use super::timeline::{Kinds, View};
use super::{Job, Loss, PerClass, spill};
use crate::figures::plural;
use crate::sources::OpenSpans;
use class::{Class, Drawing};
use tracks::{Shows, Track, Tracks};
use zephyr::{Processor, Slice};

pub struct Perfetto<'a> {
    tracks: Tracks,
    out: &'a mut dyn Write,
    zero: i64,
    groups: Vec<Group>,
    kinds: Kinds<'a>,
    classes: PerClass<Class>,
    /// Each with the index of its span, and its track.
    open: OpenSpans<(usize, Track)>,
}

struct Group {
    track: Track,
    /// Each with the value that it was last given.
    states: Vec<(Track, Option<i128>)>,
    spans: Vec<Span>,
    /// Indices into those two.
    state_names: HashMap<String, usize>,
    span_names: HashMap<String, usize>,
    processor: Processor,
}

/// Slices on one track must nest, and spans may overlap in any way. So each open one has a track
/// to itself.
struct Span {
    name: String,
    name_id: u64,
    free: Vec<Track>,
}

impl<'a> Perfetto<'a> {
    pub fn new<'j: 'a>(job: &Job<'j>, origins: &[Origin], out: &'a mut dyn Write) -> Self {
        let mut tracks = Tracks::new();
        let group = |origin: &Origin| Group {
            track: tracks.add(None, &origin.group_name, Shows::Slices),
            states: Vec::new(),
            spans: Vec::new(),
            state_names: HashMap::new(),
            span_names: HashMap::new(),
            processor: Processor::default(),
        };
        Self {
            groups: origin::groups(origins).map(group).collect(),
            tracks,
            out,
            // Perfetto has no times before its origin.
            zero: job.trace.begin().unwrap_or(0).min(0),
            kinds: Kinds::new(job),
            classes: PerClass::new(origins.len()),
            open: OpenSpans::default(),
        }
    }

    /// Ends all of a group's slices, since what becomes of them is not known.
    fn cut(&mut self, index: usize, time: u64, why: &str) {
        let (group, tracks) = (&mut self.groups[index], &mut self.tracks);
        let mut open = self.open.abandon(index);
        open.sort_unstable();
        for (span, track) in open {
            tracks.cut(track, time, why);
            group.spans[span].free.push(track);
        }
        for &(track, _) in &group.states {
            tracks.cut(track, time, why);
        }
        group.processor.cut(tracks, time, why);
    }
}

impl View for Perfetto<'_> {
    fn zero(&self) -> i64 {
        self.zero
    }

    #[inline]
    fn event(&mut self, index: usize, time: u64, record: &Record) -> Result<()> {
        let (event, group, tracks) = (&record.event, &mut self.groups[index], &mut self.tracks);
        let make = || Ok(Class::new(event, &mut self.kinds, group, tracks));
        let class = self.classes.get(record, make)?;
        let slice = match class.drawing {
            Drawing::Instant => None,
            Drawing::Counters(ref counters) => {
                class.layout.read(event, |column, cell| {
                    if let Some(&track) = counters.get(column) {
                        tracks.sample(track, time, &cell);
                    }
                })?;
                return Ok(spill(&mut tracks.out.0, self.out)?);
            }
            Drawing::State(state) => {
                group.enter(state, class, event, time, tracks)?;
                return Ok(spill(&mut tracks.out.0, self.out)?);
            }
            Drawing::Span(ref edge, span) if edge.is_begin => {
                let (lanes, mut slice) = (&mut group.spans[span], None);
                self.open.begin(index, edge.key(event)?, || {
                    let add = || tracks.add(Some(group.track), &lanes.name, Shows::Slices);
                    let track = lanes.free.pop().unwrap_or_else(add);
                    slice = Some(Slice::Begin(track, lanes.name_id));
                    (span, track)
                });
                slice
            }
            Drawing::Span(ref edge, _) => {
                self.open.end(index, edge.key(event)?).map(|(span, track)| {
                    group.spans[span].free.push(track);
                    Slice::End(track)
                })
            }
            Drawing::Zephyr(step) => {
                (group.processor).follow(step, event, time, (tracks, group.track))?
            }
        };
        match slice {
            Some(Slice::Begin(track, name)) => {
                tracks.begin(track, time, |it| class.describe(event, Some(name), it))
            }
            Some(Slice::End(track)) => {
                tracks.end(track, time, |it| class.describe(event, None, it))
            }
            None => class.instant(event, time, (tracks, group.track)),
        }?;
        Ok(spill(&mut tracks.out.0, self.out)?)
    }

    fn loss(&mut self, group: usize, times: RangeInclusive<u64>, loss: &Loss) -> Result<()> {
        self.cut(group, *times.start(), "a loss");
        let (group, tracks) = (self.groups[group].track, &mut self.tracks);
        let kinds = [
            (loss.events_discarded, "event", "discarded"),
            (loss.packets_lost, "packet", "lost"),
        ];
        for (count, noun, fate) in kinds {
            let Some(count) = count else { continue };
            let track = tracks.named(group, &format!("{noun}s {fate}"), Shows::Slices);
            let argument = tracks.argument_name("count");
            tracks.begin(track, *times.start(), |mut slice| {
                slice.spell_name(&format!("{} {fate}", plural(count, noun)));
                slice.argument(argument, &Cell::Unsigned(count));
            });
            tracks.end(track, *times.end(), |_| {});
        }
        Ok(spill(&mut tracks.out.0, self.out)?)
    }

    fn end(&mut self, group: usize, time: u64) {
        self.cut(group, time, "the end of the stream");
    }

    fn finish(self) -> Result<Vec<String>> {
        self.out.write_all(&self.tracks.out.0)?;
        Ok(Vec::new())
    }
}

impl Group {
    fn state(&mut self, name: &str, tracks: &mut Tracks) -> usize {
        *self.state_names.entry(name.to_owned()).or_insert_with(|| {
            let track = tracks.add(Some(self.track), name, Shows::Slices);
            self.states.push((track, None));
            self.states.len() - 1
        })
    }

    fn span(&mut self, name: &str, tracks: &mut Tracks) -> usize {
        *self.span_names.entry(name.to_owned()).or_insert_with(|| {
            self.spans.push(Span {
                name: name.to_owned(),
                name_id: tracks.event_name(name),
                free: Vec::new(),
            });
            self.spans.len() - 1
        })
    }

    /// Begins a slice with a state's label, unless the device only repeats itself.
    fn enter(
        &mut self,
        state: usize,
        class: &Class,
        event: &Event,
        time: u64,
        tracks: &mut Tracks,
    ) -> Result<(), DecodeError> {
        let (mut value, mut label) = (None, String::new());
        class
            .layout
            .read(event, |column, cell| match (column, cell) {
                (0, cell) => value = cell.integer(),
                (1, Cell::Text(text)) => label = text.into_owned(),
                (1, _) => label = value.unwrap_or(0).to_string(),
                _ => {}
            })?;
        let (track, last) = &mut self.states[state];
        if tracks.depth(*track) > 0 {
            if *last == value {
                return Ok(());
            }
            tracks.end(*track, time, |_| {});
        }
        *last = value;
        tracks.begin(*track, time, |mut slice| {
            slice.spell_name(&label);
            class.describe(event, None, slice)
        })
    }
}
