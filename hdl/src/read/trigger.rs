//! The keys of `[trigger]`.

use hwtrace_query::{ErrorKind, QueryError};

use super::condition;
use super::error::Fault;
use super::program;
use super::subjects::Subjects;
use super::toml_value::{Table, Value};
use crate::description::{Condition, Event, Stream, Trigger};

pub(super) const KEYS: [&str; 4] = ["when", "after", "connect", "ports"];
const MAX_CONDITIONS: usize = 64;

/// The trigger without its conditions, which can be read only once the streams are known.
pub(super) fn read(table: &Table, clock_hz: u64) -> Result<Trigger, Fault> {
    let after = table.get("after").map(|value| value.cycles(clock_hz));
    Ok(Trigger {
        conditions: Vec::new(),
        after_cycles: after.transpose()?,
        program: program::read(table)?,
        has_cause: !table.list("when").is_empty() || is_driven(table),
    })
}

fn is_driven(table: &Table) -> bool {
    let is_input = |it: &Value| it.text().is_ok_and(|it| it.eq_ignore_ascii_case("in"));
    let is_connected = |it: Value| it.text().is_ok() || it.get("in").or(it.get("prefix")).is_some();
    table.list("ports").iter().any(is_input) || table.get("connect").is_some_and(is_connected)
}

/// Adds what depends on the streams.
pub(super) fn connect(
    trigger: &mut Trigger,
    table: &Table,
    streams: &[Stream],
) -> Result<(), Fault> {
    trigger.conditions = conditions(table, streams)?;
    (trigger.program.as_mut()).map_or(Ok(()), |it| program::connect(it, table, streams))
}

fn conditions(table: &Table, streams: &[Stream]) -> Result<Vec<Condition>, Fault> {
    let values = table.list("when");
    if let Some(extra) = values.get(MAX_CONDITIONS) {
        let cause = format!("a trigger has at most {MAX_CONDITIONS} conditions");
        return Err(extra.fault(cause, "work out the rest in your design, for `trigger_in`"));
    }
    let subjects = Subjects::of(streams);
    let read = |value: &Value| {
        let text = value.text()?;
        condition::read(text, &subjects).map_err(|error| fault(value, text, error, streams))
    };
    values.iter().map(read).collect()
}

fn fault(value: &Value, text: &str, error: QueryError, streams: &[Stream]) -> Fault {
    let indent = text.len() - text.trim_start().len();
    let place = indent + error.place.start..indent + error.place.end;
    let sources = streams.iter().flat_map(|stream| &stream.sources);
    let mut chosen = sources.flat_map(|source| &source.carried);
    let names = |event: &&Event| {
        text.split(|c: char| !c.is_alphanumeric() && !"_.[]".contains(c))
            .any(|it| it == event.name)
    };
    match (error.kind, text.get(place.clone())) {
        (ErrorKind::UnknownName, _) if let Some(signal) = chosen.find(names) => value.fault(
            format!("`{}` is there only while a capture watches it", signal.name),
            "set programmable = true and use the capture's --device-trigger, or put it into a wave without `width`",
        ),
        (ErrorKind::UnknownName, Some("trigger_in")) => value.fault_in(
            place,
            "`trigger_in` always fires the trigger",
            "leave it out here",
        ),
        _ => value.fault_in(place, error.cause, error.help),
    }
}
