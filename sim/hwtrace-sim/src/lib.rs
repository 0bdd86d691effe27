//! Internal to hwtrace: emitters in Verilator, with their links decoded at the pins.
//!
//! | Module | Its job |
//! |---|---|
//! | [`designs`] | the compiled designs: the DMA example, and bare emitters for the tests |
//! | `at_reset` | where an emitter's counts start |
//! | `description` | a reading of a description that owes nothing to the generator |
//! | `bench` | a [`Bench`] clocks a design, and collects its link's bytes and its record |
//! | `link` | the peers at the far end of the pins: a UART receiver, an AXI-Stream sink and an FT245 FIFO |
//! | `packets` | how far each stream has been sent |
//! | `probe`, `truth` | the [`Record`] of what a design did, from its own signals |
//! | `scenario` | a [`Scenario`] for the DMA example, which the `hwtrace-sim` program plays |
//! | `pty` | a [`Pty`] to stand in for a serial port |

mod at_reset;
mod bench;
mod description;
pub mod designs;
mod link;
mod packets;
mod probe;
mod pty;
mod scenario;
mod truth;

pub use at_reset::AtReset;
pub use bench::Bench;
pub use link::{Host, Stalls};
pub use packets::{Packets, Sent};
pub use pty::Pty;
pub use scenario::Scenario;
pub use truth::Record;
pub use verilator_sys::{Model, Pin};
