//! A source, as all that follows the description sees it, whatever its kind: ports, events, and
//! the instances of library modules that turn the first into the second.

use std::fmt::Display;

use hwtrace_ctf::EnvValue;
use hwtrace_query::Kind;
use serde::Serialize;

use super::event::Event;
use super::mailbox::Mailbox;
use crate::design::{End, Join};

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
    /// The signals that its events carry for the host to take out. They are declared, and never sent.
    pub carried: Vec<Event>,
    /// The events whose fields are just ports, each with those.
    pub ported: Vec<(usize, Vec<String>)>,
    /// How many registers it has for the host to set.
    pub registers: u32,
    pub cells: Vec<Cell>,
    /// The nets between its cells, each with its width.
    pub wires: Vec<(String, u32)>,
    /// The spans that it has, beside any of its own name.
    pub spans: Vec<String>,
    /// More that a reader must know, each as `hwtrace_<key> = <value>` in the metadata.
    pub facts: Vec<(String, EnvValue)>,
    /// If it has many events of which only a few can come in one cycle: how many. Those that wait for
    /// room do not count.
    pub at_once: Option<u32>,
    /// How firmware writes its events, if it does.
    pub mailbox: Option<Mailbox>,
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
            carried: Vec::new(),
            ported: Vec::new(),
            registers: 0,
            cells: Vec::new(),
            wires: Vec::new(),
            spans: Vec::new(),
            facts: Vec::new(),
            at_once: None,
            mailbox: None,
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

    /// Adds an output, and returns its net.
    pub fn output(&mut self, name: String, bits: u32) -> Net {
        self.ports.push(Port::output(&name, bits));
        Net::Output(name)
    }

    /// Adds a net between its cells.
    pub fn wire(&mut self, name: impl Into<String>, bits: u32) -> Net {
        self.wires.push((name.into(), bits));
        Net::Wire {
            index: self.wires.len() - 1,
            low: 0,
            bits,
        }
    }

    /// Adds an event, and returns its number.
    pub fn event(&mut self, event: Event) -> usize {
        self.events.push(event);
        self.events.len() - 1
    }

    /// Tells a reader something of `subject`, as `hwtrace_<key>_<subject>`.
    pub fn declare(&mut self, key: &str, subject: &str, value: impl Into<EnvValue>) {
        self.facts.push((format!("{key}_{subject}"), value.into()));
    }

    /// All of an event's payload.
    pub fn payload(&self, event: usize) -> Net {
        Net::Payload {
            event,
            low: 0,
            bits: self.events[event].payload_bits(),
        }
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

    pub(crate) fn join(&self, end: End) -> Join {
        Join {
            port: self.name.clone(),
            direction: self.direction,
            bits: self.bits,
            end,
        }
    }

    pub(crate) fn output(name: &str, bits: u32) -> Self {
        Self {
            direction: "output",
            ..Self::input(name, bits)
        }
    }
}

/// An instance of a library module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// What follows `hwtrace_` in the module's name.
    pub module: &'static str,
    pub name: String,
    pub clocking: Clocking,
    pub parameters: Vec<(&'static str, String)>,
    pub pins: Vec<(String, Net)>,
    /// About how many LUT4 it takes.
    pub luts: u32,
    /// The rows and the width of each of its memories.
    pub memories: Vec<(u32, u32)>,
}

/// Which of its source's clock and reset a cell has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clocking {
    Both,
    Clock,
    Neither,
}

impl Cell {
    pub fn new(module: &'static str, name: String, luts: u32) -> Self {
        Self {
            module,
            name,
            clocking: Clocking::Both,
            parameters: Vec::new(),
            pins: Vec::new(),
            luts,
            memories: Vec::new(),
        }
    }

    pub fn clocking(self, clocking: Clocking) -> Self {
        Self { clocking, ..self }
    }

    pub fn parameter(mut self, name: &'static str, value: impl Display) -> Self {
        self.parameters.push((name, value.to_string()));
        self
    }

    pub fn pin(mut self, name: impl Into<String>, net: Net) -> Self {
        self.pins.push((name.into(), net));
        self
    }

    pub fn pins<'a>(self, pins: impl IntoIterator<Item = (&'a str, Net)>) -> Self {
        (pins.into_iter()).fold(self, |cell, (name, net)| cell.pin(name, net))
    }
}

/// What a cell's pin is connected to. Events are numbered within the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Net {
    /// One of the top module's inputs, once it has waited out the emitter's lag.
    Port(String),
    /// The same as it is now.
    Prompt(String),
    /// So many bits that follow from those, once they have waited it out.
    Lagged(Box<Net>, u32),
    /// The host's writes to registers.
    Writes,
    /// One of its outputs.
    Output(String),
    /// Some bits of one of [`Source::wires`].
    Wire { index: usize, low: u32, bits: u32 },
    /// A number of so many bits.
    Constant { value: u64, bits: u32 },
    /// The opposite of one bit.
    Not(Box<Net>),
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
    /// High if the stream will keep the event, should it fire in the next cycle and not in this one.
    /// An event that waits for this is never dropped, and leaves some room to the others.
    Room(usize),
    /// High for each event that the source itself has had to drop.
    Lost,
}

impl Net {
    pub const LOW: Self = Self::Zeros(1);
    pub const HIGH: Self = Self::Constant { value: 1, bits: 1 };

    /// A port without the emitter's lag.
    pub fn prompt(self) -> Self {
        match self {
            Self::Port(name) => Self::Prompt(name),
            other => other,
        }
    }

    pub fn lagged(self, bits: u32) -> Self {
        Self::Lagged(self.into(), bits)
    }

    /// Some bits of a wire or a payload.
    pub fn part(&self, from: u32, bits: u32) -> Self {
        match *self {
            Self::Wire { index, low, .. } => {
                let low = low + from;
                Self::Wire { index, low, bits }
            }
            Self::Payload { event, low, .. } => {
                let low = low + from;
                Self::Payload { event, low, bits }
            }
            _ => unreachable!("{self:?} has no parts"),
        }
    }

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
