//! A trace's declarations as constant data, from which `tsdl` writes the metadata.
//!
//! A stream's or an event's id is its position in its list.

#![allow(missing_docs, reason = "public only for the macros' expansions")]

pub type Members = &'static [(&'static str, FieldType)];

#[derive(Debug)]
pub struct TraceSchema {
    /// Each clock's name and frequency in hertz.
    pub clocks: &'static [(&'static str, u64)],
    pub streams: &'static [StreamSchema],
}

#[derive(Debug)]
pub struct StreamSchema {
    pub name: &'static str,
    /// A position in the trace's clocks.
    pub clock: usize,
    /// The packet context's extra members.
    pub context: Members,
    pub events: &'static [EventSchema],
}

#[derive(Debug)]
pub struct EventSchema {
    pub name: &'static str,
    pub fields: Members,
    /// Without one, readers guess from the names.
    pub kind: Option<Kind>,
}

/// What an event means. A span's kind is that of its begin.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Plain,
    Counter,
    Gauge,
    State,
    Handshake,
    InOrderSpan,
    NestedSpan,
}

#[derive(Clone, Copy, Debug)]
pub enum FieldType {
    Scalar(ScalarType),
    Array(ScalarType, usize),
    Sequence(ScalarType),
    String,
}

#[derive(Clone, Copy, Debug)]
pub struct ScalarType {
    pub bits: u32,
    pub kind: ScalarKind,
}

#[derive(Clone, Copy, Debug)]
pub enum ScalarKind {
    Integer { signed: bool, hex: bool },
    Float { mantissa_digits: u32 },
    Labelled(&'static [(&'static str, u32)]),
}

impl ScalarType {
    pub const fn integer(bits: u32, signed: bool) -> Self {
        let kind = ScalarKind::Integer { signed, hex: false };
        Self { bits, kind }
    }

    /// The narrowest enumeration that holds every label's value.
    pub const fn labelled(labels: &'static [(&'static str, u32)]) -> Self {
        let mut used = 1;
        let mut rest = labels;
        while let [(_, value), tail @ ..] = rest {
            used |= *value;
            rest = tail;
        }
        Self {
            bits: used.ilog2() + 1,
            kind: ScalarKind::Labelled(labels),
        }
    }
}
