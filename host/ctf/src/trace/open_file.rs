//! Reads bytes and envelopes from a file.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::folder::Folder;
use super::{TraceError, TraceErrorKind};
use crate::{Envelope, EnvelopeError, limits};

/// What is read at once to see a packet's envelope.
const PEEK_BYTES: u64 = 1024;

pub(super) struct OpenFile<'f> {
    file: File,
    path: &'f Path,
    bytes: u64,
    /// The bytes last looked at for an envelope, and their offset.
    peeked: (Vec<u8>, u64),
}

impl<'f> OpenFile<'f> {
    pub fn new(path: &'f Path, bytes: u64) -> Result<Self, TraceError> {
        let file = File::open(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => {
                let cause = "it has been deleted, as `capture --keep` does to the oldest pieces";
                TraceError::new(TraceErrorKind::Io, path, cause)
            }
            _ => TraceError::io(path)(error),
        })?;
        Ok(Self {
            file,
            path,
            bytes,
            peeked: Default::default(),
        })
    }

    /// Has `buffer` hold the `count` bytes at `offset`, or as many as there are.
    pub fn read(
        &mut self,
        offset: u64,
        count: u64,
        buffer: &mut Vec<u8>,
    ) -> Result<(), TraceError> {
        let count = count.min(self.bytes.saturating_sub(offset)) as usize;
        let mut read = || -> io::Result<()> {
            buffer.try_reserve_exact(count.saturating_sub(buffer.len()))?;
            buffer.resize(count, 0);
            self.file.seek(SeekFrom::Start(offset))?;
            self.file.read_exact(buffer)
        };
        read().map_err(|error| TraceError::io(self.path)(error).at(offset))
    }

    /// Reads as much as the envelope at `offset` turns out to need.
    pub fn envelope(&mut self, folder: &Folder, offset: u64) -> Result<Envelope, TraceError> {
        let path = self.path;
        let refuse = |cause: &dyn Display| {
            Err(TraceError::new(TraceErrorKind::Damaged, path, cause).at(offset))
        };
        loop {
            let (peeked, from) = &self.peeked;
            let rest = offset
                .checked_sub(*from)
                .and_then(|skip| peeked.get(skip as usize..));
            let rest = rest.unwrap_or_default();
            let seen = rest.len() as u64;
            match folder.decoder.envelope(rest) {
                Ok(envelope) => return Ok(envelope),
                Err(error @ EnvelopeError::NeedMore) if offset + seen >= self.bytes => {
                    return Err(TraceError::torn(path, offset..self.bytes, error));
                }
                Err(EnvelopeError::NeedMore) if seen >= limits::PACKET_BYTES => {
                    return refuse(&"the packet's context passes the limit of a packet's size");
                }
                Err(EnvelopeError::NeedMore) => {
                    let mut buffer = std::mem::take(&mut self.peeked.0);
                    self.read(offset, PEEK_BYTES.max(2 * seen), &mut buffer)?;
                    self.peeked = (buffer, offset);
                }
                Err(error) => return refuse(&error),
            }
        }
    }
}
