//! What an emitter traces, and over which link.
//!
//! A [`Description`] is valid by construction, and keeps no trace of how it was spelled.

mod clock;
mod condition;
mod error;
mod field;
mod link;
mod model;
mod names;
mod overload;
mod parse;
mod source;
mod span;
mod status;
mod subjects;
mod toml_value;
mod trigger;

pub(crate) use clock::OwnClock;
pub(crate) use condition::{Comparison, Condition, Logic};
pub use error::Error;
pub(crate) use model::{Count, CountKind, Event, Field, Header, Source, SourceKind, Stream};
pub(crate) use trigger::Trigger;

/// A checked description of one emitter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub(crate) name: String,
    pub(crate) clock_hz: u64,
    pub(crate) flush_cycles: u64,
    pub(crate) announce_cycles: Option<u64>,
    pub(crate) link: Link,
    /// The link whose ports the top module has. It rests if `link` is a file.
    pub(crate) ported_link: Link,
    /// The size that every packet is padded to.
    pub(crate) packet_bytes: Option<u64>,
    /// Whether it takes the host's commands.
    pub(crate) control: bool,
    pub(crate) trigger: Option<Trigger>,
    /// With a trigger or control, the last is the emitter's own.
    pub(crate) streams: Vec<Stream>,
}

impl Description {
    /// The most text that [`parse`](Self::parse) takes.
    pub const MAX_BYTES: usize = 1 << 20;

    /// A commented description with a source of each kind.
    pub const EXAMPLE: &str = include_str!("example.toml");

    /// Reads the text of a description file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        parse::description(text).map_err(|fault| fault.in_text(text))
    }

    /// The same emitter with the same ports, but its packets go to a file and its link rests.
    #[must_use]
    pub fn for_simulation(self) -> Self {
        let link = Link::File;
        Self { link, ..self }
    }

    /// The name of the top module.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the packets leave.
    pub fn link(&self) -> Link {
        self.link
    }

    /// Whether the emitter sends its own metadata.
    pub fn announces(&self) -> bool {
        self.announce_cycles.is_some()
    }

    /// The streams that the text declares.
    pub(crate) fn declared_streams(&self) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(|stream| !stream.is_status())
    }

    /// The emitter's own events: that of the control channel, and then that of the trigger.
    pub(crate) fn status_events(&self) -> Vec<&Event> {
        let status = self.streams.iter().filter(|stream| stream.is_status());
        status.flat_map(Stream::events).collect()
    }

    /// The sources that the text declares. Commands number them in this order, from 1.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        let sources = self.streams.iter().flat_map(|stream| &stream.sources);
        sources.filter(|source| source.is_declared())
    }
}

/// How an emitter's packets leave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// A serial line.
    Uart {
        /// The rate to capture at.
        baud: u64,
        /// How long a bit really takes.
        bit_cycles: u64,
    },
    /// An AXI-Stream port.
    Axis {
        /// The width of `tdata`.
        width_bits: u32,
    },
    /// An FTDI bridge as a synchronous FIFO.
    Ft245Sync,
    /// An FTDI bridge as an asynchronous FIFO.
    Ft245Async,
    /// A file that the simulator writes.
    File,
}

impl Link {
    /// The width at which packets get their trailer and meet the metadata.
    pub(crate) fn beat_bits(self) -> u32 {
        match self {
            Self::Uart { .. } | Self::Ft245Sync | Self::Ft245Async => 8,
            Self::Axis { width_bits } => width_bits.min(32),
            Self::File => 32,
        }
    }
}
