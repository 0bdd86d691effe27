//! What one clause means, once its names have been found.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigInt;

use crate::error::ErrorKind::{Meaning, UnknownName};
use crate::error::{QueryError, Result};
use crate::names::{FieldId, Names, duration, lone_field, positions};
use crate::operand::{presence, test};
use crate::scanner::Word;
use crate::syntax::{Clause, Comparison};
use crate::time::Time;
use crate::tree::{Formula, Occasion, Operand, Operator, Test};
use crate::vocabulary::{Field, Kind, Subject, SubjectId, Type};

/// A clause, with its names found.
pub struct Term<'q> {
    pub clause: &'q Clause,
    /// The occasions that it names.
    pub occasions: Vec<Occasion>,
    /// What it says of each subject that it can be about.
    pub formulas: BTreeMap<SubjectId, Formula>,
    /// What it says at any other occasion: a test of a state reads the current value.
    pub elsewhere: Formula,
    /// The fields, if it gives a field's name without an event's.
    pub bare_fields: Vec<FieldId>,
}

impl<'q> Term<'q> {
    pub fn new(clause: &'q Clause, names: &Names) -> Result<Self> {
        let mut term = Self {
            clause,
            occasions: Vec::new(),
            formulas: BTreeMap::new(),
            elsewhere: Formula::NEVER,
            bare_fields: Vec::new(),
        };
        match clause {
            Clause::Silent(name, time) => {
                term.occasions = vec![Occasion::Silent(names.subjects(name)?, *time)];
            }
            Clause::Open(name, time) => {
                let spans = names.spans(name)?.into_iter();
                term.occasions = spans.map(|span| Occasion::Open(span, *time)).collect();
            }
            // As in Verilog, a signal of one bit stands for its being high.
            Clause::Name(name) if let Some(bit) = bit_named(name, names) => {
                term.elsewhere = Formula::Test(Test {
                    subject: bit,
                    field: 0,
                    mask: None,
                    operator: Operator::NotEqual,
                    operand: Operand::Integer(BigInt::ZERO),
                    place: name.place.clone(),
                });
                term.formulas.insert(bit, term.elsewhere.clone());
                term.occasions.push(Occasion::Subject(bit));
            }
            Clause::Name(name) => {
                let ids = names.subjects(name).map_err(|_| names.no_subject(name))?;
                term.formulas = ids.iter().map(|&id| (id, Formula::ALWAYS)).collect();
                term.occasions = ids.into_iter().map(Occasion::Subject).collect();
            }
            Clause::Comparison(comparison) => term.compare(comparison, names)?,
            Clause::Edge(name, to) => {
                for id in names.subjects(name)? {
                    term.formulas.insert(id, edge((name, id), *to, names)?);
                    term.occasions.push(Occasion::Subject(id));
                }
            }
        }
        Ok(term)
    }

    fn compare(&mut self, comparison: &Comparison, names: &Names) -> Result<()> {
        let found = names.fields(&comparison.path, &|subject| implied(comparison, subject))?;
        self.formulas = formulas(comparison, &found.fields, names)?;
        let mut named: BTreeSet<_> = found.named.into_iter().collect();
        if named.is_empty() {
            named = names.without_parts(&self.formulas.keys().copied().collect());
            self.bare_fields = found.fields;
        } else {
            let is_state = |id: SubjectId| names.subjects[id].kind == Kind::State;
            let of_states = self.formulas.iter().filter(|&(&id, _)| is_state(id));
            self.elsewhere = Formula::any(of_states.map(|(_, formula)| formula.clone()));
        }
        self.occasions = named.into_iter().map(Occasion::Subject).collect();
        Ok(())
    }

    pub fn is_wait(&self) -> bool {
        matches!(self.clause, Clause::Silent(..) | Clause::Open(..))
    }

    pub fn is_of_state(&self) -> bool {
        self.elsewhere != Formula::NEVER
    }

    /// What it says at an occasion. `None` is an event that it does not name.
    pub fn at(&self, occasion: Option<&Occasion>) -> Formula {
        match occasion {
            Some(occasion) if self.waits_for(occasion) => Formula::ALWAYS,
            Some(Occasion::Subject(id) | Occasion::Open(id, _)) => {
                self.formulas.get(id).unwrap_or(&self.elsewhere).clone()
            }
            _ => self.elsewhere.clone(),
        }
    }

    pub fn waits_for(&self, occasion: &Occasion) -> bool {
        !matches!(occasion, Occasion::Subject(_))
            && self.is_wait()
            && self.occasions.contains(occasion)
    }

    /// Why a field's bare name means nothing for these subjects.
    pub fn misfit_among(&self, ids: &[SubjectId], names: &Names) -> Option<QueryError> {
        let Clause::Comparison(comparison) = self.clause else {
            return None;
        };
        let mut fields = self.bare_fields.clone();
        fields.retain(|(id, _)| ids.binary_search(id).is_ok());
        match fields.is_empty() {
            _ if self.bare_fields.is_empty() || ids.is_empty() => None,
            true => Some(names.unknown_field(&comparison.path, ids)),
            false => formulas(comparison, &fields, names).err(),
        }
    }
}

/// The wave's signal of one bit that has this name, if nothing else has.
fn bit_named(name: &Word, names: &Names) -> Option<SubjectId> {
    let [id] = names.subjects(name).ok()?[..] else {
        return None;
    };
    let Subject {
        is_wave, fields, ..
    } = &names.subjects[id];
    let is_bit = matches!(
        fields[..],
        [Field {
            ty: Type::Integer { bits: 1, .. },
            is_list: false,
            ..
        }]
    );
    (*is_wave && is_bit).then_some(id)
}

/// That the state `id` has changed, and `to` that bit if one is given.
fn edge((name, id): (&Word, SubjectId), to: Option<bool>, names: &Names) -> Result<Formula> {
    let subject = &names.subjects[id];
    let fields = positions(subject, |field| field.name == "value");
    let refuse = |cause, help| Err(Meaning.at(&name.place, cause, help));
    if subject.kind != Kind::State {
        let help = "for an event, write its name alone";
        return refuse("only a state or a wave's signal has edges", help);
    }
    let is_bit = |&field: &usize| matches!(subject.fields[field].ty, Type::Integer { bits: 1, .. });
    if to.is_some() && !fields.iter().all(is_bit) {
        let help = "write changes(STATE) && STATE == VALUE";
        return refuse("only a single bit rises or falls", help);
    }
    let test = |field, operator, operand| {
        Formula::Test(Test {
            subject: id,
            field,
            mask: None,
            operator,
            operand,
            place: name.place.clone(),
        })
    };
    let changes = |&field: &usize| {
        let operator = to.map(|to| {
            if to {
                Operator::NotEqual
            } else {
                Operator::Equal
            }
        });
        let level = operator.map(|it| test(field, it, Operand::Integer(BigInt::ZERO)));
        let change = test(field, Operator::NotEqual, Operand::Previous);
        Formula::all([change].into_iter().chain(level))
    };
    Ok(Formula::any(fields.iter().map(changes)))
}

/// What is compared where only a subject is named: a span's duration if a time is given.
fn implied(comparison: &Comparison, subject: &Subject) -> Vec<usize> {
    let is_time = (comparison.relation.as_ref())
        .is_some_and(|(_, value)| value.text != "0" && value.text.parse::<Time>().is_ok());
    match lone_field(subject) {
        lone if subject.kind == Kind::Span && (is_time || lone.is_empty()) => duration(subject),
        lone => lone,
    }
}

/// The comparison of each subject's fields. One that it suits is enough.
fn formulas(
    comparison: &Comparison,
    fields: &[FieldId],
    names: &Names,
) -> Result<BTreeMap<SubjectId, Formula>> {
    let mut tests: BTreeMap<SubjectId, Vec<Formula>> = BTreeMap::new();
    let (mut fits, mut refusal) = (false, None::<QueryError>);
    for &id in fields {
        let test = match test(comparison, id, names.field(id)) {
            Ok(test) => {
                fits = true;
                Some(test)
            }
            Err(misfit) => {
                // A misspelt label says more than another field's lack of labels.
                let says_more =
                    |kept: &QueryError| kept.kind == Meaning && misfit.error.kind == UnknownName;
                if refusal.as_ref().is_none_or(says_more) {
                    refusal = Some(misfit.error);
                }
                misfit.always_holds.then(|| presence(comparison, id))
            }
        };
        if let Some(test) = test {
            tests.entry(id.0).or_default().push(Formula::Test(test));
        }
    }
    match refusal {
        Some(refusal) if !fits => Err(refusal),
        _ => Ok((tests
            .into_iter()
            .map(|(id, tests)| (id, Formula::any(tests))))
        .collect()),
    }
}
