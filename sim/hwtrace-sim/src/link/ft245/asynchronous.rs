//! Asynchronous 245 FIFO mode: the chip takes a byte as WR# falls, and is then busy for a while.

use anyhow::Result;
use verilator_sys::Model;

use super::{Outputs, PS_PER_SECOND, Pins, SidePins, Violation, require};
use crate::link::stalls::Staller;
use crate::link::{Host, Peer};

/// T6: TXE# may stay low this long after WR# falls. Here it always does, to mislead a hasty emitter.
const TXE_DELAY_PS: u64 = 14_000;
/// T7: TXE# stays high at least this long after a write.
const BUSY_PS: u64 = 49_000;
/// T8.
const SETUP_PS: u64 = 5_000;
/// T9.
const HOLD_PS: u64 = 5_000;
/// T10.
const STROBE_PS: u64 = 30_000;

/// Time for a write that has begun to end.
const RESET_PS: u64 = 200_000;

/// Drives `ft_txe_n`, which rises only at a write. A stall keeps it high for longer.
pub struct AsyncFifo {
    pins: Pins,
    staller: Staller,
    host: Host,
    chip: Chip,
    cycle_ps: u64,
}

impl AsyncFifo {
    /// Connects to `model`, whose `clk` runs at `clock_hz`.
    pub fn new(model: &Model, clock_hz: u64, staller: Staller) -> Self {
        Self {
            pins: Pins::new(model, &["ft_rd_n"]),
            staller,
            host: Host::Reading,
            chip: Chip::default(),
            cycle_ps: PS_PER_SECOND / clock_hz,
        }
    }
}

impl Peer for AsyncFifo {
    fn cycle(&mut self, model: &Model, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend(self.chip.sample(self.pins.outputs())?);
        let has_room = self.staller.next_is_ready() && self.host == Host::Reading;
        self.pins.txe_n.set(self.chip.wait(self.cycle_ps, has_room));
        model.eval();
        Ok(())
    }

    /// A reset excuses nothing.
    fn reset_cycle(&mut self, model: &Model, bytes: &mut Vec<u8>) -> Result<()> {
        self.cycle(model, bytes)
    }

    fn reset_cycles(&self) -> u64 {
        2 + RESET_PS.div_ceil(self.cycle_ps)
    }

    fn set_host(&mut self, host: Host) {
        self.host = host;
    }
}

#[derive(Default)]
struct Chip {
    now_ps: u64,
    side_pins: SidePins,
    last: Outputs,
    is_ready: bool,
    data_changed_ps: u64,
    /// When WR# last fell and rose, once it has.
    fell_ps: Option<u64>,
    rose_ps: Option<u64>,
}

impl Chip {
    /// Takes the levels that begin now, and gives the byte that they write, if any.
    fn sample(&mut self, outputs: Outputs) -> Result<Option<u8>, Violation> {
        self.side_pins.check(self.now_ps, outputs)?;
        let last = std::mem::replace(&mut self.last, outputs);
        if outputs.data != last.data {
            self.data_changed_ps = self.now_ps;
            let was_held = !last.write && self.has_passed(HOLD_PS, self.rose_ps);
            require(was_held, Violation::Hold)?;
        }
        match (last.write, outputs.write) {
            (false, true) => {
                require(self.is_ready, Violation::WriteWithoutRoom)?;
                let was_set_up = self.has_passed(SETUP_PS, Some(self.data_changed_ps));
                require(was_set_up, Violation::Setup)?;
                (self.is_ready, self.fell_ps) = (false, Some(self.now_ps));
                return Ok(Some(outputs.data));
            }
            (true, false) => {
                let was_whole = self.has_passed(STROBE_PS, self.fell_ps);
                require(was_whole, Violation::ShortStrobe)?;
                self.rose_ps = Some(self.now_ps);
            }
            _ => {}
        }
        Ok(None)
    }

    /// Lets time pass, and tells whether TXE# is then high.
    fn wait(&mut self, time_ps: u64, has_room: bool) -> bool {
        self.now_ps += time_ps;
        self.is_ready |= has_room && !self.last.write && self.has_passed(BUSY_PS, self.rose_ps);
        !self.is_ready && self.has_passed(TXE_DELAY_PS, self.fell_ps)
    }

    fn has_passed(&self, time_ps: u64, since_ps: Option<u64>) -> bool {
        since_ps.is_none_or(|since_ps| self.now_ps - since_ps >= time_ps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes two bytes with these times in ns. The gap runs from the end of the hold.
    fn play([setup, strobe, hold, gap]: [u64; 4], has_room: bool) -> Result<Vec<u8>, Violation> {
        let (mut chip, mut bytes) = (Chip::default(), Vec::new());
        for byte in [1, 2] {
            for (data, write, ns) in [
                (byte, false, setup),
                (byte, true, strobe),
                (byte, false, hold),
                (0, false, gap),
            ] {
                bytes.extend(chip.sample(Outputs {
                    data,
                    write,
                    ..Outputs::default()
                })?);
                chip.wait(1000 * ns, has_room);
            }
        }
        Ok(bytes)
    }

    #[test]
    fn the_data_sheets_times_pass_and_a_nanosecond_less_of_any_fails() {
        assert_eq!(play([5, 30, 5, 39], true), Ok(vec![1, 2]));
        assert_eq!(play([4, 30, 5, 40], true), Err(Violation::Setup));
        assert_eq!(play([5, 29, 5, 39], true), Err(Violation::ShortStrobe));
        assert_eq!(play([5, 30, 4, 40], true), Err(Violation::Hold));
        assert_eq!(play([5, 30, 5, 38], true), Err(Violation::WriteWithoutRoom));
    }

    #[test]
    fn a_write_to_a_full_chip_is_refused() {
        assert_eq!(
            play([5, 30, 5, 39], false),
            Err(Violation::WriteWithoutRoom)
        );
    }
}
