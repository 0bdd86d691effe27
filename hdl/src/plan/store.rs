//! A stream's queues, and when its packets are full. `hwtrace_store` shows the three structures.

use super::memory::{Blocks, Memory};
use super::rhythm::WINDOW_CYCLES;
use super::wire::{CLOSING_CYCLES, MAX_FULL_BYTES, PREFIX_BYTES, Wire};
use crate::description::{Cadence, Description, Event, Net, PacketSize, Stream};

/// The widest payload that rides in a row's slot.
const MAX_RIDER_BITS: u32 = 32;
/// Rows with slots have this many places, which is the least that an iCE40's RAM has.
const SLOTTED_ROWS_LOG2: u32 = 8;
/// A queue that cannot make its input wait keeps so many places for what is on its way.
const RESERVED_PLACES: u64 = 8;
/// With fewer, a packet that closes late could fill what a history leaves free.
const MIN_HISTORY_ROWS: u64 = 256;
/// Sixteen of an iCE40's block RAMs.
const MAX_HISTORY_MARKS: u64 = 256;
/// From one event that does not ride until its source can take the next, on an idle stream.
const TURN_CYCLES: u64 = 7;

/// The parameters of `hwtrace_stream`.
#[derive(Clone)]
pub struct Store {
    /// Without them, a row holds every source.
    pub slots: Option<Slots>,
    pub rows_log2: Option<u32>,
    pub beats_log2: Option<u32>,
    pub marks_log2: u32,
    /// A packet begins to close at so many bytes of events,
    pub full_bytes: u64,
    /// or, without a queue of beats, so many rows.
    pub full_rows: u64,
    /// The most that joins it meanwhile.
    pub closing_bytes: u64,
    wire: Wire,
}

#[derive(Clone)]
pub struct Slots {
    pub count: u32,
    pub bits: u32,
    /// Of all together, without those that are always zero.
    pub used_bits: u32,
    /// Whether a row has a register after the RAM. That costs up to two cycles, and suits a faster clock.
    pub is_staged: bool,
    /// For each of the stream's events, whether it may ride in one.
    pub riders: Vec<bool>,
}

impl Store {
    /// The smallest structure that keeps what the description asks for.
    pub fn of(description: &Description, wire: &Wire, stream: &Stream) -> Self {
        let sizing = Sizing {
            description,
            wire,
            stream,
        };
        // Rows that hold every one of such a source's events would be mostly empty.
        let has_many = stream.sources.iter().any(|it| it.at_once.is_some());
        let is_fewer = |&count: &u32| (count as usize) < stream.events().count();
        if has_many || stream.at_once.as_ref().is_some_and(is_fewer) {
            return sizing.in_turn(stream.at_once, stream.buffer_bytes);
        }
        let rows = sizing.whole_rows();
        let is_smaller = |other: &Self| other.blocks(stream).ice40 + 1 < rows.blocks(stream).ice40;
        let samples = || sizing.samples_in_turn(&rows).filter(is_smaller);
        sizing.lone_source(&rows).or_else(samples).unwrap_or(rows)
    }

    /// How many events of `bytes` make a packet full, if they come one at a time.
    pub fn in_packet(&self, bytes: u64) -> u64 {
        let count = self.full_bytes.div_ceil(bytes);
        self.beats_log2.map_or(count.min(self.full_rows), |_| count)
    }

    /// How many events of `bytes` fit before the queues or the marks run out. One mark is the open
    /// packet's, and one may have gone to a packet that was flushed.
    pub fn capacity(&self, bytes: u64) -> u64 {
        let reserved = if self.rows_log2.is_some() {
            0
        } else {
            RESERVED_PLACES
        };
        let in_queue = match (self.beats_log2, self.rows_log2) {
            (Some(log2), _) => ((1 << log2) - reserved) * self.wire.beat_bytes() / bytes,
            (None, log2) => 1 << log2.unwrap_or(0),
        };
        in_queue.min(self.in_packet(bytes) * ((1 << self.marks_log2) - 2))
    }

    /// How many cycles the stream needs for each event of `bytes`, apart from a burst.
    pub fn cycles_for(&self, index: usize, bytes: u64) -> u64 {
        let beats = self
            .rows_log2
            .map_or(1, |_| bytes.div_ceil(self.wire.beat_bytes()));
        if self.waits(index) {
            let is_staged = self.slots.as_ref().is_some_and(|it| it.is_staged);
            beats.max(TURN_CYCLES + 2 * u64::from(is_staged))
        } else {
            beats
        }
    }

    /// Whether the event `index` always waits in its source's register.
    pub fn waits(&self, index: usize) -> bool {
        self.slots
            .as_ref()
            .is_some_and(|slots| !slots.riders[index])
    }

    /// How many of the event `index`, of `bytes`, an empty store takes as fast as it takes them at all.
    pub fn burst(&self, index: usize, bytes: u64) -> u64 {
        let capacity = self.capacity(bytes);
        match (&self.slots, self.cycles_for(index, bytes)) {
            (Some(_), cycles @ 2..) if !self.waits(index) => {
                let rows = (1 << SLOTTED_ROWS_LOG2) - RESERVED_PLACES;
                // Rows leave while others come.
                let by_rows = rows * cycles / (cycles - 1);
                by_rows.min(capacity * cycles)
            }
            _ => capacity,
        }
    }

    /// Its memories, each with what it holds.
    pub fn memories(&self, stream: &Stream) -> Vec<(&'static str, Memory)> {
        let places = stream.places().count() as u32;
        let carried_bits = match &self.slots {
            Some(slots) => 1 + slots.used_bits,
            None => stream.places().map(Event::payload_bits).sum(),
        };
        let flags = 1
            + u32::from(self.wire.beat_bits > 8)
            + if places > 1 || self.slots.is_some() {
                places
            } else {
                0
            };
        let row_bits = flags + self.wire.stamp_bits()[1] + carried_bits;
        let last_log2 = self.beats_log2.or(self.rows_log2).unwrap_or(0);
        let memories = [
            self.rows_log2
                .map(|log2| ("rows", Memory::ram(log2, row_bits))),
            self.beats_log2
                .map(|log2| ("beats", Memory::ram(log2, self.wire.beat_bits))),
            Some(("marks", Memory::ram(self.marks_log2 + 4, 16))),
            stream
                .history
                .then(|| ("history", Memory::ram(self.marks_log2, last_log2))),
        ];
        memories.into_iter().flatten().collect()
    }

    pub fn blocks(&self, stream: &Stream) -> Blocks {
        self.memories(stream)
            .into_iter()
            .map(|(_, memory)| memory)
            .sum()
    }
}

struct Sizing<'a> {
    description: &'a Description,
    wire: &'a Wire,
    stream: &'a Stream,
}

impl Sizing<'_> {
    /// Where a row holds every source, `buffer` counts an event as a 32-bit header and its fields, in
    /// whole words. Descriptions rely on the number of rows that this gives.
    fn nominal_bytes(event: &Event) -> u64 {
        u64::from(4 + 4 * event.field_bits().div_ceil(32))
    }

    fn whole_rows(&self) -> Store {
        let stream = self.stream;
        // At worst, each row holds nothing but the smallest event.
        let row_bytes = stream.events().map(Self::nominal_bytes).min().unwrap_or(4);
        let least_rows = match stream.history || stream.at_once.is_some() {
            false => 4 * WINDOW_CYCLES,
            true => MIN_HISTORY_ROWS,
        };
        let rows = stream.buffer_bytes.div_ceil(row_bytes);
        let rows = rows.next_power_of_two().max(least_rows);
        // Small enough that one packet is sent while the next fills. A history loses its oldest
        // packet whole, and must leave room for what follows.
        let share = rows >> u8::from(stream.history);
        let full_rows = match self.description.packet {
            PacketSize::Fixed(_) => share / 2 - WINDOW_CYCLES,
            _ => share / 4,
        };
        let closing_bytes = self.wire.closing_bytes(self.description, stream);
        let full_bytes = self.full_bytes(full_rows * row_bytes, closing_bytes);
        Store {
            slots: None,
            rows_log2: Some(rows.ilog2()),
            beats_log2: None,
            marks_log2: self.marks_log2(stream.buffer_bytes, full_bytes),
            full_bytes,
            full_rows: full_rows.min(full_bytes),
            closing_bytes,
            wire: *self.wire,
        }
    }

    /// On a wide link, a lone source whose event fits in a beat needs no rows.
    fn lone_source(&self, rows: &Store) -> Option<Store> {
        let [event] = Vec::from_iter(self.stream.places())[..] else {
            return None;
        };
        let beat_bits = self.wire.beat_bits;
        (beat_bits >= 64 && 32 + event.payload_bits() <= beat_bits).then(|| {
            // Each packet may end with a beat that is nearly empty.
            let spare_beats = RESERVED_PLACES + (1 << rows.marks_log2);
            let bytes = self.bytes_in(rows, 0) + spare_beats * self.wire.beat_bytes();
            self.with_beats(bytes.max(self.stream.buffer_bytes), rows.closing_bytes)
        })
    }

    /// Samples lose nothing by waiting their turn, if all have had it long before the next come.
    fn samples_in_turn(&self, rows: &Store) -> Option<Store> {
        let stream = self.stream;
        let turns = |event| TURN_CYCLES + self.wire.event_bytes(event);
        let round_cycles: u64 = stream.events().map(turns).sum();
        let is_rare = |event: &Event| match event.cadence {
            Cadence::Sample { period: cycles } | Cadence::Spaced { cycles } => {
                cycles > 4 * round_cycles
            }
            _ => false,
        };
        let has_fixed_periods = !self.description.control && stream.clock.is_none();
        (has_fixed_periods && stream.events().all(is_rare)).then(|| {
            self.in_turn(
                Some(1),
                self.bytes_in(rows, PREFIX_BYTES).max(stream.buffer_bytes),
            )
        })
    }

    /// The most bytes of events that `rows` keeps, if each row has so many more for a long header.
    fn bytes_in(&self, rows: &Store, prefix_bytes: u64) -> u64 {
        let events = self
            .stream
            .places()
            .map(|event| self.wire.event_bytes(event));
        let by_rows = (prefix_bytes + events.sum::<u64>()) << rows.rows_log2.unwrap_or(0);
        by_rows.min((rows.full_bytes + rows.closing_bytes) << rows.marks_log2)
    }

    /// Without `at_once`, there are slots for all that can come in any cycle, however wide.
    fn in_turn(&self, at_once: Option<u32>, buffer_bytes: u64) -> Store {
        let (stream, wire) = (self.stream, self.wire);
        let (mut riders, mut most) = (Vec::new(), 0);
        for source in &stream.sources {
            let rides = |(index, event): (usize, &Event)| {
                let is_rare = matches!(
                    event.cadence,
                    Cadence::Sample { .. } | Cadence::Spaced { .. }
                );
                // A source that must know whether its event is kept cannot leave that to the others.
                let asks =
                    source.hears(&Net::Room(index)) || index == 0 && source.hears(&Net::Accepting);
                !asks && (event.payload_bits() <= MAX_RIDER_BITS || at_once.is_none() && !is_rare)
            };
            let own = Vec::from_iter(source.events.iter().enumerate().map(rides));
            let count = own.iter().filter(|&&rides| rides).count() as u32;
            most += source.at_once.map_or(count, |at_once| at_once.min(count));
            riders.extend(own);
        }
        let riding = stream.events().zip(&riders).filter(|(_, rides)| **rides);
        let riding = Vec::from_iter(riding.map(|(event, _)| event));
        let count = (at_once.map_or(most, |it| it.min(most)) * stream.lanes()).max(1);
        // No rider takes a slot that lies beyond its own place among them.
        let widths = Vec::from_iter(riding.iter().map(|event| event.payload_bits()));
        let widths = widths.repeat(stream.lanes() as usize);
        let width = |slot| widths.iter().copied().skip(slot).fold(1, u32::max);
        let slots = Slots {
            count,
            bits: width(0),
            used_bits: (0..count as usize).map(width).sum(),
            is_staged: stream.sources.iter().any(|it| it.at_once.is_some()),
            riders,
        };

        // While a packet closes, the slots and the registers may fill, and some registers empty.
        let bytes = |event: &Event| wire.event_bytes(event);
        let slot_bytes = riding.iter().map(|event| bytes(event)).max().unwrap_or(0);
        let in_cycle = u64::from(slots.count) * slot_bytes + wire.beat_bytes();
        let widest = stream.events().map(bytes).max().unwrap_or(0);
        let held: u64 = stream.places().map(bytes).sum();
        let closing_bytes = (PREFIX_BYTES + held + widest + CLOSING_CYCLES * in_cycle)
            .min(wire.closing_bytes(self.description, stream));

        // On a wide link a burst does not stay in the rows, so the beats must hold it.
        let burst_bytes = match wire.beat_bits {
            8 => 0,
            _ => slot_bytes << SLOTTED_ROWS_LOG2,
        };
        Store {
            slots: Some(slots),
            rows_log2: Some(SLOTTED_ROWS_LOG2),
            ..self.with_beats(buffer_bytes.max(burst_bytes), closing_bytes)
        }
    }

    /// One with no rows, whose beats hold at least `bytes`.
    fn with_beats(&self, bytes: u64, closing_bytes: u64) -> Store {
        let (history, beat_bytes) = (self.stream.history, self.wire.beat_bytes());
        let least_bytes = match history {
            false => (64 * beat_bytes).max(512),
            // The longest packet must fit beside the half that is kept.
            true => (MIN_HISTORY_ROWS * beat_bytes)
                .max(4 * closing_bytes)
                .max(2048),
        };
        let bytes = bytes.max(least_bytes).next_power_of_two();
        let share = bytes >> u8::from(history);
        let wish = match self.description.packet {
            PacketSize::Fixed(_) if !history => share / 2,
            _ => share / 4,
        };
        let full_bytes = self.full_bytes(wish.max(256), closing_bytes);
        Store {
            slots: None,
            rows_log2: None,
            beats_log2: Some((bytes / beat_bytes).ilog2()),
            marks_log2: self.marks_log2(bytes, full_bytes),
            full_bytes,
            full_rows: 0,
            closing_bytes,
            wire: *self.wire,
        }
    }

    /// As near to `wish` as the link's packets allow.
    fn full_bytes(&self, wish: u64, closing_bytes: u64) -> u64 {
        let (packet, unit_bytes) = (self.description.packet, u64::from(self.wire.unit_bits / 8));
        let wish = match packet {
            PacketSize::Fixed(_) => wish,
            _ => 1 << wish.min(MAX_FULL_BYTES).ilog2(),
        };
        let taken = self.wire.empty_packet_bytes() + closing_bytes - unit_bytes;
        let room = packet
            .limit()
            .map_or(wish, |limit| limit.saturating_sub(taken));
        wish.min(room).max(unit_bytes)
    }

    fn marks_log2(&self, buffer_bytes: u64, full_bytes: u64) -> u32 {
        // A gap ends with half of the marks free, and those must cover the buffer and a next gap.
        let marks = 2 * (buffer_bytes.div_ceil(full_bytes) + 2);
        // Events that come far apart have a packet each, and a history should hold its half
        // of the buffer even then. They never do beside a source with a short period.
        let silence_cycles = 1 << (self.wire.stamp_bits()[1] - 2);
        let own_hz = self.description.hz_of(self.stream) as f64;
        let is_short = |period| {
            period as f64 * self.description.clock_hz as f64 / own_hz < f64::from(silence_cycles)
        };
        let is_never_silent = self
            .stream
            .events()
            .filter_map(Event::period_cycles)
            .any(is_short);
        let marks = match self.stream.history && !is_never_silent {
            false => marks,
            true => marks.max((buffer_bytes / 64).min(MAX_HISTORY_MARKS)),
        };
        marks.next_power_of_two().max(16).ilog2()
    }
}
