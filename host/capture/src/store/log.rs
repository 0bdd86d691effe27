//! `log.jsonl`, within its room.

use std::fs;
use std::path::Path;

use super::disk::Disk;
use super::error::{StoreError, writing};
use super::file::Appender;
use crate::notice::Stamped;

pub struct Log {
    file: Appender,
    /// Past this size its oldest lines are deleted.
    pub room_bytes: Option<u64>,
}

impl Log {
    pub fn create(dir: &Path) -> Result<Self, StoreError> {
        Ok(Self {
            file: Appender::create(&dir.join("log.jsonl"))?,
            room_bytes: None,
        })
    }

    pub fn write(&mut self, notice: &Stamped, disk: &mut Disk) -> Result<(), StoreError> {
        self.file.push(disk, |out| {
            serde_json::to_writer(&mut *out, notice).expect("a notice is plain data");
            out.push(b'\n');
        });
        match self.room_bytes.filter(|&room| self.file.bytes() > room) {
            Some(room) => self.trim(room as usize, disk),
            None => Ok(()),
        }
    }

    pub fn flush(&mut self, disk: &mut Disk) {
        self.file.flush(disk);
    }

    pub fn remove(self) {
        self.file.remove();
    }

    /// Keeps the newest lines that fill half of the room, and older triggers up to another quarter.
    #[cold]
    fn trim(&mut self, room_bytes: usize, disk: &mut Disk) -> Result<(), StoreError> {
        self.file.flush(disk);
        disk.wait()?;
        let text = fs::read_to_string(self.file.path()).map_err(writing(self.file.path()))?;
        let (mut kept, mut seen, mut kept_bytes) = (Vec::new(), 0, 0);
        for line in text.split_inclusive('\n').rev() {
            seen += line.len();
            let is_trigger = line.contains("\"nanoseconds\"");
            if seen <= room_bytes / 2 || is_trigger && kept_bytes + line.len() <= room_bytes / 4 * 3
            {
                kept_bytes += line.len();
                kept.push(line);
            }
        }
        self.file
            .replace(&String::from_iter(kept.into_iter().rev()), disk)
    }
}
