//! The language, from text to tree or refusal.

mod brute_force;
mod conditions;
mod refusals;
mod requirements;
mod sample;
mod times;
