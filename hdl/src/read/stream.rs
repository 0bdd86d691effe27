//! The keys of `[[stream]]`.

use super::clock;
use super::connect::Connect;
use super::design::{self, Target};
use super::error::Fault;
use super::kinds::{self, Place};
use super::names::{self, Names};
use super::toml_value::{Table, Value};
use crate::description::{Description, Stream, ports};
use crate::design::{End, Join, SignalId};
use crate::units;

const KEYS: [&str; 6] = ["name", "buffer", "at_once", "clock", "history", "connect"];
const DEFAULT_BUFFER_BYTES: u64 = 4096;
const MAX_STREAMS: usize = 64;
/// An event's id has at most 8 bits.
const MAX_EVENTS: u32 = 256;

/// `top` has no streams yet. With a design, this also returns what their ports are connected to.
pub(super) fn read_all(
    root: &Table,
    (top, target): (&Description, Option<&Target>),
    (counts_spans, every_span): (bool, bool),
    names: &mut Names,
) -> Result<(Vec<Stream>, Vec<Join>), Fault> {
    let values = root.list("stream");
    if values.is_empty() {
        let help = match target {
            None => "add a [[stream]] table with a name, and a [[stream.event]] under it",
            Some(_) => {
                "add a [[stream]] with a [[stream.wave]] under it. If `init` found nothing to watch, a source file may be missing"
            }
        };
        return Err(root.fault("there is no stream", help));
    }
    if let Some(extra) = values.get(MAX_STREAMS) {
        let cause = format!("an emitter has at most {MAX_STREAMS} streams");
        return Err(extra.fault(cause, "let some sources share a stream"));
    }
    let read = |&value| without_sources(value, top, names);
    let empty: Vec<Stream> = values.iter().map(read).collect::<Result<_, _>>()?;

    let (mut clocks, mut joins) = (Vec::new(), Vec::new());
    for (stream, &value) in empty.iter().zip(&values) {
        clocks.push(connect_clock(stream, value, target, &mut joins)?);
    }

    let (mut streams, mut visitors) = (empty.clone(), Vec::new());
    let mut next_register = Description::FIRST_SOURCE_REGISTER;
    for (index, (stream, value)) in streams.iter_mut().zip(&values).enumerate() {
        for table in kinds::tables_in(value) {
            let connect = Connect::of(table, target, clocks[index])?;
            let place = Place {
                stream: &empty[index],
                streams: &empty,
                clock_hz: top.hz_of(stream),
                control: top.control,
                next_register,
                counts_spans,
                every_span,
                connect: connect.as_ref(),
            };
            let sources = kinds::read(table, &place, names)?;
            if let Some(connect) = &connect {
                joins.extend(sources.connect(connect, &clocks)?);
            }
            next_register += sources.here.iter().map(|it| it.registers).sum::<u32>();
            if next_register > Description::MAX_REGISTERS {
                let help = "give the waves less `width`";
                return Err(table.fault("the emitter has too many lanes to choose for", help));
            }
            stream.sources.extend(sources.here);
            visitors.extend(sources.elsewhere);
            check_event_count(stream, table, "begin another [[stream]] before this one")?;
        }
    }
    for visitor in visitors {
        let stream = &mut streams[visitor.stream];
        stream.sources.push(visitor.source);
        check_event_count(stream, visitor.named_by, "choose another stream")?;
    }
    if let Some((stream, value)) = streams.iter().zip(values).find(|s| s.0.sources.is_empty()) {
        let help = "add a [[stream.event]] or another source under it";
        return Err(value.fault(format!("stream `{}` has no source", stream.name), help));
    }
    Ok((streams, joins))
}

/// Returns the design's clock that a stream is on, and adds the joins of one that has its own.
fn connect_clock(
    stream: &Stream,
    value: Value,
    target: Option<&Target>,
    joins: &mut Vec<Join>,
) -> Result<Option<SignalId>, Fault> {
    let Some(connect) = Connect::of(value, target, None)? else {
        return Ok(None);
    };
    if stream.clock.is_none() {
        let refusal = |it: Value| {
            it.fault(
                "only a stream with its own `clock` has ports",
                "add the frequency, as in clock = \"125MHz\"",
            )
        };
        return value
            .get("connect")
            .map_or(Ok(Some(connect.target.clock)), |it| Err(refusal(it)));
    }
    let ports = ports::of_own_clock(&stream.name);
    let power_up = End::PowerUp {
        clock: ports[0].name.clone(),
    };
    let own = connect.joins(&stream.name, ports.iter(), |key, _| {
        (key == "rst" && !connect.has(key)).then(|| power_up.clone())
    })?;
    let End::Value(clock) = &own[0].end else {
        unreachable!("an input has a value");
    };
    let clock = design::lone_clock(clock, value)?;
    joins.extend(own);
    Ok(Some(clock))
}

fn without_sources(value: Value, top: &Description, names: &mut Names) -> Result<Stream, Fault> {
    let table = value.table(&[&KEYS[..], &kinds::table_names()].concat())?;
    let name_value = table.require("name", "name = \"my_stream\"")?;
    let name = names::read(name_value)?;
    let owner = "the name of a stream".into();
    names.streams.claim(name, owner, name_value)?;
    let clock = table.get("clock").map(|v| clock::read(v, top.clock_hz));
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
        None => {
            DEFAULT_BUFFER_BYTES.max(top.packet.fixed().unwrap_or(0) << (1 + u8::from(history)))
        }
    };
    Ok(Stream {
        name: name.to_owned(),
        buffer_bytes,
        at_once: table.get("at_once").map(at_once).transpose()?,
        clock,
        history,
        is_status: false,
        sources: Vec::new(),
    })
}

fn at_once(value: Value) -> Result<u32, Fault> {
    let count = value.word().parse().ok();
    count
        .filter(|count| (1..=MAX_EVENTS).contains(count))
        .ok_or_else(|| {
            value.fault(
                format!("`at_once` is a number of events, from 1 to {MAX_EVENTS}"),
                "write at_once = 1, or leave it out to take all",
            )
        })
}

fn check_event_count(stream: &Stream, latest: Value, help: &str) -> Result<(), Fault> {
    let most = MAX_EVENTS / stream.lanes();
    if stream.events().count() > most as usize {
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
