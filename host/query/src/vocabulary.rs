//! The names that a text may use. A trace's metadata or an emitter's description supplies them.

use std::ops::RangeInclusive;

/// The position of a [`Subject`] in the list that a text was checked against.
pub type SubjectId = usize;

/// A type of event, or a span. Several may share a name, and a text then means all that fit it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    /// Any text.
    pub name: String,
    /// The device that has it, if there are several. `left.req` then means only that one's.
    pub device: String,
    /// What it is.
    pub kind: Kind,
    /// A span has those of both its ends, and `duration`. Several may share a name, where runs
    /// declare it with different types. An event has at most one of those.
    pub fields: Vec<Field>,
    /// The span that this event begins, ends or cancels.
    pub part_of: Option<SubjectId>,
    /// Whether it has the fields of that one's begin.
    pub is_begin: bool,
    /// Whether it is a state that is one of a wave's signals.
    pub is_wave: bool,
    /// For a span that the chip measures, more about that.
    pub measured: Option<Measured>,
}

/// A span that the chip measures, and sums up in histograms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measured {
    /// Whether most are in those alone, and so have no time of their own.
    pub is_sparse: bool,
    /// The bus whose transactions these are, if any.
    pub bus: Option<String>,
}

impl Subject {
    /// Whether an ELF file can say more of any of its fields.
    pub fn has_lookups(&self) -> bool {
        self.fields.iter().any(|field| field.lookup.is_some())
    }

    /// Whether it is a span of which the chip sends only the unusual ones in full.
    pub fn is_sparse(&self) -> bool {
        self.measured.as_ref().is_some_and(|it| it.is_sparse)
    }

    /// Its name, behind its device's if it has one.
    pub fn full_name(&self) -> String {
        match self.device.as_str() {
            "" => self.name.clone(),
            device => format!("{device}.{}", self.name),
        }
    }
}

/// What a [`Subject`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Something happened.
    Plain,
    /// `total` is a running sum.
    Counter,
    /// `min`, `max` and `last` are of the period that has just ended.
    Gauge,
    /// `value` holds until the next event.
    State,
    /// `beats`, `stalls` and `longest_stall` are of the period that has just ended.
    Handshake,
    /// The time from one event to its partner.
    Span,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 6] = [
        Self::Plain,
        Self::Counter,
        Self::Gauge,
        Self::State,
        Self::Handshake,
        Self::Span,
    ];

    /// As metadata declares it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Counter => "counter",
            Self::Gauge => "gauge",
            Self::State => "state",
            Self::Handshake => "handshake",
            Self::Span => "span",
        }
    }
}

/// A number or a text that a [`Subject`] has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The names of nested fields are joined with dots.
    pub name: String,
    /// Of its value, or of each element.
    pub ty: Type,
    /// Whether it has any number of values. It passes a test if one of them does.
    pub is_list: bool,
    /// Whether it comes from a context, as `cpu_id` does, and not from the event's payload.
    pub is_context: bool,
    /// What its values stand for in an ELF file, if anything.
    pub lookup: Option<Lookup>,
}

/// What a number stands for in an ELF file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// The address of some code or data.
    Symbol,
    /// A log's format. The next field counts the arguments, which follow it.
    Format,
    /// The checksum of the code.
    Build,
}

impl Lookup {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Symbol, Self::Format, Self::Build];

    /// As metadata declares it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Symbol => "symbol",
            Self::Format => "format",
            Self::Build => "build",
        }
    }
}

/// What a [`Field`] holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A whole number of any width.
    Integer {
        /// The width.
        bits: u32,
        /// Whether it is two's complement.
        signed: bool,
        /// The base in which it is shown: 2, 8, 10 or 16.
        radix: u32,
        /// The names of some of its values.
        labels: Vec<Label>,
    },
    /// A floating-point number.
    Float {
        /// The width.
        bits: u32,
    },
    /// Text.
    Text,
    /// A span's `duration`.
    Duration,
}

/// A name for some of an integer's values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// Any text.
    pub name: String,
    /// The values that have it.
    pub values: Vec<RangeInclusive<i128>>,
}
