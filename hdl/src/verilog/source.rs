//! The instances that turn a stream's ports into events.

use super::control::Switch;
use super::module::{Body, Domain, Instance, Slice, concatenation_or_zero};
use super::span;
use crate::description::{Event, Field, Source, SourceKind};
use crate::ports;

/// What a source hears from the rest of the emitter.
pub struct Surroundings<'a> {
    /// The clock of its ports, where that is not `clk`.
    pub own_clock: Option<&'a Domain>,
    /// What is fired now is kept.
    pub accepting: String,
    /// A state should say its value.
    pub restate: &'a str,
    pub switch: Option<Switch>,
}

/// The nets of one kind of event.
#[derive(Clone)]
pub struct Nets {
    pub fired: String,
    /// None without fields.
    pub payload: Option<Slice>,
}

impl Nets {
    pub fn declare(body: &mut Body, event: &Event) -> Self {
        let (name, bits) = (&event.name, event.payload_bits());
        Self {
            fired: body.wire(format!("{name}_fired"), 1),
            payload: (bits > 0).then(|| body.vector(format!("{name}_payload"), bits)),
        }
    }

    /// The same with only the fields that come from ports, and the rest of the payload.
    fn split(&self, event: &Event) -> (Self, Option<Slice>) {
        let ported_bits = ported_bits(event);
        let part = |low, bits| {
            let payload = self.payload.as_ref().filter(|_| bits > 0);
            payload.map(|payload| payload.part(low, bits))
        };
        let ported = Self {
            fired: self.fired.clone(),
            payload: part(0, ported_bits),
        };
        (
            ported,
            part(ported_bits, event.payload_bits() - ported_bits),
        )
    }

    /// Adds the `instance` that drives them.
    pub fn drive(&self, body: &mut Body, instance: Instance) {
        let payload = match &self.payload {
            Some(payload) => payload.to_string(),
            None => body.wire(format!("{}_unused", self.fired), 1),
        };
        body.add(instance.port("fired", &self.fired).port("payload", payload));
    }
}

/// Adds a source, and returns the nets of each of its events.
pub fn add(body: &mut Body, source: &Source, around: &Surroundings) -> Vec<Nets> {
    let (name, events) = (&source.name, &source.events);
    let what = match source.kind {
        SourceKind::SpanBegin(_) => "begin of the span",
        SourceKind::SpanEnd(_) => "end of the span",
        _ => "source",
    };
    body.heading(format_args!("The {what} `{name}`."));
    let nets: Vec<Nets> = events.iter().map(|e| Nets::declare(body, e)).collect();
    let main = Domain::main();
    let domain = around.own_clock.unwrap_or(&main);
    let port = |suffix| ports::name(name, suffix);
    let mut periodic = |kind| {
        let tick = timer(body, source, domain, around);
        Instance::library_in(domain, kind, format!("{name}_source")).port("tick", tick)
    };
    let first_field = || &events[0].fields[0];
    let instance = match source.kind {
        SourceKind::Event => register(domain, &events[0], &port(ports::VALID)),
        SourceKind::SpanBegin(_) | SourceKind::SpanEnd(_) => {
            let mut counts = Vec::new();
            for (event, nets) in events.iter().zip(&nets) {
                let (ported, count) = nets.split(event);
                ported.drive(body, register(domain, event, &event.name));
                counts.extend(count);
            }
            span::add_counter(body, source, domain, &counts);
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
            .port("accepting", &around.accepting),
        SourceKind::State => periodic("state")
            .parameter("BITS", first_field().wire_bits())
            .port("value", zero_extended(name, first_field()))
            .port("restate", around.restate),
        SourceKind::Handshake { timeout_cycles } => periodic("handshake")
            .parameter("COUNT_BITS", first_field().bits)
            .parameter("TIMEOUT", format_args!("32'd{timeout_cycles}"))
            .port("valid", port(ports::VALID))
            .port("ready", port(ports::READY))
            .port("accepting", &around.accepting)
            .port("stuck", &nets[1].fired),
        SourceKind::Status => unreachable!("the trigger and the control channel add themselves"),
    };
    nets[0].drive(body, instance);
    nets
}

/// Adds what paces a periodic source, and returns its tick.
fn timer(body: &mut Body, source: &Source, domain: &Domain, around: &Surroundings) -> String {
    let period = source.events[0].period_cycles;
    let period = period.expect("this kind has a period");
    // A state is known from the start. A sample shows a whole period, in the cycle after its own.
    let first = match source.kind {
        SourceKind::State => 0,
        _ => period + 1,
    };
    let name = format!("{}_timer", source.name);
    let instance = match &around.switch {
        None => Instance::library_in(domain, "timer", name),
        Some(switch) => Instance::library("period", name)
            .parameter("CROSSES", u8::from(around.own_clock.is_some()))
            .port("retime", &switch.retime)
            .port("value", &switch.value)
            .port("far_clk", &domain.clk)
            .port("far_rst", &domain.rst),
    };
    let tick = body.wire(format!("{}_tick", source.name), 1);
    body.add(
        instance
            .parameter("PERIOD", format_args!("64'd{period}"))
            .parameter("FIRST", format_args!("64'd{first}"))
            .port("tick", &tick),
    );
    tick
}

/// An `hwtrace_event`, which takes its fields from ports.
fn register(domain: &Domain, event: &Event, valid: &str) -> Instance {
    let port = |field: &Field| zero_extended(&ports::name(&event.name, &field.name), field);
    let fields = event.ported_fields().map(port).collect();
    Instance::library_in(domain, "event", format!("{}_source", event.name))
        .parameter("BITS", ported_bits(event).max(1))
        .port("valid", valid)
        .port("fields", concatenation_or_zero(fields))
}

fn ported_bits(event: &Event) -> u32 {
    event.ported_fields().map(Field::wire_bits).sum()
}

fn zero_extended(port: &str, field: &Field) -> String {
    match field.wire_bits() - field.port_bits {
        0 => port.to_owned(),
        zeros => format!("{{{zeros}'d0, {port}}}"),
    }
}
