//! The keys of a description, and what each may hold.

use super::error::Fault;
use super::names::{self, Names};
use super::toml_value::{self, Table, Value};
use super::{Description, Stream, link, source};
use crate::{sizing, units};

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
        "name", "clock", "flush", "announce", "control", "link", "stream",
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
    if let Some(value) = root.get("control").filter(|v| v.flag() != Some(false)) {
        let cause = "this version has no control channel";
        return Err(value.fault(cause, "write control = false, or leave it out"));
    }
    let example = "a [link] table with type = \"uart\" and baud = 3000000";
    let link_value = root.require("link", example)?;
    let link = link::read(link_value, clock_hz)?;
    let link_table = link_value.table(&link::KEYS)?;

    let mut names = Names::new(link);
    let mut description = Description {
        name: names::read(name)?.to_owned(),
        clock_hz,
        flush_cycles,
        announce_cycles,
        link,
        packet_bytes: link::packet_bytes(&link_table)?,
        streams: Vec::new(),
    };
    let owner = "the name of the top module".into();
    names
        .verilog
        .claim_identifier(&description.name, owner, name)?;
    description.streams = streams(&root, &description, &mut names)?;
    if let Some(value) = link_table.get("packet") {
        check_packet_size(&description, value)?;
    }
    Ok(description)
}

fn streams(root: &Table, top: &Description, names: &mut Names) -> Result<Vec<Stream>, Fault> {
    let streams = root.list("stream");
    if streams.is_empty() {
        let help = "add a [[stream]] table with a name, and a [[stream.event]] under it";
        return Err(root.fault("there is no stream", help));
    }
    if let Some(extra) = streams.get(MAX_STREAMS) {
        let cause = format!("an emitter has at most {MAX_STREAMS} streams");
        return Err(extra.fault(cause, "let some sources share a stream"));
    }
    streams
        .iter()
        .map(|&value| stream(value, top, names))
        .collect()
}

fn stream(value: Value, top: &Description, names: &mut Names) -> Result<Stream, Fault> {
    let table = value.table(&[&["name", "buffer"], &source::KINDS[..]].concat())?;
    let name_value = table.require("name", "name = \"my_stream\"")?;
    let name = names::read(name_value)?;
    let owner = "the name of a stream".into();
    names.streams.claim(name, owner, name_value)?;
    let buffer_bytes = match table.get("buffer") {
        Some(value) => value.quantity(|text| units::bytes(text, 16 << 20))?,
        // One packet fills while another is sent.
        None => DEFAULT_BUFFER_BYTES.max(2 * top.packet_bytes.unwrap_or(0)),
    };
    let mut stream = Stream {
        name: name.to_owned(),
        buffer_bytes,
        sources: Vec::new(),
    };

    let mut sources = source::KINDS.map(|kind| table.list(kind)).concat();
    sources.sort_by_key(Value::offset);
    if sources.is_empty() {
        let help = "add a [[stream.event]] or another source under it";
        return Err(table.fault(format!("stream `{name}` has no source"), help));
    }
    for value in sources {
        stream
            .sources
            .push(source::read(value, top.clock_hz, names)?);
        if stream.events().count() > MAX_EVENTS {
            let cause = format!("a stream has at most {MAX_EVENTS} kinds of event");
            return Err(value.fault(cause, "begin another [[stream]] before this one"));
        }
    }
    Ok(stream)
}

fn check_packet_size(description: &Description, value: Value) -> Result<(), Fault> {
    for stream in &description.streams {
        let least = sizing::least_packet_bytes(stream);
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
