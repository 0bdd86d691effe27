//! Reads every field of a scope and hands it to a visitor, allocating nothing.

use std::ops::Range;

use super::link::{Node, NodeId};
use super::ops::Cursor;
use super::{Cause, Decoder, Value};
use crate::{
    Array, ByteOrder, Field, FieldType, Float, Integer, Length, Struct, Variant, bits, limits,
};

/// The types that have parts.
#[derive(Clone, Copy)]
pub(super) enum Compound {
    Struct,
    Array,
    Variant,
}

/// Takes fields in the order in which they are stored.
pub(super) trait Visitor<'a> {
    /// A value with no parts.
    fn scalar(&mut self, _value: Value<'a>) {}
    /// The parts of a value follow, up to [`Visitor::end`].
    fn begin(&mut self, _compound: Compound) {}
    fn end(&mut self) {}
    /// The value just completed was that of `field`, and lay at `bits`.
    fn named(&mut self, _field: &'a Field, _bits: Range<u64>) {}
}

/// Passes over them.
impl Visitor<'_> for () {}

pub(super) struct Reader<'a> {
    pub cursor: Cursor<'a>,
    nodes: &'a [Node],
    byte_order: ByteOrder,
    empty_elements: u64,
}

impl<'a> Reader<'a> {
    pub fn new(decoder: &'a Decoder, cursor: Cursor<'a>) -> Self {
        let (nodes, byte_order) = (&decoder.plan.nodes, decoder.metadata.byte_order);
        Self {
            cursor,
            nodes,
            byte_order,
            empty_elements: 0,
        }
    }

    pub fn structure(
        &mut self,
        node: NodeId,
        structure: &'a Struct,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        self.cursor.align(structure.alignment())?;
        visitor.begin(Compound::Struct);
        for (part, field) in (self.nodes[node].first_part..).zip(structure.fields()) {
            self.field(part, field, visitor)?;
        }
        visitor.end();
        Ok(())
    }

    fn field(
        &mut self,
        node: NodeId,
        field: &'a Field,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        let start = bits::align(self.cursor.offset, field.ty.alignment());
        self.value(node, &field.ty, visitor)?;
        visitor.named(field, start..self.cursor.offset);
        Ok(())
    }

    fn value(
        &mut self,
        node: NodeId,
        ty: &'a FieldType,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        self.cursor.align(ty.alignment())?;
        let scalar = match ty {
            FieldType::BitMap(map) => Value::Unsigned(self.integer(node, &map.integer)? as u64),
            FieldType::Integer(integer) | FieldType::Boolean(integer) => {
                match self.integer(node, integer)? {
                    value if integer.signed => Value::Signed(value as i64),
                    value => Value::Unsigned(value as u64),
                }
            }
            FieldType::Enum(enumeration) => {
                Value::Enum(self.integer(node, &enumeration.integer)?, enumeration)
            }
            FieldType::Float(float) => {
                let order = float.byte_order.unwrap_or(self.byte_order);
                Value::Float(to_f64(self.cursor.integer(float.bits(), order)?, float))
            }
            FieldType::String(_) => Value::Text(self.cursor.string()?),
            FieldType::Array(array) if array.is_text() => Value::Text(self.text(node, array)?),
            FieldType::Array(array) => return self.array(node, array, visitor),
            FieldType::Struct(structure) => return self.structure(node, structure, visitor),
            FieldType::Variant(variant) => return self.variant(node, variant, visitor),
        };
        visitor.scalar(scalar);
        Ok(())
    }

    fn integer(&mut self, node: NodeId, integer: &Integer) -> Result<i128, Cause> {
        let raw = self
            .cursor
            .integer(integer.bits, integer.byte_order.unwrap_or(self.byte_order))?;
        let value = if integer.signed {
            bits::sign_extend(raw, integer.bits).into()
        } else {
            i128::from(raw)
        };
        if let Node {
            is_source: true,
            slot,
            ..
        } = self.nodes[node]
        {
            self.cursor.slots.set(slot, value as u64);
        }
        Ok(value)
    }

    /// The value of the integer that decides `node`.
    fn source(&self, node: NodeId) -> i128 {
        let source = self.nodes[self.nodes[node].source].as_source();
        source.value(self.cursor.slots.get(source.slot))
    }

    fn length(&self, node: NodeId, array: &Array) -> u64 {
        match array.length {
            Length::Fixed(length) => length,
            Length::Field(_) => self.source(node) as u64,
        }
    }

    fn text(&mut self, node: NodeId, array: &Array) -> Result<&'a [u8], Cause> {
        let first = (self.cursor.offset / 8) as usize;
        self.cursor
            .skip(self.length(node, array).saturating_mul(8))?;
        let bytes = &self.cursor.bytes[first..(self.cursor.offset / 8) as usize];
        Ok(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
    }

    fn array(
        &mut self,
        node: NodeId,
        array: &'a Array,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        visitor.begin(Compound::Array);
        for _ in 0..self.length(node, array) {
            let start = self.cursor.offset;
            self.value(self.nodes[node].first_part, &array.element, visitor)?;
            self.empty_elements += u64::from(self.cursor.offset == start);
            if self.empty_elements > limits::EMPTY_ELEMENTS {
                return Err(Cause::EmptyElements);
            }
        }
        visitor.end();
        Ok(())
    }

    fn variant(
        &mut self,
        node: NodeId,
        variant: &'a Variant,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        let selector = self.source(node);
        let mut choices = (self.nodes[node].first_part..).zip(&variant.choices);
        let chosen =
            choices.find(|(_, choice)| choice.ranges.iter().any(|range| range.contains(&selector)));
        let (part, choice) = chosen.ok_or(Cause::NoChoice(selector as u64))?;
        visitor.begin(Compound::Variant);
        self.field(part, &choice.field, visitor)?;
        visitor.end();
        Ok(())
    }
}

/// Exact, since no accepted format has more exponent or mantissa than `f64`.
fn to_f64(raw: u64, float: &Float) -> f64 {
    let fraction_bits = float.mantissa_bits - 1;
    let fraction = raw & bits::mask(fraction_bits);
    let exponent = raw >> fraction_bits & bits::mask(float.exponent_bits);
    let bias = bits::mask(float.exponent_bits - 1);
    let widened = |exponent: u64| f64::from_bits(exponent << 52 | fraction << (52 - fraction_bits));
    let magnitude = match exponent {
        0 => (widened(1023) - 1.0) * f64::from_bits((1024 - bias) << 52),
        _ if exponent == bits::mask(float.exponent_bits) => widened(2047),
        _ => widened(exponent + 1023 - bias),
    };
    if raw >> (float.bits() - 1) == 0 {
        magnitude
    } else {
        -magnitude
    }
}
