//! `[[stream.event]]`: one event, with its fields, for each cycle in which a port is high.

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources, add_ported_event};
use crate::description::{Event, Source};
use crate::read::error::Fault;
use crate::read::field;
use crate::read::toml_value::Table;

pub(super) const KIND: Definition = Definition {
    table: "event",
    keys: &["fields"],
    read,
};

fn read<'a>(name: &str, table: &Table<'a>, _: &Place) -> Result<Sources<'a>, Fault> {
    let mut event = Event::new(name, Vec::new());
    field::append(&mut event, &table.list("fields"), 0)?;
    let mut source = Source::new(name, Kind::Plain, vec![event]);
    add_ported_event(&mut source, 0, &format!("{name}_valid"));
    let ports = source.ports[1..].iter().map(|port| port.name.clone());
    source.ported.push((0, ports.collect()));
    Ok(source.into())
}
