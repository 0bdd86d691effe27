//! The tracks of each stream, and the slices, instants and samples on them.
//!
//! Each group of streams is a track with others under it. Perfetto sorts all by time as it loads
//! the file, so a slice can be written once it is over.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hwtrace_analysis::{StoredTrace, Stream};

use super::details::{self, Details};
use super::proto::{Encoder, descriptor, event, interned, packet, trace};
use crate::cell::Cell;
use crate::columns::Column;
use crate::names::Names;

/// All packets belong to one sequence. Perfetto's own service has number 1.
const SEQUENCE: u64 = 2;

/// Further processors share their stream's tracks: so many come only of damaged ids.
const MOST_PROCESSORS: usize = 4096;

/// A track's UUID.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Track(u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shows {
    Slices,
    /// With its unit, which may be empty.
    Counter(&'static str),
}

/// Slices on one track must nest, and ours may overlap in any way. So a row has as many tracks as
/// that takes. They share a name and a parent, and Perfetto draws them as one.
#[derive(Clone, Copy)]
pub struct Row(usize);

struct Lanes {
    parent: Track,
    name: String,
    /// The tracks that have no open slice, each with the end of its last.
    free: BTreeSet<(i64, Track)>,
}

/// A slice that has begun.
#[must_use]
pub struct Slice {
    row: Row,
    track: Track,
    begin: i64,
}

pub struct Tracks<'a> {
    pub out: Encoder,
    trace: &'a StoredTrace,
    /// The time that Perfetto is to call 0.
    zero: i64,
    count: u64,
    /// By [`Stream::group`].
    groups: Vec<Track>,
    processors: HashMap<(Track, u64), Track>,
    by_name: HashMap<(Option<Track>, String, Shows), Track>,
    rows: Vec<Lanes>,
    row_names: HashMap<(Track, String), Row>,
    /// The ids of the names that have been written, by their field of `InternedData`.
    interned: HashMap<(u32, String), u64>,
}

/// Whether a file begins as this format does: with a packet that only starts our sequence, and then
/// one that spells out its having no flags, which Perfetto's own writers never do.
pub fn is_ours(start: &[u8]) -> bool {
    let [first, second] = [packet::INCREMENTAL_STATE_CLEARED, 0].map(|flags| {
        let mut out = Encoder::default();
        packet(&mut out, flags, |_| {});
        out.0
    });
    start.strip_prefix(&*first).is_some_and(|rest| {
        // A key and a length come before its fields.
        let fields = &second[2..];
        rest.is_empty() || rest.windows(fields.len()).take(5).any(|it| it == fields)
    })
}

impl<'a> Tracks<'a> {
    pub fn new(trace: &'a StoredTrace) -> Self {
        let mut tracks = Self {
            out: Encoder::default(),
            trace,
            // Perfetto has no times before its origin.
            zero: trace.trace().begin().unwrap_or(0).min(0),
            count: 0,
            groups: Vec::new(),
            processors: HashMap::default(),
            by_name: HashMap::default(),
            rows: Vec::new(),
            row_names: HashMap::default(),
            interned: HashMap::default(),
        };
        packet(&mut tracks.out, packet::INCREMENTAL_STATE_CLEARED, |_| {});
        for stream in trace.streams() {
            if stream.group == tracks.groups.len() {
                let track = tracks.add(None, &stream.full_name(), Shows::Slices);
                tracks.groups.push(track);
            }
        }
        if !tracks.groups.is_empty() {
            for name in &details::OWN[..2] {
                tracks.argument_name(name);
            }
        }
        tracks
    }

    /// The track above all of a stream's, or above those of one of its processors.
    #[inline]
    pub fn parent(&mut self, stream: &Stream, cpu: Option<u64>) -> Track {
        let group = self.groups[stream.group];
        match cpu.map(|cpu| (cpu, self.processors.get(&(group, cpu)))) {
            Some((_, Some(&track))) => track,
            Some((cpu, None)) if self.processors.len() < MOST_PROCESSORS => {
                let track = self.add(Some(group), &format!("cpu {cpu}"), Shows::Slices);
                *self.processors.entry((group, cpu)).or_insert(track)
            }
            _ => group,
        }
    }

    /// The cycle of something that has only a time.
    pub fn cycle_at(&self, stream: &Stream, time: i64) -> u64 {
        let stream = &self.trace.trace().streams()[stream.id];
        stream.cycle_at(time).unwrap_or(0)
    }

    fn add(&mut self, parent: Option<Track>, name: &str, shows: Shows) -> Track {
        self.count += 1;
        packet(&mut self.out, 0, |out| {
            out.message(packet::TRACK_DESCRIPTOR, |out| {
                out.number(descriptor::UUID, self.count);
                out.string(descriptor::NAME, name);
                if let Some(Track(parent)) = parent {
                    out.number(descriptor::PARENT_UUID, parent);
                }
                match shows {
                    Shows::Slices => {}
                    Shows::Counter("") => out.message(descriptor::COUNTER, |_| {}),
                    Shows::Counter(unit) => out.message(descriptor::COUNTER, |out| {
                        out.string(descriptor::UNIT_NAME, unit);
                    }),
                }
            });
        });
        Track(self.count)
    }

    /// The same track each time that it is asked for.
    pub fn named(&mut self, parent: Option<Track>, name: &str, shows: Shows) -> Track {
        let key = (parent, name.to_owned(), shows);
        self.by_name.get(&key).copied().unwrap_or_else(|| {
            let track = self.add(parent, name, shows);
            *self.by_name.entry(key).or_insert(track)
        })
    }

    /// The same for a row.
    pub fn row(&mut self, parent: Track, name: &str) -> Row {
        let known = self.row_names.entry((parent, name.to_owned()));
        *known.or_insert_with(|| {
            self.rows.push(Lanes {
                parent,
                name: name.to_owned(),
                free: BTreeSet::new(),
            });
            Row(self.rows.len() - 1)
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

    /// The same for each of some columns, beside the names that are `taken`.
    pub fn argument_names(&mut self, columns: &[Column], taken: &[&str]) -> Vec<u64> {
        let mut names = Names::beside(taken);
        let intern = |column: &Column| self.argument_name(&names.claim(&column.name));
        columns.iter().map(intern).collect()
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

    /// `details` adds the name and the arguments.
    #[inline]
    pub fn begin(&mut self, row: Row, time: i64, details: impl FnOnce(Details)) -> Slice {
        let lanes = &mut self.rows[row.0];
        // The track that was busy for longest leaves the others to slices that began earlier.
        let fitting = lanes.free.range(..=(time, Track(u64::MAX))).next_back();
        let track = match fitting.copied().and_then(|lane| lanes.free.take(&lane)) {
            Some((_, track)) => track,
            None => {
                let (parent, name) = (lanes.parent, lanes.name.clone());
                self.add(Some(parent), &name, Shows::Slices)
            }
        };
        self.event(event::SLICE_BEGIN, track, time, details);
        Slice {
            row,
            track,
            begin: time,
        }
    }

    /// Ends a slice, no earlier than it began. `details` adds further arguments.
    #[inline]
    pub fn end(&mut self, slice: Slice, time: i64, details: impl FnOnce(Details)) {
        let time = time.max(slice.begin);
        self.event(event::SLICE_END, slice.track, time, details);
        self.rows[slice.row.0].free.insert((time, slice.track));
    }

    /// Both at once.
    #[inline]
    pub fn slice(&mut self, row: Row, (begin, end): (i64, i64), details: impl FnOnce(Details)) {
        let slice = self.begin(row, begin, details);
        self.end(slice, end, |_| {});
    }

    #[inline]
    pub fn instant(&mut self, track: Track, time: i64, details: impl FnOnce(Details)) {
        self.event(event::INSTANT, track, time, details);
    }

    /// Gives a counter's track a value from this time on.
    #[inline]
    pub fn sample(&mut self, track: Track, time: i64, cell: &Cell, details: impl FnOnce(Details)) {
        self.event(event::COUNTER, track, time, |Details(out)| {
            match cell.integer().map(|it| i64::try_from(it).or(Err(it))) {
                Some(Ok(number)) => out.number(event::COUNTER_VALUE, number.cast_unsigned()),
                Some(Err(large)) => out.double(event::DOUBLE_COUNTER_VALUE, large as f64),
                None => out.double(
                    event::DOUBLE_COUNTER_VALUE,
                    cell.float().unwrap_or(f64::NAN),
                ),
            }
            details(Details(out));
        });
    }

    #[inline(always)]
    fn event(&mut self, kind: u64, track: Track, time: i64, details: impl FnOnce(Details)) {
        let time = time.max(self.zero).abs_diff(self.zero);
        packet(&mut self.out, packet::NEEDS_INCREMENTAL_STATE, |out| {
            out.number(packet::TIMESTAMP, time);
            out.message(packet::TRACK_EVENT, |out| {
                out.number(event::TYPE, kind);
                out.number(event::TRACK_UUID, track.0);
                details(Details(out));
            });
        });
    }
}

#[inline(always)]
fn packet(out: &mut Encoder, flags: u64, fields: impl FnOnce(&mut Encoder)) {
    out.message(trace::PACKET, |out| {
        out.number(packet::TRUSTED_PACKET_SEQUENCE_ID, SEQUENCE);
        out.number(packet::SEQUENCE_FLAGS, flags);
        fields(out);
    });
}
