//! What sits at the far end of an emitter's pins, and turns them back into bytes.

mod axis;
mod ft245;
mod stalls;
mod uart;

use anyhow::Result;
use fastrand::Rng;
use verilator_sys::Model;

use crate::description::{Description, Link};
use axis::AxisSink;
use ft245::{AsyncFifo, SyncFifo};
use stalls::Staller;
pub use stalls::Stalls;
use uart::UartReceiver;

/// What the host behind a USB bridge is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    /// It keeps up, but for the link's [`Stalls`].
    Reading,
    /// It has let the chip's buffer fill.
    Behind,
    /// It has not set the chip up, so there is neither room nor a clock.
    Absent,
}

/// A pin-level model of the other end of a link. It fails on any breach of the link's protocol.
pub trait Peer {
    /// Plays one cycle of `clk`, just before its rising edge, and appends the bytes that complete in
    /// it. Outputs have settled; a peer with a clock of its own may evaluate `model` further.
    fn cycle(&mut self, model: &Model, bytes: &mut Vec<u8>) -> Result<()>;

    /// Plays one cycle in which `rst` is high, and the emitter may break off what it was sending.
    fn reset_cycle(&mut self, model: &Model, bytes: &mut Vec<u8>) -> Result<()>;

    /// For how many cycles a reset must last for this end to be ready for what follows it.
    fn reset_cycles(&self) -> u64 {
        1
    }

    /// Tells a USB bridge what its host is doing.
    fn set_host(&mut self, _: Host) {
        panic!("this link has no USB bridge");
    }
}

/// The peer for the link that `description` names.
pub fn peer(
    model: &Model,
    description: &Description,
    stalls: Stalls,
    random: Rng,
) -> Box<dyn Peer> {
    let (clock_hz, staller) = (description.clock_hz, Staller::new(stalls, random));
    match description.link {
        Link::Uart { baud } => Box::new(UartReceiver::new(model, clock_hz, baud)),
        Link::Axis => Box::new(AxisSink::new(model, staller)),
        Link::Ft245Sync => Box::new(SyncFifo::new(model, clock_hz, staller)),
        Link::Ft245Async => Box::new(AsyncFifo::new(model, clock_hz, staller)),
    }
}
