//! Finds what a rate, a share or a figure is of.

use crate::compile;
use crate::error::ErrorKind::Meaning;
use crate::error::{Result, shorten};
use crate::expression::Node;
use crate::limit;
use crate::names::{FieldId, Names, duration, lone_field, positions};
use crate::scanner::Word;
use crate::solver::Solver;
use crate::spelling::list;
use crate::syntax::{Clause, Stage};
use crate::tree::{Figure, Formula, Limit, Measure, Occasion};
use crate::vocabulary::{Kind, Subject, Type};

pub fn rate(stages: &[Stage], names: &Names) -> Result<Measure> {
    if let [only] = stages
        && let Node::Leaf(Clause::Name(name)) = &only.expression.node
        && let Ok(mut ids) = names.subjects(name)
    {
        ids.retain(|&id| matches!(names.subjects[id].kind, Kind::Counter | Kind::Handshake));
        if !ids.is_empty() {
            return Ok(Measure::Throughput(ids));
        }
    }
    compile::condition(stages, names).map(Measure::Rate)
}

pub fn share(stages: &[Stage], names: &Names) -> Result<Measure> {
    let refuse = |place, cause| {
        let states = names.subjects.iter().filter(|it| it.kind == Kind::State);
        let states = list("states", states.map(|state| state.name.as_str()));
        Meaning.at(
            place,
            cause,
            format!("write share(STATE == LABEL); {states}"),
        )
    };
    if let Some(second) = stages.get(1) {
        return Err(refuse(&second.place, "a sequence has no share of time"));
    }
    if stages[0].times > 1 {
        return Err(refuse(&stages[0].place, "a count has no share of time"));
    }
    let expression = compile::terms(&stages[0], names)?;
    let mut state = None;
    for (term, place) in expression.leaves() {
        let tests = term.formulas.values().flat_map(Formula::tests);
        let mut tested = tests
            .map(|test| test.subject)
            .filter(|&id| names.subjects[id].kind == Kind::State)
            .peekable();
        if tested.peek().is_none() || matches!(term.clause, Clause::Edge(..)) {
            return Err(refuse(place, "this is no test of a state's value"));
        }
        if tested.any(|id| *state.get_or_insert(id) != id) {
            return Err(refuse(
                place,
                "a share is of one state, and this means a second",
            ));
        }
    }
    let mut solver = Solver::new(names.subjects);
    compile::refuse_impossible(&expression, names, &mut solver)?;
    let state = state.expect("an expression has a leaf");
    let formula = compile::at(&expression, &Occasion::Subject(state));
    if !solver.can_hold(&formula) {
        return Err(compile::never_holds(&expression));
    }
    Ok(Measure::Share(state, formula))
}

/// The fields that a figure is of, and its limit as they need it.
pub fn figure(
    figure: Figure,
    path: &Word,
    limit: &Word,
    names: &Names,
) -> Result<(Vec<FieldId>, Limit)> {
    let mut fields = names.each_once(names.fields(path, &|subject| implied(figure, subject))?);
    let state = fields
        .iter()
        .map(|&(id, _)| &names.subjects[id])
        .find(|it| it.kind == Kind::State);
    if let (Some(state), Figure::Mean | Figure::Percentile(_)) = (state, figure) {
        let name = shorten(&state.name);
        let cause = format!("`{name}` is a state, whose values last for different times");
        return Err(Meaning.at(&path.place, cause, format!("write share({name} == VALUE)")));
    }
    let read = |id| limit::figure(limit, figure, names.field(id));
    let limits: Vec<Limit> = fields.iter().filter_map(|&id| read(id).ok()).collect();
    let Some(first) = limits.first() else {
        return read(fields[0]).map(|limit| (fields, limit));
    };
    let common = match limits.iter().all(|limit| limit == first) {
        true => first.clone(),
        // Integers and floats read a number a little differently, and a label may differ at will.
        false => limit::count(limit).map_err(|_| {
            let cause = "this has different values in the fields of that name";
            Meaning.at(&limit.place, cause, "write the number that you mean")
        })?,
    };
    // A label stands for a number, which fields without that label can be compared with too.
    let is_time = matches!(common, Limit::Time(_));
    fields.retain(|&id| match names.field(id).ty {
        Type::Text => false,
        Type::Duration => is_time,
        _ => !is_time,
    });
    Ok((fields, common))
}

/// The field that a subject's name stands for in a figure.
fn implied(figure: Figure, subject: &Subject) -> Vec<usize> {
    let of_gauge = match figure {
        Figure::Min => "min",
        Figure::Max => "max",
        _ => "last",
    };
    match subject.kind {
        Kind::Span => duration(subject),
        Kind::Gauge => positions(subject, |field| field.name == of_gauge),
        _ => lone_field(subject),
    }
}
