//! Where an emitter's counts start. The build script shares this file.

/// The values of an emitter's `*_AT_RESET` parameters.
#[derive(Clone, Copy, Debug)]
pub struct AtReset {
    /// The number of the first cycle.
    pub cycle: u64,
    /// Each stream's first `packet_seq_num`.
    pub sequence: u32,
    /// Each stream's first `events_discarded`.
    pub discarded: u64,
    /// What each counter starts from.
    pub total: u64,
}

impl AtReset {
    /// As in real use.
    pub const ZERO: Self = Self {
        cycle: 0,
        sequence: 0,
        discarded: 0,
        total: 0,
    };

    /// Every count a little short of 2^32.
    pub const NEAR_WRAP: Self = Self {
        cycle: (1 << 32) - 400_000,
        sequence: u32::MAX - 5,
        discarded: (1 << 32) - 100,
        total: (1 << 32) - 1_000_000,
    };
}
