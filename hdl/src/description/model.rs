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

/// Something that is watched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub kind: SourceKind,
    /// One, or two for a span and a handshake.
    pub events: Vec<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    Event,
    Counter {
        step_bits: u32,
    },
    Gauge,
    State,
    Span,
    Handshake {
        timeout_cycles: u64,
    },
    /// The emitter's own trigger or control channel.
    Status,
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// The width of the integer, or of each in an array.
    pub bits: u32,
    /// Makes it an array, the first element lowest.
    pub length: Option<u32>,
    /// The width of its port. Zeros fill the rest of a wide field's last element.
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
            port_bits: bits,
            signed: false,
            base: Base::Decimal,
            labels: Vec::new(),
        }
    }

    pub fn wire_bits(&self) -> u32 {
        self.bits * self.length.unwrap_or(1)
    }
}
