//! Reads traces from disk.
//!
//! `folder` finds the traces and loads their metadata, `file` reads packet headers from one file,
//! and `stream` says which files belong together. For each stream, `packets` reads a `block` of
//! packets at a time, from a place that `seek` finds, and `piece` cuts up any that is too large.
//! `check` gives the blocks to all cores. Or a `track` turns them into events and each `notice`,
//! in the `time` of its clock, and the `reader` merges the tracks, a `run` at a time. `tear` tells a
//! torn last write, or `unwritten` sectors, from other damage, and mends it. `save` writes a trace
//! anew.
//!
//! A capture leaves a `sidecar` beside each trace, from which the `calendar` has the dates of its
//! clocks. Those of synced devices `follow` the first's. `omitted` puts back the empty packets that
//! a capture left out.
//!
//! An `open_file` lasts only while a block is read, so any number of streams need one descriptor.

mod block;
mod calendar;
mod check;
mod error;
mod file;
mod folder;
mod follow;
mod notice;
mod omitted;
mod open_file;
mod options;
mod packets;
mod piece;
mod reader;
mod run;
mod save;
mod seek;
mod sidecar;
mod stream;
mod tear;
mod time;
mod track;
mod unwritten;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use check::Verdict;
pub use error::{TraceError, TraceErrorKind};
pub use folder::GAPS_KEY;
pub use notice::{Coverage, Notice, NoticeKind, Totals};
pub use options::OpenOptions;
pub use reader::{Item, Reader};
pub use run::{Items, Record, Run};
pub use save::SaveOptions;
pub use sidecar::{ClockRecord, Settled, Sidecar, SyncRecord};
pub use stream::Stream;
pub use tear::Repair;

pub(crate) use block::Block;
pub(crate) use run::Ready;
pub(crate) use track::Note;

use calendar::Calendar;
use folder::{Loaded, Loader};
use packets::Packets;
use track::Track;

use crate::{Clock, Metadata};

/// A trace folder, or all the traces under a folder, as they were when they were opened.
///
/// Opening reads the metadata and one packet header of each file. Clones share all that.
///
/// ```
/// use hwtrace_ctf::{Item, Trace};
///
/// let trace = Trace::open("examples/trace")?;
/// let mut reader = trace.reader();
/// let mut temperatures = Vec::new();
/// while let Some(item) = reader.read()? {
///     match item {
///         Item::Event(record) if record.event.class().name == "sample" => {
///             temperatures.extend(record.event.field("celsius")?.and_then(|value| value.integer()));
///         }
///         Item::Event(_) => {}
///         Item::Notice(notice) => assert_eq!(notice.kind.to_string(), "2 events discarded"),
///     }
/// }
/// assert_eq!(temperatures, [21, 22, 85]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trace {
    root: PathBuf,
    options: OpenOptions,
    folders: Arc<HashMap<PathBuf, Loaded>>,
    calendar: Arc<Calendar>,
    streams: Arc<[Stream]>,
    /// Of the files whose first packet does not show what stream they belong to.
    errors: Arc<[TraceError]>,
    bytes_read: Arc<AtomicU64>,
}

impl OpenOptions {
    /// As [`Trace::open`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Trace, TraceError> {
        Trace::new(path.as_ref(), self.clone())
    }
}

impl Trace {
    /// Opens a trace, or any folder above traces. See also [`OpenOptions`].
    ///
    /// # Errors
    /// There is no trace, or a folder or some metadata cannot be read. What is wrong in a stream
    /// is reported when reading comes to it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, TraceError> {
        OpenOptions::default().open(path)
    }

    fn new(root: &Path, options: OpenOptions) -> Result<Self, TraceError> {
        let empty = Self {
            root: root.to_owned(),
            options,
            folders: Arc::default(),
            calendar: Arc::default(),
            streams: Arc::default(),
            errors: Arc::default(),
            bytes_read: Arc::default(),
        };
        empty.reopen()
    }

    /// The same traces as they are now. Metadata that has not changed is not parsed again.
    fn reopen(&self) -> Result<Self, TraceError> {
        let (mut folders, mut files, mut errors) = (HashMap::new(), Vec::new(), Vec::new());
        let known = self.streams.iter().flat_map(|stream| stream.files.iter());
        let known: HashMap<_, _> = known.map(|file| (&file.path, file)).collect();
        let (mut loader, mut listings) = (Loader::new(&self.options), Vec::new());
        // The sizes are taken first, so that the metadata describes all that lies within them.
        for listing in folder::find(&self.root)? {
            let sidecar = Sidecar::read(&listing.path).map_err(|error| errors.push(error));
            let earlier = self.folders.get(&listing.path);
            match loader.load(&listing, sidecar.unwrap_or_default(), earlier) {
                Err(error) if folder::has_vanished(&error) => continue,
                // A new run that is followed can wait for the next look.
                Err(error) if error.is_incomplete() && !self.folders.is_empty() => continue,
                loaded => folders.insert(listing.path.clone(), loaded?),
            };
            listings.push(listing);
        }
        let calendar = Calendar::new(folders.values().filter_map(|it: &Loaded| {
            Some((it.sidecar.as_deref()?, &**it.folder.decoder.metadata()))
        }));
        for listing in listings {
            let Loaded {
                folder, sidecar, ..
            } = &folders[&listing.path];
            let dates_of = |clock: &Clock| {
                let sidecar = sidecar.as_ref().filter(|_| self.options.uses_dates)?;
                calendar.dates(sidecar, &clock.name).cloned()
            };
            for (path, bytes) in listing.files {
                let name = path.file_name().and_then(|name| name.to_str());
                let tail = sidecar.as_ref().and_then(|it| it.tails.get(name?).copied());
                let same = known
                    .get(&path)
                    .filter(|file| file.bytes == bytes && Arc::ptr_eq(&file.folder, folder));
                let hz = self.options.assumed_hz;
                let file = same.map_or_else(
                    || file::StreamFile::new(path, bytes, folder, hz, dates_of, tail).map(Arc::new),
                    |&file| Ok(Arc::clone(file)),
                );
                match file {
                    Ok(file) => files.push(file),
                    Err(error) if folder::has_vanished(&error) => {}
                    Err(error) => errors.push(error),
                }
            }
        }
        Ok(Self {
            folders: Arc::new(folders),
            calendar: Arc::new(calendar),
            streams: stream::group(files).into(),
            errors: errors.into(),
            ..self.clone()
        })
    }

    /// The streams that have a packet. Events of the same time are read in this order.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// The metadata of each trace, even of one that has no packet, in the order of their folders.
    pub fn metadata(&self) -> impl Iterator<Item = &Arc<Metadata>> {
        let mut folders: Vec<_> = self.folders.iter().collect();
        folders.sort_unstable_by_key(|&(path, _)| path);
        let folders = folders.into_iter();
        folders.map(|(_, loaded)| loaded.folder.decoder.metadata())
    }

    /// When the first packet or event begins, if any has a time. See [`Record::time`].
    pub fn begin(&self) -> Option<i64> {
        self.tracks().filter_map(Track::first_time).min()
    }

    /// When the last packet or event ends, if any has a time. It costs a [seek](Reader::seek).
    pub fn end(&self) -> Option<i64> {
        self.tracks().filter_map(Track::last_time).max()
    }

    /// From when to when each of its [`streams`](Trace::streams) lasts, if it has a time.
    pub fn periods(&self) -> impl Iterator<Item = Option<RangeInclusive<i64>>> {
        let pairs = self.tracks().zip(self.tracks());
        pairs.map(|(first, last)| Some(first.first_time()?..=last.last_time()?))
    }

    /// The size of the streams together.
    pub fn bytes(&self) -> u64 {
        let files = self.streams.iter().flat_map(|stream| stream.files.iter());
        files.map(|file| file.bytes).sum()
    }

    /// How many of those have been read through this trace and its clones, for showing progress.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The packets of each stream, for reading `at_once` streams side by side.
    fn packets(&self, at_once: usize) -> impl Iterator<Item = Packets> {
        let streams = self.streams.iter();
        streams.map(move |stream| {
            Packets::new(
                stream.clone(),
                at_once,
                Arc::clone(&self.bytes_read),
                Arc::clone(&self.options.stop),
            )
        })
    }

    fn tracks(&self) -> impl Iterator<Item = Track> {
        self.packets(self.streams.len()).map(Track::new)
    }
}
