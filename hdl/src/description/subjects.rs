//! A description's events and spans, as the language of conditions knows them.

use std::collections::HashMap;

use hwtrace_query::{self as query, Kind, Label, Subject, Type};

use super::model::{Event, Field, SourceKind, Stream};

/// The vocabulary, and where the chip sees each of its subjects.
pub(super) struct Subjects<'a> {
    pub list: Vec<Subject>,
    pub origins: Vec<Origin<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    /// For a span, its end.
    pub event: &'a Event,
    /// The stream whose own clock it is on, unless it is on `clk`.
    pub own_clock: Option<&'a str>,
}

impl<'a> Subjects<'a> {
    pub fn of(streams: &'a [Stream]) -> Self {
        let sources = streams.iter().flat_map(|stream| {
            let own_clock = stream.clock.map(|_| stream.name.as_str());
            stream.sources.iter().map(move |source| (source, own_clock))
        });
        let (mut list, mut origins, mut spans) = (Vec::new(), Vec::new(), HashMap::new());
        for (source, own_clock) in sources.clone() {
            if let SourceKind::SpanEnd(_) = source.kind {
                let event = &source.events[0];
                spans.insert(source.name.as_str(), list.len());
                list.push(span(&source.name, event));
                origins.push(Origin { event, own_clock });
            }
        }
        for (source, own_clock) in sources {
            let part_of = spans.get(source.name.as_str()).copied();
            for event in &source.events {
                if let (SourceKind::SpanBegin(_), Some(span)) = (source.kind, part_of) {
                    let own = event.fields.iter().filter(|field| field.name != "tag");
                    list[span].fields.extend(own.map(field));
                }
                list.push(Subject {
                    device: String::new(),
                    name: event.name.clone(),
                    // Of the kinds of event, a condition tells only states apart.
                    kind: match source.kind {
                        SourceKind::State => Kind::State,
                        _ => Kind::Plain,
                    },
                    fields: event.fields.iter().map(field).collect(),
                    part_of,
                    is_begin: part_of.is_some() && event.name.ends_with("_begin"),
                });
                origins.push(Origin { event, own_clock });
            }
        }
        Self { list, origins }
    }
}

/// The end's fields come first, so that they have the same positions as in that event.
fn span(name: &str, end: &Event) -> Subject {
    let duration = query::Field {
        name: "duration".into(),
        ty: Type::Duration,
        is_list: false,
        is_context: false,
    };
    Subject {
        device: String::new(),
        name: name.into(),
        kind: Kind::Span,
        fields: end.fields.iter().map(field).chain([duration]).collect(),
        part_of: None,
        is_begin: false,
    }
}

fn field(field: &Field) -> query::Field {
    let label = |(value, name): (i128, &String)| Label {
        name: name.clone(),
        values: vec![value..=value],
    };
    query::Field {
        name: field.name.clone(),
        ty: Type::Integer {
            bits: if field.wide {
                field.port_bits
            } else {
                field.bits
            },
            signed: field.signed,
            radix: field.base as u32,
            labels: (0..).zip(&field.labels).map(label).collect(),
        },
        is_list: field.length.is_some() && !field.wide,
        is_context: false,
    }
}
