//! How often each type of event has come lately, in the time that it was observed.

use std::collections::VecDeque;
use std::time::Duration;

use hwtrace_analysis::Length;
use hwtrace_query::SubjectId;

use crate::statistics::Statistics;

/// A quiet stream may send only one packet a second.
const WINDOW: Duration = Duration::from_secs(2);

/// By the host's time, and then by subject: the count in observed time, and that time.
#[derive(Clone, Default)]
pub struct Pace(VecDeque<(Duration, Vec<(u64, Length)>)>);

impl Pace {
    pub fn push(
        &mut self,
        elapsed: Duration,
        Statistics {
            subjects, stats, ..
        }: &Statistics,
    ) {
        while (self.0.get(1)).is_some_and(|(time, _)| *time + WINDOW <= elapsed) {
            self.0.pop_front();
        }
        let counts = (0..subjects.len()).map(|it| (stats.tally(it).observed, stats.observed(it)));
        self.0.push_back((elapsed, counts.collect()));
    }

    pub fn per_second(&self, subject: SubjectId) -> Option<f64> {
        let [(old, then), (new, now)] = [self.0.front()?, self.0.back()?]
            .map(|(_, counts)| counts.get(subject).copied().unwrap_or_default());
        now.less(then).rate(new.saturating_sub(old) as f64)
    }
}
