//! The folder that is being filled.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use sha1::{Digest, Sha1};

use super::options::SaveOptions;
use super::recode;
use crate::dates::around;
use crate::trace::file::StreamFile;
use crate::{
    Clock, ClockRecord, Dialect, Metadata, Settled, Sidecar, Stream, Trace, TraceError,
    TraceErrorKind, Uuid,
};

/// Progress is counted in steps of this size while a file is copied.
const COPY_BYTES: u64 = 16 << 20;

/// The name of the clock that is declared for timestamps which have none.
const ASSUMED_CLOCK: &str = "hwtrace_assumed";

const PART: &str = "part-";

pub(super) struct Target<'a> {
    pub trace: &'a Trace,
    pub options: &'a SaveOptions<'a>,
    root: &'a Path,
    dialect: Dialect,
    /// The trace's files, by their folder.
    files: HashMap<&'a Path, Vec<&'a StreamFile>>,
    /// The counterparts of the trace's folders in each period, and their UUIDs.
    described: HashMap<(PathBuf, usize), (PathBuf, Option<Uuid>)>,
    /// Whether the streams are copied as they are.
    is_copy: bool,
    /// How many parts each folder has been given.
    parts: HashMap<PathBuf, usize>,
}

/// A stream's new file.
pub(super) struct Created {
    pub file: File,
    pub path: PathBuf,
    /// That of its trace.
    pub uuid: Option<Uuid>,
}

impl<'a> Target<'a> {
    pub fn new(
        trace: &'a Trace,
        options: &'a SaveOptions<'a>,
        root: &'a Path,
        dialect: Dialect,
    ) -> Self {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for file in trace.streams.iter().flat_map(|it| it.files.iter()) {
            files.entry(file.folder_path()).or_default().push(&**file);
        }
        Self {
            files,
            trace,
            options,
            root,
            dialect,
            described: HashMap::new(),
            is_copy: false,
            parts: HashMap::new(),
        }
    }

    pub fn copy_all(&mut self) -> Result<(), TraceError> {
        self.is_copy = true;
        for stream in self.trace.streams() {
            for file in stream.files.iter() {
                let copy = self.create((stream, file), 0, file.metadata())?;
                self.copy(file, copy)?;
            }
        }
        Ok(())
    }

    fn copy(&self, file: &StreamFile, mut copy: Created) -> Result<(), TraceError> {
        let mut input = File::open(&file.path).map_err(TraceError::io(&file.path))?;
        for done in (0..file.bytes).step_by(COPY_BYTES as usize) {
            let count = COPY_BYTES.min(file.bytes - done);
            let copied = io::copy(&mut (&mut input).take(count), &mut copy.file);
            if copied.map_err(TraceError::io(&copy.path))? < count {
                let cause = "the file has become shorter";
                return Err(TraceError::new(TraceErrorKind::Io, &file.path, cause));
            }
            self.trace.bytes_read.fetch_add(count, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Makes the counterpart of a stream's file in the period at `index`. `metadata` will describe
    /// its packets.
    pub fn create(
        &mut self,
        (stream, file): (&Stream, &StreamFile),
        index: usize,
        metadata: &Metadata,
    ) -> Result<Created, TraceError> {
        let key = (file.folder_path().to_owned(), index);
        if !self.described.contains_key(&key) {
            let (mut metadata, period) = (metadata.clone(), &self.options.periods[index]);
            if self.options.cuts_time() {
                rename(&mut metadata, period);
            }
            let counterpart = (self.place(&key.0), metadata.uuid);
            self.describe(&key.0, &counterpart.0, metadata, Some((stream, period)))?;
            self.described.insert(key.clone(), counterpart);
        }
        let (folder, uuid) = &self.described[&key];
        let path = folder.join(file.path.file_name().unwrap_or_default());
        Ok(Created {
            file: File::create_new(&path).map_err(TraceError::io(&path))?,
            path,
            uuid: *uuid,
        })
    }

    /// With no packet to hold, it is still a trace.
    pub fn finish(mut self) -> Result<(), TraceError> {
        let first = self.trace.folders.iter().min_by_key(|&(path, _)| path);
        let Some((folder, loaded)) = first.filter(|_| self.described.is_empty()) else {
            return Ok(());
        };
        let metadata = recode::describe(loaded.folder.decoder.metadata());
        let place = self.place(folder);
        self.describe(folder, &place, metadata, None)
    }

    /// Where another counterpart of one of the trace's folders goes.
    fn place(&mut self, folder: &Path) -> PathBuf {
        let within = folder.strip_prefix(&self.trace.root).ok();
        let within = within.filter(|_| self.trace.folders.len() > 1);
        let mut within = within.map(Path::to_owned).unwrap_or_default();
        if self.options.periods.len() > 1 {
            let name = within.file_name().and_then(|name| name.to_str());
            let number = name.and_then(|name| name.strip_prefix(PART));
            if number.is_some_and(|number| number.parse::<u32>().is_ok()) {
                within.pop();
            }
            let count = self.parts.entry(within.clone()).or_default();
            within.push(format!("{PART}{count:05}"));
            *count += 1;
        }
        self.root.join(within)
    }

    /// Makes `place`, the counterpart of `folder`, and writes its metadata.
    fn describe(
        &self,
        folder: &Path,
        place: &Path,
        mut metadata: Metadata,
        content: Option<(&Stream, &RangeInclusive<i64>)>,
    ) -> Result<(), TraceError> {
        declare_clock(&mut metadata, self.trace.options.assumed_hz);
        if let Some(edit) = self.options.edit {
            edit(&mut metadata, content);
        }
        let text = match self.dialect {
            Dialect::Ctf2 => metadata.to_ctf2(),
            _ => metadata.to_tsdl(),
        };
        let text = text.map_err(|error| {
            TraceError::new(TraceErrorKind::Metadata, &folder.join("metadata"), error)
        })?;
        let file = place.join("metadata");
        fs::create_dir_all(place)
            .and_then(|()| File::create_new(&file)?.write_all(text.as_bytes()))
            .map_err(TraceError::io(&file))?;
        let file = place.join(Sidecar::NAME);
        let write = |it: Sidecar| fs::write(&file, it.to_json()).map_err(TraceError::io(&file));
        self.sidecar(folder, &metadata, content.map(|it| it.1))
            .map_or(Ok(()), write)
    }

    /// That of a counterpart of `folder` in a `period`. It has its final dates, since the devices that
    /// it was synced to may not be copied with it.
    fn sidecar(
        &self,
        folder: &Path,
        metadata: &Metadata,
        period: Option<&RangeInclusive<i64>>,
    ) -> Option<Sidecar> {
        let old = self.trace.folders.get(folder)?.sidecar.as_deref()?;
        let record = |clock: &Clock| {
            let own = old.clocks.get(&clock.name)?;
            let whole = self.trace.calendar.dates(old, &clock.name)?;
            let files = self.files.get(folder)?.iter();
            let spans = files.filter_map(|file| file.span_in(&clock.name, period?));
            let span = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
            let record = ClockRecord {
                dates: around(whole.knots(), span, 1),
                measured_hz: own.measured_hz,
                synced_to: Vec::new(),
                settled: Some(Settled {
                    slowest_hz: whole.slowest_hz(),
                    synced: whole.synced_near(span).to_vec(),
                }),
            };
            Some((clock.name.clone(), record))
        };
        Some(Sidecar {
            run: old.run.clone(),
            clocks: metadata.clocks.iter().filter_map(record).collect(),
            tails: if self.is_copy {
                old.tails.clone()
            } else {
                BTreeMap::new()
            },
        })
    }
}

/// Readers join the traces that share a UUID, and would take the time between two periods for a
/// quiet one. The pieces of one period still share theirs.
fn rename(metadata: &mut Metadata, period: &RangeInclusive<i64>) {
    let derive = |old: &[u8]| {
        let bounds = [period.start(), period.end()].map(|time| time.to_le_bytes());
        let digest = Sha1::digest([old, bounds.as_flattened()].concat());
        uuid::Builder::from_sha1_bytes(std::array::from_fn(|index| digest[index])).into_uuid()
    };
    metadata.uuid = metadata.uuid.map(|old| derive(old.as_bytes()));
    if let Some(uid) = &mut metadata.identity.uid {
        *uid = derive(uid.as_bytes()).to_string();
    }
}

/// Declares the frequency that was assumed, unless readers will assume the same.
fn declare_clock(metadata: &mut Metadata, assumed_hz: u64) {
    let mut is_needed = false;
    for stream in &mut metadata.streams {
        if assumed_hz != Clock::DEFAULT_HZ && stream.clock.is_none() && stream.has_time() {
            (stream.clock, is_needed) = (Some(ASSUMED_CLOCK.into()), true);
        }
    }
    let clock = is_needed.then(|| Clock::new(ASSUMED_CLOCK, assumed_hz));
    metadata.clocks.extend(clock);
}
