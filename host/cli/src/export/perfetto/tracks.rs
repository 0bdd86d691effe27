//! Perfetto's tracks, and the slices, instants and counter values on them.

use std::collections::HashMap;

use super::proto::{Encoder, annotation, descriptor, event, interned, packet, trace};
use crate::export::columns::Cell;
use crate::export::json;

/// An index into [`Tracks::tracks`], and one less than the UUID.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Track(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shows {
    Slices,
    Counter,
}

#[derive(Default)]
struct State {
    /// How many slices are open.
    depth: u64,
    /// When one last began or ended.
    time: u64,
}

#[derive(Default)]
pub struct Tracks {
    pub out: Encoder,
    tracks: Vec<State>,
    by_name: HashMap<(Track, String, Shows), Track>,
    /// The ids of the names that have been written, by their field of `InternedData`.
    interned: HashMap<(u32, String), u64>,
}

impl Tracks {
    pub fn new() -> Self {
        let mut tracks = Self::default();
        packet(&mut tracks.out, packet::INCREMENTAL_STATE_CLEARED, |_| {});
        tracks
    }

    /// A new track. Perfetto draws those with the same name and parent as rows of one.
    pub fn add(&mut self, parent: Option<Track>, name: &str, shows: Shows) -> Track {
        let track = Track(self.tracks.len());
        self.tracks.push(State::default());
        packet(&mut self.out, 0, |out| {
            out.message(packet::TRACK_DESCRIPTOR, |out| {
                out.number(descriptor::UUID, track.uuid());
                out.string(descriptor::NAME, name);
                if let Some(parent) = parent {
                    out.number(descriptor::PARENT_UUID, parent.uuid());
                }
                if shows == Shows::Counter {
                    out.message(descriptor::COUNTER, |_| {});
                }
            });
        });
        track
    }

    /// The same track each time that it is asked for.
    pub fn named(&mut self, parent: Track, name: &str, shows: Shows) -> Track {
        let key = (parent, name.to_owned(), shows);
        self.by_name.get(&key).copied().unwrap_or_else(|| {
            let track = self.add(Some(parent), name, shows);
            *self.by_name.entry(key).or_insert(track)
        })
    }

    /// The number by which slices and instants can give this name.
    pub fn event_name(&mut self, name: &str) -> u64 {
        self.intern(interned::EVENT_NAMES, name)
    }

    /// The same for arguments.
    pub fn argument_name(&mut self, name: &str) -> u64 {
        self.intern(interned::DEBUG_ANNOTATION_NAMES, name)
    }

    fn intern(&mut self, field: u32, name: &str) -> u64 {
        let id = self.interned.len() as u64 + 1;
        let known = self.interned.entry((field, name.to_owned()));
        *known.or_insert_with(|| {
            packet(&mut self.out, packet::NEEDS_INCREMENTAL_STATE, |out| {
                out.message(packet::INTERNED_DATA, |out| {
                    out.message(field, |out| {
                        out.number(interned::IID, id);
                        out.string(interned::NAME, name);
                    });
                });
            });
            id
        })
    }

    pub fn depth(&self, track: Track) -> u64 {
        self.tracks[track.0].depth
    }

    /// `details` adds the name and the arguments.
    #[inline]
    pub fn begin<T>(&mut self, track: Track, time: u64, details: impl FnOnce(Details) -> T) -> T {
        self.tracks[track.0].depth += 1;
        let time = self.in_order(track, time);
        self.event(event::SLICE_BEGIN, track, time, details)
    }

    /// Ends the innermost slice, of which there must be one.
    #[inline]
    pub fn end<T>(&mut self, track: Track, time: u64, details: impl FnOnce(Details) -> T) -> T {
        self.tracks[track.0].depth -= 1;
        let time = self.in_order(track, time);
        self.event(event::SLICE_END, track, time, details)
    }

    /// Ends all of a track's slices, with an argument that says `why` their real ends are unknown.
    pub fn cut(&mut self, track: Track, time: u64, why: &str) {
        while self.depth(track) > 0 {
            let name = self.argument_name("cut_short_by");
            self.end(track, time, |mut end| end.argument(name, &Cell::text(why)));
        }
    }

    #[inline]
    pub fn instant<T>(&mut self, track: Track, time: u64, details: impl FnOnce(Details) -> T) -> T {
        self.event(event::INSTANT, track, time, details)
    }

    #[inline]
    pub fn sample(&mut self, track: Track, time: u64, cell: &Cell) {
        self.event(event::COUNTER, track, time, |Details(out)| {
            match cell.integer().map(|it| i64::try_from(it).or(Err(it))) {
                Some(Ok(number)) => out.number(event::COUNTER_VALUE, number.cast_unsigned()),
                Some(Err(large)) => out.double(event::DOUBLE_COUNTER_VALUE, large as f64),
                None => out.double(
                    event::DOUBLE_COUNTER_VALUE,
                    cell.float().unwrap_or(f64::NAN),
                ),
            }
        });
    }

    /// Perfetto sorts by time before it pairs begins with ends, so a step back would swap them.
    #[inline]
    fn in_order(&mut self, track: Track, time: u64) -> u64 {
        let latest = &mut self.tracks[track.0].time;
        *latest = time.max(*latest);
        *latest
    }

    #[inline(always)]
    fn event<T>(
        &mut self,
        kind: u64,
        track: Track,
        time: u64,
        details: impl FnOnce(Details) -> T,
    ) -> T {
        packet(&mut self.out, packet::NEEDS_INCREMENTAL_STATE, |out| {
            out.number(packet::TIMESTAMP, time);
            out.message(packet::TRACK_EVENT, |out| {
                out.number(event::TYPE, kind);
                out.number(event::TRACK_UUID, track.uuid());
                details(Details(out))
            })
        })
    }
}

impl Track {
    #[inline]
    fn uuid(self) -> u64 {
        self.0 as u64 + 1
    }
}

#[inline(always)]
fn packet<T>(out: &mut Encoder, flags: u64, fields: impl FnOnce(&mut Encoder) -> T) -> T {
    out.message(trace::PACKET, |out| {
        out.number(packet::TRUSTED_PACKET_SEQUENCE_ID, SEQUENCE);
        out.number(packet::SEQUENCE_FLAGS, flags);
        fields(out)
    })
}

/// All packets belong to one sequence. Perfetto's own service has number 1.
const SEQUENCE: u64 = 2;

/// The rest of a slice's begin or end, or of an instant.
pub struct Details<'a>(&'a mut Encoder);

impl Details<'_> {
    /// A name from [`Tracks::event_name`].
    #[inline]
    pub fn name(&mut self, id: u64) {
        self.0.number(event::NAME_IID, id);
    }

    /// A name that is not worth remembering.
    pub fn spell_name(&mut self, name: &str) {
        self.0.string(event::NAME, name);
    }

    /// `name` is from [`Tracks::argument_name`].
    #[inline(always)]
    pub fn argument(&mut self, name: u64, cell: &Cell) {
        if !matches!(cell, Cell::Null) {
            self.0.message(event::DEBUG_ANNOTATIONS, |out| {
                out.number(annotation::NAME_IID, name);
                value(out, cell);
            });
        }
    }
}

#[inline]
fn value(out: &mut Encoder, cell: &Cell) {
    match *cell {
        Cell::Null => {}
        Cell::Unsigned(number) => out.number(annotation::UINT_VALUE, number),
        Cell::Address(number) => out.number(annotation::POINTER_VALUE, number),
        Cell::Signed(number) => out.number(annotation::INT_VALUE, number.cast_unsigned()),
        Cell::Boolean(truth) => out.number(annotation::BOOL_VALUE, truth.into()),
        Cell::Single(number) => out.double(annotation::DOUBLE_VALUE, number.into()),
        Cell::Double(number) => out.double(annotation::DOUBLE_VALUE, number),
        Cell::Text(ref text) => out.string(annotation::STRING_VALUE, text.as_bytes()),
        Cell::Blob(bytes) => out.message(annotation::STRING_VALUE, |out| {
            json::hexadecimal(&mut out.0, bytes);
        }),
        Cell::Nested(parts) => {
            for element in parts.elements().into_iter().flatten() {
                out.message(annotation::ARRAY_VALUES, |out| value(out, &element));
            }
            for (name, member) in parts.members() {
                out.message(annotation::DICT_ENTRIES, |out| {
                    out.string(annotation::NAME, name);
                    value(out, &member);
                });
            }
        }
    }
}
