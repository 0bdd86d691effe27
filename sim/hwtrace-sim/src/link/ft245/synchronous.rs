//! Synchronous 245 FIFO mode: the chip takes a byte on each edge of its clock with TXE# and WR# low.

use anyhow::Result;
use verilator_sys::{Model, Pin};

use super::{Outputs, PS_PER_SECOND, Pins, SidePins, Violation, require};
use crate::link::stalls::Staller;
use crate::link::{Host, Peer};

/// A little off 60 MHz, so that its edges drift through every phase of a `clk` that is in step.
const PERIOD_PS: u64 = 16_661;
/// Of the slower clock: time for a reset to cross, and for the bytes before it to end.
const RESET_PERIODS: u64 = 16;

/// Drives `ft_clk` and `ft_txe_n`. Its stalls count cycles of `ft_clk`.
pub struct SyncFifo {
    pins: Pins,
    clock: Pin,
    staller: Staller,
    host: Host,
    chip: Chip,
    cycle_ps: u64,
    since_edge_ps: u64,
    /// The outputs just after the last edge, which must last until the next.
    launched: Option<Outputs>,
}

impl SyncFifo {
    /// Connects to `model`, whose `clk` runs at `clock_hz`.
    pub fn new(model: &Model, clock_hz: u64, staller: Staller) -> Self {
        Self {
            pins: Pins::new(model, &["ft_rd_n", "ft_oe_n"]),
            clock: model.pin("ft_clk"),
            staller,
            host: Host::Reading,
            chip: Chip::default(),
            cycle_ps: PS_PER_SECOND / clock_hz,
            since_edge_ps: 0,
            launched: None,
        }
    }

    fn edge(&mut self, model: &Model) -> Result<Option<u8>, Violation> {
        let (outputs, had_room) = (self.pins.outputs(), !self.pins.txe_n.is_high());
        self.clock.set(true);
        model.eval();
        let launched = self.launched.replace(self.pins.outputs());
        let has_room = self.staller.next_is_ready() && self.host == Host::Reading;
        self.pins.txe_n.set(!has_room);
        self.clock.set(false);
        model.eval();

        require(launched.is_none_or(|o| o == outputs), Violation::WrongClock)?;
        self.chip.edge(outputs, had_room)
    }
}

impl Peer for SyncFifo {
    fn cycle(&mut self, model: &Model, bytes: &mut Vec<u8>) -> Result<()> {
        if self.host != Host::Absent {
            self.since_edge_ps += self.cycle_ps;
        }
        while self.since_edge_ps >= PERIOD_PS {
            self.since_edge_ps -= PERIOD_PS;
            bytes.extend(self.edge(model)?);
        }
        Ok(())
    }

    /// A reset excuses a refused byte, and nothing else.
    fn reset_cycle(&mut self, model: &Model, bytes: &mut Vec<u8>) -> Result<()> {
        self.cycle(model, bytes)?;
        self.chip.refused = None;
        Ok(())
    }

    fn reset_cycles(&self) -> u64 {
        RESET_PERIODS * PERIOD_PS.div_ceil(self.cycle_ps)
    }

    fn set_host(&mut self, host: Host) {
        self.host = host;
    }
}

#[derive(Default)]
struct Chip {
    now_ps: u64,
    side_pins: SidePins,
    refused: Option<u8>,
}

impl Chip {
    /// Takes the levels at a rising edge, and gives the byte that it writes, if any.
    fn edge(&mut self, outputs: Outputs, has_room: bool) -> Result<Option<u8>, Violation> {
        self.now_ps += PERIOD_PS;
        self.side_pins.check(self.now_ps, outputs)?;
        if !outputs.write {
            return Ok(None);
        }
        let offered = outputs.data;
        if let Some(refused) = self.refused.filter(|&refused| refused != offered) {
            return Err(Violation::RefusedByteLost { refused, offered });
        }
        self.refused = (!has_room).then_some(offered);
        Ok(has_room.then_some(offered))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At each edge, the byte offered and whether there is room.
    fn play(edges: &[(Option<u8>, bool)]) -> Result<Vec<u8>, Violation> {
        let mut chip = Chip::default();
        let edge = |&(byte, has_room): &(Option<u8>, bool)| {
            let outputs = Outputs {
                data: byte.unwrap_or(0xFF),
                write: byte.is_some(),
                ..Outputs::default()
            };
            chip.edge(outputs, has_room).transpose()
        };
        edges.iter().filter_map(edge).collect()
    }

    #[test]
    fn a_refused_byte_must_be_the_next_one_offered() {
        let after_refusal = |next| play(&[(Some(1), true), (Some(2), false), (None, true), next]);
        assert_eq!(after_refusal((Some(2), true)), Ok(vec![1, 2]));
        let (refused, offered) = (2, 3);
        assert_eq!(
            after_refusal((Some(3), true)),
            Err(Violation::RefusedByteLost { refused, offered })
        );
    }
}
