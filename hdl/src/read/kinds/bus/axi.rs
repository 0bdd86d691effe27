//! AXI4 and AXI4-Lite.

use super::parts::{Bus, Direction, Rule};
use crate::description::{Cell, Clocking, Field, Net};
use crate::read::kinds::measured::{Overdue, Stopwatch};
use crate::read::kinds::timing::Pairing;

/// With a gap, so that the highest bit is the direction.
const CHANNELS: [&str; 7] = ["ar", "r", "", "", "aw", "w", "b"];
const RESPONSES: [&str; 4] = ["okay", "exokay", "slverr", "decerr"];
/// The signals of a request that AXI4-Lite lacks, with their widths.
const OF_BURSTS: [(&str, u32); 6] = [
    ("len", 8),
    ("size", 3),
    ("burst", 2),
    ("lock", 1),
    ("cache", 4),
    ("qos", 4),
];
/// Those of the bits of `hwtrace_axi_side`'s `broken`, the first three of which are of the request.
const SIDE_RULES: [Rule; 7] = [
    Rule::Withdrawn,
    Rule::Changed,
    Rule::Crosses4Kib,
    Rule::Withdrawn,
    Rule::Changed,
    Rule::NoRequest,
    Rule::WrongLast,
];
/// The same of `hwtrace_axi_data`, each with its channel.
const DATA_RULES: [(Rule, &str); 4] = [
    (Rule::Withdrawn, "w"),
    (Rule::Changed, "w"),
    (Rule::WrongLast, "w"),
    (Rule::NoRequest, "b"),
];

pub fn add_full(bus: &mut Bus) {
    add(bus, true);
}

pub fn add_lite(bus: &mut Bus) {
    add(bus, false);
}

fn add(bus: &mut Bus, has_bursts: bool) {
    let reset = bus.input("aresetn");
    let mut axi = Axi {
        bus,
        has_bursts,
        reset,
    };
    let (reads, writes) = (
        axi.side("read", ["ar", "r"]),
        axi.side("write", ["aw", "b"]),
    );
    let (read_channel, read) = axi.add_reads(&reads);
    let (write_channel, write, data_broken) = axi.add_writes(&writes);
    bus.add_stuck(
        &CHANNELS,
        vec![
            ("read", read_channel, read),
            ("write", write_channel, write),
        ],
    );

    let of_side = |side: &Side, channels: [&'static str; 2]| {
        let broken = side.net("broken");
        let rule =
            move |(bit, rule)| (broken.part(bit, 1), (rule, channels[usize::from(bit >= 3)]));
        (0..).zip(SIDE_RULES).map(rule)
    };
    let of_data = (0..)
        .zip(DATA_RULES)
        .map(|(bit, rule)| (data_broken.part(bit, 1), rule));
    let all = of_side(&reads, ["ar", "r"])
        .chain(of_side(&writes, ["aw", "b"]))
        .chain(of_data);
    let applies = |(_, rule): &(Net, (Rule, &str))| match rule {
        (Rule::WrongLast, "b") => false,
        (Rule::WrongLast | Rule::Crosses4Kib, _) => has_bursts,
        _ => true,
    };
    let (broken, rules): (Vec<_>, Vec<_>) = all.filter(applies).unzip();
    let broken = Net::joined(broken);
    bus.add_violation(broken, &rules, &CHANNELS);
}

struct Axi<'a> {
    bus: &'a mut Bus,
    has_bursts: bool,
    reset: Net,
}

/// The nets of an `hwtrace_axi_side`, by pin.
struct Side(Vec<(&'static str, Net)>);

impl Side {
    fn net(&self, pin: &str) -> Net {
        let found = self.0.iter().find(|(name, _)| *name == pin);
        found.expect("the side has that pin").1.clone()
    }
}

impl Axi<'_> {
    /// The width of a transaction's bytes.
    fn bytes_bits(&self) -> u32 {
        if self.has_bursts {
            16
        } else {
            self.bus.lanes_bits()
        }
    }

    /// Adds the ports of a channel of requests and of their responses, and the cell that watches them.
    fn side(&mut self, name: &str, [request, response]: [&str; 2]) -> Side {
        let bytes_bits = self.bytes_bits();
        let (bus, has_bursts, is_read) = (&mut *self.bus, self.has_bursts, name == "read");
        let (address_bits, id_bits, lanes) = (
            bus.address_bits,
            bus.id_bits,
            if is_read { bus.lanes } else { 1 },
        );
        let luts =
            30 + (2 * (address_bits + id_bits) + 16 * lanes) / 3 + 130 * u32::from(has_bursts);
        let mut cell = (bus.cell("axi_side", &format!("{name}_monitor"), luts))
            .parameter("ADDRESS_BITS", address_bits)
            .parameter("ID_BITS", id_bits.max(1))
            .parameter("LANES", lanes)
            .parameter("BURSTS", u8::from(has_bursts))
            .parameter("BYTES_BITS", bytes_bits)
            .pin("aresetn", self.reset.clone());

        let of_request = [
            ("addr", address_bits, true),
            ("id", id_bits, true),
            ("prot", 3, true),
        ];
        let of_request = of_request
            .into_iter()
            .chain(OF_BURSTS.map(|(signal, bits)| (signal, bits, has_bursts)));
        let of_response = [
            ("id", id_bits, true),
            ("resp", 2, true),
            ("data", 8 * lanes, is_read),
        ];
        for (channel, prefix, signals) in [
            (request, "a", Vec::from_iter(of_request)),
            (response, "", of_response.into()),
        ] {
            for signal in ["valid", "ready"] {
                cell = cell.pin(
                    format!("{prefix}{signal}"),
                    bus.input(&format!("{channel}{signal}")),
                );
            }
            for (signal, bits, is_there) in signals {
                let net = match is_there {
                    true => bus.payload(
                        &format!("{channel}{signal}"),
                        bits,
                        &format!("{channel}valid"),
                    ),
                    false => Net::Zeros(bits),
                };
                cell = cell.pin(format!("{prefix}{signal}"), net);
            }
        }
        let last = if is_read && has_bursts {
            bus.payload("rlast", 1, "rvalid")
        } else {
            Net::HIGH
        };

        let flags = [
            "begins",
            "waits",
            "retracts",
            "offered",
            "ends",
            "last",
            "doubt",
            "flush",
            "stalled",
            "stray",
            "wrong_last",
        ];
        let vectors = [
            ("begin_tag", id_bits.max(1)),
            ("end_tag", id_bits.max(1)),
            ("address", address_bits),
            ("length", 8),
            ("response", 2),
        ];
        let mut wire = |(pin, bits)| (pin, bus.wire(&format!("{name}_{pin}"), bits));
        let mut nets = Vec::from_iter(
            flags
                .map(|pin| (pin, 1))
                .into_iter()
                .chain(vectors)
                .map(&mut wire),
        );
        for (pin, bits, is_used) in [
            ("bytes", bytes_bits, has_bursts),
            ("moved", bytes_bits, is_read),
            ("accepted", 1, !is_read),
        ] {
            nets.push(if is_used {
                wire((pin, bits))
            } else {
                (pin, Net::Unused(bits))
            });
        }
        nets.push((
            "broken",
            bus.wire(&format!("{name}_maybe_unused_broken"), 7),
        ));
        bus.source
            .cells
            .push(cell.pin("is_last", last).pins(nets.iter().cloned()));
        Side(nets)
    }

    fn stopwatch(&self, side: &Side, has_bursts: bool, own: Vec<(&'static str, Net)>) -> Stopwatch {
        Stopwatch {
            pairing: Pairing {
                // A burst whose request changes is replaced, which only a table can do.
                tag_bits: self.bus.id_bits.max(self.has_bursts.into()),
                has_bursts,
                ..Pairing::default()
            },
            response: Some(Field::labelled("response", RESPONSES)),
            pins: [own, side.0.clone()].concat(),
            ..Stopwatch::default()
        }
    }

    /// `lite_bytes` are those of a transaction of AXI4-Lite, and whether they are known only as it ends.
    fn direction(&self, name: &'static str, side: &Side, lite_bytes: (Net, bool)) -> Direction {
        Direction {
            name,
            address: Some(side.net("address")),
            id: Some(side.net("begin_tag")),
            bytes: match self.has_bursts {
                true => (side.net("bytes"), self.bytes_bits(), false),
                false => (lite_bytes.0, self.bus.lanes_bits(), lite_bytes.1),
            },
            moved: (side.net("moved"), self.bytes_bits()),
            stalled: side.net("stalled"),
        }
    }

    /// Returns the channel of an overdue read, and the rest of that.
    fn add_reads(&mut self, side: &Side) -> (Net, Overdue) {
        let waits = self.bus.wire("read_overdue_waits", 1);
        let word = Net::Constant {
            value: self.bus.lanes.into(),
            bits: self.bus.lanes_bits(),
        };
        let stopwatch = self.stopwatch(
            side,
            self.has_bursts,
            vec![("overdue_waits", waits.clone())],
        );
        let overdue = self
            .bus
            .add_span(self.direction("read", side, (word, false)), stopwatch);
        (
            Net::joined([Net::Not(waits.into()), Net::Zeros(2)]),
            self.without_bytes(overdue),
        )
    }

    /// The same for writes, with the rules that their data breaks.
    fn add_writes(&mut self, side: &Side) -> (Net, Overdue, Net) {
        let lanes_bits = self.bus.lanes_bits();
        let mut wire = |pin, bits| (pin, self.bus.wire(&format!("data_{pin}"), bits));
        let [
            doubt,
            stalled,
            waits,
            gives_up,
            overdue,
            orphaned,
            is_stuck,
            reported,
        ] = [
            "doubt",
            "stalled",
            "write_waits",
            "gives_up",
            "overdue",
            "orphaned",
            "is_stuck",
            "reported",
        ]
        .map(|pin| wire(pin, 1));
        let [moved, broken, channel] = [
            wire("moved", lanes_bits),
            ("broken", wire("maybe_unused_broken", 4).1),
            wire("channel", 2),
        ];
        let bytes = if self.has_bursts {
            ("bytes", Net::Unused(lanes_bits))
        } else {
            wire("bytes", lanes_bits)
        };

        let own = [
            ("doubt", &doubt),
            ("overdue_waits", &waits),
            ("gives_up", &gives_up),
        ];
        let stopwatch = Stopwatch {
            is_stuck: Some(is_stuck.1.clone()),
            ..self.stopwatch(side, false, own.map(|(pin, it)| (pin, it.1.clone())).into())
        };
        let direction = Direction {
            moved: (moved.1.clone(), lanes_bits),
            stalled: stalled.1.clone(),
            ..self.direction("write", side, (bytes.1.clone(), true))
        };
        let timed = self.bus.add_span(direction, stopwatch);
        let timed = self.without_bytes(timed);

        let of_side = [
            "waits", "retracts", "accepted", "length", "offered", "ends", "doubt", "stalled",
        ];
        let cell = (of_side.into_iter()).fold(self.data_cell(), |cell, pin| {
            cell.pin(format!("side_{pin}"), side.net(pin))
        });
        let all = [
            &doubt, &stalled, &waits, &gives_up, &overdue, &orphaned, &is_stuck, &reported, &moved,
            &broken, &channel, &bytes,
        ];
        self.bus.source.cells.push(
            cell.pins(all.map(Clone::clone))
                .pin("write_overdue", timed.overdue)
                .pin("write_is_stuck", timed.is_stuck)
                .pin("write_reported", timed.reported),
        );
        let overdue = Overdue {
            fields: timed.fields,
            blank: orphaned.1,
            overdue: overdue.1,
            reported: reported.1,
            is_stuck: is_stuck.1,
        };
        (Net::joined([channel.1, Net::HIGH]), overdue, broken.1)
    }

    /// Adds the ports of the write data.
    fn data_cell(&mut self) -> Cell {
        let (lanes, bus) = (self.bus.lanes, &mut *self.bus);
        let depth_log2 = (bus.timing.in_flight + if self.has_bursts { 8 } else { 2 })
            .next_power_of_two()
            .ilog2();
        let (luts, memories) = match self.has_bursts {
            true => (200, vec![(1 << depth_log2, 8), (1 << depth_log2, 9)]),
            false => (110 + (bus.lanes_bits() << depth_log2), Vec::new()),
        };
        let cell = bus.cell("axi_data", "data_monitor", luts + 7 * lanes);
        Cell { memories, ..cell }
            .clocking(Clocking::Both)
            .parameter("LANES", lanes)
            .parameter("BURSTS", u8::from(self.has_bursts))
            .parameter("DEPTH_LOG2", depth_log2)
            .parameter("TIMEOUT", bus.timing.timeout)
            .pin("aresetn", self.reset.clone())
            .pin("wvalid", bus.input("wvalid"))
            .pin("wready", bus.input("wready"))
            .pin("wdata", bus.payload("wdata", 8 * lanes, "wvalid"))
            .pin("wstrb", bus.payload("wstrb", lanes, "wvalid"))
            .pin(
                "wlast",
                if self.has_bursts {
                    bus.payload("wlast", 1, "wvalid")
                } else {
                    Net::HIGH
                },
            )
    }

    /// In AXI4-Lite, only a read's bytes are known as it begins.
    fn without_bytes(&self, mut overdue: Overdue) -> Overdue {
        overdue
            .fields
            .retain(|it| self.has_bursts || it.field.name != "bytes");
        overdue
    }
}
