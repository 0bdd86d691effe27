//! Refuses an `&&` whose sides are about different things, and a wait that stands where none can.

use std::collections::BTreeSet;

use crate::error::ErrorKind::Meaning;
use crate::error::{QueryError, Result};
use crate::expression::{Expression, Node};
use crate::names::Names;
use crate::syntax::Clause;
use crate::term::Term;
use crate::tree::Occasion;
use crate::vocabulary::{SubjectId, Type};

/// The only subjects at which an expression can hold, where `None` is a silence.
type Scope = BTreeSet<Option<SubjectId>>;

/// Checks every `&&` and `!` in `expression`. Gives its scope, unless it may hold anywhere.
pub fn check(expression: &Expression<Term>, names: &Names) -> Result<Option<Scope>> {
    match &expression.node {
        Node::Leaf(term) => Ok(scope(term)),
        Node::Not(inner) => check_negated(inner, names).map(|_| None),
        Node::Any(parts) => {
            let scopes = parts.iter().map(|part| check(part, names));
            let scopes: Option<Vec<_>> = scopes.collect::<Result<Vec<_>>>()?.into_iter().collect();
            Ok(scopes.map(|scopes| scopes.into_iter().flatten().collect()))
        }
        Node::All(parts) => check_all(parts, names),
    }
}

fn scope(term: &Term) -> Option<Scope> {
    let awaited = term.occasions.iter().filter_map(|occasion| match occasion {
        Occasion::Subject(_) => None,
        Occasion::Silent(..) => Some(None),
        Occasion::Open(span, _) => Some(Some(*span)),
    });
    (!term.is_of_state()).then(|| {
        awaited
            .chain(term.formulas.keys().copied().map(Some))
            .collect()
    })
}

fn check_negated(inner: &Expression<Term>, names: &Names) -> Result<Option<Scope>> {
    match inner.leaves().iter().find(|(term, _)| term.is_wait()) {
        Some((_, place)) => Err(Meaning.at(
            place,
            "a wait cannot be negated, since it marks the moment at which its time runs out",
            "for something that comes in time, write A then B within TIME",
        )),
        None => check(inner, names),
    }
}

fn check_all(parts: &[Expression<Term>], names: &Names) -> Result<Option<Scope>> {
    check_waits(parts, names)?;
    // Those that name an event go first, so that a field's bare name is taken as that event's.
    let mut parts: Vec<_> = parts.iter().collect();
    parts.sort_by_key(|part| {
        (
            matches!(part.node, Node::Not(_)),
            bare_field(part).is_some(),
        )
    });

    let (mut common, mut names_event) = (None::<Scope>, false);
    for part in parts {
        let (scope, is_negated) = match &part.node {
            Node::Not(inner) => (check_negated(inner, names)?, true),
            _ => (check(part, names)?, false),
        };
        names_event |= !is_negated && scope.is_some() && bare_field(part).is_none();
        match (&mut common, scope) {
            (Some(common), Some(scope))
                if common.is_disjoint(&scope) && (names_event || !is_negated) =>
            {
                return Err(across(part, common, is_negated, names));
            }
            (Some(common), Some(scope)) if !is_negated => common.retain(|it| scope.contains(it)),
            (None, scope) if !is_negated => common = scope,
            _ => {}
        }
    }
    Ok(common)
}

fn check_waits(parts: &[Expression<Term>], names: &Names) -> Result<()> {
    let has_wait = |part: &&Expression<Term>| part.leaves().iter().any(|(term, _)| term.is_wait());
    if let Some(second) = parts.iter().filter(has_wait).nth(1) {
        let help = "each marks a moment of its own: join them with || or `then`";
        return Err(Meaning.at(&second.place, "&& cannot join two waits", help));
    }
    let is_open = |part: &Expression<Term>| matches!(&part.node, Node::Leaf(term) if matches!(term.clause, Clause::Open(..)));
    if !parts.iter().any(is_open) {
        return Ok(());
    }
    let is_of_duration = |term: &Term| {
        let mut tests = term.formulas.values().flat_map(|formula| formula.tests());
        !term.is_wait() && tests.all(|it| names.field((it.subject, it.field)).ty == Type::Duration)
    };
    let mut leaves = parts.iter().flat_map(Expression::leaves);
    match leaves
        .find(|(term, _)| matches!(term.clause, Clause::Comparison(_)) && is_of_duration(term))
    {
        Some((_, place)) => Err(Meaning.at(
            place,
            "an open span has no duration yet",
            "leave this test out",
        )),
        None => Ok(()),
    }
}

/// The test of a field's bare name that `part` is, or negates.
fn bare_field<'a>(part: &'a Expression<Term>) -> Option<&'a Term<'a>> {
    match &part.node {
        Node::Leaf(term) => Some(term).filter(|term| !term.bare_fields.is_empty()),
        Node::Not(inner) => bare_field(inner),
        _ => None,
    }
}

fn across(part: &Expression<Term>, others: &Scope, is_negated: bool, names: &Names) -> QueryError {
    let others: Vec<SubjectId> = others.iter().flatten().copied().collect();
    let misfit = bare_field(part).and_then(|term| term.misfit_among(&others, names));
    misfit.unwrap_or_else(|| {
        let help = match is_negated {
            true => "for one without the other after it, write A then no B within TIME",
            false => "for one after the other, write A then B; for either, write A || B",
        };
        let cause = "&& joins tests of one event, and this is about another";
        Meaning.at(&part.place, cause, help)
    })
}
