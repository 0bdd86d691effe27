//! A source, as all that follows the description sees it, whatever its kind: ports, events, and
//! the instances of library modules that turn the first into the second.

use std::fmt::Display;

use hwtrace_query::Kind;
use serde::Serialize;

use super::event::Event;

/// Something that is watched, or one end of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    /// What its events mean.
    pub kind: Kind,
    /// Whether it is the end of a span. That has the name of its begin, and is switched with it.
    pub is_continuation: bool,
    pub ports: Vec<Port>,
    pub events: Vec<Event>,
    pub cells: Vec<Cell>,
    /// More that a reader must know, each as `hwtrace_<key>_<name> = <value>` in the metadata.
    pub facts: Vec<(&'static str, &'static str)>,
    /// What the budget says of it.
    pub note: Option<String>,
}

impl Source {
    pub fn new(name: &str, kind: Kind, events: Vec<Event>) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            is_continuation: false,
            ports: Vec::new(),
            events,
            cells: Vec::new(),
            facts: Vec::new(),
            note: None,
        }
    }

    /// Adds an input, and returns its net.
    pub fn input(&mut self, name: impl Into<String>, bits: u32) -> Net {
        let port = Port::input(name, bits);
        let net = Net::Port(port.name.clone());
        self.ports.push(port);
        net
    }

    /// Whether one of its cells is connected to `net`.
    pub fn hears(&self, net: &Net) -> bool {
        let mut pins = self.cells.iter().flat_map(|cell| &cell.pins);
        pins.any(|(_, connected)| connected == net)
    }
}

/// A port of the top module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Port {
    /// As Verilog has it.
    pub name: String,
    /// `input`, `output` or `inout`.
    pub direction: &'static str,
    /// Its width.
    #[serde(rename = "width")]
    pub bits: u32,
    /// The port that says when this one matters, unless it always does.
    #[serde(skip)]
    pub(crate) read_when: Option<String>,
}

impl Port {
    pub(crate) fn input(name: impl Into<String>, bits: u32) -> Self {
        Self {
            name: name.into(),
            direction: "input",
            bits,
            read_when: None,
        }
    }

    pub(crate) fn output(name: &str, bits: u32) -> Self {
        Self {
            direction: "output",
            ..Self::input(name, bits)
        }
    }
}

/// An instance of a library module, on the clock and the reset of its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// What follows `hwtrace_` in the module's name.
    pub module: &'static str,
    pub name: String,
    pub parameters: Vec<(&'static str, String)>,
    pub pins: Vec<(String, Net)>,
    /// About how many LUT4 it takes.
    pub luts: u32,
}

impl Cell {
    pub fn new(module: &'static str, name: String, luts: u32) -> Self {
        Self {
            module,
            name,
            parameters: Vec::new(),
            pins: Vec::new(),
            luts,
        }
    }

    pub fn parameter(mut self, name: &'static str, value: impl Display) -> Self {
        self.parameters.push((name, value.to_string()));
        self
    }

    pub fn pin(mut self, name: impl Into<String>, net: Net) -> Self {
        self.pins.push((name.into(), net));
        self
    }
}

/// What a cell's pin is connected to. Events are numbered within the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Net {
    /// One of the top module's inputs.
    Port(String),
    /// So many zeros.
    Zeros(u32),
    /// The first is lowest.
    Joined(Vec<Net>),
    /// High in the cycle after the event.
    Fired(usize),
    /// Some bits of the event's payload, in that same cycle.
    Payload { event: usize, low: u32, bits: u32 },
    /// An output of so many bits that nothing reads.
    Unused(u32),
    /// The tick of the first event's period.
    Tick,
    /// High if the stream keeps the first event, should it fire now.
    Accepting,
    /// High when a reader may have missed an event.
    Restate,
}

impl Net {
    /// Leaves out the parts that have no bits.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Joined(
            parts
                .into_iter()
                .filter(|it| *it != Self::Zeros(0))
                .collect(),
        )
    }
}
