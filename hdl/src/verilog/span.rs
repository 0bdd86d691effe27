//! The instances that count a span's events, for a reader who has missed some.

use super::module::{Body, Domain, Instance, Slice};
use crate::description::{Count, CountKind, Source, SourceKind};
use crate::ports;

/// Adds the counter that the begin or the end of a span needs, if it needs one. `outputs` has the
/// count's field in each of its events.
pub fn add_counter(body: &mut Body, source: &Source, domain: &Domain, outputs: &[Slice]) {
    let (SourceKind::SpanBegin(span) | SourceKind::SpanEnd(span)) = source.kind else {
        return;
    };
    let (Some(count), [output, rest @ ..]) = (span.count, outputs) else {
        return;
    };
    let event = |suffix| ports::name(&source.name, suffix);
    let instance = |kind, name| {
        Instance::library_in(domain, kind, name)
            .parameter("TAG_BITS", count.tag_bits)
            .parameter("BITS", count.bits)
    };
    let instance = match count.kind {
        CountKind::Open => {
            let cancel = span.cancel.then(|| event("cancel"));
            instance("open_spans", event("open_spans"))
                .ports(&inputs("begin", Some(&event("begin")), count))
                .ports(&inputs("end", Some(&event("end")), count))
                .ports(&inputs("cancel", cancel.as_deref(), count))
                .port("open", output)
        }
        CountKind::Serial => {
            let first = &source.events[0].name;
            let second = source.events.get(1).map(|event| event.name.as_str());
            let second_serial = match rest.first() {
                Some(output) => output.to_string(),
                None => body.wire(format!("{first}_serial_unused"), count.bits),
            };
            instance("serials", format!("{first}_serials"))
                .ports(&inputs("first", Some(first), count))
                .port("first_serial", output)
                .ports(&inputs("second", second, count))
                .port("second_serial", second_serial)
        }
    };
    body.add(instance);
}

/// A counter's two inputs for `event`, which are tied low if the span has no such event.
fn inputs(prefix: &str, event: Option<&str>, count: Count) -> [(String, String); 2] {
    let tag = match event {
        Some(event) if count.tag_bits > 0 => ports::name(event, "tag"),
        _ => format!("{}'d0", count.tag_bits.max(1)),
    };
    [
        (format!("{prefix}_valid"), event.unwrap_or("1'b0").into()),
        (format!("{prefix}_tag"), tag),
    ]
}
