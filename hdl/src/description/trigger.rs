//! The keys of `[trigger]`, and its conditions.
//!
//! ```text
//! condition  = part { "&&" part }
//! part       = event | event [ "." field ] [ "&" number ] operator ( number | label )
//! ```

use std::ops::RangeInclusive;

use hwtrace_ctf::Base;

use super::error::{Fault, suggest};
use super::toml_value::{Table, Value};
use super::{Event, Field, Stream};

pub(super) const KEYS: [&str; 2] = ["when", "after"];
const MAX_CONDITIONS: usize = 64;
const MAX_PARTS: usize = 16;
const OPERATORS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const FORM: &str = "write \"EVENT\" or \"EVENT.FIELD == VALUE\"; join tests of one event with \
                    &&, and list alternatives as when = [\"…\", \"…\"]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    /// Any one of them fires it.
    pub conditions: Vec<Condition>,
    /// How long it stays fired, unless it waits for the host.
    pub after_cycles: Option<u64>,
}

/// An event for which all the comparisons hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// As the trace shows it, however it was spelled.
    pub text: String,
    pub event: String,
    pub comparisons: Vec<Comparison>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// Where the field begins in its event's payload.
    pub offset_bits: u32,
    pub bits: u32,
    pub signed: bool,
    pub mask: Option<i128>,
    /// As Verilog writes it.
    pub operator: &'static str,
    pub value: i128,
}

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
    let events: Vec<&Event> = streams.iter().flat_map(Stream::events).collect();
    let condition = |value: &Value| {
        condition(value.text()?, &events).map_err(|(cause, help)| value.fault(cause, help))
    };
    values.iter().map(condition).collect()
}

/// A cause and what to try.
type Refusal = (String, String);

fn refuse<T>(cause: impl Into<String>, help: impl Into<String>) -> Result<T, Refusal> {
    Err((cause.into(), help.into()))
}

fn condition(text: &str, events: &[&Event]) -> Result<Condition, Refusal> {
    if text.matches("&&").count() >= MAX_PARTS {
        let cause = format!("a condition has at most {MAX_PARTS} parts");
        return refuse(cause, "work it out in your design, for `trigger_in`");
    }
    let name = split_name(text).0;
    let Some(event) = events.iter().find(|event| event.name == name) else {
        let names: Vec<&str> = events.iter().map(|event| event.name.as_str()).collect();
        return match name {
            "" => refuse("a condition begins with an event's name", FORM),
            "trigger_in" => refuse("`trigger_in` always fires the trigger", "leave it out here"),
            _ => refuse(format!("there is no event `{name}`"), suggest(name, &names)),
        };
    };
    let mut parts = Vec::new();
    for part in text.split("&&") {
        match split_name(part) {
            (other, _) if other != name => {
                return refuse(format!("each part here must begin with `{name}`"), FORM);
            }
            (_, "") => {}
            (_, rest) => parts.push(comparison(event, rest)?),
        }
    }
    let (texts, comparisons): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    Ok(Condition {
        text: Some(texts.join(" && "))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| name.to_owned()),
        event: name.to_owned(),
        comparisons,
    })
}

/// The name at the start of `text`, and what follows it.
fn split_name(text: &str) -> (&str, &str) {
    split_while(text, |c| c.is_ascii_alphanumeric() || c == '_')
}

fn split_while(text: &str, belongs: fn(char) -> bool) -> (&str, &str) {
    let text = text.trim();
    let (head, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
    (head, rest.trim())
}

/// Reads what follows an event's name, and gives its plain spelling too.
fn comparison(event: &Event, text: &str) -> Result<(String, Comparison), Refusal> {
    let (index, text) = field_index(event, text)?;
    let field = &event.fields[index];
    let (mask, text) = match text.strip_prefix('&').map(split_name) {
        Some((digits, rest)) => (Some(mask(field, digits)?), rest),
        None => (None, text),
    };
    let (typed, text) = split_while(text, |c| "=!<>".contains(c));
    let typed = if typed == "=" { "==" } else { typed };
    let Some(operator) = OPERATORS.into_iter().find(|&operator| operator == typed) else {
        let cause = format!("`{}` needs one of {}", field.name, OPERATORS.join(" "));
        return refuse(cause, FORM);
    };
    let comparison = Comparison {
        offset_bits: event.fields[..index].iter().map(Field::wire_bits).sum(),
        bits: field.bits,
        signed: field.signed,
        mask,
        operator,
        value: value(field, text)?,
    };
    check_outcome(field, &comparison)?;
    let mask = mask.map_or(String::new(), |mask| format!(" & {mask:#x}"));
    let value = spelling(field, &comparison);
    let text = format!("{}.{}{mask} {operator} {value}", event.name, field.name);
    Ok((text, comparison))
}

/// A lone field need not be named.
fn field_index<'a>(event: &Event, text: &'a str) -> Result<(usize, &'a str), Refusal> {
    let names: Vec<&str> = event.fields.iter().map(|f| f.name.as_str()).collect();
    let (name, rest) = match (text.strip_prefix('.'), &names[..]) {
        (_, []) => return refuse(format!("`{}` has no fields", event.name), FORM),
        (Some(text), _) => split_name(text),
        (None, [only]) => (*only, text),
        (None, _) => return refuse(format!("`{}` has several fields", event.name), FORM),
    };
    match names.iter().position(|&each| each == name) {
        None => refuse(
            format!("`{}` has no field `{name}`", event.name),
            suggest(name, &names),
        ),
        Some(index) if event.fields[index].length.is_some() => refuse(
            "an array or a wide field cannot be compared",
            "give the part that matters a field of its own",
        ),
        Some(index) => Ok((index, rest)),
    }
}

fn range(field: &Field) -> RangeInclusive<i128> {
    let least = -(i128::from(field.signed) << (field.bits - 1));
    least..=least + (1 << field.bits) - 1
}

fn number(text: &str) -> Option<i128> {
    let text = text.to_ascii_lowercase().replace('_', "");
    match text.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2).ok().map(i128::from),
        _ => text.parse().ok(),
    }
}

fn mask(field: &Field, digits: &str) -> Result<i128, Refusal> {
    match number(digits) {
        Some(mask @ 1..) if !field.signed && range(field).contains(&mask) => Ok(mask),
        _ => refuse(
            format!("this is no mask for `{}`", field.name),
            "a mask picks some bits of an unsigned field, as in \"EVENT.FIELD & 0x0F == 3\"",
        ),
    }
}

/// The values that have `label`.
fn labelled(field: &Field, label: &str) -> Vec<i128> {
    let values = (0..).zip(&field.labels).filter(|(_, each)| *each == label);
    values.map(|(value, _)| value).collect()
}

fn value(field: &Field, text: &str) -> Result<i128, Refusal> {
    let quoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let label = quoted('\'').or(quoted('"')).unwrap_or(text);
    match (number(text), &labelled(field, label)[..]) {
        (Some(number), []) if range(field).contains(&number) => Ok(number),
        (Some(number), []) => {
            let (least, most) = range(field).into_inner();
            let cause = format!("`{}` cannot hold {number}", field.name);
            refuse(cause, format!("its values go from {least} to {most}"))
        }
        (number, &[value]) if number.is_none_or(|number| number == value) => Ok(value),
        (_, [value, ..]) => refuse(
            format!("`{label}` could mean more than one value"),
            format!("write the one that you mean in hexadecimal, such as {value:#x}"),
        ),
        (None, []) if field.labels.is_empty() || label.contains([' ', '|']) || text.is_empty() => {
            refuse(format!("`{text}` is not a number such as 12 or 0xC"), FORM)
        }
        (None, []) => {
            let labels: Vec<&str> = field.labels.iter().map(String::as_str).collect();
            let cause = format!("`{}` has no label `{label}`", field.name);
            refuse(cause, suggest(label, &labels))
        }
    }
}

/// Refuses a comparison whose outcome is the same for every value.
fn check_outcome(field: &Field, comparison: &Comparison) -> Result<(), Refusal> {
    let (least, most) = range(field).into_inner();
    let holds = match (comparison.operator, comparison.mask, comparison.value) {
        ("==" | "!=", Some(mask), value) if value & !mask != 0 => comparison.operator == "!=",
        ("==" | "!=", ..) => return Ok(()),
        (_, Some(_), _) => return refuse("a mask goes with == or !=", "leave the mask out"),
        ("<" | ">=", _, value) if value == least => comparison.operator == ">=",
        (">" | "<=", _, value) if value == most => comparison.operator == "<=",
        _ => return Ok(()),
    };
    let when = if holds { "always" } else { "never" };
    let cause = format!("this test of `{}` {when} holds", field.name);
    refuse(
        cause,
        "check the value against the field's type and the mask",
    )
}

fn spelling(field: &Field, comparison: &Comparison) -> String {
    let value = comparison.value;
    let label = usize::try_from(value)
        .ok()
        .and_then(|at| field.labels.get(at));
    match label {
        _ if comparison.mask.is_some() => format!("{value:#x}"),
        Some(label) if labelled(field, label).len() == 1 => label.clone(),
        _ if field.base == Base::Hexadecimal && value >= 0 => format!("{value:#x}"),
        _ => value.to_string(),
    }
}
