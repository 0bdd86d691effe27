//! The text of a field of any type.

use std::io::Write;

use super::scalars;
use crate::decode::{Compound, Visitor};
use crate::{Base, ByteOrder, Enumeration, Field, FieldType, Integer, Value, WideInteger, bits};

/// Text is written out, even in the middle of a line, once there is this much.
pub(super) const MOST_TEXT_BYTES: usize = 2 << 20;

/// Writes text out, and clears it.
pub(super) type Spill<'s> = &'s dyn Fn(&mut Vec<u8>);

/// Appends the values that it is given. An array's text can be a hundred times its size, so it
/// spills between elements.
pub(super) struct Text<'t>(pub &'t mut Vec<u8>, pub Spill<'t>);

impl<'a> Visitor<'a> for Text<'_> {
    #[inline(always)]
    fn scalar(&mut self, value: Value<'a>, ty: &'a FieldType) {
        match (&value, ty) {
            (&Value::Unsigned(value), FieldType::Integer(integer)) => self.integer(value, integer),
            (&Value::Signed(value), FieldType::Integer(integer)) => {
                self.integer(value.cast_unsigned(), integer)
            }
            (&Value::Float(value), _) => scalars::float(self.0, value),
            (Value::Text(text), _) => scalars::quoted(self.0, text),
            _ => self.rarer_scalar(value, ty),
        }
    }

    #[inline]
    fn begin(&mut self, compound: Compound) {
        self.0.push(if compound == Compound::Array {
            b'['
        } else {
            b'{'
        });
    }

    #[inline]
    fn end(&mut self, compound: Compound) {
        self.0.extend_from_slice(if compound == Compound::Array {
            b" ]"
        } else {
            b" }"
        });
    }

    #[inline]
    fn member(&mut self, index: usize, field: &'a Field) {
        self.separate(index == 0);
        scalars::name(self.0, &field.name);
        self.0.extend_from_slice(b" = ");
    }

    fn option(&mut self, _: &'a Field) {
        self.separate(true);
    }

    #[inline]
    fn element(&mut self, index: u64) {
        self.make_room();
        self.separate(index == 0);
        self.0.push(b'[');
        scalars::unsigned(self.0, index);
        self.0.extend_from_slice(b"] = ");
    }
}

impl Text<'_> {
    #[inline]
    fn make_room(&mut self) {
        if self.0.len() > MOST_TEXT_BYTES {
            self.1(self.0);
        }
    }

    #[inline]
    fn separate(&mut self, is_first: bool) {
        if is_first {
            self.0.push(b' ');
        } else {
            self.0.extend_from_slice(b", ");
        }
    }

    fn rarer_scalar(&mut self, value: Value, ty: &FieldType) {
        match value {
            Value::WideInteger(number) if let FieldType::WideInteger(integer) = ty => {
                self.wide_integer(number, integer.base);
            }
            Value::Enum(value, enumeration) => self.enumeration(value, enumeration),
            Value::Boolean(value) => {
                self.0
                    .extend_from_slice(if value { b"true" } else { b"false" })
            }
            Value::BitMap(value, map) => {
                scalars::hexadecimal(self.0, value);
                if map.flags_of(value).next().is_some() {
                    self.0.push(b' ');
                    self.labels(map.flags_of(value));
                }
            }
            Value::Blob(bytes) => {
                self.0.extend_from_slice(b"{ ");
                for byte in bytes {
                    self.make_room();
                    _ = write!(self.0, "{byte:02x} ");
                }
                self.0.push(b'}');
            }
            Value::WideText(..) => {
                scalars::quoted(self.0, value.text().unwrap_or_default().as_bytes())
            }
            _ => self.0.extend_from_slice(b"<none>"),
        }
    }

    /// `raw` has its sign extended. Other bases than ten show as many digits as the width needs.
    #[inline]
    fn integer(&mut self, raw: u64, integer: &Integer) {
        let digits = |digit_bits| raw & bits::mask(integer.bits.next_multiple_of(digit_bits));
        match integer.base {
            Base::Decimal if integer.signed => scalars::signed(self.0, raw.cast_signed()),
            Base::Decimal => scalars::unsigned(self.0, raw),
            Base::Hexadecimal => scalars::hexadecimal(self.0, digits(4)),
            Base::Octal => _ = write!(self.0, "0{:o}", digits(3)),
            Base::Binary => _ = write!(self.0, "0b{:01$b}", digits(1), integer.bits as usize),
        }
    }

    /// Spells it as [`Text::integer`] would.
    fn wide_integer(&mut self, number: WideInteger, base: Base) {
        let (prefix, digit_bits) = match base {
            Base::Decimal => return self.0.extend_from_slice(number.to_string().as_bytes()),
            Base::Hexadecimal => ("0x", 4),
            Base::Octal => ("0", 3),
            Base::Binary => ("0b", 1),
        };
        // An octal digit may span two words, or reach past the last.
        let sign = if number.is_negative() { u32::MAX } else { 0 };
        let words = number.words().chain([sign]);
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        let digit = |index: u32| {
            bits::extract(
                &bytes,
                (index * digit_bits).into(),
                digit_bits,
                ByteOrder::Little,
            )
        };
        let mut digits = 0..number.bits().div_ceil(digit_bits);
        let top = digits.rfind(|&index| base == Base::Binary || digit(index) != 0);
        self.0.extend_from_slice(prefix.as_bytes());
        let digits = (0..=top.unwrap_or(0)).rev().map(digit);
        self.0
            .extend(digits.map(|digit| b"0123456789ABCDEF"[digit as usize]));
    }

    fn enumeration(&mut self, value: i128, enumeration: &Enumeration) {
        self.0.extend_from_slice(b"( ");
        let mut labels = enumeration.labels(value);
        match (labels.next(), labels.next()) {
            (None, _) => self.0.extend_from_slice(b"<unknown>"),
            (Some(only), None) => scalars::quoted(self.0, only.as_bytes()),
            _ => self.labels(enumeration.labels(value)),
        }
        self.0.extend_from_slice(b" : container = ");
        self.integer(value as u64, &enumeration.integer);
        self.0.extend_from_slice(b" )");
    }

    /// In braces, in the order of their bytes.
    fn labels<'l>(&mut self, labels: impl Iterator<Item = &'l str>) {
        let mut labels: Vec<&str> = labels.collect();
        labels.sort_unstable();
        self.0.push(b'{');
        for (index, label) in labels.iter().enumerate() {
            self.separate(index == 0);
            scalars::quoted(self.0, label.as_bytes());
        }
        self.0.extend_from_slice(b" }");
    }
}
