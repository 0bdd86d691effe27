//! The trigger, and what it waits for.

use hwtrace_query::{BigInt, Operator};

use super::program::Program;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    /// Any one of them fires it.
    pub conditions: Vec<Condition>,
    /// How long it stays fired, unless it waits for the host.
    pub after_cycles: Option<u64>,
    /// If the host can load a condition.
    pub program: Option<Program>,
    /// Whether the description gives it a cause: a condition, or something that drives `trigger_in`.
    pub has_cause: bool,
}

/// One entry of `when`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// As the trace shows it.
    pub text: String,
    /// It holds when one of these events happens, and the logic beside it holds.
    pub cases: Vec<(String, Logic)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Logic {
    Constant(bool),
    Comparison(Comparison),
    Not(Box<Logic>),
    All(Vec<Logic>),
    Any(Vec<Logic>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The case's own event, or a state on the same clock.
    pub event: String,
    /// Where the field begins in that event's payload.
    pub offset_bits: u32,
    pub bits: u32,
    pub signed: bool,
    pub mask: Option<BigInt>,
    pub operator: Operator,
    pub value: BigInt,
}
