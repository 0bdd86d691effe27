//! An event's fields as text that is safe for a terminal.

use std::fmt::Write;

use hwtrace_analysis::Event;
use hwtrace_analysis::figures::printable;
use hwtrace_ctf::{Base, Field, FieldType, Leaf, Scope, Value};
use hwtrace_query::Type;

/// Fields past this much text are left out.
pub const TEXT_BYTES: usize = 2048;

const SCOPES: [Scope; 3] = [
    Scope::Payload,
    Scope::EventContext,
    Scope::StreamEventContext,
];

/// Each field's `name=value`, with tabs between them.
pub fn of_event(event: &Event) -> String {
    let fields = event.about.fields.iter().zip(event.values);
    let wide = fields.filter(|(field, value)| {
        matches!(field.ty, Type::Integer { bits: 65.., .. }) && value.float().is_some()
    });
    let mut text = Text {
        wide: wide
            .map(|(it, value)| (&*it.name, Some(value.show(&it.ty))))
            .collect(),
        ..Text::default()
    };
    for scope in SCOPES {
        let _ = event.raw.leaves(scope, |leaf| text.add(&leaf));
    }
    text.close();
    cut_off(text.text)
}

pub fn cut_off(mut text: String) -> String {
    if text.len() > TEXT_BYTES {
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        text.push('…');
        text.shrink_to_fit();
    }
    text
}

#[derive(Default)]
struct Text<'a> {
    text: String,
    /// The array whose elements are being written.
    array: Option<&'a Field>,
    /// The arrays that are one wide number each, with its digits until those are written.
    wide: Vec<(&'a str, Option<String>)>,
}

impl<'a> Text<'a> {
    fn add(&mut self, leaf: &Leaf<'a, '_>) {
        if self.text.len() > TEXT_BYTES {
            return;
        }
        let is_it =
            |(name, _): &&mut (&str, _)| *name == leaf.field.name && leaf.parents.is_empty();
        if let Some((_, digits)) = self.wide.iter_mut().find(is_it) {
            if let Some(digits) = digits.take() {
                self.name(leaf);
                self.text.push_str(&digits);
            }
            return;
        }
        if (self.array).is_some_and(|array| std::ptr::eq(array, leaf.field)) {
            self.text.push(' ');
        } else {
            self.begin(leaf);
        }
        let mut ty = &leaf.field.ty;
        while let FieldType::Array(array) = ty {
            ty = &array.element;
        }
        let _ = self.value(&leaf.value, ty);
    }

    fn name(&mut self, leaf: &Leaf<'a, '_>) {
        self.close();
        if !self.text.is_empty() {
            self.text.push('\t');
        }
        for parent in leaf.parents {
            self.words(&parent.name);
            self.text.push('.');
        }
        self.words(&leaf.field.name);
        self.text.push('=');
    }

    fn begin(&mut self, leaf: &Leaf<'a, '_>) {
        self.name(leaf);
        let is_whole = matches!(
            leaf.value,
            Value::Text(_) | Value::WideText(..) | Value::Blob(_)
        );
        if matches!(leaf.field.ty, FieldType::Array(_)) && !is_whole {
            self.array = Some(leaf.field);
            self.text.push('[');
        }
    }

    fn close(&mut self) {
        self.text.extend(self.array.take().map(|_| ']'));
    }

    fn words(&mut self, words: &str) {
        let words = &words[..words.floor_char_boundary(TEXT_BYTES + 4)];
        match words.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            true => self.text.push_str(words),
            false => self.text.push_str(&printable(words)),
        }
    }

    /// Writes `names` with bars between them, and tells whether there was one.
    fn names<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> bool {
        let names: Vec<_> = names.collect();
        self.words(&names.join("|"));
        !names.is_empty()
    }

    fn value(&mut self, value: &Value, ty: &FieldType) -> std::fmt::Result {
        match *value {
            Value::Enum(value, labels) if self.names(labels.labels(value)) => return Ok(()),
            Value::BitMap(value, flags) if self.names(flags.flags_of(value)) => return Ok(()),
            _ => {}
        }
        let is_single = matches!(ty, FieldType::Float(float) if float.bits() <= 32);
        let text = &mut self.text;
        match (value, value.integer()) {
            (Value::WideInteger(value), _) => write!(text, "{value}"),
            (Value::Boolean(value), _) => write!(text, "{value}"),
            (Value::Float(value), _) if is_single => write!(text, "{:?}", *value as f32),
            (Value::Float(value), _) => write!(text, "{value:?}"),
            (Value::Blob(bytes), _) => {
                let mut bytes = bytes.iter().take(TEXT_BYTES);
                bytes.try_for_each(|byte| write!(text, "{byte:02x}"))
            }
            (_, Some(value)) => match ty.integer().map(|integer| integer.base) {
                Some(Base::Hexadecimal) if value >= 0 => write!(text, "{value:#x}"),
                Some(Base::Octal) if value >= 0 => write!(text, "{value:#o}"),
                Some(Base::Binary) if value >= 0 => write!(text, "{value:#b}"),
                _ => write!(text, "{value}"),
            },
            _ => {
                text.push('"');
                self.words(&value.text().unwrap_or_default());
                self.text.write_char('"')
            }
        }
    }
}
