//! How often packets close, and how late another clock's stamps are. Times are in cycles of `clk`.

use super::wire::Wire;
use crate::description::{Description, Link, OwnClock};
use crate::ft245;

/// The cycles in one window of `hwtrace_timebase`.
pub const WINDOW_CYCLES: u64 = 16;
/// A simulation lasts far less than a second, and a quiet stream is known to be quiet only as far as
/// its last packet.
const FILE_IDLE_CYCLES: u64 = 1024;

pub struct Rhythm {
    /// For how long a byte holds the link, if the far end keeps up.
    pub byte_cycles: f64,
    /// Flush ticks come at the longest power of two that keeps a packet's life within `flush`. That
    /// life can begin a window before the first event, and end a window after the tick.
    pub flush_log2: u32,
    /// Idle ticks come four to eight times a second, or as much less often as keeps idle packets to a
    /// sixteenth of the link.
    pub idle_log2: u32,
}

/// How much of Ethernet's time the longest datagrams fill, beside their headers and gaps.
const DATAGRAM_SHARE: f64 = 1472.0 / 1538.0;

impl Rhythm {
    pub fn of(description: &Description, wire: &Wire) -> Self {
        let clock_hz = description.clock_hz;
        let byte_cycles = match description.link {
            Link::Uart { bit_cycles, .. } => 10.0 * bit_cycles as f64,
            Link::Axis { width_bits } => 8.0 / f64::from(width_bits),
            Link::Ft245Sync => (clock_hz as f64 / ft245::CLOCK_HZ as f64).max(1.0),
            Link::Ft245Async => ft245::Write::at(clock_hz).period_cycles as f64,
            Link::Jtag { tck_hz, .. } => (8.0 * clock_hz as f64 / tck_hz as f64).max(1.0),
            Link::Ethernet { phy, .. } => {
                let bytes_per_second = phy.clock_hz() * u64::from(phy.bits()) / 8;
                (clock_hz as f64 / (DATAGRAM_SHARE * bytes_per_second as f64)).max(1.0)
            }
            Link::File => 0.0,
        };
        let packet_bytes = description
            .packet
            .fixed()
            .unwrap_or(wire.empty_packet_bytes());
        let round_cycles =
            description.streams.len() as u64 * packet_bytes * byte_cycles.ceil() as u64;
        let idle_cycles = match description.link {
            Link::File => FILE_IDLE_CYCLES,
            _ => (clock_hz / 4).max((16 * round_cycles).next_power_of_two()),
        };
        Self {
            byte_cycles,
            flush_log2: tick_log2(description.flush_cycles.saturating_sub(2 * WINDOW_CYCLES)),
            idle_log2: tick_log2(idle_cycles),
        }
    }
}

fn tick_log2(cycles: u64) -> u32 {
    cycles.clamp(WINDOW_CYCLES, 1 << 26).ilog2()
}

/// The least and the most by which a stamp is later than its event on `clock`.
pub fn late_ns(description: &Description, clock: OwnClock) -> [u64; 2] {
    // In cycles of that clock, and then of `clk`. A file's events do not cross.
    let [least, most] = match description.link {
        Link::File => [(0, 0), (0, 1)],
        _ => [(1, 2), (clock.lanes, 4)],
    };
    let (own_hz, top_hz) = (u128::from(clock.hz), u128::from(description.clock_hz));
    let scaled = |(own, top): (u32, u32)| {
        1_000_000_000 * (u128::from(own) * top_hz + u128::from(top) * own_hz)
    };
    let divisor = own_hz * top_hz;
    [scaled(least) / divisor, scaled(most).div_ceil(divisor)].map(|ns| ns as u64)
}
