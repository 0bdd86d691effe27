//! A disk that stops answering.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

/// Holds up a capture's next write of its summary, by putting a FIFO where its draft goes.
pub struct Stall {
    fifo: TempDir,
    draft: PathBuf,
    /// What the capture writes to the FIFO ends here.
    drain: Option<File>,
}

impl Stall {
    /// `dir` is the folder of a running capture.
    pub fn begin(dir: &Path) -> Self {
        let fifo = tempfile::tempdir_in(dir.parent().unwrap()).unwrap();
        let (path, draft) = (fifo.path().join("fifo"), dir.join(".capture.json.new"));
        let made = Command::new("mkfifo").arg(&path).status();
        assert!(made.unwrap().success());
        while let Err(error) = fs::hard_link(&path, &draft) {
            assert_eq!(error.kind(), io::ErrorKind::AlreadyExists);
            thread::sleep(Duration::from_millis(1));
        }
        Self {
            fifo,
            draft,
            drain: None,
        }
    }

    /// Lets the write go on. Keep `self` until the capture has ended.
    pub fn end(&mut self) {
        // The capture is about to rename its draft, which must be a summary by then.
        let copy = self.fifo.path().join("copy");
        let summary = fs::read(self.draft.with_file_name("capture.json"));
        fs::write(&copy, summary.unwrap_or_else(|_| b"{}".into())).unwrap();
        fs::rename(copy, &self.draft).unwrap();
        let fifo = self.fifo.path().join("fifo");
        self.drain = Some(File::options().read(true).write(true).open(fifo).unwrap());
    }
}
