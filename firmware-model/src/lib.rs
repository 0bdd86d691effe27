//! Traces firmware as Common Trace Format (CTF) packets, with no `std` and no allocation.
//!
//! Declare the events once with [`trace!`], which yields a function for each and the metadata that
//! describes them. Give each [`Stream`] a clock (a [`Platform`]) and a way out (a [`Backend`]): the
//! Rust form of barectf's platform callbacks. An event that finds no room is discarded, and the count
//! goes out with the next packet. [`Shared`] lets interrupts and fault handlers use a stream too.
//!
//! ```
//! use hwtrace_firmware::backend::Blocking;
//! use hwtrace_firmware::{Bits, Hex, Stream, labels, trace};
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
//! # fn cycles() -> u64 { 0 }
//! fn main() {
//!     let mut sent = Vec::new();
//!     let uart = Blocking(|bytes: &[u8]| sent.extend_from_slice(bytes));
//!
//!     let mut stream = Stream::new(cycles, uart, [0; 256]);
//!     stream.announce();
//!     stream.trace(pump::sample(2048, Valve::Open));
//!     stream.trace(pump::bus_error(0x2000_fffc, "logger"));
//!     assert!(stream.finish());
//!     // `hwtrace capture --file` reads the bytes of `sent` as they are.
//! }
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `declare` | the [`trace!`] and [`labels!`] macros |
//! | `field`, `event` | field types: how each is described, measured and written; an event's values |
//! | `schema` | a trace's declarations as constant data |
//! | `tsdl`, `kinds`, `text` | the metadata text and its UUID, made at compile time |
//! | `metadata` | the metadata as in-band packets |
//! | `platform`, [`backend`] | what the chip supplies, and where packets go |
//! | `stream` | when packets open and close, and when events are discarded |
//! | `shared` | a stream among interrupts |
//! | `wire`, `writer`, `crc32` | the bytes of a packet's envelope and an event's header; bit packing |
//! | `proposal` | with the feature `std`: the first CTF proposal's schemes and dialect |

#![no_std]

#[cfg(feature = "std")]
extern crate std;

pub mod backend;
mod crc32;
mod declare;
mod event;
mod field;
mod kinds;
mod metadata;
mod platform;
#[cfg(feature = "std")]
pub mod proposal;
mod schema;
mod shared;
mod stream;
mod text;
mod tsdl;
mod wire;
mod writer;

pub use backend::{Backend, Packet};
pub use event::{Event, Fields};
pub use field::{Bits, Field, Hex, Integer, Scalar};
pub use metadata::{Announcement, Metadata};
pub use platform::Platform;
pub use shared::Shared;
pub use stream::{Stream, StreamClass, Timeouts};
pub use wire::MIN_BUFFER_BYTES;

/// What the macros' expansions name. No part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::schema::*;
    pub use crate::wire::write_context;
    pub use crate::writer::Writer;
}
