//! The metadata of CTF 2: a sequence of JSON texts, called fragments.
//!
//! Reading goes from `json` (values with their places) through `read` (fragments) and `read_types`
//! (field classes) to the model, and writing back through `write` and `write_types` to
//! `write_json`. Both have `check` hold the model to CTF 2's rules, and spell its words by `names`.

mod check;
mod json;
mod names;
mod read;
mod read_types;
mod write;
mod write_json;
mod write_types;

pub(crate) use read::read;

/// The character before each fragment.
pub(crate) const SEPARATOR: char = '\x1E';
