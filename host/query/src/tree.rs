//! What a text means, once its names have been found.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use num_bigint::BigInt;

use crate::time::Time;
use crate::vocabulary::SubjectId;

/// Something to look for, such as `rd.duration > 1us` or `request then no grant within 5us`.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// What `then` joins; at least one.
    pub steps: Vec<Step>,
}

impl Condition {
    /// Whether it has several steps or a count, and so depends on where one begins to look.
    pub fn is_sequence(&self) -> bool {
        !matches!(self.steps[..], [Step { times: 1, .. }])
    }

    /// The earlier steps that are tested at one of this one's occasions. In a cycle in which one of
    /// those holds, this step cannot follow the one before it, so that nothing is two steps of one hit.
    pub fn rivals_of(&self, step: usize) -> impl Iterator<Item = usize> {
        let occasions = |step: usize| self.steps[step].cases.iter().map(|case| &case.occasion);
        let own: HashSet<_> = occasions(step).collect();
        (0..step).filter(move |&earlier| occasions(earlier).any(|it| own.contains(it)))
    }
}

/// One part of a sequence, or a whole condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// It happens when one of these does. No two have the same occasion.
    pub cases: Vec<Case>,
    /// Whether it must not happen: `then no`. Only the last step of several can be so.
    pub is_absent: bool,
    /// How often it must happen; at least once. With more it has no `within`.
    pub times: u32,
    /// The most time from the step before. An absent step has one, and the first has none.
    pub within: Option<Time>,
    /// Its bytes in the text, with the `then` before it.
    pub place: Range<usize>,
}

/// When a step is tested, and by what.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// When.
    pub occasion: Occasion,
    /// Its tests are of the occasion's subject, and of the current values of states.
    pub formula: Formula,
    /// The bytes of the text that name the occasion, or the `!` that brings it in.
    pub place: Range<usize>,
}

/// A moment at which a condition is tested.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Occasion {
    /// An event happens, a state changes, or a span ends.
    Subject(SubjectId),
    /// None of these has happened for longer than this.
    Silent(Vec<SubjectId>, Time),
    /// This span has been open for longer than this.
    Open(SubjectId, Time),
}

impl Occasion {
    /// What happens, unless it is a wait that runs out.
    pub fn subject(&self) -> Option<SubjectId> {
        match *self {
            Self::Subject(subject) => Some(subject),
            _ => None,
        }
    }
}

/// Tests, joined by logic.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// One test.
    Test(Test),
    /// The opposite.
    Not(Box<Formula>),
    /// All of these hold. With none, it always does.
    All(Vec<Formula>),
    /// One of these holds.
    Any(Vec<Formula>),
}

impl Formula {
    /// What always holds.
    pub const ALWAYS: Self = Self::All(Vec::new());
    /// What never holds. No checked tree has it.
    pub(crate) const NEVER: Self = Self::Any(Vec::new());

    /// Its tests, from left to right.
    pub fn tests(&self) -> Vec<&Test> {
        match self {
            Self::Test(test) => vec![test],
            Self::Not(inner) => inner.tests(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::tests).collect(),
        }
    }

    /// [`Self::All`], flattened and with constants folded.
    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match part {
                Self::All(inner) => kept.extend(inner),
                part if part == Self::NEVER => return part,
                part => kept.push(part),
            }
        }
        <[Self; 1]>::try_from(kept).map_or_else(Self::All, |[only]| only)
    }

    /// [`Self::Any`], flattened and with constants folded.
    pub(crate) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match part {
                Self::Any(inner) => kept.extend(inner),
                part if part == Self::ALWAYS => return part,
                part => kept.push(part),
            }
        }
        <[Self; 1]>::try_from(kept).map_or_else(Self::Any, |[only]| only)
    }

    /// [`Self::Not`], with constants folded.
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            formula if formula == Self::ALWAYS => Self::NEVER,
            formula if formula == Self::NEVER => Self::ALWAYS,
            formula => Self::Not(Box::new(formula)),
        }
    }
}

/// A comparison of one field. `x & 6` alone is `x & 6 != 0`.
#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    /// The occasion's subject, or else a state.
    pub subject: SubjectId,
    /// The position among that subject's fields.
    pub field: usize,
    /// The bits of an integer that count, in two's complement of the field's width.
    pub mask: Option<BigInt>,
    /// How the field must compare with the operand.
    pub operator: Operator,
    /// It suits the field's type.
    pub operand: Operand,
    /// Its bytes in the text.
    pub place: Range<usize>,
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Operator {
    /// Whether it is `==` or `!=`.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    /// As the language and Verilog both write it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    /// Whether it holds where the left side compares anywhere from `low` to `high` with the right, if
    /// that is the same everywhere there.
    pub fn accepts_all(self, low: Ordering, high: Ordering) -> Option<bool> {
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        let mut outcomes = orders
            .filter(|it| (low..=high).contains(it))
            .map(|it| self.accepts(it));
        let first = outcomes.next()?;
        outcomes.all(|outcome| outcome == first).then_some(first)
    }

    /// Whether it holds where the left side compares so with the right.
    #[inline]
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// What a field is compared with.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// For an integer: a number, or a label that has one value.
    Integer(BigInt),
    /// For an integer, by `==` or `!=`: a label that has several values.
    Label(Vec<RangeInclusive<i128>>),
    /// For a float, rounded to its width.
    Float(f64),
    /// For text, by `==` or `!=`.
    Text(String),
    /// For a duration.
    Time(Time),
    /// For a state at its change, by `!=`: the value that it was known to have until then.
    Previous,
}

/// A comparison of a measure with a limit, such as `p99(rd) < 10us`.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    /// The left side.
    pub measure: Measure,
    /// How that must compare with the limit.
    pub operator: Operator,
    /// The right side.
    pub limit: Limit,
}

/// A number that a whole trace has.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// How often a condition holds.
    Count(Condition),
    /// The same, per second of observed time.
    Rate(Condition),
    /// What these counters add per second, or these handshakes' beats.
    Throughput(Vec<SubjectId>),
    /// A figure of all the values in these fields, each given as a subject and a position.
    Figure(Figure, Vec<(SubjectId, usize)>),
    /// The part of this state's observed time in which the formula, which tests only it, holds.
    Share(SubjectId, Formula),
}

/// One number that stands for many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    /// The least.
    Min,
    /// The mean.
    Mean,
    /// The greatest.
    Max,
    /// The least value that so many millionths of all do not exceed: 990,000 for `p99`.
    Percentile(u32),
}

/// What a measure is compared with.
#[derive(Clone, Debug, PartialEq)]
pub enum Limit {
    /// A whole number or a label, for a count or for a figure of integers.
    Integer(BigInt),
    /// Any other number. A share lies from 0 to 1, and a rate is per second.
    Number(f64),
    /// For a figure of durations.
    Time(Time),
}
