//! The keys at the top of a description.

use super::error::Fault;
use super::names::{self, Names};
use super::toml_value::{self, Table};
use super::{limits, link, status, stream, trigger};
use crate::description::Description;
use crate::units;

pub(super) const MAX_BYTES: usize = 1 << 20;
const KEYS: [&str; 8] = [
    "name", "clock", "flush", "announce", "control", "link", "trigger", "stream",
];

pub(super) fn read(text: &str) -> Result<Description, Fault> {
    if text.len() > MAX_BYTES {
        let cause = "a description has at most 1 MiB of text";
        return Err(Fault::new(None, cause, "check that this is the right file"));
    }
    let document = toml_value::parse(text)?;
    let root = Table::new(document.get_ref(), None, &KEYS)?;
    let mut description = describe(&root, true)?;
    if let Err(fault) = limits::check_packets(&description, &root) {
        // Spans go without their counts if the packets have room for all but those.
        description = describe(&root, false)?;
        limits::check_packets(&description, &root).or(Err(fault))?;
    }
    limits::check_load(&description, &root)?;
    Ok(description)
}

fn describe(root: &Table, counts_spans: bool) -> Result<Description, Fault> {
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
    let (link, packet) = link::read(root, clock_hz, control)?;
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
        packet,
        control,
        trigger: trigger.transpose()?,
        streams: Vec::new(),
    };
    let mut names = Names::new(&description);
    let owner = "the name of the top module".into();
    names
        .verilog
        .claim_identifier(&description.name, owner, name)?;
    description.streams = stream::read_all(root, &description, counts_spans, &mut names)?;
    if let Some((trigger, table)) = description.trigger.as_mut().zip(trigger_table) {
        trigger.conditions = trigger::conditions(&table, &description.streams)?;
    }
    description.streams.extend(status::stream(&description));
    Ok(description)
}
