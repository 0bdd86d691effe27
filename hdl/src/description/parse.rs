//! The keys of a description, and what each may hold.

use super::error::{Fault, suggest};
use super::names::{self, Namespace};
use super::toml_value::{self, Table, Value};
use super::{Description, Field, Link, Source, SourceKind, Stream};
use crate::units;
use crate::{ports, verilog};

const DEFAULT_BUFFER_BYTES: u64 = 4096;
const MAX_STREAMS: usize = 64;
/// What a type 1 event header serves.
const MAX_SOURCES: usize = 30;
const MAX_PAYLOAD_BITS: u32 = 2048;
/// Half of what an 8N1 receiver bears; the other half is the receiver's own.
const MAX_BAUD_ERROR: f64 = 0.02;
const COMMON_BAUDS: [u64; 15] = [
    12_000_000, 6_000_000, 4_000_000, 3_000_000, 2_000_000, 1_500_000, 1_000_000, 921_600, 500_000,
    460_800, 230_400, 115_200, 57_600, 19_200, 9_600,
];

pub(super) fn description(text: &str) -> Result<Description, Fault> {
    if text.len() > Description::MAX_BYTES {
        let cause = "a description has at most 1 MiB of text";
        return Err(Fault::new(None, cause, "check that this is the right file"));
    }
    let document = toml_value::parse(text)?;
    let keys = [
        "name", "clock", "flush", "announce", "control", "link", "stream",
    ];
    let root = Table::new(document.get_ref(), None, &keys)?;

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
    if let Some(value) = root.get("control").filter(|v| v.flag() != Some(false)) {
        let cause = "this version has no control channel";
        return Err(value.fault(cause, "write control = false, or leave it out"));
    }
    let example = "a [link] table with type = \"uart\" and baud = 3000000";
    let link = link(root.require("link", example)?, clock_hz)?;

    let mut reader = Reader::new(clock_hz, link);
    Ok(Description {
        name: reader.module_name(name)?,
        clock_hz,
        flush_cycles,
        announce_cycles,
        link,
        streams: reader.streams(&root)?,
    })
}

fn link(value: Value, clock_hz: u64) -> Result<Link, Fault> {
    let any_link = value.table(&["type", "baud", "width"])?;
    let kind = any_link.require("type", "type = \"uart\" or type = \"axis\"")?;
    match kind.word().as_str() {
        "uart" => {
            let table = value.table(&["type", "baud"])?;
            uart(table.require("baud", "baud = 3000000")?, clock_hz)
        }
        "axis" => axis(value.table(&["type", "width"])?.get("width")),
        "ft245-sync" => value.table(&["type"]).and(Ok(Link::Ft245Sync)),
        "ft245-async" => value.table(&["type"]).and(Ok(Link::Ft245Async)),
        other => Err(kind.fault(
            format!("unknown link type `{other}`"),
            suggest(other, &["uart", "axis", "ft245-sync", "ft245-async"]),
        )),
    }
}

fn axis(width: Option<Value>) -> Result<Link, Fault> {
    let Some(width) = width else {
        return Ok(Link::Axis { width_bits: 8 });
    };
    match width.word().parse() {
        Ok(width_bits @ (8 | 32 | 64)) => Ok(Link::Axis { width_bits }),
        _ => Err(width.fault("`axis` has no such width", "write 8, 32 or 64")),
    }
}

fn uart(value: Value, clock_hz: u64) -> Result<Link, Fault> {
    let bit_cycles = |baud: u64| ((clock_hz + baud / 2) / baud).max(1);
    let error = |baud: u64| (clock_hz as f64 / (bit_cycles(baud) * baud) as f64 - 1.0).abs();
    let baud = value.quantity(units::baud)?;
    if error(baud) <= MAX_BAUD_ERROR {
        let bit_cycles = bit_cycles(baud);
        return Ok(Link::Uart { baud, bit_cycles });
    }
    let reachable = COMMON_BAUDS
        .into_iter()
        .filter(|&common| error(common) <= MAX_BAUD_ERROR)
        .min_by_key(|common| common.abs_diff(baud));
    Err(value.fault(
        format!(
            "a clock of {clock_hz} Hz cannot reach {baud} baud: the nearest rate is {:.1}% off, \
             and {}% is the limit",
            100.0 * error(baud),
            100.0 * MAX_BAUD_ERROR,
        ),
        format!(
            "try baud = {}",
            reachable.unwrap_or(clock_hz / bit_cycles(baud))
        ),
    ))
}

/// Reads the parts that have names, and sees that none collide.
struct Reader {
    clock_hz: u64,
    identifiers: Namespace,
    stream_names: Namespace,
    source_names: Namespace,
}

impl Reader {
    fn new(clock_hz: u64, link: Link) -> Self {
        let mut identifiers = Namespace::default();
        for port in ports::clock_and_reset().iter().chain(&ports::of_link(link)) {
            identifiers.reserve(&port.name, "one of the emitter's own ports");
        }
        for parameter in verilog::TEST_PARAMETERS {
            identifiers.reserve(parameter.name, "one of the emitter's parameters");
        }
        Self {
            clock_hz,
            identifiers,
            stream_names: Namespace::default(),
            source_names: Namespace::default(),
        }
    }

    fn module_name(&mut self, value: Value) -> Result<String, Fault> {
        let name = names::read(value)?;
        if verilog::is_library_module(name) {
            return Err(names::taken(name, "one of hwtrace's own modules", value));
        }
        let owner = "the name of the top module".into();
        self.identifiers.claim_identifier(name, owner, value)?;
        Ok(name.to_owned())
    }

    fn streams(&mut self, root: &Table) -> Result<Vec<Stream>, Fault> {
        let streams = root.list("stream");
        if streams.is_empty() {
            let help = "add a [[stream]] table with a name, and a [[stream.event]] under it";
            return Err(root.fault("there is no stream", help));
        }
        if let Some(extra) = streams.get(MAX_STREAMS) {
            let cause = format!("an emitter has at most {MAX_STREAMS} streams");
            return Err(extra.fault(cause, "let some sources share a stream"));
        }
        streams.iter().map(|&value| self.stream(value)).collect()
    }

    fn stream(&mut self, value: Value) -> Result<Stream, Fault> {
        let table = value.table(&["name", "buffer", "event", "counter"])?;
        let name_value = table.require("name", "name = \"my_stream\"")?;
        let name = names::read(name_value)?;
        let owner = "the name of a stream".into();
        self.stream_names.claim(name, owner, name_value)?;
        let buffer_bytes = table
            .get("buffer")
            .map(|value| value.quantity(|text| units::bytes(text, 16 << 20)))
            .transpose()?;

        let mut sources = [table.list("event"), table.list("counter")].concat();
        sources.sort_by_key(Value::offset);
        if sources.is_empty() {
            let help = "add a [[stream.event]] or a [[stream.counter]] under it";
            return Err(table.fault(format!("stream `{name}` has no source"), help));
        }
        if let Some(extra) = sources.get(MAX_SOURCES) {
            let cause = format!("a stream has at most {MAX_SOURCES} sources");
            return Err(extra.fault(cause, "begin another [[stream]] before this one"));
        }
        let sources = sources.iter().map(|&value| match value.key {
            "event" => self.event(value),
            _ => self.counter(value),
        });
        Ok(Stream {
            name: name.to_owned(),
            buffer_bytes: buffer_bytes.unwrap_or(DEFAULT_BUFFER_BYTES),
            sources: sources.collect::<Result<_, _>>()?,
        })
    }

    /// Claims a source's name, and its port that ends in `suffix`.
    fn source_name(&mut self, table: &Table, suffix: &str) -> Result<String, Fault> {
        let value = table.require("name", "name = \"my_source\"")?;
        let name = names::read(value)?;
        let owner = "the name of a source".into();
        self.source_names.claim(name, owner, value)?;
        self.claim_port(name, suffix, value)?;
        Ok(name.to_owned())
    }

    fn claim_port(&mut self, source: &str, suffix: &str, value: Value) -> Result<(), Fault> {
        let owner = format!("a port of `{source}`");
        self.identifiers
            .claim_identifier(&ports::name(source, suffix), owner, value)
    }

    fn event(&mut self, value: Value) -> Result<Source, Fault> {
        let table = value.table(&["name", "fields"])?;
        let mut event = Source {
            name: self.source_name(&table, ports::VALID)?,
            kind: SourceKind::Event,
            fields: Vec::new(),
        };
        for value in table.list("fields") {
            event.fields.push(self.field(&event.name, value)?);
            if event.payload_bits() > MAX_PAYLOAD_BITS {
                let cause = format!("an event has at most {MAX_PAYLOAD_BITS} bits of fields");
                return Err(value.fault(cause, "move the rest to a second event"));
            }
        }
        Ok(event)
    }

    fn field(&mut self, event: &str, value: Value) -> Result<Field, Fault> {
        let table = value.table(&["name", "type", "labels"])?;
        let name_value = table.require("name", "name = \"my_field\"")?;
        let name = names::read(name_value)?;
        self.claim_port(event, name, name_value)?;
        let (signed, bits) = integer_type(table.require("type", "type = \"u8\"")?)?;
        Ok(Field {
            name: name.to_owned(),
            bits,
            signed,
            labels: labels(&table.list("labels"), bits - u32::from(signed))?,
        })
    }

    fn counter(&mut self, value: Value) -> Result<Source, Fault> {
        let table = value.table(&["name", "step", "period"])?;
        let name = self.source_name(&table, ports::ADD)?;
        let step = table.require("step", "step = \"u1\", the type of what one cycle may add")?;
        let (signed, step_bits) = integer_type(step)?;
        if signed {
            let help = format!("write \"u{step_bits}\"");
            return Err(step.fault("a counter only counts up", help));
        }
        let period = table.require("period", "period = \"1ms\"")?;
        let period_cycles = period.cycles(self.clock_hz)?;
        Ok(Source {
            name,
            kind: SourceKind::Counter {
                step_bits,
                period_cycles,
            },
            fields: vec![Field {
                name: "total".into(),
                bits: 64,
                signed: false,
                labels: Vec::new(),
            }],
        })
    }
}

/// Whether the type is signed, and its width.
fn integer_type(value: Value) -> Result<(bool, u32), Fault> {
    let word = value.word();
    let digits = word.trim_matches(|c: char| !c.is_ascii_digit());
    let signed = word.starts_with(['i', 's']);
    let bits = digits.parse().unwrap_or(1).clamp(1, 64);
    let nearest = format!("{}{bits}", if signed { 'i' } else { 'u' });
    if word == nearest {
        return Ok((signed, bits));
    }
    Err(value.fault(
        format!("unknown type `{word}`"),
        format!("the types are u1 to u64 and i1 to i64; did you mean \"{nearest}\"?"),
    ))
}

fn labels(values: &[Value], value_bits: u32) -> Result<Vec<String>, Fault> {
    let room = 2_usize.saturating_pow(value_bits);
    if let Some(extra) = values.get(room) {
        let cause = format!("this label is for {room}, which the field cannot hold");
        return Err(extra.fault(cause, "widen the field's type"));
    }
    let label = |value: &Value| match value.text()? {
        "" => Err(value.fault("a label is empty", "call an unused value \"reserved\"")),
        text if text.contains(char::is_control) => {
            Err(value.fault("a label has a control character", "keep to printable text"))
        }
        text => Ok(text.to_owned()),
    };
    values.iter().map(label).collect()
}
