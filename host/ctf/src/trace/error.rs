//! What can be wrong with a trace on disk.

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::MetadataError;

/// A file that cannot be read on. It prints as the file, the byte offset and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: TraceErrorKind,
    path: PathBuf,
    offset: Option<u64>,
    /// Of a torn file.
    file_bytes: Option<u64>,
    is_incomplete: bool,
    cause: String,
}

/// The kinds of [`TraceError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceErrorKind {
    /// The operating system refused.
    Io,
    /// No folder at or under the path has a `metadata` file.
    NoTrace,
    /// A `metadata` file is wrong.
    Metadata,
    /// What was written of the file ends inside the packet that begins at the offset. All before
    /// that is whole, and [`TraceError::repair`] mends it.
    Torn,
    /// A packet or an event is wrong.
    Damaged,
}

impl TraceError {
    /// What kind it is.
    pub fn kind(&self) -> TraceErrorKind {
        self.0.kind
    }

    /// The file or folder.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// In a stream's file, the byte where the packet or event at fault begins.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// Whether a `metadata` file ends too early, as one does that is still being written.
    pub fn is_incomplete(&self) -> bool {
        self.0.is_incomplete
    }

    pub(super) fn of_metadata(path: &Path, cause: &MetadataError) -> Self {
        let mut error = Self::new(TraceErrorKind::Metadata, path, cause);
        error.0.is_incomplete = cause.is_incomplete();
        error
    }

    pub(super) fn new(kind: TraceErrorKind, path: &Path, cause: impl Display) -> Self {
        Self(Box::new(Details {
            kind,
            path: path.to_owned(),
            offset: None,
            file_bytes: None,
            is_incomplete: false,
            cause: cause.to_string(),
        }))
    }

    /// `tear` runs from the packet that is not whole to the end of the file.
    pub(super) fn torn(path: &Path, tear: Range<u64>, cause: impl Display) -> Self {
        let cause = format_args!("{cause}; `hwtrace check --repair` mends a torn last write");
        let mut error = Self::new(TraceErrorKind::Torn, path, cause).at(tear.start);
        error.0.file_bytes = Some(tear.end);
        error
    }

    pub(super) fn tear(&self) -> Option<Range<u64>> {
        Some(self.0.offset?..self.0.file_bytes?)
    }

    pub(super) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::new(TraceErrorKind::Io, path, error)
    }

    pub(super) fn at(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }
}

impl Display for TraceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.0.path.display())?;
        if let Some(offset) = self.0.offset {
            write!(f, "byte {offset}: ")?;
        }
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for TraceError {}
