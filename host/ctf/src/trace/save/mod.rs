//! Writes a trace, or a part of it, in CTF 1.8 or CTF 2.
//!
//! Where all is wanted and sound, the streams are copied and only the metadata is new. Otherwise
//! `excerpt` chooses each stream's packets and events, and `recode` gives them new envelopes.

mod excerpt;
mod recode;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use super::file::StreamFile;
use super::track::Selection;
use super::{Trace, TraceError, TraceErrorKind, Verdict};
use crate::{Clock, Dialect, Metadata};

/// Progress is counted in steps of this size while a file is copied.
const COPY_BYTES: u64 = 16 << 20;

/// The name of the clock that is declared for timestamps which have none.
const ASSUMED_CLOCK: &str = "hwtrace_assumed";

/// See [`Reader::save`](super::Reader::save).
pub(super) fn save(
    trace: &Trace,
    selection: &Selection,
    root: &Path,
    dialect: Dialect,
) -> Result<Verdict, TraceError> {
    let mut target = Target {
        trace,
        root,
        dialect,
        described: HashSet::new(),
    };
    let mut files = trace.streams.iter().flat_map(|stream| stream.files.iter());
    let is_whole = selection.classes.is_none()
        && (selection.begin, selection.end) == (Selection::ALL.begin, Selection::ALL.end);
    let checked = (is_whole && files.all(|file| is_portable(file))).then(|| trace.check());
    trace.bytes_read.store(0, Ordering::Relaxed);
    let verdict = match checked {
        Some(verdict) if verdict.errors.is_empty() => target.copy_all().map(|()| verdict)?,
        _ => excerpt::write_all(&mut target, selection)?,
    };
    // With no packet to hold, it is still a trace.
    let first = trace.folders.iter().min_by_key(|&(path, _)| path);
    if let Some((path, loaded)) = first.filter(|_| target.described.is_empty()) {
        let metadata = recode::describe(loaded.folder.decoder.metadata());
        target.describe(path, &metadata)?;
    }
    Ok(verdict)
}

/// Whether stock readers take its packets as they are.
fn is_portable(file: &StreamFile) -> bool {
    let schemes = (file.first.compression_scheme).or(file.first.encryption_scheme);
    file.metadata().dialect != Dialect::Proposal && schemes.is_none()
}

/// The folder that is being filled.
struct Target<'a> {
    trace: &'a Trace,
    root: &'a Path,
    dialect: Dialect,
    /// The trace's folders whose counterparts have their metadata.
    described: HashSet<PathBuf>,
}

impl Target<'_> {
    fn copy_all(&mut self) -> Result<(), TraceError> {
        let trace = self.trace;
        for file in trace.streams.iter().flat_map(|stream| stream.files.iter()) {
            let (mut out, path) = self.create(file, file.metadata())?;
            let mut input = File::open(&file.path).map_err(TraceError::io(&file.path))?;
            for done in (0..file.bytes).step_by(COPY_BYTES as usize) {
                let count = COPY_BYTES.min(file.bytes - done);
                let copied = io::copy(&mut (&mut input).take(count), &mut out);
                if copied.map_err(TraceError::io(&path))? < count {
                    let cause = "the file has become shorter";
                    return Err(TraceError::new(TraceErrorKind::Io, &file.path, cause));
                }
                trace.bytes_read.fetch_add(count, Ordering::Relaxed);
            }
        }
        Ok(())
    }

    /// Makes the counterpart of `file`, whose packets `metadata` will describe.
    fn create(
        &mut self,
        file: &StreamFile,
        metadata: &Metadata,
    ) -> Result<(File, PathBuf), TraceError> {
        let folder = self.describe(file.path.parent().unwrap_or(&file.path), metadata)?;
        let path = folder.join(file.path.file_name().unwrap_or_default());
        let out = File::create_new(&path).map_err(TraceError::io(&path))?;
        Ok((out, path))
    }

    /// Makes the counterpart of a trace's `folder`, unless that has been done, and gives its path.
    fn describe(&mut self, folder: &Path, metadata: &Metadata) -> Result<PathBuf, TraceError> {
        let within = folder.strip_prefix(&self.trace.root).ok();
        let path = match within.filter(|_| self.trace.folders.len() > 1) {
            Some(within) => self.root.join(within),
            None => self.root.to_owned(),
        };
        if self.described.insert(folder.to_owned()) {
            let metadata = with_clock(metadata.clone(), self.trace.options.assumed_hz);
            let text = match self.dialect {
                Dialect::Ctf2 => metadata.to_ctf2(),
                _ => metadata.to_tsdl(),
            };
            let text = text.map_err(|error| {
                TraceError::new(TraceErrorKind::Metadata, &folder.join("metadata"), error)
            })?;
            let file = path.join("metadata");
            fs::create_dir_all(&path)
                .and_then(|()| File::create_new(&file)?.write_all(text.as_bytes()))
                .map_err(TraceError::io(&file))?;
        }
        Ok(path)
    }
}

/// Declares the frequency that was assumed, unless readers will assume the same.
fn with_clock(mut metadata: Metadata, assumed_hz: u64) -> Metadata {
    let mut is_needed = false;
    for stream in &mut metadata.streams {
        if assumed_hz != Clock::DEFAULT_HZ && stream.clock.is_none() && stream.has_time() {
            (stream.clock, is_needed) = (Some(ASSUMED_CLOCK.into()), true);
        }
    }
    let clock = is_needed.then(|| Clock::new(ASSUMED_CLOCK, assumed_hz));
    metadata.clocks.extend(clock);
    metadata
}
