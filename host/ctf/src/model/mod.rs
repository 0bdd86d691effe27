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
pub use scalar::{Base, BitMap, Encoding, Enumeration, Float, Integer, Mapping};
pub(crate) use structure::Phase;
pub use structure::Struct;

use crate::{ByteOrder, proposal_packet};

/// The description of one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The dialect that described it.
    pub dialect: Dialect,
    /// What CTF 2 knows the trace by.
    pub identity: Identity,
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
            dialect: Dialect::Ctf1,
            identity: Identity::default(),
            byte_order,
            uuid: None,
            packet_header: None,
            env: Vec::new(),
            clocks: Vec::new(),
            streams: Vec::new(),
        }
    }

    /// Before CTF 1.7 only a packet's magic number shows the byte order. Call this with the first
    /// four bytes or more of any stream, before making a decoder. Other dialects, and bytes that
    /// begin with no magic number, change nothing.
    pub fn learn_byte_order(&mut self, packet: &[u8]) {
        if self.dialect == Dialect::Proposal {
            self.byte_order = proposal_packet::byte_order(packet).unwrap_or(self.byte_order);
        }
    }

    /// The environment's last entry of this name.
    pub fn env(&self, name: &str) -> Option<&EnvValue> {
        let entry = self.env.iter().rfind(|(key, _)| key == name);
        entry.map(|(_, value)| value)
    }

    /// Refuses a model whose packets no later dialect can describe.
    pub(crate) fn check_sizes_count_bits(&self) -> Result<(), ModelError> {
        if self.dialect != Dialect::Proposal {
            return Ok(());
        }
        Err(ModelError(
            "packets from before CTF 1.7 count their sizes in bytes, which no later metadata can \
             say; capturing them stores them as CTF 1.8"
                .into(),
        ))
    }

    /// Whether a packet names its stream class. The model must be known to keep to the limits.
    pub(crate) fn tells_streams_apart(&self) -> bool {
        let header = self.packet_header.as_ref();
        header.is_some_and(|header| header.has_role(&|role| role == Role::StreamId))
    }

    /// The declared clock that `stream` counts in.
    pub fn clock_of(&self, stream: &StreamClass) -> Option<&Clock> {
        let name = stream.clock.as_ref()?;
        self.clocks.iter().find(|clock| clock.name == *name)
    }
}

/// A version of CTF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The proposal that came before CTF 1.7. Its packets differ from the others' in two ways:
    ///
    /// - [`Role::PacketSize`] and [`Role::ContentSize`] count bytes, so that less than a byte left
    ///   after an event is padding. An [`Envelope`](crate::Envelope) has them in bits.
    /// - [`Role::EventsDiscarded`] is read before the packet's first event, so that what it has
    ///   gained was lost between the last packet's end and this one's beginning.
    Proposal,
    /// CTF 1.8.
    Ctf1,
    /// CTF 2.
    Ctf2,
}

/// The names that CTF 2 gives a trace, a class or a clock's origin. Two that have a `name` and a
/// `uid`, and are equal, are the same thing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    /// Who chose the name.
    pub namespace: Option<String>,
    /// Any text.
    pub name: Option<String>,
    /// Unique among those of this name.
    pub uid: Option<String>,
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
    /// What CTF 2 knows it by. Its `id` there is `name` here.
    pub identity: Identity,
    /// Tells whether clocks of different traces are the same.
    pub uuid: Option<Uuid>,
    /// Words for the reader.
    pub description: Option<String>,
    /// Cycles per second.
    pub frequency_hz: u64,
    /// The uncertainty of a reading.
    pub precision_cycles: u64,
    /// How far a reading may lie from the true time.
    pub accuracy_cycles: Option<u64>,
    /// With `offset_cycles`, the time from the origin to cycle 0.
    pub offset_seconds: i64,
    /// Added to `offset_seconds`.
    pub offset_cycles: u64,
    /// Whether the origin is the Unix epoch, so that traces can be read together.
    pub absolute: bool,
    /// Another origin, if it is known. Clocks that share one can be read together too.
    pub origin: Option<Identity>,
}

impl Clock {
    /// The frequency that readers assume where none is declared.
    pub const DEFAULT_HZ: u64 = 1_000_000_000;

    /// A clock whose cycle 0 is its origin.
    pub fn new(name: impl Into<String>, frequency_hz: u64) -> Self {
        Self {
            name: name.into(),
            identity: Identity::default(),
            accuracy_cycles: None,
            origin: None,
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

    /// Gives it the offset at which its count of 0 is so many nanoseconds from its origin, or less
    /// than a cycle later.
    pub fn set_origin(&mut self, nanoseconds: i128) {
        const PER_SECOND: i128 = 1_000_000_000;
        let fraction = nanoseconds.rem_euclid(PER_SECOND) as u128 * u128::from(self.frequency_hz);
        self.offset_seconds = i64::try_from(nanoseconds.div_euclid(PER_SECOND)).unwrap_or(i64::MAX);
        self.offset_cycles = fraction.div_ceil(PER_SECOND as u128) as u64;
    }
}

/// A kind of stream: the layout of its packets, and the events that they may hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamClass {
    /// The value of [`Role::StreamId`] in its packets.
    pub id: u64,
    /// What CTF 2 knows it by.
    pub identity: Identity,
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
            identity: Identity::default(),
            clock: None,
            packet_context: None,
            event_header: None,
            event_context: None,
            events: Vec::new(),
        }
    }

    /// The root of each of its scopes and its events'.
    pub(crate) fn roots(&self) -> impl Iterator<Item = &Arc<Struct>> {
        let shared = [
            &self.packet_context,
            &self.event_header,
            &self.event_context,
        ];
        let own = self
            .events
            .iter()
            .flat_map(|event| [&event.context, &event.payload]);
        shared.into_iter().chain(own).flatten()
    }

    /// Whether any field counts cycles. The model must be known to keep to the limits.
    pub(crate) fn has_time(&self) -> bool {
        self.roots().any(|root| root.has_role(&Role::is_time))
    }
}

/// A kind of event.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventClass {
    /// The value of [`Role::EventId`] in its header.
    pub id: u64,
    /// Any text. It is empty if CTF 2 gave none, and readers then show `<unknown>`.
    pub name: String,
    /// As [`Identity::namespace`].
    pub namespace: Option<String>,
    /// As [`Identity::uid`].
    pub uid: Option<String>,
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
            namespace: None,
            uid: None,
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
