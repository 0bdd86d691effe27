//! Refuses periodic sources that the link could not carry even by themselves.

use super::error::Fault;
use super::toml_value::Table;
use super::{Description, Source, Stream, source};
use crate::budget;

pub(super) fn check(description: &Description, root: &Table) -> Result<(), Fault> {
    let values = root.list("stream").into_iter();
    let values = values.flat_map(|stream| stream.lists(&source::KINDS));
    let share = |stream: &Stream, source: &Source| -> f64 {
        let share = |event| budget::periodic_share(description, stream, event);
        // A history is sent only for a while, and may be as dense as it likes.
        let events = source.events.iter().filter(|_| !stream.history);
        events.map(share).sum()
    };
    let streams = description.streams.iter();
    let shares: Vec<_> = streams
        .flat_map(|stream| stream.sources.iter().map(move |source| (stream, source)))
        .filter(|(_, source)| source.is_declared())
        .map(|(stream, source)| (share(stream, source), &source.name))
        .zip(values)
        .collect();
    let total: f64 = shares.iter().map(|((share, _), _)| share).sum();
    match shares.iter().max_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
        Some(((share, name), value)) if total > 1.0 => Err(value.fault_at(
            "period",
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
        )),
        _ => Ok(()),
    }
}
