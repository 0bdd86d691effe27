//! A slice for each span. Only one whose duration is known has the span's bare name.

use foldhash::HashMap;
use hwtrace_analysis::{Cut, Outcome, Span, StoredTrace, cpu_field};
use hwtrace_query::SubjectId;

use super::details::{A_LOSS, END_CYCLE, OWN, THE_END};
use super::tracks::{Row, Track, Tracks};
use crate::cell::Cell;
use crate::spans::{self, SpanLayout};

pub struct Spans<'a> {
    trace: &'a StoredTrace,
    drawings: HashMap<SubjectId, Drawing<'a>>,
}

/// How the spans of one name are drawn.
struct Drawing<'a> {
    layout: SpanLayout<'a>,
    /// The numbers of its name and of its columns' names.
    name: u64,
    arguments: Vec<u64>,
    /// The position of the field that names its processor.
    cpu: Option<usize>,
    /// By their parents.
    rows: HashMap<Track, Row>,
}

/// Why something has no known end.
pub fn cause(cut: Cut) -> &'static str {
    match cut {
        Cut::Loss => A_LOSS,
        Cut::End => THE_END,
        Cut::Ambiguous => "a missing event",
        Cut::Unmeasured => "the chip, which gave it up",
        Cut::NoRoom => "too many open spans",
    }
}

impl<'a> Spans<'a> {
    pub fn new(trace: &'a StoredTrace) -> Self {
        Self {
            trace,
            drawings: HashMap::default(),
        }
    }

    #[inline]
    pub fn draw(&mut self, span: &Span, tracks: &mut Tracks) {
        let about = &self.trace.subjects()[span.subject];
        let drawing = self.drawings.entry(span.subject).or_insert_with(|| {
            let layout = SpanLayout::new(about);
            Drawing {
                name: tracks.event_name(&about.name),
                arguments: tracks.argument_names(&layout.columns, &OWN),
                layout,
                cpu: cpu_field(about),
                rows: HashMap::default(),
            }
        });
        let Some(first) = span.begin.or(span.end) else {
            return;
        };
        let cpu = drawing.cpu.and_then(|field| first.value(field)?.integer());
        let stream = &self.trace.streams()[first.stream];
        let parent = tracks.parent(stream, cpu.map(|cpu| cpu as u64));
        let row = *(drawing.rows.entry(parent)).or_insert_with(|| tracks.row(parent, &about.name));
        // Each time is rounded by itself, so their difference may be a nanosecond off.
        let duration = spans::duration_ns(span);
        let end = duration.map_or(span.time, |ns| first.time.saturating_add_unsigned(ns));
        let name = match duration {
            Some(_) => drawing.name,
            None => tracks.event_name(&format!(
                "{} ({})",
                about.name,
                spans::outcome(span.outcome)
            )),
        };
        tracks.slice(row, (first.time, end), |mut details| {
            details.name(name);
            details.cycle(first.cycle);
            match (span.outcome, span.end) {
                (Outcome::Cut(cut), _) => details.cut_short_by(cause(cut)),
                (_, Some(end)) => details.argument(END_CYCLE, &Cell::Unsigned(end.cycle)),
                _ => {}
            }
            let add = |index, cell: Cell| details.argument(drawing.arguments[index], &cell);
            drawing.layout.read(span, add);
            details.text(spans::text_of(span, about));
        });
    }
}
