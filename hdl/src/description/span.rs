//! The keys of a span, and the count that lets a reader pair its ends after a gap.
//!
//! A span is two [`Source`]s of one name, its begin and its end, because they may lie in different
//! streams.

use std::collections::HashMap;

use super::error::{Fault, suggest};
use super::field;
use super::model::{Count, CountKind, Event, Field, Order, Source, SourceKind, Span, Stream};
use super::toml_value::{Table, Value};

pub(super) const KEYS: [&str; 7] = [
    "name",
    "tag",
    "order",
    "begin_fields",
    "end_fields",
    "cancel",
    "end_stream",
];
/// The fields that a reader finds in a span, whatever its description says.
const OWN_FIELDS: [&str; 4] = ["tag", "open", "serial", "duration"];
/// Each further bit doubles the number of counters.
const MAX_COUNTED_TAG_BITS: u32 = 6;
/// The width of a count that all tags share.
const SHARED_COUNT_BITS: u32 = 16;
/// A tag and its own count of open spans have this many bits together, so that all the counts hold
/// about 1,000 spans.
const TAG_AND_COUNT_BITS: u32 = 10;

/// The begin and the end of the span `name`.
pub(super) fn read(name: &str, table: &Table) -> Result<[Source; 2], Fault> {
    let tag = table.get("tag");
    let tag = tag.map(|value| field::one_integer(field::of_type("tag", value)?, value));
    let tag = Vec::from_iter(tag.transpose()?);
    let span = Span {
        order: table.get("order").map_or(Ok(Order::InOrder), order)?,
        cancel: table.get("cancel").map_or(Ok(false), |v| v.switch())?,
        count: None,
    };
    check_field_names(table)?;

    let event = |suffix| Event::new(format!("{name}_{suffix}"), tag.clone());
    let (mut begin, mut end) = (event("begin"), event("end"));
    field::append(&mut begin, &table.list("begin_fields"), SHARED_COUNT_BITS)?;
    field::append(&mut end, &table.list("end_fields"), SHARED_COUNT_BITS)?;
    let cancel = span.cancel.then(|| event("cancel"));
    let source = |kind, events| Source {
        name: name.to_owned(),
        kind,
        events,
    };
    Ok([
        source(SourceKind::SpanBegin(span), vec![begin]),
        source(
            SourceKind::SpanEnd(span),
            [end].into_iter().chain(cancel).collect(),
        ),
    ])
}

fn order(value: Value) -> Result<Order, Fault> {
    let (word, orders) = (value.word(), [Order::InOrder, Order::Nested]);
    let order = orders.into_iter().find(|order| order.name() == word);
    order.ok_or_else(|| value.fault("unknown order", suggest(&word, &orders.map(Order::name))))
}

/// A reader gives a span the fields of both ends, and pairs it by those that they share.
fn check_field_names(table: &Table) -> Result<(), Fault> {
    let mut owners = HashMap::from(OWN_FIELDS.map(|name| (name, "a span's own field")));
    for (key, owner) in [
        ("begin_fields", "a field of the span's begin"),
        ("end_fields", "a field of the span's end"),
    ] {
        for value in field::names(&table.list(key))? {
            let name = value.text()?;
            if let Some(earlier) = owners.insert(name, owner) {
                let help = format!("choose another name, such as \"{name}2\"");
                return Err(value.fault(format!("`{name}` is already {earlier}"), help));
            }
        }
    }
    Ok(())
}

/// Gives every span its count, as the last field of the events that carry it.
pub(super) fn add_counts(streams: &mut [Stream]) {
    // Streams without a clock of their own share `clk`.
    let mut domains: HashMap<String, Vec<Option<usize>>> = HashMap::new();
    for (index, stream) in streams.iter().enumerate() {
        for source in &stream.sources {
            let domain = stream.clock.map(|_| index);
            domains.entry(source.name.clone()).or_default().push(domain);
        }
    }
    for source in streams.iter_mut().flat_map(|stream| &mut stream.sources) {
        let is_begin = matches!(source.kind, SourceKind::SpanBegin(_));
        let (SourceKind::SpanBegin(span) | SourceKind::SpanEnd(span)) = &mut source.kind else {
            continue;
        };
        let kind = match domains[&source.name][..] {
            [begin, end] if begin == end => CountKind::Open,
            _ => CountKind::Serial,
        };
        let tag = source.events[0].fields.first().filter(|f| f.name == "tag");
        let count = count(kind, tag.map_or(0, |tag| tag.bits));
        span.count = Some(count);
        if is_begin || kind == CountKind::Serial {
            for event in &mut source.events {
                event
                    .fields
                    .push(Field::without_port(kind.field(), count.bits));
            }
        }
    }
}

fn count(kind: CountKind, tag_bits: u32) -> Count {
    let (counted_tag_bits, bits) = match tag_bits {
        // The difference of two serials has a sign, which takes one more bit.
        1..=MAX_COUNTED_TAG_BITS => {
            let sign_bits = u32::from(kind == CountKind::Serial);
            (tag_bits, TAG_AND_COUNT_BITS - tag_bits + sign_bits)
        }
        _ => (0, SHARED_COUNT_BITS),
    };
    Count {
        kind,
        bits,
        tag_bits: counted_tag_bits,
        lumps_tags: tag_bits > counted_tag_bits,
    }
}
