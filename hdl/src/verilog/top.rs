//! The top module, which only wires library modules together:
//!
//! ```text
//! sources -> stream -+-> arbiter -> narrow -> crc -+-> arbiter -> widen -> link
//! sources -> stream -+            ROM -> announcer -+
//! ```
//!
//! A stage that the description does not need is left out.

use uuid::Uuid;

use super::module::{self, Body, Instance, concatenation, range};
use super::rom::Rom;
use crate::description::{Description, Link, Source, SourceKind, Stream};
use crate::{ft245, ports, sizing};

/// A parameter that lets a test start a count just short of its wrap.
pub struct TestParameter {
    pub name: &'static str,
    bits: u32,
    meaning: &'static str,
}

pub const TEST_PARAMETERS: [TestParameter; 4] = [
    TestParameter {
        name: "CYCLE_AT_RESET",
        bits: 64,
        meaning: "the number of the first cycle; a multiple of 16",
    },
    TestParameter {
        name: "SEQUENCE_AT_RESET",
        bits: 32,
        meaning: "each stream's first `packet_seq_num`",
    },
    TestParameter {
        name: "DISCARDED_AT_RESET",
        bits: 64,
        meaning: "each stream's first `events_discarded`",
    },
    TestParameter {
        name: "TOTAL_AT_RESET",
        bits: 64,
        meaning: "what each counter starts from",
    },
];

/// The outputs of `hwtrace_timebase`, which every stream takes, and their widths.
const TIMEBASE: [(&str, u32); 9] = [
    ("stamp", 27),
    ("window_end", 1),
    ("settle", 1),
    ("step", 4),
    ("started", 1),
    ("time_slice", 16),
    ("flush_tick", 1),
    ("idle_tick", 1),
    ("age_tick", 1),
];

/// The width at which packets get their trailer and meet the metadata.
pub fn beat_bits(link: Link) -> u32 {
    match link {
        Link::Uart { .. } | Link::Ft245Sync | Link::Ft245Async => 8,
        Link::Axis { width_bits } => width_bits.min(32),
    }
}

pub fn text(description: &Description, uuid: Uuid, rom: Option<&Rom>) -> String {
    let ports = ports::all(description).into_iter().map(|port| port.name);
    let mut body = Body::new(ports.chain([description.name.clone()]));
    let uuid_name = body.name("UUID");
    let digits = uuid.to_string().replace('-', "_");
    body.line(format_args!(
        "localparam [127:0] {uuid_name} = 128'h{digits};"
    ));

    let timebase = timebase(&mut body, description);
    let streams = (0..).zip(&description.streams);
    let streams = streams.map(|(id, each)| stream(&mut body, id, each, &uuid_name, &timebase));
    let streams: Vec<Pipe> = streams.collect();
    let mut packets = checked_packets(&mut body, streams, beat_bits(description.link));
    if let Some((rom, period_cycles)) = rom.zip(description.announce_cycles) {
        let metadata = announcer(&mut body, rom, period_cycles);
        packets = merge(&mut body, "packets", vec![metadata, packets]);
    } else if matches!(description.link, Link::Axis { .. }) {
        let skid = Instance::library("skid", "link_stage").parameter("WIDTH", packets.bits);
        packets = stage(&mut body, skid, &packets, "packets", packets.bits);
    }
    link(&mut body, description, &packets);

    if !description.sources().any(|s| s.kind != SourceKind::Event) {
        let name = body.name("unused_without_counters");
        body.line(format_args!("wire {name} = |TOTAL_AT_RESET;"));
    }
    let comment = format!(
        "An hwtrace emitter for a clock of {} Hz. The file `metadata` says what its\n\
         packets mean. To change it, edit its description and run `hwtrace gen` again.",
        description.clock_hz
    );
    module::file(&comment, &(header(description) + &body.text))
}

fn header(description: &Description) -> String {
    let parameters = TEST_PARAMETERS.map(|parameter| {
        let (name, range) = (parameter.name, range(parameter.bits));
        let meaning = parameter.meaning;
        format!("    // For tests: {meaning}.\n    parameter {range}{name} = 0")
    });
    let ports = ports::all(description).into_iter().map(|port| {
        let (direction, range) = (port.direction, range(port.bits));
        format!("    {direction:6} wire {range:7}{}", port.name)
    });
    format!(
        "module {} #(\n{}\n) (\n{}\n);\n",
        description.name,
        parameters.join(",\n"),
        ports.collect::<Vec<_>>().join(",\n")
    )
}

fn timebase(body: &mut Body, description: &Description) -> Vec<(&'static str, String)> {
    body.heading("The time.");
    let nets = TIMEBASE.map(|(port, bits)| (port, body.wire(port, bits)));
    body.add(
        Instance::library("timebase", "timebase")
            .parameter("FLUSH_LOG2", sizing::flush_log2(description))
            .parameter("IDLE_LOG2", sizing::idle_log2(description))
            .parameter("CYCLE_AT_RESET", "CYCLE_AT_RESET")
            .ports(&nets),
    );
    nets.into()
}

/// Adds a source, and returns its `fired` net and, if it has fields, its `payload` net.
fn source(body: &mut Body, source: &Source) -> (String, Option<String>) {
    let (name, bits) = (&source.name, source.payload_bits());
    let port = |suffix: &str| ports::name(name, suffix);
    body.heading(format_args!("The source `{name}`."));
    let fired = body.wire(format!("{name}_fired"), 1);
    let payload = match bits {
        0 => body.wire(format!("{name}_unused"), 1),
        _ => body.wire(format!("{name}_payload"), bits),
    };
    let instance = |kind| Instance::library(kind, format!("{name}_source"));
    let instance = match source.kind {
        SourceKind::Event => {
            let fields = source.fields.iter().map(|field| port(&field.name));
            instance("event")
                .parameter("BITS", bits.max(1))
                .port("valid", port(ports::VALID))
                .port("fields", concatenation_or_zero(fields.collect()))
        }
        SourceKind::Counter {
            step_bits,
            period_cycles,
        } => instance("counter")
            .parameter("STEP_BITS", step_bits)
            .parameter("PERIOD", format_args!("64'd{period_cycles}"))
            .parameter("TOTAL_AT_RESET", "TOTAL_AT_RESET")
            .port("add", port(ports::ADD)),
    };
    body.add(instance.port("fired", &fired).port("payload", &payload));
    (fired, (bits > 0).then_some(payload))
}

/// Verilog has no empty vector, so one bit stands in for it.
fn concatenation_or_zero(parts: Vec<String>) -> String {
    if parts.is_empty() {
        return "1'b0".into();
    }
    concatenation(parts.iter())
}

fn stream(
    body: &mut Body,
    id: u32,
    stream: &Stream,
    uuid: &str,
    timebase: &[(&str, String)],
) -> Pipe {
    let sources = stream.sources.iter().map(|each| source(body, each));
    let (fired, payloads): (Vec<_>, Vec<_>) = sources.unzip();
    let payloads = payloads.into_iter().flatten().collect();
    let widths = || stream.sources.iter().map(Source::payload_bits);
    let buffer = sizing::Buffer::of(stream);

    body.heading(format_args!("The stream `{}`.", stream.name));
    let out = Pipe::declare(body, &format!("{}_words", stream.name), 32);
    let payload_bits = concatenation(widths().map(|bits| format!("16'd{bits}")));
    body.add(
        Instance::library("stream", format!("{}_stream", stream.name))
            .parameter("UUID", uuid)
            .parameter("STREAM_ID", id)
            .parameter("SOURCES", fired.len())
            .parameter("PAYLOAD_BITS", payload_bits)
            .parameter("PAYLOADS_WIDTH", widths().sum::<u32>().max(1))
            .parameter("ROWS_LOG2", buffer.rows_log2)
            .parameter("MARKS_LOG2", buffer.marks_log2)
            .parameter("PACKET_WORDS_LOG2", buffer.packet_words_log2)
            .parameter("SEQUENCE_AT_RESET", "SEQUENCE_AT_RESET")
            .parameter("DISCARDED_AT_RESET", "DISCARDED_AT_RESET")
            .ports(timebase)
            .port("fired", concatenation(fired.iter()))
            .port("payloads", concatenation_or_zero(payloads))
            .ports(&out.as_ports("out")),
    );
    out
}

fn checked_packets(body: &mut Body, streams: Vec<Pipe>, bits: u32) -> Pipe {
    body.heading("Whole packets, each with its CRC.");
    let mut pipe = merge(body, "words", streams);
    if bits == 8 {
        let narrow = Instance::library("narrow", "narrow");
        pipe = stage(body, narrow, &pipe, "bytes", bits);
    }
    let crc = Instance::library("crc", "trailer").parameter("WIDTH", bits);
    stage(body, crc, &pipe, "checked", bits)
}

fn announcer(body: &mut Body, rom: &Rom, period_cycles: u64) -> Pipe {
    body.heading("The metadata, between packets.");
    let read = body.wire("rom_read", 1);
    let address = body.wire("rom_address", rom.address_bits());
    let data = body.wire("rom_data", rom.width_bits);
    let out = Pipe::declare(body, "metadata", rom.width_bits);
    body.add(
        Instance::new(&rom.module, "rom")
            .port("read", &read)
            .port("address", &address)
            .port("data", &data),
    );
    body.add(
        Instance::library("announcer", "announcer")
            .parameter("WIDTH", rom.width_bits)
            .parameter("BEATS", rom.beats())
            .parameter("PERIOD", format_args!("64'd{period_cycles}"))
            .port("rom_read", read)
            .port("rom_address", address)
            .port("rom_data", data)
            .ports(&out.as_ports("out")),
    );
    out
}

fn link(body: &mut Body, description: &Description, packets: &Pipe) {
    body.heading("The link.");
    let [valid, ready, data, last] = &packets.nets;
    let mut send_bytes = |instance: Instance, pins: &[(String, String)]| {
        let unused = body.name("unused_last");
        body.line(format_args!("wire {unused} = {last};"));
        body.add(instance.ports(&packets.as_ports("in")[..3]).ports(pins));
    };
    let pins = ports::of_link(description.link).into_iter();
    let pins: Vec<_> = pins.map(|pin| (pin.name.clone(), pin.name)).collect();
    match description.link {
        Link::Uart { bit_cycles, .. } => {
            let uart = Instance::library("uart_tx", "uart")
                .parameter("BIT_CYCLES", format_args!("64'd{bit_cycles}"));
            send_bytes(uart, &[("tx".into(), "uart_tx".into())]);
        }
        Link::Ft245Sync => send_bytes(bridge("ft245_sync", ft245::CLOCK_HZ), &pins),
        Link::Ft245Async => {
            let write = ft245::Write::at(description.clock_hz);
            let bridge = bridge("ft245_async", description.clock_hz)
                .parameter("SETUP_CYCLES", write.setup_cycles)
                .parameter("STROBE_CYCLES", write.strobe_cycles)
                .parameter("RECOVERY_CYCLES", write.recovery_cycles);
            send_bytes(bridge, &pins);
        }
        Link::Axis { width_bits: 64 } => {
            let signals = ["valid", "ready", "data", "keep", "last"];
            let outputs = signals.map(|s| (format!("out_{s}"), format!("m_axis_t{s}")));
            let widen = Instance::library("widen", "widen");
            body.add(widen.ports(&packets.as_ports("in")).ports(&outputs));
        }
        Link::Axis { .. } => {
            body.line(format_args!("assign m_axis_tdata = {data};"));
            body.line(format_args!("assign m_axis_tvalid = {valid};"));
            body.line(format_args!("assign m_axis_tlast = {last};"));
            body.line(format_args!("assign {ready} = m_axis_tready;"));
        }
    }
}

/// One of the FT245 links, whose pins move with a clock of `clock_hz`.
fn bridge(kind: &str, clock_hz: u64) -> Instance {
    let siwu = ft245::Siwu::at(clock_hz);
    Instance::library(kind, "bridge")
        .parameter("QUIET_CYCLES", siwu.quiet_cycles)
        .parameter("PULSE_CYCLES", siwu.pulse_cycles)
}

/// The nets by which one stage hands packets to the next.
struct Pipe {
    /// One for each of [`Pipe::SIGNALS`].
    nets: [String; 4],
    bits: u32,
}

impl Pipe {
    const SIGNALS: [&str; 4] = ["valid", "ready", "data", "last"];

    fn declare(body: &mut Body, name: &str, bits: u32) -> Self {
        let nets = Self::SIGNALS.map(|signal| body.name(format!("{name}_{signal}")));
        let [valid, ready, data, last] = &nets;
        body.line(format_args!("wire {valid}, {ready}, {last};"));
        body.line(format_args!("wire {}{data};", range(bits)));
        Self { nets, bits }
    }

    /// Connections to the ports whose names begin with `side`.
    fn as_ports(&self, side: &str) -> [(String, String); 4] {
        std::array::from_fn(|i| (format!("{side}_{}", Self::SIGNALS[i]), self.nets[i].clone()))
    }
}

/// Puts `instance` after `input`, and returns its output.
fn stage(body: &mut Body, instance: Instance, input: &Pipe, output: &str, bits: u32) -> Pipe {
    let output = Pipe::declare(body, output, bits);
    let instance = instance.ports(&input.as_ports("in"));
    body.add(instance.ports(&output.as_ports("out")));
    output
}

/// Joins pipes of one width. The first has the first turn after reset.
fn merge(body: &mut Body, output: &str, mut inputs: Vec<Pipe>) -> Pipe {
    if inputs.len() == 1 {
        return inputs.remove(0);
    }
    let all = Pipe {
        nets: std::array::from_fn(|i| concatenation(inputs.iter().map(|pipe| &pipe.nets[i]))),
        bits: inputs[0].bits,
    };
    let arbiter = Instance::library("arbiter", format!("{output}_arbiter"))
        .parameter("INPUTS", inputs.len())
        .parameter("WIDTH", all.bits);
    stage(body, arbiter, &all, output, all.bits)
}
