//! Completes a packet: its counts, its sizes, its padding and its CRC.

use super::annex::Annex;
use crate::{ByteOrder, bits};

/// A packet's times and counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Counters {
    pub begin: u64,
    pub end: u64,
    pub sequence: u64,
    /// All of the stream's discards so far.
    pub discarded: u64,
}

/// Where a packet has the members that a [`Shaper`](super::Shaper) fills in, in bits from its start.
#[derive(Clone, Copy, Debug)]
pub struct Slots {
    /// The position of its class of stream in the metadata.
    pub stream_index: usize,
    /// That of the members.
    pub order: ByteOrder,
    /// Those of the [`Counters`] that it has, in their order. Each takes 64 bits.
    pub counters: [Option<u64>; 4],
    /// `content_size` and `packet_size`, each with its width.
    pub sizes: [(u64, u32); 2],
    /// Where its context ends.
    pub events_offset: u64,
    /// Whether it ends with the CRC-32 of its other bytes.
    pub has_trailer: bool,
}

/// A packet at the end of a buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draft {
    pub slots: Slots,
    pub counters: Counters,
    pub content_bits: u64,
    pub annex: Option<Annex>,
    /// Whether its count of discards is above that of the packet before.
    pub adds_discards: bool,
}

impl Draft {
    pub fn has_events(&self) -> bool {
        self.content_bits > self.slots.events_offset
    }

    /// Its size once it is complete.
    pub fn bytes(&self) -> usize {
        let words = self.content_bits.div_ceil(32) as usize + usize::from(self.slots.has_trailer);
        4 * words + self.annex.map_or(0, |_| Annex::BYTES)
    }

    /// Completes the packet whose content lies in `out` from `start` on.
    #[inline]
    pub fn seal(&self, out: &mut Vec<u8>, start: usize) {
        let Self {
            slots,
            counters: it,
            ..
        } = self;
        out.truncate(start + self.content_bits.div_ceil(8) as usize);
        out.resize(start + 4 * self.content_bits.div_ceil(32) as usize, 0);
        self.annex.into_iter().for_each(|annex| annex.write(out));
        let covered = out.len() - start;
        out.resize(out.len() + 4 * usize::from(slots.has_trailer), 0);
        let packet = &mut out[start..];
        let values = [it.begin, it.end, it.sequence, it.discarded];
        for (offset, value) in slots.counters.into_iter().zip(values) {
            offset
                .into_iter()
                .for_each(|it| put(packet, (it, 64), slots.order, value));
        }
        let sizes = [self.content_bits, 8 * packet.len() as u64];
        for (place, value) in slots.sizes.into_iter().zip(sizes) {
            put(packet, place, slots.order, value);
        }
        if slots.has_trailer {
            let crc = crc32fast::hash(&packet[..covered]);
            put(packet, (8 * covered as u64, 32), slots.order, crc.into());
        }
    }
}

#[inline(always)]
fn put(packet: &mut [u8], (offset, width): (u64, u32), order: ByteOrder, value: u64) {
    let at = (offset / 8) as usize;
    match (offset % 8, width, order) {
        (0, 32, ByteOrder::Little) => packet[at..at + 4].copy_from_slice(&value.to_le_bytes()[..4]),
        (0, 64, ByteOrder::Little) => packet[at..at + 8].copy_from_slice(&value.to_le_bytes()),
        _ => bits::write(packet, offset, width, order, value).expect("the slot is in the packet"),
    }
}
