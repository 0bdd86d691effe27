//! Field values one by one, with no tree built.

use std::ops::Range;

use super::{DecodeError, Event, Value, Visitor};
use crate::{Field, FieldType, Scope};

/// A value that has no parts, and the field that holds it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leaf<'a, 'p> {
    /// The members and options that enclose `field`, outermost first.
    pub parents: &'p [&'a Field],
    /// The field itself or, for an element, its array.
    pub field: &'a Field,
    /// What it holds.
    pub value: Value<'a>,
}

impl<'a> Event<'a> {
    /// Gives `each` the numbers, texts and BLOBs of one scope, in order. It is several times as fast
    /// as [`Event::value`], and allocates nothing unless structures nest.
    #[inline]
    pub fn leaves(&self, scope: Scope, each: impl FnMut(Leaf<'a, '_>)) -> Result<(), DecodeError> {
        let mut leaves = Leaves {
            parents: Vec::new(),
            field: None,
            each,
        };
        self.content.visit(scope, &self.found, &mut leaves)
    }

    /// The number, text or BLOB in the member of this name, from the payload or else the closest
    /// context. Of an array it is the first element.
    pub fn field(&self, name: &str) -> Result<Option<Value<'a>>, DecodeError> {
        let mut value = None;
        for scope in [
            Scope::Payload,
            Scope::EventContext,
            Scope::StreamEventContext,
            Scope::PacketContext,
        ] {
            self.leaves(scope, |leaf| {
                if value.is_none() && leaf.parents.is_empty() && leaf.field.name == name {
                    value = Some(leaf.value);
                }
            })?;
            if value.is_some() {
                break;
            }
        }
        Ok(value)
    }
}

struct Leaves<'a, F> {
    parents: Vec<&'a Field>,
    field: Option<&'a Field>,
    each: F,
}

impl<'a, F: FnMut(Leaf<'a, '_>)> Visitor<'a> for Leaves<'a, F> {
    #[inline(always)]
    fn scalar(&mut self, value: Value<'a>, _: &'a FieldType) {
        if let Some(field) = self.field {
            (self.each)(Leaf {
                parents: &self.parents,
                field,
                value,
            });
        }
    }

    #[inline]
    fn member(&mut self, _: usize, field: &'a Field) {
        self.option(field);
    }

    #[inline]
    fn option(&mut self, field: &'a Field) {
        if let Some(parent) = self.field.replace(field) {
            self.parents.push(parent);
        }
    }

    #[inline]
    fn named(&mut self, _: &'a Field, _: Range<u64>) {
        self.field = self.parents.pop();
    }
}
