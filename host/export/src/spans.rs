//! A span as a flat row, with the fields of both its ends.

use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{Cut, DURATION, Outcome, Span};
use hwtrace_query::{Field, Subject, Type};

use crate::cell::{Cell, Kind};
use crate::columns::{Column, Shape};

/// The columns of one span's fields. Each is null where the end that has it is not known.
pub struct SpanLayout<'a> {
    pub columns: Vec<Column>,
    /// The position and the type of each field, and whether a column of labels follows it.
    fields: Vec<(usize, &'a Type, bool)>,
}

impl<'a> SpanLayout<'a> {
    pub fn new(span: &'a Subject) -> Self {
        let (mut columns, mut fields) = (Vec::new(), Vec::new());
        for (position, field) in span.fields.iter().enumerate() {
            if position == DURATION {
                continue;
            }
            let kind = match field.is_list {
                true => Kind::Nested,
                false => Kind::kept(&field.ty),
            };
            columns.push(Column::new(&field.name, kind, Shape::Optional));
            let has_labels = !field.is_list
                && matches!(&field.ty, Type::Integer { labels, .. } if !labels.is_empty());
            if has_labels {
                let name = format!("{}_label", field.name);
                columns.push(Column::new(&name, Kind::Text, Shape::Optional));
            }
            fields.push((position, &field.ty, has_labels));
        }
        Self { columns, fields }
    }

    /// Gives `each` the index and the cell of every column, in order.
    #[inline]
    pub fn read(&self, span: &Span, mut each: impl FnMut(usize, Cell<'_>)) {
        let mut index = 0;
        for &(position, ty, has_labels) in &self.fields {
            let value = span.value(position);
            each(index, Cell::kept(&value, ty));
            if has_labels {
                each(index + 1, Cell::label(&value, ty));
            }
            index += 1 + usize::from(has_labels);
        }
    }
}

/// The places of a span's addresses, if an ELF file gives any.
pub fn text_of(span: &Span, about: &Subject) -> Option<String> {
    let elf = span.stream.elf.as_ref()?;
    let place = |(position, field): (usize, &Field)| {
        Some(format!(
            "{} in {}",
            field.name,
            elf.place_of(field, &span.value(position))?
        ))
    };
    let places = Vec::from_iter(about.fields.iter().enumerate().filter_map(place));
    (!places.is_empty()).then(|| printable(&places.join(", ")))
}

/// What became of a span, in the words of the statistics.
pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Ended(_) => "ended",
        Outcome::Cancelled => "cancelled",
        Outcome::BeganUnrecorded | Outcome::BeginUnknown => "unknown",
        Outcome::Unmatched => "stray_end",
        Outcome::Cut(Cut::End) => "open",
        Outcome::Cut(Cut::Loss | Cut::Ambiguous) => "cut_short",
        Outcome::Cut(Cut::Unmeasured) => "unmeasured",
        Outcome::Cut(Cut::NoRoom) => "forgotten",
    }
}

/// How long a span took, if that is known and it counts.
#[inline]
pub fn duration_ns(span: &Span) -> Option<u64> {
    match span.outcome {
        Outcome::Ended(duration) => Some(duration.nanoseconds()),
        _ => None,
    }
}
