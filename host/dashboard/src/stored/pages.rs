//! The rows around the cursor, fetched page by page as the user scrolls.

use std::sync::Arc;

use hwtrace_query::SubjectId;

use super::checkpoints::Checkpoints;
use super::job::Job;
use super::search::{Found, PAGE, Search, Way};
use crate::list::filter::Filter;
use crate::list::row::{Place, Row};
use crate::model::Listing;
use crate::plots::series::{self, Window};

/// Rows that lie further from the selected one are let go.
const REACH: usize = 5 * PAGE;

pub struct Pages {
    pub listing: Listing,
    search: Search,
    whole: Window,
    /// Where the rows were first looked for, and the type or span that was meant there.
    start: Place,
    meant: Option<SubjectId>,
    /// The latest time from which a search had to begin without knowing the open spans.
    rough_from: Option<i64>,
    sides: [Side; 2],
    /// Whether the selection still waits for the first row from `start` on.
    is_unsettled: bool,
}

/// What lies beyond one end of the rows.
enum Side {
    Unknown,
    /// With how many of the rows at this end it has found, and the time that it has come to.
    Searching(Job<Found>, usize, i64),
    Nothing,
}

impl Pages {
    pub fn new(search: Search, whole: Window) -> Self {
        Self {
            listing: Listing::default(),
            search,
            whole,
            start: (i64::MIN, 0),
            meant: None,
            rough_from: None,
            sides: [Side::Unknown, Side::Unknown],
            is_unsettled: true,
        }
    }

    /// Starts afresh, to select the first row from `place` on, or one there that is `meant`.
    pub fn go_to(&mut self, place: Place, meant: Option<SubjectId>) {
        (self.meant, self.rough_from) = (meant, None);
        (self.listing.rows, self.listing.selected) = (Vec::new(), None);
        (self.start, self.is_unsettled) = (place, true);
        self.sides = [Side::Unknown, Side::Unknown];
    }

    pub fn filter(&mut self, filter: Filter) {
        self.go_to(self.place(), None);
        (self.listing.filter, self.search.filter) = (filter.clone(), filter);
    }

    /// Searches begin at these from now on. Rows that were found without them are found again.
    pub fn use_checkpoints(&mut self, checkpoints: Checkpoints) {
        if self
            .rough_from
            .is_some_and(|time| time <= checkpoints.reached)
        {
            self.go_to(self.place(), self.meant.filter(|_| self.is_unsettled));
        }
        self.search.checkpoints = checkpoints;
    }

    pub fn selected(&self) -> Option<&Arc<Row>> {
        self.listing.selected.map(|at| &self.listing.rows[at])
    }

    /// Where the user is.
    fn place(&self) -> Place {
        self.selected().map_or(self.start, |row| row.place)
    }

    pub fn scroll(&mut self, rows: isize) {
        if let Some(at) = &mut self.listing.selected {
            *at = at
                .saturating_add_signed(rows)
                .min(self.listing.rows.len() - 1);
            self.is_unsettled = false;
        }
    }

    pub fn is_busy(&self) -> bool {
        self.sides
            .iter()
            .any(|side| matches!(side, Side::Searching(..)))
    }

    /// Takes in what has been found and, if the list `is_shown`, searches on.
    pub fn refresh(&mut self, is_shown: bool) {
        for way in [Way::Forward, Way::Back] {
            self.collect(way);
        }
        if self.is_unsettled {
            self.listing.select(self.start, self.meant);
        }
        if is_shown {
            self.extend(Way::Forward);
            self.extend(Way::Back);
        }
        let searches = self.sides.iter().filter_map(|side| match side {
            Side::Searching(_, _, time) => Some(series::column(&self.whole, 101, *time)),
            _ => None,
        });
        self.listing.state = match searches.max() {
            Some(percent) => format!("searching, at {percent}%"),
            None => String::new(),
        };
    }

    fn collect(&mut self, way: Way) {
        let side = &mut self.sides[way as usize];
        let Side::Searching(job, taken, time) = side else {
            return;
        };
        if let Some(mut found) = job.take() {
            let (listing, fresh) = (&mut self.listing, found.rows.len() - *taken);
            match way {
                Way::Forward => listing.rows.extend(found.rows.drain(*taken..)),
                Way::Back => {
                    listing.rows.splice(..0, found.rows.drain(..fresh));
                    listing.selected = listing.selected.map(|at| at + fresh);
                }
            }
            (*taken, *time) = (*taken + fresh, found.time);
        }
        if job.is_done() {
            *side = if *taken < PAGE {
                Side::Nothing
            } else {
                Side::Unknown
            };
        }
    }

    /// Searches on if the selection is near this end, or lets rows go if it is far.
    fn extend(&mut self, way: Way) {
        let (listing, side) = (&mut self.listing, &mut self.sides[way as usize]);
        let at = listing.selected.unwrap_or(0);
        let (beyond, edge) = match way {
            Way::Back => (at, listing.rows.first().map(|row| row.place)),
            Way::Forward => {
                let next = listing
                    .rows
                    .last()
                    .map(|row| (row.place.0, row.place.1 + 1));
                (listing.rows.len() - at, next)
            }
        };
        if beyond > REACH + PAGE {
            match way {
                Way::Forward => listing.rows.truncate(at + REACH),
                Way::Back => {
                    listing.rows.drain(..at - REACH);
                    listing.selected = Some(REACH);
                }
            }
            *side = Side::Unknown;
        } else if beyond < PAGE / 2 && matches!(side, Side::Unknown) {
            let search = self.search.clone();
            let place = edge.unwrap_or(self.start);
            // From past the end, a search back would take its first stretches over nothing.
            let place = place.min((self.whole.end().saturating_add(1), 0));
            if search.is_rough_at(place.0) {
                self.rough_from = self.rough_from.max(Some(place.0));
            }
            let job = Job::start(move |outlet| search.run(way, place, outlet));
            *side = Side::Searching(job, 0, place.0);
        }
    }
}
