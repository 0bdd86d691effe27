//! Wishbone and APB, whose reads and writes share their wires.

use super::parts::{Bus, Direction, Rule};
use crate::description::{Cell, Field, Net};
use crate::read::kinds::measured::Stopwatch;
use crate::read::kinds::timing::Pairing;

const CHANNELS: [&str; 2] = ["request", "response"];

pub fn add_classic(bus: &mut Bus) {
    add_wishbone(bus, false);
}

pub fn add_pipelined(bus: &mut Bus) {
    add_wishbone(bus, true);
}

fn add_wishbone(bus: &mut Bus, is_pipelined: bool) {
    // It must run over before a stopwatch does, which would count each of the ends that follow.
    let depth_log2 = match is_pipelined {
        true => (2 * bus.timing.in_flight + 2)
            .next_power_of_two()
            .ilog2()
            .clamp(6, 9),
        false => 2,
    };
    let (address_bits, lanes) = (bus.address_bits, bus.lanes);
    let cell = (bus.cell(
        "wishbone",
        "monitor",
        60 + address_bits + 8 * lanes + (1 << depth_log2),
    ))
    .parameter("PIPELINED", u8::from(is_pipelined))
    .parameter("DEPTH_LOG2", depth_log2)
    .pin("rst_i", bus.input("rst"))
    .pins(["cyc", "stb", "ack", "err", "rty"].map(|signal| (signal, bus.input(signal))))
    .pin(
        "stall",
        if is_pipelined {
            bus.input("stall")
        } else {
            Net::LOW
        },
    );
    let payload = [
        ("we", 1, "stb"),
        ("adr", address_bits, "stb"),
        ("sel", lanes, "stb"),
        ("dat", 8 * lanes, "we"),
    ];
    let cell =
        cell.pins(payload.map(|(signal, bits, valid)| (signal, bus.payload(signal, bits, valid))));
    let is_swamped = is_pipelined.then(|| bus.wire("is_swamped", 1));
    let cell = cell.pin("is_swamped", is_swamped.clone().unwrap_or(Net::Unused(1)));
    let shape = Shape {
        steps: &["begins", "waits", "retracts", "ends"],
        responses: ["okay", "", "err", "rty"],
        last_rule: (Rule::NoRequest, "response"),
        is_pipelined,
        is_swamped,
    };
    shape.add(bus, cell);
}

pub fn add_apb(bus: &mut Bus) {
    let (address_bits, lanes) = (bus.address_bits, bus.lanes);
    let cell = (bus.cell("apb", "monitor", 40 + address_bits + 8 * lanes))
        .pins(["presetn", "psel"].map(|signal| (signal, bus.input(signal))));
    let payload = [
        ("penable", 1, "psel"),
        ("pwrite", 1, "psel"),
        ("paddr", address_bits, "psel"),
        ("pprot", 3, "psel"),
        ("pstrb", lanes, "pwrite"),
        ("pwdata", 8 * lanes, "pwrite"),
        ("pready", 1, "penable"),
        ("pslverr", 1, "pready"),
    ];
    let cell =
        cell.pins(payload.map(|(signal, bits, valid)| (signal, bus.payload(signal, bits, valid))));
    let shape = Shape {
        steps: &["begins", "ends"],
        responses: ["okay", "", "slverr", ""],
        last_rule: (Rule::WrongPhase, "request"),
        is_pipelined: false,
        is_swamped: None,
    };
    shape.add(bus, cell);
}

/// How the monitors' outputs differ.
struct Shape {
    /// The stopwatches' pins of which it has one for each direction.
    steps: &'static [&'static str],
    responses: [&'static str; 4],
    last_rule: (Rule, &'static str),
    /// Whether a request is taken before it is answered.
    is_pipelined: bool,
    is_swamped: Option<Net>,
}

impl Shape {
    /// `cell` has its inputs.
    fn add(&self, bus: &mut Bus, cell: Cell) {
        let (address_bits, lanes_bits) = (bus.address_bits, bus.lanes_bits());
        let cell = cell
            .parameter("ADDRESS_BITS", address_bits)
            .parameter("LANES", bus.lanes);
        let mut wire = |pin, bits| (pin, bus.wire(pin, bits));
        let steps = Vec::from_iter(self.steps.iter().map(|&pin| wire(pin, 2)));
        let common = [wire("response", 2), wire("doubt", 1), wire("flush", 1)];
        let others = [
            wire("address", address_bits),
            wire("bytes", lanes_bits),
            wire("moved", 2 * lanes_bits),
            wire("stalled", 2),
            wire("broken", 3),
        ];
        bus.source.cells.push(
            cell.pins(steps.clone())
                .pins(common.clone())
                .pins(others.clone()),
        );

        let [address, bytes, moved, stalled, broken] = others.map(|(_, net)| net);
        let span = |(side, name): (u32, &'static str)| {
            let own = steps.iter().map(|(pin, both)| (*pin, both.part(side, 1)));
            let waits = self
                .is_pipelined
                .then(|| bus.wire(&format!("{name}_overdue_waits"), 1));
            let stopwatch = Stopwatch {
                pairing: Pairing {
                    is_instant: true,
                    ..Pairing::default()
                },
                response: Some(Field::labelled("response", self.responses)),
                pins: (own.chain(common.clone()))
                    .chain(waits.clone().map(|it| ("overdue_waits", it)))
                    .collect(),
                is_swamped: self.is_swamped.clone(),
                ..Stopwatch::default()
            };
            let direction = Direction {
                name,
                address: Some(address.clone()),
                id: None,
                bytes: (bytes.clone(), lanes_bits, false),
                moved: (moved.part(side * lanes_bits, lanes_bits), lanes_bits),
                stalled: stalled.part(side, 1),
            };
            let channel = waits.map_or(Net::HIGH, |waits| Net::Not(waits.into()));
            (name, channel, bus.add_span(direction, stopwatch))
        };
        let directions = (0..).zip(["read", "write"]).map(span).collect();
        bus.add_stuck(&CHANNELS, directions);
        let rules = [
            (Rule::Withdrawn, "request"),
            (Rule::Changed, "request"),
            self.last_rule,
        ];
        bus.add_violation(broken, &rules, &CHANNELS);
    }
}
