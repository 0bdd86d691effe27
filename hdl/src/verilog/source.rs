//! The instances that turn a stream's ports into events.

use super::module::{Body, Instance, concatenation_or_zero};
use crate::description::{Event, Field, Source, SourceKind};
use crate::ports;

/// What a stream tells its sources.
pub struct Feedback {
    pub accepting: String,
    pub resumed: String,
}

impl Feedback {
    /// Declares the two nets. One that none of `sources` listens to is named so, for the linter.
    pub fn declare(body: &mut Body, prefix: &str, sources: &[Source]) -> Self {
        let mut wire = |name: &str, listens: fn(SourceKind) -> bool| {
            let heard = sources.iter().any(|source| listens(source.kind));
            let unused = if heard { "" } else { "unused_" };
            body.wire(format!("{prefix}_{unused}{name}"), 1)
        };
        Self {
            accepting: wire("accepting", |kind| {
                matches!(kind, SourceKind::Gauge | SourceKind::Handshake { .. })
            }),
            resumed: wire("resumed", |kind| kind == SourceKind::State),
        }
    }
}

/// The nets of one kind of event.
pub struct Nets {
    pub fired: String,
    /// None without fields.
    pub payload: Option<String>,
}

impl Nets {
    fn declare(body: &mut Body, event: &Event) -> Self {
        let (name, bits) = (&event.name, event.payload_bits());
        Self {
            fired: body.wire(format!("{name}_fired"), 1),
            payload: (bits > 0).then(|| body.wire(format!("{name}_payload"), bits)),
        }
    }
}

/// Adds a source, and returns the nets of each of its events.
pub fn add(body: &mut Body, source: &Source, feedback: &Feedback) -> Vec<Nets> {
    let (name, events) = (&source.name, &source.events);
    body.heading(format_args!("The source `{name}`."));
    let nets: Vec<Nets> = events.iter().map(|e| Nets::declare(body, e)).collect();
    let port = |suffix| ports::name(name, suffix);
    let periodic = |kind| {
        let period = events[0].period_cycles.expect("this kind has a period");
        Instance::library(kind, format!("{name}_source"))
            .parameter("PERIOD", format_args!("64'd{period}"))
    };
    let first_field = || &events[0].fields[0];
    let instance = match source.kind {
        SourceKind::Event => register(&events[0], &port(ports::VALID)),
        SourceKind::Span => {
            finish(body, register(&events[0], &events[0].name), &nets[0]);
            finish(body, register(&events[1], &events[1].name), &nets[1]);
            return nets;
        }
        SourceKind::Counter { step_bits } => periodic("counter")
            .parameter("STEP_BITS", step_bits)
            .parameter("TOTAL_AT_RESET", "TOTAL_AT_RESET")
            .port("add", port(ports::ADD)),
        SourceKind::Gauge => periodic("gauge")
            .parameter("BITS", first_field().bits)
            .parameter("SIGNED", u8::from(first_field().signed))
            .port("value", name)
            .port("accepting", &feedback.accepting),
        SourceKind::State => periodic("state")
            .parameter("BITS", first_field().wire_bits())
            .port("value", zero_extended(name, first_field()))
            .port("resumed", &feedback.resumed),
        SourceKind::Handshake { timeout_cycles } => periodic("handshake")
            .parameter("COUNT_BITS", first_field().bits)
            .parameter("TIMEOUT", format_args!("32'd{timeout_cycles}"))
            .port("valid", port(ports::VALID))
            .port("ready", port(ports::READY))
            .port("accepting", &feedback.accepting)
            .port("stuck", &nets[1].fired),
    };
    finish(body, instance, &nets[0]);
    nets
}

/// An `hwtrace_event`, which takes its fields from ports.
fn register(event: &Event, valid: &str) -> Instance {
    let port = |field: &Field| zero_extended(&ports::name(&event.name, &field.name), field);
    let fields = event.fields.iter().map(port).collect();
    Instance::library("event", format!("{}_source", event.name))
        .parameter("BITS", event.payload_bits().max(1))
        .port("valid", valid)
        .port("fields", concatenation_or_zero(fields))
}

fn zero_extended(port: &str, field: &Field) -> String {
    match field.wire_bits() - field.port_bits {
        0 => port.to_owned(),
        zeros => format!("{{{zeros}'d0, {port}}}"),
    }
}

fn finish(body: &mut Body, instance: Instance, nets: &Nets) {
    let payload = match &nets.payload {
        Some(payload) => payload.clone(),
        None => body.wire(format!("{}_unused", nets.fired), 1),
    };
    body.add(instance.port("fired", &nets.fired).port("payload", payload));
}
