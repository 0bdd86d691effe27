//! The part of the language of conditions that the chip can evaluate: tests of what its sources
//! show in one cycle, joined by logic. It remembers nothing, so it has no sequences and no times.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hwtrace_ctf::Base;
use hwtrace_query::{
    self as query, BigInt, Formula, Occasion, Operand, Operator, Query, QueryError, Test, Type,
};

use super::subjects::{Origin, Subjects};
use crate::description::{Comparison, Condition, Field, Logic};

const MAX_TESTS: usize = 16;
const ON_THE_HOST: &str = "the host can: give this condition to the capture's --trigger";

pub(super) fn read(text: &str, subjects: &Subjects) -> Result<Condition, QueryError> {
    let query: Query = text.parse()?;
    let steps = query.check(&subjects.list)?.steps;
    let reader = Reader {
        text: query.text(),
        subjects,
    };
    if let Some(second) = steps.get(1) {
        return Err(reader.cannot(&second.place, "follow a sequence with `then`"));
    }
    if steps[0].times > 1 {
        return Err(reader.needs_program(&steps[0].place, "count"));
    }
    let cases = &steps[0].cases;
    reader.check_tests(cases)?;
    Ok(Condition {
        cases: cases
            .iter()
            .map(|case| reader.case(case))
            .collect::<Result<_, _>>()?,
        text: (reader.plain_spelling(cases))
            .unwrap_or_else(|| Vec::from_iter(text.split_whitespace()).join(" ")),
    })
}

struct Reader<'a> {
    text: &'a str,
    subjects: &'a Subjects<'a>,
}

impl Reader<'_> {
    fn refuse(&self, place: &Range<usize>, cause: String, help: &str) -> QueryError {
        QueryError::new(self.text, place.clone(), cause, help)
    }

    fn cannot(&self, place: &Range<usize>, what: &str) -> QueryError {
        self.refuse(place, format!("the chip cannot {what}"), ON_THE_HOST)
    }

    fn needs_program(&self, place: &Range<usize>, what: &str) -> QueryError {
        let help =
            "set programmable = true, and give this condition to the capture's --device-trigger";
        self.refuse(place, format!("`when` cannot {what}"), help)
    }

    /// Refuses too many tests, and one whose outcome is the same for every field that it is of.
    fn check_tests(&self, cases: &[query::Case]) -> Result<(), QueryError> {
        let tests = cases.iter().flat_map(|case| case.formula.tests());
        let mut written: BTreeMap<usize, Vec<&Test>> = BTreeMap::new();
        tests.for_each(|test| written.entry(test.place.start).or_default().push(test));
        if let Some(extra) = written.values().nth(MAX_TESTS) {
            let cause = format!("a condition has at most {MAX_TESTS} tests");
            let help = "work it out in your design, for `trigger_in`";
            return Err(self.refuse(&extra[0].place, cause, help));
        }
        for tests in written.values() {
            let outcomes = tests
                .iter()
                .map(|test| test.constant_outcome(&self.subjects.list));
            if let [Some(holds)] = Vec::from_iter(BTreeSet::from_iter(outcomes))[..] {
                let cause = format!("this test {} holds", if holds { "always" } else { "never" });
                let help = "check the value against the field's type and the mask";
                return Err(self.refuse(&tests[0].place, cause, help));
            }
        }
        Ok(())
    }

    fn case(&self, case: &query::Case) -> Result<(String, Logic), QueryError> {
        match case.occasion {
            Occasion::Subject(id) => {
                let origin = self.subjects.origins[id];
                Ok((
                    origin.event.name.clone(),
                    self.logic(&case.formula, origin)?,
                ))
            }
            Occasion::Silent(..) => Err(self.cannot(&case.place, "time a silence with `silent`")),
            Occasion::Open(..) => Err(self.cannot(&case.place, "time a span with `open`")),
        }
    }

    fn logic(&self, formula: &Formula, occasion: Origin) -> Result<Logic, QueryError> {
        let each = |parts: &[Formula]| -> Result<Vec<Logic>, QueryError> {
            parts
                .iter()
                .map(|part| self.logic(part, occasion))
                .collect()
        };
        Ok(match formula {
            _ if *formula == Formula::ALWAYS => Logic::Constant(true),
            Formula::Test(test) => self.test(test, occasion)?,
            Formula::Not(inner) => Logic::Not(Box::new(self.logic(inner, occasion)?)),
            Formula::All(parts) => Logic::All(each(parts)?),
            Formula::Any(parts) => Logic::Any(each(parts)?),
        })
    }

    fn test(&self, test: &Test, occasion: Origin) -> Result<Logic, QueryError> {
        let Origin { event, own_clock } = self.subjects.origins[test.subject];
        let subject = &self.subjects.list[test.subject];
        let field = &subject.fields[test.field];
        let (name, place) = (&field.name, &test.place);
        if test.operand == Operand::Previous {
            return Err(self.needs_program(place, "tell an edge"));
        }
        let (bits, signed) = match field.ty {
            Type::Integer { bits, signed, .. } => (bits, signed),
            Type::Duration => return Err(self.cannot(place, "measure a span's `duration`")),
            _ => return Err(self.cannot(place, &format!("compare text such as `{name}`"))),
        };
        let at_hand = event.layout().find(|(_, field)| field.name == *name);
        let Some((offset_bits, _)) = at_hand else {
            let cause = format!("the chip cannot keep the begin's `{name}` until the span ends");
            let help = format!("test `{}_begin.{name}`; or {ON_THE_HOST}", subject.name);
            return Err(self.refuse(place, cause, &help));
        };
        if field.is_list {
            let cause = format!("the chip cannot search an array such as `{name}`");
            let help = format!("give the part that matters a field of its own; or {ON_THE_HOST}");
            return Err(self.refuse(place, cause, &help));
        }
        if own_clock != occasion.own_clock {
            let (state, event) = (&event.name, &occasion.event.name);
            let what = format!("read `{state}` at `{event}`, which is on another clock");
            return Err(self.cannot(place, &what));
        }
        if let Some(holds) = test.constant_outcome(&self.subjects.list) {
            return Ok(Logic::Constant(holds));
        }
        let compare = |value: BigInt| {
            Logic::Comparison(Comparison {
                event: event.name.clone(),
                offset_bits,
                bits,
                signed,
                mask: test.mask.clone(),
                operator: test.operator,
                value,
            })
        };
        Ok(match &test.operand {
            Operand::Integer(value) => compare(value.clone()),
            Operand::Label(ranges) => {
                let values = ranges.iter().cloned().flatten();
                let each = values.map(|value| compare(value.into())).collect();
                match test.operator {
                    Operator::Equal => Logic::Any(each),
                    _ => Logic::All(each),
                }
            }
            other => unreachable!("an integer is not compared with {other:?}"),
        })
    }

    /// One spelling for all the ways to write an event and some tests of it, joined by `&&`.
    fn plain_spelling(&self, cases: &[query::Case]) -> Option<String> {
        let [
            query::Case {
                occasion: Occasion::Subject(id),
                formula,
                ..
            },
        ] = cases
        else {
            return None;
        };
        let name = &self.subjects.list[*id].name;
        let parts = match formula {
            Formula::All(parts) if parts.is_empty() => return Some(name.clone()),
            Formula::All(parts) => parts,
            lone => std::slice::from_ref(lone),
        };
        let spell = |part: &Formula| match part {
            Formula::Test(test) if test.subject == *id => {
                let tested = &self.subjects.list[*id].fields[test.field].name;
                let mut fields = self.subjects.origins[*id].event.fields.iter();
                let field = fields.find(|field| field.name == *tested)?;
                Some(format!("{name}.{}", spelling(test, field)?))
            }
            _ => None,
        };
        Some(
            parts
                .iter()
                .map(spell)
                .collect::<Option<Vec<_>>>()?
                .join(" && "),
        )
    }
}

/// Such as `status == timeout`: by label where that has one value, or else in the field's base.
fn spelling(test: &Test, field: &Field) -> Option<String> {
    let (Operand::Integer(value), name) = (&test.operand, &field.name) else {
        return None;
    };
    let operator = test.operator.symbol();
    let label = field
        .labels
        .iter()
        .find(|(at, _)| BigInt::from(*at) == *value);
    let label = label.map(|(_, label)| label);
    let is_unique = |label: &&String| field.labels.iter().filter(|it| it.1 == **label).count() == 1;
    Some(match (&test.mask, label.filter(is_unique)) {
        (Some(mask), _) => format!("{name} & {mask:#x} {operator} {value:#x}"),
        (None, Some(label)) => format!("{name} {operator} {label}"),
        _ if field.base == Base::Hexadecimal && *value >= BigInt::ZERO => {
            format!("{name} {operator} {value:#x}")
        }
        _ => format!("{name} {operator} {value}"),
    })
}
