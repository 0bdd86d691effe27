//! The parts of a description, and the events that they make.

use hwtrace_ctf::Base;

use super::OwnClock;

/// The most kinds of event that a type 1 header serves.
const TYPE_1_EVENTS: usize = 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    pub name: String,
    pub buffer_bytes: u64,
    /// Its sources' clock, where that is not `clk`. Their periods count its cycles.
    pub clock: Option<OwnClock>,
    /// Whether it waits for the trigger.
    pub history: bool,
    /// In the order declared.
    pub sources: Vec<Source>,
}

impl Stream {
    /// In the order of their ids.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.sources.iter().flat_map(|source| &source.events)
    }

    /// How many of its sources' cycles one row of its buffer holds.
    pub fn lanes(&self) -> u32 {
        self.clock.map_or(1, |clock| clock.lanes)
    }

    /// Whether this is the stream in which the emitter reports on itself.
    pub fn is_status(&self) -> bool {
        self.sources[0].kind == SourceKind::Status
    }

    pub fn header(&self) -> Header {
        match self.events().count() {
            ..=TYPE_1_EVENTS => Header::TYPE_1,
            _ => Header::TYPE_2,
        }
    }
}

/// The compact form of one of CTF's two event headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub id_bits: u32,
    pub stamp_bits: u32,
}

impl Header {
    pub const TYPE_1: Self = Self {
        id_bits: 5,
        stamp_bits: 27,
    };
    pub const TYPE_2: Self = Self {
        id_bits: 16,
        stamp_bits: 32,
    };

    /// An event's size on the wire, with this header and its padding.
    pub fn wire_bytes(self, event: &Event) -> u64 {
        4 * u64::from((self.id_bits + self.stamp_bits + event.payload_bits()).div_ceil(32))
    }
}

/// Something that is watched, or one end of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub kind: SourceKind,
    /// One, or two for a handshake and for the end of a span that can be cancelled.
    pub events: Vec<Event>,
}

impl Source {
    /// Whether a table of the description stands for it. A span's table stands for its begin.
    pub fn is_declared(&self) -> bool {
        !matches!(self.kind, SourceKind::SpanEnd(_) | SourceKind::Status)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    Event,
    Counter {
        step_bits: u32,
    },
    Gauge,
    State,
    SpanBegin(Span),
    /// It has the name of its begin, and is switched with it.
    SpanEnd(Span),
    Handshake {
        timeout_cycles: u64,
    },
    /// The emitter's own trigger or control channel.
    Status,
}

/// What both ends of a span know of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub order: Order,
    pub cancel: bool,
    /// None where packets of a fixed size leave no room for it.
    pub count: Option<Count>,
}

/// Which open span of its tag an end closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The oldest.
    InOrder,
    /// The newest.
    Nested,
}

impl Order {
    /// As the description and the metadata spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::InOrder => "in-order",
            Self::Nested => "nested",
        }
    }
}

/// The field that lets a reader pair a span's ends after a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub kind: CountKind,
    pub bits: u32,
    /// There are 2^`tag_bits` counters.
    pub tag_bits: u32,
    /// Whether the span has tags, but so wide that they share one counter.
    pub lumps_tags: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountKind {
    /// Both ends are on one clock, and each begin says how many spans are open.
    Open,
    /// They are not, and each end numbers its own events.
    Serial,
}

impl CountKind {
    pub fn field(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Serial => "serial",
        }
    }
}

/// One kind of event in the trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub name: String,
    /// The first is in the lowest bits.
    pub fields: Vec<Field>,
    /// It comes this often, whatever the design does.
    pub period_cycles: Option<u64>,
}

impl Event {
    pub fn new(name: impl Into<String>, fields: Vec<Field>) -> Self {
        Self {
            name: name.into(),
            fields,
            period_cycles: None,
        }
    }

    pub fn every(self, cycles: u64) -> Self {
        Self {
            period_cycles: Some(cycles),
            ..self
        }
    }

    pub fn payload_bits(&self) -> u32 {
        self.fields.iter().map(Field::wire_bits).sum()
    }

    /// The fields that the design supplies. They come before any that the emitter works out.
    pub fn ported_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.port_bits > 0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// The width of the integer, or of each in an array.
    pub bits: u32,
    /// Makes it an array, the first element lowest.
    pub length: Option<u32>,
    /// Whether that array holds one integer of over 64 bits. Zeros fill its last element.
    pub wide: bool,
    /// The width of its port, or 0 if it has none.
    pub port_bits: u32,
    pub signed: bool,
    pub base: Base,
    /// The names of the values from 0 up.
    pub labels: Vec<String>,
}

impl Field {
    pub fn unsigned(name: &str, bits: u32) -> Self {
        Self {
            name: name.to_owned(),
            bits,
            length: None,
            wide: false,
            port_bits: bits,
            signed: false,
            base: Base::Decimal,
            labels: Vec::new(),
        }
    }

    /// One that the emitter works out.
    pub fn without_port(name: &str, bits: u32) -> Self {
        Self {
            port_bits: 0,
            ..Self::unsigned(name, bits)
        }
    }

    pub fn wire_bits(&self) -> u32 {
        self.bits * self.length.unwrap_or(1)
    }
}
