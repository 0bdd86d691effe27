//! The language, from text to tree or refusal.

mod conditions;
mod sample;
