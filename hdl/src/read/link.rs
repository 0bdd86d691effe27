//! The keys of `[link]`.

use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::RangeInclusive;

use super::error::{Fault, suggest};
use super::toml_value::{Table, Value};
use crate::description::{JtagPort, Link, PacketSize, Phy};
use crate::units;

const KEYS: [&str; 11] = [
    "family",
    "type",
    "baud",
    "width",
    "port",
    "tck",
    "phy",
    "address",
    "packet",
    "max_packet",
    "connect",
];
pub(super) const MAX_PACKET_BYTES: u64 = 1 << 20;
/// A packet of metadata must have room for its header and some compressed text.
const LEAST_MAX_PACKET_BYTES: u64 = 192;
const TYPES: [&str; 7] = [
    "uart",
    "jtag",
    "ethernet",
    "axis",
    "ft245-sync",
    "ft245-async",
    "file",
];
/// Half of what an 8N1 receiver bears; the other half is the receiver's own.
const MAX_BAUD_ERROR: f64 = 0.02;
/// With fewer, a receiver cannot find the middle of a bit.
const MIN_RECEIVED_BIT_CYCLES: u64 = 4;
const JTAG_PORTS: [&str; 5] = ["xilinx", "ecp5", "gowin", "intel", "pins"];
/// Each with its JTAG primitive.
const INTEL_FAMILIES: [(&str, &str); 6] = [
    ("cyclone3", "cycloneiii_jtag"),
    ("cyclone4e", "cycloneive_jtag"),
    ("cyclone4gx", "cycloneiv_jtag"),
    ("cyclone5", "cyclonev_jtag"),
    ("cyclone10lp", "cyclone10lp_jtag"),
    ("max10", "fiftyfivenm_jtag"),
];
/// That of a capture too.
const DEFAULT_TCK_HZ: u64 = 6_000_000;
const TCK_HZ: RangeInclusive<u64> = 100_000..=30_000_000;
/// The host's bytes are 240 cycles of TCK apart, and the emitter takes one in 15 of its own.
const MOST_TCK_PER_CYCLE: u64 = 16;
const PHYS: [(&str, Phy); 4] = [
    ("mii", Phy::Mii),
    ("rmii", Phy::Rmii),
    ("gmii", Phy::Gmii),
    ("rgmii", Phy::Rgmii),
];
/// That of a capture too.
const DEFAULT_UDP_PORT: u16 = 27_700;
/// What an Ethernet frame has room for, after the headers of IP and UDP.
const DATAGRAM_BYTES: u64 = 1472;
const COMMON_BAUDS: [u64; 15] = [
    12_000_000, 6_000_000, 4_000_000, 3_000_000, 2_000_000, 1_500_000, 1_000_000, 921_600, 500_000,
    460_800, 230_400, 115_200, 57_600, 19_200, 9_600,
];

pub(super) fn read(
    root: &Table,
    clock_hz: u64,
    control: bool,
) -> Result<(Link, PacketSize), Fault> {
    let value = root.require(
        "link",
        "a [link] table with type = \"uart\" and baud = 3000000",
    )?;
    let (link, table) = (of_type(value, clock_hz)?, value.table(&KEYS)?);
    if control {
        check_control(link, &table, clock_hz)?;
    }
    let packet = packet_size(link, &table)?;
    // A file's packets are each one cycle's events.
    Ok((
        link,
        if link == Link::File {
            PacketSize::Any
        } else {
            packet
        },
    ))
}

/// The key that limits the size of packets, if there is one.
pub(super) fn packet_value<'a>(root: &Table<'a>) -> Option<Value<'a>> {
    let link = root.get("link")?;
    link.get("packet").or(link.get("max_packet"))
}

fn of_type(value: Value, clock_hz: u64) -> Result<Link, Fault> {
    let kind = match value.get("type") {
        Some(kind) => kind,
        None => (value.table(&KEYS)?).require("type", "type = \"uart\" or type = \"axis\"")?,
    };
    let with = |own: &[&str]| {
        value.table(&[&["type"], own, &["packet", "max_packet", "connect"]].concat())
    };
    match kind.word().as_str() {
        "uart" => uart(
            with(&["baud"])?.require("baud", "baud = 3000000")?,
            clock_hz,
        ),
        "axis" => axis(with(&["width"])?.get("width")),
        "ft245-sync" => with(&[]).and(Ok(Link::Ft245Sync)),
        "ft245-async" => with(&[]).and(Ok(Link::Ft245Async)),
        "jtag" => jtag(&with(&["port", "family", "tck"])?, clock_hz),
        "ethernet" => {
            ethernet(&value.table(&["type", "phy", "address", "max_packet", "connect"])?)
        }
        "file" => with(&[]).and(Ok(Link::File)),
        other => Err(kind.fault(
            format!("unknown link type `{other}`"),
            suggest(other, &TYPES),
        )),
    }
}

/// Refuses a link that could not receive commands.
fn check_control(link: Link, table: &Table, clock_hz: u64) -> Result<(), Fault> {
    match (link, table.get("baud")) {
        (Link::Uart { bit_cycles, .. }, Some(value)) if bit_cycles < MIN_RECEIVED_BIT_CYCLES => {
            let cause =
                format!("with `control`, a bit must last {MIN_RECEIVED_BIT_CYCLES} cycles or more");
            let baud = clock_hz / MIN_RECEIVED_BIT_CYCLES;
            Err(value.fault(cause, format!("try baud = {baud}")))
        }
        _ => Ok(()),
    }
}

fn packet_size(link: Link, table: &Table) -> Result<PacketSize, Fault> {
    let bytes = |value: Value| value.quantity(|text| units::bytes(text, MAX_PACKET_BYTES));
    let beat_bytes = u64::from(link.beat_bits() / 8);
    let is_ethernet = matches!(link, Link::Ethernet { .. });
    match (table.get("packet"), table.get("max_packet")) {
        (None, None) if is_ethernet => Ok(PacketSize::AtMost(DATAGRAM_BYTES)),
        (None, Some(value)) if is_ethernet && bytes(value)? > DATAGRAM_BYTES => Err(value.fault(
            format!("a datagram holds {DATAGRAM_BYTES} bytes at most"),
            "leave `max_packet` out",
        )),
        (None, None) => Ok(PacketSize::Any),
        (Some(value), None) => match (bytes(value)?, beat_bytes.max(8)) {
            (bytes, unit) if bytes % unit == 0 => Ok(PacketSize::Fixed(bytes)),
            (bytes, unit) => Err(value.fault(
                format!("a packet's size is a multiple of {unit} bytes"),
                format!("try packet = {}", bytes.next_multiple_of(unit)),
            )),
        },
        (None, Some(value)) => match bytes(value)? {
            bytes @ LEAST_MAX_PACKET_BYTES.. => {
                Ok(PacketSize::AtMost(bytes - bytes % beat_bytes.max(4)))
            }
            _ => Err(value.fault(
                format!("`max_packet` is at least {LEAST_MAX_PACKET_BYTES} bytes"),
                "for UDP over Ethernet, write max_packet = 1472",
            )),
        },
        (Some(_), Some(value)) => Err(value.fault(
            "`packet` already gives every packet its size",
            "keep `packet` for padded packets, or `max_packet` for packets of any size up to it",
        )),
    }
}

fn jtag_port(table: &Table) -> Result<JtagPort, Fault> {
    let value = table.require(
        "port",
        "port = \"xilinx\", \"ecp5\", \"gowin\", \"intel\" or \"pins\"",
    )?;
    match (&*value.word(), table.get("family")) {
        ("intel", _) => {
            let value = table.require("family", "family = \"cyclone4e\" or family = \"max10\"")?;
            let word = value.word();
            let family = INTEL_FAMILIES.iter().find(|(name, _)| *name == word);
            let help = || suggest(&word, &INTEL_FAMILIES.map(|(name, _)| name));
            let unknown = || value.fault(format!("unknown family `{word}`"), help());
            family.map(|it| JtagPort::Intel(it.1)).ok_or_else(unknown)
        }
        (_, Some(family)) => {
            Err(family.fault("only port = \"intel\" has a `family`", "leave it out"))
        }
        ("xilinx", _) => Ok(JtagPort::Xilinx),
        ("ecp5", _) => Ok(JtagPort::Ecp5),
        ("gowin", _) => Ok(JtagPort::Gowin),
        ("pins", _) => Ok(JtagPort::Pins),
        (other, _) => Err(value.fault(
            format!("unknown JTAG port `{other}`"),
            suggest(other, &JTAG_PORTS),
        )),
    }
}

fn jtag(table: &Table, clock_hz: u64) -> Result<Link, Fault> {
    let port = jtag_port(table)?;
    let (least, most) = TCK_HZ.into_inner();
    let most = clock_hz
        .saturating_mul(MOST_TCK_PER_CYCLE)
        .clamp(least, most);
    let tck_hz = match table.get("tck") {
        None => DEFAULT_TCK_HZ.min(most),
        Some(value) => match value.quantity(units::hertz)? {
            hz if (least..=most).contains(&hz) => hz,
            _ => {
                return Err(value.fault(
                    format!("`tck` is from {least} to {most} Hz"),
                    "try tck = \"1MHz\"",
                ));
            }
        },
    };
    Ok(Link::Jtag { port, tck_hz })
}

fn ethernet(table: &Table) -> Result<Link, Fault> {
    let value = table.require("phy", "phy = \"mii\", \"rmii\", \"gmii\" or \"rgmii\"")?;
    let word = value.word();
    let Some(&(_, phy)) = PHYS.iter().find(|(name, _)| *name == word) else {
        let help = suggest(&word, &PHYS.map(|(name, _)| name));
        return Err(value.fault(format!("unknown PHY interface `{word}`"), help));
    };
    let example = "address = \"192.168.1.50\"";
    let value = table.require("address", example)?;
    let text = value.word();
    let alone = |ip: Ipv4Addr| SocketAddrV4::new(ip, DEFAULT_UDP_PORT);
    let is_a_hosts =
        |it: &SocketAddrV4| matches!(it.ip().octets()[0], 1..=126 | 128..=223) && it.port() > 0;
    match text.parse().or_else(|_| text.parse().map(alone)) {
        Ok(address) if is_a_hosts(&address) => Ok(Link::Ethernet { phy, address }),
        _ => Err(value.fault(
            format!("`{text}` is no IPv4 address that a device can have"),
            format!("write a free one of your subnet, as in {example}, with no /24, and with :PORT if you like"),
        )),
    }
}

fn axis(width: Option<Value>) -> Result<Link, Fault> {
    let Some(width) = width else {
        return Ok(Link::Axis { width_bits: 8 });
    };
    match width.word().parse() {
        Ok(width_bits @ (8 | 32 | 64 | 128)) => Ok(Link::Axis { width_bits }),
        _ => Err(width.fault("`axis` has no such width", "write 8, 32, 64 or 128")),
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
