//! From the sources to packets on the link:
//!
//! ```text
//! sources -> stream -+-> packetizer -> crc -+-> arbiter -> link
//! sources -> stream -+   ROM -> announcer --+
//! ```

use super::control::Control;
use super::module::{Body, Instance, any};
use super::pipe::{Pipe, merge, stage};
use super::row::{Feedback, Row};
use super::steering::Steering;
use super::stream::{Answers, Streams};
use super::{link, rom};
use crate::description::Link;
use crate::metadata::Announcement;
use crate::plan::Plan;

/// `uuid` names a parameter.
pub fn add(
    body: &mut Body,
    plan: &Plan,
    steering: Steering,
    uuid: &str,
    announcement: Option<&Announcement>,
) {
    let description = plan.description;
    let streams = streams(body, plan, steering);
    let mut packets = checked_packets(body, plan, &streams, uuid);
    if let Some(announcement) = announcement {
        let metadata = announcer(body, plan, announcement, steering.control);
        packets = merge(body, "packets", vec![metadata, packets]);
    } else if matches!(description.link, Link::Axis { .. }) {
        let skid = Instance::library("skid", "link_stage").parameter("WIDTH", packets.bits);
        packets = stage(body, skid, &packets, "packets", packets.bits);
    }
    link::add(
        body,
        description,
        &packets,
        steering.control.map(|it| &it.commands),
    );
}

fn streams<'a>(body: &mut Body, plan: &'a Plan, steering: Steering) -> Streams<'a> {
    let streams = Streams::declare(body, plan);
    let (mut rows, mut drained) = (Vec::new(), Vec::new());
    for (id, stream) in plan.description.streams.iter().enumerate() {
        let answers = Answers::declare(body, stream);
        let row = if stream.is_status {
            steering.report(body, plan, stream, &rows, &drained)
        } else {
            let feedback = Feedback {
                room: Some((answers.accepting.clone(), answers.roomy.clone())),
                restate: [vec![answers.resumed.clone()], steering.restate(stream)].concat(),
            };
            Row::of_sources(body, stream, &feedback, steering.control).heard(
                body,
                stream,
                steering.control,
            )
        };
        streams.add(body, id, &row, &answers, steering);
        drained.extend(stream.history.then_some(answers.drained));
        rows.push(row);
    }
    streams
}

fn checked_packets(body: &mut Body, plan: &Plan, streams: &Streams, uuid: &str) -> Pipe {
    let bits = plan.wire.beat_bits;
    let size_bits = plan.streams().map(|(_, store)| plan.size_bits(store));
    body.heading("Whole packets, each with its CRC.");
    let unchecked = Pipe::declare(body, "unchecked", bits);
    body.add(
        Instance::library("packetizer", "packetizer")
            .parameter("STREAMS", plan.description.streams.len())
            .parameter("BEAT_BITS", bits)
            .parameter("ENVELOPE_BYTES", plan.wire.envelope as u32)
            .parameter("SIZE_BITS", size_bits.fold(0, u32::max))
            .parameter("FIXED_BYTES", plan.description.packet.fixed().unwrap_or(0))
            .parameter("UUID", uuid)
            .parameter("SEQUENCE_AT_RESET", "SEQUENCE_AT_RESET")
            .ports(
                &streams
                    .exits
                    .each_ref()
                    .map(|(port, net, _)| (port, net.to_string())),
            )
            .ports(&unchecked.as_ports("out")),
    );
    let crc = match bits {
        8 => Instance::library("crc", "trailer"),
        _ => Instance::library("wide_crc", "trailer").parameter("WIDTH", bits),
    };
    stage(body, crc, &unchecked, "checked", bits)
}

fn announcer(
    body: &mut Body,
    plan: &Plan,
    announcement: &Announcement,
    control: Option<&Control>,
) -> Pipe {
    let (bits, period_cycles) = (
        announcement.word_bits,
        plan.description.announce_cycles.unwrap_or(0),
    );
    body.heading("The metadata, between packets.");
    let read = body.wire("rom_read", 1);
    let address = body.wire("rom_address", rom::address_bits(announcement));
    let data = body.wire("rom_data", bits);
    let words = Pipe::declare(body, "metadata", bits);
    body.add(
        Instance::new(rom::MODULE, "rom")
            .port("read", &read)
            .port("address", &address)
            .port("data", &data),
    );
    body.add(
        Instance::library("announcer", "announcer")
            .parameter("WIDTH", bits)
            .parameter("ROM_BEATS", announcement.words())
            .parameter("PACKETS", announcement.packets)
            .parameter(
                "PACKET_BEATS",
                8 * announcement.packet_bytes / u64::from(bits),
            )
            .parameter("PERIOD", format_args!("64'd{period_cycles}"))
            .port("request", any(control.map(|control| &control.announce)))
            .port("rom_read", read)
            .port("rom_address", address)
            .port("rom_data", data)
            .ports(&words.as_ports("out")),
    );
    match plan.wire.beat_bits {
        wide if wide > bits => {
            let widen = Instance::library("widen", "widen").parameter("WIDTH", wide);
            stage(body, widen, &words, "wide_metadata", wide)
        }
        _ => words,
    }
}
