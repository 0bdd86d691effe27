//! The value of a field.

use std::borrow::Cow;
use std::ops::Range;

use super::WideInteger;
use crate::{BitMap, ByteOrder, Encoding, Enumeration, Field, bits};

/// The value of a field. Text and BLOBs are borrowed from the packet.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// An unsigned integer.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// An integer whose field has over 64 bits.
    WideInteger(WideInteger<'a>),
    /// An enumeration's value, and the type that has its [labels](Enumeration::labels).
    Enum(i128, &'a Enumeration),
    /// A boolean.
    Boolean(bool),
    /// A bit array, and the type that has its [flags](BitMap::flags_of).
    BitMap(u64, &'a BitMap),
    /// A floating-point number.
    Float(f64),
    /// A string or an array of characters, up to its first zero. It need not be valid UTF-8.
    Text(&'a [u8]),
    /// The same in UTF-16 or UTF-32, which [`Value::text`] converts.
    WideText(&'a [u8], Encoding),
    /// A BLOB.
    Blob(&'a [u8]),
    /// A structure's members.
    Struct(Vec<Member<'a>>),
    /// The elements of an array or a sequence.
    Array(Vec<Value<'a>>),
    /// A variant's chosen option, or an optional field that is there.
    Variant(Box<Member<'a>>),
    /// An optional field that is not there.
    Absent,
}

/// A member of a structure, or the chosen option of a variant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member<'a> {
    /// Its name, type and role.
    pub field: &'a Field,
    /// Where it lies in the packet.
    pub bits: Range<u64>,
    /// What it holds.
    pub value: Value<'a>,
}

impl<'a> Value<'a> {
    /// A structure's members or a variant's option; other values have none.
    pub fn members(&self) -> &[Member<'a>] {
        match self {
            Self::Struct(members) => members,
            Self::Variant(option) => std::slice::from_ref(option),
            _ => &[],
        }
    }

    /// The value of the member with this name.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let member = self
            .members()
            .iter()
            .find(|member| member.field.name == name);
        member.map(|member| &member.value)
    }

    /// The number in an integer of up to 64 bits, an enumeration, a boolean or a bit array.
    pub fn integer(&self) -> Option<i128> {
        match *self {
            Self::Unsigned(value) | Self::BitMap(value, _) => Some(value.into()),
            Self::Boolean(value) => Some(value.into()),
            Self::Signed(value) => Some(value.into()),
            Self::Enum(value, _) => Some(value),
            _ => None,
        }
    }

    /// Text in any encoding, with U+FFFD for what is not valid. Valid UTF-8 is not copied.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        match *self {
            Self::WideText(bytes, Encoding::Utf16(order)) => {
                let text = char::decode_utf16(units(bytes, 2, order).map(|unit| unit as u16));
                Some(
                    text.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
                        .collect(),
                )
            }
            Self::WideText(bytes, Encoding::Utf32(order)) => {
                let text = units(bytes, 4, order).map(char::from_u32);
                Some(
                    text.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
                        .collect(),
                )
            }
            Self::Text(bytes) | Self::WideText(bytes, _) => Some(String::from_utf8_lossy(bytes)),
            _ => None,
        }
    }
}

/// The code units in `bytes`. One that is cut short becomes U+FFFD.
fn units(bytes: &[u8], unit_bytes: u32, order: ByteOrder) -> impl Iterator<Item = u32> {
    let read = move |unit| bits::read(unit, 0, 8 * unit_bytes, order);
    bytes
        .chunks(unit_bytes as usize)
        .map(move |unit| read(unit).map_or(0xFFFD, |unit| unit as u32))
}
