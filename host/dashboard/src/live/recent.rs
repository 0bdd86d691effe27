//! The latest rows of each type of event, so that a rare one outlasts a flood of others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use hwtrace_query::SubjectId;

use crate::list::row::{Place, Row, Sort};

/// The rows that one type keeps, and that all share.
const ROWS_OF_A_TYPE: usize = 8000;
const ROWS: usize = 64_000;

/// A stream's group and a type of event, or `None` for the notices.
pub type Origin = Option<(usize, SubjectId)>;

#[derive(Clone, Default)]
pub struct Recent {
    pub shelves: BTreeMap<Origin, Shelf>,
}

#[derive(Clone, Default)]
pub struct Shelf {
    rows: VecDeque<Arc<Row>>,
    /// Whether there were rows before those.
    is_cut: bool,
}

fn origin(row: &Row) -> Origin {
    match row.sort {
        Sort::Event { group, subject, .. } => Some((group, subject)),
        _ => None,
    }
}

/// How many rows each of so many types keeps.
pub fn room(types: usize) -> usize {
    (ROWS / types.max(1)).clamp(1, ROWS_OF_A_TYPE)
}

impl Shelf {
    /// From where on it lacks no row, if it lacks any.
    pub fn whole_from(&self) -> Option<Place> {
        Some(self.rows.front().filter(|_| self.is_cut)?.place)
    }
}

impl Recent {
    pub fn push(&mut self, row: Arc<Row>, room: usize) {
        let origin = origin(&row);
        let shelf = self.shelves.entry(origin).or_default();
        while shelf.rows.len() >= origin.map_or(ROWS_OF_A_TYPE, |_| room) {
            shelf.rows.pop_front();
            shelf.is_cut = true;
        }
        shelf.rows.push_back(row);
    }

    /// Notes an event that later ones would only push out.
    #[inline]
    pub fn pass_over(&mut self, origin: Origin) {
        self.shelves.entry(origin).or_default().is_cut = true;
    }

    /// The latest rows of each type that pass a test, at most so many. It also tells from where on
    /// none is missing of the types that had one.
    pub fn latest(
        &self,
        passes: impl Fn(&Row) -> bool,
        most: usize,
    ) -> (Vec<Arc<Row>>, Option<Place>) {
        let (mut rows, mut whole_from) = (Vec::new(), None);
        for shelf in self.shelves.values() {
            let before = rows.len();
            let passing = shelf.rows.iter().rev().filter(|row| passes(row));
            rows.extend(passing.take(most).cloned());
            whole_from = whole_from.max(shelf.whole_from().filter(|_| rows.len() > before));
        }
        (rows, whole_from)
    }

    /// The groups of streams that lack some of their rows from `time` on.
    pub fn lacking(&self, time: i64) -> BTreeSet<usize> {
        self.groups(|shelf| shelf.whole_from().is_some_and(|(from, _)| from >= time))
    }

    /// Those that have a row from `time` on.
    pub fn past(&self, time: i64) -> BTreeSet<usize> {
        self.groups(|shelf| shelf.rows.back().is_some_and(|row| row.place.0 >= time))
    }

    fn groups(&self, has: impl Fn(&Shelf) -> bool) -> BTreeSet<usize> {
        let shelves = self.shelves.iter().filter(|(_, shelf)| has(shelf));
        shelves
            .filter_map(|(origin, _)| Some((*origin)?.0))
            .collect()
    }

    /// Up to so many rows on either side of a time, of each type but those of the `skipped` groups.
    pub fn around(
        &self,
        time: i64,
        most: usize,
        skipped: &BTreeSet<usize>,
    ) -> impl Iterator<Item = &Arc<Row>> {
        let is_taken = |origin: &Origin| origin.is_none_or(|(group, _)| !skipped.contains(&group));
        let shelves = self
            .shelves
            .iter()
            .filter(move |(origin, _)| is_taken(origin));
        shelves.flat_map(move |(_, Shelf { rows, .. })| {
            let at = rows.partition_point(|row| row.place.0 < time);
            rows.range(at.saturating_sub(most)..rows.len().min(at + most))
        })
    }
}
