//! The top module, which only wires library modules together:
//!
//! ```text
//! sources -> stream -+-> arbiter -> narrow -> pad -> crc -+-> arbiter -> widen -> link
//! sources -> stream -+            ROM -> announcer -> pad -+
//! ```
//!
//! The trigger and the control channel steer the sources and the streams, and are the sources of
//! one more stream. A stage that the description does not need is left out.

use uuid::Uuid;

use super::control::Control;
use super::module::{self, Body, Instance, range};
use super::pipe::{Pipe, merge, stage};
use super::rom::Rom;
use super::{link, stream, unknowns};
use crate::constraints::Crossing;
use crate::description::{Description, Link, SourceKind};
use crate::ports;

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

/// The module, and its instances that have two clocks.
pub fn text(description: &Description, uuid: Uuid, rom: Option<&Rom>) -> (String, Vec<Crossing>) {
    let ports = ports::all(description).into_iter().map(|port| port.name);
    let mut body = Body::new(&description.name, ports);
    let uuid_name = body.name("UUID");
    let digits = uuid.to_string().replace('-', "_");
    body.line(format_args!(
        "localparam [127:0] {uuid_name} = 128'h{digits};"
    ));

    let control = description
        .control
        .then(|| Control::add(&mut body, description, uuid));
    let control = control.as_ref();
    let streams = stream::add_all(&mut body, description, control, &uuid_name);
    let mut packets = checked_packets(&mut body, streams, description);
    if let Some((rom, period_cycles)) = rom.zip(description.announce_cycles) {
        let mut metadata = announcer(&mut body, rom, period_cycles, control);
        if let Some(packet_bytes) = description.packet_bytes {
            let bytes = rom.bytes().next_multiple_of(packet_bytes);
            metadata = pad(&mut body, &metadata, "padded_metadata", bytes, 0);
        }
        packets = merge(&mut body, "packets", vec![metadata, packets]);
    } else if matches!(description.link, Link::Axis { .. }) {
        let skid = Instance::library("skid", "link_stage").parameter("WIDTH", packets.bits);
        packets = stage(&mut body, skid, &packets, "packets", packets.bits);
    }
    link::add(&mut body, description, &packets, control);
    if description.link == Link::File {
        unknowns::watch_inputs(&mut body, description);
    }

    let mut kinds = description.sources().map(|source| source.kind);
    if !kinds.any(|kind| matches!(kind, SourceKind::Counter { .. })) {
        body.may_go_unused("without_counters", &[&"TOTAL_AT_RESET"]);
    }
    let comment = format!(
        "An hwtrace emitter for a clock of {} Hz. The file `metadata` says what its\n\
         packets mean. To change it, edit its description and run `hwtrace gen` again.",
        description.clock_hz
    );
    let text = module::file(&comment, &(header(description) + &body.text));
    (text, body.crossings)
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
        "// A port may have a name that C++ uses, such as `queue`.\n\
         /* verilator lint_off SYMRSVDWORD */\n\
         module {} #(\n{}\n) (\n{}\n);\n\
         /* verilator lint_on SYMRSVDWORD */\n",
        description.name,
        parameters.join(",\n"),
        ports.collect::<Vec<_>>().join(",\n")
    )
}

fn checked_packets(body: &mut Body, streams: Vec<Pipe>, description: &Description) -> Pipe {
    let bits = description.link.beat_bits();
    body.heading("Whole packets, each with its CRC.");
    let mut pipe = merge(body, "words", streams);
    if bits == 8 {
        let narrow = Instance::library("narrow", "narrow");
        pipe = stage(body, narrow, &pipe, "bytes", bits);
    }
    if let Some(packet_bytes) = description.packet_bytes {
        pipe = pad(body, &pipe, "padded", packet_bytes, 32);
    }
    let crc = Instance::library("crc", "trailer").parameter("WIDTH", bits);
    stage(body, crc, &pipe, "checked", bits)
}

fn pad(body: &mut Body, input: &Pipe, output: &str, packet_bytes: u64, trailer_bits: u32) -> Pipe {
    let pad = Instance::library("pad", format!("{output}_pad"))
        .parameter("WIDTH", input.bits)
        .parameter("PACKET_BITS", 8 * packet_bytes)
        .parameter("TRAILER_BITS", trailer_bits);
    stage(body, pad, input, output, input.bits)
}

fn announcer(body: &mut Body, rom: &Rom, period_cycles: u64, control: Option<&Control>) -> Pipe {
    body.heading("The metadata, between packets.");
    let read = body.wire("rom_read", 1);
    let address = body.wire("rom_address", rom.address_bits());
    let data = body.wire("rom_data", rom.width_bits);
    let out = Pipe::declare(body, "metadata", rom.width_bits);
    body.add(
        Instance::new(Rom::MODULE, "rom")
            .port("read", &read)
            .port("address", &address)
            .port("data", &data),
    );
    body.add(
        Instance::library("announcer", "announcer")
            .parameter("WIDTH", rom.width_bits)
            .parameter("BEATS", rom.beats())
            .parameter("PERIOD", format_args!("64'd{period_cycles}"))
            .port("request", module::any(control.map(|c| &c.announce)))
            .port("rom_read", read)
            .port("rom_address", address)
            .port("rom_data", data)
            .ports(&out.as_ports("out")),
    );
    out
}
