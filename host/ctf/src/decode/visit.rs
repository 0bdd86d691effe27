//! Reads every field of a scope and hands it to a visitor, allocating nothing.

use std::ops::Range;

use super::cursor::{self, Cursor};
use super::link::{Node, NodeId};
use super::{Cause, Content, DecodeError, Found, Value, WideInteger};
use crate::{
    Array, ByteOrder, Encoding, Field, FieldType, Float, Integer, Length, Scope, Struct, Variant,
    bits, limits,
};

/// The types that have parts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compound {
    Struct,
    Array,
    Variant,
}

/// Takes fields in the order in which they are stored.
pub(crate) trait Visitor<'a> {
    /// A value with no parts.
    fn scalar(&mut self, _value: Value<'a>, _ty: &'a FieldType) {}
    /// The parts of a value follow, up to [`Visitor::end`].
    fn begin(&mut self, _compound: Compound) {}
    fn end(&mut self, _compound: Compound) {}
    /// The value of a structure's member follows.
    fn member(&mut self, _index: usize, _field: &'a Field) {}
    /// The value of a variant's option follows.
    fn option(&mut self, _field: &'a Field) {}
    /// The value of an array's element follows.
    fn element(&mut self, _index: u64) {}
    /// The value just completed was that of `field`, and lay at `bits`.
    fn named(&mut self, _field: &'a Field, _bits: Range<u64>) {}
}

/// Passes over them.
impl Visitor<'_> for () {}

/// Reads the fields of one packet. Scopes must be read in their order.
pub(crate) struct FieldReader<'a> {
    pub cursor: Cursor<'a>,
    pub(super) content: Content<'a>,
    pub(super) nodes: &'a [Node],
    pub(super) byte_order: ByteOrder,
    /// The count of what takes no space, plus the offset at which the count began.
    empty_elements: u64,
}

impl<'a> Content<'a> {
    /// The structure of a scope, if it is declared, and the node of its first member. `event` is
    /// the index of an event class, and matters only for the scopes that belong to one.
    #[inline(always)]
    pub fn root(&self, scope: Scope, event: usize) -> Option<(&'a Struct, NodeId)> {
        let (class, plan) = (self.class(), self.plan());
        let (root, roots) = match scope {
            Scope::PacketHeader => (&self.decoder.metadata.packet_header, &plan.roots),
            Scope::PacketContext => (&class.packet_context, &plan.roots),
            Scope::EventHeader => (&class.event_header, &plan.roots),
            Scope::StreamEventContext => (&class.event_context, &plan.roots),
            Scope::EventContext => (&class.events[event].context, &plan.events[event].roots),
            Scope::Payload => (&class.events[event].payload, &plan.events[event].roots),
        };
        Some((
            root.as_deref()?,
            self.decoder.plan.nodes[roots[scope as usize]].first_part,
        ))
    }

    /// Whether a length or a selector refers to this node, so that [`FieldReader`] must see it.
    pub fn is_source(&self, node: NodeId) -> bool {
        self.decoder.plan.nodes[node].is_source
    }

    /// Gives `visitor` one scope of the packet or, with `event`, of that.
    #[inline]
    pub fn visit(
        self,
        wanted: Scope,
        event: &Found,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), DecodeError> {
        let mut reader = FieldReader::new(self);
        let first = match wanted {
            Scope::PacketHeader | Scope::PacketContext => Scope::PacketHeader,
            _ => {
                self.prepare(&mut reader.cursor)?;
                wanted.min(Scope::StreamEventContext)
            }
        };
        let mut read = || {
            match first {
                Scope::PacketHeader => {}
                Scope::EventHeader => reader.cursor.offset = event.start,
                _ => reader.pass_header(event)?,
            }
            for &scope in &Scope::ALL[first as usize..wanted as usize] {
                reader.scope(scope, event.class, &mut ())?;
            }
            reader.scope(wanted, event.class, visitor)
        };
        read().map_err(|cause| cause.at(reader.cursor.offset))
    }
}

impl<'a> FieldReader<'a> {
    /// At the packet's start.
    #[inline]
    pub fn new(content: Content<'a>) -> Self {
        Self {
            cursor: content.cursor(),
            content,
            nodes: &content.decoder.plan.nodes,
            byte_order: content.decoder.metadata.byte_order,
            empty_elements: 0,
        }
    }

    /// Moves from the packet's start to the end of its header.
    pub fn pass_packet_header(&mut self) -> Result<(), Cause> {
        self.cursor
            .run(&self.content.decoder.plan.packet_header, &mut ())
    }

    /// Moves to the end of an event's header.
    #[inline]
    pub fn pass_header(&mut self, event: &Found) -> Result<(), Cause> {
        if self.content.plan().refers_to_header {
            self.cursor.offset = event.start;
            self.scope(Scope::EventHeader, event.class, &mut ())?;
        }
        (self.cursor.offset, self.empty_elements) = (event.header_end, event.start);
        Ok(())
    }

    /// Reads a scope, if it is declared. `event` is as for [`Content::root`].
    #[inline]
    pub fn scope(
        &mut self,
        scope: Scope,
        event: usize,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        let Some((root, first)) = self.content.root(scope, event) else {
            return Ok(());
        };
        self.cursor.align(root.alignment())?;
        self.members(first, root, visitor)
    }

    fn members(
        &mut self,
        first: NodeId,
        structure: &'a Struct,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        visitor.begin(Compound::Struct);
        for (index, field) in structure.fields().iter().enumerate() {
            visitor.member(index, field);
            self.field(first + index, field, visitor)?;
        }
        visitor.end(Compound::Struct);
        Ok(())
    }

    #[inline]
    fn field(
        &mut self,
        node: NodeId,
        field: &'a Field,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        let start = bits::align(self.cursor.offset, field.ty.alignment());
        self.value(node, &field.ty, visitor)?;
        visitor.named(field, start..self.cursor.offset);
        self.count_if_empty(start)
    }

    /// Lengths and aliases can multiply what takes no space without end, so the data must pay.
    #[inline]
    pub(super) fn count_if_empty(&mut self, start: u64) -> Result<(), Cause> {
        if self.cursor.offset == start {
            self.empty_elements += 1;
            if self.empty_elements > limits::EMPTY_ELEMENTS + start {
                return Err(Cause::EmptyElements);
            }
        }
        Ok(())
    }

    /// Reads the field that `node` stands for. Each kind of integer has a call of its own, so that
    /// its value reaches the visitor in registers.
    #[inline(always)]
    pub fn value(
        &mut self,
        node: NodeId,
        ty: &'a FieldType,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        let FieldType::Integer(integer) = ty else {
            return self.rarer_value(node, ty, visitor);
        };
        self.cursor.align(integer.alignment)?;
        match self.integer(node, integer)? {
            value if integer.signed => visitor.scalar(Value::Signed(value as i64), ty),
            value => visitor.scalar(Value::Unsigned(value as u64), ty),
        }
        Ok(())
    }

    fn rarer_value(
        &mut self,
        node: NodeId,
        ty: &'a FieldType,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        self.cursor.align(ty.alignment())?;
        let scalar = match ty {
            FieldType::Integer(_) => return self.value(node, ty, visitor),
            FieldType::WideInteger(integer) => Value::WideInteger(self.wide_integer(integer)?),
            FieldType::Enum(labelled) => {
                Value::Enum(self.integer(node, &labelled.integer)?, labelled)
            }
            FieldType::Boolean(integer) => Value::Boolean(self.integer(node, integer)? != 0),
            FieldType::BitMap(map) => Value::BitMap(self.integer(node, &map.integer)? as u64, map),
            FieldType::Float(float) => Value::Float(self.float(float)?),
            FieldType::String(encoding) => match encoding.unit_bytes() {
                1 => Value::Text(self.cursor.string()?),
                unit => Value::WideText(self.cursor.wide_string(unit)?, *encoding),
            },
            FieldType::Array(array) => match array.element {
                FieldType::Integer(
                    byte @ Integer {
                        bits: 8,
                        alignment: 8,
                        ..
                    },
                ) if byte.encoding.is_some() || array.media_type.is_some() => {
                    let bytes = self.cursor.take_bytes(self.length(node, array))?;
                    byte.encoding
                        .map_or(Value::Blob(bytes), |encoding| text(bytes, encoding))
                }
                _ => return self.array(node, array, visitor),
            },
            FieldType::Struct(structure) => {
                return self.members(self.nodes[node].first_part, structure, visitor);
            }
            FieldType::Variant(variant) => match self.choose(node, variant)? {
                1.. if variant.is_optional => Value::Absent,
                index => return self.option(node, variant, index, visitor),
            },
        };
        visitor.scalar(scalar, ty);
        Ok(())
    }

    #[inline(always)]
    fn integer(&mut self, node: NodeId, integer: &Integer) -> Result<i128, Cause> {
        let (raw, width) = self
            .cursor
            .coded(integer, integer.byte_order.unwrap_or(self.byte_order))?;
        let value = if integer.signed {
            bits::sign_extend(raw, width).into()
        } else {
            i128::from(raw)
        };
        if self.nodes[node].is_source {
            self.cursor.slots.set(self.nodes[node].slot, value as u64);
        }
        Ok(value)
    }

    fn wide_integer(&mut self, integer: &Integer) -> Result<WideInteger<'a>, Cause> {
        let (start, order) = (
            self.cursor.offset,
            integer.byte_order.unwrap_or(self.byte_order),
        );
        self.cursor.skip(integer.bits.into())?;
        Ok(WideInteger::new(self.cursor.bytes, start, integer, order))
    }

    fn float(&mut self, float: &Float) -> Result<f64, Cause> {
        let order = float.byte_order.unwrap_or(self.byte_order);
        let mut raw = self.cursor.integer(float.bits(), order)?;
        if float.reversed_bits {
            raw = cursor::mirror(raw, float.bits());
        }
        Ok(to_f64(raw, float))
    }

    /// The value of the integer that decides `node`.
    fn source(&self, node: NodeId) -> i128 {
        let source = self.nodes[self.nodes[node].source].as_source();
        source.value(self.cursor.slots.get(source.slot))
    }

    pub(super) fn length(&self, node: NodeId, array: &Array) -> u64 {
        match array.length {
            Length::Fixed(length) => length,
            Length::Field(_) => self.source(node) as u64,
        }
    }

    fn array(
        &mut self,
        node: NodeId,
        array: &'a Array,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        visitor.begin(Compound::Array);
        for index in 0..self.length(node, array) {
            let start = self.cursor.offset;
            visitor.element(index);
            self.value(self.nodes[node].first_part, &array.element, visitor)?;
            self.count_if_empty(start)?;
        }
        visitor.end(Compound::Array);
        Ok(())
    }

    /// The index of the option that the selector chooses.
    pub(super) fn choose(&self, node: NodeId, variant: &Variant) -> Result<usize, Cause> {
        let (selector, mut choices) = (self.source(node), variant.choices.iter());
        let index =
            choices.position(|choice| choice.ranges.iter().any(|range| range.contains(&selector)));
        index.ok_or(Cause::NoChoice(selector as u64))
    }

    fn option(
        &mut self,
        node: NodeId,
        variant: &'a Variant,
        index: usize,
        visitor: &mut impl Visitor<'a>,
    ) -> Result<(), Cause> {
        let field = &variant.choices[index].field;
        visitor.begin(Compound::Variant);
        visitor.option(field);
        self.field(self.nodes[node].first_part + index, field, visitor)?;
        visitor.end(Compound::Variant);
        Ok(())
    }
}

/// The text in an array, which ends at its first code unit of zero.
fn text(bytes: &[u8], encoding: Encoding) -> Value<'_> {
    let until = |zero: Option<usize>| &bytes[..zero.unwrap_or(bytes.len())];
    match encoding.unit_bytes() {
        1 => Value::Text(until(cursor::first_zero(bytes))),
        unit => Value::WideText(until(cursor::first_zero_unit(bytes, unit)), encoding),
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
