//! The two ways in which the store writes: appending whole units, and replacing a file at once.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// A failure to write to the output folder.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum StoreError {
    #[error("{} is not empty, and a capture never overwrites; name a new folder with -o", .0.display())]
    NotEmpty(PathBuf),
    #[error("{} exists, and a capture never overwrites; choose another name", .0.display())]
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

/// A file that grows by whole packets or lines. It is open only while it is written, so that any
/// number of streams need one descriptor.
pub struct Appender {
    path: PathBuf,
    length: u64,
    /// Whole units that are yet to be written.
    pub pending: Vec<u8>,
}

impl Appender {
    /// Creates the file, which must not exist.
    pub fn create(path: PathBuf) -> Result<Self, StoreError> {
        fs::File::create_new(&path).map_err(writing(&path))?;
        Ok(Self {
            path,
            length: 0,
            pending: Vec::new(),
        })
    }

    /// Writes all that is pending or, failing that, none of it: one cut packet would make
    /// Babeltrace show no events at all.
    pub fn flush(&mut self) -> Result<(), StoreError> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let opened = OpenOptions::new().append(true).open(&self.path);
        let mut file = opened.map_err(writing(&self.path))?;
        if let Err(error) = file.write_all(&self.pending) {
            let _ = file.set_len(self.length);
            return Err(writing(&self.path)(error));
        }
        self.length += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }

    /// Changes the last unit, which has `length` bytes, wherever it is by now.
    pub fn amend(
        &mut self,
        length: usize,
        change: impl FnOnce(&mut [u8]),
    ) -> Result<(), StoreError> {
        if let Some(start) = self.pending.len().checked_sub(length) {
            change(&mut self.pending[start..]);
            return Ok(());
        }
        let (start, mut unit) = (
            SeekFrom::Start(self.length - length as u64),
            vec![0; length],
        );
        let rewrite = |mut file: fs::File| {
            file.seek(start)?;
            file.read_exact(&mut unit)?;
            change(&mut unit);
            file.seek(start)?;
            file.write_all(&unit)
        };
        let opened = OpenOptions::new().read(true).write(true).open(&self.path);
        opened.and_then(rewrite).map_err(writing(&self.path))
    }

    /// Deletes the file.
    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0 && self.pending.is_empty()
    }
}

/// Gives `dir/name` new contents in one step. The draft is a dotfile, which readers pass over.
pub fn replace(dir: &Path, name: &str, contents: &[u8]) -> Result<(), StoreError> {
    let (draft, path) = (dir.join(format!(".{name}.new")), dir.join(name));
    let written = fs::write(&draft, contents).and_then(|()| fs::rename(&draft, &path));
    written.map_err(writing(&path)).inspect_err(|_| {
        let _ = fs::remove_file(&draft);
    })
}
