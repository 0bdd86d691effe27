//! A stream's file, and where its packets end.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::folder::Folder;
use super::time::TimeBase;
use super::{TraceError, TraceErrorKind, seek, tear};
use crate::decode::Extent;
use crate::{Clock, Envelope, EnvelopeError, Metadata, Reading, SchemeError, bits, limits};

pub(super) const TRAILER_BYTES: usize = 4;

/// What is read at once to see a packet's envelope.
const PEEK_BYTES: u64 = 1024;

#[derive(Debug)]
pub(crate) struct StreamFile {
    pub path: PathBuf,
    /// Its size when the trace was opened. What has come since is not read.
    pub bytes: u64,
    pub folder: Arc<Folder>,
    /// The envelope of its first packet.
    pub first: Envelope,
    last: OnceLock<Envelope>,
    pub(super) time: Option<TimeBase>,
}

impl StreamFile {
    pub(super) fn new(
        path: PathBuf,
        bytes: u64,
        folder: &Arc<Folder>,
        assumed_hz: u64,
    ) -> Result<Self, TraceError> {
        let first = OpenFile::new(&path, bytes)?.envelope(folder, 0);
        let first = first.map_err(|error| tear::unless_unwritten(error, bytes, folder, 0))?;
        let metadata = folder.decoder.metadata();
        let assumed = Clock::new("", assumed_hz);
        let clock = metadata
            .clock_of(&metadata.streams[first.stream_index])
            .unwrap_or(&assumed);
        Ok(Self {
            time: folder
                .decoder
                .has_time(first.stream_index)
                .then(|| TimeBase::new(clock)),
            folder: Arc::clone(folder),
            path,
            bytes,
            first,
            last: OnceLock::new(),
        })
    }

    pub fn metadata(&self) -> &Arc<Metadata> {
        self.folder.decoder.metadata()
    }

    /// The envelope of its last whole packet, or else of its first. It costs a seek.
    pub(super) fn last(&self) -> &Envelope {
        self.last
            .get_or_init(|| seek::packet_before(self, i64::MAX).unwrap_or(self.first))
    }

    pub(super) fn open(&self) -> Result<OpenFile<'_>, TraceError> {
        OpenFile::new(&self.path, self.bytes)
    }

    /// The time of a reading that needs no earlier one to widen it.
    pub(super) fn time_of(&self, reading: Option<Reading>) -> Option<i64> {
        self.time?
            .nanoseconds(reading.filter(|reading| reading.bits == 64)?.raw)
    }

    pub(super) fn damaged(&self, offset: u64, cause: impl Display) -> TraceError {
        TraceError::new(TraceErrorKind::Damaged, &self.path, cause).at(offset)
    }

    pub(super) fn unreadable(&self, offset: u64, cause: SchemeError) -> TraceError {
        let cause = format_args!("the packet cannot be read: {cause}");
        self.diagnose(offset, self.damaged(offset, cause))
    }

    /// Checks that the packet at `offset` belongs here and is whole, and measures it.
    #[inline]
    pub(super) fn frame(&self, offset: u64, envelope: &Envelope) -> Result<Frame, TraceError> {
        if (envelope.stream_id, envelope.instance_id)
            != (self.first.stream_id, self.first.instance_id)
        {
            return Err(self.damaged(
                offset,
                "the packet is of another stream than the file's first; `hwtrace capture --file` sorts such a recording into streams",
            ));
        }
        let left = self.bytes - offset;
        let trailer = if self.folder.has_trailer {
            TRAILER_BYTES as u64
        } else {
            0
        };
        let declared = match (envelope.packet_bits, envelope.content_bits) {
            (Some(packet), _) => Some(packet / 8),
            (None, content) => content.map(|content| content.div_ceil(8) + trailer),
        };
        let bytes = declared.unwrap_or(left);
        if bytes > left {
            let cause = format_args!("the file ends after {left} of this packet's {bytes} bytes");
            return Err(TraceError::torn(&self.path, offset..self.bytes, cause));
        }
        let room_bits = bytes.saturating_sub(trailer) * 8;
        let extent = Extent::new(envelope, room_bits);
        if !(extent.start..=room_bits).contains(&extent.end) {
            return Err(self.damaged(offset, "the packet has no room for its CRC"));
        }
        Ok(Frame {
            bytes,
            extent,
            is_sized: declared.is_some(),
            has_checksum: envelope.checksum.is_some() && envelope.checksum_scheme > Some(0),
        })
    }

    /// Compares the trailer of the packet at `offset` with the `crc` of its other bytes.
    pub(super) fn verify(&self, offset: u64, crc: u32, trailer: &[u8]) -> Result<(), TraceError> {
        match bits::read(trailer, 0, 32, self.metadata().byte_order) == Some(crc.into()) {
            true => Ok(()),
            false => Err(self.diagnose(
                offset,
                self.damaged(offset, "the packet does not match its CRC"),
            )),
        }
    }
}

/// The measures of a whole packet.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub bytes: u64,
    pub extent: Extent,
    /// Whether it declares a size. If not, it runs to the end of the file.
    pub is_sized: bool,
    /// Whether a scheme says what its `checksum` means. Other tracers use that name freely.
    pub has_checksum: bool,
}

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
