//! How deep the buffers are, and how often packets close.

use crate::description::{Description, Link, Source, Stream};
use crate::ft245;

/// The cycles in one window of `hwtrace_timebase`.
const WINDOW_CYCLES: u64 = 16;
/// A packet with no events.
const EMPTY_PACKET_BYTES: u64 = 64;
/// Longer packets save under 2% of the link, and one flipped bit costs a whole packet.
const MAX_PACKET_BYTES: u64 = 4096;

/// The parameters of `hwtrace_stream` that size it.
pub struct Buffer {
    pub rows_log2: u32,
    pub marks_log2: u32,
    pub packet_words_log2: u32,
}

impl Buffer {
    pub fn of(stream: &Stream) -> Self {
        // At worst, each row holds nothing but the smallest event.
        let sizes = stream.sources.iter().map(Source::wire_bytes);
        let row_bytes = sizes.min().expect("a stream has a source");
        let rows = stream.buffer_bytes.div_ceil(row_bytes);
        let rows = rows.next_power_of_two().max(4 * WINDOW_CYCLES);
        // Small enough that one packet is sent while the next fills.
        let packet_bytes_log2 = (rows * row_bytes / 4).min(MAX_PACKET_BYTES).ilog2();
        // A gap ends with half of the marks free, and those must cover the buffer and a next gap.
        let marks = 2 * (stream.buffer_bytes.div_ceil(1 << packet_bytes_log2) + 2);
        Self {
            rows_log2: rows.ilog2(),
            marks_log2: marks.next_power_of_two().max(16).ilog2(),
            packet_words_log2: packet_bytes_log2 - 2,
        }
    }
}

/// Flush ticks come at the longest power of two that keeps a packet's life within `flush`. That
/// life can begin a window before the first event, and end a window after the tick.
pub fn flush_log2(description: &Description) -> u32 {
    tick_log2(description.flush_cycles.saturating_sub(2 * WINDOW_CYCLES))
}

/// Idle ticks come four to eight times a second, or as much less often as keeps idle packets to a
/// sixteenth of the link.
pub fn idle_log2(description: &Description) -> u32 {
    let byte_cycles = match description.link {
        Link::Uart { bit_cycles, .. } => 10 * bit_cycles,
        Link::Axis { .. } => 1,
        Link::Ft245Sync => description.clock_hz.div_ceil(ft245::CLOCK_HZ),
        Link::Ft245Async => ft245::Write::at(description.clock_hz).period_cycles,
    };
    let round_cycles = description.streams.len() as u64 * EMPTY_PACKET_BYTES * byte_cycles;
    tick_log2((description.clock_hz / 4).max((16 * round_cycles).next_power_of_two()))
}

fn tick_log2(cycles: u64) -> u32 {
    cycles.clamp(WINDOW_CYCLES, 1 << 26).ilog2()
}
