//! Files that grow by whole packets or lines, and the ways in which writing fails.

use std::fs::{self, File};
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

/// A file that grows by whole units. It is open only while it is written, so that any number of
/// streams need one descriptor.
pub struct Appender {
    path: PathBuf,
    length: u64,
    /// What is yet to be written, and where each unit of it ends.
    pending: Vec<u8>,
    ends: Vec<usize>,
}

impl Appender {
    /// Creates the file, which must not exist.
    pub fn create(path: PathBuf) -> Result<Self, StoreError> {
        File::create_new(&path).map_err(writing(&path))?;
        Ok(Self {
            path,
            length: 0,
            pending: Vec::new(),
            ends: Vec::new(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes the unit that `write` appends, and gives its length.
    #[inline]
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let start = self.pending.len();
        write(&mut self.pending);
        self.ends.push(self.pending.len());
        self.pending.len() - start
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Writes all that is pending or, failing that, the whole units that fit: one cut packet would
    /// make Babeltrace show no events at all.
    pub fn flush(&mut self) -> Result<(), StoreError> {
        if !self.has_pending() {
            return Ok(());
        }
        let opened = File::options().append(true).open(&self.path);
        let mut file = opened.map_err(writing(&self.path))?;
        let written = file.write_all(&self.pending);
        match written {
            Ok(()) => self.length += self.pending.len() as u64,
            Err(_) => self.cut_back(&file),
        }
        self.pending.clear();
        self.ends.clear();
        written.map_err(writing(&self.path))
    }

    #[cold]
    fn cut_back(&mut self, file: &File) {
        let reached = file.metadata().map_or(0, |metadata| metadata.len());
        let ends = self.ends.iter().map(|end| self.length + *end as u64);
        let whole = ends.take_while(|end| *end <= reached).last();
        self.length = whole.unwrap_or(self.length);
        let _ = file.set_len(self.length);
    }

    /// Gives up the memory that is kept for pending units, beyond about `bytes`.
    pub fn shrink_to(&mut self, bytes: usize) {
        self.pending.shrink_to(bytes);
        self.ends.shrink_to(bytes / 64);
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
        let start = SeekFrom::Start(self.length - length as u64);
        let mut unit = vec![0; length];
        let rewrite = |mut file: File| {
            file.seek(start)?;
            file.read_exact(&mut unit)?;
            change(&mut unit);
            file.seek(start)?;
            file.write_all(&unit)
        };
        let opened = File::options().read(true).write(true).open(&self.path);
        opened.and_then(rewrite).map_err(writing(&self.path))
    }

    /// Deletes the file.
    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0 && !self.has_pending()
    }
}
