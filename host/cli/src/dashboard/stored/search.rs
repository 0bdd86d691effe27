//! Finds the rows before or after a place in a trace.

use std::collections::VecDeque;
use std::sync::Arc;

use hwtrace_capture::printable;
use hwtrace_ctf::{Item, NoticeKind, Record, Trace};

use super::job::Outlet;
use super::stream_name;
use crate::dashboard::filter::Filter;
use crate::dashboard::row::{self, Place, Row};

/// A search ends with this many rows.
pub const PAGE: usize = 400;

/// A trace can only be read forward, so a search back takes ever longer stretches, from this one.
const FIRST_STRETCH_NS: u64 = 100_000;

/// A search reports once in so many items.
const STRIDE: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Back,
    Forward,
}

/// What has been found so far, in the order of time, and the time that the search has come to.
pub struct Found {
    pub rows: Vec<Arc<Row>>,
    pub time: i64,
}

pub struct Search {
    pub trace: Trace,
    pub filter: Filter,
    /// When the trace begins.
    pub begin: i64,
}

impl Search {
    /// Looks before `place`, or from it on.
    pub fn run(&self, way: Way, place: Place, outlet: &Outlet<Found>) {
        let mut rows = VecDeque::new();
        let report = |rows: &VecDeque<_>, time| {
            let rows = rows.iter().cloned().collect();
            outlet.give(Found { rows, time });
            outlet.is_wanted()
        };
        if way == Way::Forward {
            self.read(place, (i64::MAX, u64::MAX), |time, row| match row {
                Some(row) => {
                    rows.push_back(Arc::new(row));
                    rows.len() < PAGE
                }
                None => report(&rows, time),
            });
        }
        let (mut until, mut stretch) = (place, FIRST_STRETCH_NS);
        while way == Way::Back
            && rows.len() < PAGE
            && until > (i64::MIN, 0)
            && report(&rows, until.0)
        {
            let from = Some(until.0.saturating_sub_unsigned(stretch)).filter(|&t| t > self.begin);
            let (from, mut latest) = ((from.unwrap_or(i64::MIN), 0), VecDeque::new());
            self.read(from, until, |_, row| {
                latest.extend(row.map(Arc::new));
                latest.drain(..latest.len().saturating_sub(PAGE - rows.len()));
                outlet.is_wanted()
            });
            latest.append(&mut rows);
            (rows, until, stretch) = (latest, from, stretch.saturating_mul(2));
        }
        report(&rows, place.0);
    }

    /// Gives `each` the rows that pass, and now and then just the time, until it returns false.
    fn read(&self, from: Place, until: Place, mut each: impl FnMut(i64, Option<Row>) -> bool) {
        let mut reader = self.trace.reader();
        reader.seek(from.0);
        let mut classes = Classes::new(&self.trace);
        let (mut place, mut items) = (None::<Place>, 0_u32);
        while let Some(item) = reader.read().transpose() {
            let time = match &item {
                Ok(Item::Event(record)) => Some(record.time.unwrap_or(i64::MIN)),
                Ok(Item::Notice(notice)) => notice.between.map(|(a, b)| a.min(b)),
                Err(_) => None,
            };
            let here = match (place, time) {
                (Some((last, turn)), time) if time.is_none_or(|t| t == last) => (last, turn + 1),
                _ => (time.unwrap_or(from.0), 0),
            };
            (place, items) = (Some(here), items.wrapping_add(1));
            if here >= until || (items.is_multiple_of(STRIDE) && !each(here.0, None)) {
                return;
            }
            let row = match item {
                _ if here < from => None,
                Ok(Item::Event(record)) => classes.row(&record, here, &self.filter),
                Ok(Item::Notice(notice)) => {
                    let (stream, text) = (&classes.streams[notice.stream.index()].0, notice.kind);
                    let name = if text == NoticeKind::StepBack {
                        "time"
                    } else {
                        "loss"
                    };
                    let row = Row::notice(here, stream, name, &text.to_string());
                    Some(Row {
                        stamp_ns: time,
                        ..row
                    })
                }
                Err(error) => Some(Row::notice(here, &"".into(), "error", &error.to_string())),
            };
            if row
                .filter(|row| self.filter.passes(row))
                .is_some_and(|row| !each(here.0, Some(row)))
            {
                return;
            }
        }
    }
}

/// For each stream its name and, by index, the classes that have been met.
struct Classes {
    streams: Vec<(Arc<str>, Vec<Option<Class>>)>,
}

#[derive(Clone)]
struct Class {
    name: Arc<str>,
    may_pass: bool,
}

impl Classes {
    fn new(trace: &Trace) -> Self {
        let streams = trace.streams().iter();
        Self {
            streams: streams
                .map(|s| (stream_name(s).into(), Vec::new()))
                .collect(),
        }
    }

    #[inline]
    fn row(&mut self, record: &Record, place: Place, filter: &Filter) -> Option<Row> {
        let ((stream, classes), event) = (&mut self.streams[record.stream.index()], &record.event);
        if classes.len() <= event.class_index() {
            classes.resize(event.class_index() + 1, None);
        }
        let class = classes[event.class_index()].get_or_insert_with(|| Class {
            name: printable(&event.class().name).into(),
            may_pass: filter.may_pass(stream, record.stream.class(), event.class()),
        });
        class.may_pass.then(|| Row {
            place,
            stamp_ns: record.time,
            cycles: record.time.map(|_| event.clock()),
            stream: Arc::clone(stream),
            name: Arc::clone(&class.name),
            text: row::text(event),
            is_notice: false,
        })
    }
}
