//! Decides whether a formula can hold.
//!
//! That is hard in general, so the search has a budget. It errs in one direction only: what it
//! cannot settle, it takes to be possible.

use std::collections::BTreeMap;

use crate::tree::{Formula, Operand, Operator, Test};
use crate::values::{Budget, Literal, has_value};
use crate::vocabulary::{Field, Kind, Subject};

pub struct Solver<'v> {
    subjects: &'v [Subject],
    budget: Budget,
}

/// One way in which a formula might hold. Each formula in it must have the truth beside it.
#[derive(Clone, Default)]
struct Branch<'f> {
    literals: Vec<Literal<'f>>,
    /// From each of these lists, one formula is still to be chosen.
    choices: Vec<(&'f [Formula], bool)>,
}

impl<'f> Branch<'f> {
    fn assume(&mut self, formula: &'f Formula, holds: bool) {
        match (formula, holds) {
            (Formula::Test(test), _) => self.literals.push(Literal { test, holds }),
            (Formula::Not(inner), _) => self.assume(inner, !holds),
            (Formula::All(parts), true) | (Formula::Any(parts), false) => {
                parts.iter().for_each(|part| self.assume(part, holds));
            }
            (Formula::All(parts) | Formula::Any(parts), _) => self.choices.push((parts, holds)),
        }
    }
}

impl<'v> Solver<'v> {
    pub fn new(subjects: &'v [Subject]) -> Self {
        let budget = Budget::default();
        Self { subjects, budget }
    }

    pub fn can_hold(&mut self, formula: &Formula) -> bool {
        let formula = self.without_labels(formula);
        let mut first = Branch::default();
        first.assume(&formula, true);
        let mut branches = vec![first];
        while let Some(mut branch) = branches.pop() {
            if !self.is_consistent(&branch.literals) {
                continue;
            }
            let Some((options, holds)) = branch.choices.pop() else {
                return true;
            };
            for option in options {
                if !self
                    .budget
                    .spend(1 + branch.literals.len() + branch.choices.len())
                {
                    return true;
                }
                let mut chosen = branch.clone();
                chosen.assume(option, holds);
                branches.push(chosen);
            }
        }
        false
    }

    fn field(&self, test: &Test) -> &'v Field {
        &self.subjects[test.subject].fields[test.field]
    }

    /// Spells out a label's ranges. Not so for a list, where two elements could meet the two bounds.
    fn without_labels(&self, formula: &Formula) -> Formula {
        let each = |parts: &[Formula]| parts.iter().map(|it| self.without_labels(it)).collect();
        let test = match formula {
            Formula::Test(test) => test,
            Formula::Not(inner) => return self.without_labels(inner).negated(),
            Formula::All(parts) => return Formula::All(each(parts)),
            Formula::Any(parts) => return Formula::Any(each(parts)),
        };
        let (Operand::Label(ranges), false) = (&test.operand, self.field(test).is_list) else {
            return formula.clone();
        };
        let bound = |operator, value: &i128| {
            Formula::Test(Test {
                operator,
                operand: Operand::Integer((*value).into()),
                mask: test.mask.clone(),
                place: test.place.clone(),
                ..*test
            })
        };
        match test.operator {
            Operator::Equal => Formula::any(ranges.iter().map(|range| {
                let least = bound(Operator::GreaterOrEqual, range.start());
                Formula::all([least, bound(Operator::LessOrEqual, range.end())])
            })),
            _ => Formula::all(ranges.iter().map(|range| {
                let below = bound(Operator::Less, range.start());
                Formula::any([below, bound(Operator::Greater, range.end())])
            })),
        }
    }

    /// Whether some values of the fields give every test the truth that it must have.
    fn is_consistent(&mut self, literals: &[Literal]) -> bool {
        let mut by_field: BTreeMap<_, Vec<Literal>> = BTreeMap::new();
        // Any value may follow another.
        for literal in literals
            .iter()
            .filter(|it| it.test.operand != Operand::Previous)
        {
            let id = (literal.test.subject, literal.test.field);
            by_field.entry(id).or_default().push(*literal);
        }
        let mut present = BTreeMap::new();
        by_field.values().all(|literals| {
            let test = literals[0].test;
            let (subject, field) = (&self.subjects[test.subject], self.field(test));
            let (passed, failed): (Vec<Literal>, Vec<_>) = literals.iter().partition(|it| it.holds);
            let mut exists =
                |literals: &[Literal]| has_value(&field.ty, literals, &mut self.budget);
            if field.is_list {
                // Each test that passes has an element of its own, which fails all the others.
                return passed
                    .iter()
                    .all(|one| exists(&[&[*one], &failed[..]].concat()));
            }
            // Of the fields that share a name, an event has one. A span may have one at each end.
            let is_namesake = |other: &&Field| other.name == field.name;
            if passed.is_empty() {
                return subject.fields.iter().filter(is_namesake).count() > 1 || exists(literals);
            }
            let key = (test.subject, &field.name, field.is_context);
            (present.insert(key, ()).is_none() || subject.kind == Kind::Span) && exists(literals)
        })
    }
}

impl Formula {
    /// Whether `other` is known to hold whenever this does.
    pub fn implies(&self, other: &Self, subjects: &[Subject]) -> bool {
        let exception = Self::all([self.clone(), other.clone().negated()]);
        !Solver::new(subjects).can_hold(&exception)
    }
}

impl Test {
    /// Its outcome, if that is the same for every value of its field.
    pub fn constant_outcome(&self, subjects: &[Subject]) -> Option<bool> {
        let (mut solver, test) = (Solver::new(subjects), Formula::Test(self.clone()));
        match (solver.can_hold(&test), solver.can_hold(&test.negated())) {
            (true, true) => None,
            (can_hold, _) => Some(can_hold),
        }
    }
}
