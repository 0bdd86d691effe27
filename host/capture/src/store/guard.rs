//! Undoes half an append if the capture is killed.
//!
//! The kernel may end a killed process's write after any page, and one cut packet makes Babeltrace
//! show no events at all. So another process is told of each append before it is made.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A capture's way to that process.
pub struct Guard(Box<dyn Write + Send>);

/// A file is to grow from one length to another.
#[derive(Serialize, Deserialize)]
struct Append {
    path: std::ffi::OsString,
    from: u64,
    to: u64,
}

impl Guard {
    /// `pipe` leads to a process that calls [`Guard::watch`], and that outlives this one.
    pub fn new(pipe: impl Write + Send + 'static) -> Self {
        Self(Box::new(pipe))
    }

    /// Reads the other end of the pipe until the capture has gone, and cuts off what it left of its
    /// last append.
    pub fn watch(pipe: impl BufRead) -> io::Result<()> {
        let last = pipe
            .lines()
            .map_while(Result::ok)
            .last()
            .unwrap_or_default();
        // A line that is not whole was not followed by its append.
        let Ok(Append { path, from, to }) = serde_json::from_str(&last) else {
            return Ok(());
        };
        let is_torn = std::fs::metadata(&path).is_ok_and(|it| (from + 1..to).contains(&it.len()));
        match is_torn {
            true => File::options().write(true).open(path)?.set_len(from),
            false => Ok(()),
        }
    }

    /// A guard that has gone is no reason to end a capture.
    pub(super) fn announce(&mut self, path: &Path, from: u64, to: u64) {
        let path = path.into();
        let line = serde_json::to_string(&Append { path, from, to }).expect("it is plain data");
        let _ = self.0.write_all((line + "\n").as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_an_append_that_was_cut_short_is_undone() {
        let dir = tempfile::tempdir().unwrap();
        let (path, pipe) = (dir.path().join("stream"), dir.path().join("pipe"));
        for (written, left) in [(100, 100), (101, 100), (299, 100), (300, 300)] {
            let mut guard = Guard::new(File::create(&pipe).unwrap());
            guard.announce(&path, 0, 100);
            guard.announce(&path, 100, 300);
            fs::write(&path, vec![1; written]).unwrap();
            Guard::watch(&fs::read(&pipe).unwrap()[..]).unwrap();
            assert_eq!(fs::metadata(&path).unwrap().len(), left);
        }
    }
}
