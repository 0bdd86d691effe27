//! The instances that turn a stream's ports into events, whatever the kind of source.

use super::control::Switch;
use super::module::{Body, Domain, Instance, Slice, concatenation};
use super::nets::Nets;
use crate::description::{Cadence, Clocking, Net, Source};

/// What a source hears from the rest of the emitter.
pub struct Surroundings<'a> {
    /// The clock of its ports, where that is not `clk`; and how many of its cycles cross together.
    pub own_clock: Option<(&'a Domain, u32)>,
    /// Its first event is kept, if it fires now.
    pub accepting: String,
    /// For each of its events, what is high on `clk` if that has room to spare, unless it always has.
    pub room: Vec<Option<String>>,
    /// A reader may have missed an event.
    pub restate: &'a str,
    pub switch: Option<Switch>,
}

/// Adds a source. Returns the nets of each of its events, and that of its own drops if it can have any.
pub fn add(body: &mut Body, source: &Source, around: &Surroundings) -> (Vec<Nets>, Option<String>) {
    let part = if source.is_continuation {
        "end of"
    } else {
        "source"
    };
    body.heading(format_args!("The {part} `{}`.", source.name));
    let main = Domain::main();
    let domain = around.own_clock.map_or(&main, |(domain, _)| domain);
    let events = Vec::from_iter(source.events.iter().map(|event| Nets::declare(body, event)));
    let tick = source
        .hears(&Net::Tick)
        .then(|| timer(body, source, domain, around));
    let wires = source
        .wires
        .iter()
        .map(|(name, bits)| body.vector(name, *bits));
    let wiring = Wiring {
        wires: wires.collect(),
        lost: (source.hears(&Net::Lost)).then(|| body.wire(format!("{}_lost", source.name), 1)),
        source,
        around,
        events: &events,
        tick,
    };
    for cell in &source.cells {
        let bare = Instance::unclocked(&format!("hwtrace_{}", cell.module), &cell.name);
        let mut instance = match cell.clocking {
            Clocking::Both => Instance::library_in(domain, cell.module, &cell.name),
            Clocking::Clock => bare.port("clk", &domain.clk),
            Clocking::Neither => bare,
        };
        for (name, value) in &cell.parameters {
            instance = instance.parameter(name, value);
        }
        for (pin, net) in &cell.pins {
            instance = instance.port(pin, wiring.text(body, net));
        }
        body.add(instance);
    }
    let lost = wiring.lost;
    (events, lost)
}

struct Wiring<'a> {
    source: &'a Source,
    around: &'a Surroundings<'a>,
    events: &'a [Nets],
    wires: Vec<Slice>,
    tick: Option<String>,
    lost: Option<String>,
}

impl Wiring<'_> {
    fn text(&self, body: &mut Body, net: &Net) -> String {
        match *net {
            Net::Port(ref name) if self.around.own_clock.is_none() => body.lagged_port(name),
            Net::Port(ref name) | Net::Prompt(ref name) => body.known(name),
            Net::Lagged(ref net, bits) => match (self.text(body, net), self.around.own_clock) {
                (net, None) => body.lagged(&self.source.name, &net, bits),
                // That waits once it has crossed.
                (net, Some(_)) => net,
            },
            Net::Writes => {
                let switch = self.around.switch.as_ref();
                switch.expect("registers come with control").writes.clone()
            }
            Net::Output(ref name) => name.clone(),
            Net::Wire { index, low, bits } => self.wires[index].part(low, bits).to_string(),
            Net::Constant { value, bits } => format!("{bits}'d{value}"),
            Net::Not(ref net) => format!("!{}", self.text(body, net)),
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
            Net::Room(event) => self.room(body, event),
            Net::Lost => self.lost.clone().expect("a source that loses has the net"),
        }
    }

    fn room(&self, body: &mut Body, event: usize) -> String {
        let (room, name) = (&self.around.room[event], &self.source.events[event].name);
        let Some((room, (domain, lanes))) = room.as_ref().zip(self.around.own_clock) else {
            return room.clone().unwrap_or("1'b1".into());
        };
        let far_room = body.wire(format!("{name}_room"), 1);
        body.add(
            Instance::new("hwtrace_permit", format!("{name}_permit"))
                // Twice the way there and back, in case the clock is faster than it was described.
                .parameter("CYCLES", 16 * lanes + 8)
                .port("has_room", room)
                .port("far_clk", &domain.clk)
                .port("far_fired", &self.events[event].fired)
                .port("far_has_room", &far_room),
        );
        far_room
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
