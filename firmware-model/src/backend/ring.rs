//! The latest packets, kept in RAM.

use core::ops::Range;

use super::{Backend, Packet};
use crate::{Metadata, wire};

/// Keeps the latest packets, of up to `N` bytes each, for reading after a fault.
///
/// It is never full: a new packet overwrites the oldest. No packet is split at the memory's end, so
/// `hwtrace capture --dump` reads an image of it as it is. It holds one boot's packets: if it is kept
/// through a reset, they stay until the next boot's first packet closes.
pub struct Ring<M, const N: usize> {
    memory: M,
    /// Where packets begin, behind any metadata.
    start: usize,
    /// The unread packets of the lap before, and of this one.
    older: Range<usize>,
    newer: Range<usize>,
    /// The sequence count of the packet that would follow those.
    next: u32,
}

impl<M: AsRef<[u8]> + AsMut<[u8]>, const N: usize> Ring<M, N> {
    /// Clears `memory`, so save what it holds from before a reset first.
    ///
    /// With `metadata`, its first bytes keep that for good, and an image describes itself.
    ///
    /// # Panics
    /// If `memory` has no room for the metadata and `N` bytes.
    pub fn new(mut memory: M, metadata: Option<Metadata>) -> Self {
        let bytes = memory.as_mut();
        assert!(
            metadata.map_or(0, |metadata| metadata.packet_bytes()) + N <= bytes.len(),
            "a ring must hold its metadata and one packet"
        );
        bytes.fill(0);
        let start = metadata
            .and_then(|metadata| metadata.announce().next_packet(bytes))
            .map_or(0, <[u8]>::len);
        Self {
            memory,
            start,
            older: start..start,
            newer: start..start,
            next: 0,
        }
    }

    /// The memory, as a debugger would dump it.
    pub fn memory(&self) -> &[u8] {
        self.memory.as_ref()
    }

    /// The oldest packet that has been neither taken nor overwritten, for firmware that sends the
    /// ring out by itself.
    pub fn take_oldest(&mut self) -> Option<&[u8]> {
        let mut laps = [&mut self.older, &mut self.newer].into_iter();
        let lap = laps.find(|lap| lap.start < lap.end)?;
        let rest = &self.memory.as_ref()[lap.clone()];
        let packet = &rest[..wire::packet_bytes(rest)];
        lap.start += packet.len();
        Some(packet)
    }
}

impl<M: AsRef<[u8]> + AsMut<[u8]>, const N: usize> Backend for Ring<M, N> {
    type Buffer = [u8; N];

    fn is_full(&mut self) -> bool {
        false
    }

    fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>) {
        let (memory, sequence) = (self.memory.as_mut(), wire::sequence(packet.bytes()));
        // A ring that has outlived a reset is now another stream's.
        if core::mem::replace(&mut self.next, sequence.wrapping_add(1)) != sequence {
            memory[self.start..].fill(0);
            (self.older, self.newer) = (self.start..self.start, self.start..self.start);
        }
        if self.newer.end + packet.len > memory.len() {
            // What lies there would outlive newer packets, and look like the start of a gap.
            memory[self.newer.end..].fill(0);
            self.older = core::mem::replace(&mut self.newer, self.start..self.start);
        }
        let place = self.newer.end..self.newer.end + packet.len;
        while self.older.start < self.older.end.min(place.end) {
            self.older.start += wire::packet_bytes(&memory[self.older.start..]);
        }
        self.newer.end = place.end;
        memory[place].copy_from_slice(packet.bytes());
    }

    /// Does nothing: [`Ring::new`] takes the metadata.
    fn announce(&mut self, _: Metadata) {}
}
