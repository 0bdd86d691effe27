//! Decides whether one value of a type can pass some tests and fail others.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::mem::discriminant;

use num_bigint::BigInt;

use crate::operand::range;
use crate::time::Time;
use crate::tree::{Operand, Operator, Test};
use crate::vocabulary::Type;

/// A test, and whether it must pass or fail.
#[derive(Clone, Copy)]
pub struct Literal<'f> {
    pub test: &'f Test,
    pub holds: bool,
}

impl Literal<'_> {
    /// `None` is the order of a NaN, which differs from everything.
    fn accepts(&self, order: Option<Ordering>) -> bool {
        let operator = self.test.operator;
        order.map_or(operator == Operator::NotEqual, |it| operator.accepts(it)) == self.holds
    }
}

/// The steps that are left for the searches of one text.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(4_000_000)
    }
}

impl Budget {
    /// Whether so many steps were left.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }
}

/// Also true once the budget is spent. Tests of a label's several values are left out.
pub fn has_value(ty: &Type, literals: &[Literal], budget: &mut Budget) -> bool {
    if let Type::Integer { bits, signed, .. } = *ty {
        return has_integer(bits, signed, literals, budget);
    }
    // Only a value's order to each operand counts, so the operands and their neighbours will do.
    let neighbours = |literal: &Literal| match &literal.test.operand {
        Operand::Float(it) => [*it, it.next_down(), it.next_up(), f64::NAN]
            .map(Operand::Float)
            .into(),
        _ => vec![literal.test.operand.clone()],
    };
    match ty {
        _ if !budget.spend(literals.len().pow(2)) => true,
        Type::Duration => has_duration(literals),
        Type::Text if literals.iter().all(|it| it.accepts(None)) => true,
        _ => literals.iter().flat_map(neighbours).any(|value| {
            literals.iter().all(|literal| {
                literal.accepts(match (&value, &literal.test.operand) {
                    (Operand::Float(value), Operand::Float(operand)) => value.partial_cmp(operand),
                    (value, operand) => (value == operand).then_some(Ordering::Equal),
                })
            })
        }),
    }
}

/// No clock is known, so cycles are compared only with cycles.
fn has_duration(literals: &[Literal]) -> bool {
    [Time::Cycles(0), Time::Femtoseconds(0)].iter().all(|unit| {
        let bounds = literals
            .iter()
            .filter_map(|literal| match literal.test.operand {
                Operand::Time(time)
                    if discriminant(&time) == discriminant(unit) || time.count() == 0 =>
                {
                    // Doubled, since a duration may lie between two whole counts.
                    Some((literal, 2 * time.count()))
                }
                _ => None,
            });
        let neighbours = bounds.clone().flat_map(|(_, it)| [it, it + 1]);
        (neighbours.chain([0])).any(|value| {
            bounds
                .clone()
                .all(|(literal, it)| literal.accepts(Some(value.cmp(&it))))
        })
    })
}

/// Chooses the bits from the highest down. The first bit in which the masked value differs from an
/// operand settles that test, so all that the choices leave behind is the set of unsettled tests.
fn has_integer(bits: u32, signed: bool, literals: &[Literal], budget: &mut Budget) -> bool {
    let mut bounds: Vec<(&Literal, &BigInt)> = Vec::new();
    for literal in literals {
        let Operand::Integer(operand) = &literal.test.operand else {
            continue;
        };
        let range = range(bits, signed && literal.test.mask.is_none());
        if range.contains(operand) {
            bounds.push((literal, operand));
        } else if !literal.accepts(Some(range.start().cmp(operand))) {
            return false;
        }
    }
    let mut seen = HashSet::new();
    let mut prefixes = vec![(bits, Vec::from_iter(0..bounds.len()))];
    while let Some((bits_left, unsettled)) = prefixes.pop() {
        if unsettled.is_empty() || !budget.spend(unsettled.len()) {
            return true;
        }
        let Some(position) = bits_left.checked_sub(1) else {
            if (unsettled.iter()).all(|&at| bounds[at].0.accepts(Some(Ordering::Equal))) {
                return true;
            }
            continue;
        };
        let is_sign = signed && bits_left == bits;
        for bit in [true, false] {
            let order =
                |at: usize| compare_bit(bit, position, is_sign, bounds[at].0.test, bounds[at].1);
            let (left, settled): (Vec<usize>, Vec<_>) =
                unsettled.iter().partition(|&&at| order(at).is_eq());
            if settled
                .iter()
                .all(|&at| bounds[at].0.accepts(Some(order(at))))
                && seen.insert((position, left.clone()))
            {
                prefixes.push((position, left));
            }
        }
    }
    false
}

/// How a value compares with an operand, if they agree above `position` and it has `bit` there.
fn compare_bit(bit: bool, position: u32, is_sign: bool, test: &Test, operand: &BigInt) -> Ordering {
    let theirs = operand.bit(position.into());
    match &test.mask {
        Some(mask) => (bit && mask.bit(position.into())).cmp(&theirs),
        None if is_sign => theirs.cmp(&bit),
        None => bit.cmp(&theirs),
    }
}
