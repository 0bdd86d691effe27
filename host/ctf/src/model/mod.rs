//! What a trace's bytes mean, whichever dialect said so.
//!
//! Names are the plain ones that readers show, a field's meaning is its [`Role`] and never its
//! name, and compound types are shared, so that a clone or a reused type costs a pointer.

mod field;
mod scalar;
mod structure;
pub(crate) mod walk;

use std::sync::Arc;

use uuid::Uuid;

pub use field::{Array, Choice, Field, FieldType, Length, Location, Origin, Role, Scope, Variant};
pub use scalar::{Base, Encoding, Enumeration, Float, Integer, Mapping};
pub(crate) use structure::Phase;
pub use structure::Struct;

use crate::ByteOrder;

/// The description of one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The byte order of every number that names none of its own.
    pub byte_order: ByteOrder,
    /// What a packet's [`Role::Uuid`] field must hold.
    pub uuid: Option<Uuid>,
    /// What every packet begins with.
    pub packet_header: Option<Arc<Struct>>,
    /// Named facts about the trace, in the order declared.
    pub env: Vec<(String, EnvValue)>,
    /// The declared clocks.
    pub clocks: Vec<Clock>,
    /// The kinds of stream, in the order declared.
    pub streams: Vec<StreamClass>,
}

impl Metadata {
    /// A trace that declares nothing yet.
    pub fn new(byte_order: ByteOrder) -> Self {
        Self {
            byte_order,
            uuid: None,
            packet_header: None,
            env: Vec::new(),
            clocks: Vec::new(),
            streams: Vec::new(),
        }
    }

    /// The environment's last entry of this name.
    pub fn env(&self, name: &str) -> Option<&EnvValue> {
        let entry = self.env.iter().rfind(|(key, _)| key == name);
        entry.map(|(_, value)| value)
    }

    /// The declared clock that `stream` counts in.
    pub fn clock_of(&self, stream: &StreamClass) -> Option<&Clock> {
        let name = stream.clock.as_ref()?;
        self.clocks.iter().find(|clock| clock.name == *name)
    }
}

/// The value of an entry in a trace's environment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnvValue {
    /// A number.
    Integer(i64),
    /// A string.
    Text(String),
}

impl From<i64> for EnvValue {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<&str> for EnvValue {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

/// What turns a count of cycles into a time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clock {
    /// The name that streams know it by.
    pub name: String,
    /// Tells whether clocks of different traces are the same.
    pub uuid: Option<Uuid>,
    /// Words for the reader.
    pub description: Option<String>,
    /// Cycles per second.
    pub frequency_hz: u64,
    /// The uncertainty of a reading.
    pub precision_cycles: u64,
    /// With `offset_cycles`, the time from the origin to cycle 0.
    pub offset_seconds: i64,
    /// Added to `offset_seconds`.
    pub offset_cycles: u64,
    /// Whether the origin is the Unix epoch, so that traces can be read together.
    pub absolute: bool,
}

impl Clock {
    /// The frequency that readers assume where none is declared.
    pub const DEFAULT_HZ: u64 = 1_000_000_000;

    /// A clock whose cycle 0 is its origin.
    pub fn new(name: impl Into<String>, frequency_hz: u64) -> Self {
        Self {
            name: name.into(),
            uuid: None,
            description: None,
            frequency_hz,
            precision_cycles: 0,
            offset_seconds: 0,
            offset_cycles: 0,
            absolute: false,
        }
    }

    /// The time from the origin to `cycles`, rounded down.
    pub fn nanoseconds(&self, cycles: u64) -> i128 {
        const PER_SECOND: i128 = 1_000_000_000;
        let cycles = i128::from(cycles) + i128::from(self.offset_cycles);
        i128::from(self.offset_seconds) * PER_SECOND
            + cycles * PER_SECOND / i128::from(self.frequency_hz.max(1))
    }
}

/// A kind of stream: the layout of its packets, and the events that they may hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamClass {
    /// The value of [`Role::StreamId`] in its packets.
    pub id: u64,
    /// The name of the clock that its timestamps count. Without one, they count the cycles of an
    /// undeclared clock, which readers take to run at [`Clock::DEFAULT_HZ`].
    pub clock: Option<String>,
    /// Follows the packet header.
    pub packet_context: Option<Arc<Struct>>,
    /// Begins each event.
    pub event_header: Option<Arc<Struct>>,
    /// Follows each event's header.
    pub event_context: Option<Arc<Struct>>,
    /// The kinds of event, in the order declared.
    pub events: Vec<EventClass>,
}

impl StreamClass {
    /// A stream that declares nothing yet.
    pub fn new(id: u64) -> Self {
        Self {
            id,
            clock: None,
            packet_context: None,
            event_header: None,
            event_context: None,
            events: Vec::new(),
        }
    }
}

/// A kind of event.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventClass {
    /// The value of [`Role::EventId`] in its header.
    pub id: u64,
    /// Any text.
    pub name: String,
    /// Its severity, from 0 (emergency) to 14 (debug).
    pub log_level: Option<i64>,
    /// Where a model of it can be found.
    pub emf_uri: Option<String>,
    /// Follows the stream's event context.
    pub context: Option<Arc<Struct>>,
    /// The event's own fields.
    pub payload: Option<Arc<Struct>>,
}

impl EventClass {
    /// An event with no fields yet.
    pub fn new(id: u64, name: impl Into<String>) -> Self {
        Self {
            id,
            name: name.into(),
            log_level: None,
            emf_uri: None,
            context: None,
            payload: None,
        }
    }
}

/// A model that contradicts itself, passes a limit, or cannot be said in the dialect asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(pub(crate) String);
