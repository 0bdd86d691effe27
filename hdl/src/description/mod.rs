//! What an emitter traces, and over which link.
//!
//! A [`Description`] is valid by construction, and keeps no trace of how it was spelled.

mod emitter;
mod event;
mod link;
mod mailbox;
pub(crate) mod ports;
mod program;
mod source;
mod stream;
mod trigger;

pub use emitter::Description;
pub(crate) use event::{Cadence, Event, Field, Form, identifier};
pub(crate) use link::PacketSize;
pub use link::{JtagPort, Link, Phy};
pub(crate) use mailbox::{Log, Mailbox};
pub(crate) use program::{Inputs, Program};
pub use source::Port;
pub(crate) use source::{Cell, Clocking, Net, Source};
pub(crate) use stream::{OwnClock, Stream};
pub(crate) use trigger::{Comparison, Condition, Logic, Trigger};
