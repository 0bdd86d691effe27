//! What defines a kind of source, and the parts that several kinds share.

use crate::description::{Cadence, Cell, Event, Field, Net, Port, Source, Stream};
use crate::design::{End, Join, Signal, SignalId};
use crate::read::connect::{Connect, Fit};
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
    /// The first address that no earlier source's registers have.
    pub next_register: u32,
    /// Whether the packets have room for the counts of spans.
    pub counts_spans: bool,
    /// Whether measured spans are all sent in full, whatever `slower_than` says.
    pub every_span: bool,
    /// What the table's ports are connected to, if there is a design.
    pub connect: Option<&'a Connect<'a>>,
}

impl Place<'_> {
    /// The design's signal, if the table connects its lone port to just one.
    pub fn lone_signal(&self) -> Result<Option<&Signal>, Fault> {
        self.connect.map_or(Ok(None), Connect::lone_signal)
    }
}

/// What one table describes.
pub(in crate::read) struct Sources<'a> {
    pub here: Vec<Source>,
    pub elsewhere: Option<Visitor<'a>>,
    /// What a port has that `connect` does not name, by its key.
    pub usual: Vec<(String, End)>,
    pub fit: Fit,
}

impl Sources<'_> {
    /// `clocks` are those of the streams.
    pub fn connect(
        &self,
        connect: &Connect,
        clocks: &[Option<SignalId>],
    ) -> Result<Vec<Join>, Fault> {
        let here = self
            .here
            .iter()
            .flat_map(|it| &it.ports)
            .map(|port| (port, connect.clock));
        let there = self
            .elsewhere
            .iter()
            .flat_map(|it| it.source.ports.iter().map(|port| (port, clocks[it.stream])));
        let usual = |key: &str, _: &Port| Some(self.usual.iter().find(|it| it.0 == key)?.1.clone());
        connect.joins_on(
            &self.here[0].name,
            (here.chain(there).collect(), self.fit),
            usual,
        )
    }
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
            usual: Vec::new(),
            fit: Fit::Exact,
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
    Cell::new(module, format!("{}_source", source.name), luts)
        .pin("tick", Net::Tick)
        .pin("fired", Net::Fired(0))
        .pin("payload", source.payload(0))
}

/// Adds the port `valid`, which fires the event `index`, and a port for each field that it has so far.
pub(super) fn add_ported_event(source: &mut Source, index: usize, valid: &str) {
    let valid_net = source.input(valid, 1);
    let Event { name, fields, .. } = source.events[index].clone();
    let port =
        |field: &Field| input_when(source, format!("{name}_{}", field.name), field.bits, valid);
    let nets = fields.iter().map(port).collect();
    fire(source, index, valid_net, nets);
}

/// Adds an input that matters only while the port `valid` is high.
pub(super) fn input_when(source: &mut Source, name: String, bits: u32, valid: &str) -> Net {
    source.ports.push(Port {
        read_when: Some(valid.to_owned()),
        ..Port::input(&name, bits)
    });
    Net::Port(name)
}

/// Fires the event `index` after each cycle in which `valid` is high, with a net for each of its fields.
pub(super) fn fire(source: &mut Source, index: usize, valid: Net, nets: Vec<Net>) {
    let event = &source.events[index];
    let (bits, name) = (event.payload_bits(), format!("{}_source", event.name));
    // Verilog has no empty vector, so one bit stands in for it.
    let (fields, payload) = match bits {
        0 => (Net::LOW, Net::Unused(1)),
        _ => (laid_out(event, nets), source.payload(index)),
    };
    let cell = Cell::new("event", name, 2)
        .parameter("BITS", bits.max(1))
        .pin("valid", valid)
        .pin("fields", fields)
        .pin("fired", Net::Fired(index))
        .pin("payload", payload);
    source.cells.push(cell);
    source.events[index].rests_at_zero = true;
}

/// An event's payload, from a net for each of its fields.
pub(super) fn laid_out(event: &Event, nets: Vec<Net>) -> Net {
    let (mut parts, mut end) = (Vec::new(), 0);
    for ((offset, field), net) in event.layout().zip(nets) {
        parts.extend([Net::Zeros(offset - end), net]);
        end = offset + field.bits;
    }
    parts.push(Net::Zeros(event.payload_bits() - end));
    Net::joined(parts)
}

/// A literal of `values`, each of so many bits, with the first lowest.
pub(super) fn packed(values: impl DoubleEndedIterator<Item = u64>, bits: u32) -> String {
    let values = Vec::from_iter(values.rev().map(|value| format!("{bits}'h{value:x}")));
    format!("{{{}}}", values.join(", "))
}
