//! A stream's file, and where its packets end.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::folder::Folder;
use super::open_file::OpenFile;
use super::time::TimeBase;
use super::unwritten::unless_unwritten;
use super::{TraceError, TraceErrorKind};
use crate::decode::Extent;
use crate::{Clock, Dates, Envelope, Metadata, Reading, SchemeError, Tail, bits};

pub(super) const TRAILER_BYTES: usize = 4;

#[derive(Debug)]
pub(crate) struct StreamFile {
    pub path: PathBuf,
    /// Its size when the trace was opened. What has come since is not read.
    pub bytes: u64,
    pub folder: Arc<Folder>,
    /// The envelope of its first packet.
    pub first: Envelope,
    /// That of its last, once `seek` has looked for it.
    pub(super) last: OnceLock<Envelope>,
    pub(super) time: Option<TimeBase>,
    /// What its stream went on to tell in empty packets, which were not stored.
    pub(super) tail: Option<Tail>,
}

impl StreamFile {
    pub(super) fn new(
        path: PathBuf,
        bytes: u64,
        folder: &Arc<Folder>,
        assumed_hz: u64,
        dates_of: impl Fn(&Clock) -> Option<Dates>,
        tail: Option<Tail>,
    ) -> Result<Self, TraceError> {
        let first = OpenFile::new(&path, bytes)?.envelope(folder, 0);
        let first = first.map_err(|error| unless_unwritten(error, bytes, folder, 0))?;
        let metadata = folder.decoder.metadata();
        let assumed = Clock::new("", assumed_hz);
        let clock = metadata
            .clock_of(&metadata.streams[first.stream_index])
            .unwrap_or(&assumed);
        Ok(Self {
            time: folder
                .decoder
                .has_time(first.stream_index)
                .then(|| TimeBase::new(clock, dates_of(clock))),
            tail: tail.filter(|tail| tail.bytes == bytes),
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

    pub(super) fn folder_path(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(super) fn open(&self) -> Result<OpenFile<'_>, TraceError> {
        OpenFile::new(&self.path, self.bytes)
    }

    /// The time of a reading that needs no earlier one to widen it.
    pub(super) fn time_of(&self, reading: Option<Reading>) -> Option<i64> {
        self.time
            .as_ref()?
            .nanoseconds(reading.filter(|reading| reading.bits == 64)?.raw)
    }

    pub(super) fn damaged(&self, offset: u64, cause: impl Display) -> TraceError {
        TraceError::new(TraceErrorKind::Damaged, &self.path, cause).at(offset)
    }

    pub(super) fn unreadable(&self, offset: u64, cause: SchemeError) -> TraceError {
        let cause = format_args!("the packet cannot be read: {cause}");
        self.damaged_or_unwritten(offset, cause)
    }

    fn damaged_or_unwritten(&self, packet: u64, cause: impl Display) -> TraceError {
        unless_unwritten(
            self.damaged(packet, cause),
            self.bytes,
            &self.folder,
            packet,
        )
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
            false => Err(self.damaged_or_unwritten(offset, "the packet does not match its CRC")),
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
