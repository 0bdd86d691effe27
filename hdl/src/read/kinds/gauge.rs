//! `[[stream.gauge]]`: a level's least, greatest and last value, once a period.

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources, periodic_cell, sampled};
use crate::description::{Event, Net, Source};
use crate::read::error::Fault;
use crate::read::field;
use crate::read::toml_value::Table;

pub(super) const KIND: Definition = Definition {
    table: "gauge",
    keys: &["type", "base", "period"],
    read,
};

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let signal = place.lone_signal()?;
    let type_value = table
        .require("type", "type = \"u8\"")
        .or_else(|fault| table.get("connect").ok_or(fault))?;
    let field = |name| field::one_integer(field::read_for(name, table, signal)?, type_value);
    let fields = vec![field("min")?, field("max")?, field("last")?];
    let (bits, signed) = (fields[0].bits, fields[0].signed);
    let sample = Event::new(name, fields).at(sampled(table, place)?);
    let mut source = Source::new(name, Kind::Gauge, vec![sample]);
    let cell = periodic_cell(&source, "gauge", 4 * bits + 4)
        .parameter("BITS", bits)
        .parameter("SIGNED", u8::from(signed))
        .pin("value", source.input(name, bits))
        .pin("accepting", Net::Accepting);
    source.cells.push(cell);
    Ok(source.into())
}
