//! What sits at the far end of an emitter's pins, and turns them back into bytes.

mod axis;
mod stalls;
mod uart;

use anyhow::Result;
use fastrand::Rng;
use verilator_sys::Model;

use crate::description::{Description, Link};
use axis::AxisSink;
use stalls::Staller;
pub use stalls::Stalls;
use uart::UartReceiver;

/// A pin-level model of the other end of a link. It fails on any breach of the link's protocol.
pub trait Peer {
    /// Plays one cycle of `clk`, just before its rising edge, and appends the bytes that complete in
    /// it. Outputs have settled; a peer with a clock of its own may evaluate `model` further.
    fn cycle(&mut self, model: &Model, bytes: &mut Vec<u8>) -> Result<()>;

    /// Plays one cycle in which `rst` is high, and the emitter may break off what it was sending.
    fn reset_cycle(&mut self, model: &Model, bytes: &mut Vec<u8>);

    /// For how many cycles a reset must last for this end to be ready for what follows it.
    fn reset_cycles(&self) -> u64 {
        1
    }
}

/// The peer for the link that `description` names.
pub fn peer(
    model: &Model,
    description: &Description,
    stalls: Stalls,
    random: Rng,
) -> Box<dyn Peer> {
    match description.link {
        Link::Uart { baud } => Box::new(UartReceiver::new(model, description.clock_hz, baud)),
        Link::Axis => Box::new(AxisSink::new(model, Staller::new(stalls, random))),
    }
}
