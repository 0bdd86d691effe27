//! The keys of `[link]`.

use super::Link;
use super::error::{Fault, suggest};
use super::toml_value::{Table, Value};
use crate::units;

pub(super) const KEYS: [&str; 4] = ["type", "baud", "width", "packet"];
pub(super) const MAX_PACKET_BYTES: u64 = 1 << 20;
const TYPES: [&str; 5] = ["uart", "axis", "ft245-sync", "ft245-async", "file"];
/// Half of what an 8N1 receiver bears; the other half is the receiver's own.
const MAX_BAUD_ERROR: f64 = 0.02;
/// With fewer, a receiver cannot find the middle of a bit.
const MIN_RECEIVED_BIT_CYCLES: u64 = 4;
const COMMON_BAUDS: [u64; 15] = [
    12_000_000, 6_000_000, 4_000_000, 3_000_000, 2_000_000, 1_500_000, 1_000_000, 921_600, 500_000,
    460_800, 230_400, 115_200, 57_600, 19_200, 9_600,
];

pub(super) fn read(value: Value, clock_hz: u64) -> Result<Link, Fault> {
    let any_link = value.table(&KEYS)?;
    let kind = any_link.require("type", "type = \"uart\" or type = \"axis\"")?;
    let with = |own: &[&str]| value.table(&[&["type"], own, &["packet"]].concat());
    match kind.word().as_str() {
        "uart" => uart(
            with(&["baud"])?.require("baud", "baud = 3000000")?,
            clock_hz,
        ),
        "axis" => axis(with(&["width"])?.get("width")),
        "ft245-sync" => with(&[]).and(Ok(Link::Ft245Sync)),
        "ft245-async" => with(&[]).and(Ok(Link::Ft245Async)),
        "file" => with(&[]).and(Ok(Link::File)),
        other => Err(kind.fault(
            format!("unknown link type `{other}`"),
            suggest(other, &TYPES),
        )),
    }
}

/// Refuses a link that could not receive commands.
pub(super) fn check_control(link: Link, table: &Table, clock_hz: u64) -> Result<(), Fault> {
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

/// The fixed size of packets, if there is one.
pub(super) fn packet_bytes(table: &Table) -> Result<Option<u64>, Fault> {
    let Some(value) = table.get("packet") else {
        return Ok(None);
    };
    let bytes = value.quantity(|text| units::bytes(text, MAX_PACKET_BYTES))?;
    if bytes % 8 != 0 {
        let help = format!("try packet = {}", bytes.next_multiple_of(8));
        return Err(value.fault("a packet's size is a multiple of 8 bytes", help));
    }
    Ok(Some(bytes))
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
