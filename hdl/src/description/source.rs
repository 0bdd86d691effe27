//! The keys of each kind of source.

use super::error::Fault;
use super::names::{self, Names};
use super::toml_value::{Table, Value};
use super::{Event, Field, Source, SourceKind, field, span};
use crate::ports;

/// The tables that a stream may hold.
pub(super) const KINDS: [&str; 6] = ["event", "counter", "gauge", "state", "span", "handshake"];
/// The width of a handshake's `longest_stall`.
const STALL_BITS: u32 = 32;

/// What one table describes.
pub(super) struct Described<'a> {
    /// Those that lie in the table's own stream: one, or both ends of a span.
    pub here: Vec<Source>,
    /// The end of a span, and its `end_stream`.
    pub elsewhere: Option<(Source, Value<'a>)>,
}

/// Reads a source on a clock of `clock_hz`, and claims its events' and ports' names. With `control`,
/// the host may set its period.
pub(super) fn read<'a>(
    value: Value<'a>,
    clock_hz: u64,
    control: bool,
    names: &mut Names,
) -> Result<Described<'a>, Fault> {
    let keys: &[&str] = match value.key {
        "event" => &["name", "fields"],
        "counter" => &["name", "step", "period"],
        "gauge" => &["name", "type", "base", "period"],
        "state" => &["name", "type", "base", "labels", "period"],
        "span" => &span::KEYS,
        _ => &["name", "period", "timeout"],
    };
    let table = value.table(keys)?;
    let name_value = table.require("name", "name = \"my_source\"")?;
    let name = names::read(name_value)?;
    let owner = || "the name of a source".to_owned();
    names.sources.claim(name, owner(), name_value)?;

    let lone = |(kind, events)| {
        let name = name.to_owned();
        vec![Source { name, kind, events }]
    };
    let mut here = match value.key {
        "event" => lone(event(name, &table)?),
        "counter" => lone(counter(name, &table, clock_hz)?),
        "gauge" => lone(gauge(name, &table, clock_hz)?),
        "state" => lone(state(name, &table, clock_hz)?),
        "span" => span::read(name, &table)?.into(),
        _ => lone(handshake(name, &table, clock_hz, control)?),
    };
    for source in &here {
        claim_names(source, &table, name_value, names)?;
    }
    let end_stream = table.get("end_stream");
    let elsewhere = end_stream.and_then(|stream| Some((here.pop()?, stream)));
    Ok(Described { here, elsewhere })
}

/// A clash is blamed on the name of the field that makes the port, or else on the source's.
fn claim_names(
    source: &Source,
    table: &Table,
    name_value: Value,
    names: &mut Names,
) -> Result<(), Fault> {
    let name = &source.name;
    for event in source.events.iter().filter(|event| event.name != *name) {
        let owner = format!("an event of `{name}`");
        names.sources.claim(&event.name, owner, name_value)?;
    }
    let listed = field::names(&table.list(match source.kind {
        SourceKind::SpanBegin(_) => "begin_fields",
        SourceKind::SpanEnd(_) => "end_fields",
        _ => "fields",
    }))?;
    // The listed fields follow the port that fires the event, and a span's tag.
    let mut namers = vec![name_value; 1 + source.events[0].fields.len() - listed.len()];
    namers.extend(listed);
    for (index, port) in ports::of_source(source).iter().enumerate() {
        let namer = namers.get(index).copied().unwrap_or(name_value);
        let owner = format!("a port of `{name}`");
        names.verilog.claim_identifier(&port.name, owner, namer)?;
    }
    Ok(())
}

type Parts = (SourceKind, Vec<Event>);

fn event(name: &str, table: &Table) -> Result<Parts, Fault> {
    let mut event = Event::new(name, Vec::new());
    field::append(&mut event, &table.list("fields"), 0)?;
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
