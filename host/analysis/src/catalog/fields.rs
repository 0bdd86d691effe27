//! An event's fields as a flat row of values.
//!
//! The payload comes first, then the contexts from the closest outward. A structure's members and a
//! variant's options are named with dots.

use hwtrace_ctf as ctf;
use hwtrace_ctf::{ByteOrder, DecodeError, EventClass, FieldType, Leaf, Scope, StreamClass, bits};
use hwtrace_query::{BigInt, Field, Label, Type};

use super::declared::Declared;
use crate::value::Value;

/// A row holds a list of up to this many elements. [`Layout::each`] gives all of a longer one.
const LIST_ELEMENTS: usize = 2048;

/// How to read the events of one class.
#[derive(Debug, Default)]
pub struct Layout {
    /// The size of a payload that is read without the decoder, and the places of its integers.
    fixed_bits: u64,
    places: Vec<Place>,
    /// Whether that payload is little-endian, and lies within 8 bytes wherever it begins.
    is_one_word: bool,
    /// The scopes that need the decoder.
    scopes: Vec<(Scope, Vec<Path>)>,
}

/// An integer at a fixed offset in the payload.
#[derive(Debug)]
struct Place {
    field: usize,
    offset: u64,
    bits: u32,
    mask: u64,
    signed: bool,
    order: ByteOrder,
}

/// The way to a leaf.
#[derive(Debug)]
struct Path {
    field: usize,
    /// Of the members that lead to it, outermost first. The catalog keeps them alive.
    addresses: Vec<usize>,
    shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    One,
    List,
    /// 32-bit words of one integer, the lowest first.
    Wide {
        bits: u32,
        signed: bool,
    },
}

impl Layout {
    /// `declare` gives each field's position in the row.
    pub fn new(
        declared: &Declared,
        stream: &StreamClass,
        class: &EventClass,
        mut declare: impl FnMut(Field) -> usize,
    ) -> Self {
        let mut layout = Self::default();
        for (scope, root) in [
            (Scope::Payload, &class.payload),
            (Scope::EventContext, &class.context),
            (Scope::StreamEventContext, &stream.event_context),
            (Scope::PacketContext, &stream.packet_context),
        ] {
            let Some(root) = root else { continue };
            let mut paths = Vec::new();
            // A packet's sizes, times and counts say nothing of one event.
            let is_data = |it: &&ctf::Field| scope != Scope::PacketContext || it.role.is_none();
            for member in root.fields().iter().filter(is_data) {
                let wide_bits = declared.wide_bits(class, member);
                descend(&mut vec![member], false, &mut |members, ty, is_list| {
                    let (ty, shape) = match (wide_bits, is_list) {
                        (Some(bits), _) => wide(bits, declared.lists("signed", class, member)),
                        (None, true) => (ty, Shape::List),
                        (None, false) => (ty, Shape::One),
                    };
                    let names: Vec<&str> = members.iter().map(|it| &*it.name).collect();
                    paths.push(Path {
                        field: declare(Field {
                            name: names.join("."),
                            ty,
                            is_list: shape == Shape::List,
                            is_context: scope != Scope::Payload,
                            lookup: declared
                                .lookup(class, member)
                                .filter(|_| scope == Scope::Payload && shape == Shape::One),
                        }),
                        addresses: members.iter().copied().map(address).collect(),
                        shape,
                    });
                });
            }
            let order = declared.metadata.byte_order;
            match places(root, &paths, order).filter(|_| scope == Scope::Payload) {
                Some(fixed) => (layout.fixed_bits, layout.places) = fixed,
                None if paths.is_empty() => {}
                None => layout.scopes.push((scope, paths)),
            }
        }
        let is_little = layout
            .places
            .iter()
            .all(|place| place.order == ByteOrder::Little);
        layout.is_one_word = is_little && layout.fixed_bits <= 57;
        layout
    }

    /// Whether all its values are integers of up to 64 bits.
    #[inline(always)]
    pub fn is_fixed(&self) -> bool {
        self.scopes.is_empty()
    }

    /// Puts the event's values into a `row` that has room for them. Lists are left out unless
    /// `with_lists`.
    #[inline(always)]
    pub fn read(
        &self,
        event: &ctf::Event,
        row: &mut [Value],
        with_lists: bool,
    ) -> Result<(), DecodeError> {
        let (packet, start) = (event.packet(), event.bits().end - self.fixed_bits);
        // Most payloads fit a word, and one load then serves all their fields.
        let word = packet
            .get(start as usize / 8..)
            .and_then(<[u8]>::first_chunk);
        let word = word
            .filter(|_| self.is_one_word)
            .map(|word| u64::from_le_bytes(*word) >> (start % 8));
        for place in &self.places {
            let raw = match word {
                Some(word) => word >> place.offset & place.mask,
                None => {
                    bits::read(packet, start + place.offset, place.bits, place.order).unwrap_or(0)
                }
            };
            match &mut row[place.field] {
                Value::Unsigned(number) => *number = raw,
                other if place.signed => *other = Value::Signed(bits::sign_extend(raw, place.bits)),
                other => *other = Value::Unsigned(raw),
            }
        }
        match self.is_fixed() {
            true => Ok(()),
            false => self.decode(event, row, with_lists),
        }
    }

    #[inline(never)]
    fn decode(
        &self,
        event: &ctf::Event,
        row: &mut [Value],
        with_lists: bool,
    ) -> Result<(), DecodeError> {
        for (scope, paths) in &self.scopes {
            paths
                .iter()
                .for_each(|path| row[path.field] = Value::Absent);
            let mut parts: Vec<(&Path, Vec<Value>)> = Vec::new();
            visit(event, *scope, paths, |path, leaf| match path.shape {
                Shape::One => row[path.field] = value(leaf),
                Shape::List if !with_lists => {}
                _ => match parts.iter_mut().rfind(|(it, _)| it.field == path.field) {
                    Some((_, values)) if values.len() > LIST_ELEMENTS => {}
                    Some((_, values)) => values.push(value(leaf)),
                    None => parts.push((path, vec![value(leaf)])),
                },
            })?;
            for (path, values) in parts {
                row[path.field] = match path.shape {
                    Shape::Wide { bits, signed } => join_words(&values, bits, signed),
                    _ if values.len() > LIST_ELEMENTS => Value::Absent,
                    _ => Value::List(values.into()),
                };
            }
        }
        Ok(())
    }

    /// Gives `each` every element of every list, with the list's position in the row.
    #[inline(always)]
    pub fn each(&self, event: &ctf::Event, each: impl FnMut(usize, &Value)) {
        if !self.is_fixed() {
            self.each_decoded(event, each);
        }
    }

    #[inline(never)]
    fn each_decoded(&self, event: &ctf::Event, mut each: impl FnMut(usize, &Value)) {
        for (scope, paths) in &self.scopes {
            if paths.iter().any(|path| path.shape == Shape::List) {
                // Reading the row has shown that it decodes.
                let _ = visit(event, *scope, paths, |path, leaf| {
                    if path.shape == Shape::List {
                        each(path.field, &value(leaf));
                    }
                });
            }
        }
    }
}

fn address(field: &ctf::Field) -> usize {
    std::ptr::from_ref(field).addr()
}

/// Gives `each` the members that lead to a leaf within the last of `members`, the leaf's type, and
/// whether an array lies on the way.
fn descend<'m>(
    members: &mut Vec<&'m ctf::Field>,
    mut is_list: bool,
    each: &mut impl FnMut(&[&'m ctf::Field], Type, bool),
) {
    let mut ty = &members[members.len() - 1].ty;
    while let FieldType::Array(array) = ty
        && !array.is_text()
        && array.media_type.is_none()
    {
        (ty, is_list) = (&array.element, true);
    }
    let parts: Vec<&ctf::Field> = match ty {
        FieldType::Struct(structure) => structure.fields().iter().collect(),
        FieldType::Variant(variant) => variant.choices.iter().map(|it| &it.field).collect(),
        _ => return leaf_type(ty).map_or((), |ty| each(members, ty, is_list)),
    };
    for part in parts {
        members.push(part);
        descend(members, is_list, each);
        members.pop();
    }
}

/// `None` for a BLOB.
fn leaf_type(ty: &FieldType) -> Option<Type> {
    let label = |mapping: &ctf::Mapping| Label {
        name: mapping.label.clone(),
        values: mapping.ranges.clone(),
    };
    Some(match (ty, ty.integer()) {
        (FieldType::Float(float), _) => Type::Float { bits: float.bits() },
        (FieldType::Array(array), _) if !array.is_text() => return None,
        (FieldType::WideInteger(integer), _) | (_, Some(integer)) => Type::Integer {
            bits: integer.bits,
            signed: integer.signed,
            radix: match ty {
                FieldType::BitMap(_) => 16,
                _ => integer.base as u32,
            },
            labels: match ty {
                FieldType::Enum(labelled) => labelled.mappings.iter().map(label).collect(),
                _ => Vec::new(),
            },
        },
        (_, None) => Type::Text,
    })
}

fn wide(bits: u32, signed: bool) -> (Type, Shape) {
    let ty = Type::Integer {
        bits,
        signed,
        radix: 16,
        labels: Vec::new(),
    };
    (ty, Shape::Wide { bits, signed })
}

/// The size of a structure that has only plain integers, and their places.
fn places(root: &ctf::Struct, paths: &[Path], order: ByteOrder) -> Option<(u64, Vec<Place>)> {
    let mut end = 0_u64;
    let place = |(member, path): (&ctf::Field, &Path)| {
        let integer = member.ty.integer().filter(|it| !it.reversed_bits)?;
        let offset = end.next_multiple_of(integer.alignment.into());
        end = offset + u64::from(integer.bits);
        (!matches!(member.ty, FieldType::Boolean(_))).then_some(Place {
            field: path.field,
            offset,
            bits: integer.bits,
            mask: bits::mask(integer.bits),
            signed: integer.signed,
            order: integer.byte_order.unwrap_or(order),
        })
    };
    let size = root
        .fixed_bits()
        .filter(|_| root.fields().len() == paths.len())?;
    let places = root.fields().iter().zip(paths).map(place);
    Some((size, places.collect::<Option<_>>()?))
}

/// Gives `each` the leaves of a scope that have a path. They mostly come in the order of `paths`.
#[inline]
fn visit<'p>(
    event: &ctf::Event,
    scope: Scope,
    paths: &'p [Path],
    mut each: impl FnMut(&'p Path, &ctf::Value),
) -> Result<(), DecodeError> {
    let mut last = 0;
    event.leaves(scope, |leaf: Leaf| {
        let is_it = |&index: &usize| {
            let members = leaf.parents.iter().copied().chain([leaf.field]);
            members
                .map(address)
                .eq(paths[index].addresses.iter().copied())
        };
        if let Some(index) = (last..paths.len()).chain(0..last).find(is_it) {
            last = index;
            each(&paths[index], &leaf.value);
        }
    })
}

#[inline]
fn value(leaf: &ctf::Value) -> Value {
    match (leaf, leaf.integer()) {
        (&ctf::Value::Signed(number), _) => Value::Signed(number),
        (ctf::Value::Enum(number, labelled), _) if labelled.integer.signed => {
            Value::Signed(*number as i64)
        }
        (_, Some(number)) => Value::Unsigned(number as u64),
        (&ctf::Value::Float(number), _) => Value::Float(number),
        (&ctf::Value::WideInteger(number), _) => wide_value(number),
        _ => leaf
            .text()
            .map_or(Value::Absent, |text| Value::Text(text.into())),
    }
}

fn wide_value(number: ctf::WideInteger) -> Value {
    let sign = if number.is_negative() { u32::MAX } else { 0 };
    let words = number.words().chain([sign]);
    let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    Value::Wide(BigInt::from_signed_bytes_le(&bytes).into())
}

fn join_words(words: &[Value], bits: u32, signed: bool) -> Value {
    let words = words.iter().rev().filter_map(Value::integer);
    let number = words.fold(BigInt::ZERO, |high, word| (high << 32) + word);
    if signed && number.bit(u64::from(bits) - 1) {
        return Value::Wide((number - (BigInt::from(1) << bits)).into());
    }
    u64::try_from(&number).map_or_else(|_| Value::Wide(number.into()), Value::Unsigned)
}
