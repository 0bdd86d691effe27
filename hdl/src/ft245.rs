//! The times of the FT232H's and FT2232H's 245 FIFO modes, in cycles.

/// The chip's own clock in synchronous mode.
pub const CLOCK_HZ: u64 = 60_000_000;
/// How long before its edge the chip needs its inputs, and how long after it its outputs may come.
pub const SYNC_SETUP_NS: f64 = 7.5;
pub const SYNC_DELAY_NS: f64 = 9.0;

// From the data sheets' table of the asynchronous write.
const DATA_SETUP_NS: u64 = 5;
const DATA_HOLD_NS: u64 = 5;
const WR_PULSE_NS: u64 = 30;
/// The longest from the fall of WR# until TXE# rises.
const TXE_DELAY_NS: u64 = 14;
/// How long TXE# then stays high, at the least.
const TXE_HIGH_NS: u64 = 49;
// From the table of the asynchronous read.
const RD_PULSE_NS: u64 = 30;
/// The longest from an edge of RD# until the data and RXF# have followed it.
const RD_DELAY_NS: u64 = 14;
/// Allowed for the skew between two of the FPGA's outputs.
const SKEW_NS: u64 = 5;
/// Allowed for the way out through the FPGA's pins and the board, and back.
const ROUND_TRIP_NS: u64 = 20;
const SYNCHRONIZER_CYCLES: u64 = 2;

const SIWU_PULSE_NS: u64 = 250;
/// Well under the latency timer, and still at most 2000 short USB transfers a second.
const SIWU_QUIET_NS: u64 = 500_000;

fn cycles(nanoseconds: u64, clock_hz: u64) -> u64 {
    (nanoseconds * clock_hz).div_ceil(1_000_000_000)
}

/// The parameters of `hwtrace_ft245_siwu`.
pub struct Siwu {
    pub quiet_cycles: u64,
    pub pulse_cycles: u64,
}

impl Siwu {
    pub fn at(clock_hz: u64) -> Self {
        Self {
            quiet_cycles: cycles(SIWU_QUIET_NS, clock_hz),
            pulse_cycles: cycles(SIWU_PULSE_NS + SKEW_NS, clock_hz),
        }
    }
}

/// The parts of one asynchronous read.
pub struct Read {
    pub setup_cycles: u64,
    pub strobe_cycles: u64,
    pub recovery_cycles: u64,
}

impl Read {
    pub fn at(clock_hz: u64) -> Self {
        let answer_cycles = cycles(RD_DELAY_NS + ROUND_TRIP_NS, clock_hz);
        Self {
            setup_cycles: cycles(SKEW_NS, clock_hz),
            strobe_cycles: cycles(RD_PULSE_NS + SKEW_NS, clock_hz).max(answer_cycles),
            recovery_cycles: answer_cycles + SYNCHRONIZER_CYCLES,
        }
    }
}

/// The parts of one asynchronous write.
pub struct Write {
    pub setup_cycles: u64,
    pub strobe_cycles: u64,
    pub recovery_cycles: u64,
    /// From one write to the next, with a chip that has room.
    pub period_cycles: u64,
}

impl Write {
    pub fn at(clock_hz: u64) -> Self {
        let setup_cycles = cycles(DATA_SETUP_NS + SKEW_NS, clock_hz);
        let strobe_cycles = cycles(WR_PULSE_NS + SKEW_NS, clock_hz);
        let seen_after = |nanoseconds| cycles(nanoseconds, clock_hz) + SYNCHRONIZER_CYCLES;
        let recovery_cycles = seen_after(TXE_DELAY_NS + ROUND_TRIP_NS)
            .saturating_sub(strobe_cycles)
            .max(cycles(DATA_HOLD_NS + SKEW_NS, clock_hz));
        let until_room = seen_after(TXE_DELAY_NS + TXE_HIGH_NS);
        Self {
            setup_cycles,
            strobe_cycles,
            recovery_cycles,
            period_cycles: setup_cycles + until_room.max(strobe_cycles + recovery_cycles),
        }
    }
}
