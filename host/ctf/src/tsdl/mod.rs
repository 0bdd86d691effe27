//! TSDL, the metadata language of CTF 1.8.
//!
//! Reading goes from `lex` (tokens) through `parse` and `parse_types` (the tree of `syntax`, with
//! aliases looked up) to `lower` and `lower_types` (the model, with roles and locations found).
//! Writing goes from `write` and `write_types` to `shapes`. Both spell names by `names`, and
//! `from_ctf2` finds what can stand for the types of CTF 2.

mod attributes;
mod from_ctf2;
mod lex;
mod lower;
mod lower_types;
mod names;
mod parse;
mod parse_types;
mod shapes;
mod syntax;
mod write;
mod write_types;

use crate::Metadata;
use crate::metadata_error::Parsed;

pub(crate) fn read(text: &str) -> Parsed<Metadata> {
    lower::lower(&parse::parse(text)?, text.len())
}
