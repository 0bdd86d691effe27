//! The keys of each kind of source.

use super::error::Fault;
use super::field::{self, MAX_PAYLOAD_BITS};
use super::names::{self, Names};
use super::toml_value::{Table, Value};
use super::{Event, Field, Source, SourceKind};
use crate::ports;

/// The tables that a stream may hold.
pub(super) const KINDS: [&str; 6] = ["event", "counter", "gauge", "state", "span", "handshake"];
/// The width of a handshake's `longest_stall`.
const STALL_BITS: u32 = 32;

/// Reads a source on a clock of `clock_hz`, and claims its events' and ports' names. With `control`,
/// the host may set its period.
pub(super) fn read(
    value: Value,
    clock_hz: u64,
    control: bool,
    names: &mut Names,
) -> Result<Source, Fault> {
    let keys: &[&str] = match value.key {
        "event" => &["name", "fields"],
        "counter" => &["name", "step", "period"],
        "gauge" => &["name", "type", "base", "period"],
        "state" => &["name", "type", "base", "labels", "period"],
        "span" => &["name", "tag"],
        _ => &["name", "period", "timeout"],
    };
    let table = value.table(keys)?;
    let name_value = table.require("name", "name = \"my_source\"")?;
    let name = names::read(name_value)?;
    let owner = || "the name of a source".to_owned();
    names.sources.claim(name, owner(), name_value)?;

    let (kind, events) = match value.key {
        "event" => event(name, &table)?,
        "counter" => counter(name, &table, clock_hz)?,
        "gauge" => gauge(name, &table, clock_hz)?,
        "state" => state(name, &table, clock_hz)?,
        "span" => span(name, &table)?,
        _ => handshake(name, &table, clock_hz, control)?,
    };
    for event in events.iter().filter(|event| event.name != name) {
        let owner = format!("an event of `{name}`");
        names.sources.claim(&event.name, owner, name_value)?;
    }
    let source = Source {
        name: name.to_owned(),
        kind,
        events,
    };
    // After an event's `valid`, each port is named by one of its fields.
    let mut namers = vec![name_value];
    for value in table.list("fields") {
        namers.extend(value.table(&FIELD_KEYS)?.get("name"));
    }
    for (index, port) in ports::of_source(&source).iter().enumerate() {
        let namer = namers.get(index).copied().unwrap_or(name_value);
        let owner = format!("a port of `{name}`");
        names.verilog.claim_identifier(&port.name, owner, namer)?;
    }
    Ok(source)
}

type Parts = (SourceKind, Vec<Event>);

const FIELD_KEYS: [&str; 4] = ["name", "type", "base", "labels"];

fn event(name: &str, table: &Table) -> Result<Parts, Fault> {
    let mut event = Event::new(name, Vec::new());
    for value in table.list("fields") {
        let table = value.table(&FIELD_KEYS)?;
        let name = names::read(table.require("name", "name = \"my_field\"")?)?;
        event.fields.push(field::read(name, &table)?);
        if event.payload_bits() > MAX_PAYLOAD_BITS {
            let cause = format!("an event has at most {MAX_PAYLOAD_BITS} bits of fields");
            return Err(value.fault(cause, "move the rest to a second event"));
        }
    }
    Ok((SourceKind::Event, vec![event]))
}

fn period(table: &Table, clock_hz: u64) -> Result<u64, Fault> {
    table
        .require("period", "period = \"1ms\"")?
        .cycles(clock_hz)
}

fn counter(name: &str, table: &Table, clock_hz: u64) -> Result<Parts, Fault> {
    let value = table.require("step", "step = \"u1\", the type of what one cycle may add")?;
    let step = field::one_integer(field::of_type("step", value)?, value)?;
    let step_bits = step.bits;
    if step.signed {
        let help = format!("write \"u{step_bits}\"");
        return Err(value.fault("a counter only counts up", help));
    }
    let sample = Event::new(name, vec![Field::unsigned("total", 64)]);
    let sample = sample.every(period(table, clock_hz)?);
    Ok((SourceKind::Counter { step_bits }, vec![sample]))
}

fn gauge(name: &str, table: &Table, clock_hz: u64) -> Result<Parts, Fault> {
    let kind = table.require("type", "type = \"u8\"")?;
    let field = |name| field::one_integer(field::read(name, table)?, kind);
    let sample = Event::new(name, vec![field("min")?, field("max")?, field("last")?]);
    let sample = sample.every(period(table, clock_hz)?);
    Ok((SourceKind::Gauge, vec![sample]))
}

fn state(name: &str, table: &Table, clock_hz: u64) -> Result<Parts, Fault> {
    let period_cycles = match table.get("period") {
        Some(value) => value.cycles(clock_hz)?,
        None => clock_hz,
    };
    let change = Event::new(name, vec![field::read("value", table)?]);
    Ok((SourceKind::State, vec![change.every(period_cycles)]))
}

fn span(name: &str, table: &Table) -> Result<Parts, Fault> {
    let tag = table.get("tag");
    let tag = tag.map(|value| field::one_integer(field::of_type("tag", value)?, value));
    let fields = Vec::from_iter(tag.transpose()?);
    let ends = ["begin", "end"].map(|end| Event::new(format!("{name}_{end}"), fields.clone()));
    Ok((SourceKind::Span, ends.into()))
}

fn handshake(name: &str, table: &Table, clock_hz: u64, control: bool) -> Result<Parts, Fault> {
    const LONGEST: u64 = (1 << STALL_BITS) - 1;
    let period_cycles = period(table, clock_hz)?;
    let timeout_cycles = match table.get("timeout") {
        None => period_cycles.min(LONGEST),
        Some(value) => match value.cycles(clock_hz)? {
            cycles @ ..=LONGEST => cycles,
            _ => {
                let cause = format!("a timeout has at most {LONGEST} cycles");
                return Err(value.fault(cause, "choose a shorter one"));
            }
        },
    };
    let longest_set = if control { u32::MAX.into() } else { 0 };
    let count_bits = period_cycles.max(longest_set).ilog2() + 1;
    let fields = vec![
        Field::unsigned("beats", count_bits),
        Field::unsigned("stalls", count_bits),
        Field::unsigned("longest_stall", STALL_BITS),
    ];
    let events = vec![
        Event::new(name, fields).every(period_cycles),
        Event::new(format!("{name}_stuck"), Vec::new()),
    ];
    Ok((SourceKind::Handshake { timeout_cycles }, events))
}
