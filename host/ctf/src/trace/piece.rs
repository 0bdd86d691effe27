//! Reads a packet that is too large to hold, as a row of smaller ones.
//!
//! Each piece has the packet's envelope, then some of its events. These have moved toward the
//! envelope by a multiple of the largest alignment, so they decode as they would in place.

use super::TraceError;
use super::block::{Block, Packet};
use super::file::{Frame, TRAILER_BYTES};
use super::open_file::OpenFile;
use crate::Cause;
use crate::decode::{Extent, Progress};
use crate::schemes::Digest;

pub(super) struct Large {
    /// In the file.
    pub offset: u64,
    pub frame: Frame,
    /// Whether more events may yet be appended.
    pub is_open_ended: bool,
}

impl Large {
    /// Fills `block` with about `bytes` of the events from bit `resume` on, or with the first. Returns
    /// where the next piece begins, unless this is the last.
    pub fn read(
        &self,
        open: &mut OpenFile,
        resume: Option<u64>,
        mut bytes: u64,
        block: &mut Block,
    ) -> Result<Option<u64>, TraceError> {
        if resume.is_none() && block.file.folder.has_trailer {
            self.verify(open, bytes, block)?;
        }
        if resume.is_none() && self.frame.has_checksum {
            self.verify_checksum(open, bytes, block)?;
        }
        let start = resume.unwrap_or(self.frame.extent.start);
        loop {
            let moved_bits = self.load(open, start, bytes, block)?;
            let extent = block.packets[0].extent;
            let is_all = extent.end + moved_bits == self.frame.extent.end;
            if is_all && !self.is_open_ended {
                return Ok(None);
            }
            let begin = Progress {
                offset: extent.start,
                clock: 0,
            };
            let mut events = block
                .content(0)
                .events(begin)
                .map_err(|error| block.locate(0, error))?;
            let stop = events.find(|_| true);
            let end = events.progress.offset;
            if end > extent.start {
                block.packets[0].extent.end = end;
                return Ok(Some(end + moved_bits));
            }
            // A wrong length must not have all the packet loaded only to be found wrong then.
            let may_fit =
                self.is_open_ended || events.wanted_bits() <= self.frame.extent.end - moved_bits;
            match stop {
                Err(error) if error.cause != Cause::Overrun || !may_fit => {
                    return Err(block.locate(0, error));
                }
                _ if is_all => {
                    let (file, cause) = (&block.file, "the event is still being written");
                    return Err(TraceError::torn(&file.path, file.bytes..file.bytes, cause));
                }
                _ => bytes *= 2,
            }
        }
    }

    /// Loads the envelope and `bytes` from bit `start` on, and returns how far those have moved.
    fn load(
        &self,
        open: &mut OpenFile,
        start: u64,
        bytes: u64,
        block: &mut Block,
    ) -> Result<u64, TraceError> {
        let whole = self.frame.extent;
        let envelope_bytes = whole.start.div_ceil(8);
        let period = block.file.folder.decoder.period_bytes();
        let moved = (start / 8).saturating_sub(envelope_bytes) / period * period;
        let end = whole.end.min((start / 8 + bytes) * 8);
        let mut envelope = Vec::new();
        open.read(self.offset, envelope_bytes, &mut envelope)?;
        open.read(
            self.offset + moved,
            end.div_ceil(8) - moved,
            &mut block.bytes,
        )?;
        block.bytes[..envelope.len()].copy_from_slice(&envelope);
        (block.offset, block.moved_bytes, block.has_trailers) = (self.offset, Some(moved), false);
        let extent = Extent {
            start: start - moved * 8,
            end: end - moved * 8,
            is_rounded: whole.is_rounded && end == whole.end,
        };
        block.packets = vec![Packet {
            bytes: 0..block.bytes.len(),
            extent,
            has_checksum: false,
            arrival: None,
        }];
        Ok(moved * 8)
    }

    fn verify_checksum(
        &self,
        open: &mut OpenFile,
        bytes: u64,
        block: &mut Block,
    ) -> Result<(), TraceError> {
        let envelope = open.envelope(&block.file.folder, self.offset)?;
        let Some((field, scheme)) = envelope.checksum.zip(envelope.checksum_scheme) else {
            return Ok(());
        };
        let unreadable = |cause| block.file.unreadable(self.offset, cause);
        let mut digest = Digest::new(scheme).map_err(unreadable)?;
        let content = envelope.content_bytes(self.frame.extent.end);
        for start in content.clone().step_by(bytes as usize) {
            let count = bytes.min((content.end - start) as u64);
            open.read(self.offset + start as u64, count, &mut block.bytes)?;
            digest.update(&block.bytes);
        }
        open.read(self.offset, content.start as u64, &mut block.bytes)?;
        digest.verify(&field, &block.bytes).map_err(unreadable)
    }

    fn verify(&self, open: &mut OpenFile, bytes: u64, block: &mut Block) -> Result<(), TraceError> {
        let trailer = self.offset + self.frame.bytes - TRAILER_BYTES as u64;
        let mut crc = crc32fast::Hasher::new();
        for offset in (self.offset..trailer).step_by(bytes as usize) {
            open.read(offset, bytes.min(trailer - offset), &mut block.bytes)?;
            crc.update(&block.bytes);
        }
        open.read(trailer, TRAILER_BYTES as u64, &mut block.bytes)?;
        block.file.verify(self.offset, crc.finalize(), &block.bytes)
    }
}
