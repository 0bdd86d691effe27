//! How deep the buffers are, and how often packets close.

use crate::description::{Description, Event, Link, SourceKind, Stream};
use crate::ft245;

/// The cycles in one window of `hwtrace_timebase`.
const WINDOW_CYCLES: u64 = 16;
/// A packet takes rows for this long, from the one that makes it full.
const CLOSING_CYCLES: u64 = WINDOW_CYCLES + 3;
/// A packet with no events.
pub const EMPTY_PACKET_BYTES: u64 = 64;
/// Longer packets save under 2% of the link, and one flipped bit costs a whole packet.
const MAX_PACKET_BYTES: u64 = 4096;
/// A simulation that ends takes the open packets with it, so a file gets short ones.
const FILE_FLUSH_CYCLES: u64 = 256;
const FILE_IDLE_CYCLES: u64 = 1024;

/// The shortest period that `hwtrace_control` lets the host set.
const MIN_SET_PERIOD_CYCLES: u64 = 32;
/// With fewer, a packet that closes late could fill what a history leaves free.
const MIN_HISTORY_ROWS: u64 = 256;
/// Sixteen of an iCE40's block RAMs.
const MAX_HISTORY_MARKS: u64 = 256;

/// The parameters of `hwtrace_stream` that size it.
pub struct Buffer {
    pub rows_log2: u32,
    pub marks_log2: u32,
    pub packet_words: u64,
}

impl Buffer {
    pub fn of(description: &Description, stream: &Stream) -> Self {
        // At worst, each row holds nothing but the smallest event.
        let header = stream.header();
        let sizes = stream.events().map(|event| header.wire_bytes(event));
        let row_bytes = sizes.min().expect("a stream has a source");
        let rows = stream.buffer_bytes.div_ceil(row_bytes);
        let least_rows = match stream.history {
            false => 4 * WINDOW_CYCLES,
            true => MIN_HISTORY_ROWS,
        };
        let rows = rows.next_power_of_two().max(least_rows);
        // Small enough that one packet is sent while the next fills. A history is forgotten a
        // packet at a time, and must leave room for what follows.
        let share = rows >> u8::from(stream.history);
        let full_bytes = match description.packet_bytes {
            None => 1 << (share * row_bytes / 4).min(MAX_PACKET_BYTES).ilog2(),
            Some(fixed) => {
                let room = fixed - EMPTY_PACKET_BYTES - closing_bytes(description, stream) + 4;
                room.min((share / 2 - WINDOW_CYCLES) * row_bytes)
            }
        };
        // A gap ends with half of the marks free, and those must cover the buffer and a next gap.
        let marks = 2 * (stream.buffer_bytes.div_ceil(full_bytes) + 2);
        // Events that come far apart have a packet each, and a history should hold its half
        // of the buffer even then.
        let marks = match stream.history {
            false => marks,
            true => marks.max((stream.buffer_bytes / EMPTY_PACKET_BYTES).min(MAX_HISTORY_MARKS)),
        };
        Self {
            rows_log2: rows.ilog2(),
            marks_log2: marks.next_power_of_two().max(16).ilog2(),
            packet_words: full_bytes / 4,
        }
    }
}

/// The most that can join a packet which is just short of full.
pub fn closing_bytes(description: &Description, stream: &Stream) -> u64 {
    let header = stream.header();
    let lanes = u64::from(stream.lanes());
    // A crossing can bring two rows closer together than they were made.
    let cycles = (CLOSING_CYCLES + 2 * u64::from(stream.clock.is_some())) * lanes;
    let times = move |kind, event: &Event| match (kind, event.period_cycles) {
        // Three changes of the trigger's state, and an answer to a command.
        (SourceKind::Status, _) => 4,
        (SourceKind::State, _) | (_, None) => CLOSING_CYCLES * lanes,
        // Setting a period brings a sample of its own.
        (_, Some(period)) if description.control => {
            cycles.div_ceil(period.min(MIN_SET_PERIOD_CYCLES)) + lanes
        }
        (_, Some(period)) => cycles.div_ceil(period),
    };
    let of_sources = stream.sources.iter().flat_map(|source| {
        let events = source.events.iter();
        events.map(move |event| header.wire_bytes(event) * times(source.kind, event))
    });
    of_sources.sum()
}

/// The smallest fixed size at which a packet is a quarter full before it must begin to close.
pub fn least_packet_bytes(description: &Description, stream: &Stream) -> u64 {
    (EMPTY_PACKET_BYTES + closing_bytes(description, stream) * 4 / 3).next_multiple_of(8)
}

/// Flush ticks come at the longest power of two that keeps a packet's life within `flush`. That
/// life can begin a window before the first event, and end a window after the tick.
pub fn flush_log2(description: &Description) -> u32 {
    let cycles = description.flush_cycles.saturating_sub(2 * WINDOW_CYCLES);
    match description.link {
        Link::File => tick_log2(cycles.min(FILE_FLUSH_CYCLES)),
        _ => tick_log2(cycles),
    }
}

/// Idle ticks come four to eight times a second, or as much less often as keeps idle packets to a
/// sixteenth of the link. A simulation lasts far less than a second, so there they come more often:
/// a quiet stream is known to be quiet only as far as its last packet.
pub fn idle_log2(description: &Description) -> u32 {
    let byte_cycles = byte_cycles(description).ceil() as u64;
    let packet_bytes = description.packet_bytes.unwrap_or(EMPTY_PACKET_BYTES);
    let round_cycles = description.streams.len() as u64 * packet_bytes * byte_cycles;
    let cycles = match description.link {
        Link::File => FILE_IDLE_CYCLES,
        _ => description.clock_hz / 4,
    };
    tick_log2(cycles.max((16 * round_cycles).next_power_of_two()))
}

/// For how long a byte holds the link, if the far end keeps up.
pub fn byte_cycles(description: &Description) -> f64 {
    match description.link {
        Link::Uart { bit_cycles, .. } => 10.0 * bit_cycles as f64,
        Link::Axis { .. } | Link::File => 8.0 / f64::from(description.link.beat_bits()),
        Link::Ft245Sync => (description.clock_hz as f64 / ft245::CLOCK_HZ as f64).max(1.0),
        Link::Ft245Async => ft245::Write::at(description.clock_hz).period_cycles as f64,
    }
}

fn tick_log2(cycles: u64) -> u32 {
    cycles.clamp(WINDOW_CYCLES, 1 << 26).ilog2()
}
