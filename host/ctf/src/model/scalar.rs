//! The types that hold one number.

use std::ops::RangeInclusive;

use crate::ByteOrder;

/// A two's complement or unsigned integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Integer {
    /// The width: from 1 to 64, or more in a [`WideInteger`](super::FieldType::WideInteger).
    pub bits: u32,
    /// In bits from the packet's start; a power of two.
    pub alignment: u32,
    /// Whether it is two's complement.
    pub signed: bool,
    /// `None` for the trace's.
    pub byte_order: Option<ByteOrder>,
    /// How readers show it.
    pub base: Base,
    /// Set on a byte, it makes an array of them text.
    pub encoding: Option<Encoding>,
    /// Whether its bits are stored in the reverse of their usual order: read it as its byte order
    /// says, then mirror its `bits` bits.
    pub reversed_bits: bool,
    /// Whether it is LEB128: whole bytes, each with seven bits of the value, the lowest first, and
    /// with the top bit set in all but the last. A signed one takes its sign from its last bit.
    /// `bits` is then 64, and a value that needs more is an error. As a clock or a counter that
    /// wraps, it is seven bits wide for each byte sent.
    pub variable_length: bool,
}

impl Integer {
    /// An unsigned integer with CTF's default alignment: a byte if it is whole bytes, else a bit.
    pub fn unsigned(bits: u32) -> Self {
        Self {
            bits,
            alignment: default_alignment(bits),
            signed: false,
            byte_order: None,
            base: Base::Decimal,
            encoding: None,
            reversed_bits: false,
            variable_length: false,
        }
    }

    /// An integer of [variable length](Integer::variable_length).
    pub fn leb128(signed: bool) -> Self {
        Self {
            signed,
            variable_length: true,
            ..Self::unsigned(64)
        }
    }

    /// The signed twin of [`Integer::unsigned`].
    pub fn signed(bits: u32) -> Self {
        Self {
            signed: true,
            ..Self::unsigned(bits)
        }
    }

    /// The same with another alignment; 1 packs it against the field before.
    #[must_use]
    pub fn aligned(self, alignment: u32) -> Self {
        Self { alignment, ..self }
    }

    /// Whether it is whole, aligned bytes, but as many as no C type has.
    pub(crate) fn is_odd_bytes(&self) -> bool {
        matches!(self.bits, 24 | 40 | 48 | 56) && self.alignment >= 8
    }

    /// The same, shown in another base.
    #[must_use]
    pub fn in_base(self, base: Base) -> Self {
        Self { base, ..self }
    }
}

fn default_alignment(bits: u32) -> u32 {
    if bits.is_multiple_of(8) { 8 } else { 1 }
}

/// The base in which an integer is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Base 2.
    Binary = 2,
    /// Base 8.
    Octal = 8,
    /// Base 10.
    Decimal = 10,
    /// Base 16.
    Hexadecimal = 16,
}

/// How text is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// UTF-8.
    Utf8,
    /// ASCII.
    Ascii,
    /// UTF-16, in units of this byte order.
    Utf16(ByteOrder),
    /// UTF-32, in units of this byte order.
    Utf32(ByteOrder),
}

impl Encoding {
    /// The size of a code unit. Text ends at its first unit of zero; lengths still count bytes.
    pub fn unit_bytes(self) -> usize {
        match self {
            Self::Utf8 | Self::Ascii => 1,
            Self::Utf16(_) => 2,
            Self::Utf32(_) => 4,
        }
    }
}

/// An IEEE 754 binary number of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Float {
    /// The width of the exponent.
    pub exponent_bits: u32,
    /// The precision. It counts the implied leading one, whose place the sign takes.
    pub mantissa_bits: u32,
    /// In bits from the packet's start; a power of two.
    pub alignment: u32,
    /// `None` for the trace's.
    pub byte_order: Option<ByteOrder>,
    /// As [`Integer::reversed_bits`].
    pub reversed_bits: bool,
}

impl Float {
    /// With CTF's default alignment. C's `float` is `new(8, 24)`, and `double` is `new(11, 53)`.
    pub fn new(exponent_bits: u32, mantissa_bits: u32) -> Self {
        let alignment = default_alignment(exponent_bits.saturating_add(mantissa_bits));
        Self {
            exponent_bits,
            mantissa_bits,
            alignment,
            byte_order: None,
            reversed_bits: false,
        }
    }

    /// The whole width.
    pub fn bits(&self) -> u32 {
        self.exponent_bits.saturating_add(self.mantissa_bits)
    }
}

/// An integer whose values have labels.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Enumeration {
    /// How the value is stored.
    pub integer: Integer,
    /// One for each label. They may overlap, and need not cover every value.
    pub mappings: Vec<Mapping>,
}

impl Enumeration {
    /// Gives labels to the values of `integer`.
    pub fn new(integer: Integer, mappings: Vec<Mapping>) -> Self {
        Self { integer, mappings }
    }

    /// The labels that `value` has.
    pub fn labels(&self, value: i128) -> impl Iterator<Item = &str> {
        self.mappings
            .iter()
            .filter(move |mapping| mapping.ranges.iter().any(|range| range.contains(&value)))
            .map(|mapping| mapping.label.as_str())
    }
}

/// Bits that make no number. Readers show them in hexadecimal, then the flags that are set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BitMap {
    /// How the bits are stored: unsigned, and of fixed length.
    pub integer: Integer,
    /// Their ranges hold bit numbers, from 0 for the lowest. A plain bit array has none.
    pub flags: Vec<Mapping>,
}

impl BitMap {
    /// Gives names to the bits of `integer`.
    pub fn new(integer: Integer, flags: Vec<Mapping>) -> Self {
        Self { integer, flags }
    }

    /// The flags of which `value` has at least one bit set, in the order declared.
    pub fn flags_of(&self, value: u64) -> impl Iterator<Item = &str> {
        let any_set = move |range: &RangeInclusive<i128>| {
            (*range.start().max(&0)..=*range.end().min(&63)).any(|bit| value >> bit & 1 == 1)
        };
        self.flags
            .iter()
            .filter(move |flag| flag.ranges.iter().any(any_set))
            .map(|flag| flag.label.as_str())
    }
}

/// A label and the values that have it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// Any text.
    pub label: String,
    /// Wide enough for signed and unsigned values alike.
    pub ranges: Vec<RangeInclusive<i128>>,
}

impl Mapping {
    /// A label for one range.
    pub fn new(label: impl Into<String>, range: RangeInclusive<i128>) -> Self {
        Self {
            label: label.into(),
            ranges: vec![range],
        }
    }
}
