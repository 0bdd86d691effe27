//! The comparators of the conditions that the host loads: the trigger's, and the filter's.

use super::module::{Body, Instance, Slice, concatenation};
use crate::description::{Description, Event, Inputs, Link, Program};

/// The outputs of `hwtrace_filter`.
pub struct Filter {
    pub is_on: String,
    /// By the event's name.
    pub drops: Vec<(String, Slice)>,
}

/// A simulation's file has no host to load anything.
pub fn built(description: &Description) -> Option<&Program> {
    description
        .program()
        .filter(|_| description.link != Link::File)
}

/// Adds the filter, if there is one. It looks at the ports, ahead of the rest of the emitter.
pub fn add_filter(body: &mut Body, description: &Description, writes: &str) -> Option<Filter> {
    let program = built(description)?;
    let inputs = program.filter.as_ref()?;
    let port = |event: &Event, field: usize| {
        let mut sources = description.sources();
        let ports = sources.find_map(|source| {
            let mut ported = source.ported.iter();
            ported.find(|&&(index, _)| source.events[index].name == event.name)
        });
        body.known(&ports.expect("it sees only ports").1[field])
    };
    let instance = matcher(
        Instance::library("filter", "filter"),
        (program, inputs),
        port,
    );
    let (is_on, drops) = (
        body.wire("filter_is_on", 1),
        body.vector("filter_drops", inputs.events),
    );
    body.add(
        instance
            .port("writes", writes)
            .port("is_on", &is_on)
            .port("drops", &drops),
    );
    let events = (0..inputs.events).zip(&inputs.list);
    let drops = events.map(|(index, input)| (input.event.name.clone(), drops.part(index, 1)));
    Some(Filter {
        is_on,
        drops: drops.collect(),
    })
}

/// Gives `instance` what its `hwtrace_matcher` needs. `net` is that of an event's field.
pub fn matcher(
    instance: Instance,
    (program, inputs): (&Program, &Inputs),
    net: impl Fn(&Event, usize) -> String,
) -> Instance {
    let (mut parts, mut end) = (Vec::new(), 0);
    let zeros = |bits: u32| (bits > 0).then(|| format!("{bits}'d0"));
    for input in &inputs.list {
        for (field, place) in input.places.iter().enumerate() {
            let Some(place) = place else { continue };
            parts.extend(
                zeros(place - end)
                    .into_iter()
                    .chain([net(&input.event, field)]),
            );
            end = place + input.event.fields[field].bits;
        }
    }
    parts.extend(zeros(32 * inputs.words() - end));
    instance
        .parameter("TERMS", program.comparators)
        .parameter("WORDS", inputs.words())
        .parameter("EVENTS", inputs.events.max(1))
        .port("words", concatenation(parts.iter()))
}
