//! The keys of a description, and what each may hold.

use super::error::{Fault, suggest};
use super::names::{self, Names};
use super::toml_value::{self, Table, Value};
use super::{Description, OwnClock, Source, Stream, link, overload, source, span, status, trigger};
use crate::{ports, sizing, units};

const DEFAULT_BUFFER_BYTES: u64 = 4096;
const MAX_STREAMS: usize = 64;
/// Each one lengthens the longest path through a stream.
const MAX_EVENTS: usize = 256;

pub(super) fn description(text: &str) -> Result<Description, Fault> {
    if text.len() > Description::MAX_BYTES {
        let cause = "a description has at most 1 MiB of text";
        return Err(Fault::new(None, cause, "check that this is the right file"));
    }
    let document = toml_value::parse(text)?;
    let keys = [
        "name", "clock", "flush", "announce", "control", "link", "trigger", "stream",
    ];
    let root = Table::new(document.get_ref(), None, &keys)?;

    let name = root.require("name", "name = \"my_trace\" at the top")?;
    let clock_hz = root
        .require("clock", "clock = \"100MHz\" at the top")?
        .quantity(units::hertz)?;
    let flush_cycles = match root.get("flush") {
        Some(value) => value.cycles(clock_hz)?,
        None => clock_hz / 100,
    };
    let announce_cycles = match root.get("announce").map(|value| (value, value.flag())) {
        None | Some((_, Some(true))) => Some(clock_hz),
        Some((_, Some(false))) => None,
        Some((value, None)) => Some(value.cycles(clock_hz)?),
    };
    let control = root.get("control").map_or(Ok(false), |v| v.switch())?;
    let example = "a [link] table with type = \"uart\" and baud = 3000000";
    let link_value = root.require("link", example)?;
    let link = link::read(link_value, clock_hz)?;
    let link_table = link_value.table(&link::KEYS)?;

    if control {
        link::check_control(link, &link_table, clock_hz)?;
    }
    let trigger_table = root.get("trigger").map(|v| v.table(&trigger::KEYS));
    let trigger_table = trigger_table.transpose()?;
    let trigger = trigger_table.as_ref().map(|t| trigger::read(t, clock_hz));

    let mut description = Description {
        name: names::read(name)?.to_owned(),
        clock_hz,
        flush_cycles,
        announce_cycles,
        link,
        ported_link: link,
        packet_bytes: link::packet_bytes(&link_table)?,
        control,
        trigger: trigger.transpose()?,
        streams: Vec::new(),
    };
    let mut names = Names::new(&description);
    let owner = "the name of the top module".into();
    names
        .verilog
        .claim_identifier(&description.name, owner, name)?;
    description.streams = streams(&root, &description, &mut names)?;
    if let Some((trigger, table)) = description.trigger.as_mut().zip(trigger_table) {
        trigger.conditions = trigger::conditions(&table, &description.streams)?;
    }
    description.streams.extend(status::stream(&description));
    let description = with_span_counts(description);
    if let Some(value) = link_table.get("packet") {
        check_packet_size(&description, value)?;
    }
    overload::check(&description, &root)?;
    Ok(description)
}

fn streams(root: &Table, top: &Description, names: &mut Names) -> Result<Vec<Stream>, Fault> {
    let values = root.list("stream");
    if values.is_empty() {
        let help = "add a [[stream]] table with a name, and a [[stream.event]] under it";
        return Err(root.fault("there is no stream", help));
    }
    if let Some(extra) = values.get(MAX_STREAMS) {
        let cause = format!("an emitter has at most {MAX_STREAMS} streams");
        return Err(extra.fault(cause, "let some sources share a stream"));
    }
    let mut span_ends = Vec::new();
    let read = |&value| stream(value, top, names, &mut span_ends);
    let mut streams: Vec<Stream> = values.iter().map(read).collect::<Result<_, _>>()?;
    for (end, name) in span_ends {
        let stream = stream_named(name, &mut streams)?;
        stream.sources.push(end);
        check_event_count(stream, name, "end this span in another stream")?;
    }
    if let Some((stream, value)) = streams.iter().zip(values).find(|s| s.0.sources.is_empty()) {
        let help = "add a [[stream.event]] or another source under it";
        return Err(value.fault(format!("stream `{}` has no source", stream.name), help));
    }
    Ok(streams)
}

fn stream_named<'a>(value: Value, streams: &'a mut [Stream]) -> Result<&'a mut Stream, Fault> {
    let name = value.text()?;
    let names: Vec<&str> = streams.iter().map(|stream| stream.name.as_str()).collect();
    match names.iter().position(|&each| each == name) {
        Some(index) => Ok(&mut streams[index]),
        None => Err(value.fault(
            format!("there is no stream {name:?}"),
            suggest(name, &names),
        )),
    }
}

/// Adds to `span_ends` those that name their stream, each with that name.
fn stream<'a>(
    value: Value<'a>,
    top: &Description,
    names: &mut Names,
    span_ends: &mut Vec<(Source, Value<'a>)>,
) -> Result<Stream, Fault> {
    let keys = ["name", "buffer", "clock", "history"];
    let table = value.table(&[&keys, &source::KINDS[..]].concat())?;
    let name_value = table.require("name", "name = \"my_stream\"")?;
    let name = names::read(name_value)?;
    let owner = "the name of a stream".into();
    names.streams.claim(name, owner, name_value)?;
    let clock = table.get("clock").map(|v| OwnClock::read(v, top.clock_hz));
    let clock = clock.transpose()?;
    for port in clock.iter().flat_map(|_| ports::of_own_clock(name)) {
        let owner = format!("a port of the stream `{name}`");
        names
            .verilog
            .claim_identifier(&port.name, owner, name_value)?;
    }
    let history = history(&table, top)?;
    let buffer_bytes = match table.get("buffer") {
        Some(value) => value.quantity(|text| units::bytes(text, 16 << 20))?,
        // One packet fills while another is sent, and a history takes as much again.
        None => DEFAULT_BUFFER_BYTES.max(top.packet_bytes.unwrap_or(0) << (1 + u8::from(history))),
    };
    let mut stream = Stream {
        name: name.to_owned(),
        buffer_bytes,
        clock,
        history,
        sources: Vec::new(),
    };

    let clock_hz = clock.map_or(top.clock_hz, |clock| clock.hz);
    for value in value.lists(&source::KINDS) {
        let described = source::read(value, clock_hz, top.control, names)?;
        stream.sources.extend(described.here);
        span_ends.extend(described.elsewhere);
        check_event_count(&stream, value, "begin another [[stream]] before this one")?;
    }
    Ok(stream)
}

fn check_event_count(stream: &Stream, latest: Value, help: &str) -> Result<(), Fault> {
    let most = MAX_EVENTS / stream.lanes() as usize;
    if stream.events().count() > most {
        let which = stream.clock.map_or("", |_| " on this clock");
        let cause = format!("a stream{which} has at most {most} kinds of event");
        return Err(latest.fault(cause, help));
    }
    Ok(())
}

fn history(stream: &Table, top: &Description) -> Result<bool, Fault> {
    let Some(value) = stream.get("history") else {
        return Ok(top.trigger.is_some());
    };
    let history = value.switch()?;
    if history && top.trigger.is_none() {
        let help = "add a [trigger] table, or leave `history` out";
        return Err(value.fault("a history needs a trigger", help));
    }
    Ok(history)
}

/// Spans go without their counts only if packets of a fixed size have room for all but those.
fn with_span_counts(plain: Description) -> Description {
    let mut counted = plain.clone();
    span::add_counts(&mut counted.streams);
    let fits = |description: &Description| {
        let streams = description.streams.iter();
        let mut least = streams.map(|stream| sizing::least_packet_bytes(description, stream));
        least.all(|least| description.packet_bytes.is_none_or(|bytes| bytes >= least))
    };
    match fits(&plain) && !fits(&counted) {
        true => plain,
        false => counted,
    }
}

fn check_packet_size(description: &Description, value: Value) -> Result<(), Fault> {
    for stream in &description.streams {
        let least = sizing::least_packet_bytes(description, stream);
        if description.packet_bytes < Some(least) {
            let cause = format!(
                "the stream `{}` needs packets of {least} bytes",
                stream.name
            );
            let help = match least.next_power_of_two() {
                size @ ..=link::MAX_PACKET_BYTES => format!("try packet = {size}"),
                _ => "share its sources among several streams".to_owned(),
            };
            return Err(value.fault(cause, help));
        }
    }
    Ok(())
}
