//! A device's folder: which piece each packet goes into, and the log.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::Disk;
use super::error::{StoreError, writing};
use super::log::Log;
use super::piece::{Name, Piece, Shelf};
use super::series::Series;
use crate::amount::{Amount, Moment, nanoseconds};
use crate::clock::{Dated, Run};
use crate::notice::{Notice, Stamped};
use crate::options::Options;
use crate::summary::Pieces;

pub const SUMMARY_FILE: &str = "capture.json";

/// Of the room that a folder is kept within, the log and the summary may each take one part in so
/// many, and no more than so many bytes.
const RECORD_ROOM: (u64, u64) = (20, 16 << 20);

/// Fails unless `dir` is missing or empty. Opening a port can reset a board, so ask this first.
pub fn check_folder(dir: &Path) -> Result<(), StoreError> {
    match fs::read_dir(dir).map(|mut entries| entries.next()) {
        Ok(Some(_)) => Err(StoreError::NotEmpty(dir.to_owned())),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(writing(dir)(error)),
        _ => Ok(()),
    }
}

/// A folder that was new or empty.
pub struct Folder {
    pub path: PathBuf,
    /// Those that we made, innermost first.
    made: Vec<PathBuf>,
}

impl Folder {
    pub fn create(path: &Path) -> Result<Self, StoreError> {
        check_folder(path)?;
        let missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.exists();
        let made = path
            .ancestors()
            .take_while(missing)
            .map(Path::to_owned)
            .collect();
        fs::create_dir_all(path).map_err(writing(path))?;
        let path = path.to_owned();
        Ok(Self { path, made })
    }

    /// Removes its summary, and then what we made if that is empty, so that the same command can
    /// be tried again.
    pub fn remove(&self) {
        let _ = fs::remove_file(self.path.join(SUMMARY_FILE));
        for dir in &self.made {
            let _ = fs::remove_dir(dir);
        }
    }
}

pub struct Store {
    pub folder: Folder,
    log: Log,
    rotation: Amount,
    shelf: Option<Shelf>,
    series: Option<Series>,
    /// The latest piece, and when its time is up.
    latest: Option<(Name, Option<Moment>)>,
    /// How many run folders have been made.
    pub runs: u64,
    /// Present if runs are stored in parts.
    pub pieces: Option<Pieces>,
    /// The conditions by which the device has filtered so far.
    pub filters: BTreeSet<String>,
    /// For the log.
    pub news: Vec<Notice>,
}

impl Store {
    pub fn create(dir: &Path, options: &Options) -> Result<Self, StoreError> {
        let folder = Folder::create(dir)?;
        // Only one of two captures that race for a folder can create this.
        let log = Log::create(dir).map_err(|error| match error {
            StoreError::Exists(_) => StoreError::NotEmpty(dir.to_owned()),
            other => other,
        })?;
        Ok(Self {
            folder,
            log,
            rotation: options.rotation,
            shelf: None,
            series: None,
            latest: None,
            runs: 0,
            pieces: options.has_parts().then(Pieces::default),
            filters: BTreeSet::new(),
            news: Vec::new(),
        })
    }

    /// Keeps the folder within this size from now on.
    pub fn keep_within(&mut self, bytes: u64) {
        let record_bytes = (bytes / RECORD_ROOM.0).min(RECORD_ROOM.1);
        self.log.room_bytes = Some(record_bytes);
        self.shelf.get_or_insert_default().room_bytes = bytes - 2 * record_bytes;
    }

    /// The size that the summary should keep within.
    pub fn summary_room_bytes(&self) -> Option<u64> {
        self.log.room_bytes
    }

    /// Stores a packet, in a new piece if that is due.
    #[inline]
    pub fn append(&mut self, packet: Dated, disk: &mut Disk) -> Result<(), StoreError> {
        let is_current = |series: &Series| Arc::ptr_eq(&series.run, packet.run);
        if !self.series.as_ref().is_some_and(is_current) {
            self.follow(packet, disk)?;
        }
        if self.pieces.is_some() && self.is_rotation_due(packet) {
            self.rotate(packet, disk)?;
        }
        let series = self.series.as_mut().expect("a series was begun");
        match series.append(&packet.entry, disk)? {
            true => self.flush_packets(true, disk),
            false => Ok(()),
        }
    }

    /// Writes the metadata again, if the open piece has an earlier state of this `run`.
    pub fn revise(&mut self, run: &Arc<Run>, disk: &mut Disk) -> Result<(), StoreError> {
        match &mut self.series {
            Some(series) if series.run.index == run.index && !Arc::ptr_eq(&series.run, run) => {
                series.revise(run, &self.folder.path, disk)
            }
            _ => Ok(()),
        }
    }

    /// Finishes the open piece. What is stored next does not follow on from it.
    pub fn end_series(&mut self, disk: &mut Disk) -> Result<(), StoreError> {
        self.end_piece(disk)?;
        if let Some(series) = self.series.take() {
            self.shelve(series.piece);
        }
        Ok(())
    }

    pub fn log(&mut self, notice: &Stamped, disk: &mut Disk) -> Result<(), StoreError> {
        self.log.write(notice, disk)
    }

    /// Writes all the packets so far, and what is known beside them.
    pub fn flush(&mut self, disk: &mut Disk) -> Result<(), StoreError> {
        self.flush_packets(false, disk)?;
        (self.series.as_mut()).map_or(Ok(()), |series| series.write_sidecar(false, disk))
    }

    pub fn flush_log(&mut self, disk: &mut Disk) {
        self.log.flush(disk);
    }

    /// Removes what we made before any packet.
    pub fn remove(self) {
        self.log.remove();
        self.folder.remove();
    }

    /// Hands the packets that are pending to the disk, after making room for them.
    fn flush_packets(&mut self, keeps_last: bool, disk: &mut Disk) -> Result<(), StoreError> {
        let Some(series) = &mut self.series else {
            return Ok(());
        };
        if let Some((shelf, pieces)) = self.shelf.as_mut().zip(self.pieces.as_mut()) {
            while let Some(name) = shelf.make_room(series.piece.bytes()) {
                pieces.deleted += 1;
                self.news.push(Notice::PieceDeleted { path: name.path() });
            }
        }
        series.flush(keeps_last, disk);
        disk.check()
    }

    fn end_piece(&mut self, disk: &mut Disk) -> Result<(), StoreError> {
        self.series.iter_mut().for_each(Series::end_files);
        self.flush_packets(false, disk)?;
        disk.wait()?;
        (self.series.as_mut()).map_or(Ok(()), |series| series.write_sidecar(true, disk))
    }

    /// Brings the open series up to date with the packet's run, or begins another.
    #[cold]
    fn follow(&mut self, packet: Dated, disk: &mut Disk) -> Result<(), StoreError> {
        if (self.series.as_ref()).is_some_and(|series| series.run.index == packet.run.index) {
            return self.revise(packet.run, disk);
        }
        self.end_series(disk)?;
        let piece = self.begin_piece(packet)?;
        self.series = Some(Series::new(Arc::clone(packet.run), piece, disk)?);
        Ok(())
    }

    /// A packet that only counts discards stays with the event that they follow.
    fn is_rotation_due(&self, packet: Dated) -> bool {
        let bytes = self.series.as_ref().map_or(0, |it| it.piece.packet_bytes);
        let (entry, due) = (packet.entry, self.latest.and_then(|(_, due)| due));
        bytes > 0
            && (entry.packet.facts.scan.events > 0 || entry.discards() == 0)
            && (self.rotation.bytes.is_some_and(|limit| bytes >= limit)
                || due.is_some_and(|due| packet.moment(entry.place.begin) >= due))
    }

    #[cold]
    fn rotate(&mut self, packet: Dated, disk: &mut Disk) -> Result<(), StoreError> {
        self.end_piece(disk)?;
        let next = self.begin_piece(packet)?;
        if let Some(series) = &mut self.series {
            let last = series.rotate(next, disk)?;
            self.shelve(last);
        }
        Ok(())
    }

    fn begin_piece(&mut self, first: Dated) -> Result<Piece, StoreError> {
        let run = first.run.index;
        let last = self.latest.filter(|(last, _)| last.run == run);
        let part = last
            .and_then(|(last, _)| last.part)
            .map_or(0, |last| last + 1);
        let name = Name {
            run,
            part: self.pieces.map(|_| part),
        };
        let mut piece = Piece::create(&self.folder.path, name)?;
        piece.filters.extend(self.filters.iter().cloned());
        let begin = first.moment(first.entry.place.begin);
        let due = (self.rotation.time).map(|time| begin.saturating_add(nanoseconds(time)));
        self.latest = Some((name, due));
        self.runs += u64::from(last.is_none());
        if let Some(pieces) = &mut self.pieces {
            pieces.written += 1;
        }
        Ok(piece)
    }

    fn shelve(&mut self, piece: Piece) {
        if self.pieces.is_some() {
            let path = piece.name.path();
            self.news.push(Notice::Piece { path });
        }
        if let Some(shelf) = &mut self.shelf {
            shelf.add(piece);
        }
    }
}
