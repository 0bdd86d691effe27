//! The instances that turn a stream's ports into events, whatever the kind of source.

use super::control::Switch;
use super::module::{Body, Domain, Instance, concatenation};
use super::nets::Nets;
use crate::description::{Cadence, Net, Source};

/// What a source hears from the rest of the emitter.
pub struct Surroundings<'a> {
    /// The clock of its ports, where that is not `clk`.
    pub own_clock: Option<&'a Domain>,
    /// Its first event is kept, if it fires now.
    pub accepting: String,
    /// A reader may have missed an event.
    pub restate: &'a str,
    pub switch: Option<Switch>,
}

/// Adds a source, and returns the nets of each of its events.
pub fn add(body: &mut Body, source: &Source, around: &Surroundings) -> Vec<Nets> {
    let part = if source.is_continuation {
        "end of"
    } else {
        "source"
    };
    body.heading(format_args!("The {part} `{}`.", source.name));
    let main = Domain::main();
    let domain = around.own_clock.unwrap_or(&main);
    let events = Vec::from_iter(source.events.iter().map(|event| Nets::declare(body, event)));
    let tick = source
        .hears(&Net::Tick)
        .then(|| timer(body, source, domain, around));
    let wiring = Wiring {
        source,
        around,
        events: &events,
        tick,
    };
    for cell in &source.cells {
        let mut instance = Instance::library_in(domain, cell.module, &cell.name);
        for (name, value) in &cell.parameters {
            instance = instance.parameter(name, value);
        }
        for (pin, net) in &cell.pins {
            instance = instance.port(pin, wiring.text(body, net));
        }
        body.add(instance);
    }
    events
}

struct Wiring<'a> {
    source: &'a Source,
    around: &'a Surroundings<'a>,
    events: &'a [Nets],
    tick: Option<String>,
}

impl Wiring<'_> {
    fn text(&self, body: &mut Body, net: &Net) -> String {
        match *net {
            Net::Port(ref name) => body.known(name).to_owned(),
            Net::Zeros(bits) => format!("{bits}'d0"),
            Net::Joined(ref parts) => {
                let parts = Vec::from_iter(parts.iter().map(|part| self.text(body, part)));
                concatenation(parts.iter())
            }
            Net::Fired(event) => self.events[event].fired.clone(),
            Net::Payload { event, low, bits } => {
                let payload = self.events[event].payload.as_ref();
                payload
                    .expect("the event has fields")
                    .part(low, bits)
                    .to_string()
            }
            Net::Unused(bits) => body.wire(format!("{}_unused", self.source.name), bits),
            Net::Tick => self
                .tick
                .clone()
                .expect("a source that hears a tick has one"),
            Net::Accepting => self.around.accepting.clone(),
            Net::Restate => self.around.restate.to_owned(),
        }
    }
}

/// Adds what paces a periodic source, and returns its tick.
fn timer(body: &mut Body, source: &Source, domain: &Domain, around: &Surroundings) -> String {
    let (period, first) = match source.events[0].cadence {
        // It shows a whole period, in the cycle after its own.
        Cadence::Sample { period } => (period, period + 1),
        Cadence::Restated { period } => (period, 0),
        _ => unreachable!("a source that hears a tick has a period"),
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
