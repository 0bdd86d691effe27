//! The plan of one emitter.

use super::rhythm::Rhythm;
use super::store::Store;
use super::wire::Wire;
use crate::description::{Description, Event, Stream};

pub struct Plan<'a> {
    pub description: &'a Description,
    pub wire: Wire,
    pub rhythm: Rhythm,
    /// One for each stream.
    stores: Vec<Store>,
}

impl<'a> Plan<'a> {
    pub fn of(description: &'a Description) -> Self {
        let wire = Wire::of(description);
        let store = |stream| Store::of(description, &wire, stream);
        Self {
            description,
            rhythm: Rhythm::of(description, &wire),
            stores: description.streams.iter().map(store).collect(),
            wire,
        }
    }

    pub fn streams(&self) -> impl Iterator<Item = (&'a Stream, &Store)> + Clone {
        self.description.streams.iter().zip(&self.stores)
    }

    pub fn stream(&self, id: usize) -> (&'a Stream, &Store) {
        (&self.description.streams[id], &self.stores[id])
    }

    /// The smallest limit on packets under which one holds some events before it must begin to close.
    pub fn least_packet_bytes(&self, store: &Store) -> u64 {
        let bytes =
            self.wire.empty_packet_bytes() + store.closing_bytes + store.closing_bytes.div_ceil(8);
        bytes.next_multiple_of(self.wire.beat_bytes().max(8))
    }

    /// The width of the length in bytes of any of the store's packets.
    pub fn size_bits(&self, store: &Store) -> u32 {
        let longest = self
            .wire
            .packet_bytes(store.full_bytes + store.closing_bytes);
        (longest.ilog2() + 1).max(7)
    }

    /// The width of the count of events that a stream's sources or its crossing lost between two of
    /// its rows. `hwtrace_tally` takes at most 10 bits, and takes one bit to mean none.
    pub fn lost_bits(stream: &Stream) -> u32 {
        let places = stream.places().count().next_power_of_two();
        match (stream.clock, stream.losers()) {
            (Some(_), _) => (places.ilog2() + 6).min(10),
            (None, 0) => 1,
            (None, losers) => losers.ilog2() + 2,
        }
    }

    /// About how many events a history holds: half of what the store does, if all are the largest.
    pub fn history_events(&self, stream: &Stream, store: &Store) -> u64 {
        let bytes = stream.events().map(|event| self.wire.event_bytes(event));
        store.capacity(bytes.fold(1, u64::max)) / 2
    }

    /// For how long a packet with `count` of the store's events, each of `bytes`, holds the link.
    pub fn packet_cycles(&self, store: &Store, count: u64, bytes: u64) -> f64 {
        let (wire, byte_cycles) = (&self.wire, self.rhythm.byte_cycles);
        let own_bytes = wire.packet_bytes(count * bytes);
        let sent_bytes = self.description.packet.fixed().unwrap_or(0).max(own_bytes);
        let beats = |bytes: u64| bytes.div_ceil(wire.beat_bytes());
        // Without a queue of beats, the link awaits each event's last beat, however empty.
        let event_beats = match store.beats_log2 {
            Some(_) => beats(count * bytes),
            None => count * beats(bytes),
        };
        let building =
            wire.building_cycles(self.stores.len()) + event_beats + beats(sent_bytes - own_bytes);
        (sent_bytes as f64 * byte_cycles).max(building as f64)
    }

    /// How often `event` comes in a cycle of `clk` whatever the design does, if it does.
    pub fn samples_per_cycle(&self, stream: &Stream, event: &Event) -> Option<f64> {
        let ratio = self.description.hz_of(stream) as f64 / self.description.clock_hz as f64;
        Some(ratio / event.period_cycles()? as f64)
    }

    /// The least part of the link that the samples of `event` take, which is in full packets.
    pub fn periodic_share(&self, stream: &Stream, store: &Store, event: &Event) -> f64 {
        self.samples_per_cycle(stream, event).map_or(0.0, |rate| {
            let bytes = self.wire.event_bytes_at(event, rate);
            let count = store.in_packet(bytes);
            rate * self.packet_cycles(store, count, bytes) / count as f64
        })
    }
}
