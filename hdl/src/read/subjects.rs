//! A description's events and spans, as the language of conditions knows them.

use std::collections::HashMap;

use hwtrace_query::{self as query, Kind, Label, Subject, Type};

use super::kinds::span;
use crate::description::{Event, Field, Form, Source, Stream};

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
            if source.is_continuation {
                let event = &source.events[0];
                spans.insert(source.name.as_str(), list.len());
                list.push(span(source));
                origins.push(Origin { event, own_clock });
            }
        }
        for (source, own_clock) in sources {
            let part_of = spans.get(source.name.as_str()).copied();
            for event in &source.events {
                if let Some(span) = part_of.filter(|_| !source.is_continuation) {
                    let own = described(source, event).filter(|field| field.name != "tag");
                    list[span].fields.extend(own);
                }
                list.push(Subject {
                    device: String::new(),
                    name: event.name.clone(),
                    // Of the kinds of event, a condition tells only states apart.
                    kind: match source.kind {
                        Kind::State => Kind::State,
                        _ => Kind::Plain,
                    },
                    fields: described(source, event).collect(),
                    part_of,
                    is_begin: part_of.is_some() && !source.is_continuation,
                    is_wave: source.facts.iter().any(|(key, _)| key.starts_with("wave_")),
                    measured: None,
                });
                origins.push(Origin { event, own_clock });
            }
        }
        Self { list, origins }
    }
}

/// The end's fields come first, so that they have the same positions as in that event.
fn span(end: &Source) -> Subject {
    let duration = query::Field {
        name: "duration".into(),
        ty: Type::Duration,
        is_list: false,
        is_context: false,
        lookup: None,
    };
    Subject {
        device: String::new(),
        name: end.name.clone(),
        kind: Kind::Span,
        fields: described(end, &end.events[0]).chain([duration]).collect(),
        part_of: None,
        is_begin: false,
        is_wave: false,
        measured: None,
    }
}

/// The fields that the description gives. A span's count, which comes last, is only for the host.
fn described(source: &Source, event: &Event) -> impl Iterator<Item = query::Field> {
    let is_span = source.kind == Kind::Span && source.at_once.is_none();
    let is_count = move |field: &&Field| is_span && span::COUNTS.contains(&field.name.as_str());
    event
        .fields
        .iter()
        .filter(move |it| !is_count(it))
        .map(field)
}

fn field(field: &Field) -> query::Field {
    let label = |(value, name): &(i128, String)| Label {
        name: name.clone(),
        values: vec![*value..=*value],
    };
    let integer = |bits| Type::Integer {
        bits,
        signed: field.signed,
        radix: field.base as u32,
        labels: field.labels.iter().map(label).collect(),
    };
    query::Field {
        name: field.name.clone(),
        ty: match field.form {
            Form::Integer | Form::Wide => integer(field.bits),
            Form::Array { element_bits } => integer(element_bits),
            Form::Text => Type::Text,
        },
        is_list: matches!(field.form, Form::Array { .. }),
        is_context: false,
        lookup: field.lookup,
    }
}
