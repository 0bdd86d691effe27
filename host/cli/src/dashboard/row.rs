//! An event or a notice as a line of the list, which outlives its packet.

use std::fmt::Write;
use std::sync::Arc;

use hwtrace_capture::printable;
use hwtrace_ctf::{Base, Event, Field, FieldType, Leaf, Scope, Value};

/// Fields past this much text are left out.
const TEXT_BYTES: usize = 2048;

const SCOPES: [Scope; 3] = [
    Scope::Payload,
    Scope::EventContext,
    Scope::StreamEventContext,
];

/// Where a row stands: its time, then its turn among those of that time.
pub type Place = (i64, u64);

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub place: Place,
    /// The time to show and the count of its clock, if it has them.
    pub stamp_ns: Option<i64>,
    pub cycles: Option<u64>,
    pub stream: Arc<str>,
    pub name: Arc<str>,
    /// Each field's `name=value`, with tabs between them; or a notice's words.
    pub text: String,
    pub is_notice: bool,
}

impl Row {
    /// A notice, whose `name` is one word.
    pub fn notice(place: Place, stream: &Arc<str>, name: &str, text: &str) -> Self {
        Self {
            place,
            stream: Arc::clone(stream),
            name: name.into(),
            text: printable(text),
            is_notice: true,
            ..Self::default()
        }
    }

    /// Each field's name and value.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let fields = self.text.split_terminator('\t');
        fields.map(|field| field.split_once('=').unwrap_or(("", field)))
    }
}

/// The [`Row::text`] of an event.
pub fn text(event: &Event) -> String {
    let mut text = Text::default();
    for scope in SCOPES {
        let _ = event.leaves(scope, |leaf| text.add(&leaf));
    }
    text.close();
    let mut text = text.text;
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
}

impl<'a> Text<'a> {
    fn add(&mut self, leaf: &Leaf<'a, '_>) {
        if self.text.len() > TEXT_BYTES {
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

    fn begin(&mut self, leaf: &Leaf<'a, '_>) {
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
