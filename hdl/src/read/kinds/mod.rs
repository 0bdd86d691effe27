//! The kinds of source. Each has one module, which says all that is particular to it: its keys,
//! ports, events, library modules and area. To add a kind, write such a module and its Verilog, and
//! list it in [`KINDS`]. `kind`, `timing` and `measured` have the parts that several share, and `lanes`
//! a part of `wave`.

mod bus;
mod counter;
mod event;
mod gauge;
mod handshake;
mod kind;
mod lanes;
mod mailbox;
mod measured;
pub(super) mod span;
mod state;
mod timing;
mod wave;

pub(super) use kind::Place;

use super::error::Fault;
use super::names::{self, Names};
use super::toml_value::Value;
use crate::description::{Source, identifier};
use kind::{Definition, Sources};

const KINDS: [Definition; 9] = [
    event::KIND,
    counter::KIND,
    gauge::KIND,
    state::KIND,
    span::KIND,
    handshake::KIND,
    bus::KIND,
    mailbox::KIND,
    wave::KIND,
];

/// The keys under which a stream may hold sources.
pub(super) fn table_names() -> [&'static str; KINDS.len()] {
    KINDS.map(|kind| kind.table)
}

/// The tables of a stream's sources, in the order of the text.
pub(super) fn tables_in<'a>(stream: &Value<'a>) -> Vec<Value<'a>> {
    stream.lists(&table_names())
}

/// Reads one of those, and claims the names of its events and ports.
pub(super) fn read<'a>(
    value: Value<'a>,
    place: &Place,
    names: &mut Names,
) -> Result<Sources<'a>, Fault> {
    let kind = KINDS.iter().find(|kind| kind.table == value.key);
    let kind = kind.expect("only the kinds' tables are listed");
    let table = value.table(&[&["name", "connect"], kind.keys].concat())?;
    let name_value = table.require("name", "name = \"my_source\"")?;
    let name = names::read(name_value)?;
    let owner = "the name of a source".to_owned();
    names.sources.claim(name, owner, name_value)?;

    let sources = (kind.read)(name, &table, place)?;
    let listed = value.lists(kind.keys);
    let field_names = Vec::from_iter(listed.iter().filter_map(|field| field.get("name")));
    let visitors = sources.elsewhere.iter().map(|visitor| &visitor.source);
    for source in sources.here.iter().chain(visitors) {
        claim_names(source, name_value, &field_names, names)?;
    }
    Ok(sources)
}

/// A clash is blamed on the last field that could have made the port, or else on the source's name.
fn claim_names(
    source: &Source,
    name_value: Value,
    field_names: &[Value],
    names: &mut Names,
) -> Result<(), Fault> {
    let name = &source.name;
    let events = source.events.iter().chain(&source.carried);
    for event in events.filter(|event| event.name != *name) {
        let owner = format!("an event of `{name}`");
        names
            .sources
            .claim(&identifier(&event.name), owner, name_value)?;
    }
    for span in &source.spans {
        let owner = format!("a span of `{name}`");
        names.sources.claim(span, owner, name_value)?;
    }
    for port in &source.ports {
        let makes_it = |field: &&Value| {
            let stem = field.text().ok().and_then(|it| port.name.strip_suffix(it));
            stem.is_some_and(|stem| stem.ends_with('_'))
        };
        let namer = field_names.iter().rfind(makes_it).unwrap_or(&name_value);
        let owner = format!("a port of `{name}`");
        names.verilog.claim_identifier(&port.name, owner, *namer)?;
    }
    Ok(())
}
