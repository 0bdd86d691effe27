//! An FTDI chip's serial engine, after the note AN108, as far as JTAG needs it. Its pins go to a chain that serves
//! OpenOCD's `remote_bitbang`.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};

// The bits of an opcode that shifts.
const WRITES_ON_FALLING: u8 = 0x01;
const IN_BITS: u8 = 0x02;
const READS_ON_FALLING: u8 = 0x04;
const LOWEST_FIRST: u8 = 0x08;
const WRITES_TDI: u8 = 0x10;
const READS_TDO: u8 = 0x20;
const WRITES_TMS: u8 = 0x40;

/// TCK, TDI and TMS are outputs, and TDO is not.
const JTAG_DIRECTIONS: u8 = 0b1011;
/// So many cycles' answers fit in a socket while we write.
const BATCH_CYCLES: usize = 4096;

pub struct Mpsse {
    chain: TcpStream,
    enables: u8,
    fastest_hz: u32,
    /// The start of a command whose rest is to come.
    unread: Vec<u8>,
    /// The low port's levels and directions.
    pins: (u8, u8),
    base_hz: u32,
    divisor: u32,
    tms: bool,
    tdi: bool,
}

impl Mpsse {
    pub fn connect(port: u16, enables: u8, fastest_hz: u32) -> Self {
        let chain = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        chain.set_nodelay(true).unwrap();
        Self {
            chain,
            enables,
            fastest_hz,
            unread: Vec::new(),
            pins: (0, 0),
            base_hz: 6_000_000,
            divisor: 1,
            tms: true,
            tdi: false,
        }
    }

    /// Carries out the commands that are whole, and adds to `answers` and `cycles`.
    pub fn run(
        &mut self,
        bytes: &[u8],
        answers: &mut VecDeque<u8>,
        cycles: &mut u64,
    ) -> Result<(), String> {
        self.unread.extend(bytes);
        while let Some(length) = command_length(&self.unread).filter(|&it| it <= self.unread.len())
        {
            let command = Vec::from_iter(self.unread.drain(..length));
            match command[..] {
                [..0x80, ..] => *cycles += self.shift(&command, answers)?,
                [0x80, levels, directions] => {
                    self.pins = (levels, directions);
                    (self.tms, self.tdi) = (levels & 8 != 0, levels & 2 != 0);
                }
                [0x86, low, high] => self.divisor = 1 + u32::from(u16::from_le_bytes([low, high])),
                [0x8A] => self.base_hz = 30_000_000,
                [0x8B] => self.base_hz = 6_000_000,
                [0x82 | 0x85 | 0x87 | 0x8D | 0x97, ..] => {}
                [unknown @ (0xAA | 0xAB)] => answers.extend([0xFA, unknown]),
                _ => return Err(format!("JTAG has no use for {command:x?}")),
            }
        }
        Ok(())
    }

    /// Gives how many cycles it took.
    fn shift(&mut self, command: &[u8], answers: &mut VecDeque<u8>) -> Result<u64, String> {
        let has = |flags| command[0] & flags != 0;
        let has_right_edges = has(WRITES_ON_FALLING) || !has(WRITES_TDI | WRITES_TMS);
        if !has_right_edges || has(READS_ON_FALLING) || !has(LOWEST_FIRST) {
            return Err(format!(
                "{:#x} has the wrong edge or order for JTAG",
                command[0]
            ));
        }
        if self.pins.1 & 0x0F != JTAG_DIRECTIONS || self.pins.0 & 1 != 0 {
            return Err(format!("the pins are not set for JTAG: {:x?}", self.pins));
        }
        let (cycles, data) = match has(IN_BITS) {
            true => (usize::from(command[1]) + 1, &command[2..]),
            false => (8 * byte_count(command[1], command[2]), &command[3..]),
        };
        let levels = Vec::from_iter((0..cycles).map(|cycle| {
            let bit = || data[cycle / 8] >> (cycle % 8) & 1 == 1;
            if has(WRITES_TMS) {
                (self.tms, self.tdi) = (bit(), data[0] >= 0x80);
            } else if has(WRITES_TDI) {
                self.tdi = bit();
            }
            u8::from(self.tms) << 1 | u8::from(self.tdi)
        }));
        let tdo = Vec::from_iter(levels.chunks(BATCH_CYCLES).flat_map(|it| self.clock(it)));
        let enter_from_top = |byte: u8, &bit: &bool| byte >> 1 | u8::from(bit) << 7;
        let bytes = tdo.chunks(8).map(|it| it.iter().fold(0, enter_from_top));
        answers.extend(bytes.filter(|_| has(READS_TDO)));
        Ok(cycles as u64)
    }

    /// Gives TDO before each rising edge.
    fn clock(&mut self, levels: &[u8]) -> Vec<bool> {
        if self.pins.0 & self.pins.1 & self.enables != self.enables {
            return vec![true; levels.len()];
        }
        let actions = levels
            .iter()
            .flat_map(|level| [b'0' + level, b'R', b'4' + level]);
        let mut tdo = vec![0; levels.len()];
        self.chain.write_all(&Vec::from_iter(actions)).unwrap();
        self.chain.read_exact(&mut tdo).unwrap();
        let is_too_fast = self.base_hz / self.divisor > self.fastest_hz;
        let read = |(level, cycle): (u8, usize)| (level == b'1') ^ (is_too_fast && cycle % 3 == 0);
        tdo.into_iter().zip(0..).map(read).collect()
    }
}

fn byte_count(low: u8, high: u8) -> usize {
    usize::from(u16::from_le_bytes([low, high])) + 1
}

/// That of the first command, once enough of it has come to tell.
fn command_length(bytes: &[u8]) -> Option<usize> {
    let &opcode = bytes.first()?;
    let has_data = usize::from(opcode & (WRITES_TDI | WRITES_TMS) != 0);
    Some(match opcode {
        0x80 | 0x82 | 0x86 => 3,
        0x80.. => 1,
        _ if opcode & IN_BITS != 0 => 2 + has_data,
        _ => 3 + has_data * byte_count(*bytes.get(1)?, *bytes.get(2)?),
    })
}
