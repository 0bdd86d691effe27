//! What defines a kind of source, and the parts that several kinds share.

use crate::description::{Cadence, Cell, Net, Port, Source, Stream};
use crate::read::error::Fault;
use crate::read::toml_value::{Table, Value};

pub(in crate::read) struct Definition {
    /// Its table is `[[stream.<table>]]`.
    pub table: &'static str,
    /// Besides `name`.
    pub keys: &'static [&'static str],
    /// Reads the table of the source of that name.
    pub read: for<'a> fn(&str, &Table<'a>, &Place) -> Result<Sources<'a>, Fault>,
}

/// Where a table stands.
pub(in crate::read) struct Place<'a> {
    pub stream: &'a Stream,
    /// All of them, as yet without their sources.
    pub streams: &'a [Stream],
    pub clock_hz: u64,
    /// Whether the host may set periods.
    pub control: bool,
    /// Whether the packets have room for the counts of spans.
    pub counts_spans: bool,
}

/// What one table describes.
pub(in crate::read) struct Sources<'a> {
    pub here: Vec<Source>,
    pub elsewhere: Option<Visitor<'a>>,
}

/// A source that comes after those of a stream which its table names.
pub(in crate::read) struct Visitor<'a> {
    pub source: Source,
    pub stream: usize,
    pub named_by: Value<'a>,
}

impl From<Source> for Sources<'_> {
    fn from(source: Source) -> Self {
        Self {
            here: vec![source],
            elsewhere: None,
        }
    }
}

/// The cadence that the table's `period` gives.
pub(super) fn sampled(table: &Table, place: &Place) -> Result<Cadence, Fault> {
    let value = table.require("period", "period = \"1ms\"")?;
    let period = value.cycles(place.clock_hz)?;
    Ok(Cadence::Sample { period })
}

/// The cell that makes the source's first event at the ticks of its period.
pub(super) fn periodic_cell(source: &Source, module: &'static str, luts: u32) -> Cell {
    let payload = Net::Payload {
        event: 0,
        low: 0,
        bits: source.events[0].payload_bits(),
    };
    Cell::new(module, format!("{}_source", source.name), luts)
        .pin("tick", Net::Tick)
        .pin("fired", Net::Fired(0))
        .pin("payload", payload)
}

/// Adds the port `valid`, which fires the event `index`, and a port for each field that it has so far.
pub(super) fn add_ported_event(source: &mut Source, index: usize, valid: &str) {
    let valid_net = source.input(valid, 1);
    let event = &source.events[index];
    let (mut fields, mut end) = (Vec::new(), 0);
    for (offset, field) in event.layout() {
        let name = format!("{}_{}", event.name, field.name);
        fields.extend([Net::Zeros(offset - end), Net::Port(name.clone())]);
        end = offset + field.bits;
        source.ports.push(Port {
            read_when: Some(valid.to_owned()),
            ..Port::input(name, field.bits)
        });
    }
    // Verilog has no empty vector, so one bit stands in for it.
    let bits = event.payload_bits();
    fields.push(Net::Zeros(bits.max(1) - end));
    let payload = match bits {
        0 => Net::Unused(1),
        _ => Net::Payload {
            event: index,
            low: 0,
            bits,
        },
    };
    let cell = Cell::new("event", format!("{}_source", event.name), 2)
        .parameter("BITS", bits.max(1))
        .pin("valid", valid_net)
        .pin("fields", Net::joined(fields))
        .pin("fired", Net::Fired(index))
        .pin("payload", payload);
    source.cells.push(cell);
    source.events[index].rests_at_zero = true;
}
