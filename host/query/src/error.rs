//! Why a text is refused, and how that is shown.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

/// How many characters of a long text are shown on either side of the place, and of the place.
const SHOWN_CHARACTERS: usize = 60;

/// A refusal. It is displayed as the cause, the text, carets under the place, and the help.
///
/// The fields may hold a device's control characters. What is displayed never does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct QueryError {
    /// What sort of mistake it is.
    pub kind: ErrorKind,
    /// The whole text.
    pub text: String,
    /// The bytes of the text that are at fault. It is empty where something is missing.
    pub place: Range<usize>,
    /// What is wrong.
    pub cause: String,
    /// What to try. It may be empty.
    pub help: String,
}

/// What sort of mistake a [`QueryError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No vocabulary could make the text right.
    Syntax,
    /// The vocabulary has no such event, span, field or label.
    UnknownName,
    /// Anything else, such as a value of the wrong type or a condition that can never hold.
    Meaning,
}

pub(crate) type Result<T> = std::result::Result<T, QueryError>;

impl QueryError {
    /// A refusal of the kind [`ErrorKind::Meaning`].
    pub fn new(
        text: impl Into<String>,
        place: Range<usize>,
        cause: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            kind: ErrorKind::Meaning,
            text: text.into(),
            place,
            cause: cause.into(),
            help: help.into(),
        }
    }

    /// Only the crate's entry points know the whole text, and they add it to each refusal.
    pub(crate) fn in_text(mut self, text: &str) -> Self {
        self.text = text.into();
        self
    }

    /// The text before, at and after the place, as it is shown.
    fn excerpt(&self) -> [String; 3] {
        let start = self.text.floor_char_boundary(self.place.start);
        let end = self.text.ceil_char_boundary(self.place.end).max(start);
        let (before, at, after) = (
            &self.text[..start],
            &self.text[start..end],
            &self.text[end..],
        );
        let before = match before.char_indices().nth_back(SHOWN_CHARACTERS) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.into(),
        };
        [before, shorten(at), shorten(after)].map(|part| printable(&part.replace('\t', " ")))
    }
}

impl ErrorKind {
    /// A refusal of this kind, still without its text.
    pub(crate) fn at(
        self,
        place: &Range<usize>,
        cause: impl Into<String>,
        help: impl Into<String>,
    ) -> QueryError {
        QueryError {
            kind: self,
            ..QueryError::new("", place.clone(), cause, help)
        }
    }
}

impl fmt::Display for QueryError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [before, at, after] = self.excerpt();
        let (indent, carets) = (" ".repeat(before.width()), "^".repeat(at.width().max(1)));
        writeln!(f, "{}", printable(&self.cause))?;
        write!(f, "  {before}{at}{after}\n  {indent}{carets}")?;
        match self.help.as_str() {
            "" => Ok(()),
            help => write!(f, "\n  help: {}", printable(help)),
        }
    }
}

/// Cuts a long text short, for a message.
pub(crate) fn shorten(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.into(),
    }
}

/// Escapes what would steer a terminal, break the line or turn the direction of writing.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}
