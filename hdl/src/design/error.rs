//! Why a design cannot be read or instrumented.

use std::io;
use std::path::PathBuf;

/// Why a design cannot be read or instrumented.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DesignError {
    /// There is no Python with that name, or it lacks `pyslang`.
    #[error(
        "reading a design needs slang, and `{0}` does not have it: \
         run `pip install pyslang==12.2.0`, or set HWTRACE_PYTHON to a Python that has that"
    )]
    NoFrontEnd(String),
    /// slang's own words.
    #[error("slang cannot elaborate the design:\n{0}")]
    Refused(String),
    /// A name or a pattern of files matches none.
    #[error("no file matches `{0}`")]
    NoFile(String),
    /// The operating system refused.
    #[error("cannot use {}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// The copy is not as it should be.
    #[error("{0}")]
    Miswired(String),
}

impl DesignError {
    pub(super) fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |error| Self::Io(path.into(), error)
    }
}
