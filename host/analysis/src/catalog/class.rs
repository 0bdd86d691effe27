//! What the engine does with each class of event. Fields are named by their position in the row.

use std::sync::Arc;

use foldhash::HashSet;
use hwtrace_ctf::Metadata;
use hwtrace_query::SubjectId;

use super::declared::{Context, Order, StreamFacts};
use super::fields::Layout;
use super::measured::{Figures, Report};

/// The classes of one class of stream.
#[derive(Debug)]
pub struct StreamClasses {
    pub metadata: Arc<Metadata>,
    pub facts: StreamFacts,
    /// Whether it is the one in which our emitter reports on the others.
    pub has_status: bool,
    /// Whether some of its signals are chosen at run time.
    pub has_lanes: bool,
    /// In the order of the metadata.
    pub events: Vec<Class>,
}

impl StreamClasses {
    /// Its events, each after its span if it is the first part of one.
    pub fn subjects(&self) -> Vec<SubjectId> {
        let mut seen = HashSet::default();
        let with_span = |class: &Class| match &class.role {
            Role::Span(part) => [part.rule.subject, class.subject],
            Role::Measured(report) if !matches!(report.figures, Figures::Stuck { .. }) => {
                [report.meters[0].subject, class.subject]
            }
            _ => [class.subject; 2],
        };
        let subjects = self.events.iter().flat_map(with_span);
        subjects.filter(|&subject| seen.insert(subject)).collect()
    }

    /// Whether our emitter's trigger tells of its states here.
    pub fn reports_trigger(&self) -> bool {
        let mut classes = self.events.iter();
        self.facts.is_hardware && classes.any(|it| matches!(it.role, Role::Trigger { .. }))
    }
}

#[derive(Debug)]
pub struct Class {
    /// Numbers the catalog's classes from 1.
    pub serial: usize,
    pub subject: SubjectId,
    pub layout: Layout,
    /// The length of its row.
    pub fields: usize,
    /// Whether its row must hold lists, since its values are kept beyond the event.
    pub keeps_lists: bool,
    pub role: Role,
    /// The fields that name the processor and the thread, if it has them.
    pub cpu: Option<usize>,
    pub thread: Option<usize>,
    /// The name by which the host switches its source on and off.
    pub source: Box<str>,
    /// The lane of a wave that has it only while it is watched.
    pub lane: Option<Box<str>>,
}

#[derive(Debug)]
pub enum Role {
    Plain,
    /// With the width at which `total` wraps.
    Counter {
        total: usize,
        bits: u32,
    },
    State {
        value: usize,
    },
    Handshake {
        beats: usize,
        stalls: usize,
        longest: usize,
    },
    Span(Box<Part>),
    Measured(Box<Report>),
    Switch(Switch),
    /// Our emitter has obeyed a command.
    Control {
        command: usize,
        source: usize,
    },
    /// A lane of our emitter has other signals from now on.
    Watch {
        lane: usize,
    },
    /// Our emitter goes by a condition that the host has loaded.
    Setting {
        name: usize,
        text: usize,
    },
    /// Our emitter's trigger is in this state.
    Trigger {
        state: usize,
        cause: usize,
        count: usize,
    },
}

/// A processor changes its thread. Each side has the fields of an id and perhaps a name.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub from: Option<(usize, Option<usize>)>,
    pub to: Option<(usize, Option<usize>)>,
}

/// An event that begins or ends a span.
#[derive(Debug)]
pub struct Part {
    pub rule: Arc<SpanRule>,
    pub edge: Edge,
    pub tags: Vec<usize>,
    /// The field with the chip's [`Count`], and its width.
    pub count: Option<(usize, u32)>,
    /// The span's fields, each with its position here and in the span.
    pub fields: Vec<(usize, usize)>,
}

/// What an event does to a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Begin,
    End,
    Cancel,
}

/// How a span's events are paired.
#[derive(Debug)]
pub struct SpanRule {
    pub subject: SubjectId,
    pub order: Order,
    pub context: Context,
    /// Whether all that has one stamp happened at once, whatever its order in the trace.
    pub is_hardware: bool,
    /// Whether its begins and its ends lie in different classes of stream.
    pub is_split: bool,
    /// Whether several cycles of its begins' clock can have one stamp.
    pub shares_stamps: bool,
    pub count: Count,
    /// Whether each tag has a count of its own.
    pub counts_each_tag: bool,
    /// The least and the most by which the stamps overstate a duration.
    pub error_ns: (i64, i64),
}

/// What our emitter sends, so that pairing can resume after a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    None,
    /// A begin says how many spans are open.
    Open,
    /// Begins are numbered, and so are ends.
    Serial,
}

impl Count {
    /// The field that has it, in the event at this edge.
    pub fn field(self, edge: Edge) -> Option<&'static str> {
        match (self, edge) {
            (Self::Open, Edge::Begin) => Some("open"),
            (Self::Serial, _) => Some("serial"),
            _ => None,
        }
    }
}
