//! The signals of a dump, which must all be declared before the first changes. They are named as
//! the emitter's ports are.

use std::collections::HashMap;

use hwtrace_ctf::{Clock, Stream};

use super::dump::{Dump, Form, Signal};
use crate::export::columns::{Column, Layout};
use crate::export::names::{Names, identifier};
use crate::export::timeline::Kinds;
use crate::sources::{Edge, Source};

/// The signals of one group of streams.
pub struct Scope {
    /// High while something is being lost.
    pub loss: Signal,
    pub probes: Vec<Probe>,
    /// For each span, how many are open.
    pub spans: Vec<Signal>,
    by_type: HashMap<(String, Vec<Column>), usize>,
}

/// The signals of one type of event.
pub struct Probe {
    /// High for the cycle of each event. Counters, gauges and states have none.
    pub valid: Option<Signal>,
    /// One for each column.
    pub values: Vec<Signal>,
    /// With an index into [`Scope::spans`].
    pub edge: Option<(Edge, usize)>,
}

impl Scope {
    /// Declares what is wanted of `streams`.
    pub fn new(dump: &mut Dump, streams: &[&Stream], kinds: &mut Kinds) -> Self {
        let mut names = Names::default();
        let mut declare = |name: &str, form| dump.declare(&names.claim(&identifier(name)), form);
        let mut scope = Self {
            loss: declare("hwtrace_loss", Form::BIT),
            probes: Vec::new(),
            spans: Vec::new(),
            by_type: HashMap::new(),
        };
        let mut spans = HashMap::new();
        for stream in streams.iter().map(|stream| stream.class()) {
            for (index, class) in stream.events.iter().enumerate() {
                let key = (class.name.clone(), Layout::new(stream, class).columns);
                if !kinds.is_wanted(&class.name) || scope.by_type.contains_key(&key) {
                    continue;
                }
                let ((name, columns), source) = (&key, kinds.get(stream, index));
                let mut edge = None;
                if let Source::Span(it) = &source {
                    let span = *spans.entry(it.name.clone()).or_insert_with(|| {
                        let open = declare(&format!("{}_open", it.name), Form::Unsigned(32));
                        scope.spans.push(open);
                        scope.spans.len() - 1
                    });
                    edge = Some((it.clone(), span));
                }
                let valid = match source {
                    Source::Event => Some(declare(&format!("{name}_valid"), Form::BIT)),
                    Source::Span(_) => Some(declare(name, Form::BIT)),
                    _ => None,
                };
                let value = |column: &Column| match (&source, column.name.as_str()) {
                    (Source::State, "value") => declare(name, Form::of(column)),
                    (Source::State, "value_label") => declare(&format!("{name}_label"), Form::Text),
                    (_, field) => declare(&format!("{name}_{field}"), Form::of(column)),
                };
                let values = columns.iter().map(value).collect();
                scope.by_type.insert(key, scope.probes.len());
                scope.probes.push(Probe {
                    valid,
                    values,
                    edge,
                });
            }
        }
        scope
    }

    /// The index of the probe for such events.
    pub fn find(&self, name: &str, layout: &Layout) -> Option<usize> {
        let key = (name.to_owned(), layout.columns.clone());
        self.by_type.get(&key).copied()
    }
}

/// How long a cycle of the stream's clock lasts, rounded up so that pulses in a row join.
pub fn cycle_ns(stream: &Stream) -> u64 {
    Clock::DEFAULT_HZ.div_ceil(stream.frequency_hz().unwrap_or(Clock::DEFAULT_HZ).max(1))
}
