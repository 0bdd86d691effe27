//! An event or a notice as a line of the list, which outlives its packet.

use std::sync::Arc;

use hwtrace_analysis::figures::{duration, printable};
use hwtrace_analysis::{Event, Kept, MarkKind, Outcome, Span, Value};
use hwtrace_query::{Subject, SubjectId};

use super::text::{self, TEXT_BYTES};

/// Where a row stands: its time, then its turn among those of that time.
pub type Place = (i64, u64);

/// The turns of events lie this far apart. Notices take those between.
const EVENT_TURN: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Row {
    pub place: Place,
    /// The time to show and the count of its clock, if it has them.
    pub stamp_ns: Option<i64>,
    pub cycles: Option<u64>,
    pub stream: Arc<str>,
    pub name: Arc<str>,
    /// Each field's `name=value`, with tabs between them; or a notice's words.
    pub text: String,
    pub sort: Sort,
    /// What a later condition is tested on, unless that was not kept: its event, and its span.
    pub kept: Option<[Option<Kept>; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Event {
        group: usize,
        subject: SubjectId,
        /// The span that it is a part of.
        span: Option<SubjectId>,
    },
    Loss,
    /// Events that are in the trace, and not in the dashboard.
    Skip,
    Time,
    Trigger,
    Reset,
    /// A condition holds, and for no event.
    Hit,
    /// It says something of the list itself.
    Remark,
}

impl Sort {
    pub fn of_mark(kind: &MarkKind) -> Self {
        match kind {
            MarkKind::Reset => Self::Reset,
            MarkKind::Trigger(_) => Self::Trigger,
        }
    }
}

impl Row {
    pub fn notice(place: Place, stream: &str, sort: Sort, text: &str) -> Self {
        let name = match sort {
            Sort::Loss => "loss",
            Sort::Skip => "not shown",
            Sort::Time => "time",
            Sort::Trigger => "trigger",
            Sort::Reset => "reset",
            Sort::Hit => "match",
            Sort::Event { .. } | Sort::Remark => "",
        };
        Self {
            place,
            stamp_ns: None,
            cycles: None,
            stream: printable(stream).into(),
            name: name.into(),
            text: text::cut_off(printable(text)),
            sort,
            kept: Some([None, None]),
        }
    }

    pub fn of_event(event: &Event, place: Place, names: &mut Names, keeps_values: bool) -> Self {
        let [stream, name] = names.of(event);
        let has_time = event.stream.frequency_hz.is_some();
        let mut row = Self {
            place,
            stamp_ns: has_time.then_some(event.time),
            cycles: has_time.then(|| event.raw.clock()),
            stream,
            name,
            text: match event
                .stream
                .elf
                .as_ref()
                .and_then(|elf| elf.describe(event.about, event.raw))
            {
                Some(words) => text::cut_off(format!("text={words}\t{}", text::of_event(event))),
                None => text::of_event(event),
            },
            sort: Sort::Event {
                group: event.stream.group,
                subject: event.subject,
                span: event.about.part_of,
            },
            kept: keeps_values.then_some([None, None]),
        };
        row.keep(0, || Kept::of_event(event));
        row.keep(1, || Kept::of_begin(event));
        row
    }

    /// Has the row of a span's end show its duration, and the fields that only its begin has.
    pub fn end(&mut self, span: &Span, about: &Subject) {
        let time = match span.outcome {
            Outcome::Cancelled => return,
            Outcome::Ended(it) => duration(it.nanoseconds()).replace(' ', ""),
            _ => "unknown".into(),
        };
        let is_new = |(field, _): &&(usize, Value)| {
            span.end.is_none_or(|end| end.value(*field).is_none())
                && !about.fields[*field].is_context
        };
        let begun = span.begin.iter().flat_map(|it| &it.values).filter(is_new);
        let own = Some(std::mem::take(&mut self.text)).filter(|text| !text.is_empty());
        let fields = [format!("duration={time}")].into_iter().chain(own);
        let fields: Vec<_> = fields.chain(values(about, begun)).collect();
        self.text = text::cut_off(fields.join("\t"));
        if span.outcome != Outcome::Unmatched {
            self.keep(1, || Some(Kept::of_span(span)));
        }
    }

    fn keep(&mut self, index: usize, kept: impl FnOnce() -> Option<Kept>) {
        if let Some(all) = &mut self.kept {
            all[index] = kept();
            if all.iter().flatten().map(Kept::bytes).sum::<usize>() > TEXT_BYTES {
                self.kept = None;
            }
        }
    }

    /// Each field's name and value.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let fields = self.text.split_terminator('\t');
        fields.map(|field| field.split_once('=').unwrap_or(("", field)))
    }

    /// Whether it is an event of this type, or of this span.
    pub fn is_of(&self, wanted: SubjectId) -> bool {
        matches!(self.sort, Sort::Event { subject, span, .. } if subject == wanted || span == Some(wanted))
    }
}

/// The names that rows share: by group those of streams, and by subject those of events.
#[derive(Default)]
pub struct Names([Vec<Option<Arc<str>>>; 2]);

impl Names {
    fn of(&mut self, event: &Event) -> [Arc<str>; 2] {
        let mut name = |list: usize, index: usize, name: &dyn Fn() -> String| {
            let names = &mut self.0[list];
            names.resize(names.len().max(index + 1), None);
            Arc::clone(names[index].get_or_insert_with(|| printable(&name()).into()))
        };
        [
            name(0, event.stream.group, &|| event.stream.full_name()),
            name(1, event.subject, &|| event.about.name.clone()),
        ]
    }
}

/// `name=value` for each of these fields of a span.
pub fn values<'v>(
    about: &Subject,
    values: impl IntoIterator<Item = &'v (usize, Value)>,
) -> Vec<String> {
    let show = |(field, value): &(usize, Value)| {
        let field = &about.fields[*field];
        printable(&format!("{}={}", field.name, value.show(&field.ty)))
    };
    values.into_iter().map(show).collect()
}

/// Gives out places. Where rows come in the order of time, each gets the same place wherever
/// reading began.
pub struct Places {
    is_ordered: bool,
    last: Place,
    /// By stream, the time of its last event.
    latest: Vec<i64>,
}

impl Places {
    pub fn new(is_ordered: bool) -> Self {
        Self {
            is_ordered,
            last: (i64::MIN, 0),
            latest: Vec::new(),
        }
    }

    #[inline]
    pub fn of_event(&mut self, time: i64) -> Place {
        self.next(time, |turn| (turn / EVENT_TURN + 1) * EVENT_TURN)
    }

    pub fn of_notice(&mut self, time: Option<i64>) -> Place {
        match time.unwrap_or(self.last.0) {
            // After a seek, a loss that began earlier is told again.
            time if self.is_ordered && time < self.last.0 => (time, 0),
            time => self.next(time, |turn| turn + 1),
        }
    }

    #[inline]
    fn next(&mut self, time: i64, step: impl Fn(u64) -> u64) -> Place {
        self.last.1 = match self.is_ordered {
            true if time == self.last.0 => step(self.last.1),
            true => step(0),
            false => self.last.1 + 1,
        };
        self.last.0 = time;
        self.last
    }

    /// Whether an event is earlier than the last of its stream.
    #[inline]
    pub fn steps_back(&mut self, event: &Event) -> bool {
        if self.latest.len() <= event.stream.id {
            self.latest.resize(event.stream.id + 1, i64::MIN);
        }
        std::mem::replace(&mut self.latest[event.stream.id], event.time) > event.time
    }
}
