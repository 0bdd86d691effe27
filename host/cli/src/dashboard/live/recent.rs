//! The latest rows of each kind of event, so that a rare one outlasts a flood of others.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::dashboard::filter::Filter;
use crate::dashboard::row::{Place, Row};

/// The rows that one kind keeps, and that all share.
const ROWS_OF_A_KIND: usize = 2000;
const ROWS: usize = 64_000;

#[derive(Clone, Default)]
pub struct Recent {
    /// The notices, then each kind of the digest.
    shelves: Vec<Shelf>,
}

#[derive(Clone, Default)]
struct Shelf {
    rows: VecDeque<Arc<Row>>,
    /// Whether there were rows before those.
    is_cut: bool,
}

impl Recent {
    /// How many rows each of so many kinds keeps.
    pub fn room(kinds: usize) -> usize {
        (ROWS / kinds.max(1)).clamp(1, ROWS_OF_A_KIND)
    }

    /// Adds a notice, or an event of the digest's `kind`.
    pub fn push(&mut self, kind: Option<usize>, row: Row, room: usize) {
        let shelf = self.shelf(kind);
        while shelf.rows.len() >= room {
            shelf.rows.pop_front();
            shelf.is_cut = true;
        }
        shelf.rows.push_back(Arc::new(row));
    }

    /// Notes an event that later ones would only push out.
    #[inline]
    pub fn pass_over(&mut self, kind: usize) {
        self.shelf(Some(kind)).is_cut = true;
    }

    #[inline]
    fn shelf(&mut self, kind: Option<usize>) -> &mut Shelf {
        let index = kind.map_or(0, |kind| kind + 1);
        if index >= self.shelves.len() {
            self.shelves.resize_with(index + 1, Shelf::default);
        }
        &mut self.shelves[index]
    }

    /// The latest rows that pass `filter`, `most` of them or one more. A notice shows from where
    /// on none is missing.
    pub fn list(&self, filter: &Filter, most: usize) -> Vec<Arc<Row>> {
        let (mut rows, mut whole_from) = (Vec::new(), None::<Place>);
        for shelf in &self.shelves {
            let before = rows.len();
            let passing = shelf.rows.iter().rev().filter(|row| filter.passes(row));
            rows.extend(passing.take(most).cloned());
            if shelf.is_cut && (rows.len() > before || filter.looks_at_fields()) {
                whole_from = whole_from.max(shelf.rows.front().map(|row| row.place));
            }
        }
        rows.sort_by_key(|row| row.place);
        rows.drain(..rows.len().saturating_sub(most));
        if let Some(place) = whole_from {
            let text = match rows.is_empty() {
                true => "none of the latest events matches; hwtrace view has all",
                false => "above, frequent events are left out; hwtrace view has all",
            };
            let at = rows.partition_point(|row| row.place < place);
            rows.insert(at, Arc::new(Row::notice(place, &"".into(), "", text)));
        }
        rows
    }
}
