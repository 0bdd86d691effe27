//! AXI-Stream.

use super::parts::{Bus, Direction, Rule};
use crate::description::Net;
use crate::read::kinds::measured::Stopwatch;
use crate::read::kinds::timing::Pairing;

const CHANNELS: [&str; 1] = ["t"];

pub fn add(bus: &mut Bus) {
    let (lanes, id_bits, lanes_bits) = (bus.lanes, bus.id_bits, bus.lanes_bits());
    // A frame whose duration is known cannot overflow this.
    let bytes_bits = bus.timing.bits + lanes_bits;
    let luts = 30 + 7 * lanes + (2 * bytes_bits + 6) * (1 + (1 << id_bits) / 2);
    let cell = (bus.cell("axi_stream", "monitor", luts))
        .parameter("ID_BITS", id_bits.max(1))
        .parameter("LANES", lanes)
        .parameter("BYTES_BITS", bytes_bits)
        .pins(["aresetn", "tvalid", "tready"].map(|signal| (signal, bus.input(signal))));
    let payload = [
        ("tdata", 8 * lanes),
        ("tkeep", lanes),
        ("tlast", 1),
        ("tid", id_bits),
    ];
    let cell =
        cell.pins(payload.map(|(signal, bits)| (signal, bus.payload(signal, bits, "tvalid"))));

    let mut wire = |pin, bits| (pin, bus.wire(pin, bits));
    let steps = ["begins", "ends", "flush", "doubt"].map(|pin| wire(pin, 1));
    let others = [
        wire("tag", id_bits.max(1)),
        wire("bytes", bytes_bits),
        wire("moved", lanes_bits),
        wire("stalled", 1),
        wire("broken", 2),
    ];
    bus.source
        .cells
        .push(cell.pins(steps.clone()).pins(others.clone()));

    let [tag, bytes, moved, stalled, broken] = others.map(|(_, net)| net);
    let tags = ["begin_tag", "end_tag"].map(|pin| (pin, tag.clone()));
    let stopwatch = Stopwatch {
        pairing: Pairing {
            tag_bits: id_bits,
            is_instant: true,
            ..Pairing::default()
        },
        pins: steps.into_iter().chain(tags).collect(),
        ..Stopwatch::default()
    };
    let direction = Direction {
        name: "frame",
        address: None,
        id: Some(tag),
        bytes: (bytes, bytes_bits, true),
        moved: (moved, lanes_bits),
        stalled,
    };
    let overdue = bus.add_span(direction, stopwatch);
    bus.add_stuck(&CHANNELS, vec![("frame", Net::LOW, overdue)]);
    bus.add_violation(
        broken,
        &[(Rule::Withdrawn, "t"), (Rule::Changed, "t")],
        &CHANNELS,
    );
}
