//! `[[stream.bus]]`: a passive monitor, whose transactions the chip measures.
//!
//! | Module | Its job |
//! |---|---|
//! | `parts` | what all protocols share: ports, spans, `_stuck` and `_violation` |
//! | `regions` | named ranges of addresses |
//! | `found` | a bus in a design: its widths, and the signals that it lacks |
//! | `axi`, `axi_stream` | those protocols |
//! | `shared` | Wishbone and APB, whose reads and writes share their wires |

mod axi;
mod axi_stream;
mod found;
mod parts;
mod regions;
mod shared;

use std::ops::RangeInclusive;

use hwtrace_query::Kind;

use super::kind::{Definition, Place, Sources};
use super::measured;
use super::timing::{Monitor, Pairing, Timing};
use crate::description::{Event, Source};
use crate::read::connect::Fit;
use crate::read::error::Fault;
use crate::read::field;
use crate::read::toml_value::Table;
use parts::{Bus, MONITOR_CYCLES};

pub(super) const KIND: Definition = Definition {
    table: "bus",
    keys: &[
        "protocol",
        "address",
        "data",
        "id",
        "regions",
        "begin_fields",
        "period",
        "slower_than",
        "in_flight",
        "timeout",
    ],
    read,
};

struct Protocol {
    name: &'static str,
    has_addresses: bool,
    /// The width of its ids by default and at most, if it has any.
    id_bits: Option<(u32, u32)>,
    /// How many transactions can be open, if that has a limit.
    most_open: Option<u32>,
    /// How many can end in one cycle.
    ends_at_once: u32,
    add_monitor: fn(&mut Bus),
}

const MEMORY_MAPPED: Protocol = Protocol {
    name: "axi4-lite",
    has_addresses: true,
    id_bits: None,
    most_open: None,
    ends_at_once: 2,
    add_monitor: axi::add_lite,
};

const PROTOCOLS: [Protocol; 6] = [
    Protocol {
        name: "axi4",
        id_bits: Some((4, 32)),
        add_monitor: axi::add_full,
        ..MEMORY_MAPPED
    },
    MEMORY_MAPPED,
    Protocol {
        name: "axi-stream",
        has_addresses: false,
        id_bits: Some((0, 8)),
        most_open: None,
        ends_at_once: 1,
        add_monitor: axi_stream::add,
    },
    Protocol {
        name: "wishbone",
        most_open: Some(1),
        ends_at_once: 1,
        add_monitor: shared::add_classic,
        ..MEMORY_MAPPED
    },
    Protocol {
        name: "wishbone-pipelined",
        ends_at_once: 1,
        add_monitor: shared::add_pipelined,
        ..MEMORY_MAPPED
    },
    Protocol {
        name: "apb",
        most_open: Some(1),
        ends_at_once: 1,
        add_monitor: shared::add_apb,
        ..MEMORY_MAPPED
    },
];

const OWN_FIELDS: [&str; 8] = [
    "duration",
    "address",
    "region",
    "id",
    "bytes",
    "response",
    "direction",
    "channel",
];

fn read<'a>(name: &str, table: &Table<'a>, place: &Place) -> Result<Sources<'a>, Fault> {
    let protocol = table.require("protocol", "protocol = \"axi4-lite\"")?;
    let protocol = &PROTOCOLS[protocol.choice(&PROTOCOLS.map(|it| it.name))?];
    for (key, has) in [
        ("address", protocol.has_addresses),
        ("regions", protocol.has_addresses),
        ("id", protocol.id_bits.is_some()),
    ] {
        if let Some(value) = table.get(key).filter(|_| !has) {
            let cause = format!("{} has no `{key}`", protocol.name);
            return Err(value.fault(cause, "leave it out"));
        }
    }
    let width = |key, default, range: RangeInclusive<u32>| {
        if let Some(value) = table.get(key) {
            return value.number(range, "bits");
        }
        match place
            .connect
            .map(|it| found::width(it, key))
            .transpose()?
            .flatten()
        {
            Some(bits) if !range.contains(&bits) || key == "data" && bits % 8 != 0 => {
                let help = format!("set `{key}`, and connect such signals by expressions");
                Err(table.fault(
                    format!("a monitor cannot take this bus's {key} of {bits} bits"),
                    help,
                ))
            }
            found => Ok(found.unwrap_or(default)),
        }
    };
    let (default_id_bits, most_id_bits) = protocol.id_bits.unwrap_or_default();
    let id_bits = width("id", default_id_bits, 0..=most_id_bits)?;
    let address_bits = width("address", 32, 1..=64)?;
    let data_bits = width("data", 32, 8..=1024)?;
    if let Some(value) = table.get("data").filter(|_| data_bits % 8 != 0) {
        let help = format!("write data = {}", data_bits.next_multiple_of(8));
        return Err(value.fault("a bus's data is whole bytes", help));
    }

    let own = OWN_FIELDS.iter().chain(&measured::OWN_FIELDS);
    let own = Vec::from_iter(own.map(|&it| (it, "a transaction's own field")));
    let listed = [(table.list("begin_fields"), "a field of the transaction")];
    field::check_names(&own, &listed)?;
    let mut extra = Event::new(name, Vec::new());
    field::append(&mut extra, &listed[0].0, 256)?;

    let pairing = Pairing {
        tag_bits: id_bits,
        has_bursts: protocol.name == "axi4",
        ..Pairing::default()
    };
    let monitor = Monitor {
        delay_cycles: MONITOR_CYCLES,
        // Each id of a stream has one frame at a time.
        most_open: protocol
            .most_open
            .or((!protocol.has_addresses).then(|| 1 << id_bits)),
    };
    let timing = Timing::read(table, place, &pairing, Some(monitor))?;
    let mut source = Source::new(name, Kind::Plain, Vec::new());
    source.declare("protocol", name, protocol.name);
    let mut bus = Bus {
        now: timing.add_clock(&mut source),
        regions: regions::read(table.get("regions"), address_bits)?,
        extra: Vec::new(),
        lanes: data_bits / 8,
        source,
        timing,
        address_bits,
        id_bits,
    };
    bus.add_extra_fields(extra.fields);
    (protocol.add_monitor)(&mut bus);
    // A violation that comes beside as many ends waits its turn.
    bus.source.at_once = Some(protocol.ends_at_once);
    let usual = place
        .connect
        .map(|it| found::stand_ins(it, &mut bus.source, bus.lanes));
    Ok(Sources {
        usual: usual.transpose()?.unwrap_or_default(),
        fit: Fit::Narrower,
        ..bus.source.into()
    })
}
