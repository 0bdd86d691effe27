//! Fields' values in JSON.

use hwtrace_analysis::Value;
use hwtrace_query::Type;
use serde_json::json;

/// A number with all its digits, and one of over 64 bits as hexadecimal text.
pub fn number(value: &Value) -> serde_json::Value {
    match value {
        Value::Absent => serde_json::Value::Null,
        Value::Unsigned(number) => json!(number),
        Value::Signed(number) => json!(number),
        Value::Wide(number) => json!(format!("{:#x}", **number)),
        Value::Float(number) => json!(number),
        Value::Text(text) => json!(text),
        Value::List(elements) => elements.iter().map(number).collect(),
    }
}

/// The same, but its label if it has one.
pub fn labelled(value: &Value, ty: &Type) -> serde_json::Value {
    match (value.label(ty), value, ty) {
        (Some(label), ..) => label.into(),
        (_, Value::Unsigned(_), Type::Integer { bits: 65.., .. }) => value.show(ty).into(),
        _ => number(value),
    }
}
