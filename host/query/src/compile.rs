//! Turns each step of a condition into one case for each occasion at which it is tested.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::conjunction;
use crate::error::ErrorKind::Meaning;
use crate::error::{QueryError, Result, shorten};
use crate::expression::{Expression, Node};
use crate::names::Names;
use crate::solver::Solver;
use crate::syntax::Stage;
use crate::term::Term;
use crate::tree::{Case, Condition, Formula, Occasion, Step, Test};
use crate::vocabulary::Kind;

/// How many tests a condition may grow to, where each is repeated for every subject that it is of.
const MOST_COPIES: usize = 250_000;

/// Counts those copies, so that memory does not grow as the text times the vocabulary.
#[derive(Default)]
struct Copies(Cell<usize>);

impl Copies {
    fn add(&self, count: usize, place: &Range<usize>) -> Result<()> {
        self.0.set(self.0.get() + count);
        if self.0.get() <= MOST_COPIES {
            return Ok(());
        }
        let cause = format!(
            "over all the events that it is about, this makes more than {MOST_COPIES} tests"
        );
        Err(Meaning.at(place, cause, "name the events that you mean"))
    }
}

pub fn condition(stages: &[Stage], names: &Names) -> Result<Condition> {
    let (mut solver, copies) = (Solver::new(names.subjects), Copies::default());
    let is_sequence = stages.len() > 1 || stages[0].times > 1;
    let step = |stage: &Stage| {
        let expression = terms(stage, names)?;
        conjunction::check(&expression, names)?;
        refuse_impossible(&expression, names, &mut solver)?;
        let mut all = Vec::new();
        for alternative in expression.alternatives() {
            let cases = cases(alternative, names, &copies)?;
            if !cases.iter().any(|case| solver.can_hold(&case.formula)) {
                return Err(never_holds(alternative));
            }
            cases
                .iter()
                .try_for_each(|case| refuse_fields_of_end(case, names))?;
            (cases.iter()).try_for_each(|case| refuse_timeless(case, is_sequence, names))?;
            all.extend(cases);
        }
        Ok(Step {
            cases: merged(all),
            is_absent: stage.is_absent,
            times: stage.times,
            within: stage.within,
            place: stage.place.clone(),
        })
    };
    let steps = stages.iter().map(step).collect::<Result<_>>()?;
    Ok(Condition { steps })
}

/// A step's expression, with its names found.
pub fn terms<'q>(stage: &'q Stage, names: &Names) -> Result<Expression<Term<'q>>> {
    let copies = Copies::default();
    stage.expression.try_map(&|clause| {
        let term = Term::new(clause, names)?;
        copies.add(term.formulas.len(), &stage.place).map(|()| term)
    })
}

/// Refuses the smallest part that can never hold, among those that no `!` turns round.
pub fn refuse_impossible(
    expression: &Expression<Term>,
    names: &Names,
    solver: &mut Solver,
) -> Result<()> {
    if !matches!(expression.node, Node::Not(_)) {
        (expression.parts().iter()).try_for_each(|part| refuse_impossible(part, names, solver))?;
    }
    match matches!(expression.node, Node::Any(_)) || can_hold(expression, names, solver) {
        true => Ok(()),
        false => Err(never_holds(expression)),
    }
}

/// A span that is only in a histogram has no time, so it can neither end a silence nor be a step.
fn refuse_timeless(case: &Case, is_sequence: bool, names: &Names) -> Result<()> {
    let timed = match &case.occasion {
        Occasion::Subject(subject) if is_sequence => std::slice::from_ref(subject),
        Occasion::Silent(subjects, _) => subjects,
        _ => &[],
    };
    let mut subjects = timed.iter().map(|&id| &names.subjects[id]);
    subjects.find(|it| it.is_sparse()).map_or(Ok(()), |span| {
        let name = shorten(&span.name);
        let cause = format!("the chip counts most of `{name}` without their times");
        let help = format!(
            "write {name}_end for those that it sends in full, or test {name}_summary.count"
        );
        Err(Meaning.at(&case.place, cause, help))
    })
}

/// A span that is still open has only the fields of its begin.
fn refuse_fields_of_end(case: &Case, names: &Names) -> Result<()> {
    let Occasion::Open(span, _) = case.occasion else {
        return Ok(());
    };
    let begins = names
        .subjects
        .iter()
        .filter(|it| it.is_begin && it.part_of == Some(span));
    let mut tests = case
        .formula
        .tests()
        .into_iter()
        .filter(|test| test.subject == span);
    let is_of_end = |test: &&Test| {
        let name = &names.field((span, test.field)).name;
        !begins
            .clone()
            .flat_map(|begin| &begin.fields)
            .any(|field| field.name == *name)
    };
    tests.find(is_of_end).map_or(Ok(()), |test| {
        let help = "test a field of its begin, or the span once it has ended";
        Err(Meaning.at(
            &test.place,
            "an open span does not have this field yet",
            help,
        ))
    })
}

pub fn never_holds(expression: &Expression<Term>) -> QueryError {
    let help = match &expression.node {
        Node::Leaf(_) => "check the value against the field's type and the mask",
        Node::Not(_) => "what ! negates holds for every event",
        _ => "its tests rule each other out; for either of them, write ||",
    };
    Meaning.at(&expression.place, "this never holds", help)
}

/// Whether it can hold at any occasion at all, since a larger expression may bring in more of them.
fn can_hold(expression: &Expression<Term>, names: &Names, solver: &mut Solver) -> bool {
    let subjects = (0..names.subjects.len()).map(Occasion::Subject);
    let named = named(expression).into_iter().map(|(it, _)| it.clone());
    (named.chain(subjects)).any(|occasion| solver.can_hold(&at(expression, &occasion)))
}

/// The occasions that an expression names, each with the first place that does.
fn named<'a>(expression: &'a Expression<Term>) -> Vec<(&'a Occasion, &'a Range<usize>)> {
    let mut seen = HashSet::new();
    let leaves = expression.leaves().into_iter();
    let all = leaves.flat_map(|(term, place)| term.occasions.iter().map(move |it| (it, place)));
    all.filter(|(occasion, _)| seen.insert(*occasion)).collect()
}

/// The cases of one alternative.
fn cases(alternative: &Expression<Term>, names: &Names, copies: &Copies) -> Result<Vec<Case>> {
    let named = named(alternative);
    let mut occasions: Vec<_> = named
        .iter()
        .map(|&(it, place)| (it.clone(), place))
        .collect();
    if let Some(negation) = negation_of_event(alternative) {
        let named: HashSet<&Occasion> = named.iter().map(|&(occasion, _)| occasion).collect();
        let is_named = |id| named.contains(&Occasion::Subject(id));
        let others = names.subjects.iter().enumerate().filter(|&(id, subject)| {
            subject.kind != Kind::Span && !is_named(id) && !subject.part_of.is_some_and(is_named)
        });
        occasions.extend(others.map(|(id, _)| (Occasion::Subject(id), negation)));
    }
    let mut cases = Vec::new();
    for (occasion, place) in occasions {
        let formula = at(alternative, &occasion);
        if formula != Formula::NEVER {
            copies.add(formula.tests().len().max(1), &alternative.place)?;
            let place = place.clone();
            cases.push(Case {
                occasion,
                formula,
                place,
            });
        }
    }
    Ok(cases)
}

/// The `!` through which an expression can hold at an event that it does not name.
fn negation_of_event<'a>(expression: &'a Expression<Term>) -> Option<&'a Range<usize>> {
    let as_it_is = fold(expression, false, &|term, _| term.at(None));
    let without_negations = fold(expression, false, &|term, is_negated| match is_negated
        && !term.is_of_state()
    {
        true => Formula::ALWAYS,
        false => term.at(None),
    });
    first_negation(expression).filter(|_| as_it_is != without_negations)
}

fn first_negation<'a>(expression: &'a Expression<Term>) -> Option<&'a Range<usize>> {
    match &expression.node {
        Node::Not(inner) if inner.leaves().iter().any(|(term, _)| !term.is_of_state()) => {
            Some(&expression.place)
        }
        _ => expression.parts().iter().find_map(first_negation),
    }
}

/// What an expression says at an occasion.
pub fn at(expression: &Expression<Term>, occasion: &Occasion) -> Formula {
    let waits =
        |part: &Expression<Term>| part.leaves().iter().any(|(it, _)| it.waits_for(occasion));
    let is_wait = !matches!(occasion, Occasion::Subject(_));
    match &expression.node {
        // When a wait runs out, the branches beside it have not happened.
        Node::Any(parts) if is_wait && waits(expression) => Formula::any(
            parts
                .iter()
                .filter(|it| waits(it))
                .map(|it| at(it, occasion)),
        ),
        Node::All(parts) if is_wait => Formula::all(parts.iter().map(|it| at(it, occasion))),
        _ => fold(expression, false, &|term, _| term.at(Some(occasion))),
    }
}

/// Puts a formula in each leaf's place. `leaf` is told whether an odd number of `!` lie over it.
fn fold(
    expression: &Expression<Term>,
    is_negated: bool,
    leaf: &dyn Fn(&Term, bool) -> Formula,
) -> Formula {
    let parts = (expression.parts().iter()).map(|part| fold(part, is_negated, leaf));
    match &expression.node {
        Node::Leaf(term) => leaf(term, is_negated),
        Node::Not(inner) => fold(inner, !is_negated, leaf).negated(),
        Node::All(_) => Formula::all(parts),
        Node::Any(_) => Formula::any(parts),
    }
}

/// Joins the cases that share an occasion.
fn merged(cases: Vec<Case>) -> Vec<Case> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for Case {
        occasion,
        formula,
        place,
    } in cases
    {
        let position = *positions.entry(occasion).or_insert_with_key(|occasion| {
            groups.push((occasion.clone(), Vec::new(), place));
            groups.len() - 1
        });
        groups[position].1.push(formula);
    }
    let join = |(occasion, formulas, place)| Case {
        occasion,
        formula: Formula::any(formulas),
        place,
    };
    groups.into_iter().map(join).collect()
}
