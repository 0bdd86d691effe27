//! How each class of event is drawn.

use std::cell::OnceCell;

use hwtrace_ctf::{DecodeError, Event};

use super::Group;
use super::tracks::{Details, Shows, Track, Tracks};
use super::zephyr::Step;
use crate::export::columns::{Layout, has_labels};
use crate::export::timeline::Kinds;
use crate::sources::{Edge, Source};

pub struct Class {
    pub layout: Layout,
    pub drawing: Drawing,
    /// The numbers of its name and of its columns' names.
    name: u64,
    arguments: Vec<u64>,
    /// Made when it is first needed, since a span's events seldom come to it.
    instants: OnceCell<Track>,
}

pub enum Drawing {
    Instant,
    /// A track for each of the first columns.
    Counters(Vec<Track>),
    /// A slice for each stretch in which a labelled state holds. It indexes [`Group::states`].
    State(usize),
    /// With an index into [`Group::spans`].
    Span(Edge, usize),
    Zephyr(Step),
}

impl Class {
    pub fn new(event: &Event, kinds: &mut Kinds, group: &mut Group, tracks: &mut Tracks) -> Self {
        let (layout, class) = (Layout::of(event), event.class());
        let (name, fields) = (
            class.name.as_str(),
            class.payload.as_ref().map_or(&[][..], |it| it.fields()),
        );
        let mut counters = |names: &[String]| {
            let track = |name: &String| tracks.named(group.track, name, Shows::Counter);
            Drawing::Counters(names.iter().map(track).collect())
        };
        let columns = || layout.columns.iter().map(|column| column.name.as_str());
        let has_labels = fields.iter().any(|field| has_labels(&field.ty));
        let drawing = match kinds.of(event) {
            Source::Span(edge) => {
                let span = group.span(&edge.name, tracks);
                Drawing::Span(edge, span)
            }
            Source::State if has_labels => Drawing::State(group.state(name, tracks)),
            Source::Counter | Source::State if !has_labels => counters(&[name.to_owned()]),
            Source::Gauge | Source::Handshake if !has_labels => {
                let names = fields.iter().map(|field| format!("{name}.{}", field.name));
                counters(&names.collect::<Vec<_>>())
            }
            _ => Step::of(event, kinds).map_or(Drawing::Instant, Drawing::Zephyr),
        };
        Self {
            drawing,
            name: tracks.event_name(name),
            arguments: columns().map(|name| tracks.argument_name(name)).collect(),
            layout,
            instants: OnceCell::new(),
        }
    }

    /// Draws an event on the track that has its name.
    #[inline]
    pub fn instant(
        &self,
        event: &Event,
        time: u64,
        (tracks, group): (&mut Tracks, Track),
    ) -> Result<(), DecodeError> {
        let make = || tracks.named(group, &event.class().name, Shows::Slices);
        let track = *self.instants.get_or_init(make);
        tracks.instant(track, time, |it| self.describe(event, Some(self.name), it))
    }

    /// Adds a name, and the event's fields as arguments.
    #[inline]
    pub fn describe(
        &self,
        event: &Event,
        name: Option<u64>,
        mut details: Details,
    ) -> Result<(), DecodeError> {
        if let Some(name) = name {
            details.name(name);
        }
        (self.layout).read(event, |index, cell| {
            details.argument(self.arguments[index], &cell);
        })
    }
}
