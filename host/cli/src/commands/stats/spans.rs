//! The latencies of the spans of each name.

use std::collections::{BTreeMap, HashMap};

use hwtrace_ctf::{DecodeError, Record};

use crate::histogram::Histogram;
use crate::sources::{self, OpenSpans, Source, Sources};

#[derive(Default)]
pub struct Span {
    /// In nanoseconds.
    pub latencies: Histogram,
    /// Its begins and ends together.
    events: u64,
}

impl Span {
    /// The begins and ends that found no partner.
    pub fn unmatched(&self) -> u64 {
        self.events - 2 * self.latencies.count
    }
}

/// What a class of event means to a span.
pub struct Edge {
    span: usize,
    edge: sources::Edge,
}

#[derive(Default)]
pub struct Spans {
    names: BTreeMap<String, usize>,
    spans: Vec<Span>,
    /// With the times at which they began.
    open: OpenSpans<i64>,
    /// By the address of the stream's class.
    sources: HashMap<usize, Sources>,
}

impl Spans {
    /// By name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Span)> {
        self.names
            .iter()
            .map(|(name, &index)| (name.as_str(), &self.spans[index]))
    }

    /// What the events of `record`'s class mean, if they begin or end a span.
    pub fn edge(&mut self, record: &Record) -> Option<Edge> {
        let stream = record.stream.class();
        let sources = self
            .sources
            .entry(std::ptr::from_ref(stream).addr())
            .or_insert_with(|| Sources::new(stream));
        let Source::Span(edge) = sources.get(record.event.class()).clone() else {
            return None;
        };
        let span = *self
            .names
            .entry(edge.name.clone())
            .or_insert(self.spans.len());
        self.spans.resize_with(self.names.len(), Span::default);
        Some(Edge { span, edge })
    }

    pub fn add(&mut self, Edge { span, edge }: &Edge, record: &Record) -> Result<(), DecodeError> {
        let span = &mut self.spans[*span];
        span.events += 1;
        let Some(time) = record.time else {
            return Ok(());
        };
        let (stream, key) = (record.stream.index(), edge.key(&record.event)?);
        if edge.is_begin {
            self.open.begin(stream, key, || time);
        } else if let Some(begin) = self.open.end(stream, key).filter(|&begin| begin <= time) {
            span.latencies.add(time.abs_diff(begin));
        }
        Ok(())
    }

    /// Forgets a stream's open begins.
    pub fn abandon(&mut self, stream: usize) {
        self.open.abandon(stream);
    }
}
