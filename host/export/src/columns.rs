//! An event's fields as a flat row.
//!
//! The payload comes first, then the contexts from the closest outward. A structure's members have
//! a column each, named with dots. An enumeration has two: its number and its label. An array or a
//! variant is one column, and so is an integer that is stored as an array of words.

use std::borrow::Cow;

use hwtrace_ctf::{
    DecodeError, Event, EventClass, Field, FieldType, Length, Scope, StreamClass, Value,
};
use hwtrace_query::{Subject, Type};

use crate::cell::{Cell, Kind};
use crate::names::Names;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub name: String,
    /// Of its cells or, in a list, of their elements.
    pub kind: Kind,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    One,
    /// It may be [`Cell::Null`].
    Optional,
    /// An array, which comes as [`Cell::Nested`].
    List,
}

/// The columns of one class of event.
pub struct Layout {
    pub columns: Vec<Column>,
    /// How many of those are the payload's.
    pub payload: usize,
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

    /// Of columns with the same name, the first keeps it.
    pub fn tell_apart(columns: &mut [Self]) {
        let mut names = Names::default();
        for column in columns {
            column.name = names.claim(&column.name);
        }
    }
}

impl Layout {
    pub fn of(event: &hwtrace_analysis::Event) -> Self {
        Self::new(event.raw.stream_class(), event.raw.class(), event.about)
    }

    /// `about` is what the analysis makes of the class.
    pub fn new(stream: &StreamClass, class: &EventClass, about: &Subject) -> Self {
        let (mut columns, mut scopes, mut payload) = (Vec::new(), Vec::new(), 0);
        for (scope, root) in [
            (Scope::Payload, &class.payload),
            (Scope::EventContext, &class.context),
            (Scope::StreamEventContext, &stream.event_context),
            (Scope::PacketContext, &stream.packet_context),
        ] {
            let (fields, start) = (root.iter().flat_map(|root| root.fields()), columns.len());
            for field in fields.filter(|field| is_shown(scope, field)) {
                match wide(field, about) {
                    Some(kind) => columns.push(Column::new(&field.name, kind, Shape::One)),
                    None => declare(&mut columns, field.name.clone(), &field.ty),
                }
            }
            if scope == Scope::Payload {
                payload = columns.len();
            }
            let is_leaf = |it: &Column| {
                it.shape != Shape::List && !matches!(it.kind, Kind::Nested | Kind::Wide { .. })
            };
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
        Self {
            columns,
            payload,
            scopes,
        }
    }

    /// Gives `each` the index and the cell of every column, in order.
    #[inline]
    pub fn read(
        &self,
        event: &Event,
        mut each: impl FnMut(usize, Cell<'_>),
    ) -> Result<(), DecodeError> {
        let mut index = 0;
        for &(scope, is_flat) in &self.scopes {
            if is_flat {
                event.leaves(scope, |leaf| {
                    if is_shown(scope, leaf.parents.first().unwrap_or(&leaf.field)) {
                        give(&leaf.value, &leaf.field.ty, &mut index, &mut each);
                    }
                })?;
            } else if let Some(root) = event.value(scope)? {
                let mut widen = |index: usize, cell: Cell| match self.columns[index] {
                    Column {
                        kind: Kind::Wide { bits, signed },
                        shape: Shape::One,
                        ..
                    } => each(index, cell.widened(bits, signed)),
                    _ => each(index, cell),
                };
                for member in root.members().iter().filter(|it| is_shown(scope, it.field)) {
                    flatten(&member.value, &member.field.ty, &mut index, &mut widen);
                }
            }
        }
        Ok(())
    }
}

/// The type of a state's value.
pub fn state_type(state: &Subject) -> &Type {
    let mut fields = state.fields.iter();
    let value = fields.rfind(|field| field.name == "value" && !field.is_context);
    value.map_or(&Type::Text, |field| &field.ty)
}

/// A packet's sizes, times and counts say nothing of one event.
#[inline]
fn is_shown(scope: Scope, field: &Field) -> bool {
    scope != Scope::PacketContext || field.role.is_none()
}

/// The kind of an array that the analysis takes for one integer.
fn wide(field: &Field, about: &Subject) -> Option<Kind> {
    let FieldType::Array(array) = &field.ty else {
        return None;
    };
    let (Length::Fixed(words), 32) = (&array.length, array.element.integer()?.bits) else {
        return None;
    };
    let namesakes = about.fields.iter().filter(|it| it.name == field.name);
    let widths = namesakes.filter_map(|it| match it.ty {
        Type::Integer {
            bits: bits @ 65..,
            signed,
            ..
        } => Some((bits, signed)),
        _ => None,
    });
    let fits = |(bits, _): &(u32, bool)| u64::from(bits.div_ceil(32)) == *words;
    let (bits, signed) = widths.filter(fits).max()?;
    Some(Kind::Wide { bits, signed })
}

#[inline]
fn has_labels(ty: &FieldType) -> bool {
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

/// Gives `each` the cells of a value that is no structure, and counts them in `index`.
#[inline(always)]
fn give(value: &Value, ty: &FieldType, index: &mut usize, each: &mut impl FnMut(usize, Cell)) {
    each(*index, Cell::new(value, ty));
    *index += 1;
    if has_labels(ty) {
        each(*index, label(value));
        *index += 1;
    }
}

/// The same for any value.
fn flatten(value: &Value, ty: &FieldType, index: &mut usize, each: &mut impl FnMut(usize, Cell)) {
    match value {
        Value::Struct(members) => {
            for member in members {
                flatten(&member.value, &member.field.ty, index, each);
            }
        }
        _ => give(value, ty, index, each),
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
