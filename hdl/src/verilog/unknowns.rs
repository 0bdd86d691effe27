//! In a simulation, names each input that is X or Z when the emitter reads it.

use super::module::{Body, Domain, Instance};
use crate::description::Description;
use crate::ports::{self, Port};

pub fn watch_inputs(body: &mut Body, description: &Description) {
    body.heading("An unknown input would spoil the trace in silence.");
    for stream in description.declared_streams() {
        let domain = Domain::own(stream).unwrap_or_else(Domain::main);
        for port in stream.sources.iter().flat_map(ports::of_source) {
            watch(body, &domain, &port);
        }
    }
    if description.trigger.is_some() {
        watch(body, &Domain::main(), &ports::trigger_in());
    }
}

fn watch(body: &mut Body, domain: &Domain, port: &Port) {
    body.add(
        Instance::library_in(domain, "unknown", format!("{}_check", port.name))
            .parameter("WIDTH", port.bits)
            .parameter("NAME", format_args!("\"{}\"", port.name))
            .port("matters", port.read_when.as_deref().unwrap_or("1'b1"))
            .port("value", &port.name),
    );
}
