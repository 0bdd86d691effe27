//! Traces firmware as Common Trace Format (CTF) packets, with no `std` and no allocation.
//!
//! Declare the events once with [`trace!`], which yields a function for each and the metadata that
//! describes them. Supply a clock and a way out by implementing [`Platform`], the Rust form of
//! barectf's platform callbacks. Tracing never waits: an event that finds no room is discarded, and
//! the count goes out with the next packet.
//!
//! ```
//! use hwtrace_firmware::{Bits, Hex, Packet, Platform, Stream, labels, trace};
//!
//! labels! {
//!     pub enum Valve { Shut => "shut", Open => "open" }
//! }
//!
//! trace! {
//!     clock cpu = 48_000_000;
//!
//!     pub stream pump {
//!         event sample(pressure: Bits<u16, 12>, valve: Valve);
//!         event bus_error(address: Hex<u32>, task: str);
//!     }
//! }
//!
//! struct Board {
//!     cycles: u64,
//!     uart: Vec<u8>,
//! }
//!
//! impl Platform for Board {
//!     type Buffer = [u8; 256];
//!
//!     fn clock(&mut self) -> u64 {
//!         self.cycles
//!     }
//!
//!     fn is_backend_full(&mut self) -> bool {
//!         false
//!     }
//!
//!     fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>) {
//!         self.uart.extend_from_slice(packet.bytes());
//!     }
//! }
//!
//! fn main() {
//!     let mut board = Board { cycles: 0, uart: Vec::new() };
//!
//!     let mut announcement = METADATA.announce();
//!     while let Some(packet) = announcement.next_packet(&mut [0; 256]) {
//!         board.uart.extend_from_slice(packet);
//!     }
//!
//!     let mut stream = Stream::new(board, [0; 256]);
//!     pump::sample(&mut stream, 2048, Valve::Open);
//!     pump::bus_error(&mut stream, 0x2000_fffc, "logger");
//!     assert!(stream.flush());
//!     assert_eq!(stream.packets_closed(), 1);
//!     // `hwtrace capture --file` reads the bytes of `stream.platform().uart` as they are.
//! }
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `declare` | the [`trace!`] and [`labels!`] macros |
//! | `field` | field types: how each is described, measured and written |
//! | `schema` | a trace's declarations as constant data |
//! | `tsdl` | the metadata text and its UUID, made at compile time |
//! | `metadata` | the metadata as in-band packets |
//! | `platform` | what the firmware supplies |
//! | `stream` | when packets open and close, and when events are discarded |
//! | `wire` | the bytes of a packet's envelope and of an event's header |
//! | `writer` | bit packing |

#![no_std]

mod declare;
mod field;
mod metadata;
mod platform;
mod schema;
mod stream;
mod tsdl;
mod wire;
mod writer;

pub use field::{Bits, Field, Hex, Integer, Scalar};
pub use metadata::{Announcement, Metadata};
pub use platform::{Packet, Platform};
pub use stream::{Stream, StreamClass, Timeouts};
pub use wire::MIN_BUFFER_BYTES;

/// What the macros' expansions name. No part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::schema::*;
    pub use crate::writer::Writer;
}
