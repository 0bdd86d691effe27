//! What an emitter traces, and over which link.
//!
//! A [`Description`] is valid by construction, and keeps no trace of how it was spelled.

mod error;
mod names;
mod parse;
mod toml_value;

pub use error::Error;

/// A checked description of one emitter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub(crate) name: String,
    pub(crate) clock_hz: u64,
    pub(crate) flush_cycles: u64,
    pub(crate) announce_cycles: Option<u64>,
    pub(crate) link: Link,
    pub(crate) streams: Vec<Stream>,
}

impl Description {
    /// The most text that [`parse`](Self::parse) takes.
    pub const MAX_BYTES: usize = 1 << 20;

    /// Reads the text of a description file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        parse::description(text).map_err(|fault| fault.in_text(text))
    }

    /// How the packets leave.
    pub fn link(&self) -> Link {
        self.link
    }

    /// Whether the emitter sends its own metadata.
    pub fn announces(&self) -> bool {
        self.announce_cycles.is_some()
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.streams.iter().flat_map(|stream| &stream.sources)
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stream {
    pub name: String,
    pub buffer_bytes: u64,
    /// In the order declared, which is that of their event ids.
    pub sources: Vec<Source>,
}

/// Something that makes one kind of event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub name: String,
    pub kind: SourceKind,
    /// The event's payload, the first field in the lowest bits.
    pub fields: Vec<Field>,
}

impl Source {
    pub fn payload_bits(&self) -> u32 {
        self.fields.iter().map(|field| field.bits).sum()
    }

    /// The event's size on the wire, with its header and padding.
    pub fn wire_bytes(&self) -> u64 {
        4 + 4 * u64::from(self.payload_bits().div_ceil(32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SourceKind {
    Event,
    Counter { step_bits: u32, period_cycles: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub name: String,
    pub bits: u32,
    pub signed: bool,
    /// The names of the values from 0 up.
    pub labels: Vec<String>,
}
