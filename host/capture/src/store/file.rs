//! A file that grows by whole packets or lines.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::mem;
use std::path::Path;
use std::sync::Arc;

use hwtrace_ctf::{Amendment, Batch};

use super::disk::Disk;
use super::error::{StoreError, writing};
use super::writer::{Append, LARGE_BYTES};

pub struct Appender {
    path: Arc<Path>,
    /// What has been handed to the disk.
    length: u64,
    pending: Batch,
}

impl Appender {
    /// Creates the file, which must not exist.
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        File::create_new(path).map_err(writing(path))?;
        Ok(Self {
            path: path.into(),
            length: 0,
            pending: Batch::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its size, with what is pending.
    pub fn bytes(&self) -> u64 {
        self.length + self.pending.bytes.len() as u64
    }

    /// Takes the unit that `write` appends.
    pub fn push(&mut self, disk: &mut Disk, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.pending.bytes);
        self.pending.ends.push(self.pending.bytes.len());
        if self.pending.bytes.len() >= LARGE_BYTES {
            self.flush(disk);
        }
    }

    /// Hands what is pending to the disk.
    pub fn flush(&mut self, disk: &mut Disk) {
        let batch = mem::take(&mut self.pending);
        self.append(batch, disk);
    }

    /// The same for units that were gathered elsewhere.
    pub fn append(&mut self, batch: Batch, disk: &mut Disk) {
        let (path, offset) = (Arc::clone(&self.path), self.length);
        self.length += batch.bytes.len() as u64;
        if self.length > offset {
            disk.append(Append {
                path,
                offset,
                batch,
            });
        }
    }

    /// Gives it other contents, in one step.
    pub fn replace(&mut self, text: &str, disk: &mut Disk) -> Result<(), StoreError> {
        self.length = text.len() as u64;
        disk.replace(&self.path, text)
    }

    /// Changes the last packet that has been handed to the disk.
    pub fn amend(&mut self, amendment: &Amendment, disk: &mut Disk) -> Result<(), StoreError> {
        disk.wait()?;
        let mut packet = vec![0; amendment.bytes()];
        let start = SeekFrom::Start(self.length - packet.len() as u64);
        let rewrite = |mut file: File| {
            file.seek(start)?;
            file.read_exact(&mut packet)?;
            amendment.apply(&mut packet);
            file.seek(start)?;
            file.write_all(&packet)
        };
        let opened = File::options().read(true).write(true).open(&self.path);
        opened.and_then(rewrite).map_err(writing(&self.path))
    }

    /// Deletes the file, to which nothing is being written.
    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }
}
