//! Lists of fields, and a field's `type`, `base` and `labels`.

use hwtrace_ctf::Base;

use super::error::Fault;
use super::names;
use super::toml_value::{Table, Value};
use super::{Event, Field};

const KEYS: [&str; 4] = ["name", "type", "base", "labels"];
const MAX_PAYLOAD_BITS: u32 = 2048;
const MAX_INTEGER_BITS: u32 = 64;
/// What a wider field is cut into.
const WORD_BITS: u32 = 32;

/// Adds the fields that `list` describes to `event`, and leaves room for `spare_bits` more.
pub(super) fn append(event: &mut Event, list: &[Value], spare_bits: u32) -> Result<(), Fault> {
    let most = MAX_PAYLOAD_BITS - spare_bits;
    for (value, name) in list.iter().zip(names(list)?) {
        let field = read(names::read(name)?, &value.table(&KEYS)?)?;
        event.fields.push(field);
        if event.payload_bits() > most {
            let cause = format!("`{}` has room for {most} bits of fields", event.name);
            return Err(value.fault(cause, "move the rest to a second event"));
        }
    }
    Ok(())
}

/// The `name` of each field in `list`.
pub(super) fn names<'a>(list: &[Value<'a>]) -> Result<Vec<Value<'a>>, Fault> {
    let name = |value: &Value<'a>| value.table(&KEYS)?.require("name", "name = \"my_field\"");
    list.iter().map(name).collect()
}

/// The field `name`, as `table` describes it.
pub(super) fn read(name: &str, table: &Table) -> Result<Field, Fault> {
    let mut field = of_type(name, table.require("type", "type = \"u8\"")?)?;
    if let Some(value) = table.get("base") {
        field.base = base(value)?;
    }
    if let Some(lone) = table.get("labels")
        && lone.text().is_ok_and(|text| text.contains(','))
    {
        let help = "write a list, as in [\"idle\", \"busy\"]";
        return Err(lone.fault("is this one label, or several?", help));
    }
    field.labels = labels(&table.list("labels"), &field)?;
    Ok(field)
}

/// Reads `u12`, `i7`, the array `u8[6]`, or the wide `u128`.
pub(super) fn of_type(name: &str, value: Value) -> Result<Field, Fault> {
    let word: String = value.word().split_whitespace().collect();
    let number = |text: &str| text.trim_matches(|c: char| !c.is_ascii_digit()).parse();
    let (element, length) = match word.split_once('[') {
        Some((_, range)) if range.contains(':') => return Err(verilog_range(value, range)),
        Some((element, length)) => (element, Some(number(length).unwrap_or(1))),
        None => (word.as_str(), None),
    };
    let signed = word.starts_with(['i', 's']);
    let widest = match (signed, length) {
        (false, None) => MAX_PAYLOAD_BITS,
        _ => MAX_INTEGER_BITS,
    };
    let bits = number(element).unwrap_or(1_u32).clamp(1, widest);
    let length = length.map(|length| length.clamp(1, MAX_PAYLOAD_BITS / bits));

    let brackets = length.map_or(String::new(), |length| format!("[{length}]"));
    let nearest = format!("{}{bits}{brackets}", if signed { 'i' } else { 'u' });
    if word != nearest {
        let help = format!(
            "the types are u1 to u{MAX_PAYLOAD_BITS}, i1 to i64, and arrays such as u8[6]; \
             did you mean \"{nearest}\"?"
        );
        return Err(value.fault(format!("unknown type `{word}`"), help));
    }
    let mut field = Field::unsigned(name, bits * length.unwrap_or(1));
    if bits > MAX_INTEGER_BITS {
        (field.bits, field.length) = (WORD_BITS, Some(bits.div_ceil(WORD_BITS)));
        (field.wide, field.base) = (true, Base::Hexadecimal);
    } else {
        (field.bits, field.length, field.signed) = (bits, length, signed);
    }
    Ok(field)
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
    match field.length {
        None => Ok(field),
        Some(_) => Err(kind.fault(
            "this must be one integer, of at most 64 bits",
            "write a type such as \"u64\"",
        )),
    }
}

fn base(value: Value) -> Result<Base, Fault> {
    match value.word().as_str() {
        "2" | "bin" | "binary" => Ok(Base::Binary),
        "10" | "dec" | "decimal" => Ok(Base::Decimal),
        "16" | "hex" | "hexadecimal" => Ok(Base::Hexadecimal),
        _ => Err(value.fault("unknown base", "write \"hex\", \"decimal\" or \"binary\"")),
    }
}

fn labels(values: &[Value], field: &Field) -> Result<Vec<String>, Fault> {
    if let Some(first) = values.first().filter(|_| field.length.is_some()) {
        let help = "give the part that has labels a field of its own";
        return Err(first.fault("an array or a wide field takes no labels", help));
    }
    let room = 2_usize.saturating_pow(field.bits - u32::from(field.signed));
    if let Some(extra) = values.get(room) {
        let cause = format!("this label is for {room}, which the field cannot hold");
        return Err(extra.fault(cause, "widen the field's type"));
    }
    let label = |value: &Value| match value.text()? {
        "" => Err(value.fault("a label is empty", "call an unused value \"reserved\"")),
        text if text.contains(char::is_control) => {
            Err(value.fault("a label has a control character", "keep to printable text"))
        }
        text => Ok(text.to_owned()),
    };
    values.iter().map(label).collect()
}
