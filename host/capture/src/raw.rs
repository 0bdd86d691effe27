//! A link's inputs in a file, to be replayed.
//!
//! One file has the bytes as they came. Another, with `.times` after that one's name, has a line for
//! each input: its time in nanoseconds since the epoch, and the input with only its bytes' length.
//!
//! ```text
//! [1800000000000000000,{"bytes":4096}]
//! [1800000000250000000,"tick"]
//! ```

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use hwtrace_link::READ_BYTES;

use crate::amount::Moment;
use crate::input::{Ending, Input};
use crate::store::{Appender, Disk, StoreError};

/// No input takes a longer line.
const LINE_BYTES: u64 = 64 << 10;

/// Where the times of the bytes at `path` are.
fn times_of(path: &Path) -> PathBuf {
    path.with_added_extension("times")
}

/// Keeps a link's inputs.
pub(crate) struct Raw {
    bytes: Appender,
    /// Absent where the times would only be those of reading a file.
    times: Option<Appender>,
}

impl Raw {
    pub fn create(path: &Path, is_timed: bool) -> Result<Self, StoreError> {
        let bytes = Appender::create(path)?;
        match is_timed
            .then(|| Appender::create(&times_of(path)))
            .transpose()
        {
            Ok(times) => Ok(Self { bytes, times }),
            Err(error) => {
                bytes.remove();
                Err(error)
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.bytes()
    }

    pub fn write(&mut self, input: &Input<&[u8]>, time: Moment, disk: &mut Disk) {
        if let Some(bytes) = input.bytes() {
            self.bytes.push(disk, |out| out.extend_from_slice(bytes));
        }
        if let Some(times) = &mut self.times {
            times.push(disk, |out| {
                let line = (time, input.map(|bytes| bytes.len()));
                serde_json::to_writer(&mut *out, &line).expect("an input is plain data");
                out.push(b'\n');
            });
        }
    }

    pub fn flush(&mut self, disk: &mut Disk) {
        [&mut self.bytes]
            .into_iter()
            .chain(&mut self.times)
            .for_each(|it| it.flush(disk));
    }

    /// Gives it another name, which nothing has yet. Nothing may be on its way to the disk.
    pub fn rename(&self, path: &Path) -> io::Result<()> {
        if path.exists() || times_of(path).exists() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        fs::rename(self.bytes.path(), path)?;
        (self.times.iter()).try_for_each(|times| fs::rename(times.path(), times_of(path)))
    }

    /// The same goes for deleting it.
    pub fn remove(self) {
        [self.bytes]
            .into_iter()
            .chain(self.times)
            .for_each(Appender::remove);
    }
}

/// Why a recording cannot be replayed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ReplayError {
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{}: line {line} is no input of a capture", path.display())]
    Line { path: PathBuf, line: u64 },
}

/// Gives a link's inputs again.
pub struct Replay {
    path: PathBuf,
    bytes: Box<dyn Read + Send>,
    times: Box<dyn BufRead + Send>,
    line: u64,
    time: Moment,
    /// How many bytes of the last input are still to be given.
    left: usize,
    /// How the link ended, which is told once no bytes are left.
    ending: Option<Ending>,
}

impl Replay {
    /// `None` unless the bytes at `path` have their times beside them.
    pub fn open(path: &Path) -> Result<Option<Self>, ReplayError> {
        let open = |path: PathBuf| {
            let file = File::open(&path).map_err(|source| ReplayError::Read { path, source });
            file.map(BufReader::new)
        };
        let replay = || {
            Ok(Self::new(
                path,
                open(path.to_owned())?,
                open(times_of(path))?,
            ))
        };
        (path.is_file() && times_of(path).is_file())
            .then(replay)
            .transpose()
    }

    /// Of these `bytes` and their `times`. The `path` of the bytes is for messages.
    pub fn new(
        path: &Path,
        bytes: impl Read + Send + 'static,
        times: impl BufRead + Send + 'static,
    ) -> Self {
        Self {
            path: path.to_owned(),
            bytes: Box::new(bytes),
            times: Box::new(times),
            line: 0,
            time: 0,
            left: 0,
            ending: None,
        }
    }

    /// That of its bytes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The next input and its time. Its bytes go to the start of `buffer`, which has room for
    /// [`READ_BYTES`]. Bytes that have no time, as after a crash, come with the last one.
    ///
    /// # Errors
    /// A file cannot be read, or a line of the times is wrong.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<(Moment, Input<usize>), ReplayError> {
        if self.left == 0 {
            match self.next_line()? {
                Some(Input::Bytes(length)) => self.left = length,
                Some(Input::Datagram(length, sender)) => {
                    let length = self.fill(&mut buffer[..length])?;
                    return Ok((self.time, Input::Datagram(length, sender)));
                }
                Some(Input::End(ending)) => (self.left, self.ending) = (usize::MAX, Some(ending)),
                Some(other) => return Ok((self.time, other)),
                // A capture that was killed stopped listening.
                None => (self.left, self.ending) = (usize::MAX, Some(Ending::Stopped)),
            }
        }
        let room = self.left.min(buffer.len());
        let length = self.fill(&mut buffer[..room])?;
        self.left -= length;
        Ok(match length == 0 && room > 0 {
            true => (self.time, Input::End(self.ending.unwrap_or(Ending::Link))),
            false => (self.time, Input::Bytes(length)),
        })
    }

    /// `None` at the end, and for a last line that is not whole.
    fn next_line(&mut self) -> Result<Option<Input<usize>>, ReplayError> {
        let (mut text, path) = (Vec::new(), || times_of(&self.path));
        let read = self
            .times
            .by_ref()
            .take(LINE_BYTES)
            .read_until(b'\n', &mut text);
        read.map_err(|source| ReplayError::Read {
            path: path(),
            source,
        })?;
        self.line += 1;
        match serde_json::from_slice(&text) {
            Ok((time @ 0.., input)) if !matches!(input, Input::Datagram(length, _) if length > READ_BYTES) =>
            {
                self.time = time;
                Ok(Some(input))
            }
            Err(error) if error.is_eof() && !text.ends_with(b"\n") => Ok(None),
            _ => Err(ReplayError::Line {
                path: path(),
                line: self.line,
            }),
        }
    }

    fn fill(&mut self, mut buffer: &mut [u8]) -> Result<usize, ReplayError> {
        let copied = io::copy(
            &mut self.bytes.by_ref().take(buffer.len() as u64),
            &mut buffer,
        );
        let path = self.path.clone();
        Ok(copied.map_err(|source| ReplayError::Read { path, source })? as usize)
    }
}
