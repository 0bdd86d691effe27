//! Refuses a description whose plan cannot work, at the key that would mend it.

use super::error::Fault;
use super::toml_value::Table;
use super::{kinds, link};
use crate::description::{Description, Source};
use crate::plan::Plan;

/// Every stream's events must fit the size of packet that the link asks for.
pub(super) fn check_packets(description: &Description, root: &Table) -> Result<(), Fault> {
    let Some((bytes, value)) = description.packet.limit().zip(link::packet_value(root)) else {
        return Ok(());
    };
    let plan = Plan::of(description);
    let needs = plan
        .streams()
        .map(|(stream, store)| (plan.least_packet_bytes(store), &stream.name));
    match needs.max() {
        Some((least, name)) if least > bytes => Err(value.fault(
            format!("the stream `{name}` needs packets of {least} bytes"),
            match least.next_power_of_two() {
                size @ ..=link::MAX_PACKET_BYTES => {
                    format!("try {} = {size}, or a lower `at_once`", value.key)
                }
                _ => "share its sources among several streams, or set `at_once`".to_owned(),
            },
        )),
        _ => Ok(()),
    }
}

/// The link must be able to carry the periodic sources by themselves.
pub(super) fn check_load(description: &Description, root: &Table) -> Result<(), Fault> {
    let plan = &Plan::of(description);
    let mut shares = Vec::new();
    for ((stream, store), value) in plan.streams().zip(root.list("stream")) {
        // A history is sent only for a while, and may be as dense as it likes.
        let share = |source: &Source| -> f64 {
            let events = source.events.iter().filter(|_| !stream.history);
            events
                .map(|event| plan.periodic_share(stream, store, event))
                .sum()
        };
        let sources = stream.declared_sources().zip(kinds::tables_in(&value));
        shares.extend(sources.map(|(source, table)| (share(source), &source.name, table)));
    }
    let total: f64 = shares.iter().map(|(share, ..)| share).sum();
    match shares.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((share, name, table)) if total > 1.0 => {
            Err(table.get("period").unwrap_or(*table).fault(
                format!(
                    "periodic samples alone need {:.0}% of the link, and `{name}` needs {:.0}%",
                    (100.0 * total).ceil(),
                    (100.0 * share).ceil(),
                ),
                format!(
                    "use a faster link, or make the periods {:.0} times as long, \
                 which leaves half of this one for events",
                    (2.0 * total).ceil()
                ),
            ))
        }
        _ => Ok(()),
    }
}
