//! The stream in which an emitter reports on its trigger and on the commands that it took.
//!
//! It never waits for the trigger, so it also shows that a device which sends nothing else is alive.

use hwtrace_query::Kind;

use crate::description::{Description, Event, Field, Source, Stream, Trigger};

/// In the order of `hwtrace_control`'s codes.
const COMMANDS: [&str; 8] = [
    "announce", "enable", "disable", "period", "flush", "arm", "fire", "set",
];

/// The stream that the description's trigger and control channel need, if it has either.
pub(super) fn stream(description: &Description) -> Option<Stream> {
    let control = description.control.then(|| control_event(description));
    let trigger = description.trigger.as_ref().map(trigger_event);
    let source = |event: Event| Source::new(&event.name.clone(), Kind::Plain, vec![event]);
    let sources: Vec<Source> = control.into_iter().chain(trigger).map(source).collect();
    (!sources.is_empty()).then(|| Stream {
        name: "hwtrace".into(),
        buffer_bytes: 512,
        at_once: None,
        clock: None,
        history: false,
        is_status: true,
        sources,
    })
}

fn control_event(description: &Description) -> Event {
    let sources = description.sources().map(|source| source.name.as_str());
    let mut source = Field::labelled("source", ["*"].into_iter().chain(sources));
    let registers = description.registers_end();
    source.bits = source.bits.max(registers.next_power_of_two().ilog2());
    let commands = COMMANDS
        .into_iter()
        .filter(|&it| it != "set" || registers > 0);
    let fields = vec![
        Field::labelled("command", commands),
        source,
        Field::unsigned("value", 32),
        Field::unsigned("all_on", 1),
    ];
    Event::new("hwtrace_control", fields)
}

fn trigger_event(trigger: &Trigger) -> Event {
    let conditions = trigger.conditions.iter().map(|c| c.text.as_str());
    let conditions = conditions.chain(trigger.program.as_ref().map(|_| "the loaded condition"));
    let causes = ["none", "trigger_in", "the host"].into_iter();
    let fields = vec![
        Field::labelled("state", ["armed", "fired", "draining"]),
        Field::labelled("cause", causes.chain(conditions)),
        Field::unsigned("count", 16),
    ];
    Event::new("hwtrace_trigger", fields)
}
