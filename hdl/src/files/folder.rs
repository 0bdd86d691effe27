//! Writes generated files, all or none, and without harm to anyone else's.
//!
//! A file is replaced only while its seal is good, so neither a stranger's file nor an edit is lost.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::design::DesignError;
use crate::metadata::emitter_named_in;
use crate::seal::is_sealed;

/// A file's name within the folder, and its bytes.
pub type Entry<'a> = (&'a str, &'a [u8]);

/// Why the files were not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// Someone else's file is in the way.
    #[error(
        "{} was not written by `hwtrace gen`, or has been edited since; \
         move it away, or choose another folder",
        .0.display()
    )]
    Foreign(PathBuf),
    /// The folder's `metadata` is another emitter's.
    #[error(
        "{} belongs to the emitter `{name}`; give each emitter its own folder, \
         or delete that file if `{name}` has been renamed",
        path.display()
    )]
    OtherEmitter {
        /// The `metadata` file.
        path: PathBuf,
        /// The emitter that it describes.
        name: String,
    },
    /// The instrumented design did not pass its check.
    #[error(transparent)]
    Design(#[from] DesignError),
    /// The operating system refused.
    #[error("cannot write {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
}

pub fn write(files: &[Entry], dir: &Path) -> Result<(), WriteError> {
    let is_new = !dir.exists();
    fs::create_dir_all(dir).map_err(failed_at(dir))?;
    let mut outdated = Vec::new();
    for file in files {
        outdated.extend(is_outdated(file.1, dir.join(file.0))?.then_some(*file));
    }
    let written = replace(&outdated, dir);
    if written.is_err() && is_new {
        // It is empty, unless someone else has begun to use it.
        _ = fs::remove_dir(dir);
    }
    written
}

fn is_outdated(new: &[u8], path: PathBuf) -> Result<bool, WriteError> {
    match fs::read(&path) {
        Ok(old) if old == new => Ok(false),
        Ok(old) if is_sealed(&old) => match emitter_named_in(&String::from_utf8_lossy(&old)) {
            Some(name) if Some(name) != emitter_named_in(&String::from_utf8_lossy(new)) => {
                let name = name.to_owned();
                Err(WriteError::OtherEmitter { path, name })
            }
            _ => Ok(true),
        },
        Ok(_) => Err(WriteError::Foreign(path)),
        Err(_) if path.is_symlink() => Err(WriteError::Foreign(path)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        Err(error) => Err(WriteError::Io(path, error)),
    }
}

/// No file takes its place until all are whole.
fn replace(files: &[Entry], dir: &Path) -> Result<(), WriteError> {
    if files.is_empty() {
        return Ok(());
    }
    let staging = tempfile::TempDir::with_prefix_in(".hwtrace-", dir).map_err(failed_at(dir))?;
    let staged = |index: usize| staging.path().join(index.to_string());
    for (index, (name, bytes)) in files.iter().enumerate() {
        let path = dir.join(name);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::write(staged(index), bytes))
            .map_err(failed_at(&path))?;
    }
    for (index, (name, _)) in files.iter().enumerate() {
        fs::rename(staged(index), dir.join(name)).map_err(failed_at(&dir.join(name)))?;
    }
    Ok(())
}

fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> WriteError {
    |error| WriteError::Io(path.into(), error)
}
