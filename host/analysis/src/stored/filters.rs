//! The conditions by which a chip dropped events of a stored trace.

use std::collections::BTreeSet;

use super::excerpt::Excerpt;
use super::trace::StoredTrace;
use crate::observer::Observer;
use crate::stream::Stream;

struct Filters(BTreeSet<(String, String)>);

impl Observer for Filters {
    fn filter(&mut self, stream: &Stream, condition: &str) {
        self.0.insert((stream.board.clone(), condition.to_owned()));
    }
}

impl StoredTrace {
    /// Each one that was in force at some time, after its device's name. One that an earlier capture left is
    /// told of only as it ends, so no period can be said to be free of them.
    pub fn chip_filters(&self) -> Vec<(String, String)> {
        let mut filters = Filters(BTreeSet::new());
        let mut streams = self.trace().streams().iter();
        if streams.any(|it| it.metadata().env("hwtrace_program_filter").is_some()) {
            let excerpt = Excerpt::of_period(i64::MIN..=i64::MAX).of_subjects(self, []);
            // Whoever reads the events meets any error again.
            let _ = self.read(&excerpt, &mut filters);
        }
        Vec::from_iter(filters.0)
    }
}
