//! `[[stream.counter]]`: a running sum, sampled once a period.

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources, periodic_cell, sampled};
use crate::description::{Event, Field, Source};
use crate::read::error::Fault;
use crate::read::field;
use crate::read::toml_value::Table;

pub(super) const KIND: Definition = Definition {
    table: "counter",
    keys: &["step", "period"],
    read,
};

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let value = table.require("step", "step = \"u1\", the type of what one cycle may add")?;
    let step = field::one_integer(field::of_type("step", value)?, value)?;
    if step.signed {
        let help = format!("write \"u{}\"", step.bits);
        return Err(value.fault("a counter only counts up", help));
    }
    let sample = Event::new(name, vec![Field::unsigned("total", 64)]);
    let mut source = Source::new(name, Kind::Counter, vec![sample.at(sampled(table, place)?)]);
    let cell = periodic_cell(&source, "counter", 85)
        .parameter("STEP_BITS", step.bits)
        .parameter("TOTAL_AT_RESET", "TOTAL_AT_RESET")
        .pin("add", source.input(format!("{name}_add"), step.bits));
    source.cells.push(cell);
    Ok(source.into())
}
