//! What is wrong with metadata, and where.

use std::fmt;

/// How much of a long source line is kept on each side of the error, in characters.
const EXCERPT: usize = 100;

/// Metadata that cannot be read. It prints with its source line and a mark under the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataError {
    message: String,
    position: Option<SourcePosition>,
    incomplete: bool,
}

/// A place in metadata text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The line, or the part of a very long one around the column, with blanks for control
    /// characters.
    pub source_line: String,
}

impl MetadataError {
    /// The cause alone.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where in the text, unless the fault lies in the file around it.
    pub fn position(&self) -> Option<&SourcePosition> {
        self.position.as_ref()
    }

    /// Whether the text ended too early, so that more of it may put things right.
    pub fn is_incomplete(&self) -> bool {
        self.incomplete
    }

    pub(crate) fn of_file(message: impl Into<String>, incomplete: bool) -> Self {
        Self {
            message: message.into(),
            position: None,
            incomplete,
        }
    }
}

impl fmt::Display for MetadataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(SourcePosition {
            line,
            column,
            source_line,
        }) = &self.position
        else {
            return f.write_str(&self.message);
        };
        let indent = column.saturating_sub(1).min(EXCERPT);
        writeln!(f, "line {line}, column {column}: {}", self.message)?;
        write!(f, "    {source_line}\n    {:indent$}^", "")
    }
}

impl std::error::Error for MetadataError {}

/// An error at a byte offset, before its line has been looked up.
pub(crate) struct Fault {
    pub at: usize,
    pub message: String,
    pub incomplete: bool,
}

pub(crate) type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self {
            at,
            message: message.into(),
            incomplete: false,
        }
    }

    pub fn incomplete(at: usize, cause: &str) -> Self {
        let message = format!("the metadata ends too early: {cause}");
        Self {
            at,
            message,
            incomplete: true,
        }
    }

    pub fn locate(self, text: &str) -> MetadataError {
        let (before, after) = text.split_at(text.floor_char_boundary(self.at));
        let lead = before.rsplit('\n').next().unwrap_or_default();
        let rest = after.lines().next().unwrap_or_default();
        let column = lead.chars().count() + 1;
        let shown = lead.chars().skip((column - 1).saturating_sub(EXCERPT));
        let shown = shown.chain(rest.chars().take(EXCERPT));
        let position = SourcePosition {
            line: before.matches('\n').count() + 1,
            column,
            source_line: printable(shown),
        };
        MetadataError {
            message: printable(self.message.chars().take(4 * EXCERPT)),
            position: Some(position),
            incomplete: self.incomplete,
        }
    }
}

/// A device's text must not steer the user's terminal.
fn printable(text: impl Iterator<Item = char>) -> String {
    text.map(|c| if c.is_control() { ' ' } else { c }).collect()
}
