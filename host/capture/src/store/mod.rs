//! The output folder.
//!
//! ```text
//! DIR/run-00000/[part-00000/]{metadata, stream_0, ...}
//! DIR/capture.json      the summary
//! DIR/log.jsonl         notices
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | `format`, `envelope` | the metadata and the packets, as readers need them |
//! | `timeline` | each run's place in the time of day |
//! | `series` | the stream files of a run, or of one trigger's window |
//! | `piece` | the folders that are traces, and their deletion |
//! | `file`, `disk` | writing whole units, replacing files, and syncing |

mod disk;
mod envelope;
mod file;
mod format;
mod piece;
mod series;
mod timeline;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::disk::Disk;
pub use self::file::StoreError;
use self::file::{Appender, writing};
pub(crate) use self::format::Format;
use self::piece::{Name, Piece, Shelf};
use self::series::Series;
pub(crate) use self::timeline::{Dated, Run, Timeline};
use crate::amount::{Amount, Moment, nanoseconds};
use crate::notice::{Notice, Stamped};
use crate::options::Options;
use crate::summary::{Pieces, Summary};

const SUMMARY_FILE: &str = "capture.json";
const LOG_FILE: &str = "log.jsonl";

/// Lines of the log are written once this much has gathered.
const LOG_BATCH_BYTES: usize = 64 << 10;

/// Fails unless `dir` is missing or empty. Opening a port can reset a board, so ask this first.
pub fn check_folder(dir: &Path) -> Result<(), StoreError> {
    match fs::read_dir(dir).map(|mut entries| entries.next()) {
        Ok(Some(_)) => Err(StoreError::NotEmpty(dir.to_owned())),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(writing(dir)(error)),
        _ => Ok(()),
    }
}

pub(crate) struct Store {
    dir: PathBuf,
    /// The folders that we made, innermost first.
    made: Vec<PathBuf>,
    disk: Disk,
    log: Appender,
    raw: Option<Appender>,
    rotation: Amount,
    shelf: Option<Shelf>,
    series: Option<Series>,
    /// The latest piece, and when its time is up.
    latest: Option<(Name, Option<Moment>)>,
    /// How many run folders have been made.
    pub runs: u64,
    /// Present if runs are stored in parts.
    pub pieces: Option<Pieces>,
    /// For the log.
    pub news: Vec<Notice>,
}

impl Store {
    pub fn create(options: &Options) -> Result<Self, StoreError> {
        let dir = &options.dir;
        check_folder(dir)?;
        let missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.exists();
        let made = dir
            .ancestors()
            .take_while(missing)
            .map(Path::to_owned)
            .collect();
        fs::create_dir_all(dir).map_err(writing(dir))?;
        // Only one of two captures that race for a folder can create this.
        let log = Appender::create(dir.join(LOG_FILE)).map_err(|error| match error {
            StoreError::Exists(_) => StoreError::NotEmpty(dir.clone()),
            other => other,
        })?;
        let mut store = Self {
            dir: dir.clone(),
            made,
            disk: Disk::new(options.is_live),
            log,
            raw: None,
            rotation: options.rotation,
            shelf: options.keep_bytes.map(Shelf::new),
            series: None,
            latest: None,
            runs: 0,
            pieces: options.has_parts().then(Pieces::default),
            news: Vec::new(),
        };
        match options.raw.clone().map(Appender::create).transpose() {
            Ok(raw) => store.raw = raw,
            Err(error) => {
                store.remove();
                return Err(error);
            }
        }
        Ok(store)
    }

    /// Keeps the link's own bytes, if that was asked for.
    pub fn append_raw(&mut self, bytes: &[u8]) -> Result<(), StoreError> {
        self.raw.iter_mut().try_for_each(|raw| {
            raw.push(|out| out.extend_from_slice(bytes));
            self.disk.flush(raw)
        })
    }

    /// Stores a packet, in a new piece if that is due.
    #[inline]
    pub fn append(&mut self, packet: Dated) -> Result<(), StoreError> {
        let is_current = |series: &Series| Arc::ptr_eq(&series.run, packet.run);
        if !self.series.as_ref().is_some_and(is_current) {
            self.follow(packet)?;
        }
        if self.pieces.is_some() && self.is_rotation_due(packet) {
            self.rotate(packet)?;
        }
        let series = self.series.as_mut().expect("a series was begun");
        if series.append(packet)? {
            self.flush_packets()?;
        }
        Ok(())
    }

    /// Writes the metadata again, if the open piece is of this `run`.
    pub fn revise(&mut self, run: &Arc<Run>) -> Result<(), StoreError> {
        match &mut self.series {
            Some(series) if series.run.index == run.index => {
                series.revise(run, &self.dir, &mut self.disk)
            }
            _ => Ok(()),
        }
    }

    /// Finishes the open piece. What is stored next does not follow on from it.
    pub fn end_series(&mut self) -> Result<(), StoreError> {
        self.flush_packets()?;
        if let Some(series) = self.series.take() {
            self.shelve(series.piece);
        }
        Ok(())
    }

    pub fn log(&mut self, notice: &Stamped) -> Result<(), StoreError> {
        self.log.push(|out| {
            serde_json::to_writer(&mut *out, notice).expect("a notice is plain data");
            out.push(b'\n');
        });
        match self.log.pending_bytes() {
            ..LOG_BATCH_BYTES => Ok(()),
            _ => self.disk.flush(&mut self.log),
        }
    }

    /// Writes the packets that are pending, after making room for them.
    pub fn flush_packets(&mut self) -> Result<(), StoreError> {
        let Some(series) = &mut self.series else {
            return Ok(());
        };
        if let Some((shelf, pieces)) = self.shelf.as_mut().zip(self.pieces.as_mut()) {
            while let Some(name) = shelf.make_room(series.piece.bytes()) {
                pieces.deleted += 1;
                self.news.push(Notice::PieceDeleted { path: name.path() });
            }
        }
        series.flush(&mut self.disk)
    }

    /// Writes the log, and then the `summary` of what has been flushed.
    pub fn flush_account(&mut self, summary: &Summary) -> Result<(), StoreError> {
        self.disk.flush(&mut self.log)?;
        self.disk
            .replace(&self.dir, SUMMARY_FILE, &summary.to_json())
    }

    /// Begins to sync what has been flushed.
    pub fn begin_sync(&mut self) -> Result<(), StoreError> {
        self.disk.begin_sync()
    }

    /// Waits until all that has been flushed is synced.
    pub fn finish(mut self) -> Result<(), StoreError> {
        self.disk.finish()
    }

    /// Removes what we made before any packet, so that the same command can be tried again.
    pub fn remove(self) {
        if let Some(raw) = self.raw.filter(Appender::is_empty) {
            raw.remove();
        }
        self.log.remove();
        let _ = fs::remove_file(self.dir.join(SUMMARY_FILE));
        for dir in &self.made {
            let _ = fs::remove_dir(dir);
        }
    }

    /// Brings the open series up to date with the packet's run, or begins another.
    #[cold]
    fn follow(&mut self, packet: Dated) -> Result<(), StoreError> {
        if (self.series.as_ref()).is_some_and(|series| series.run.index == packet.run.index) {
            return self.revise(packet.run);
        }
        self.end_series()?;
        let piece = self.begin_piece(packet)?;
        self.series = Some(Series::new(Arc::clone(packet.run), piece, &mut self.disk)?);
        Ok(())
    }

    fn is_rotation_due(&self, packet: Dated) -> bool {
        let bytes = self.series.as_ref().map_or(0, |it| it.piece.packet_bytes);
        let due = self.latest.and_then(|(_, due)| due);
        bytes > 0
            && (self.rotation.bytes.is_some_and(|limit| bytes >= limit)
                || due.is_some_and(|due| packet.moment(packet.entry.place.begin) >= due))
    }

    #[cold]
    fn rotate(&mut self, packet: Dated) -> Result<(), StoreError> {
        self.flush_packets()?;
        let next = self.begin_piece(packet)?;
        if let Some(series) = &mut self.series {
            let last = series.rotate(next, &mut self.disk)?;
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
        let piece = Piece::create(&self.dir, name)?;
        let begin = first.moment(first.entry.place.begin);
        self.latest = Some((
            name,
            self.rotation.time.map(|time| begin + nanoseconds(time)),
        ));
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
