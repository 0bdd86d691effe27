//! Which tables there are, and their rows.

use std::path::Path;

use foldhash::HashMap;
use hwtrace_analysis::{Event, Loss, Mark, Side, Span, StoredTrace, Stream, Summary};
use hwtrace_ctf::Clock;
use hwtrace_query::{Kind as SubjectKind, Subject, SubjectId};

use super::folder::{Folder, TableId};
use super::table::Table;
use crate::cell::{Cell, Kind};
use crate::columns::{Column, Layout, Shape};
use crate::error::{Result, Warning};
use crate::histograms;
use crate::sink::{self, LossRow, MarkRow, PerClass, Sink};
use crate::spans::{self, SpanLayout};

const LOSSES: &str = "hwtrace_losses";
const HISTOGRAMS: &str = "hwtrace_histograms";
const MARKS: &str = "hwtrace_marks";

/// The columns that the tables of events and spans begin with, those of losses and histograms, and
/// those of marks.
const HEAD: [&str; 4] = ["time_ns", "cycle", "run", "stream"];
const LOSS_HEAD: [&str; 4] = ["time_ns", "until_ns", "run", "stream"];
const MARK_HEAD: [&str; 4] = ["time_ns", "run", "kind", "cause"];

/// Whether one of our tables could begin with these columns.
pub fn begins_table<'n>(names: impl Iterator<Item = &'n str>) -> bool {
    let names: Vec<_> = names.take(HEAD.len()).collect();
    [HEAD, LOSS_HEAD, MARK_HEAD].iter().any(|it| names == it)
}

pub struct Tables<'a, T> {
    trace: &'a StoredTrace,
    folder: Folder<'a, T>,
    /// That of an event's time and its cycle.
    time_shape: Shape,
    classes: PerClass<(Layout, TableId)>,
    /// Events of all runs and streams share a table if their name and columns are the same.
    by_type: HashMap<(String, Vec<Column>), TableId>,
    spans: HashMap<SubjectId, (SpanLayout<'a>, TableId)>,
    losses: Option<TableId>,
    histograms: Option<TableId>,
    marks: Option<TableId>,
}

impl<'a, T: Table> Tables<'a, T> {
    pub fn new(trace: &'a StoredTrace, path: &'a Path) -> Self {
        Self {
            trace,
            folder: Folder::new(path, &[LOSSES, HISTOGRAMS, MARKS]),
            time_shape: match trace.trace().streams().iter().all(has_signed_cycles) {
                true => Shape::One,
                false => Shape::Optional,
            },
            classes: PerClass::new(trace.streams().len()),
            by_type: HashMap::default(),
            spans: HashMap::default(),
            losses: None,
            histograms: None,
            marks: None,
        }
    }

    #[cold]
    fn add_span_table(&mut self, span: &Span) -> Result<()> {
        let subjects = self.trace.subjects();
        let (name, layout) = (
            &subjects[span.subject].full_name(),
            SpanLayout::new(&subjects[span.subject]),
        );
        let mut events = subjects.iter().filter(|it| it.kind != SubjectKind::Span);
        let name = match events.any(|it| it.name.eq_ignore_ascii_case(name)) {
            true => self.folder.claim(&format!("{name}_span"), span.stream),
            false => self.folder.claim(name, span.stream),
        };
        let mut columns = head(HEAD, Shape::Optional);
        columns.extend(numbers(["until_ns", "end_cycle", "duration_ns"]));
        columns.push(Column::new("outcome", Kind::Text, Shape::One));
        columns.extend_from_slice(&layout.columns);
        columns.extend(text_column(span.stream, &subjects[span.subject]));
        let table = self.folder.create(&name, columns)?;
        self.spans.insert(span.subject, (layout, table));
        Ok(())
    }
}

/// Whether all of a stream's events have a time, and a count of cycles below 2^63.
fn has_signed_cycles(stream: &hwtrace_ctf::Stream) -> bool {
    let Some(assumed) = stream.frequency_hz().map(|hz| Clock::new("", hz)) else {
        return false;
    };
    let clock = stream.metadata().clock_of(stream.class());
    clock.unwrap_or(&assumed).nanoseconds(1 << 63) > i64::MAX.into()
}

/// Two times of this shape, and two names.
fn head([time, second, run, stream]: [&str; 4], shape: Shape) -> Vec<Column> {
    let times = [time, second].map(|name| Column::new(name, Kind::SIGNED, shape));
    let names = [run, stream].map(|name| Column::new(name, Kind::Text, Shape::One));
    times.into_iter().chain(names).collect()
}

fn numbers<const N: usize>(names: [&str; N]) -> [Column; N] {
    names.map(|name| Column::new(name, Kind::SIGNED, Shape::Optional))
}

#[inline(always)]
fn push_head(table: &mut impl Table, time: Option<i64>, second: Cell, stream: &Stream) {
    table.push(0, time.map_or(Cell::Null, Cell::Signed));
    table.push(1, second);
    table.push(2, Cell::text(&stream.run));
    table.push(3, Cell::text(&stream.name));
}

#[inline(always)]
fn count(count: Option<u64>) -> Cell<'static> {
    count.map_or(Cell::Null, Cell::Unsigned)
}

fn text(text: Option<&str>) -> Cell<'_> {
    text.map_or(Cell::Null, Cell::text)
}

/// The last column of a subject of which an ELF file may say more.
fn text_column(stream: &Stream, about: &Subject) -> Option<Column> {
    sink::may_have_text(stream, about).then(|| Column::new("text", Kind::Text, Shape::Optional))
}

impl<T: Table> Sink for Tables<'_, T> {
    #[inline]
    fn event(&mut self, event: &Event) -> Result<()> {
        let (layout, table) = self.classes.get(event, || {
            let layout = Layout::of(event);
            let key = (event.about.name.clone(), layout.columns.clone());
            if let Some(&table) = self.by_type.get(&key) {
                return Ok((layout, table));
            }
            let name = self.folder.claim(&event.about.name, event.stream);
            let mut columns = [&head(HEAD, self.time_shape), &*layout.columns].concat();
            columns.extend(text_column(event.stream, event.about));
            let table = self.folder.create(&name, columns)?;
            self.by_type.insert(key, table);
            Ok((layout, table))
        })?;
        let has_time = event.stream.frequency_hz.is_some();
        let (time, cycle) = has_time.then(|| (event.time, event.raw.clock())).unzip();
        self.folder.add_row(*table, |table| {
            push_head(table, time, count(cycle), event.stream);
            let push = |index, cell: Cell| table.push(HEAD.len() + index, cell);
            layout.read(event.raw, push)?;
            if sink::may_have_text(event.stream, event.about) {
                table.push(
                    HEAD.len() + layout.columns.len(),
                    text(sink::text_of(event).as_deref()),
                );
            }
            Ok(())
        })
    }

    #[inline]
    fn span(&mut self, span: &Span) -> Result<()> {
        let Some((layout, table)) = self.spans.get(&span.subject) else {
            self.add_span_table(span)?;
            return self.span(span);
        };
        let stream = (span.begin).map_or(span.stream, |it| &self.trace.streams()[it.stream]);
        let (about, has_time) = (
            &self.trace.subjects()[span.subject],
            stream.frequency_hz.is_some(),
        );
        let [begin, end] = [span.begin, span.end].map(|side| side.filter(|_| has_time));
        let cycle = |side: Option<&Side>| count(side.map(|it| it.cycle));
        self.folder.add_row(*table, |table| {
            push_head(table, begin.map(|it| it.time), cycle(begin), stream);
            let until = has_time.then_some(span.time);
            table.push(4, until.map_or(Cell::Null, Cell::Signed));
            table.push(5, cycle(end));
            table.push(6, count(spans::duration_ns(span)));
            table.push(7, Cell::text(spans::outcome(span.outcome)));
            layout.read(span, |index, cell| table.push(8 + index, cell));
            if sink::may_have_text(span.stream, about) {
                table.push(
                    8 + layout.columns.len(),
                    text(spans::text_of(span, about).as_deref()),
                );
            }
            Ok(())
        })
    }

    fn summary(&mut self, summary: &Summary) -> Result<()> {
        let Some((since, until)) = summary.period else {
            return Ok(());
        };
        let table = match self.histograms {
            Some(table) => table,
            None => {
                let mut columns = head(LOSS_HEAD, Shape::One);
                columns.push(Column::new("span", Kind::Text, Shape::One));
                columns.push(Column::new("region", Kind::Text, Shape::Optional));
                columns.extend(numbers(["least_ns", "greatest_ns", "count"]));
                columns.push(Column::new("sent_in_full", Kind::Boolean, Shape::One));
                *self
                    .histograms
                    .insert(self.folder.create(HISTOGRAMS, columns)?)
            }
        };
        let span = &self.trace.subjects()[summary.subject];
        let name = span.full_name();
        histograms::rows(summary, span).iter().try_for_each(|row| {
            self.folder.add_row(table, |table| {
                push_head(table, Some(since), Cell::Signed(until), summary.stream);
                table.push(4, Cell::text(&name));
                table.push(5, text(row.region));
                table.push(6, count(row.bounds_ns.map(|[least, _]| least)));
                table.push(7, count(row.bounds_ns.map(|[_, greatest]| greatest)));
                table.push(8, Cell::Unsigned(row.count));
                table.push(9, Cell::Boolean(row.is_sent));
                Ok(())
            })
        })
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) -> Result<()> {
        let table = match self.losses {
            Some(table) => table,
            None => {
                let mut columns = head(LOSS_HEAD, Shape::Optional);
                columns.extend(numbers(["events_discarded", "packets_lost"]));
                *self.losses.insert(self.folder.create(LOSSES, columns)?)
            }
        };
        let row = LossRow::of(loss);
        self.folder.add_row(table, |table| {
            let until = row.until.map_or(Cell::Null, Cell::Signed);
            push_head(table, row.since, until, stream);
            table.push(4, count(row.events_discarded));
            table.push(5, count(row.packets_lost));
            Ok(())
        })
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        let table = match self.marks {
            Some(table) => table,
            None => {
                let [time, run, kind, cause] = MARK_HEAD;
                let columns = vec![
                    Column::new(time, Kind::SIGNED, Shape::Optional),
                    Column::new(run, Kind::Text, Shape::One),
                    Column::new(kind, Kind::Text, Shape::One),
                    Column::new(cause, Kind::Text, Shape::Optional),
                ];
                *self.marks.insert(self.folder.create(MARKS, columns)?)
            }
        };
        let row = MarkRow::of(mark);
        self.folder.add_row(table, |table| {
            table.push(0, row.time.map_or(Cell::Null, Cell::Signed));
            table.push(1, Cell::text(&mark.run));
            table.push(2, Cell::text(row.kind));
            table.push(3, text(row.cause));
            Ok(())
        })
    }

    fn finish(self) -> Result<Vec<Warning>> {
        self.folder.finish()
    }
}
