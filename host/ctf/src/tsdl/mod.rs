//! TSDL, the metadata language of CTF 1.8 and of the proposal before 1.7; `version` tells which.
//!
//! Reading goes from `lex` (tokens) through `parse` and `parse_types` (the tree of `syntax`, with
//! aliases looked up) to `lower` and `lower_types` (the model, with roles and locations found
//! and `bit_fields` placed).
//! Writing goes from `write` and `write_types` to `shapes`. Both spell names by `names`, and
//! `from_ctf2` finds what can stand for the types of CTF 2.

mod attributes;
mod bit_fields;
mod from_ctf2;
mod lex;
mod lower;
mod lower_types;
mod names;
mod parse;
mod parse_types;
mod shapes;
mod syntax;
mod version;
mod write;
mod write_types;

use crate::metadata_error::Parsed;
use crate::{Dialect, Metadata};

pub(crate) fn read(text: &str) -> Parsed<Metadata> {
    let text = &*lex::plain_identifiers(text);
    // The proposal's grammar holds the other, so it suits a text whose version is yet to come.
    let grammar = version::look_ahead(text).unwrap_or(Dialect::Proposal);
    lower::lower(&parse::parse(text, grammar)?, text.len())
}
