//! Appends to files and replaces them, and syncs what has been written without holding up the capture.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::{mem, panic};

use hwtrace_ctf::Batch;

use super::error::{StoreError, writing};
use super::guard::Guard;
use super::writer::{Append, Writer};

pub struct Disk {
    /// Whether anything is synced. A recording can be replayed after a power cut, so it is not.
    durable: bool,
    writer: Writer,
    unsynced: BTreeSet<PathBuf>,
    syncing: Option<JoinHandle<Result<(), StoreError>>>,
}

impl Disk {
    pub fn new(durable: bool, guard: Option<Guard>) -> Self {
        Self {
            durable,
            writer: Writer::start(guard),
            unsynced: BTreeSet::new(),
            syncing: None,
        }
    }

    /// Its failure shows in a later [`check`](Self::check) or [`wait`](Self::wait).
    pub(super) fn append(&mut self, job: Append) {
        self.touch(&job.path);
        self.writer.append(job);
    }

    /// A batch that has been written, for its memory.
    pub(super) fn spare(&mut self) -> Batch {
        self.writer.spare()
    }

    /// Whether the appends that are over have succeeded.
    pub fn check(&mut self) -> Result<(), StoreError> {
        self.writer.collect(false)
    }

    /// The same, once all are over.
    pub fn wait(&mut self) -> Result<(), StoreError> {
        self.writer.collect(true)
    }

    /// Gives a file new contents in one step.
    pub fn replace(&mut self, path: &Path, text: &str) -> Result<(), StoreError> {
        self.touch(path);
        replace(path, |draft| draft.write_all(text.as_bytes()))
    }

    /// The same, for a file that a power cut must not leave empty.
    pub fn replace_surely(&mut self, path: &Path, text: &str) -> Result<(), StoreError> {
        self.touch(path);
        replace(path, |draft| {
            draft.write_all(text.as_bytes())?;
            if self.durable { sync(draft) } else { Ok(()) }
        })
    }

    /// Begins to sync, unless the last sync is still under way. Its failure shows at the next call.
    pub fn begin_sync(&mut self) -> Result<(), StoreError> {
        if self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.wait()?;
            self.join_sync()?;
            let paths = mem::take(&mut self.unsynced);
            self.syncing = Some(thread::spawn(|| sync_all(paths)));
        }
        Ok(())
    }

    /// Syncs everything, and waits for that.
    pub fn finish(&mut self) -> Result<(), StoreError> {
        self.wait()?;
        self.join_sync()?;
        sync_all(mem::take(&mut self.unsynced))
    }

    fn join_sync(&mut self) -> Result<(), StoreError> {
        let ended = self.syncing.take().map_or(Ok(Ok(())), JoinHandle::join);
        ended.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// A file's name is safe once its folders are synced: its part, its run, and its device's.
    fn touch(&mut self, path: &Path) {
        let folders = if cfg!(unix) { 3 } else { 0 };
        if self.durable {
            let paths = path.ancestors().take(1 + folders);
            self.unsynced.extend(paths.map(Path::to_owned));
        }
    }
}

/// The draft is a dotfile, which readers pass over.
fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), StoreError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let draft = path.with_file_name(format!(".{name}.new"));
    let written = File::create(&draft).and_then(|mut file| write(&mut file));
    let renamed = written.and_then(|()| fs::rename(&draft, path));
    renamed.map_err(writing(path)).inspect_err(|_| {
        let _ = fs::remove_file(&draft);
    })
}

fn sync_all(paths: BTreeSet<PathBuf>) -> Result<(), StoreError> {
    for path in &paths {
        // Windows syncs only what is open for writing. What does not open has been rotated away.
        if let Ok(file) = File::options().read(true).append(!cfg!(unix)).open(path) {
            sync(&file).map_err(writing(path))?;
        }
    }
    Ok(())
}

/// Some file systems cannot sync a folder, and some nothing at all.
fn sync(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    })
}
