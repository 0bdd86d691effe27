//! Writes a trace, or a part of it, in CTF 1.8 or CTF 2.
//!
//! Where the `options` want all and all is sound, the streams are copied and only the metadata is
//! new. Otherwise `excerpt` chooses each stream's events, `draft` works out the times and losses of
//! their packets, and `recode` gives those new envelopes. `files` writes them, in the folders that
//! `target` makes.

mod draft;
mod excerpt;
mod files;
mod options;
mod recode;
mod target;

use std::path::Path;
use std::sync::atomic::Ordering;

pub use options::SaveOptions;

use super::file::StreamFile;
use super::{Trace, TraceError, Verdict};
use crate::Dialect;
use target::Target;

impl SaveOptions<'_> {
    /// Writes what is chosen of `trace` in CTF 2, or else in CTF 1.8. It gives what was written, and
    /// the errors of the files that could not be read to their end.
    ///
    /// One trace goes into `folder` itself. Several keep their places under it.
    ///
    /// # Errors
    /// A file is there already or cannot be written, or the dialect cannot describe the events.
    pub fn save(
        &self,
        trace: &Trace,
        folder: impl AsRef<Path>,
        dialect: Dialect,
    ) -> Result<Verdict, TraceError> {
        let mut target = Target::new(trace, self, folder.as_ref(), dialect);
        let mut files = trace.streams.iter().flat_map(|stream| stream.files.iter());
        let is_whole = self.classes.is_none() && self.events.is_none() && !self.cuts_time();
        let checked = (is_whole && files.all(|file| is_portable(file))).then(|| trace.check());
        trace.bytes_read.store(0, Ordering::Relaxed);
        let verdict = match checked {
            Some(verdict) if verdict.errors.is_empty() => target.copy_all().map(|()| verdict)?,
            _ => excerpt::write_all(&mut target)?,
        };
        target.finish()?;
        Ok(verdict)
    }
}

/// Whether stock readers take its packets as they are.
fn is_portable(file: &StreamFile) -> bool {
    let schemes = (file.first.compression_scheme).or(file.first.encryption_scheme);
    // An older capture has empty packets, at which Trace Compass stops.
    let is_old_capture = file.folder.has_trailer && !file.folder.has_annexes;
    file.metadata().dialect != Dialect::Proposal && schemes.is_none() && !is_old_capture
}
