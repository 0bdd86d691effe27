//! `[[stream.handshake]]`: the beats and stalls of a valid/ready pair, and an event when it hangs.

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources, periodic_cell, sampled};
use crate::description::{Cadence, Event, Field, Net, Source};
use crate::read::error::Fault;
use crate::read::toml_value::Table;

pub(super) const KIND: Definition = Definition {
    table: "handshake",
    keys: &["period", "timeout"],
    read,
};

/// The width of `longest_stall`.
const STALL_BITS: u32 = 32;
const LONGEST_STALL: u64 = (1 << STALL_BITS) - 1;

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let mut sample = Event::new(name, Vec::new()).at(sampled(table, place)?);
    let period_cycles = sample.period_cycles().expect("a sample has a period");
    let timeout_cycles = match table.get("timeout") {
        None => period_cycles.min(LONGEST_STALL),
        Some(value) => match value.cycles(place.clock_hz)? {
            cycles @ ..=LONGEST_STALL => cycles,
            _ => {
                let cause = format!("a timeout has at most {LONGEST_STALL} cycles");
                return Err(value.fault(cause, "choose a shorter one"));
            }
        },
    };
    let longest_set = if place.control { u32::MAX.into() } else { 0 };
    let count_bits = period_cycles.max(longest_set).ilog2() + 1;
    sample.fields = vec![
        Field::unsigned("beats", count_bits),
        Field::unsigned("stalls", count_bits),
        Field::unsigned("longest_stall", STALL_BITS),
    ];
    let stuck = Event::new(format!("{name}_stuck"), Vec::new());
    let stuck = stuck.at(Cadence::Spaced {
        cycles: timeout_cycles,
    });
    let mut source = Source::new(name, Kind::Handshake, vec![sample, stuck]);
    let cell = periodic_cell(&source, "handshake", 120 + 2 * count_bits)
        .parameter("COUNT_BITS", count_bits)
        .parameter("TIMEOUT", format_args!("32'd{timeout_cycles}"))
        .pin("valid", source.input(format!("{name}_valid"), 1))
        .pin("ready", source.input(format!("{name}_ready"), 1))
        .pin("accepting", Net::Accepting)
        .pin("stuck", Net::Fired(1));
    source.cells.push(cell);
    Ok(source.into())
}
