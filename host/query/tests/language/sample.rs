//! A vocabulary with a little of everything, and trees written out as text.

use std::fmt::Debug;
use std::ops::Range;

use hwtrace_query::{
    Condition, ErrorKind, Field, Formula, Kind, Label, Occasion, Operand, Query, QueryError,
    Subject, Type,
};

pub fn field(name: &str, ty: Type) -> Field {
    Field {
        name: name.into(),
        ty,
        is_list: false,
        is_context: false,
        lookup: None,
    }
}

pub fn integer(name: &str, bits: u32, signed: bool, labels: &[&str]) -> Field {
    let label = |(value, name): (i128, &&str)| Label {
        name: (*name).into(),
        values: vec![value..=value],
    };
    let labels = (0..).zip(labels).map(label).collect();
    field(
        name,
        Type::Integer {
            bits,
            signed,
            radix: 10,
            labels,
        },
    )
}

pub fn unsigned(name: &str, bits: u32) -> Field {
    integer(name, bits, false, &[])
}

pub fn subject(name: &str, kind: Kind, fields: &[Field]) -> Subject {
    Subject {
        device: String::new(),
        name: name.into(),
        kind,
        fields: fields.into(),
        part_of: None,
        is_begin: false,
        is_wave: false,
        measured: None,
    }
}

pub fn subjects() -> Vec<Subject> {
    let target = integer("target", 2, false, &["rom", "sdram"]);
    let cpu = Field {
        is_context: true,
        ..unsigned("cpu_id", 8)
    };
    let part = |name: &str| Subject {
        part_of: Some(0),
        is_begin: name.ends_with("_begin"),
        is_wave: false,
        measured: None,
        ..subject(name, Kind::Plain, std::slice::from_ref(&target))
    };
    let level = integer(
        "level",
        3,
        false,
        &["info", "error", "timed out", "spare", "spare"],
    );
    vec![
        subject(
            "rd",
            Kind::Span,
            &[target.clone(), field("duration", Type::Duration)],
        ),
        part("rd_begin"),
        part("rd_end"),
        subject("drop", Kind::Plain, &[]),
        subject(
            "phase",
            Kind::State,
            &[integer("value", 2, false, &["idle", "busy"]), cpu.clone()],
        ),
        subject(
            "req",
            Kind::Plain,
            &[
                unsigned("addr", 16),
                integer("credit", 8, true, &[]),
                unsigned("wide", 256),
                Field {
                    is_list: true,
                    ..unsigned("lanes", 4)
                },
                field("gain", Type::Float { bits: 32 }),
            ],
        ),
        subject(
            "ust:app.log",
            Kind::Plain,
            &[level, field("msg.text", Type::Text), cpu],
        ),
        subject("bytes", Kind::Counter, &[unsigned("total", 64)]),
        subject(
            "fill",
            Kind::Gauge,
            &["min", "max", "last"].map(|name| unsigned(name, 8)),
        ),
    ]
}

pub fn check(text: &str, subjects: &[Subject]) -> Result<Condition, QueryError> {
    text.parse::<Query>()?.check(subjects)
}

/// Such as `drop: phase.value == 1; req then no rd within 1us`.
pub fn show(condition: &Condition, subjects: &[Subject]) -> String {
    let name = |id: &usize| subjects[*id].name.as_str();
    let steps = condition.steps.iter().map(|step| {
        let cases = step.cases.iter().map(|case| {
            let occasion = match &case.occasion {
                Occasion::Subject(id) => name(id).into(),
                Occasion::Silent(ids, time) => format!("silent {} {time}", name(&ids[0])),
                Occasion::Open(id, time) => format!("open {} {time}", name(id)),
            };
            match case.formula == Formula::ALWAYS {
                true => occasion,
                false => format!("{occasion}: {}", show_formula(&case.formula, subjects)),
            }
        });
        let no = if step.is_absent { "no " } else { "" };
        let within = step
            .within
            .map_or(String::new(), |time| format!(" within {time}"));
        format!("{no}{}{within}", Vec::from_iter(cases).join("; "))
    });
    Vec::from_iter(steps).join(" then ")
}

pub fn show_formula(formula: &Formula, subjects: &[Subject]) -> String {
    let join = |parts: &[Formula], sign| {
        let parts = parts.iter().map(|part| show_formula(part, subjects));
        format!("({})", Vec::from_iter(parts).join(sign))
    };
    match formula {
        Formula::Not(inner) => format!("not {}", show_formula(inner, subjects)),
        Formula::All(parts) => join(parts, " and "),
        Formula::Any(parts) => join(parts, " or "),
        Formula::Test(test) => {
            let subject = &subjects[test.subject];
            let mask = test
                .mask
                .as_ref()
                .map_or(String::new(), |mask| format!(" & {mask:#x}"));
            let operand = match &test.operand {
                Operand::Integer(number) => number.to_string(),
                Operand::Label(ranges) => format!("{ranges:?}"),
                Operand::Float(number) => format!("{number:?}"),
                Operand::Text(text) => format!("{text:?}"),
                Operand::Time(time) => time.to_string(),
                Operand::Previous => "previous".into(),
            };
            let (field, operator) = (&subject.fields[test.field].name, test.operator.symbol());
            format!("{}.{field}{mask} {operator} {operand}", subject.name)
        }
    }
}

/// `marked` is a text with « and » around the place that the refusal must have.
#[track_caller]
pub fn assert_refused<T: Debug>(
    kind: ErrorKind,
    (marked, words): (&str, &str),
    read: impl Fn(&str) -> Result<T, QueryError>,
) {
    let error = read(&marked.replace(['«', '»'], "")).expect_err(marked);
    let (text, Range { start, end }) = (&error.text, error.place.clone());
    let found = format!("{}«{}»{}", &text[..start], &text[start..end], &text[end..]);
    assert_eq!((found.as_str(), error.kind), (marked, kind), "{error}");
    assert!(
        error.to_string().contains(words),
        "no {words:?} in\n{error}"
    );
}
