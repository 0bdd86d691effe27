//! How the link's time is shared. Times are in cycles of `clk`, and rates are per cycle.

use super::emitter::Plan;
use super::store::Store;
use crate::description::{Event, Stream};

/// From the event that fills a packet until the packet's first event leaves the buffer, on an
/// idle link.
const LATENCY_CYCLES: f64 = 56.0;

/// For about so long a full packet goes on taking events.
const USUAL_CLOSING_CYCLES: f64 = 12.0;

/// What the link carries whatever the design does.
pub struct Load<'a> {
    plan: &'a Plan<'a>,
    streams: Vec<StreamLoad<'a>>,
    /// The time that one announcement takes.
    metadata_cycles: f64,
}

struct StreamLoad<'a> {
    store: &'a Store,
    history: bool,
    /// The part of the link that its samples take in full packets.
    share: f64,
    /// The packets that it closes early, to flush them or to show that it is alive.
    short_packets: f64,
}

impl<'a> Load<'a> {
    /// An announcement has `metadata_bytes`, with its padding.
    pub fn of(plan: &'a Plan, metadata_bytes: u64) -> Self {
        let ticks = |log2: u32| 0.5_f64.powi(log2 as i32);
        let stream_load = |(stream, store): (&Stream, &'a Store)| {
            let samples = stream
                .events()
                .filter_map(|event| plan.samples_per_cycle(stream, event));
            let shares = stream
                .events()
                .map(|event| plan.periodic_share(stream, store, event));
            StreamLoad {
                store,
                history: stream.history,
                share: shares.fold(0.0, |sum, share| sum + share),
                short_packets: ticks(plan.rhythm.flush_log2).min(samples.sum())
                    + ticks(plan.rhythm.idle_log2),
            }
        };
        // The ROM gives at most four bytes a cycle.
        let byte_cycles = plan.rhythm.byte_cycles.max(0.25);
        Self {
            plan,
            streams: plan.streams().map(stream_load).collect(),
            metadata_cycles: metadata_bytes as f64 * byte_cycles,
        }
    }

    pub fn periodic_share(&self) -> f64 {
        self.streams.iter().map(|stream| stream.share).sum()
    }

    pub fn metadata_share(&self) -> f64 {
        let period = self.plan.description.announce_cycles.unwrap_or(1);
        self.metadata_cycles / period as f64
    }

    /// What the metadata and the samples take at all times. A history is sent only for a while.
    pub fn standing_share(&self) -> f64 {
        let live = self.streams.iter().filter(|stream| !stream.history);
        live.fold(self.metadata_share(), |sum, stream| sum + stream.share)
    }

    /// How often a stream can take one of its events, evenly spaced, and drop none. Both are given by
    /// their ids.
    pub fn sustained_per_cycle(&self, stream: usize, id: usize, event: &Event) -> f64 {
        let wire = &self.plan.wire;
        // The rate decides how long the headers are, and how many events join a full packet.
        let rough = self.sustained_at(stream, id, wire.event_bytes(event), 0);
        let late = (rough * USUAL_CLOSING_CYCLES) as u64;
        self.sustained_at(stream, id, wire.event_bytes_at(event, rough), late)
    }

    fn sustained_at(&self, stream: usize, id: usize, bytes: u64, late: u64) -> f64 {
        let (plan, own) = (self.plan, self.streams[stream].store);
        let in_packet = own.in_packet(bytes) + late;
        let full = plan.packet_cycles(own, in_packet, bytes);
        let empty = plan.packet_cycles(own, 0, 0);
        let others = [&self.streams[..stream], &self.streams[stream + 1..]];
        let others = || others.into_iter().flatten();

        // The other streams' short packets come as they fall due, but once a round at most.
        let spare = 1.0 - self.periodic_share() - self.metadata_share();
        let short_packets: f64 = others().map(|other| other.short_packets).sum();
        let as_due = (spare - short_packets * empty) / full;
        let by_rounds = spare / (full + others().count() as f64 * empty);
        let by_link = as_due.max(by_rounds).max(0.0) * in_packet as f64;

        // The buffer must hold a packet, and all that comes while that packet awaits its turn.
        let turn = |other: &StreamLoad| {
            let flush_cycles = f64::from(1 << plan.rhythm.flush_log2);
            let longest = plan.packet_cycles(other.store, 1, other.store.full_bytes);
            longest.min(empty + other.share * flush_cycles.max(full))
        };
        let wait = LATENCY_CYCLES + empty + self.metadata_cycles + others().map(turn).sum::<f64>();
        let by_buffer = own.capacity(bytes).saturating_sub(in_packet).max(1) as f64 / wait;
        let by_logic = 1.0 / own.cycles_for(id, bytes) as f64;
        by_link.min(by_buffer).min(by_logic)
    }
}
