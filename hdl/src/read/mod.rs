//! The TOML file: reading it into a description, or refusing it with the line at fault.

mod clock;
mod condition;
mod emitter;
mod error;
mod field;
mod kinds;
mod limits;
mod link;
mod names;
mod status;
mod stream;
mod subjects;
mod toml_value;
mod trigger;

pub use error::Error;

use crate::description::Description;

impl Description {
    /// The most text that [`parse`](Self::parse) takes.
    pub const MAX_BYTES: usize = emitter::MAX_BYTES;

    /// A commented description with a source of each kind.
    pub const EXAMPLE: &str = include_str!("example.toml");

    /// Reads the text of a description file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        emitter::read(text).map_err(|fault| fault.in_text(text))
    }
}
