//! The layout of packets and events, which is as short as the link allows.

use crate::description::{Cadence, Description, Event, Link, Stream};

/// A packet takes rows for this long, from the one that makes it full.
pub const CLOSING_CYCLES: u64 = 21;
/// Longer packets save under 2% of the link, and one flipped bit costs a whole packet.
pub const MAX_FULL_BYTES: u64 = 4096;
/// The shortest period that `hwtrace_control` lets the host set.
const MIN_SET_PERIOD_CYCLES: u64 = 32;
/// A stream's own clock may be so many times as fast as described, and still only lose events.
const MAX_CLOCK_ERROR: u64 = 16;
/// What a long header has more than a short one.
pub const PREFIX_BYTES: u64 = 2;
const TRAILER_BYTES: u64 = 4;

#[derive(Clone, Copy)]
pub struct Wire {
    pub beat_bits: u32,
    /// Each event begins at a multiple of this.
    pub unit_bits: u32,
    pub id_bits: u32,
    pub envelope: Envelope,
}

/// What precedes a packet's events. The value is its length in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Envelope {
    /// The stream's id and the sizes have 16 bits, so a packet is under 8 KiB.
    Short = 54,
    /// They have 32.
    Plain = 60,
    /// The same, padded to whole beats of 64 or 128 bits.
    Padded = 64,
}

impl Wire {
    pub fn of(description: &Description) -> Self {
        let beat_bits = description.link.beat_bits();
        let kinds = description.streams.iter().map(|s| s.events().count());
        let mut wire = Self {
            beat_bits,
            unit_bits: match description.link {
                Link::File => 32,
                _ => beat_bits.min(16),
            },
            id_bits: kinds.fold(16, usize::max).next_power_of_two().ilog2(),
            envelope: Envelope::Short,
        };
        let is_short = |stream| {
            wire.packet_bytes(MAX_FULL_BYTES + wire.closing_bytes(description, stream)) < 1 << 13
        };
        let is_short =
            description.packet.fixed().is_none() && description.streams.iter().all(is_short);
        wire.envelope = match beat_bits {
            8 if is_short => Envelope::Short,
            8 | 32 => Envelope::Plain,
            _ => Envelope::Padded,
        };
        wire
    }

    pub fn beat_bytes(&self) -> u64 {
        u64::from(self.beat_bits / 8)
    }

    /// The bits of time in a short header and in a long one.
    pub fn stamp_bits(&self) -> [u32; 2] {
        [15 - self.id_bits, 31 - self.id_bits]
    }

    /// With the short header, and its padding.
    pub fn event_bytes(&self, event: &Event) -> u64 {
        u64::from((16 + event.payload_bits()).next_multiple_of(self.unit_bits) / 8)
    }

    /// The same for an event that comes evenly, so many times a cycle. A header may be long once the
    /// stream has been silent for half the range of a short one.
    pub fn event_bytes_at(&self, event: &Event, per_cycle: f64) -> u64 {
        let is_far = per_cycle * f64::from(1 << (self.stamp_bits()[0] - 1)) < 1.0;
        self.event_bytes(event) + if is_far { PREFIX_BYTES } else { 0 }
    }

    pub fn empty_packet_bytes(&self) -> u64 {
        self.packet_bytes(0)
    }

    /// Before any padding to a fixed size. On a wide link the trailer has a beat of its own.
    pub fn packet_bytes(&self, event_bytes: u64) -> u64 {
        let beat_bytes = self.beat_bytes();
        self.envelope as u64
            + event_bytes.next_multiple_of(beat_bytes)
            + beat_bytes.max(TRAILER_BYTES)
    }

    /// The cycles that the packetizer spends on an empty packet, with so many `streams` to look at.
    pub fn building_cycles(&self, streams: usize) -> u64 {
        let own = match self.beat_bits {
            8 => self.envelope as u64 + 10,
            _ => self.envelope as u64 / 2 + 6,
        };
        own + 3 * (streams as u64 - 1)
    }

    /// The most that can join a packet which is just short of full, if the stream takes all it gets.
    pub fn closing_bytes(&self, description: &Description, stream: &Stream) -> u64 {
        let lanes = u64::from(stream.lanes());
        // A crossing can bring two rows closer together than they were made.
        let cycles = (CLOSING_CYCLES + 2 * u64::from(stream.clock.is_some())) * lanes;
        let haste = stream.clock.map_or(1, |_| MAX_CLOCK_ERROR);
        let samples = |period| (haste * cycles).div_ceil(period).min(cycles);
        let times = |event: &Event| match event.cadence {
            // Three changes of the trigger's state, and an answer to a command.
            _ if stream.is_status => 4,
            // Setting a period brings a sample of its own.
            Cadence::Sample { period } if description.control => {
                samples(period).max(cycles.div_ceil(MIN_SET_PERIOD_CYCLES)) + lanes
            }
            Cadence::Sample { period } | Cadence::Spaced { cycles: period } => samples(period),
            _ => CLOSING_CYCLES * lanes,
        };
        let events = stream
            .events()
            .map(|event| self.event_bytes(event) * times(event));
        PREFIX_BYTES + events.sum::<u64>()
    }
}
