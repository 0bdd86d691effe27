//! Commands as they go on the wire, which `docs/wire-format.md` specifies.

use std::ops::RangeInclusive;

use crate::registers;

/// What a period may be set to.
pub(super) const PERIOD_CYCLES: RangeInclusive<u32> = 32..=u32::MAX;

/// The number that stands for all sources.
pub(super) const EVERY_SOURCE: u16 = 0;

/// The key of the one command that any emitter takes.
pub(super) const NO_KEY: u32 = 0;

// SLIP's special bytes (RFC 1055).
const END: u8 = 0xC0;
const ESC: u8 = 0xDB;
const ESC_END: u8 = 0xDC;
const ESC_ESC: u8 = 0xDD;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Code {
    Announce = 0,
    Enable = 1,
    Disable = 2,
    Period = 3,
    Flush = 4,
    Arm = 5,
    Fire = 6,
    /// Its `source` is a register's address.
    Set = registers::SET as isize,
}

impl Code {
    pub fn of(number: i128) -> Option<Self> {
        use Code::{Announce, Arm, Disable, Enable, Fire, Flush, Period, Set};
        let all = [Announce, Enable, Disable, Period, Flush, Arm, Fire, Set];
        all.into_iter().find(|&code| code as i128 == number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Command {
    pub code: Code,
    pub source: u16,
    pub value: u32,
}

impl Command {
    /// Changes nothing that lasts, and has the trigger say its state.
    pub const PROBE: Self = Self::to_all(Code::Flush, 0);

    pub const fn to_all(code: Code, value: u32) -> Self {
        Self {
            code,
            source: EVERY_SOURCE,
            value,
        }
    }

    /// Whether it is part of a condition that is stopped meanwhile, so that its order does not matter.
    pub fn is_unordered(&self) -> bool {
        let starts_or_stops =
            [registers::TRIGGER_MODE, registers::FILTER_MODE].contains(&self.source);
        self.code == Code::Set && self.source < registers::FIRST_LANE && !starts_or_stops
    }

    /// The bytes that only the design with this `key` obeys.
    pub fn frame(self, key: u32) -> Vec<u8> {
        let mut plain = vec![self.code as u8];
        plain.extend(self.source.to_le_bytes());
        plain.extend(self.value.to_le_bytes());
        plain.extend((crc32fast::hash(&plain) ^ key).to_le_bytes());

        let mut frame = vec![END];
        for byte in plain {
            match byte {
                END => frame.extend([ESC, ESC_END]),
                ESC => frame.extend([ESC, ESC_ESC]),
                _ => frame.push(byte),
            }
        }
        frame.push(END);
        frame
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_the_wire_formats_example() {
        let command = Command {
            code: Code::Period,
            source: 2,
            value: 0xC0DB,
        };
        let example = b"\xC0\x03\x02\x00\xDB\xDD\xDB\xDC\x00\x00\x22\xF8\xE0\xF9\xC0";
        assert_eq!(command.frame(0x7856_3412), example);
    }
}
