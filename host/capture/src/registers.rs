//! The registers of our emitter that the host can set, as `docs/wire-format.md` lists them.

/// The code of the command that sets one.
pub const SET: u8 = 7;

/// No register: three bytes of a condition's text, under their position. The device only repeats it.
pub const TEXT: u16 = 0x000;
pub const TRIGGER_MODE: u16 = 0x001;
pub const AFTER: u16 = 0x002;
pub const FILTER_MODE: u16 = 0x003;
/// Each step has two.
pub const FIRST_STEP: u16 = 0x010;
/// Each comparator and the term of its number have 16.
pub const FIRST_TRIGGER_TERM: u16 = 0x100;
pub const FIRST_FILTER_TERM: u16 = 0x200;
/// The metadata gives each lane's own.
pub const FIRST_LANE: u16 = 0x300;

pub const TEXT_BYTES: usize = 3;
/// A zero follows it.
pub const MAX_TEXT_BYTES: usize = 256 * TEXT_BYTES - 1;

/// The bits of [`TRIGGER_MODE`].
pub mod mode {
    pub const IS_LOADED: u32 = 1;
    pub const RUNS: u32 = 2;
    pub const ONCE: u32 = 4;
    pub const HAS_AFTER: u32 = 8;
    pub const AFTER_IS_ONE: u32 = 16;
    pub const IS_ENDLESS: u32 = 32;
}

/// What a lane shows. Its register has the same bits as the start of its event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    pub is_off: bool,
    pub is_masked: bool,
    pub bank: usize,
}

impl Choice {
    pub fn of(bits: u64) -> Self {
        Self {
            is_off: bits & 1 != 0,
            is_masked: bits & 2 != 0,
            bank: (bits >> 2) as usize,
        }
    }

    pub fn bits(self) -> u32 {
        u32::from(self.is_off) | u32::from(self.is_masked) << 1 | (self.bank as u32) << 2
    }
}
