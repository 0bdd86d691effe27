//! A bus in a design: its widths, and what stands in for the signals that it lacks.

use crate::description::Source;
use crate::design::{End, Expression, SignalId};
use crate::read::connect::Connect;
use crate::read::error::Fault;

/// For each of the keys `address`, `data` and `id`, the signals that have that width.
const WIDTHS: [(&str, &[&str]); 3] = [
    ("address", &["araddr", "awaddr", "adr", "paddr"]),
    ("data", &["wdata", "rdata", "tdata", "dat", "pwdata"]),
    ("id", &["arid", "awid", "rid", "bid", "tid"]),
];
const HIGH_IF_MISSING: [&str; 7] = [
    "wstrb", "tready", "tkeep", "tlast", "sel", "pstrb", "pready",
];
/// The ends of their names.
const LOW_IF_MISSING: [&str; 11] = [
    "prot", "resp", "lock", "cache", "qos", "data", "dat", "err", "rty", "arlen", "awlen",
];
const INCREMENTING: u8 = 1;

/// That which the design gives a key. A bus with no id has one of no bits.
pub fn width(connect: &Connect, key: &str) -> Result<Option<u32>, Fault> {
    let (_, signals) = WIDTHS.iter().find(|it| it.0 == key).expect("it is listed");
    let mut widest = (key == "id").then_some(0);
    for signal in *signals {
        widest = widest.max(connect.signal(signal)?.map(|it| it.bits));
    }
    let unsaid = if key == "address" {
        word_address(connect)?.map_or(0, |it| it.1)
    } else {
        0
    };
    Ok(widest.map(|bits| bits + unsaid))
}

/// Wishbone's `adr` and the bits that it lacks, if with those of its lanes it would have just 32 or 64.
fn word_address(connect: &Connect) -> Result<Option<(SignalId, u32)>, Fault> {
    let lanes = connect.signal("sel")?.map_or(1, |it| it.bits.max(1));
    let counts_words = |&id: &SignalId| {
        lanes > 1 && [32, 64].contains(&(connect.target.design.signals[id].bits + lanes.ilog2()))
    };
    Ok(connect
        .found("adr")?
        .filter(counts_words)
        .map(|id| (id, lanes.ilog2())))
}

/// What the standard takes each missing signal for. The source's note names them.
pub fn stand_ins(
    connect: &Connect,
    source: &mut Source,
    lanes: u32,
) -> Result<Vec<(String, End)>, Fault> {
    let mut ends = Vec::new();
    for port in &source.ports {
        let key = &port.name[source.name.len() + 1..];
        let value = match key {
            _ if connect.has(key) || key.starts_with("begin_") => continue,
            _ if HIGH_IF_MISSING.contains(&key) => Expression::ones(port.bits),
            _ if LOW_IF_MISSING.iter().any(|end| key.ends_with(end)) => {
                Expression::constant(0_u8, port.bits)
            }
            "arburst" | "awburst" => Expression::constant(INCREMENTING, port.bits),
            "arsize" | "awsize" => Expression::constant(lanes.ilog2(), port.bits),
            _ => continue,
        };
        ends.push((key.to_owned(), End::Value(value)));
    }
    if !ends.is_empty() {
        let keys = Vec::from_iter(ends.iter().map(|(key, _)| key.as_str())).join(", ");
        *source.note.get_or_insert_default() += &format!(" The design has no {keys} for it.");
    }
    if let Some((address, bits)) = word_address(connect)? {
        let in_bytes = Expression::of(address).within("{", &format!(", {bits}'d0}}"));
        ends.push(("adr".into(), End::Value(in_bytes)));
        *source.note.get_or_insert_default() += " Its `adr` counts words, and the trace has bytes.";
    }
    Ok([ends, connect.usual_resets()].concat())
}
