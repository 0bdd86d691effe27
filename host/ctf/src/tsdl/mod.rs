//! TSDL, the metadata language of CTF 1.8.
//!
//! Reading goes from `lex` (tokens) through `parse` and `parse_types` (the tree of `syntax`, with
//! aliases looked up) to `lower` and `lower_types` (the model, with roles and locations found).
//! Writing goes from `write` and `write_types` to `shapes`. Both spell names by `names`.

mod attributes;
mod error;
mod lex;
mod load;
mod lower;
mod lower_types;
mod names;
mod parse;
mod parse_types;
mod shapes;
mod syntax;
mod write;
mod write_types;

pub use error::{MetadataError, SourcePosition};
