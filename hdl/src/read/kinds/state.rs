//! `[[stream.state]]`: a value, whenever it changes.

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources, periodic_cell};
use crate::description::{Cadence, Event, Net, Source};
use crate::read::error::Fault;
use crate::read::field;
use crate::read::toml_value::Table;

pub(super) const KIND: Definition = Definition {
    table: "state",
    keys: &["type", "base", "labels", "period"],
    read,
};

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let period = match table.get("period") {
        Some(value) => value.cycles(place.clock_hz)?,
        None => place.clock_hz,
    };
    let value = field::read_for("value", table, place.lone_signal()?)?;
    let (bits, wire_bits) = (value.bits, value.wire_bits());
    let change = Event::new(name, vec![value]).at(Cadence::Restated { period });
    let mut source = Source::new(name, Kind::State, vec![change]);
    let value = Net::joined([source.input(name, bits), Net::Zeros(wire_bits - bits)]);
    let cell = periodic_cell(&source, "state", 2 + 3 * bits / 4)
        .parameter("BITS", wire_bits)
        .pin("value", value)
        .pin("restate", Net::Restate);
    source.cells.push(cell);
    source.ported.push((0, vec![name.to_owned()]));
    Ok(source.into())
}
