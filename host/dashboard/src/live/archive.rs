//! All the rows that a live dashboard keeps.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hwtrace_analysis::GRACE_NS;

use super::recent::{self, Origin, Recent};
use crate::list::filter::{Filter, Hits};
use crate::list::row::{Place, Row, Sort};

/// So many rows are kept on either side of a pinned time.
const PINNED_ROWS: usize = 100;

/// So many times can be pinned.
const PINS: usize = 128;

#[derive(Clone, Default)]
pub struct Archive {
    pub filter: Filter,
    all: Recent,
    /// While the filter has a condition, the rows that pass it. A flood of others does not push
    /// them out.
    found: Recent,
    /// From where on that is all of them, and why not before.
    found_from: Option<(Place, &'static str)>,
    pins: BTreeMap<i64, Pin>,
}

/// The rows around a time.
#[derive(Clone, Default)]
struct Pin {
    rows: Vec<Arc<Row>>,
    /// The groups of streams that have given it all their rows, and whether no other lacks any.
    covered: BTreeSet<usize>,
    is_whole: bool,
    /// Whether every stream has had the time to add its rows.
    is_settled: bool,
}

impl Archive {
    pub fn has_conditions(&self) -> bool {
        !self.filter.conditions().is_empty()
    }

    pub fn push(&mut self, row: Row, hits: Hits, room: usize) {
        let row = Arc::new(row);
        if self.has_conditions() && self.filter.passes(&row, hits) {
            self.found.push(Arc::clone(&row), room);
        }
        if row.sort != Sort::Hit {
            self.all.push(row, room);
        }
    }

    /// Notes an event that has no row.
    #[inline]
    pub fn pass_over(&mut self, origin: Origin, is_hit: bool) {
        self.all.pass_over(origin);
        if self.has_conditions() && (is_hit || !self.filter.needs_hit()) {
            self.found.pass_over(origin);
        }
    }

    /// Takes another filter at the time `now`. `hits` tells what its conditions say of a row that
    /// is already here, if they can.
    pub fn apply(&mut self, filter: Filter, now: i64, hits: impl Fn(&Row) -> Option<Hits>) {
        (self.filter, self.found, self.found_from) = (filter, Recent::default(), None);
        if !self.has_conditions() {
            return;
        }
        let shelves = self.all.shelves.values();
        let cut = shelves.filter_map(recent::Shelf::whole_from).max();
        let tested = "above, only the events that were kept are tested";
        self.found_from = cut.map(|place| (place, tested));
        for row in self.rows(|_| true, usize::MAX).0 {
            match hits(&row) {
                Some(hits) if self.filter.passes(&row, hits) => self.found.push(row, usize::MAX),
                Some(_) => {}
                None => {
                    self.found_from = Some(((now, u64::MAX), "the filter applies from here on"))
                }
            }
        }
    }

    /// Keeps the rows around the first few of these `times`, and lets go of those around others.
    pub fn pin(&mut self, times: impl Iterator<Item = i64>, now: i64) {
        let mut pins = BTreeMap::new();
        for time in times.take(PINS) {
            let pin = pins.entry(time);
            let pin = pin.or_insert_with(|| self.pins.remove(&time).unwrap_or_default());
            if !pin.is_settled {
                pin.rows
                    .extend(self.all.around(time, PINNED_ROWS, &pin.covered).cloned());
                pin.rows.sort_by_key(|row| row.place);
                pin.rows.dedup_by_key(|row| row.place);
                let at = pin.rows.partition_point(|row| row.place.0 < time);
                pin.rows.truncate(at + PINNED_ROWS);
                pin.rows.drain(..at.saturating_sub(PINNED_ROWS));
                pin.rows.shrink_to_fit();
                let is_full = pin.rows.len() - at.min(PINNED_ROWS) == PINNED_ROWS;
                let last = pin
                    .rows
                    .last()
                    .filter(|_| is_full)
                    .map_or(i64::MAX, |it| it.place.0);
                let (past, lacking) = (self.all.past(last), self.all.lacking(time));
                pin.covered.extend(past.difference(&lacking));
                pin.is_whole = lacking.is_subset(&pin.covered);
                pin.is_settled = now.saturating_sub(time) > GRACE_NS;
            }
        }
        self.pins = pins;
    }

    /// Whether the events of all types are here, around a time.
    pub fn is_whole_at(&self, time: i64) -> bool {
        self.pins.get(&time).is_some_and(|pin| pin.is_whole) || self.all.lacking(time).is_empty()
    }

    /// The latest rows that pass a test, and from where on none is missing.
    fn rows(&self, passes: impl Fn(&Row) -> bool, most: usize) -> (Vec<Arc<Row>>, Option<Place>) {
        let (mut rows, whole_from) = self.all.latest(&passes, most);
        let pinned = self.pins.values().flat_map(|pin| &pin.rows);
        rows.extend(pinned.filter(|row| passes(row)).cloned());
        rows.sort_by_key(|row| row.place);
        rows.dedup_by_key(|row| row.place);
        (rows, whole_from)
    }

    /// The latest rows that pass the filter, `most` of them, and remarks on what is missing.
    pub fn list(&self, most: usize) -> Vec<Arc<Row>> {
        let (mut rows, whole_from) = match self.has_conditions() {
            true => self.found.latest(|_| true, most),
            false => self.rows(|row| self.filter.passes(row, 0), most),
        };
        rows.sort_by_key(|row| row.place);
        rows.drain(..rows.len().saturating_sub(most));
        let cut = whole_from.map(|place| (place, "above, frequent events are left out"));
        let found_from = match self.found_from {
            Some((place, _)) if rows.is_empty() && place.1 != u64::MAX => {
                Some((place, "none of the latest events matches"))
            }
            found_from => found_from,
        };
        let left_out = "here, frequent events are left out";
        let pins = self.pins.values().filter(|_| self.filter.text().is_empty());
        let ends = pins.filter_map(|pin| Some([pin.rows.first()?.place, pin.rows.last()?.place]));
        let edges = ends.flat_map(|[first, last]| [first, (last.0, last.1 + 1)]);
        let is_covered = |place: Place| {
            let mut pins = self.pins.values().map(|pin| &pin.rows);
            pins.any(|rows| {
                rows.first().is_some_and(|it| it.place < place)
                    && rows.last().is_some_and(|it| it.place >= place)
            })
        };
        let edges = edges.filter(|&place| Some(place) < whole_from && !is_covered(place));
        let remarks = edges.map(|place| (place, left_out));
        for (place, text) in remarks.chain(cut.max(found_from)) {
            let at = rows.partition_point(|row| row.place < place);
            let text = format!("{text}; hwtrace view has all");
            rows.insert(at, Arc::new(Row::notice(place, "", Sort::Remark, &text)));
        }
        rows
    }
}
