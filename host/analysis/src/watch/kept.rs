//! An event or a span that outlives its packet, for a condition that is given later.

use hwtrace_query::SubjectId;
use smallvec::SmallVec;

use super::formula::{Check, Truth};
use crate::catalog::{DURATION, Role};
use crate::observer::{Cut, Event, Meaning, Outcome, Span};
use crate::value::Value;

/// What [`Watch::holds_for`](crate::Watch::holds_for) tests.
#[derive(Clone, Debug)]
pub struct Kept {
    pub(super) subject: SubjectId,
    /// Each with the position of its field. A list has one for each element.
    values: SmallVec<[(usize, Value); 2]>,
    /// Whether a field that has no value here is absent, and not unknown.
    is_whole: bool,
    is_edge: bool,
    /// A span's cycles, their frequency, and whether it may have lasted longer.
    duration: Option<(u64, u64, bool)>,
}

impl Kept {
    /// `None` for a state's repeat, for which no condition holds.
    pub fn of_event(event: &Event) -> Option<Self> {
        let values = event.values.iter().enumerate();
        let values = values.filter(|(_, it)| !matches!(it, Value::Absent | Value::List(_)));
        let mut values: SmallVec<_> = values.map(|(field, it)| (field, it.clone())).collect();
        event.elements(|field, value| values.push((field, value.clone())));
        (!event.meaning.is_repeat()).then_some(Self {
            subject: event.subject,
            values,
            is_whole: true,
            is_edge: event.meaning.is_edge(),
            duration: None,
        })
    }

    /// The span that an event begins, if it does, as far as that is known yet.
    pub fn of_begin(event: &Event) -> Option<Self> {
        let (Role::Span(part), Meaning::Begin(_)) = (&event.class.role, event.meaning) else {
            return None;
        };
        let value = |&(here, there): &(usize, usize)| (there, event.value(here).clone());
        Some(Self {
            subject: part.rule.subject,
            values: part.fields.iter().map(value).collect(),
            is_whole: false,
            is_edge: false,
            duration: None,
        })
    }

    /// One that is over. Where both ends have a field, it has its begin's value.
    pub fn of_span(span: &Span) -> Self {
        let sides = span.begin.into_iter().chain(span.end);
        let mut values: SmallVec<[(usize, Value); 2]> =
            sides.flat_map(|it| it.values.iter().cloned()).collect();
        values.sort_by_key(|(field, _)| *field);
        values.dedup_by_key(|(field, _)| *field);
        Self {
            subject: span.subject,
            values,
            is_whole: matches!(span.outcome, Outcome::Ended(_)),
            is_edge: false,
            duration: match (span.outcome, span.begin) {
                (Outcome::Ended(it), _) => Some((it.cycles, it.frequency_hz, false)),
                (Outcome::Cut(Cut::End | Cut::Loss | Cut::NoRoom), Some(begin)) => {
                    let cycles = span.stream.cycles_between(begin.time, span.time);
                    Some((cycles, span.stream.hz(), true))
                }
                _ => None,
            },
        }
    }

    /// What it is.
    pub fn subject(&self) -> SubjectId {
        self.subject
    }

    /// Roughly the memory of its values.
    pub fn bytes(&self) -> usize {
        let heap = self.values.iter().map(|(_, value)| value.heap_bytes());
        size_of_val(&self.values[..]) + heap.sum::<usize>()
    }

    pub(super) fn test(&self, check: &Check) -> Truth {
        if check.is_of_edge() {
            return self.is_edge.into();
        }
        if let (DURATION, Some((cycles, frequency_hz, is_open))) = (check.field(), self.duration) {
            return check.of_duration(cycles, frequency_hz, is_open);
        }
        let values = self.values.iter().filter(|it| it.0 == check.field());
        let truth = values.map(|(_, value)| check.of_value(Some(value))).max();
        truth.unwrap_or_else(|| check.of_value(self.is_whole.then_some(&Value::Absent)))
    }
}
