//! What the link sustains, what each buffer absorbs, and the area that this takes.

mod area;
mod figures;
mod table;
mod text;

pub use crate::plan::Blocks;
pub use figures::Budget;
