//! An FT232H's pins in its two 245 FIFO modes, with the times of its data sheet (FT_000288).
//!
//! | Module | Its job |
//! |---|---|
//! | `synchronous` | the mode in which the chip drives a 60 MHz clock |
//! | `asynchronous` | the mode in which WR# is a strobe |
//!
//! The emitter only writes, so the chip never has anything for it to read.

mod asynchronous;
mod synchronous;

use verilator_sys::{Model, Pin};

pub use asynchronous::AsyncFifo;
pub use synchronous::SyncFifo;

const PS_PER_SECOND: u64 = 1_000_000_000_000;
const SIWU_PULSE_PS: u64 = 250_000;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
enum Violation {
    #[error("RD# or OE# was low, so the chip would drive the bus against the emitter")]
    Read,
    #[error("SIWU# was low for less than 250 ns")]
    ShortSiwu,
    #[error("a byte was written while SIWU# was low")]
    WriteDuringSiwu,
    #[error("{refused:#04x} was refused, but the next byte offered was {offered:#04x}")]
    RefusedByteLost { refused: u8, offered: u8 },
    #[error("an output changed between two edges of ft_clk")]
    WrongClock,
    #[error("WR# fell while the chip had no room, or was busy with the last byte")]
    WriteWithoutRoom,
    #[error("WR# was low for less than 30 ns")]
    ShortStrobe,
    #[error("the data changed less than 5 ns before WR# fell")]
    Setup,
    #[error("the data changed while WR# was low, or less than 5 ns after")]
    Hold,
}

/// What the emitter drives. A flag is true while its pin is low.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Outputs {
    data: u8,
    write: bool,
    read: bool,
    send_now: bool,
}

struct Pins {
    data: Pin,
    txe_n: Pin,
    wr_n: Pin,
    siwu_n: Pin,
    reads_n: Vec<Pin>,
}

impl Pins {
    fn new(model: &Model, reads_n: &[&str]) -> Self {
        let txe_n = model.pin("ft_txe_n");
        txe_n.set(true);
        Self {
            data: model.pin("ft_data"),
            txe_n,
            wr_n: model.pin("ft_wr_n"),
            siwu_n: model.pin("ft_siwu_n"),
            reads_n: reads_n.iter().map(|name| model.pin(name)).collect(),
        }
    }

    fn outputs(&self) -> Outputs {
        Outputs {
            data: self.data.get() as u8,
            write: !self.wr_n.is_high(),
            read: !self.reads_n.iter().all(Pin::is_high),
            send_now: !self.siwu_n.is_high(),
        }
    }
}

/// The rules for RD#, OE# and SIWU#, which are alike in both modes.
#[derive(Default)]
struct SidePins {
    siwu_fell_ps: Option<u64>,
}

impl SidePins {
    fn check(&mut self, now_ps: u64, outputs: Outputs) -> Result<(), Violation> {
        require(!outputs.read, Violation::Read)?;
        if outputs.send_now {
            self.siwu_fell_ps.get_or_insert(now_ps);
            return require(!outputs.write, Violation::WriteDuringSiwu);
        }
        let fell_ps = self.siwu_fell_ps.take();
        let is_whole = fell_ps.is_none_or(|fell_ps| now_ps - fell_ps >= SIWU_PULSE_PS);
        require(is_whole, Violation::ShortSiwu)
    }
}

fn require(holds: bool, violation: Violation) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(violation) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_a_short_siwu_and_a_write_during_siwu_are_refused() {
        let play = |(read, write), pulse_ps| {
            let mut pins = SidePins::default();
            let outputs = Outputs {
                data: 0,
                write,
                read,
                send_now: true,
            };
            pins.check(0, outputs)?;
            pins.check(pulse_ps, Outputs::default())
        };
        assert_eq!(play((false, false), 250_000), Ok(()));
        assert_eq!(play((false, false), 249_999), Err(Violation::ShortSiwu));
        assert_eq!(play((true, false), 250_000), Err(Violation::Read));
        assert_eq!(
            play((false, true), 250_000),
            Err(Violation::WriteDuringSiwu)
        );
    }
}
