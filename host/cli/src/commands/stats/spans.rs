//! Pairs each `<name>_end` with its `<name>_begin`.
//!
//! An end closes the latest open begin of its stream that has the same tags. A span's tags are the
//! integer fields that its two events have in common.

use std::collections::{BTreeMap, HashMap};

use hwtrace_ctf::{DecodeError, EventClass, Record, Scope, StreamClass};

use super::histogram::Histogram;

/// Begins past this many open ones stay unmatched.
const MOST_OPEN: usize = 1 << 18;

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
    is_begin: bool,
    tags: Vec<String>,
}

/// For each span and its tags' values, the times of the open begins.
type Open = HashMap<(usize, Vec<i128>), Vec<i64>>;

#[derive(Default)]
pub struct Spans {
    names: BTreeMap<String, usize>,
    spans: Vec<Span>,
    /// By stream.
    open: BTreeMap<usize, Open>,
    open_count: usize,
    /// For each stream class, by its address, the index of each event's name.
    partners: HashMap<usize, HashMap<String, usize>>,
}

impl Spans {
    /// By name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Span)> {
        self.names
            .iter()
            .map(|(name, &index)| (name.as_str(), &self.spans[index]))
    }

    /// What `event` means, if `stream` declares a partner for it.
    pub fn edge(&mut self, stream: &StreamClass, event: &EventClass) -> Option<Edge> {
        let (name, is_begin, partner) = match event.name.rsplit_once('_')? {
            (name, "begin") => (name, true, format!("{name}_end")),
            (name, "end") => (name, false, format!("{name}_begin")),
            _ => return None,
        };
        let indices = self
            .partners
            .entry(std::ptr::from_ref(stream).addr())
            .or_insert_with(|| {
                stream
                    .events
                    .iter()
                    .map(|event| event.name.clone())
                    .zip(0..)
                    .collect()
            });
        let partner = &stream.events[*indices.get(&partner)?];
        let is_tag = |event: &EventClass, name: &str| {
            let field = event
                .payload
                .as_ref()
                .and_then(|payload| payload.field(name));
            field.is_some_and(|field| field.ty.integer().is_some())
        };
        let names = event
            .payload
            .iter()
            .flat_map(|payload| payload.fields())
            .map(|field| &field.name);
        let mut tags: Vec<String> = names
            .filter(|name| is_tag(event, name) && is_tag(partner, name))
            .cloned()
            .collect();
        tags.sort_unstable();
        let span = *self
            .names
            .entry(name.to_owned())
            .or_insert(self.spans.len());
        self.spans.resize_with(self.names.len(), Span::default);
        Some(Edge {
            span,
            is_begin,
            tags,
        })
    }

    pub fn add(&mut self, edge: &Edge, record: &Record) -> Result<(), DecodeError> {
        let span = &mut self.spans[edge.span];
        span.events += 1;
        let Some(time) = record.time else {
            return Ok(());
        };
        let mut tags = vec![0; edge.tags.len()];
        record.event.leaves(Scope::Payload, |leaf| {
            if let ([], Ok(index)) = (leaf.parents, edge.tags.binary_search(&leaf.field.name)) {
                tags[index] = leaf.value.integer().unwrap_or(0);
            }
        })?;
        let (open, key) = (
            self.open.entry(record.stream.index()).or_default(),
            (edge.span, tags),
        );
        if edge.is_begin {
            if self.open_count < MOST_OPEN {
                open.entry(key).or_default().push(time);
                self.open_count += 1;
            }
        } else if let Some(mut begins) = open.remove(&key) {
            if let Some(begin) = begins.pop().filter(|&begin| begin <= time) {
                span.latencies.add(time.abs_diff(begin));
            }
            self.open_count -= 1;
            if !begins.is_empty() {
                open.insert(key, begins);
            }
        }
        Ok(())
    }

    /// Forgets a stream's open begins. Paired across a loss, they would show latencies that never were.
    pub fn abandon(&mut self, stream: usize) {
        let open = self.open.remove(&stream).unwrap_or_default();
        self.open_count -= open.values().map(Vec::len).sum::<usize>();
    }
}
