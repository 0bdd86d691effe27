//! What a stream's sources offer it in one cycle of `clk`, whichever clock they are on.

use super::control::Control;
use super::module::{Body, Domain, Instance, Slice, any, concatenation, concatenation_or_zero};
use super::nets::Nets;
use super::source::{self, Surroundings};
use crate::description::{Event, Net, Stream};
use crate::plan::Plan;

/// What a stream and those that steer it tell its sources, on `clk`.
pub struct Feedback {
    /// For each event, whether it is kept if it fires now. Without this, sources assume so.
    pub accepting: Option<Slice>,
    /// Each is high when a reader may have missed the change of a state.
    pub restate: Vec<String>,
}

#[derive(Clone)]
pub struct Row<'a> {
    /// The stream's events, once for each lane.
    places: Vec<(&'a Event, Nets)>,
    /// All their payloads.
    payloads: String,
    payloads_bits: u32,
    /// How many events were lost before they came here, if any can be.
    pub lost: Option<String>,
}

impl<'a> Row<'a> {
    /// `nets` has one for each of the stream's events.
    pub fn new(stream: &'a Stream, nets: Vec<Nets>) -> Self {
        let payloads = nets.iter().flat_map(|nets| &nets.payload);
        Self {
            payloads: concatenation_or_zero(payloads.map(ToString::to_string).collect()),
            payloads_bits: stream.events().map(Event::payload_bits).sum::<u32>().max(1),
            places: stream.events().zip(nets).collect(),
            lost: None,
        }
    }

    /// Adds the stream's sources, which `control` steers if there is one. The row is on their clock,
    /// and holds the events of those that are switched off too.
    pub fn of_sources(
        body: &mut Body,
        stream: &'a Stream,
        feedback: &Feedback,
        control: Option<&Control>,
    ) -> Self {
        let own_clock = Domain::own(stream);
        let own_clock = own_clock.as_ref();
        let restate = restate(body, stream, own_clock, &feedback.restate);
        let mut nets = Vec::new();
        for source in &stream.sources {
            let switch = control.map(|control| control.switch(source));
            // On another clock, the fate of a sample is settled only after it has crossed.
            let accepting = feedback.accepting.as_ref().filter(|_| own_clock.is_none());
            let accepting = accepting.map(|all| all.part(nets.len() as u32, 1));
            let around = Surroundings {
                own_clock,
                accepting: match (accepting, &switch) {
                    (None, _) => "1'b1".into(),
                    (Some(net), None) => net.to_string(),
                    (Some(net), Some(switch)) => format!("{net} && {}", switch.on),
                },
                restate: &restate,
                switch,
            };
            nets.extend(source::add(body, source, &around));
        }
        Self::new(stream, nets)
    }

    /// The same on `clk`, and without the events of the sources that are switched off.
    pub fn heard(self, body: &mut Body, stream: &Stream, control: Option<&Control>) -> Self {
        let mut row = match Domain::own(stream) {
            Some(domain) => self.cross(body, stream, &domain),
            None => self,
        };
        if let Some(control) = control {
            let owners = stream
                .sources
                .iter()
                .flat_map(|it| it.events.iter().map(move |_| it));
            for ((_, nets), source) in row.places.iter_mut().zip(owners.cycle()) {
                nets.fired += &format!(" && {}", control.switch(source).on);
            }
        }
        row
    }

    /// Brings it from `domain` into `clk`.
    fn cross(self, body: &mut Body, stream: &Stream, domain: &Domain) -> Self {
        let (name, lanes) = (&stream.name, stream.lanes());
        let events = self.places.len() as u32;
        body.heading(format_args!("From `{}` to `clk`.", domain.clk));
        let payloads_bits = lanes * self.payloads_bits;
        let fired = body.vector(format!("{name}_row_fired"), lanes * events);
        let payloads = body.vector(format!("{name}_row_payloads"), payloads_bits);
        let lost = body.wire(format!("{name}_lost"), Plan::lost_bits(stream));
        body.add(
            Instance::library("row_crossing", format!("{name}_crossing"))
                .parameter("SOURCES", events)
                .parameter("PAYLOADS_WIDTH", self.payloads_bits)
                .parameter("LANES", lanes)
                .parameter("LOST_BITS", Plan::lost_bits(stream))
                .port("lost", &lost)
                .port("fired", &fired)
                .port("payloads", &payloads)
                .port("far_clk", &domain.clk)
                .port("far_fired", self.fired())
                .port("far_payloads", &self.payloads),
        );
        let mut offset = 0;
        let place = |(index, &(event, _)): (u32, &(&'a Event, Nets))| {
            let bits = event.payload_bits();
            let payload = (bits > 0).then(|| payloads.part(offset, bits));
            offset += bits;
            let fired = fired.part(index, 1).to_string();
            (event, Nets { fired, payload })
        };
        let places = (0..lanes * events).zip(self.places.iter().cycle());
        Self {
            places: places.map(place).collect(),
            payloads: payloads.to_string(),
            payloads_bits,
            lost: Some(lost),
        }
    }

    fn fired(&self) -> String {
        concatenation(self.places.iter().map(|(_, nets)| &nets.fired))
    }

    pub fn places_of(&self, event: &str) -> impl Iterator<Item = &Nets> {
        let places = self.places.iter().filter(move |(e, _)| e.name == event);
        places.map(|(_, nets)| nets)
    }

    /// Tells the linter that nothing need read it.
    pub fn may_go_unused(&self, body: &mut Body, name: &str) {
        let lost = any(&self.lost);
        body.may_go_unused(name, &[&self.fired(), &self.payloads, &lost]);
    }

    /// Makes it the input of an `hwtrace_stream` or an `hwtrace_file_stream`.
    pub fn connect(&self, stream: Instance) -> Instance {
        let widths = self.places.iter().map(|(event, _)| event.payload_bits());
        let widths = concatenation(widths.map(|bits| format!("16'd{bits}")));
        stream
            .parameter("SOURCES", self.places.len())
            .parameter("PAYLOAD_BITS", widths)
            .parameter("PAYLOADS_WIDTH", self.payloads_bits)
            .port("fired", self.fired())
            .port("payloads", &self.payloads)
    }
}

/// The net that is high after any of `causes`, on the clock of the stream's sources.
fn restate(body: &mut Body, stream: &Stream, own: Option<&Domain>, causes: &[String]) -> String {
    let is_heard = stream
        .sources
        .iter()
        .any(|source| source.hears(&Net::Restate));
    let Some(domain) = own.filter(|_| is_heard) else {
        return any(causes);
    };
    let pulse = body.wire(format!("{}_restate", stream.name), 1);
    body.add(
        Instance::new("hwtrace_pulse_crossing", format!("{pulse}_crossing"))
            // The emitter's reset begins a run, of which the other clock knows nothing.
            .port("pulse", format_args!("rst || {}", any(causes)))
            .port("far_clk", &domain.clk)
            .port("far_pulse", &pulse),
    );
    pulse
}
