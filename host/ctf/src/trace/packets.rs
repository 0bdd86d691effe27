//! Reads a stream's packets a block at a time, and compares each with the one before.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::block::{Arrival, Block, Packet};
use super::file::{Frame, StreamFile, TRAILER_BYTES};
use super::open_file::OpenFile;
use super::{Stream, TraceError, TraceErrorKind, omitted, piece, seek};
use crate::shape::Annex;
use crate::{Envelope, Reading, limits};

/// The memory for the blocks of all the streams that are read side by side.
const ALL_BLOCKS_BYTES: u64 = 16 << 20;
/// A block of this size stays in a core's cache while it is decoded.
const BLOCK_BYTES: u64 = 256 << 10;
const LEAST_BLOCK_BYTES: u64 = 4 << 10;
/// A larger packet is read in pieces, however few the streams.
const WHOLE_PACKET_BYTES: u64 = 4 << 20;

#[derive(Debug)]
pub(super) struct Packets {
    pub stream: Stream,
    /// Whether the last file is still being written, so that its end may yet become whole.
    pub is_growing: bool,
    /// The index of the file, and the offset there, of the next packet.
    file: usize,
    offset: u64,
    /// How far that packet has been read, in bits, if it comes in pieces.
    within: Option<u64>,
    last: Option<Counters>,
    /// Whether the file may begin with packets that the one before had, as snapshots do.
    may_repeat: bool,
    /// This stream's share of the memory.
    room_bytes: u64,
    bytes_read: Arc<AtomicU64>,
    stop: Arc<AtomicBool>,
}

/// What a packet leaves for the next to be compared with.
#[derive(Clone, Copy, Debug, Default)]
struct Counters {
    begin: u64,
    end: u64,
    sequence: u64,
    discarded: u64,
}

impl Counters {
    fn of(envelope: &Envelope) -> Self {
        let raw = |reading: Option<Reading>| reading.map_or(0, |reading| reading.raw);
        Self {
            begin: raw(envelope.timestamp_begin),
            end: raw(envelope.timestamp_end),
            sequence: raw(envelope.packet_seq_num),
            discarded: raw(envelope.events_discarded),
        }
    }
}

impl Packets {
    /// `at_once` streams share the memory.
    pub fn new(
        stream: Stream,
        at_once: usize,
        bytes_read: Arc<AtomicU64>,
        stop: Arc<AtomicBool>,
    ) -> Self {
        Self {
            stream,
            is_growing: false,
            file: 0,
            offset: 0,
            within: None,
            last: None,
            may_repeat: false,
            room_bytes: (ALL_BLOCKS_BYTES / at_once as u64)
                .clamp(LEAST_BLOCK_BYTES, WHOLE_PACKET_BYTES),
            bytes_read,
            stop,
        }
    }

    pub fn file(&self) -> &Arc<StreamFile> {
        &self.stream.files[self.file]
    }

    pub fn file_index(&self) -> usize {
        self.file
    }

    /// Moves from the start to the packet where `time` begins, and returns the one before.
    pub fn seek(&mut self, time: i64) -> Option<Envelope> {
        let place = seek::find(&self.stream.files, time);
        (self.file, self.offset) = (place.file, place.offset);
        self.last = place.before.as_ref().map(Counters::of);
        self.may_repeat = self.offset == 0 && self.stream.instance_id().is_some();
        place.before
    }

    /// Goes on from where `earlier` stopped, in a file that has index `file` in this stream, or
    /// that has been deleted.
    pub fn resume(&mut self, earlier: &Self, file: Option<usize>) {
        self.last = earlier.last;
        if let Some(file) = file {
            (self.file, self.offset, self.within) = (file, earlier.offset, earlier.within);
            self.may_repeat = earlier.may_repeat;
        }
    }

    /// The next block, which has at least one packet. It takes over the memory of `spare`. After an
    /// error it goes on with the next file.
    pub fn read(&mut self, spare: Option<Block>) -> Result<Option<Block>, TraceError> {
        let (bytes, packets) = spare
            .map(|block| (block.bytes, block.packets))
            .unwrap_or_default();
        let mut block = Block {
            file: Arc::clone(self.file()),
            offset: 0,
            moved_bytes: Some(0),
            bytes,
            packets,
            has_trailers: false,
        };
        block.packets.clear();
        while block.packets.is_empty() {
            if self.stop.load(Ordering::Relaxed) {
                return Ok(None);
            }
            let is_last = self.file + 1 == self.stream.files.len();
            let is_growing = self.is_growing && is_last;
            if self.offset < self.file().bytes {
                match self.fill(&mut block, is_growing) {
                    Err(error) if is_growing && error.kind() == TraceErrorKind::Torn => {
                        return Ok(None);
                    }
                    Err(error) => {
                        let packet = std::mem::replace(&mut self.offset, u64::MAX);
                        self.within = None;
                        return Err(self.file().diagnose(packet, error));
                    }
                    Ok(()) => {}
                }
            } else if is_last {
                return Ok(None);
            } else {
                (self.file, self.offset) = (self.file + 1, 0);
                self.may_repeat = self.stream.instance_id().is_some();
            }
        }
        self.bytes_read
            .fetch_add(block.bytes.len() as u64, Ordering::Relaxed);
        Ok(Some(block))
    }

    fn fill(&mut self, block: &mut Block, is_growing: bool) -> Result<(), TraceError> {
        let file = Arc::clone(self.file());
        let mut open = file.open()?;
        let envelope = open.envelope(&file.folder, self.offset)?;
        let frame = file.frame(self.offset, &envelope)?;
        let is_open_ended = is_growing && !frame.is_sized;
        block.file = Arc::clone(&file);
        if envelope.is_packed() {
            return self.fill_with_packed(block, &mut open, &envelope, frame);
        }
        if self.within.is_some() || frame.bytes > self.room_bytes || is_open_ended {
            return self.fill_with_piece(block, &mut open, &envelope, frame, is_open_ended);
        }
        // Where packets are of one size, none is read twice.
        let count = (self.room_bytes.min(BLOCK_BYTES) / frame.bytes).max(1);
        open.read(self.offset, count * frame.bytes, &mut block.bytes)?;
        (block.offset, block.has_trailers) = (self.offset, file.folder.has_trailer);
        let mut used = self.admit(block, 0, &envelope, frame);
        let most_packets = self.room_bytes as usize / size_of::<Packet>();
        // Whatever stops this loop is met again at the start of the next block.
        while block.packets.len() < most_packets
            && used < block.bytes.len()
            && let Ok(envelope) = &file.folder.decoder.envelope(&block.bytes[used..])
            && !envelope.is_packed()
            && let Ok(frame) = file.frame(self.offset, envelope)
            && frame.bytes <= (block.bytes.len() - used) as u64
        {
            used = self.admit(block, used, envelope, frame);
        }
        block.bytes.truncate(used);
        Ok(())
    }

    /// Takes the packet at `start` of the block, and returns where it ends.
    #[inline]
    fn admit(
        &mut self,
        block: &mut Block,
        start: usize,
        envelope: &Envelope,
        frame: Frame,
    ) -> usize {
        let end = start + frame.bytes as usize;
        if !self.is_repeat(envelope) {
            let is_alone = self.last.is_none();
            let arrival = Some(self.arrive(envelope));
            let packet = Packet {
                bytes: start..end,
                extent: frame.extent,
                has_checksum: frame.has_checksum,
                arrival,
            };
            let folder = &block.file.folder;
            let padding = start + frame.extent.end.div_ceil(8) as usize
                ..end - TRAILER_BYTES * usize::from(folder.has_trailer);
            // A seek may land on a packet whose counts have none to be compared with.
            match Annex::read(&block.bytes[padding]).filter(|_| folder.has_annexes && !is_alone) {
                Some(annex) => omitted::add_with_annex(&mut block.packets, packet, annex),
                None => block.packets.push(packet),
            }
        }
        self.offset += frame.bytes;
        if let Some(tail) = block
            .file
            .tail
            .filter(|it| it.bytes == self.offset && !self.is_growing)
        {
            omitted::add_tail(&mut block.packets, tail);
        }
        end
    }

    fn fill_with_packed(
        &mut self,
        block: &mut Block,
        open: &mut OpenFile,
        envelope: &Envelope,
        frame: Frame,
    ) -> Result<(), TraceError> {
        if frame.bytes > limits::PACKED_BYTES as u64 {
            let limit = limits::PACKED_BYTES >> 20;
            let cause =
                format_args!("a compressed or encrypted packet passes the limit of {limit} MiB");
            return Err(block.file.damaged(self.offset, cause));
        }
        open.read(self.offset, frame.bytes, &mut block.bytes)?;
        (block.offset, block.has_trailers) = (self.offset, block.file.folder.has_trailer);
        self.admit(block, 0, envelope, frame);
        match block.packets.is_empty() {
            true => Ok(()),
            false => (block.unpack(*envelope)).inspect_err(|_| self.offset = block.offset),
        }
    }

    fn fill_with_piece(
        &mut self,
        block: &mut Block,
        open: &mut OpenFile,
        envelope: &Envelope,
        frame: Frame,
        is_open_ended: bool,
    ) -> Result<(), TraceError> {
        let is_first = self.within.is_none();
        let mut rest = None;
        if !(is_first && self.is_repeat(envelope)) {
            let large = piece::Large {
                offset: self.offset,
                frame,
                is_open_ended,
            };
            rest = large.read(open, self.within, self.room_bytes.min(BLOCK_BYTES), block)?;
            block.packets[0].arrival = is_first.then(|| self.arrive(envelope));
        }
        self.within = rest;
        if rest.is_none() {
            self.offset += frame.bytes;
        }
        Ok(())
    }

    #[inline]
    fn is_repeat(&mut self, envelope: &Envelope) -> bool {
        self.may_repeat = self.may_repeat
            && self.last.is_some_and(|last| {
                let new = Counters::of(envelope);
                new.begin <= last.begin && new.end <= last.end && new.sequence <= last.sequence
            });
        self.may_repeat
    }

    #[inline]
    fn arrive(&mut self, envelope: &Envelope) -> Arrival {
        let new = Counters::of(envelope);
        // What a stream dropped before the packet at which we join it is not this trace's loss.
        let discarded = if new.sequence == 0 { 0 } else { new.discarded };
        let is_first = self.last.is_none() && new.sequence == 0;
        let last = self
            .last
            .replace(new)
            .unwrap_or(Counters { discarded, ..new });
        let gain = |reading: Reading, last| reading.widen(last).saturating_sub(last);
        Arrival {
            begin: envelope.timestamp_begin,
            end: envelope.timestamp_end,
            events_discarded: envelope
                .events_discarded
                .map(|count| gain(count, last.discarded)),
            packets_lost: envelope
                .packet_seq_num
                .map(|count| gain(count, last.sequence).saturating_sub(1)),
            is_first,
            is_stored: true,
            marks_gaps: self.file().folder.marks_gaps,
        }
    }
}
