//! The serial engine of FTDI's H chips as a JTAG adapter. Between scans the chain rests in Run-Test/Idle.

use super::adapter::{Adapter, ask, failure};
use super::chain;
use super::family::Instruction;
use crate::error::{JtagFault, LinkError};
use crate::link::Link;

const FASTEST_TCK_HZ: u32 = 30_000_000;
/// A wrong bit in an instruction could erase a device, so those go no faster than this.
const CAUTIOUS_TCK_HZ: u32 = 1_000_000;

// The opcodes of FTDI's note AN108. Data is written on the falling edge and read on the rising, lowest bit first.
const SHIFT_BYTES: u8 = 0x39;
const SHIFT_BITS: u8 = 0x3B;
const WRITE_TMS: u8 = 0x4B;
const SHIFT_TMS: u8 = 0x6B;
const SET_LOW_PINS: u8 = 0x80;
const SET_HIGH_PINS: u8 = 0x82;
const SET_DIVISOR: u8 = 0x86;
const ANSWER_NOW: u8 = 0x87;
/// No loopback, no division by five, no three-phase clock and no adaptive one.
const PLAIN_CLOCKING: [u8; 4] = [0x85, 0x8A, 0x8D, 0x97];
/// The engine answers an unknown opcode with the first of these, and then with the opcode.
const ECHO: [u8; 2] = [0xFA, 0xAA];

/// How many cycles a path through the TAP's states has, and its levels of TMS, the first lowest.
type Path = (u8, u8);
const RESET: Path = (6, 0b01_1111);
const TO_SHIFT_DR: Path = (3, 0b001);
const TO_SHIFT_IR: Path = (4, 0b0011);
const TO_IDLE: Path = (2, 0b01);

/// How a board or a cable has wired the chip's other pins, which mostly enable its buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Cable {
    pub name: &'static str,
    /// The channel that has JTAG; 0 is A.
    pub interface: u8,
    levels: u16,
    outputs: u16,
}

impl Cable {
    /// The first drives JTAG's own pins alone.
    pub const ALL: [Self; 8] = [
        Self::new("plain", 0, 0x0008, 0x000B),
        Self::new("digilent", 0, 0x0088, 0x008B),
        Self::new("digilent-hs2", 0, 0x00E8, 0x60EB),
        Self::new("digilent-hs3", 0, 0x2088, 0x308B),
        Self::new("digilent-smt2", 0, 0x20E8, 0x3FEB),
        Self::new("tigard", 1, 0x0038, 0x003B),
        Self::new("olimex-ocd-h", 0, 0x0908, 0x0B1B),
        Self::new("olimex-tiny-h", 0, 0x0808, 0x0A1B),
    ];

    const fn new(name: &'static str, interface: u8, levels: u16, outputs: u16) -> Self {
        Self {
            name,
            interface,
            levels,
            outputs,
        }
    }
}

/// How to drive the chip.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct MpsseOptions {
    pub cable: Cable,
    /// The chip makes the fastest clock that is no faster.
    pub tck_hz: u32,
}

impl MpsseOptions {
    /// What every FPGA and most wiring bears.
    pub const DEFAULT_TCK_HZ: u32 = 6_000_000;
}

pub struct Mpsse {
    options: MpsseOptions,
    idcodes: Vec<u32>,
    /// What all the instruction registers capture.
    captured: Vec<bool>,
}

impl Mpsse {
    pub fn new(options: MpsseOptions) -> Self {
        Self {
            options,
            idcodes: Vec::new(),
            captured: Vec::new(),
        }
    }

    fn set_up(&self, way: &mut dyn Link) -> Result<(), LinkError> {
        ask(way, &[ECHO[1], ANSWER_NOW], |it| it.ends_with(&ECHO))?;
        set_clock(way, self.options.tck_hz.min(CAUTIOUS_TCK_HZ))?;
        let Cable {
            levels, outputs, ..
        } = self.options.cable;
        let (levels, outputs) = (levels.to_le_bytes(), outputs.to_le_bytes());
        let low = [SET_LOW_PINS, levels[0], outputs[0]];
        let high = [SET_HIGH_PINS, levels[1], outputs[1]];
        way.send(&[&PLAIN_CLOCKING[..], &low, &high, &walk(RESET)].concat())
    }
}

impl Adapter for Mpsse {
    fn idcodes(&mut self, way: &mut dyn Link) -> Result<Vec<u32>, LinkError> {
        self.set_up(way)?;
        let idcodes = chain::idcodes(&shift(way, TO_SHIFT_DR, &chain::IDCODE_SCAN)?);
        self.idcodes = idcodes.ok_or_else(|| failure(way, JtagFault::BrokenChain))?;
        let captured = chain::captured(&shift(way, TO_SHIFT_IR, &chain::INSTRUCTION_SCAN)?);
        self.captured = captured.ok_or_else(|| failure(way, JtagFault::BrokenChain))?;
        Ok(self.idcodes.clone())
    }

    fn select(
        &mut self,
        way: &mut dyn Link,
        position: usize,
        instruction: Instruction,
    ) -> Result<(), LinkError> {
        let scan = chain::selecting(&self.idcodes, &self.captured, position, instruction);
        let scan = scan.ok_or_else(|| failure(way, JtagFault::UncertainChain))?;
        shift(way, TO_SHIFT_IR, &scan).map(drop)
    }

    fn scan(&mut self, way: &mut dyn Link, bytes: &[u8]) -> Result<Vec<u8>, LinkError> {
        shift(way, TO_SHIFT_DR, bytes)
    }

    fn begin(&mut self, way: &mut dyn Link) -> Result<Option<u32>, LinkError> {
        set_clock(way, self.options.tck_hz).map(Some)
    }
}

/// Gives the frequency that the chip makes.
fn set_clock(way: &mut dyn Link, most_hz: u32) -> Result<u32, LinkError> {
    let divisor = FASTEST_TCK_HZ.div_ceil(most_hz.max(1)).min(1 << 16);
    let [low, high, ..] = (divisor - 1).to_le_bytes();
    way.send(&[SET_DIVISOR, low, high])?;
    Ok(FASTEST_TCK_HZ / divisor)
}

fn walk((cycles, levels): Path) -> [u8; 3] {
    [WRITE_TMS, cycles - 1, levels]
}

/// Shifts from 1 to 65,537 bytes. Their last bit goes with the TMS that ends the shifting.
fn shift(way: &mut dyn Link, path: Path, bytes: &[u8]) -> Result<Vec<u8>, LinkError> {
    let Some((&last, whole)) = bytes.split_last() else {
        return Ok(Vec::new());
    };
    let mut commands = Vec::from(walk(path));
    if let Some(length) = whole.len().checked_sub(1) {
        commands.extend([SHIFT_BYTES, length as u8, (length >> 8) as u8]);
        commands.extend(whole);
    }
    commands.extend([SHIFT_BITS, 6, last, SHIFT_TMS, 0, last & 0x80 | 1]);
    commands.extend(walk(TO_IDLE).into_iter().chain([ANSWER_NOW]));
    let mut answer = ask(way, &commands, |it| it.len() > bytes.len())?;
    // Single bits enter their answer from the top.
    answer[whole.len()] = answer[whole.len()] >> 1 | answer[bytes.len()] & 0x80;
    answer.truncate(bytes.len());
    Ok(answer)
}
