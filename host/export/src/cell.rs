//! A value in a row.

use std::borrow::Cow;

use hwtrace_analysis::Value as Kept;
use hwtrace_ctf::{Base, Field, FieldType, Integer, Value};
use hwtrace_query::{BigInt, Type};

/// What the cells of a column are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Integer {
        bits: u32,
        signed: bool,
    },
    /// An integer of this many bits, which are over 64.
    Wide {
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

/// A value in a row.
pub enum Cell<'a> {
    Null,
    Unsigned(u64),
    /// An unsigned integer that people read in hexadecimal.
    Address(u64),
    Signed(i64),
    /// Its width and sign, and the words of its two's complement from the lowest.
    Wide(WideForm, Box<[u32]>),
    Boolean(bool),
    Single(f32),
    Double(f64),
    Text(Cow<'a, str>),
    Blob(&'a [u8]),
    Nested(Nested<'a>),
    /// An array that the analysis has kept, and the type of its elements.
    List(&'a [Kept], &'a Type),
}

/// What the words of a wide integer do not tell.
#[derive(Clone, Copy)]
pub struct WideForm {
    pub bits: u32,
    pub is_negative: bool,
}

/// A structure, an array or a variant.
#[derive(Clone, Copy)]
pub struct Nested<'a>(&'a Value<'a>, &'a FieldType);

impl Kind {
    pub const SIGNED: Self = Self::Integer {
        bits: 64,
        signed: true,
    };

    pub fn of(ty: &FieldType) -> Self {
        match (ty, ty.integer()) {
            (FieldType::Boolean(_), _) => Self::Boolean,
            (&FieldType::WideInteger(Integer { bits, signed, .. }), _) => {
                Self::Wide { bits, signed }
            }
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

    /// That of [`Cell::kept`], for a field that is no list.
    pub fn kept(ty: &Type) -> Self {
        match *ty {
            Type::Integer {
                bits: bits @ 65..,
                signed,
                ..
            } => Self::Wide { bits, signed },
            Type::Integer { bits, signed, .. } => Self::Integer { bits, signed },
            Type::Float { bits: ..=32 } => Self::Single,
            Type::Float { .. } => Self::Double,
            Type::Text => Self::Text,
            Type::Duration => Self::SIGNED,
        }
    }
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn new(value: &'a Value<'a>, ty: &'a FieldType) -> Self {
        match *value {
            Value::Unsigned(number) => match ty {
                FieldType::Integer(integer) if integer.base == Base::Hexadecimal => {
                    Self::Address(number)
                }
                _ => Self::Unsigned(number),
            },
            Value::Signed(number) => Self::Signed(number),
            Value::WideInteger(number) => {
                Self::wide(number.bits(), number.is_negative(), number.words())
            }
            Value::Enum(number, labelled) if labelled.integer.signed => Self::Signed(number as i64),
            Value::Enum(number, labelled) if labelled.integer.base == Base::Hexadecimal => {
                Self::Address(number as u64)
            }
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

    /// A value that the analysis has kept past its event.
    #[inline]
    pub fn kept(value: &'a Kept, ty: &'a Type) -> Self {
        match (value, ty) {
            (Kept::Absent, _) => Self::Null,
            (Kept::List(elements), _) => Self::List(elements, ty),
            (
                _,
                &Type::Integer {
                    bits: bits @ 65.., ..
                },
            ) => {
                let number = value.big_integer().unwrap_or_default();
                let is_negative = number < BigInt::ZERO;
                let complement = number & ((BigInt::from(1) << bits) - 1_u8);
                Self::wide(bits, is_negative, complement.iter_u32_digits())
            }
            (&Kept::Unsigned(number), Type::Integer { radix: 16, .. }) => Self::Address(number),
            (&Kept::Unsigned(number), _) => Self::Unsigned(number),
            (&Kept::Signed(number), _) => Self::Signed(number),
            (&Kept::Float(number), Type::Float { bits: ..=32 }) => Self::Single(number as f32),
            (&Kept::Float(number), _) => Self::Double(number),
            (Kept::Text(text), _) => Self::text(text),
            (Kept::Wide(_), _) => Self::Text(value.show(ty).into()),
        }
    }

    /// The label of such a value, if it has one.
    #[inline]
    pub fn label(value: &Kept, ty: &'a Type) -> Self {
        value.label(ty).map_or(Self::Null, Self::text)
    }

    /// The integer of so many bits whose words are this array.
    pub fn widened(self, bits: u32, signed: bool) -> Self {
        let Self::Nested(array) = self else {
            return self;
        };
        let words = array.elements().into_iter().flatten();
        let words = Box::from_iter(words.map(|word| word.integer().unwrap_or(0) as u32));
        let has_sign = |last: &u32| signed && last >> ((bits - 1) % 32) & 1 == 1;
        let is_negative = words.last().is_some_and(has_sign);
        Self::Wide(WideForm { bits, is_negative }, words)
    }

    #[inline(never)]
    fn wide(bits: u32, is_negative: bool, words: impl Iterator<Item = u32>) -> Self {
        Self::Wide(WideForm { bits, is_negative }, words.collect())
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
