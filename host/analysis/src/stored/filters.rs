//! The conditions by which a chip dropped events of a stored trace.

use std::collections::BTreeSet;

use super::excerpt::Excerpt;
use super::trace::StoredTrace;
use crate::observer::Observer;
use crate::stream::Stream;

struct Filters(BTreeSet<String>);

impl Observer for Filters {
    fn filter(&mut self, _: &Stream, condition: &str) {
        self.0.insert(condition.to_owned());
    }
}

impl StoredTrace {
    /// Each one that was in force at some time up to `end`.
    pub fn chip_filters(&self, end: i64) -> Vec<String> {
        let mut filters = Filters(BTreeSet::new());
        let mut streams = self.trace().streams().iter();
        if streams.any(|it| it.metadata().env("hwtrace_program_filter").is_some()) {
            let excerpt = Excerpt::of_period(i64::MIN..=end).of_subjects(self, []);
            // Whoever reads the events meets any error again.
            let _ = self.read(&excerpt, &mut filters);
        }
        Vec::from_iter(filters.0)
    }
}
