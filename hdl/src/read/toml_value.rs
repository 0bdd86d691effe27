//! TOML values that know where they stand in the text.

use std::ops::{Range, RangeInclusive};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Fault, suggest};
use crate::units::{self, UnitError};

pub(super) fn parse(text: &str) -> Result<Spanned<DeTable<'_>>, Fault> {
    DeTable::parse(text).map_err(|error| {
        // Pasted text brings curly quotes and no-break spaces, which look right on the screen.
        let marked = error.span().and_then(|span| text.get(span));
        let help = match marked.and_then(|text| text.chars().find(|c| !c.is_ascii())) {
            Some(odd) => format!(
                "the character U+{:04X} is here; outside straight quotes, TOML takes only ASCII",
                u32::from(odd)
            ),
            None => "a description is TOML: each key comes once, and text and values with units \
                     go in straight quotes, as in clock = \"100MHz\""
                .to_owned(),
        };
        Fault::new(error.span(), error.message(), help)
    })
}

/// A table with no unknown key.
pub(super) struct Table<'a> {
    entries: &'a DeTable<'a>,
    span: Option<Range<usize>>,
}

impl<'a> Table<'a> {
    pub fn new(
        entries: &'a DeTable<'a>,
        span: Option<Range<usize>>,
        keys: &[&str],
    ) -> Result<Self, Fault> {
        let unknown = entries
            .keys()
            .filter(|key| !keys.contains(&key.get_ref().as_ref()));
        match unknown.min_by_key(|key| key.span().start) {
            Some(key) => Err(Fault::new(
                key.span(),
                format!("unknown key `{}`", key.get_ref()),
                suggest(key.get_ref(), keys),
            )),
            None => Ok(Self { entries, span }),
        }
    }

    pub fn get(&self, key: &'static str) -> Option<Value<'a>> {
        self.entries.get(key).map(|value| Value { key, value })
    }

    /// The value of `key`; `example` is what to add if there is none.
    pub fn require(&self, key: &'static str, example: &str) -> Result<Value<'a>, Fault> {
        self.get(key)
            .ok_or_else(|| self.fault(format!("`{key}` is missing"), format!("add {example}")))
    }

    /// The elements of `key`. A lone value counts as a list of one, and no value as none.
    pub fn list(&self, key: &'static str) -> Vec<Value<'a>> {
        let Some(lone) = self.get(key) else {
            return Vec::new();
        };
        match lone.value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| Value { key, value }).collect(),
            _ => vec![lone],
        }
    }

    pub fn fault(&self, cause: impl Into<String>, help: impl Into<String>) -> Fault {
        Fault::new(self.span.clone(), cause, help)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub key: &'static str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    pub fn offset(&self) -> usize {
        self.value.span().start
    }

    pub fn fault(&self, cause: impl Into<String>, help: impl Into<String>) -> Fault {
        Fault::new(self.value.span(), cause, help)
    }

    /// A fault at some bytes of this text, or at all of it if it is written with escapes.
    pub fn fault_in(
        &self,
        place: Range<usize>,
        cause: impl Into<String>,
        help: impl Into<String>,
    ) -> Fault {
        let (span, start) = (self.value.span(), self.offset() + 1);
        match self.text().is_ok_and(|text| text.len() + 2 == span.len()) {
            true => Fault::new(start + place.start..start + place.end, cause, help),
            false => Fault::new(span, cause, help),
        }
    }

    /// The value of `key`, if this is a table that has one.
    pub fn get(&self, key: &'static str) -> Option<Self> {
        let value = self.value.get_ref().get(key)?;
        Some(Self { key, value })
    }

    /// Each key with its value, if this is a table.
    pub fn entries(&self) -> Option<impl Iterator<Item = (&'a str, Self)> + use<'a>> {
        let (key, entries) = (self.key, self.value.get_ref().as_table()?);
        Some(
            entries
                .iter()
                .map(move |(name, value)| (name.get_ref().as_ref(), Self { key, value })),
        )
    }

    /// The elements of all the `keys` in this table, in the order of the text.
    pub fn lists(&self, keys: &[&'static str]) -> Vec<Self> {
        let Some(entries) = self.value.get_ref().as_table() else {
            return Vec::new();
        };
        let table = Table {
            entries,
            span: None,
        };
        let mut values: Vec<_> = keys.iter().flat_map(|key| table.list(key)).collect();
        values.sort_by_key(Value::offset);
        values
    }

    pub fn table(&self, keys: &[&str]) -> Result<Table<'a>, Fault> {
        match self.value.get_ref() {
            DeValue::Table(entries) => Table::new(entries, Some(self.value.span()), keys),
            _ => Err(self.fault(
                format!("`{}` needs a table here", self.key),
                format!("write {{ {} = … }}", keys.join(" = …, ")),
            )),
        }
    }

    pub fn text(&self) -> Result<&'a str, Fault> {
        let cause = || format!("`{}` needs text here", self.key);
        let text = self.value.get_ref().as_str();
        text.ok_or_else(|| self.fault(cause(), "put it in quotes"))
    }

    /// The value as one of the [`units`] that `read` knows.
    pub fn quantity(&self, read: impl Fn(&str) -> Result<u64, UnitError>) -> Result<u64, Fault> {
        let refuse =
            |UnitError { problem, help }| self.fault(format!("`{}` {problem}", self.key), help);
        read(&self.word()).map_err(refuse)
    }

    /// A whole number in `range`, which is one of `what`.
    pub fn number(&self, range: RangeInclusive<u32>, what: &str) -> Result<u32, Fault> {
        let number = self.word().parse().ok().filter(|it| range.contains(it));
        number.ok_or_else(|| {
            let (key, least, most) = (self.key, range.start(), range.end());
            let cause = format!("`{key}` is a number of {what}, from {least} to {most}");
            self.fault(cause, "write one of those, with no unit")
        })
    }

    /// The position of this word among `choices`.
    pub fn choice(&self, choices: &[&str]) -> Result<usize, Fault> {
        let word = self.word();
        let position = choices.iter().position(|choice| *choice == word);
        position.ok_or_else(|| self.fault(format!("unknown {}", self.key), suggest(&word, choices)))
    }

    pub fn cycles(&self, clock_hz: u64) -> Result<u64, Fault> {
        self.quantity(|text| units::cycles(text, clock_hz))
    }

    /// A keyword or a quantity as text, whatever TOML took it for, in lower case and unpadded.
    /// Tables, arrays and dates give the empty word, which is no keyword and no quantity.
    pub fn word(&self) -> String {
        match self.value.get_ref() {
            DeValue::String(text) => text.trim().to_lowercase(),
            DeValue::Integer(number) => u128::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| number.to_string(), |number| number.to_string()),
            DeValue::Float(number) => number.as_str().to_lowercase(),
            DeValue::Boolean(flag) => flag.to_string(),
            _ => String::new(),
        }
    }

    /// The value of a key that takes only yes or no.
    pub fn switch(&self) -> Result<bool, Fault> {
        let cause = || format!("`{}` is either on or off", self.key);
        let flag = self.flag();
        flag.ok_or_else(|| self.fault(cause(), "write true or false"))
    }

    /// Whether this says yes or no, if it says either.
    pub fn flag(&self) -> Option<bool> {
        match self.word().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }
}
