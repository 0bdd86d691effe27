//! What events mean, as entries of the metadata's `env`. A panic here is a compile error.

use crate::schema::{EventSchema, Kind, TraceSchema};
use crate::text::{Text, is_among};

impl Text<'_> {
    /// The entries for every event that declares its kind.
    pub(crate) const fn kinds(&mut self, schema: &TraceSchema) -> &mut Self {
        let mut index = 0;
        while let Some(event) = nth_event(schema, index) {
            // The entries are keyed by name, and several streams may have an event of one name.
            if let Some(kind) = event.kind
                && !is_declared_before(schema, index, event.name, kind)
            {
                self.kind(schema, event, kind);
            }
            index += 1;
        }
        self
    }

    const fn kind(&mut self, schema: &TraceSchema, event: &EventSchema, kind: Kind) {
        let (word, fields, complaint): (_, &[&str], _) = match kind {
            Kind::Plain => ("plain", &[], ""),
            Kind::Counter => ("counter", &["total"], "a counter needs the field `total`"),
            Kind::Gauge => (
                "gauge",
                &["min", "max", "last"],
                "a gauge needs the fields `min`, `max` and `last`",
            ),
            Kind::State => ("state", &["value"], "a state needs the field `value`"),
            Kind::Handshake => (
                "handshake",
                &["beats", "stalls", "longest_stall"],
                "a handshake needs the fields `beats`, `stalls` and `longest_stall`",
            ),
            Kind::InOrderSpan => return self.span(schema, event, "in-order"),
            Kind::NestedSpan => return self.span(schema, event, "nested"),
        };
        assert!(has_fields(event, fields), "{}", complaint);
        self.entry("kind", event.name, word);
    }

    const fn span(&mut self, schema: &TraceSchema, begin: &EventSchema, order: &str) {
        let Some(name) = without_suffix(begin.name, "_begin") else {
            panic!("a span is declared on its event NAME_begin");
        };
        assert!(has_end(schema, name), "a span needs an event NAME_end");
        self.entry("kind", name, "span");
        self.entry("order", name, order);
    }

    const fn entry(&mut self, key: &str, name: &str, value: &str) {
        self.str("\thwtrace_").str(key).str("_").name(name);
        self.str(" = \"").str(value).str("\";\n");
    }
}

/// Counts through all the streams.
const fn nth_event(schema: &TraceSchema, mut index: usize) -> Option<&'static EventSchema> {
    let mut streams = schema.streams;
    while let [stream, rest @ ..] = streams {
        if index < stream.events.len() {
            return Some(&stream.events[index]);
        }
        (index, streams) = (index - stream.events.len(), rest);
    }
    None
}

const fn is_declared_before(
    schema: &TraceSchema,
    mut index: usize,
    name: &str,
    kind: Kind,
) -> bool {
    while index > 0 {
        index -= 1;
        if let Some(earlier) = nth_event(schema, index)
            && let Some(earlier_kind) = earlier.kind
            && is_among(name, &[earlier.name])
        {
            assert!(
                earlier_kind as u8 == kind as u8,
                "events of one name must be of one kind"
            );
            return true;
        }
    }
    false
}

const fn has_end(schema: &TraceSchema, span: &str) -> bool {
    let mut index = 0;
    while let Some(event) = nth_event(schema, index) {
        if matches!(without_suffix(event.name, "_end"), Some(name) if is_among(name, &[span])) {
            return true;
        }
        index += 1;
    }
    false
}

const fn has_fields(event: &EventSchema, names: &[&str]) -> bool {
    let (mut fields, mut found) = (event.fields, 0);
    while let [(name, _), rest @ ..] = fields {
        found += is_among(name, names) as usize;
        fields = rest;
    }
    found == names.len()
}

const fn without_suffix<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    match name.split_at_checked(name.len().saturating_sub(suffix.len())) {
        Some((stem, end)) if !stem.is_empty() && is_among(end, &[suffix]) => Some(stem),
        _ => None,
    }
}
