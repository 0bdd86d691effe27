//! Writes generated files, all or none, and without harm to anyone else's.
//!
//! A file is replaced only while its seal is good, so neither a stranger's file nor an edit is lost.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::metadata::emitter_named_in;
use crate::seal::{File, is_sealed};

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
    /// The operating system refused.
    #[error("cannot write {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
}

pub fn write(files: &[File], dir: &Path) -> Result<(), WriteError> {
    let is_new = !dir.exists();
    fs::create_dir_all(dir).map_err(failed_at(dir))?;
    let mut outdated = Vec::new();
    for file in files {
        outdated.extend(is_outdated(file, dir.join(&file.name))?.then_some(file));
    }
    let written = replace(&outdated, dir);
    if written.is_err() && is_new {
        // It is empty, unless someone else has begun to use it.
        _ = fs::remove_dir(dir);
    }
    written
}

fn is_outdated(file: &File, path: PathBuf) -> Result<bool, WriteError> {
    match fs::read(&path) {
        Ok(old) if old == file.text.as_bytes() => Ok(false),
        Ok(old) if is_sealed(&old) => match emitter_named_in(&String::from_utf8_lossy(&old)) {
            Some(name) if Some(name) != emitter_named_in(&file.text) => {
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
fn replace(files: &[&File], dir: &Path) -> Result<(), WriteError> {
    if files.is_empty() {
        return Ok(());
    }
    let staging = tempfile::TempDir::with_prefix_in(".hwtrace-", dir).map_err(failed_at(dir))?;
    let paths = |file: &File| (staging.path().join(&file.name), dir.join(&file.name));
    for file in files {
        let (staged, path) = paths(file);
        fs::write(staged, &file.text).map_err(failed_at(&path))?;
    }
    for file in files {
        let (staged, path) = paths(file);
        fs::rename(staged, &path).map_err(failed_at(&path))?;
    }
    Ok(())
}

fn failed_at(path: &Path) -> impl FnOnce(io::Error) -> WriteError {
    |error| WriteError::Io(path.into(), error)
}
