//! What a stream's sources offer it in one cycle of `clk`, whichever clock they are on.

use super::control::Control;
use super::module::{Body, Domain, Instance, Slice, any, concatenation, concatenation_or_zero};
use super::nets::Nets;
use super::source::{self, Surroundings};
use crate::description::{Event, Net, Stream};
use crate::plan::Plan;

/// What a stream and those that steer it tell its sources, on `clk`.
pub struct Feedback {
    /// For each event, whether it is kept if it fires now; and whether there is room to spare.
    /// Without these, sources assume so.
    pub room: Option<(Slice, String)>,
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
    /// How many events were lost before they came here, and the width of that.
    lost: String,
    lost_bits: u32,
}

impl<'a> Row<'a> {
    /// `nets` has one for each of the stream's events.
    pub fn new(stream: &'a Stream, nets: Vec<Nets>) -> Self {
        let payloads = nets.iter().flat_map(|nets| &nets.payload);
        Self {
            payloads: concatenation_or_zero(payloads.map(ToString::to_string).collect()),
            payloads_bits: stream.events().map(Event::payload_bits).sum::<u32>().max(1),
            places: stream.events().zip(nets).collect(),
            lost: format!("{}'d0", Plan::lost_bits(stream)),
            lost_bits: Plan::lost_bits(stream),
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
        let own_clock = Domain::own(body, stream);
        let own_clock = own_clock.as_ref();
        let restate = restate(body, stream, own_clock, &feedback.restate);
        let (mut nets, mut losses) = (Vec::new(), Vec::new());
        for source in &stream.sources {
            let switch = control.map(|control| control.switch(source));
            let (first, events) = (nets.len() as u32, stream.events().count() as u32);
            // Each is high if the event is kept, whichever lane it takes.
            let accepting = |index: u32| -> Option<Vec<String>> {
                let (all, _) = feedback.room.as_ref()?;
                let lanes =
                    (0..stream.lanes()).map(|lane| all.part(lane * events + first + index, 1));
                let nets = lanes.chain(switch.as_ref().map(|switch| switch.on.clone()));
                Some(nets.map(|net| net.to_string()).collect())
            };
            let room = |index| {
                let roomy = feedback.room.as_ref().map(|(_, roomy)| roomy);
                Some(format!("{} && {}", roomy?, accepting(index)?.join(" && ")))
            };
            let around = Surroundings {
                own_clock: own_clock.map(|domain| (domain, stream.lanes())),
                // On another clock, the fate of a sample is settled only after it has crossed.
                accepting: (accepting(0).filter(|_| own_clock.is_none()))
                    .map_or("1'b1".into(), |nets| nets.join(" && ")),
                room: (0..source.events.len() as u32).map(room).collect(),
                restate: &restate,
                switch,
            };
            let (events, lost) = source::add(body, source, &around);
            nets.extend(events);
            losses.extend(lost);
        }
        let row = Self::new(stream, nets);
        let widened = |lost: &String| format!("{{{}'d0, {lost}}}", row.lost_bits - 1);
        match Vec::from_iter(losses.iter().map(widened)).join(" + ") {
            sum if sum.is_empty() => row,
            lost => Self { lost, ..row },
        }
    }

    /// The same on `clk`, and without the events of the sources that are switched off, or that are filtered out.
    pub fn heard(self, body: &mut Body, stream: &Stream, control: Option<&Control>) -> Self {
        let mut row = match Domain::own(body, stream) {
            Some(domain) => self.cross(body, stream, &domain),
            None => self,
        };
        if let Some(control) = control {
            let owners = stream
                .sources
                .iter()
                .flat_map(|it| it.events.iter().map(move |_| it));
            for ((event, nets), source) in row.places.iter_mut().zip(owners.cycle()) {
                nets.fired += &format!(" && {}", control.switch(source).on);
                if let Some(drops) = control.drops.get(&event.name) {
                    nets.fired += &format!(" && !{drops}");
                }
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
        let lost = body.wire(format!("{name}_lost"), self.lost_bits);
        let bits = lanes * events + payloads_bits + self.lost_bits;
        let crossed = body.vector(format!("{name}_crossed"), bits);
        let lagged = body.lagged(name, &crossed.to_string(), bits);
        body.line(format_args!(
            "assign {{{lost}, {payloads}, {fired}}} = {lagged};"
        ));
        body.add(
            Instance::library("row_crossing", format!("{name}_crossing"))
                .parameter("SOURCES", events)
                .parameter("PAYLOADS_WIDTH", self.payloads_bits)
                .parameter("LANES", lanes)
                .parameter("LOST_BITS", self.lost_bits)
                .port("lost", crossed.part(bits - self.lost_bits, self.lost_bits))
                .port("fired", crossed.part(0, lanes * events))
                .port("payloads", crossed.part(lanes * events, payloads_bits))
                .port("far_clk", &domain.clk)
                .port("far_fired", self.fired())
                .port("far_payloads", &self.payloads)
                .port("far_dropped", &self.lost),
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
            lost,
            lost_bits: self.lost_bits,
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
        body.may_go_unused(name, &[&self.fired(), &self.payloads, &self.lost]);
    }

    /// Makes it the input of an `hwtrace_stream` or an `hwtrace_file_stream`.
    pub fn connect(&self, stream: Instance) -> Instance {
        let widths = self.places.iter().map(|(event, _)| event.payload_bits());
        let widths = concatenation(widths.map(|bits| format!("16'd{bits}")));
        stream
            .parameter("SOURCES", self.places.len())
            .parameter("PAYLOAD_BITS", widths)
            .parameter("PAYLOADS_WIDTH", self.payloads_bits)
            .parameter("LOST_BITS", self.lost_bits)
            .port("fired", self.fired())
            .port("payloads", &self.payloads)
            .port("lost", &self.lost)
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
            .port(
                "pulse",
                format_args!("{} || {}", Domain::MAIN_RESET, any(causes)),
            )
            .port("far_clk", &domain.clk)
            .port("far_pulse", &pulse),
    );
    pulse
}
