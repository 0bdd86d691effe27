//! The language of conditions and measures.

use std::collections::HashSet;

use hwtrace_dashboard::Filter;
use hwtrace_query::{
    Claim, Condition, Field, Kind, Label, Measure, Occasion, Query, QueryError, Subject, Time,
    Type, find_field, find_span,
};

/// Each line gives a tree that keeps its type's promises, or a refusal that is safe to show.
pub fn query(input: &[u8]) {
    let subjects = subjects();
    for text in String::from_utf8_lossy(input).lines() {
        if let Some(condition) = accepted(text.parse().and_then(|it: Query| it.check(&subjects))) {
            check_condition(&condition, text.trim(), &subjects);
        }
        let requirement = accepted(text.parse().and_then(|it: Claim| it.check(&subjects)));
        match requirement.map(|it| it.measure) {
            Some(Measure::Count(condition) | Measure::Rate(condition)) => {
                check_condition(&condition, text.trim(), &subjects);
            }
            Some(Measure::Share(state, formula)) => {
                assert!(formula.tests().iter().all(|test| test.subject == state));
            }
            Some(Measure::Figure(_, fields)) => assert!(!fields.is_empty()),
            _ => {}
        }
        if let Some(filter) = accepted(Filter::new(text, &subjects)) {
            assert!(!filter.text().contains(char::is_control));
            for (query, condition) in filter.conditions() {
                check_condition(condition, query.text(), &subjects);
            }
        }
        if let Some(time) = accepted(text.parse::<Time>()) {
            assert_eq!(time.to_string().parse(), Ok(time));
        }
        assert_ne!(accepted(find_field(text, &subjects)), Some(Vec::new()));
        assert_ne!(accepted(find_span(text, &subjects)), Some(Vec::new()));
    }
}

fn accepted<T>(result: Result<T, QueryError>) -> Option<T> {
    let check = |error: QueryError| {
        assert!(error.text.get(error.place.clone()).is_some(), "{error:?}");
        let shown = error.to_string();
        assert_eq!(
            shown.matches(char::is_control).collect::<String>(),
            "\n\n\n"
        );
    };
    result.map_err(check).ok()
}

fn check_condition(condition: &Condition, text: &str, subjects: &[Subject]) {
    let steps = &condition.steps;
    for (index, step) in steps.iter().enumerate() {
        assert!(index > 0 || !step.is_absent && step.within.is_none());
        assert!(!step.is_absent || step.within.is_some() && index + 1 == steps.len());
        let occasions: HashSet<_> = step.cases.iter().map(|case| &case.occasion).collect();
        assert!(!occasions.is_empty() && occasions.len() == step.cases.len());
        for case in &step.cases {
            assert!(text.get(case.place.clone()).is_some());
            for test in case.formula.tests() {
                let subject = &subjects[test.subject];
                let is_own = matches!(case.occasion, Occasion::Subject(id) | Occasion::Open(id, _) if id == test.subject);
                assert!(is_own || subject.kind == Kind::State);
                assert!(
                    test.field < subject.fields.len() && text.get(test.place.clone()).is_some()
                );
            }
        }
    }
}

fn subjects() -> Vec<Subject> {
    let field = |name: &str, ty| Field {
        name: name.into(),
        ty,
        is_list: name == "list",
        is_context: name == "cpu",
        lookup: None,
    };
    let integer = |name, bits, signed| {
        let labels = [("on", 1..=1), ("many", -9..=2), ("\x1b[0m", 3..=3)];
        let labels = labels.map(|(name, range)| Label {
            name: name.into(),
            values: vec![range],
        });
        field(
            name,
            Type::Integer {
                bits,
                signed,
                radix: 10,
                labels: labels.into(),
            },
        )
    };
    let subject = |name: &str, kind, fields| Subject {
        device: String::new(),
        name: name.into(),
        kind,
        fields,
        part_of: (name == "rd_end").then_some(0),
        is_begin: false,
        is_wave: false,
        measured: None,
    };
    let (x, cpu) = (integer("x", 4, false), integer("cpu", 8, false));
    let (float, text) = (field("f", Type::Float { bits: 32 }), field("t", Type::Text));
    vec![
        subject(
            "rd",
            Kind::Span,
            vec![x.clone(), field("duration", Type::Duration)],
        ),
        subject("rd_end", Kind::Plain, vec![x.clone()]),
        subject(
            "a",
            Kind::Plain,
            vec![x, integer("list", 8, true), float, text],
        ),
        subject(
            "a",
            Kind::Plain,
            vec![integer("x", 200, true), field("x", Type::Text)],
        ),
        subject("a.\u{130}\n", Kind::Plain, vec![cpu.clone()]),
        subject("s", Kind::State, vec![integer("value", 2, false), cpu]),
        subject("c", Kind::Counter, vec![integer("total", 64, false)]),
        subject(
            "g",
            Kind::Gauge,
            vec![integer("min", 1, true), integer("last", 1, true)],
        ),
    ]
}
