//! An FTDI chip's requests, their order, and its status bytes. It shares nothing with the host's
//! code, and objects to much that a real chip would get wrong without a word.

use std::time::Duration;

use super::{Model, Request};

const RESET: u8 = 0x00;
const SET_MODEM_CONTROL: u8 = 0x01;
const SET_FLOW_CONTROL: u8 = 0x02;
const SET_BAUD_RATE: u8 = 0x03;
const SET_FRAME: u8 = 0x04;
const GET_MODEM_STATUS: u8 = 0x05;
const SET_EVENT_CHARACTER: u8 = 0x06;
const SET_ERROR_CHARACTER: u8 = 0x07;
const SET_LATENCY: u8 = 0x09;
const GET_LATENCY: u8 = 0x0A;
const SET_BIT_MODE: u8 = 0x0B;
const READ_EEPROM: u8 = 0x90;

const MODE_OF_EEPROM: u8 = 0x00;
const MODE_MPSSE: u8 = 0x02;
const MODE_SYNC_FIFO: u8 = 0x40;
const FRAME_8N1: u16 = 0x0008;

/// What a UART's receiver puts up with, as a share of the rate.
const BAUD_TOLERANCE: f64 = 0.02;

/// How an emitter is wired to the chip, whose EEPROM is set to match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wiring {
    /// Bytes arrive while the channel is set to 8N1 at this rate.
    Uart {
        /// The emitter's rate.
        baud: u32,
    },
    /// Bytes arrive while the channel is in its EEPROM's mode.
    AsyncFifo,
    /// Bytes arrive while the channel is in synchronous FIFO mode, which alone drives the clock.
    SyncFifo,
    /// The serial engine's pins go to a JTAG chain.
    Jtag {
        /// Where the chain serves OpenOCD's `remote_bitbang`, on loopback.
        port: u16,
        /// The pins that must be driven high to enable the board's buffers.
        enables: u8,
        /// With a faster TCK, the level of TDO is noise.
        fastest_hz: u32,
    },
}

/// What the host has set on one channel.
#[derive(Clone, Debug)]
pub struct Channel {
    /// The mode of request 0x0B: 0 for the EEPROM's, 0x40 for synchronous FIFO.
    pub bit_mode: u8,
    /// How long the chip holds a packet that is not full.
    pub latency: Duration,
    /// The rate that the divisor gives.
    pub baud: f64,
    frame: u16,
    step: Step,
    pub(super) overrun: bool,
}

/// How far the host has come on the way into synchronous FIFO mode.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    None,
    ModeReset,
    Purged,
    Reading,
}

impl Default for Channel {
    fn default() -> Self {
        Self {
            bit_mode: MODE_OF_EEPROM,
            latency: Duration::from_millis(16),
            baud: 9600.0,
            frame: FRAME_8N1,
            step: Step::None,
            overrun: false,
        }
    }
}

impl Channel {
    /// Whether the channel is set up to take bytes from an emitter so wired.
    pub(super) fn hears(&self, wiring: Wiring) -> bool {
        match wiring {
            Wiring::SyncFifo => self.bit_mode == MODE_SYNC_FIFO,
            Wiring::Jtag { .. } => self.bit_mode == MODE_MPSSE,
            Wiring::AsyncFifo => self.bit_mode == MODE_OF_EEPROM,
            Wiring::Uart { baud } => {
                (self.bit_mode, self.frame) == (MODE_OF_EEPROM, FRAME_8N1)
                    && (self.baud / f64::from(baud) - 1.0).abs() <= BAUD_TOLERANCE
            }
        }
    }

    pub(super) fn note_read(&mut self) {
        if self.step == Step::Purged {
            self.step = Step::Reading;
        }
    }

    /// The two bytes that start a packet. An overrun is told once, with the data that follows it.
    pub(super) fn status(&mut self, has_data: bool) -> [u8; 2] {
        let overrun = has_data && std::mem::take(&mut self.overrun);
        [0x32, if overrun { 0x62 } else { 0x60 }]
    }

    fn set_bit_mode(&mut self, mode: u8, has_sync_fifo: bool) -> Result<(), String> {
        match (mode, self.step) {
            (MODE_OF_EEPROM, _) => self.step = Step::ModeReset,
            (MODE_SYNC_FIFO, _) if !has_sync_fifo => return Err("no such mode here".into()),
            (MODE_SYNC_FIFO, Step::Reading) => self.step = Step::None,
            (MODE_SYNC_FIFO, step) => {
                return Err(format!(
                    "a mode reset, a purge and reads must come first, but the last step was {step:?}"
                ));
            }
            _ => return Err("this mode drives pins that the FPGA drives".into()),
        }
        self.bit_mode = mode;
        Ok(())
    }
}

/// Carries out a vendor request, and gives its answer or what is wrong with it.
pub fn control(
    model: &Model,
    channels: &mut [Channel],
    request: Request,
) -> Result<Vec<u8>, String> {
    let is_read = matches!(
        request.request,
        GET_MODEM_STATUS | GET_LATENCY | READ_EEPROM
    );
    if request.request_type != if is_read { 0xC0 } else { 0x40 } {
        return Err("wrong direction or recipient".into());
    }
    if request.request == READ_EEPROM {
        return Ok(eeprom_word(model, request.index).to_le_bytes().into());
    }

    let number = channel_number(model, request).ok_or("no such channel")?;
    let channel = &mut channels[number];
    match (request.request, request.value) {
        // 2 empties the buffer towards the host, 1 the other, and 0 both.
        (RESET, 0 | 2) if channel.step != Step::None => channel.step = Step::Purged,
        (RESET, 0..=2) => {}
        (SET_BAUD_RATE, _) => channel.baud = baud(model, request),
        (SET_FRAME, frame) => channel.frame = frame,
        (SET_LATENCY, ms @ 1..=255) => channel.latency = Duration::from_millis(ms.into()),
        (SET_BIT_MODE, value) => {
            let is_jtag = matches!(model.ftdi, Some(Wiring::Jtag { .. }));
            if value >> 8 == u16::from(MODE_MPSSE) && is_jtag && number == model.wired_interface {
                channel.bit_mode = MODE_MPSSE;
                return Ok(Vec::new());
            }
            let has_sync_fifo = number == 0 && matches!(model.release, 0x0700 | 0x0900);
            channel.set_bit_mode(value.to_be_bytes()[0], has_sync_fifo)?;
        }
        (GET_LATENCY, _) => return Ok(vec![channel.latency.as_millis() as u8]),
        (GET_MODEM_STATUS, _) => return Ok(vec![0x32, 0x60]),
        (SET_MODEM_CONTROL | SET_FLOW_CONTROL | SET_EVENT_CHARACTER | SET_ERROR_CHARACTER, _) => {}
        _ => return Err("no such request or value, or one that a capture must not make".into()),
    }
    Ok(Vec::new())
}

/// The low byte of the index counts channels from 1. A chip with only one also answers to 0.
fn channel_number(model: &Model, request: Request) -> Option<usize> {
    match (usize::from(request.index & 0xFF), model.interfaces.len()) {
        (0, 1) => Some(0),
        (number, count) => (1..=count).contains(&number).then(|| number - 1),
    }
}

/// The divisor has 14 whole bits and 3 that encode eighths. Its 17th bit is in the index: in the
/// high byte on all but the FT232R, and on the high-speed chips beside a bit that quadruples the clock.
fn baud(model: &Model, Request { value, index, .. }: Request) -> f64 {
    const EIGHTHS: [u8; 8] = [0, 4, 2, 1, 3, 5, 6, 7];
    let high = if model.release == 0x0600 {
        index
    } else {
        index >> 8
    };
    let eighths = EIGHTHS[usize::from(value >> 14 | (high & 1) << 2)];
    let divisor = match (value & 0x3FFF, eighths) {
        (0, 0) => 1.0,
        (1, 0) => 1.5,
        (whole, _) => f64::from(whole) + f64::from(eighths) / 8.0,
    };
    (if high & 2 == 0 { 3e6 } else { 12e6 }) / divisor
}

/// Only the first word is modelled, which has a byte for each of two channels: 1 means 245 FIFO.
fn eeprom_word(model: &Model, address: u16) -> u16 {
    let is_fifo = !matches!(model.ftdi, Some(Wiring::Uart { .. } | Wiring::Jtag { .. }));
    u16::from(address == 0 && is_fifo) << (8 * model.wired_interface.min(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays requests on an FT2232H. `None` is a bulk read on channel A.
    fn play(steps: &[Option<(u8, u16, u16)>]) -> Result<Channel, String> {
        let model = Model::ft2232h(Wiring::SyncFifo);
        let mut channels = [Channel::default(), Channel::default()];
        for &step in steps {
            let Some((request, value, index)) = step else {
                channels[0].note_read();
                continue;
            };
            let request = Request {
                request_type: 0x40,
                request,
                value,
                index,
            };
            control(&model, &mut channels, request)?;
        }
        Ok(channels[0].clone())
    }

    #[test]
    fn synchronous_mode_needs_every_step_in_order() {
        let (reset, purge) = (Some((0x0B, 0x00FF, 1)), Some((0x00, 2, 1)));
        let (read, start) = (None, Some((0x0B, 0x40FF, 1)));
        let channel = play(&[reset, purge, read, start]).unwrap();
        assert!(channel.hears(Wiring::SyncFifo));
        for wrong in [
            &[purge, read, start][..],
            &[reset, read, start],
            &[reset, purge, start],
            &[purge, reset, read, start],
            &[reset, Some((0x00, 1, 1)), read, start],
            &[reset, purge, read, Some((0x0B, 0x40FF, 0))],
            &[reset, purge, read, Some((0x0B, 0x02FF, 1))],
        ] {
            assert!(play(wrong).is_err(), "{wrong:x?}");
        }
    }
}
