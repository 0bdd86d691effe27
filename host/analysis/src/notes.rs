//! What the copy of an excerpt says of itself, in its metadata's `env`.

use hwtrace_ctf::{EnvValue, Metadata, Role, StreamClass};

use crate::catalog::{FILTERED, JOINED};
use crate::completeness::{Completeness, Flaw};
use crate::observer::{Mark, MarkKind};

/// A number follows this, and the value is the time in nanoseconds, a space and the cause.
const TRIGGER: &str = "hwtrace_host_trigger_";

/// A number follows this, and the value is a condition by which the chip dropped events.
const ONLY: &str = "hwtrace_only_";

/// The value is a list in JSON, as in `capture.json`.
const FLAWS: &str = "hwtrace_flaws";

fn raise(metadata: &mut Metadata, key: &str) {
    if metadata.env(key).is_none() {
        metadata.env.push((key.into(), 1.into()));
    }
}

/// It lacks events that it does not count, so its spans and states are unknown.
pub fn note_filter(metadata: &mut Metadata) {
    raise(metadata, FILTERED);
}

/// It lacks its start. That needs saying only if some stream has no sequence count to show it.
pub fn note_late_join(metadata: &mut Metadata) {
    let is_counted = |stream: &StreamClass| {
        (stream.packet_context.as_ref())
            .is_some_and(|it| it.field_with_role(Role::PacketSeqNum).is_some())
    };
    if !metadata.streams.iter().all(is_counted) {
        raise(metadata, JOINED);
    }
}

/// These are the host's triggers, in place of any that it listed. A capture has them in its log.
pub fn note_triggers<'a>(metadata: &mut Metadata, marks: impl Iterator<Item = &'a Mark>) {
    metadata.env.retain(|(key, _)| !key.starts_with(TRIGGER));
    for (number, mark) in marks.enumerate() {
        if let MarkKind::Trigger(cause) = &mark.kind {
            let value = EnvValue::Text(format!("{} {cause}", mark.time));
            metadata.env.push((format!("{TRIGGER}{number}"), value));
        }
    }
}

/// The time and the cause of each trigger that it lists.
pub(crate) fn triggers(metadata: &Metadata) -> impl Iterator<Item = (i64, &str)> {
    metadata.env.iter().filter_map(|(key, value)| match value {
        EnvValue::Text(text) if key.starts_with(TRIGGER) => {
            let (time, cause) = text.split_once(' ')?;
            Some((time.parse().ok()?, cause))
        }
        _ => None,
    })
}

/// The chip dropped what failed these conditions, and the events that say so may lie outside this part.
pub fn note_chip_filters(metadata: &mut Metadata, conditions: &[String]) {
    metadata.env.retain(|(key, _)| !key.starts_with(ONLY));
    let entry =
        |(number, text): (usize, &String)| (format!("{ONLY}{number}"), text.as_str().into());
    metadata
        .env
        .extend(conditions.iter().enumerate().map(entry));
}

pub(crate) fn chip_filters(metadata: &Metadata) -> impl Iterator<Item = &str> {
    metadata.env.iter().filter_map(|(key, value)| match value {
        EnvValue::Text(text) if key.starts_with(ONLY) => Some(&**text),
        _ => None,
    })
}

/// Its capture had these flaws, which its packets may not show.
pub fn note_flaws(metadata: &mut Metadata, completeness: &Completeness) {
    metadata.env.retain(|(key, _)| key != FLAWS);
    let names = serde_json::json!(Vec::from_iter(completeness.flaws())).to_string();
    metadata
        .env
        .extend((!completeness.is_complete()).then(|| (FLAWS.into(), EnvValue::Text(names))));
}

/// The flaws that it lists.
pub(crate) fn flaws(metadata: &Metadata) -> Vec<Flaw> {
    match metadata.env(FLAWS) {
        Some(EnvValue::Text(names)) => {
            serde_json::from_str(names).unwrap_or(vec![Flaw::UnknownAccount])
        }
        _ => Vec::new(),
    }
}
