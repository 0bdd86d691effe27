//! An event's fields as a flat row.
//!
//! The payload comes first, then the contexts from the closest outward. A structure's members have
//! a column each, named with dots. An enumeration has two: its number and its label. An array or a
//! variant is one column.

use std::borrow::Cow;

use hwtrace_ctf::{
    Base, DecodeError, Event, EventClass, Field, FieldType, Integer, Scope, StreamClass, Value,
};

use super::names::Names;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub name: String,
    /// Of its cells or, in a list, of their elements.
    pub kind: Kind,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Integer {
        bits: u32,
        signed: bool,
    },
    Boolean,
    Single,
    Double,
    Text,
    Blob,
    /// Anything that has parts.
    Nested,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    One,
    /// It may be [`Cell::Null`].
    Optional,
    /// An array, which comes as [`Cell::Nested`].
    List,
}

/// A value in a row.
pub enum Cell<'a> {
    Null,
    Unsigned(u64),
    /// An unsigned integer that people read in hexadecimal.
    Address(u64),
    Signed(i64),
    Boolean(bool),
    Single(f32),
    Double(f64),
    Text(Cow<'a, str>),
    Blob(&'a [u8]),
    Nested(Nested<'a>),
}

/// A structure, an array or a variant.
#[derive(Clone, Copy)]
pub struct Nested<'a>(&'a Value<'a>, &'a FieldType);

/// The columns of one class of event.
pub struct Layout {
    pub columns: Vec<Column>,
    /// The scopes that have columns, and whether each of their leaves is a whole column.
    scopes: Vec<(Scope, bool)>,
}

impl Column {
    pub fn new(name: &str, kind: Kind, shape: Shape) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            shape,
        }
    }
}

impl Kind {
    fn of(ty: &FieldType) -> Self {
        match (ty, ty.integer()) {
            (FieldType::Boolean(_), _) => Self::Boolean,
            (_, Some(&Integer { bits, signed, .. })) => Self::Integer { bits, signed },
            (FieldType::Float(float), _) if float.exponent_bits > 8 || float.mantissa_bits > 24 => {
                Self::Double
            }
            (FieldType::Float(_), _) => Self::Single,
            (FieldType::String(_), _) => Self::Text,
            (FieldType::Array(array), _) if array.is_text() => Self::Text,
            (FieldType::Array(array), _) if array.media_type.is_some() => Self::Blob,
            _ => Self::Nested,
        }
    }
}

impl<'a> Cell<'a> {
    #[inline(always)]
    fn new(value: &'a Value<'a>, ty: &'a FieldType) -> Self {
        match *value {
            Value::Unsigned(number) => match ty {
                FieldType::Integer(integer) if integer.base == Base::Hexadecimal => {
                    Self::Address(number)
                }
                _ => Self::Unsigned(number),
            },
            Value::Signed(number) => Self::Signed(number),
            Value::Enum(number, labelled) if labelled.integer.signed => Self::Signed(number as i64),
            Value::Enum(number, _) => Self::Unsigned(number as u64),
            Value::BitMap(bits, _) => Self::Address(bits),
            Value::Boolean(truth) => Self::Boolean(truth),
            Value::Float(number) if Kind::of(ty) == Kind::Single => Self::Single(number as f32),
            Value::Float(number) => Self::Double(number),
            Value::Blob(bytes) => Self::Blob(bytes),
            Value::Struct(_) | Value::Array(_) | Value::Variant(_) => {
                Self::Nested(Nested(value, ty))
            }
            _ => value.text().map_or(Self::Null, Self::Text),
        }
    }

    pub fn text(text: &'a str) -> Self {
        Self::Text(text.into())
    }

    pub fn integer(&self) -> Option<i128> {
        match *self {
            Self::Unsigned(number) | Self::Address(number) => Some(number.into()),
            Self::Signed(number) => Some(number.into()),
            Self::Boolean(truth) => Some(truth.into()),
            _ => None,
        }
    }

    pub fn float(&self) -> Option<f64> {
        match *self {
            Self::Single(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }
}

impl<'a> Nested<'a> {
    /// The elements, if it is an array.
    pub fn elements(self) -> Option<impl Iterator<Item = Cell<'a>>> {
        let Self(Value::Array(values), FieldType::Array(array)) = self else {
            return None;
        };
        Some(values.iter().map(|value| Cell::new(value, &array.element)))
    }

    /// A structure's members, or a variant's chosen option.
    pub fn members(self) -> impl Iterator<Item = (&'a str, Cell<'a>)> {
        (self.0.members().iter()).map(|member| {
            let Field { name, ty, .. } = member.field;
            (name.as_str(), Cell::new(&member.value, ty))
        })
    }
}

impl Layout {
    pub fn of(event: &Event) -> Self {
        Self::new(event.stream_class(), event.class())
    }

    pub fn new(stream: &StreamClass, class: &EventClass) -> Self {
        let (mut columns, mut scopes) = (Vec::new(), Vec::new());
        for (scope, root) in [
            (Scope::Payload, &class.payload),
            (Scope::EventContext, &class.context),
            (Scope::StreamEventContext, &stream.event_context),
            (Scope::PacketContext, &stream.packet_context),
        ] {
            let (fields, start) = (root.iter().flat_map(|root| root.fields()), columns.len());
            for field in fields.filter(|field| is_shown(scope, field)) {
                declare(&mut columns, field.name.clone(), &field.ty);
            }
            let is_leaf = |it: &Column| it.shape != Shape::List && it.kind != Kind::Nested;
            if columns.len() > start {
                scopes.push((scope, columns[start..].iter().all(is_leaf)));
            }
        }
        // Where names clash, the device's own fields keep theirs.
        let (labels, fields): (Vec<_>, Vec<_>) =
            (columns.iter_mut()).partition(|column| column.shape == Shape::Optional);
        let mut names = Names::default();
        for column in fields.into_iter().chain(labels) {
            column.name = names.claim(&column.name);
        }
        Self { columns, scopes }
    }

    /// Gives `each` the index and the cell of every column, in order.
    #[inline]
    pub fn read(
        &self,
        event: &Event,
        mut each: impl FnMut(usize, Cell<'_>),
    ) -> Result<(), DecodeError> {
        let mut index = 0;
        let mut give = |value: &Value, ty: &FieldType| {
            each(index, Cell::new(value, ty));
            index += 1;
            if has_labels(ty) {
                each(index, label(value));
                index += 1;
            }
        };
        for &(scope, is_flat) in &self.scopes {
            if is_flat {
                event.leaves(scope, |leaf| {
                    if is_shown(scope, leaf.parents.first().unwrap_or(&leaf.field)) {
                        give(&leaf.value, &leaf.field.ty);
                    }
                })?;
            } else if let Some(root) = event.value(scope)? {
                for member in root.members().iter().filter(|it| is_shown(scope, it.field)) {
                    flatten(&member.value, &member.field.ty, &mut give);
                }
            }
        }
        Ok(())
    }
}

/// A packet's sizes, times and counts say nothing of one event.
#[inline]
fn is_shown(scope: Scope, field: &Field) -> bool {
    scope != Scope::PacketContext || field.role.is_none()
}

#[inline]
pub fn has_labels(ty: &FieldType) -> bool {
    match ty {
        FieldType::BitMap(map) => !map.flags.is_empty(),
        _ => matches!(ty, FieldType::Enum(_)),
    }
}

fn declare(columns: &mut Vec<Column>, name: String, ty: &FieldType) {
    match (ty, Kind::of(ty)) {
        (FieldType::Struct(structure), _) => {
            for field in structure.fields() {
                declare(columns, format!("{name}.{}", field.name), &field.ty);
            }
        }
        (FieldType::Array(array), Kind::Nested) => {
            columns.push(Column::new(&name, Kind::of(&array.element), Shape::List));
        }
        (_, kind) => columns.push(Column::new(&name, kind, Shape::One)),
    }
    if has_labels(ty) {
        columns.push(Column::new(&(name + "_label"), Kind::Text, Shape::Optional));
    }
}

fn flatten(value: &Value, ty: &FieldType, give: &mut impl FnMut(&Value, &FieldType)) {
    match value {
        Value::Struct(members) => {
            for member in members {
                flatten(&member.value, &member.field.ty, give);
            }
        }
        _ => give(value, ty),
    }
}

/// An enumeration's labels or a bit map's flags, with `|` between them.
fn label<'a>(value: &Value<'a>) -> Cell<'a> {
    fn join<'a>(labels: impl Iterator<Item = &'a str>) -> Option<Cow<'a, str>> {
        labels.map(Cow::from).reduce(|all, next| all + "|" + next)
    }
    let label = match *value {
        Value::Enum(number, labelled) => join(labelled.labels(number)),
        Value::BitMap(bits, map) => join(map.flags_of(bits)),
        _ => None,
    };
    label.map_or(Cell::Null, Cell::Text)
}
