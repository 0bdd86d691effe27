//! The keys of `[trigger]`.

use hwtrace_query::{ErrorKind, QueryError};

use super::condition;
use super::error::Fault;

use super::subjects::Subjects;
use super::toml_value::{Table, Value};
use crate::description::{Condition, Stream, Trigger};

pub(super) const KEYS: [&str; 4] = ["when", "after", "connect", "ports"];
const MAX_CONDITIONS: usize = 64;

/// The trigger without its conditions, which can be read only once the streams are known.
pub(super) fn read(table: &Table, clock_hz: u64) -> Result<Trigger, Fault> {
    let after = table.get("after").map(|value| value.cycles(clock_hz));
    Ok(Trigger {
        conditions: Vec::new(),
        after_cycles: after.transpose()?,
    })
}

pub(super) fn conditions(table: &Table, streams: &[Stream]) -> Result<Vec<Condition>, Fault> {
    let values = table.list("when");
    if let Some(extra) = values.get(MAX_CONDITIONS) {
        let cause = format!("a trigger has at most {MAX_CONDITIONS} conditions");
        return Err(extra.fault(cause, "work out the rest in your design, for `trigger_in`"));
    }
    let subjects = Subjects::of(streams);
    let read = |value: &Value| {
        let text = value.text()?;
        condition::read(text, &subjects).map_err(|error| fault(value, text, error))
    };
    values.iter().map(read).collect()
}

fn fault(value: &Value, text: &str, error: QueryError) -> Fault {
    let indent = text.len() - text.trim_start().len();
    let place = indent + error.place.start..indent + error.place.end;
    match (error.kind, text.get(place.clone())) {
        (ErrorKind::UnknownName, Some("trigger_in")) => value.fault_in(
            place,
            "`trigger_in` always fires the trigger",
            "leave it out here",
        ),
        _ => value.fault_in(place, error.cause, error.help),
    }
}
