//! Lists of fields, and a field's `type`, `base` and `labels`.

use std::collections::HashMap;

use hwtrace_ctf::Base;
use hwtrace_query::Lookup;

use super::error::Fault;
use super::names;
use super::toml_value::{Table, Value};
use crate::description::{Event, Field, Form};
use crate::design::Signal;

const KEYS: [&str; 4] = ["name", "type", "base", "labels"];
const MAX_PAYLOAD_BITS: u32 = 2048;
const MAX_INTEGER_BITS: u32 = 64;
const SYMBOL: &str = "symbol";

/// Adds the fields that `list` describes to `event`, and leaves room for `spare_bits` more.
pub(super) fn append(event: &mut Event, list: &[Value], spare_bits: u32) -> Result<(), Fault> {
    let most = MAX_PAYLOAD_BITS - spare_bits;
    for (value, name) in list.iter().zip(names(list)?) {
        let field = read(names::read(name)?, &value.table(&KEYS)?)?;
        event.fields.push(field);
        if event.field_bits() > most {
            let cause = format!("`{}` has room for {most} bits of fields", event.name);
            return Err(value.fault(cause, "move the rest to a second event"));
        }
    }
    Ok(())
}

/// Refuses a field in one of the `lists` whose name is `taken`, or that of an earlier one. Each name and
/// each list comes with what it stands for.
pub(super) fn check_names(
    taken: &[(&str, &str)],
    lists: &[(Vec<Value>, &str)],
) -> Result<(), Fault> {
    let mut owners: HashMap<&str, &str> = taken.iter().copied().collect();
    for (list, owner) in lists {
        for value in names(list)? {
            let name = value.text()?;
            if let Some(earlier) = owners.insert(name, owner) {
                let help = format!("choose another name, such as \"{name}2\"");
                return Err(value.fault(format!("`{name}` is already {earlier}"), help));
            }
        }
    }
    Ok(())
}

/// The `name` of each field in `list`.
fn names<'a>(list: &[Value<'a>]) -> Result<Vec<Value<'a>>, Fault> {
    let name = |value: &Value<'a>| value.table(&KEYS)?.require("name", "name = \"my_field\"");
    list.iter().map(name).collect()
}

/// The field `name`, as `table` describes it.
pub(super) fn read(name: &str, table: &Table) -> Result<Field, Fault> {
    read_for(name, table, None)
}

/// The same for a field that has a design's `signal`. That gives what the table leaves out.
pub(super) fn read_for(name: &str, table: &Table, signal: Option<&Signal>) -> Result<Field, Fault> {
    let mut field =
        match signal.filter(|it| table.get("type").is_none() && it.bits <= MAX_PAYLOAD_BITS) {
            Some(signal) => of_signal(name, signal),
            None => of_type(name, table.require("type", "type = \"u8\"")?)?,
        };
    if let Some(value) = table.get("base") {
        if field.form == Form::Text {
            return Err(value.fault("text has no base", "leave `base` out"));
        }
        field.base = base(value)?;
        if value.word() == SYMBOL {
            if field.form != Form::Integer || field.signed {
                let help = "write a type such as \"u32\"";
                return Err(value.fault("a symbol's address is one unsigned integer", help));
            }
            field.lookup = Some(Lookup::Symbol);
        }
    }
    if table.get("labels").is_some() {
        field.labels = labels(table, &field)?;
    }
    Ok(field)
}

/// As the design declares it.
pub(super) fn of_signal(name: &str, signal: &Signal) -> Field {
    let is_wide = signal.bits > MAX_INTEGER_BITS;
    let signed = signal.is_signed && signal.bits > 1;
    let label = |(bits, label): &(u64, String)| {
        let bits = i128::from(*bits);
        let sign = if signed {
            bits & 1 << (signal.bits - 1)
        } else {
            0
        };
        (bits - 2 * sign, label.replace(char::is_control, ""))
    };
    Field {
        form: if is_wide { Form::Wide } else { Form::Integer },
        base: if is_wide || signal.bits > 4 && !signed && signal.labels.is_empty() {
            Base::Hexadecimal
        } else {
            Base::Decimal
        },
        labels: signal.labels.iter().map(label).collect(),
        signed,
        ..Field::unsigned(name, signal.bits)
    }
}

/// Reads `u12`, `i7`, the array `u8[6]`, the wide `u128`, or `text[24]`.
pub(super) fn of_type(name: &str, value: Value) -> Result<Field, Fault> {
    let word: String = value.word().split_whitespace().collect();
    let number = |text: &str| text.trim_matches(|c: char| !c.is_ascii_digit()).parse();
    let (element, length) = match word.split_once('[') {
        Some((_, range)) if range.contains(':') => return Err(verilog_range(value, range)),
        Some((element, length)) => (element, Some(number(length).unwrap_or(1))),
        None => (word.as_str(), None),
    };
    if ["text", "str", "char"]
        .iter()
        .any(|it| element.starts_with(it))
    {
        return text(name, value, &word, length.or(number(element).ok()));
    }
    let signed = word.starts_with(['i', 's']);
    let widest = match length {
        None => MAX_PAYLOAD_BITS,
        Some(_) => MAX_INTEGER_BITS,
    };
    let bits = number(element).unwrap_or(1_u32).clamp(1, widest);
    let length = length.map(|length| length.clamp(1, MAX_PAYLOAD_BITS / bits));

    let brackets = length.map_or(String::new(), |length| format!("[{length}]"));
    let nearest = format!("{}{bits}{brackets}", if signed { 'i' } else { 'u' });
    if word != nearest {
        let help = format!(
            "the types are u1 to u{MAX_PAYLOAD_BITS}, i1 to i{MAX_PAYLOAD_BITS}, arrays such as u8[6], \
             and text[24]; did you mean \"{nearest}\"?"
        );
        return Err(value.fault(format!("unknown type `{word}`"), help));
    }
    let mut field = Field::unsigned(name, bits * length.unwrap_or(1));
    field.signed = signed;
    if bits > MAX_INTEGER_BITS {
        (field.form, field.base) = (Form::Wide, Base::Hexadecimal);
    } else if length.is_some() {
        field.form = Form::Array { element_bits: bits };
    }
    Ok(field)
}

fn text(name: &str, value: Value, word: &str, bytes: Option<u32>) -> Result<Field, Fault> {
    const MAX_BYTES: u32 = MAX_PAYLOAD_BITS / 8;
    let bytes = bytes.unwrap_or(24).clamp(1, MAX_BYTES);
    if word != format!("text[{bytes}]") {
        let help = format!("text has 1 to {MAX_BYTES} bytes; did you mean \"text[{bytes}]\"?");
        return Err(value.fault(format!("unknown type `{word}`"), help));
    }
    Ok(Field {
        form: Form::Text,
        ..Field::unsigned(name, 8 * bytes)
    })
}

/// Names the type that has as many bits as the rest of `logic[7:0]`.
fn verilog_range(value: Value, range: &str) -> Fault {
    let ends = range.split([':', ']']).filter_map(|end| end.parse().ok());
    let bits = ends.reduce(u32::abs_diff).unwrap_or(7).saturating_add(1);
    let help = format!("write \"u{bits}\", or \"i{bits}\" if it is signed");
    value.fault("a type takes no range of bits", help)
}

/// Refuses an array where arithmetic is done on the value.
pub(super) fn one_integer(field: Field, kind: Value) -> Result<Field, Fault> {
    match field.form {
        Form::Integer => Ok(field),
        _ => Err(kind.fault(
            "this must be one integer, of at most 64 bits",
            "write a type such as \"u64\"",
        )),
    }
}

fn base(value: Value) -> Result<Base, Fault> {
    match value.word().as_str() {
        "2" | "bin" | "binary" => Ok(Base::Binary),
        "10" | "dec" | "decimal" => Ok(Base::Decimal),
        "16" | "hex" | "hexadecimal" | SYMBOL => Ok(Base::Hexadecimal),
        _ => Err(value.fault(
            "unknown base",
            "write \"hex\", \"decimal\", \"binary\" or \"symbol\"",
        )),
    }
}

/// Reads a list of names for the values from 0 up, or a table of values and their names.
fn labels(table: &Table, field: &Field) -> Result<Vec<(i128, String)>, Fault> {
    let Some(all) = table.get("labels") else {
        return Ok(Vec::new());
    };
    if all.text().is_ok_and(|text| text.contains(',')) {
        let help = "write a list, as in [\"idle\", \"busy\"]";
        return Err(all.fault("is this one label, or several?", help));
    }
    let mut entries: Vec<(i128, Value)> = match all.entries() {
        Some(entries) => entries.map(numbered).collect::<Result<_, _>>()?,
        None => (0..).zip(table.list("labels")).collect(),
    };
    entries.sort_by_key(|(number, value)| (*number, value.offset()));
    if let Some([_, (number, again)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
        return Err(again.fault(
            format!("{number} already has a label"),
            "keep one of the two",
        ));
    }
    let label = |(number, value)| Ok((number, label(number, value, field)?.to_owned()));
    entries.into_iter().map(label).collect()
}

/// Reads a whole number, in any of TOML's bases.
pub(super) fn integer(text: &str) -> Option<i128> {
    let word = text.trim().to_lowercase().replace('_', "");
    let prefixed = |(prefix, radix)| Some((word.strip_prefix(prefix)?, radix));
    let radices = [("0x", 16), ("0o", 8), ("0b", 2)];
    let (digits, radix) = radices
        .into_iter()
        .find_map(prefixed)
        .unwrap_or((&word, 10));
    i128::from_str_radix(digits, radix).ok()
}

fn numbered<'a>((key, value): (&str, Value<'a>)) -> Result<(i128, Value<'a>), Fault> {
    let help = "the value comes first, as in labels = { 0x80 = \"fault\", 3 = \"busy\" }";
    match integer(key) {
        Some(number) => Ok((number, value)),
        None => Err(value.fault(format!("{key:?} is not a number"), help)),
    }
}

fn label<'a>(number: i128, value: Value<'a>, field: &Field) -> Result<&'a str, Fault> {
    if field.form != Form::Integer {
        let help = "give the part that has labels a field of its own";
        return Err(value.fault("an array, text or a wide field takes no labels", help));
    }
    let limit = 1 << (field.bits - u32::from(field.signed));
    if !(if field.signed { -limit } else { 0 }..limit).contains(&number) {
        let cause = format!("this label is for {number}, which the field cannot hold");
        return Err(value.fault(cause, "widen the field's type"));
    }
    match value.text()? {
        "" => Err(value.fault("a label is empty", "call an unused value \"reserved\"")),
        text if text.contains(char::is_control) => {
            Err(value.fault("a label has a control character", "keep to printable text"))
        }
        text => Ok(text),
    }
}
