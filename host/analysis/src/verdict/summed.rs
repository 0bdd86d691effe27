//! How often a condition holds for a span that the chip sums up.

use std::collections::VecDeque;

use crate::coverage::Length;
use crate::summary::{Batch, Summary};
use crate::watch::Watch;

/// So many hits can wait for the summary of their period.
const MOST_WAITING: usize = 1 << 22;

#[derive(Default)]
pub struct Summed {
    /// The hits among the spans that only the histograms have.
    pub rest: u64,
    /// How many more there may have been among those.
    pub doubts: u64,
    /// Whether a histogram was broken, so that any number may be missing.
    pub is_unbounded: bool,
    /// The hits in whole periods, and the length of those.
    pub in_periods: u64,
    pub length: Length,
    pub may_hide_hang: bool,
    /// The times of the hits that were sent in full, and whose summary has yet to come.
    waiting: VecDeque<i64>,
}

impl Summed {
    pub fn hit(&mut self, time: i64) {
        self.is_unbounded |= self.waiting.len() >= MOST_WAITING;
        self.waiting.extend((!self.is_unbounded).then_some(time));
    }

    pub fn add(&mut self, summary: &Summary, watch: &Watch) {
        // Of these it is known only that they ended.
        let unmeasured = Batch {
            count: summary.unmeasured + summary.unknown.unwrap_or(0),
            least: 0,
            most: u64::MAX,
            values: Vec::new(),
        };
        self.is_unbounded |= summary.unknown.is_none();
        // A sequence begins anew at a gap, whichever events that took.
        self.is_unbounded |= !watch.needs_no_times() && summary.made_up_for > 0;
        let mut hits = 0;
        for batch in summary.rest.iter().chain([&unmeasured]) {
            match watch.holds_in(summary, batch) {
                Some(holds) => hits += batch.count * u64::from(holds),
                None => self.doubts += batch.count,
            }
        }
        self.rest += hits;
        if let Some((since, until)) = summary.period {
            let due = self.waiting.partition_point(|&time| time < until);
            self.in_periods += hits
                + self
                    .waiting
                    .drain(..due)
                    .filter(|&time| time >= since)
                    .count() as u64;
            self.length += summary.length();
            self.may_hide_hang = summary.may_hide_hang();
        }
    }
}
