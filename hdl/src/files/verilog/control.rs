//! The control channel: the instance that obeys the host, and the nets by which it steers.

use std::collections::HashMap;

use uuid::Uuid;

use super::module::{Body, Instance, Slice, any};
use super::nets::Nets;
use super::pipe::Bytes;
use super::program;
use crate::description::{Description, Source};

/// The outputs of `hwtrace_control`, and its input.
pub struct Control {
    /// For the link to drive.
    pub commands: Bytes,
    pub enabled: String,
    pub flush: String,
    pub announce: String,
    pub arm: String,
    pub fire: String,
    pub restate: String,
    pub value: Slice,
    pub writes: String,
    /// For each event that can be filtered, what is high when the filter drops it.
    pub drops: HashMap<String, Slice>,
    /// The event that answers a command.
    pub report: Nets,
    pub on: Slice,
    retime: Slice,
    /// The bit of those two for each source's name.
    indices: HashMap<String, u32>,
}

/// The nets that steer one source.
pub struct Switch {
    pub on: Slice,
    pub retime: Slice,
    pub value: Slice,
    pub writes: String,
}

impl Control {
    pub fn add(body: &mut Body, description: &Description, uuid: Uuid) -> Self {
        let event = description.status_events()[0];
        let names = description.sources().map(|source| source.name.clone());
        let indices: HashMap<String, u32> = names.zip(0..).collect();
        let sources = indices.len() as u32;
        body.heading("The host's commands.");
        let mut strobe = |name: &str| body.wire(format!("host_{name}"), 1);
        let mut control = Self {
            restate: strobe("restate"),
            enabled: strobe("enabled"),
            flush: strobe("flush"),
            announce: strobe("announce"),
            arm: strobe("arm"),
            fire: strobe("fire"),
            on: body.vector("host_on", sources),
            retime: body.vector("host_retime", sources),
            value: body.vector("host_value", 32),
            writes: body.wire("host_writes", 45),
            drops: HashMap::new(),
            commands: Bytes::declare(body, "commands"),
            report: Nets::declare(body, event),
            indices,
        };
        let filter = program::add_filter(body, description, &control.writes);
        let is_filtered = any(filter.as_ref().map(|it| &it.is_on));
        control
            .drops
            .extend(filter.into_iter().flat_map(|it| it.drops));
        control.drive(
            body,
            Instance::library("control", "control")
                .port("is_filtered", is_filtered)
                .parameter("HAS_REGISTERS", u8::from(description.registers_end() > 0))
                .parameter("SOURCES", sources)
                .parameter("SOURCE_BITS", event.fields[1].bits)
                .parameter("OWN_RESIDUE", format_args!("32'h{:08x}", residue(uuid))),
        );
        control
    }

    fn drive(&self, body: &mut Body, instance: Instance) {
        let Self {
            enabled,
            announce,
            arm,
            fire,
            value,
            retime,
            restate,
            writes,
            ..
        } = self;
        body.may_go_unused(
            "commands",
            &[retime, value, enabled, announce, arm, fire, restate, writes],
        );
        let instance = instance
            .ports(&self.commands.as_ports("in"))
            .port("on", &self.on)
            .port("retime", retime)
            .port("value", value)
            .port("restate", restate)
            .port("writes", writes)
            .port("enabled", enabled)
            .port("flush", &self.flush)
            .port("announce", announce)
            .port("arm", arm)
            .port("fire", fire);
        self.report.drive(body, instance);
    }

    /// Both ends of a span get the same one.
    pub fn switch(&self, source: &Source) -> Switch {
        let index = self.indices[&source.name];
        Switch {
            on: self.on.part(index, 1),
            retime: self.retime.part(index, 1),
            value: self.value.clone(),
            writes: self.writes.clone(),
        }
    }
}

/// What a CRC register holds after a frame for this design. Its check is a plain CRC with the UUID's
/// first bytes mixed in, and the rest of the frame makes no difference; so here there is no rest.
fn residue(uuid: Uuid) -> u32 {
    !crc32fast::hash(&uuid.as_bytes()[..4])
}
