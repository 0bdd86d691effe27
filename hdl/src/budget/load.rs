//! How the link's time is shared. Times are in cycles of `clk`, and rates are per cycle.

use crate::description::{Description, Event, Stream};
use crate::sizing::{self, Buffer, EMPTY_PACKET_BYTES};

/// From the event that fills a packet until the packet's first event leaves the buffer, on an
/// idle link that takes a word a cycle.
const LATENCY_CYCLES: f64 = 56.0;

/// What the link carries whatever the design does.
pub struct Load<'a> {
    description: &'a Description,
    streams: Vec<StreamLoad>,
    /// The time that one announcement takes.
    metadata_cycles: f64,
}

struct StreamLoad {
    buffer: Buffer,
    /// The part of the link that its samples take in full packets.
    share: f64,
    /// The packets that it closes early, to flush them or to show that it is alive.
    short_packets: f64,
}

impl<'a> Load<'a> {
    pub fn of(description: &'a Description, metadata_bytes: u64) -> Self {
        let ticks = |log2: u32| 0.5_f64.powi(log2 as i32);
        let stream_load = |stream: &Stream| {
            let events = stream.events();
            let samples = events.filter_map(|event| samples_per_cycle(description, stream, event));
            let flushes = ticks(sizing::flush_log2(description)).min(samples.sum());
            let shares = stream.events();
            let shares = shares.map(|event| periodic_share(description, stream, event));
            StreamLoad {
                buffer: Buffer::of(description, stream),
                share: shares.fold(0.0, |sum, share| sum + share),
                short_packets: flushes + ticks(sizing::idle_log2(description)),
            }
        };
        let padded = metadata_bytes.next_multiple_of(description.packet_bytes.unwrap_or(1));
        let sent_bytes = if description.announces() { padded } else { 0 };
        Self {
            description,
            streams: description.streams.iter().map(stream_load).collect(),
            metadata_cycles: sent_bytes as f64 * sizing::byte_cycles(description),
        }
    }

    pub fn periodic_share(&self) -> f64 {
        self.streams.iter().map(|stream| stream.share).sum()
    }

    pub fn metadata_share(&self) -> f64 {
        let period = self.description.announce_cycles.unwrap_or(1);
        self.metadata_cycles / period as f64
    }

    /// The longest that an event waits for a link that is always ready: for its packet to close,
    /// and then for a buffer of packets that each await every other stream's turn.
    pub fn longest_wait_cycles(&self) -> f64 {
        let description = self.description;
        let turn = |(stream, load): (&Stream, &StreamLoad)| {
            let bytes = 4 * load.buffer.packet_words + sizing::closing_bytes(description, stream);
            packet_cycles(description, bytes)
        };
        let round: f64 = description
            .streams
            .iter()
            .zip(&self.streams)
            .map(turn)
            .sum();
        let marks = self.streams.iter().map(|load| 1 << load.buffer.marks_log2);
        let closing = f64::from(1 << sizing::flush_log2(description)) + LATENCY_CYCLES;
        closing + self.metadata_cycles + round * f64::from(marks.max().unwrap_or(0))
    }

    /// How often stream `index` can take an event of `bytes`, evenly spaced, and drop none.
    pub fn sustained_per_cycle(&self, index: usize, bytes: u64) -> f64 {
        let own = &self.streams[index].buffer;
        let in_packet = (4 * own.packet_words).div_ceil(bytes);
        let full = packet_cycles(self.description, in_packet * bytes);
        let empty = packet_cycles(self.description, 0);
        let others = [&self.streams[..index], &self.streams[index + 1..]];
        let others = || others.into_iter().flatten();

        // The other streams' short packets come as they fall due, but once a round at most.
        let spare = 1.0 - self.periodic_share() - self.metadata_share();
        let short_packets: f64 = others().map(|other| other.short_packets).sum();
        let as_due = (spare - short_packets * empty) / full;
        let by_rounds = spare / (full + others().count() as f64 * empty);
        let by_link = as_due.max(by_rounds).max(0.0) * in_packet as f64;

        // The buffer must hold a packet, and all that comes while that packet awaits its turn.
        let turn = |other: &StreamLoad| {
            let flush_cycles = f64::from(1 << sizing::flush_log2(self.description));
            let longest = packet_cycles(self.description, 4 * other.buffer.packet_words);
            longest.min(empty + other.share * flush_cycles.max(full))
        };
        let wait = LATENCY_CYCLES + empty + self.metadata_cycles + others().map(turn).sum::<f64>();
        let by_buffer = (super::burst(own, bytes) - in_packet) as f64 / wait;
        by_link.min(by_buffer)
    }
}

/// How often `event` comes whatever the design does, if it does.
pub fn samples_per_cycle(description: &Description, stream: &Stream, event: &Event) -> Option<f64> {
    let own_hz = stream.clock.map_or(description.clock_hz, |clock| clock.hz);
    Some(own_hz as f64 / description.clock_hz as f64 / event.period_cycles? as f64)
}

/// The least part of the link that the samples of `event` take, which is in full packets.
pub fn periodic_share(description: &Description, stream: &Stream, event: &Event) -> f64 {
    let Some(rate) = samples_per_cycle(description, stream, event) else {
        return 0.0;
    };
    let bytes = stream.header().wire_bytes(event);
    let in_packet = (4 * Buffer::of(description, stream).packet_words).div_ceil(bytes);
    rate * packet_cycles(description, in_packet * bytes) / in_packet as f64
}

/// For how long a packet with `event_bytes` of events holds the link.
fn packet_cycles(description: &Description, event_bytes: u64) -> f64 {
    let unpadded = EMPTY_PACKET_BYTES + event_bytes;
    let padding = description
        .packet_bytes
        .unwrap_or(0)
        .saturating_sub(unpadded);
    let byte_cycles = sizing::byte_cycles(description);
    // A stream builds its header 16 bits at a time, which a fast link must await.
    let least_around = match description.link.beat_bits() {
        8 => 80.0,
        _ => 35.0,
    };
    let around = (EMPTY_PACKET_BYTES as f64 * byte_cycles).max(least_around);
    around + (event_bytes + padding) as f64 * byte_cycles
}
