//! Why writing fails.

use std::io;
use std::path::{Path, PathBuf};

/// A failure to write to the output folder.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum StoreError {
    #[error("{} is not empty, and a capture never overwrites", .0.display())]
    NotEmpty(PathBuf),
    #[error("{} exists, and a capture never overwrites", .0.display())]
    Exists(PathBuf),
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

/// Names the file in an I/O error.
pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |source| match source.kind() {
        io::ErrorKind::AlreadyExists => StoreError::Exists(path.to_owned()),
        _ => StoreError::Write {
            path: path.to_owned(),
            source,
        },
    }
}
