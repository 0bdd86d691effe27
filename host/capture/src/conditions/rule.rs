//! Finds a condition's events and fields in the metadata, and tests an event.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use hwtrace_ctf::{
    Event, EventClass, Field, FieldType, Integer, Leaf, Metadata, Scope, StreamClass, Value,
};

use super::{Clause, Form, Operator};
use crate::printable;
use crate::sources::{Edge, Source, Sources};

/// How many names a message lists.
const MOST_NAMES: usize = 40;

/// What a class of event is to a condition.
pub enum Rule {
    /// One that passes these tests meets it.
    Match(Vec<Test>),
    /// One ends a silence.
    Heard,
    /// One begins or ends the span.
    Edge(Edge),
}

/// By the index of the stream class, then of the event class. A stream with no rule has no list.
pub type Rules = Vec<Vec<Option<Rule>>>;

/// Gives the rules, or why there is none.
pub fn bind(form: &Form, metadata: &Metadata) -> Result<Rules, String> {
    // Streams may declare one name with different fields, and any that fits will do.
    let mut misfit = None;
    let mut rules_of = |stream: &StreamClass| {
        let sources = Sources::new(stream);
        let rule = |class: &EventClass| match (form, sources.get(class)) {
            (Form::Silent(name, _), _) if class.name == *name => Some(Rule::Heard),
            (Form::Open(name, _), Source::Span(edge)) if edge.name == *name => {
                Some(Rule::Edge(edge.clone()))
            }
            (Form::Match(clauses), _) if within(&clauses[0].path, class).is_some() => {
                let tests = clauses
                    .iter()
                    .map(|clause| Test::new(clause, stream, class));
                let tests: Result<Vec<_>, _> = tests.filter_map(Result::transpose).collect();
                tests.map(Rule::Match).map_err(|it| misfit = Some(it)).ok()
            }
            _ => None,
        };
        let rules: Vec<_> = stream.events.iter().map(rule).collect();
        if rules.iter().any(Option::is_some) {
            rules
        } else {
            Vec::new()
        }
    };
    let rules: Rules = metadata.streams.iter().map(&mut rules_of).collect();
    match rules.iter().all(Vec::is_empty) {
        true => Err(misfit.unwrap_or_else(|| not_found(form, metadata))),
        false => Ok(rules),
    }
}

fn not_found(form: &Form, metadata: &Metadata) -> String {
    let events = metadata.streams.iter().flat_map(|stream| &stream.events);
    match form {
        Form::Open(..) => {
            let begins = events
                .clone()
                .filter_map(|class| class.name.strip_suffix("_begin"));
            let ends = events.filter_map(|class| class.name.strip_suffix("_end"));
            let (begins, ends): (BTreeSet<_>, BTreeSet<_>) = (begins.collect(), ends.collect());
            let spans = list(begins.intersection(&ends));
            format!("there is no such pair of NAME_begin and NAME_end; the spans are: {spans}")
        }
        _ => {
            let with_fields = |class: &EventClass| {
                let fields = class.payload.iter().flat_map(|payload| payload.fields());
                let names: Vec<_> = fields.map(|field| field.name.as_str()).collect();
                format!("{} ({})", class.name, names.join(", "))
            };
            let events: BTreeSet<_> = events.map(with_fields).collect();
            format!("there is no such event; the events are: {}", list(events))
        }
    }
}

fn list(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut names = names.into_iter().map(|name| printable(name.as_ref()));
    let shown: Vec<_> = names.by_ref().take(MOST_NAMES).collect();
    match (shown.join(", "), names.count()) {
        (_, 0) if shown.is_empty() => "none".into(),
        (shown, 0) => shown,
        (shown, more) => format!("{shown}, and {more} more"),
    }
}

/// What follows the class's name in `path`: a field's path, or nothing.
fn within<'p>(path: &'p str, class: &EventClass) -> Option<&'p str> {
    match path.strip_prefix(&class.name)? {
        "" => Some(""),
        rest => rest.strip_prefix('.'),
    }
}

/// A comparison of one field.
pub struct Test {
    scope: Scope,
    path: Vec<String>,
    operator: Operator,
    operand: Operand,
}

enum Operand {
    Integer(i128),
    Float(f64),
    Text(String),
    /// The values that a label stands for.
    Label(Vec<RangeInclusive<i128>>),
}

impl Test {
    /// `None` for a clause that only names the event.
    fn new(
        clause: &Clause,
        stream: &StreamClass,
        class: &EventClass,
    ) -> Result<Option<Self>, String> {
        let path = within(&clause.path, class).ok_or(
            "all that is joined by && must name the same event, as in a.x == 1 && a.y == 2",
        )?;
        let fields = leaves(stream, class);
        let found = fields.iter().find(|(_, names, _)| names.join(".") == path);
        let refuse = |problem: &str| {
            let names = list(fields.iter().map(|(_, names, _)| names.join(".")));
            let event = printable(&class.name);
            Err(format!("{problem}; the fields of {event} are: {names}"))
        };
        match (found, &clause.comparison) {
            (None, None) if path.is_empty() => Ok(None),
            (None, _) if path.is_empty() => refuse("only a field can be compared"),
            (None, _) => refuse(&format!("there is no field {path}")),
            (Some(_), None) => refuse(&format!("{path} is not compared to anything")),
            (Some((scope, path, ty)), Some((operator, value))) => Ok(Some(Self {
                scope: *scope,
                path: path.clone(),
                operator: *operator,
                operand: Operand::new(value, *operator, ty)?,
            })),
        }
    }

    /// Whether the field passes, or any of its elements.
    pub fn passes(&self, event: &Event) -> bool {
        let mut passes = false;
        let test = |leaf: Leaf| {
            let names = leaf
                .parents
                .iter()
                .chain([&leaf.field])
                .map(|field| &field.name);
            passes |= names.eq(&self.path) && self.holds_for(&leaf.value);
        };
        event.leaves(self.scope, test).is_ok() && passes
    }

    fn holds_for(&self, value: &Value) -> bool {
        let order = match (&self.operand, value.integer(), value) {
            (Operand::Integer(bits), Some(number), _) if self.operator == Operator::And => {
                return number & bits != 0;
            }
            (Operand::Integer(operand), Some(number), _) => Some(number.cmp(operand)),
            (Operand::Label(ranges), Some(number), _) => {
                (ranges.iter().any(|range| range.contains(&number))).then_some(Ordering::Equal)
            }
            (Operand::Float(operand), _, Value::Float(number)) => number.partial_cmp(operand),
            (Operand::Text(operand), ..) => value.text().map(|text| (*text).cmp(operand)),
            _ => None,
        };
        match self.operator {
            Operator::Equal => order.is_some_and(Ordering::is_eq),
            Operator::NotEqual => order.is_none_or(Ordering::is_ne),
            Operator::Less => order.is_some_and(Ordering::is_lt),
            Operator::LessOrEqual => order.is_some_and(Ordering::is_le),
            Operator::Greater => order.is_some_and(Ordering::is_gt),
            Operator::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
            Operator::And => false,
        }
    }
}

impl Operand {
    fn new(text: &str, operator: Operator, ty: &FieldType) -> Result<Self, String> {
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let labels = match ty {
            FieldType::Enum(enumeration) => &enumeration.mappings[..],
            _ => &[],
        };
        let named = labels.iter().filter(|mapping| mapping.label == text);
        let ranges: Vec<_> = named.flat_map(|mapping| mapping.ranges.clone()).collect();
        match (ty, ty.integer(), integer(text)) {
            _ if is_equality && !ranges.is_empty() => Ok(Self::Label(ranges)),
            (_, Some(field), Some(number)) => {
                let (range, is_mask) = (range_of(field), operator == Operator::And);
                let (least, most) = (range.start(), range.end());
                (range.contains(&number) || is_mask && number >> field.bits == 0)
                    .then_some(Self::Integer(number))
                    .ok_or_else(|| format!("the field holds {least} to {most}, and not {text}"))
            }
            (_, Some(_), None) if is_equality && !labels.is_empty() => {
                let labels = list(labels.iter().map(|mapping| &mapping.label));
                Err(format!(
                    "there is no label {text}; the labels are: {labels}"
                ))
            }
            (_, Some(_), None) => Err(format!("{text} is no whole number, such as 12, -3 or 0x1f")),
            _ if operator == Operator::And => Err("& tests the bits of a whole number".into()),
            (FieldType::Float(float), ..) => match text.parse::<f64>() {
                // 0.1 as a narrow field holds it is not the 0.1 of a wide one.
                Ok(number) if float.bits() == 32 => Ok(Self::Float((number as f32).into())),
                Ok(number) => Ok(Self::Float(number)),
                Err(_) => Err(format!("{text} is no number")),
            },
            _ if is_equality => Ok(Self::Text(text.into())),
            _ => Err("text is compared by == and != alone".into()),
        }
    }
}

fn range_of(integer: &Integer) -> RangeInclusive<i128> {
    let count = 1 << integer.bits;
    match integer.signed {
        true => -count / 2..=count / 2 - 1,
        false => 0..=count - 1,
    }
}

/// Reads `12`, `-3`, `1_000`, `0x1f`, `0b101`, `true` or `false`.
fn integer(text: &str) -> Option<i128> {
    let text = text.replace('_', "").to_lowercase();
    match text.split_at_checked(2) {
        Some(("0x", digits)) => i128::from_str_radix(digits, 16).ok(),
        Some(("0b", digits)) => i128::from_str_radix(digits, 2).ok(),
        _ => text
            .parse()
            .ok()
            .or(text.parse::<bool>().ok().map(Into::into)),
    }
}

/// A field that holds numbers or text: its scope, the names that lead to it, and its type.
type Path<'m> = (Scope, Vec<String>, &'m FieldType);

/// Those of an event, the payload's first.
fn leaves<'m>(stream: &'m StreamClass, class: &'m EventClass) -> Vec<Path<'m>> {
    fn descend<'m>(field: &'m Field, scope: Scope, parents: &[String], all: &mut Vec<Path<'m>>) {
        let names = [parents, std::slice::from_ref(&field.name)].concat();
        let mut ty = &field.ty;
        while let FieldType::Array(array) = ty
            && !array.is_text()
        {
            ty = &array.element;
        }
        match ty {
            FieldType::Struct(inner) => {
                (inner.fields().iter()).for_each(|field| descend(field, scope, &names, all));
            }
            FieldType::Variant(variant) => {
                (variant.choices.iter()).for_each(|it| descend(&it.field, scope, &names, all));
            }
            _ => all.push((scope, names, ty)),
        }
    }
    let mut all = Vec::new();
    for (scope, root) in [
        (Scope::Payload, &class.payload),
        (Scope::EventContext, &class.context),
        (Scope::StreamEventContext, &stream.event_context),
    ] {
        for field in root.iter().flat_map(|root| root.fields()) {
            descend(field, scope, &[], &mut all);
        }
    }
    all
}
