//! Packets in memory, with all that it takes to decode them apart from their neighbours.

use std::ops::Range;
use std::sync::Arc;

use super::file::{StreamFile, TRAILER_BYTES};
use super::unwritten::unless_zeros;
use super::{Totals, TraceError};
use crate::decode::{Content, Extent};
use crate::{DecodeError, Envelope, Reading};

/// Consecutive packets of one file, or a piece of one packet.
#[derive(Debug)]
pub(crate) struct Block {
    pub file: Arc<StreamFile>,
    /// Where in the file its first packet begins.
    pub(super) offset: u64,
    /// How far the events of a piece have moved toward their envelope. `None` for unpacked events,
    /// which have no place in the file.
    pub(super) moved_bytes: Option<u64>,
    pub(super) bytes: Vec<u8>,
    pub(super) packets: Vec<Packet>,
    /// Whether trailers are yet to be compared.
    pub(super) has_trailers: bool,
}

#[derive(Debug)]
pub(super) struct Packet {
    /// Its part of [`Block::bytes`].
    pub bytes: Range<usize>,
    pub extent: Extent,
    /// Whether its checksum is yet to be compared.
    pub has_checksum: bool,
    /// `None` for the later pieces of a packet.
    pub arrival: Option<Arrival>,
}

/// What a packet's envelope tells, once compared with the one before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub begin: Option<Reading>,
    pub end: Option<Reading>,
    pub events_discarded: Option<u64>,
    pub packets_lost: Option<u64>,
    /// Whether no packet is known to have come before it.
    pub is_first: bool,
    /// Whether it is in the file, and does not stand for empty ones that were left out.
    pub is_stored: bool,
    /// Whether each of its `packets_lost` only marks a gap of unknown size.
    pub marks_gaps: bool,
}

impl Arrival {
    /// The clock at the packet's start, from that at the stream's last event and the end of the
    /// packet before. As in Babeltrace, a packet that tells no beginning begins at that end.
    #[inline]
    pub fn start_clock(&self, clock: u64, last_end: Option<u64>) -> u64 {
        match self.begin {
            Some(begin) => begin.widen(clock),
            None => clock.max(last_end.unwrap_or(0)),
        }
    }

    pub fn totals(&self) -> Totals {
        Totals {
            packets: self.is_stored.into(),
            events_discarded: self.events_discarded,
            packets_lost: self.packets_lost.filter(|_| !self.marks_gaps),
            ..Totals::NONE
        }
    }
}

impl Block {
    #[inline]
    pub fn content(&self, index: usize) -> Content<'_> {
        let packet = &self.packets[index];
        Content {
            decoder: &self.file.folder.decoder,
            stream_index: self.file.first.stream_index,
            packet: &self.bytes[packet.bytes.clone()],
            extent: packet.extent,
        }
    }

    #[inline]
    pub fn has_time(&self) -> bool {
        self.file.time.is_some()
    }

    /// The time that the metadata's clock gives an event, whose time in the reader is `time`.
    #[inline]
    pub fn declared_time(&self, cycles: u64, time: i64) -> i64 {
        let dated = self.file.time.as_ref().filter(|base| base.dates.is_some());
        (dated.and_then(|base| base.declared_nanoseconds(cycles))).unwrap_or(time)
    }

    pub fn size_bytes(&self) -> usize {
        self.bytes.capacity()
    }

    /// Checks a packet's checksum and its trailer, if it has them.
    #[inline]
    pub(super) fn verify(&self, index: usize) -> Result<(), TraceError> {
        if self.packets[index].has_checksum {
            self.verify_checksum(index)?;
        }
        if !self.has_trailers {
            return Ok(());
        }
        let packet = self.content(index).packet;
        let (covered, trailer) = packet.split_at(packet.len() - TRAILER_BYTES);
        self.file
            .verify(self.offset_of(index), crc32fast::hash(covered), trailer)
    }

    fn verify_checksum(&self, index: usize) -> Result<(), TraceError> {
        let (Content { packet, extent, .. }, offset) = (self.content(index), self.offset_of(index));
        let envelope = self.file.folder.decoder.envelope(packet);
        let envelope = envelope.map_err(|cause| self.file.damaged(offset, cause))?;
        let content = &packet[envelope.content_bytes(extent.end)];
        let mut checksum = envelope.checksum.into_iter().zip(envelope.checksum_scheme);
        checksum
            .try_for_each(|(field, scheme)| field.verify(packet, scheme, content))
            .map_err(|cause| self.file.unreadable(offset, cause))
    }

    /// Makes its one packet, which has this `envelope`, plain.
    pub(super) fn unpack(&mut self, mut envelope: Envelope) -> Result<(), TraceError> {
        self.verify(0)?;
        let (packet, mut plain) = (&mut self.packets[0], Vec::new());
        let packed = &self.bytes[..envelope.content_bytes(packet.extent.end).end];
        (self.file.folder.unpacker)
            .packet(packed, &mut envelope, &mut plain)
            .map_err(|cause| self.file.unreadable(self.offset, cause))?;
        (packet.bytes, packet.has_checksum) = (0..plain.len(), false);
        packet.extent = Extent::new(&envelope, 8 * plain.len() as u64);
        (self.bytes, self.moved_bytes, self.has_trailers) = (plain, None, false);
        Ok(())
    }

    /// Finds a packet's error in the file.
    pub fn locate(&self, index: usize, error: DecodeError) -> TraceError {
        let packet = self.offset_of(index);
        let offset = packet + (self.moved_bytes).map_or(0, |moved| moved + error.bit_offset / 8);
        let (file, error) = (&self.file, self.file.damaged(offset, error.cause));
        // Events that have no packet round them may be followed by memory that was never written.
        match file.first.packet_bits.or(file.first.content_bits) {
            None => unless_zeros(error, offset..file.bytes),
            Some(_) => file.diagnose(packet, error),
        }
    }

    fn offset_of(&self, index: usize) -> u64 {
        self.offset + self.packets[index].bytes.start as u64
    }
}
