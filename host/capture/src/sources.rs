//! Which kind of source each class of event shows, and the pairing of spans.
//!
//! Metadata does not name the kinds. Names and fields show them, so firmware that declares the same
//! ones as the Verilog emitter is understood alike.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use hwtrace_ctf::{DecodeError, Event, EventClass, Field, FieldType, Scope, StreamClass};

/// What a class of event shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Something happened.
    Event,
    /// `total`, a running sum.
    Counter,
    /// `min`, `max` and `last` of the period that has just ended.
    Gauge,
    /// `value`, which holds until the next.
    State,
    /// `beats`, `stalls` and `longest_stall` of the period that has just ended.
    Handshake,
    /// `<name>_begin` or `<name>_end`, where the stream declares both.
    Span(Edge),
}

/// One end of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The span's name.
    pub name: String,
    /// Which end.
    pub is_begin: bool,
    /// The integer fields that both ends have, in the order of their names.
    pub tags: Vec<String>,
    /// Tells the spans of one stream apart.
    span: usize,
}

/// The sources of one class of stream.
pub struct Sources(HashMap<String, Source>);

impl Sources {
    /// Looks at each of its classes of event.
    pub fn new(stream: &StreamClass) -> Self {
        let events = stream.events.iter().enumerate();
        let classes: HashMap<_, _> = events.map(|entry| (&*entry.1.name, entry)).collect();
        let source = |class: &EventClass| {
            let source = Edge::of(class, &classes).map_or_else(|| sampled(class), Source::Span);
            (class.name.clone(), source)
        };
        Self(stream.events.iter().map(source).collect())
    }

    /// What one of those shows.
    pub fn get(&self, class: &EventClass) -> &Source {
        self.0.get(&class.name).unwrap_or(&Source::Event)
    }
}

fn fields(class: &EventClass) -> &[Field] {
    class.payload.as_ref().map_or(&[], |root| root.fields())
}

fn sampled(class: &EventClass) -> Source {
    let is_number = |ty: &FieldType| ty.integer().is_some() || matches!(ty, FieldType::Float(_));
    let names = fields(class).iter().map(|field| field.name.as_str());
    match names.collect::<Vec<_>>()[..] {
        _ if !fields(class).iter().all(|field| is_number(&field.ty)) => Source::Event,
        ["total"] => Source::Counter,
        ["min", "max", "last"] => Source::Gauge,
        ["value"] => Source::State,
        ["beats", "stalls", "longest_stall"] => Source::Handshake,
        _ => Source::Event,
    }
}

impl Edge {
    fn of(class: &EventClass, classes: &HashMap<&str, (usize, &EventClass)>) -> Option<Self> {
        let (name, side @ ("begin" | "end")) = class.name.rsplit_once('_')? else {
            return None;
        };
        let &(span, begin) = classes.get(&*format!("{name}_begin"))?;
        let &(_, end) = classes.get(&*format!("{name}_end"))?;
        let is_tag = |field: &&Field| {
            let twin = end.payload.as_ref().and_then(|end| end.field(&field.name));
            twin.and_then(|twin| twin.ty.integer().and(field.ty.integer()))
                .is_some()
        };
        let tags = fields(begin).iter().filter(is_tag);
        let mut tags: Vec<_> = tags.map(|field| field.name.clone()).collect();
        tags.sort_unstable();
        Some(Self {
            name: name.to_owned(),
            is_begin: side == "begin",
            tags,
            span,
        })
    }

    /// What `event`, of this edge's class, shares with its partner.
    pub fn key(&self, event: &Event) -> Result<Key, DecodeError> {
        let mut tags = vec![0; self.tags.len()];
        if !tags.is_empty() {
            event.leaves(Scope::Payload, |leaf| {
                if let ([], Ok(index)) = (leaf.parents, self.tags.binary_search(&leaf.field.name)) {
                    tags[index] = leaf.value.integer().unwrap_or(0);
                }
            })?;
        }
        Ok(Key(self.span, tags))
    }
}

/// A span, and the values of its tags.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key(usize, Vec<i128>);

/// The spans that have begun, each with a `T` of the caller's, such as its time.
///
/// An end closes the latest open begin of its stream that has the same [`Key`]. Streams are known
/// by any numbers that tell them apart.
pub struct OpenSpans<T> {
    streams: HashMap<usize, HashMap<Key, Vec<T>>>,
    count: usize,
}

impl<T> Default for OpenSpans<T> {
    fn default() -> Self {
        Self {
            streams: HashMap::new(),
            count: 0,
        }
    }
}

impl<T> OpenSpans<T> {
    /// Begins past this many open ones stay unmatched.
    const MOST: usize = 1 << 18;

    /// Opens a span with what `value` gives, unless too many are open.
    pub fn begin(&mut self, stream: usize, key: Key, value: impl FnOnce() -> T) {
        if self.count < Self::MOST {
            let open = self.streams.entry(stream).or_default();
            open.entry(key).or_default().push(value());
            self.count += 1;
        }
    }

    /// Closes a span, if it is open.
    pub fn end(&mut self, stream: usize, key: Key) -> Option<T> {
        let Entry::Occupied(mut begins) = self.streams.get_mut(&stream)?.entry(key) else {
            return None;
        };
        self.count -= 1;
        match begins.get().len() {
            1 => begins.remove().pop(),
            _ => begins.get_mut().pop(),
        }
    }

    /// Gives up a stream's open spans, in no particular order. Call it at each loss: paired across
    /// one, they would show latencies that never were.
    pub fn abandon(&mut self, stream: usize) -> Vec<T> {
        let open = self.streams.remove(&stream).unwrap_or_default();
        let open: Vec<T> = open.into_values().flatten().collect();
        self.count -= open.len();
        open
    }
}

#[cfg(test)]
mod tests {
    use hwtrace_ctf::{Encoding, Integer, Struct};

    use super::*;

    /// Fields named `text` are strings, and others are integers.
    fn sources(events: &[(&str, &[&str])]) -> Vec<Source> {
        let field = |&name: &&str| match name {
            "text" => Field::new(name, FieldType::String(Encoding::Utf8)),
            _ => Field::new(name, Integer::unsigned(8)),
        };
        let mut stream = StreamClass::new(0);
        for (id, (name, fields)) in (0..).zip(events) {
            let mut class = EventClass::new(id, *name);
            class.payload = Some(Struct::new(fields.iter().map(field).collect()).into());
            stream.events.push(class);
        }
        let sources = Sources::new(&stream);
        let source = |class| sources.get(class).clone();
        stream.events.iter().map(source).collect()
    }

    #[test]
    fn fields_show_the_kind_of_source() {
        use Source::*;
        let found = sources(&[
            ("a", &["total"]),
            ("b", &["min", "max", "last"]),
            ("c", &["value"]),
            ("d", &["beats", "stalls", "longest_stall"]),
            ("e", &["total", "value"]),
            ("lonely_begin", &[]),
        ]);
        assert_eq!(found, [Counter, Gauge, State, Handshake, Event, Event]);
    }

    #[test]
    fn tags_are_the_integers_that_both_ends_have() {
        let found = sources(&[
            ("dma_read_end", &["queue", "id", "text", "status"]),
            ("dma_read_begin", &["text", "queue", "id", "length"]),
        ]);
        let edge = |is_begin| {
            Source::Span(Edge {
                name: "dma_read".into(),
                is_begin,
                tags: vec!["id".into(), "queue".into()],
                span: 1,
            })
        };
        assert_eq!(found, [edge(false), edge(true)]);
    }

    #[test]
    fn an_end_closes_the_latest_begin_of_its_stream_and_tags_and_none_across_a_loss() {
        let (mut open, key) = (OpenSpans::default(), |tag| Key(0, vec![tag]));
        for (stream, tag, time) in [(0, 1, 10), (0, 1, 20), (0, 2, 30), (1, 1, 40)] {
            open.begin(stream, key(tag), || time);
        }
        let ends = [(); 3].map(|()| open.end(0, key(1)));
        assert_eq!(ends, [Some(20), Some(10), None]);
        assert_eq!(open.abandon(0), [30]);
        assert_eq!((open.end(0, key(2)), open.end(1, key(1))), (None, Some(40)));
    }
}
