//! Finds the rows before or after a place in a trace.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use hwtrace_analysis::{Checkpoint, Event, Pass, StoredTrace};
use hwtrace_query::{Kind, Subject};

use super::checkpoints::Checkpoints;
use super::job::Outlet;
use crate::list::filter::{Filter, Hits};
use crate::list::lister::{Lister, Sink, Want};
use crate::list::row::{Place, Row};

/// A search ends with this many rows.
pub const PAGE: usize = 400;

/// A trace can only be read forward, so a search back takes ever longer stretches, from this one.
const FIRST_STRETCH_NS: u64 = 100_000;

/// A search looks whether it is done once in so many items, and reports once in so many of those.
const STRIDE: usize = 256;
const STRIDES: u32 = 256;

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

#[derive(Clone)]
pub struct Search {
    pub trace: Arc<StoredTrace>,
    pub subjects: Arc<[Subject]>,
    pub filter: Filter,
    pub checkpoints: Checkpoints,
    /// When the trace begins.
    pub begin: i64,
}

/// The first or the last rows in a stretch that pass the filter.
struct Page<'a> {
    search: &'a Search,
    way: Way,
    places: Range<Place>,
    room: usize,
    rows: VecDeque<Arc<Row>>,
    is_past: bool,
    /// By stream and class, once one has come.
    wants: Vec<Vec<Option<Want>>>,
}

impl Search {
    /// Whether the rows after `time` may lack durations, which a later search will have.
    pub fn is_rough_at(&self, time: i64) -> bool {
        time > self.checkpoints.reached
            && !self.filter.needs_history(&self.subjects)
            && self.subjects.iter().any(|it| it.kind == Kind::Span)
    }

    /// Looks before `place`, or from it on.
    pub fn run(&self, way: Way, place: Place, outlet: &Outlet<Found>) {
        let report = |rows: &VecDeque<_>, time| {
            let rows = rows.iter().cloned().collect();
            outlet.give(Found { rows, time });
            outlet.is_wanted()
        };
        let mut rows = VecDeque::new();
        if way == Way::Forward {
            rows = self.read(way, place..(i64::MAX, u64::MAX), PAGE, report);
        }
        let (mut until, mut stretch) = (place, FIRST_STRETCH_NS.max(self.reach_ns()));
        while way == Way::Back
            && rows.len() < PAGE
            && until > (i64::MIN, 0)
            && report(&rows, until.0)
        {
            let mut from = until.0.saturating_sub_unsigned(stretch);
            if self.filter.needs_history(&self.subjects) {
                // All from the checkpoint on has to be read anyway.
                let first = self.checkpoint(from).time();
                from = from.min(
                    first
                        .saturating_add_unsigned(self.reach_ns())
                        .saturating_add(1),
                );
            }
            let from = (if from > self.begin { from } else { i64::MIN }, 0);
            let room = PAGE - rows.len();
            let mut latest = self.read(way, from..until, room, |_, time| report(&rows, time));
            latest.append(&mut rows);
            (rows, until, stretch) = (latest, from, stretch.saturating_mul(2));
        }
        report(&rows, place.0);
    }

    fn reach_ns(&self) -> u64 {
        let slowest = self.trace.streams().iter().map(|it| it.hz()).min();
        self.filter.reach_ns(slowest.unwrap_or(1))
    }

    /// Where to begin for the rows from `time` on.
    fn checkpoint(&self, time: i64) -> Checkpoint {
        match self.filter.needs_history(&self.subjects) {
            true => (self.checkpoints).before(time.saturating_sub_unsigned(self.reach_ns())),
            false => self.checkpoints.near(time),
        }
    }

    /// It tells `report` how far it has come, and gives up if that returns false.
    fn read(
        &self,
        way: Way,
        places: Range<Place>,
        room: usize,
        report: impl Fn(&VecDeque<Arc<Row>>, i64) -> bool,
    ) -> VecDeque<Arc<Row>> {
        let mut pass = Pass::resume(&self.trace, &self.checkpoint(places.start.0));
        let page = Page {
            search: self,
            way,
            places,
            room,
            rows: VecDeque::new(),
            is_past: false,
            wants: vec![Vec::new(); self.trace.streams().len()],
        };
        let mut lister = Lister::new(page, &self.filter, Arc::clone(&self.subjects));
        let mut strides = 0_u32;
        // The survey reports the events that cannot be read.
        while pass.read(STRIDE, &mut lister).unwrap_or(true) {
            strides = strides.wrapping_add(1);
            let page = &lister.sink;
            if page.is_full()
                || page.is_past && lister.is_idle()
                || strides.is_multiple_of(STRIDES) && !report(&page.rows, pass.time())
            {
                return lister.sink.rows;
            }
        }
        pass.finish(&mut lister);
        lister.finish();
        lister.sink.rows
    }
}

impl Page<'_> {
    #[inline]
    fn is_full(&self) -> bool {
        self.way == Way::Forward && self.rows.len() == self.room
    }
}

impl Sink for Page<'_> {
    const IS_LIVE: bool = false;

    #[inline]
    fn want(&mut self, event: &Event, place: Place) -> Want {
        self.is_past |= place >= self.places.end;
        if !self.places.contains(&place) || self.is_full() {
            return Want::Never;
        }
        let (wants, class) = (&mut self.wants[event.stream.id], event.raw.class_index());
        wants.resize(wants.len().max(class + 1), None);
        let Search {
            filter, subjects, ..
        } = self.search;
        *wants[class].get_or_insert_with(|| match filter.may_pass(event, subjects) {
            true if filter.needs_hit() => Want::IfHit,
            true => Want::Always,
            false => Want::Never,
        })
    }

    fn take(&mut self, row: Row, hits: Hits) {
        if self.places.contains(&row.place)
            && !self.is_full()
            && self.search.filter.passes(&row, hits)
        {
            self.rows.push_back(Arc::new(row));
            self.rows.drain(..self.rows.len().saturating_sub(self.room));
        }
    }
}
