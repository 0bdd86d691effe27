//! Merges the streams in the order of time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::run::{Items, Record};
use super::track::{Selection, Track};
use super::{Notice, SaveOptions, Stream, Totals, Trace, TraceError, TraceErrorKind, Verdict};
use crate::{Dialect, Event, EventClass};

/// What a [`Reader`] gives.
#[derive(Clone, Debug)]
pub enum Item<'a> {
    /// An event.
    Event(Record<'a>),
    /// A loss, or something else that bears on the events around it.
    Notice(Notice),
}

/// The events of all a trace's streams, merged in the order of time, with their losses in line.
///
/// ```
/// use hwtrace_ctf::{Item, Trace, Value};
///
/// let trace = Trace::open("examples/trace")?;
/// let mut reader = trace.reader();
/// reader.seek(trace.begin().unwrap() + 25_000);
/// reader.select(|class| class.name == "fault");
///
/// let Some(Item::Event(record)) = reader.read()? else { panic!() };
/// assert_eq!(record.event.clock(), 30);
/// assert_eq!(record.event.field("reason")?, Some(Value::Text(b"fan stalled")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader {
    trace: Trace,
    tracks: Vec<Track>,
    selection: Selection,
    /// The track whose item was given last.
    current: Option<usize>,
    /// The time and index of every other track that has an item ready.
    waiting: BinaryHeap<Reverse<(i64, usize)>>,
    /// The tracks that have yet to be asked for one.
    idle: Vec<usize>,
    /// The files whose first packet has been reported as wrong.
    reported: HashSet<PathBuf>,
    /// How many of the trace's errors have been looked at.
    errors_seen: usize,
    /// Whether the trace is taken to be growing.
    follows: bool,
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Reader of {}", self.trace.root.display())
    }
}

impl Trace {
    /// A reader at the beginning.
    pub fn reader(&self) -> Reader {
        Reader::new(self.clone())
    }
}

impl Reader {
    fn new(trace: Trace) -> Self {
        Self {
            tracks: trace.tracks().collect(),
            idle: (0..trace.streams.len()).collect(),
            trace,
            selection: Selection::ALL,
            current: None,
            waiting: BinaryHeap::new(),
            reported: HashSet::new(),
            errors_seen: 0,
            follows: false,
        }
    }

    /// The trace, as of the last [`Reader::refresh`].
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The next item, or `None` at the end.
    ///
    /// # Errors
    /// A file cannot be read on. All its events before that place have been given, and further
    /// calls go on with the other files.
    #[inline(always)]
    pub fn read(&mut self) -> Result<Option<Item<'_>>, TraceError> {
        let Some(index) = self.advance() else {
            return self.unread_error().map_or(Ok(None), Err);
        };
        if self.tracks[index].note.is_some() {
            return self.take_note(index);
        }
        Ok(self.record(index).map(Item::Event))
    }

    /// As [`Reader::read`], but with as many events at once as come next from one packet. That saves
    /// most of the cost of each.
    ///
    /// # Errors
    /// As [`Reader::read`].
    #[inline]
    pub fn read_run(&mut self) -> Result<Option<Items<'_>>, TraceError> {
        let Some(index) = self.advance() else {
            return self.unread_error().map_or(Ok(None), Err);
        };
        let track = &mut self.tracks[index];
        if track.note.is_some() {
            return track
                .note
                .take()
                .map(|note| note.map(Items::Notice))
                .transpose();
        }
        let other = self.waiting.peek().map(|first| first.0);
        Ok(track
            .run(|time| other.is_none_or(|other| (time, index) < other))
            .map(Items::Events))
    }

    #[cold]
    fn take_note(&mut self, index: usize) -> Result<Option<Item<'static>>, TraceError> {
        let note = self.tracks[index].note.take();
        note.map(|note| note.map(Item::Notice)).transpose()
    }

    /// The event that a track has come to.
    #[inline(always)]
    pub(crate) fn record(&self, index: usize) -> Option<Record<'_>> {
        let track = &self.tracks[index];
        track.event().map(|(block, packet, event)| Record {
            stream: &track.packets.stream,
            time: block.has_time().then_some(event.time),
            serial: event.serial,
            event: Event {
                content: block.content(packet),
                found: event.found,
            },
        })
    }

    /// Moves, forward or back, to the first event at or after `time`. See [`Record::time`].
    ///
    /// It is a binary search over packet headers, and decodes one packet of each stream before the
    /// place. A stream whose packets have no 64-bit `timestamp_begin` is decoded from its start,
    /// and one with no times is left out.
    pub fn seek(&mut self, time: i64) {
        self.selection.begin = time;
        let tracks = self.trace.tracks().map(|track| self.start(track)).collect();
        self.restart(tracks);
    }

    /// Leaves out what comes after `time`. Call it before reading or seeking.
    ///
    /// A stream is read until one of its packets begins after `time` and has no earlier event.
    pub fn stop_after(&mut self, time: i64) {
        self.selection.end = time;
    }

    /// For each stream, whether what has been read of it reaches past `time`.
    pub fn have_passed(&self, time: i64) -> impl Iterator<Item = bool> {
        self.tracks.iter().map(move |track| track.has_passed(time))
    }

    /// Also gives a notice at each edge of a stream's [`Coverage`](super::Coverage). Call it before
    /// reading.
    pub fn tell_coverage(&mut self) {
        self.selection.coverage = true;
    }

    /// Leaves out the events of the classes that `wanted` refuses. Call it before reading, or just
    /// after a seek.
    pub fn select(&mut self, wanted: impl Fn(&EventClass) -> bool + Send + Sync + 'static) {
        self.selection.classes = Some(Arc::new(wanted));
        self.tracks.iter_mut().for_each(Track::forget_selection);
    }

    /// Reads nothing of the streams that `wanted` refuses. Call it after any seek, and before reading.
    pub fn select_streams(&mut self, wanted: impl Fn(&Stream) -> bool) {
        (self.idle).retain(|&index| wanted(&self.trace.streams[index]));
    }

    /// Takes in the packets, streams and traces that have been written since the trace was opened.
    ///
    /// From the first call on, a file's last packet is waited for if it is not whole. A stream
    /// that lags behind the others gives its events late, and so out of the order of time.
    ///
    /// ```
    /// let mut reader = hwtrace_ctf::Trace::open("examples/trace")?.reader();
    /// for _ in 0..3 {
    ///     reader.refresh()?;
    ///     while let Some(item) = reader.read()? {
    ///         println!("{item:?}");
    ///     }
    ///     std::thread::sleep(std::time::Duration::from_millis(10));
    /// }
    /// assert_eq!(reader.totals().sum::<hwtrace_ctf::Totals>().events, 4);
    /// # Ok::<(), hwtrace_ctf::TraceError>(())
    /// ```
    pub fn refresh(&mut self) -> Result<(), TraceError> {
        self.trace = self.trace.reopen()?;
        (self.follows, self.errors_seen) = (true, 0);
        let ready: HashMap<_, _> = self
            .waiting
            .drain()
            .map(|Reverse((time, index))| (index, time))
            .collect();
        let present: HashSet<_> = self.trace.streams.iter().flat_map(Stream::paths).collect();
        // A track is found again by its file or, if rotation has deleted that, by its stream.
        let (mut by_path, mut by_key) = (HashMap::new(), HashMap::new());
        for (index, track) in self.tracks.drain(..).enumerate() {
            let path = track.packets.file().path.clone();
            match present.contains(path.as_path()) {
                true => by_path.insert(path, (track, ready.get(&index))),
                false => by_key.insert(track.packets.stream.key(), (track, ready.get(&index))),
            };
        }
        (self.current, self.idle) = (None, Vec::new());
        for (index, mut packets) in self.trace.packets(self.trace.streams.len()).enumerate() {
            packets.is_growing = true;
            let earlier = (packets.stream.paths().enumerate())
                .find_map(|(at, path)| Some((Some(at), by_path.remove(path)?)))
                .or_else(|| Some((None, by_key.remove(&packets.stream.key())?)));
            let (track, ready) = match earlier {
                Some((at, (mut track, ready))) => {
                    packets.resume(&track.packets, at);
                    track.packets = packets;
                    (track, ready)
                }
                None => (self.start(Track::new(packets)), None),
            };
            self.tracks.push(track);
            match ready {
                Some(&time) => self.waiting.push(Reverse((time, index))),
                None => self.idle.push(index),
            }
        }
        Ok(())
    }

    /// What has been decoded of each stream since the start or the last seek, selected or not.
    pub fn totals(&self) -> impl Iterator<Item = Totals> {
        self.tracks.iter().map(|track| track.totals)
    }

    /// Writes all the selected events, read or not, as a trace in CTF 2 or else in CTF 1.8. It
    /// gives what was written, and the errors of the files that could not be read to their end.
    ///
    /// One trace goes into `folder` itself. Several keep their places under it. The losses in the
    /// selected period are kept, and where all is selected and sound, so is every byte of a stream.
    ///
    /// ```
    /// use hwtrace_ctf::{Dialect, Trace};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let mut reader = Trace::open("examples/trace")?.reader();
    /// reader.select(|class| class.name == "fault");
    /// reader.save(&folder, Dialect::Ctf2)?;
    /// let totals = Trace::open(&folder)?.check().streams[0];
    /// assert_eq!((totals.events, totals.events_discarded), (1, Some(2)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// A file is there already or cannot be written, or the dialect cannot describe the events.
    pub fn save(&self, folder: impl AsRef<Path>, dialect: Dialect) -> Result<Verdict, TraceError> {
        let period = [self.selection.begin..=self.selection.end];
        let mut options = SaveOptions::default().periods(&period);
        if let Some(wanted) = &self.selection.classes {
            options = options.classes(&**wanted);
        }
        options.save(&self.trace, folder, dialect)
    }

    fn start(&self, mut track: Track) -> Track {
        track.packets.is_growing = self.follows;
        track.seek(self.selection.begin);
        track
    }

    fn restart(&mut self, tracks: Vec<Track>) {
        (self.current, self.idle) = (None, (0..tracks.len()).collect());
        self.tracks = tracks;
        self.waiting.clear();
        self.reported.clear();
        self.errors_seen = 0;
    }

    /// Moves to the next item, and returns the index of the track that has it.
    #[inline(always)]
    pub(crate) fn advance(&mut self) -> Option<usize> {
        if let Some(index) = self.current
            && let Some(time) = self.tracks[index].advance(&self.selection)
        {
            if let Some(mut first) = self.waiting.peek_mut()
                && first.0 < (time, index)
            {
                self.current = Some(std::mem::replace(&mut first.0, (time, index)).1);
            }
        } else {
            self.take_first();
        }
        self.current
    }

    #[cold]
    fn take_first(&mut self) {
        for index in self.idle.drain(..) {
            let time = self.tracks[index].advance(&self.selection);
            self.waiting.extend(time.map(|time| Reverse((time, index))));
        }
        self.current = self.waiting.pop().map(|Reverse((_, index))| index);
    }

    #[inline]
    pub(crate) fn track(&mut self, index: usize) -> &mut Track {
        &mut self.tracks[index]
    }

    /// The error of one more file that belongs to no stream.
    pub(crate) fn unread_error(&mut self) -> Option<TraceError> {
        loop {
            let error = self.trace.errors.get(self.errors_seen)?;
            self.errors_seen += 1;
            let may_heal = self.follows && error.kind() == TraceErrorKind::Torn;
            if !may_heal && self.reported.insert(error.path().to_owned()) {
                return Some(error.clone());
            }
        }
    }
}
