//! The output folder.
//!
//! ```text
//! DIR/run-00000/{metadata, stream_0, ...}    `run`, in the `format` and `envelope` that readers need
//! DIR/capture.json                           the summary
//! DIR/log.jsonl                              notices
//! ```

mod envelope;
mod file;
mod format;
mod run;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use self::file::Appender;
pub use self::file::StoreError;
use self::file::writing;
pub(crate) use self::format::Format;
use self::run::Run;
use crate::layout::Layout;
use crate::ledger::Entry;
use crate::notice::Stamped;
use crate::summary::Summary;

const SUMMARY_FILE: &str = "capture.json";
const LOG_FILE: &str = "log.jsonl";

/// Fails unless `dir` is missing or empty. Opening a port can reset a board, so ask this first.
pub fn check_folder(dir: &Path) -> Result<(), StoreError> {
    match fs::read_dir(dir).map(|mut entries| entries.next()) {
        Ok(Some(_)) => Err(StoreError::NotEmpty(dir.to_owned())),
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(writing(dir)(error)),
        _ => Ok(()),
    }
}

pub(crate) struct Store {
    dir: PathBuf,
    /// The folders that we made, innermost first.
    made: Vec<PathBuf>,
    log: Appender,
    assumed_hz: u64,
    run: Option<Run>,
    runs: u64,
    /// When the last finished run ended, in nanoseconds since the epoch.
    last_end: i128,
}

impl Store {
    pub fn create(dir: &Path, assumed_hz: u64) -> Result<Self, StoreError> {
        check_folder(dir)?;
        let missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.exists();
        let made = dir
            .ancestors()
            .take_while(missing)
            .map(Path::to_owned)
            .collect();
        fs::create_dir_all(dir).map_err(writing(dir))?;
        Ok(Self {
            dir: dir.to_owned(),
            made,
            // Only one of two captures that race for a folder can create this.
            log: Appender::create(dir.join(LOG_FILE))?,
            assumed_hz,
            run: None,
            runs: 0,
            last_end: 0,
        })
    }

    /// How many run folders there are.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Stores a packet of this `layout`, in a new run if none is open.
    #[inline]
    pub fn append(
        &mut self,
        layout: &Arc<Layout>,
        entry: &Entry,
        arrival: SystemTime,
    ) -> Result<(), StoreError> {
        let run = match &mut self.run {
            Some(run) => run,
            None => {
                let dir = self.dir.join(format!("run-{:05}", self.runs));
                let run = Run::create(dir, Arc::clone(layout), self.assumed_hz, self.last_end)?;
                self.runs += 1;
                self.run.insert(run)
            }
        };
        run.append(entry, arrival)
    }

    /// The frequency of a stream class's clock in the open run.
    pub fn frequency_hz(&self, stream_index: usize) -> Option<u64> {
        self.run.as_ref()?.frequency_hz(stream_index)
    }

    /// Rewrites the open run's metadata with the declarations that were appended.
    pub fn extend(&mut self, layout: &Arc<Layout>) -> Result<(), StoreError> {
        match &mut self.run {
            Some(run) => run.extend(Arc::clone(layout), self.assumed_hz),
            None => Ok(()),
        }
    }

    /// Ends the open run, and tells whether there was one.
    pub fn end_run(&mut self) -> Result<bool, StoreError> {
        let Some(mut run) = self.run.take() else {
            return Ok(false);
        };
        self.last_end = run.end();
        run.flush().map(|()| true)
    }

    pub fn log(&mut self, notice: &Stamped) -> Result<(), StoreError> {
        serde_json::to_writer(&mut self.log.pending, notice).expect("a notice is plain data");
        self.log.pending.push(b'\n');
        match self.log.pending.len() {
            ..65_536 => Ok(()),
            _ => self.log.flush(),
        }
    }

    /// Writes all that is pending, and then the `summary` of it.
    pub fn flush(&mut self, summary: &Summary) -> Result<(), StoreError> {
        self.run.iter_mut().try_for_each(Run::flush)?;
        self.log.flush()?;
        file::replace(&self.dir, SUMMARY_FILE, summary.to_json().as_bytes())
    }

    /// Removes what we made, if no run was stored, so that the same command can be tried again.
    pub fn remove_if_unused(self) {
        if self.runs == 0 {
            self.log.remove();
            let _ = fs::remove_file(self.dir.join(SUMMARY_FILE));
            for dir in &self.made {
                let _ = fs::remove_dir(dir);
            }
        }
    }
}
