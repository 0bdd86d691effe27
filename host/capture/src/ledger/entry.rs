//! What the ledger makes of a packet.

use hwtrace_ctf::Counters;

use crate::packet::Packet;

/// Where a packet stands in its stream. Its discards are without those from before we joined it.
pub(crate) type Place = Counters;

/// One of the ledger's decisions.
pub(crate) enum Ruled<'a> {
    /// A packet to store.
    Kept(Entry<'a>),
    /// A packet that was sent before.
    Duplicate,
    /// A packet that has been counted as lost, and comes too late to be stored.
    Late,
    /// The next packet is left out, though it may be no repeat.
    Doubt,
    /// The device was reset, so the packets that follow are of a new run.
    Reset,
}

/// A packet, with its place.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub packet: &'a Packet<'a>,
    /// Numbers the run's streams in the order in which they appear.
    pub slot: usize,
    pub place: Place,
    /// The place of the stream's last packet in this run, whose end may now be earlier than it was.
    pub previous: Option<Place>,
}

/// An [`Entry`] that can be kept.
pub(crate) struct OwnedEntry {
    packet: Packet<'static>,
    slot: usize,
    place: Place,
    previous: Option<Place>,
}

impl Entry<'_> {
    /// The position of its class of stream in the metadata.
    #[inline]
    pub fn stream_index(&self) -> usize {
        self.packet.facts.envelope.stream_index
    }

    /// The events that were discarded since the stream's last packet.
    #[inline]
    pub fn discards(&self) -> u64 {
        self.place.discarded - self.previous.map_or(0, |previous| previous.discarded)
    }

    /// The packets that were lost since then; `None` if the count is stuck.
    #[inline]
    pub fn packets_lost(&self) -> Option<u64> {
        let steps = |previous: Place| self.place.sequence.wrapping_sub(previous.sequence);
        self.previous.map_or(1, steps).checked_sub(1)
    }

    #[inline]
    pub fn follows_loss(&self) -> bool {
        self.discards() > 0 || self.packets_lost() > Some(0)
    }

    pub fn keep(&self) -> OwnedEntry {
        OwnedEntry {
            packet: self.packet.clone().into_owned(),
            slot: self.slot,
            place: self.place,
            previous: self.previous,
        }
    }
}

impl OwnedEntry {
    pub fn entry(&self) -> Entry<'_> {
        Entry {
            packet: &self.packet,
            slot: self.slot,
            place: self.place,
            previous: self.previous,
        }
    }
}
