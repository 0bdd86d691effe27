//! The columns of each kind of table, and the cells of its rows.

use hwtrace_analysis::{Event, Loss, Mark, Side, Span, StoredTrace, Stream};
use hwtrace_ctf::Clock;

use super::table::Row;
use crate::cell::{Cell, Kind};
use crate::columns::{Column, Layout, Shape};
use crate::error::Result;
use crate::histograms;
use crate::sink::{self, LossRow, MarkRow};
use crate::spans::{self, SpanLayout};

pub const LOSSES: &str = "hwtrace_losses";
pub const HISTOGRAMS: &str = "hwtrace_histograms";
pub const MARKS: &str = "hwtrace_marks";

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

/// `has_text` if an ELF file may say more of such events.
pub fn event_columns(layout: &Layout, time_shape: Shape, has_text: bool) -> Vec<Column> {
    let mut columns = [&head(HEAD, time_shape), &*layout.columns].concat();
    columns.extend(text_column(has_text));
    columns
}

#[inline(always)]
pub fn push_event(row: &mut impl Row, layout: &Layout, event: &Event) -> Result<()> {
    let has_time = event.stream.frequency_hz.is_some();
    let (time, cycle) = has_time.then(|| (event.time, event.raw.clock())).unzip();
    push_head(row, time, count(cycle), event.stream);
    layout.read(event.raw, |index, cell| row.push(HEAD.len() + index, cell))?;
    if sink::may_have_text(event.stream, event.about) {
        let said = sink::text_of(event);
        row.push(HEAD.len() + layout.columns.len(), text(said.as_deref()));
    }
    Ok(())
}

pub fn span_columns(layout: &SpanLayout, has_text: bool) -> Vec<Column> {
    let mut columns = head(HEAD, Shape::Optional);
    columns.extend(numbers(["until_ns", "end_cycle", "duration_ns"]));
    columns.push(Column::new("outcome", Kind::Text, Shape::One));
    columns.extend_from_slice(&layout.columns);
    columns.extend(text_column(has_text));
    columns
}

#[inline(always)]
pub fn push_span(row: &mut impl Row, layout: &SpanLayout, span: &Span, trace: &StoredTrace) {
    let stream = (span.begin).map_or(span.stream, |it| &trace.streams()[it.stream]);
    let (about, has_time) = (
        &trace.subjects()[span.subject],
        stream.frequency_hz.is_some(),
    );
    let [begin, end] = [span.begin, span.end].map(|side| side.filter(|_| has_time));
    let cycle = |side: Option<&Side>| count(side.map(|it| it.cycle));
    push_head(row, begin.map(|it| it.time), cycle(begin), stream);
    row.push(4, time(has_time.then_some(span.time)));
    row.push(5, cycle(end));
    row.push(6, count(spans::duration_ns(span)));
    row.push(7, Cell::text(spans::outcome(span.outcome)));
    layout.read(span, |index, cell| row.push(8 + index, cell));
    if sink::may_have_text(span.stream, about) {
        let said = spans::text_of(span, about);
        row.push(8 + layout.columns.len(), text(said.as_deref()));
    }
}

pub fn histogram_columns() -> Vec<Column> {
    let mut columns = head(LOSS_HEAD, Shape::One);
    columns.push(Column::new("span", Kind::Text, Shape::One));
    columns.push(Column::new("region", Kind::Text, Shape::Optional));
    columns.extend(numbers(["least_ns", "greatest_ns", "count"]));
    columns.push(Column::new("sent_in_full", Kind::Boolean, Shape::One));
    columns
}

pub fn push_bucket(
    row: &mut impl Row,
    (since, until): (i64, i64),
    (stream, span): (&Stream, &str),
    bucket: &histograms::BatchRow,
) {
    push_head(row, Some(since), Cell::Signed(until), stream);
    row.push(4, Cell::text(span));
    row.push(5, text(bucket.region));
    row.push(6, count(bucket.bounds_ns.map(|[least, _]| least)));
    row.push(7, count(bucket.bounds_ns.map(|[_, greatest]| greatest)));
    row.push(8, Cell::Unsigned(bucket.count));
    row.push(9, Cell::Boolean(bucket.is_sent));
}

pub fn loss_columns() -> Vec<Column> {
    let mut columns = head(LOSS_HEAD, Shape::Optional);
    columns.extend(numbers(["events_discarded", "packets_lost"]));
    columns
}

pub fn push_loss(row: &mut impl Row, stream: &Stream, loss: &Loss) {
    let loss = LossRow::of(loss);
    push_head(row, loss.since, time(loss.until), stream);
    row.push(4, count(loss.events_discarded));
    row.push(5, count(loss.packets_lost));
}

pub fn mark_columns() -> Vec<Column> {
    let [time, run, kind, cause] = MARK_HEAD;
    vec![
        Column::new(time, Kind::SIGNED, Shape::Optional),
        Column::new(run, Kind::Text, Shape::One),
        Column::new(kind, Kind::Text, Shape::One),
        Column::new(cause, Kind::Text, Shape::Optional),
    ]
}

pub fn push_mark(row: &mut impl Row, mark: &Mark) {
    let MarkRow {
        time: at,
        kind,
        cause,
    } = MarkRow::of(mark);
    row.push(0, time(at));
    row.push(1, Cell::text(&mark.run));
    row.push(2, Cell::text(kind));
    row.push(3, text(cause));
}

/// That of an event's time and its cycle.
pub fn time_shape(trace: &StoredTrace) -> Shape {
    match trace.trace().streams().iter().all(has_signed_cycles) {
        true => Shape::One,
        false => Shape::Optional,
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
fn push_head(row: &mut impl Row, at: Option<i64>, second: Cell, stream: &Stream) {
    row.push(0, time(at));
    row.push(1, second);
    row.push(2, Cell::text(&stream.run));
    row.push(3, Cell::text(&stream.name));
}

#[inline(always)]
fn time(time: Option<i64>) -> Cell<'static> {
    time.map_or(Cell::Null, Cell::Signed)
}

#[inline(always)]
fn count(count: Option<u64>) -> Cell<'static> {
    count.map_or(Cell::Null, Cell::Unsigned)
}

fn text(text: Option<&str>) -> Cell<'_> {
    text.map_or(Cell::Null, Cell::text)
}

fn text_column(has_text: bool) -> Option<Column> {
    has_text.then(|| Column::new("text", Kind::Text, Shape::Optional))
}
