//! The `key = value;` entries of blocks and basic types, read as what each key needs.
//!
//! Unknown keys are ignored, as CTF asks.

use std::rc::Rc;

use uuid::Uuid;

use super::syntax::{Kind, Type};
use crate::metadata_error::{Fault, Parsed};
use crate::model::walk::{check_alignment, check_type};
use crate::{Base, ByteOrder, Dialect, Encoding, FieldType, Float, Integer};

/// `trace { … };` and its like.
pub(super) struct Block<'t> {
    pub keyword: &'t str,
    pub attributes: Attributes<'t>,
}

pub(super) enum Value<'t> {
    Number(i128),
    Text(String),
    /// Words joined by dots.
    Path(Vec<&'t str>),
    /// What `:=` assigns.
    Type(Rc<Type<'t>>),
}

pub(super) struct Attribute<'t> {
    pub at: usize,
    pub key: String,
    pub value: Value<'t>,
}

pub(super) struct Attributes<'t> {
    pub at: usize,
    pub list: Vec<Attribute<'t>>,
}

impl Value<'_> {
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Path(words) => Some(words.join(".")),
            _ => None,
        }
    }

    /// A number or a name, for matching against a list of spellings.
    fn spelling(&self) -> Option<String> {
        match self {
            Self::Number(number) => Some(number.to_string()),
            _ => self.text(),
        }
    }
}

impl<'t> Attributes<'t> {
    /// The value of `key` as `convert` reads it. `expected` says what that accepts.
    pub fn get<'a, T>(
        &'a self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value<'t>) -> Option<T>,
    ) -> Parsed<Option<T>> {
        let mut found = self.list.iter().filter(|attribute| attribute.key == key);
        let Some(attribute) = found.next() else {
            return Ok(None);
        };
        if let Some(again) = found.next() {
            return Err(Fault::new(again.at, format!("`{key}` is given twice")));
        }
        let wrong = || Fault::new(attribute.at, format!("`{key}` must be {expected}"));
        convert(&attribute.value).map(Some).ok_or_else(wrong)
    }

    /// Reads with `get` a key that must be there.
    pub fn required<T>(
        &self,
        key: &str,
        get: impl Fn(&Self, &str) -> Parsed<Option<T>>,
    ) -> Parsed<T> {
        get(self, key)?.ok_or_else(|| Fault::new(self.at, format!("`{key}` is missing")))
    }

    pub fn number<T: TryFrom<i128>>(&self, key: &str) -> Parsed<Option<T>> {
        self.get(key, "a number in its range", |value| match value {
            Value::Number(number) => T::try_from(*number).ok(),
            _ => None,
        })
    }

    pub fn text(&self, key: &str) -> Parsed<Option<String>> {
        self.get(key, "a string or a name", Value::text)
    }

    pub fn uuid(&self) -> Parsed<Option<Uuid>> {
        self.get("uuid", "a UUID in quotes", |value| {
            value.text()?.parse().ok()
        })
    }

    pub fn boolean(&self, key: &str) -> Parsed<bool> {
        let value = self.get(key, "`true` or `false`", |value| {
            match &*value.spelling()? {
                "true" | "TRUE" | "1" => Some(true),
                "false" | "FALSE" | "0" => Some(false),
                _ => None,
            }
        });
        Ok(value?.unwrap_or(false))
    }

    /// `None` stands for `native`.
    pub fn byte_order(&self, key: &str) -> Parsed<Option<ByteOrder>> {
        let order = self.get(
            key,
            "`le`, `be`, `network` or `native`",
            |value| match &*value.text()? {
                "le" => Some(Some(ByteOrder::Little)),
                "be" | "network" => Some(Some(ByteOrder::Big)),
                "native" => Some(None),
                _ => None,
            },
        );
        Ok(order?.flatten())
    }

    fn alignment(&self) -> Parsed<Option<u32>> {
        self.get("align", "a power of two", |value| match value {
            Value::Number(bits) => u32::try_from(*bits)
                .ok()
                .filter(|&bits| check_alignment(bits).is_ok()),
            _ => None,
        })
    }

    fn encoding(&self) -> Parsed<Option<Encoding>> {
        let encoding = self.get(
            "encoding",
            "`UTF8`, `ASCII` or `none`",
            |value| match &*value.text()?.to_ascii_lowercase() {
                "utf8" | "utf-8" => Some(Some(Encoding::Utf8)),
                "ascii" => Some(Some(Encoding::Ascii)),
                "none" => Some(None),
                _ => None,
            },
        );
        Ok(encoding?.flatten())
    }

    fn base(&self) -> Parsed<Option<Base>> {
        self.get("base", "2, 8, 10 or 16", |value| {
            match &*value.spelling()? {
                "2" | "binary" | "b" => Some(Base::Binary),
                "8" | "octal" | "oct" | "o" => Some(Base::Octal),
                "10" | "decimal" | "dec" | "d" | "i" | "u" => Some(Base::Decimal),
                "16" | "hexadecimal" | "hex" | "x" | "X" | "p" => Some(Base::Hexadecimal),
                _ => None,
            }
        })
    }

    /// The type that `integer { … }` declares.
    pub fn integer(&self, dialect: Dialect) -> Parsed<Kind<'t>> {
        let plain = Integer::unsigned(self.required("size", Self::number)?);
        let integer = Integer {
            alignment: self.alignment()?.unwrap_or(plain.alignment),
            signed: self.boolean("signed")?,
            byte_order: self.byte_order("byte_order")?,
            base: self.base()?.unwrap_or(plain.base),
            encoding: self.encoding()?,
            ..plain
        };
        let clock = self.get("map", "`clock.NAME.value`", |value| match value {
            Value::Path(path) if matches!(path[..], ["clock", _, "value"]) => Some(path[1]),
            _ => None,
        })?;
        match FieldType::opaque(integer).filter(|_| dialect == Dialect::Proposal) {
            Some(wide) => self.scalar(wide, None),
            None if integer.bits > 64 && clock.is_some() => Err(Fault::new(
                self.at,
                "an integer that is mapped to a clock must have at most 64 bits",
            )),
            None => self.scalar(FieldType::of_integer(integer), clock),
        }
    }

    /// The type that `floating_point { … }` declares.
    pub fn float(&self, dialect: Dialect) -> Parsed<Kind<'t>> {
        let exponent_bits = self.required("exp_dig", Self::number)?;
        let mut float = Float::new(exponent_bits, self.required("mant_dig", Self::number)?);
        float.alignment = self.alignment()?.unwrap_or(float.alignment);
        float.byte_order = self.byte_order("byte_order")?;
        let bits = Integer {
            byte_order: float.byte_order,
            ..Integer::unsigned(float.bits())
        };
        let wide = FieldType::opaque(bits.aligned(float.alignment))
            .filter(|_| dialect == Dialect::Proposal);
        self.scalar(wide.unwrap_or(float.into()), None)
    }

    /// The type that `string { … }` declares.
    pub fn string(&self) -> Parsed<Kind<'t>> {
        self.scalar(
            FieldType::String(self.encoding()?.unwrap_or(Encoding::Utf8)),
            None,
        )
    }

    fn scalar(&self, ty: FieldType, clock: Option<&'t str>) -> Parsed<Kind<'t>> {
        check_type(&ty).map_err(|cause| Fault::new(self.at, cause))?;
        Ok(Kind::Scalar(ty, clock))
    }
}
