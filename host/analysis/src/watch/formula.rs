//! Tests of values, in a logic that has "unknown".

use std::cmp::Ordering;

use hwtrace_ctf::bits;
use hwtrace_query::{BigInt, Formula, Operand, Operator, Subject, SubjectId, Test, Time, Type};

use crate::catalog::DURATION;
use crate::observer::{Cut, Event, Outcome, Span};
use crate::summary::Batch;
use crate::value::Value;

/// In this order, so that "and" is the least of its parts, and "or" the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    False,
    Unknown,
    True,
}

impl From<bool> for Truth {
    #[inline]
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

/// A formula, with its tests in a list.
#[derive(Clone, Debug)]
pub struct Logic {
    root: Node,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug)]
enum Node {
    Check(usize),
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
}

/// A test, ready to run.
#[derive(Clone, Debug)]
pub struct Check {
    test: Test,
    is_list: bool,
    /// For a field of up to 64 bits: the mask, and the operand.
    narrow: Option<(i128, i128)>,
}

impl Logic {
    pub fn new(formula: &Formula, subjects: &[Subject]) -> Self {
        let mut checks = Vec::new();
        let root = Node::new(formula, &mut |test| {
            checks.push(Check::new(test, subjects));
            checks.len() - 1
        });
        Self { root, checks }
    }

    /// `truth` gives that of each check that matters, by its position.
    #[inline]
    pub fn evaluate(&self, mut truth: impl FnMut(usize, &Check) -> Truth) -> Truth {
        match self.root {
            Node::Check(index) => truth(index, &self.checks[index]),
            ref root => root.evaluate(&mut |index| truth(index, &self.checks[index])),
        }
    }
}

impl Node {
    fn new(formula: &Formula, add: &mut impl FnMut(&Test) -> usize) -> Self {
        match formula {
            Formula::Test(test) => Self::Check(add(test)),
            Formula::Not(inner) => Self::Not(Self::new(inner, add).into()),
            Formula::All(parts) => Self::All(parts.iter().map(|it| Self::new(it, add)).collect()),
            Formula::Any(parts) => Self::Any(parts.iter().map(|it| Self::new(it, add)).collect()),
        }
    }

    fn evaluate(&self, truth: &mut impl FnMut(usize) -> Truth) -> Truth {
        let (parts, decisive) = match self {
            Self::Check(index) => return truth(*index),
            Self::Not(inner) => {
                return match inner.evaluate(truth) {
                    Truth::Unknown => Truth::Unknown,
                    known => (known == Truth::False).into(),
                };
            }
            Self::All(parts) => (parts, false),
            Self::Any(parts) => (parts, true),
        };
        let mut outcome = (!decisive).into();
        for part in parts {
            match part.evaluate(truth) {
                Truth::Unknown => outcome = Truth::Unknown,
                known if known == decisive.into() => return known,
                _ => {}
            }
        }
        outcome
    }
}

impl Check {
    fn new(test: &Test, subjects: &[Subject]) -> Self {
        let field = &subjects[test.subject].fields[test.field];
        let narrow = |operand: &BigInt| {
            let Type::Integer {
                bits: width @ ..=64,
                ..
            } = field.ty
            else {
                return None;
            };
            let mask = test.mask.as_ref().map(i128::try_from).transpose().ok()?;
            let mask = mask.map_or(-1, |mask| mask & i128::from(bits::mask(width)));
            Some((mask, operand.try_into().ok()?))
        };
        Self {
            is_list: field.is_list,
            narrow: match &test.operand {
                Operand::Integer(operand) => narrow(operand),
                _ => None,
            },
            test: test.clone(),
        }
    }

    #[inline]
    pub fn subject(&self) -> SubjectId {
        self.test.subject
    }

    #[inline]
    pub fn field(&self) -> usize {
        self.test.field
    }

    #[inline]
    pub fn is_of_edge(&self) -> bool {
        matches!(self.test.operand, Operand::Previous)
    }

    /// An event that lacks the field, as a variant's other options do, fails the test.
    #[inline]
    pub fn of_event(&self, event: &Event) -> Truth {
        if self.is_of_edge() {
            return event.meaning.is_edge().into();
        }
        if !self.is_list {
            return self.passes(event.value(self.field())).into();
        }
        let mut passes = false;
        event.elements(|field, value| passes |= field == self.field() && self.passes(value));
        passes.into()
    }

    /// A span that has not ended is known to last at least until it was cut.
    #[inline]
    pub fn of_span(&self, span: &Span) -> Truth {
        match (self.field(), span.outcome, span.begin) {
            (DURATION, Outcome::Ended(it), _) => {
                self.of_duration(it.cycles, it.frequency_hz, false)
            }
            (DURATION, Outcome::Cut(cut), Some(begin)) if cut != Cut::Ambiguous => {
                let cycles = span.stream.cycles_between(begin.time, span.time);
                self.of_duration(cycles, span.stream.hz(), true)
            }
            (DURATION, ..) => Truth::Unknown,
            (field, ..) => {
                let value = span
                    .begin
                    .into_iter()
                    .chain(span.end)
                    .find_map(|it| it.value(field));
                let is_whole = span.begin.is_some() && span.end.is_some();
                self.of_value(value.or(is_whole.then_some(&Value::Absent)))
            }
        }
    }

    /// Known only if it is the same for every span that may be in a histogram's batch.
    pub fn of_batch(&self, batch: &Batch, frequency_hz: u64) -> Truth {
        let (DURATION, Operand::Time(limit)) = (self.field(), &self.test.operand) else {
            return self.of_value(batch.value(self.field()));
        };
        let [low, high] =
            [batch.least, batch.most].map(|it| order_of_cycles(it, frequency_hz, *limit));
        (self.test.operator.accepts_all(low, high)).map_or(Truth::Unknown, Truth::from)
    }

    #[inline]
    pub fn of_value(&self, value: Option<&Value>) -> Truth {
        value.map_or(Truth::Unknown, |value| self.passes(value).into())
    }

    /// Of a duration of so many `cycles`, or of at least so many if it `is_open`.
    #[inline]
    pub fn of_duration(&self, cycles: u64, frequency_hz: u64, is_open: bool) -> Truth {
        let Operand::Time(limit) = self.test.operand else {
            return Truth::Unknown;
        };
        match order_of_cycles(cycles, frequency_hz, limit) {
            Ordering::Less | Ordering::Equal if is_open => Truth::Unknown,
            order => self.test.operator.accepts(order).into(),
        }
    }

    #[inline]
    fn passes(&self, value: &Value) -> bool {
        match self.narrow.zip(value.integer()) {
            Some(((mask, operand), number)) => {
                self.test.operator.accepts((number & mask).cmp(&operand))
            }
            None => self.passes_rarer(value),
        }
    }

    fn passes_rarer(&self, value: &Value) -> bool {
        let masked = |number: BigInt| self.test.mask.iter().fold(number, |it, mask| it & mask);
        let order = match (&self.test.operand, value) {
            (_, Value::Absent) => return false,
            (_, Value::List(elements)) => return elements.iter().any(|it| self.passes(it)),
            (Operand::Integer(operand), _) => value.big_integer().map(|it| masked(it).cmp(operand)),
            (Operand::Label(ranges), _) => {
                let number = value
                    .big_integer()
                    .and_then(|it| i128::try_from(masked(it)).ok());
                let has_label = |number: &i128| ranges.iter().any(|range| range.contains(number));
                number.filter(has_label).map(|_| Ordering::Equal)
            }
            (Operand::Float(operand), Value::Float(number)) => number.partial_cmp(operand),
            (Operand::Text(operand), Value::Text(text)) => Some((**text).cmp(operand)),
            _ => None,
        };
        let operator = self.test.operator;
        order.map_or(operator == Operator::NotEqual, |order| {
            operator.accepts(order)
        })
    }
}

/// How so many cycles compare with a time, exactly.
#[inline]
pub fn order_of_cycles(cycles: u64, frequency_hz: u64, time: Time) -> Ordering {
    match time {
        Time::Cycles(limit) => cycles.cmp(&limit),
        Time::Femtoseconds(limit) => {
            let femtosecond_cycles = u128::from(cycles) * 1_000_000_000_000_000;
            femtosecond_cycles.cmp(&limit.saturating_mul(frequency_hz.into()))
        }
    }
}
