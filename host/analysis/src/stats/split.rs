//! Gathers a stored trace's figures on two cores: its spans on one, and its events on the other.

use hwtrace_query::{Kind, SubjectId};

use super::gather::{Stats, StatsOptions, Task};
use crate::stored::{Excerpt, FieldError, Reading, StoredTrace, both};

impl Stats {
    /// The figures of an excerpt.
    pub fn of(
        trace: &StoredTrace,
        excerpt: &Excerpt,
        options: StatsOptions,
    ) -> Result<(Self, Reading), FieldError> {
        let gather = |excerpt: &Excerpt, task| {
            let mut stats = Self::new(options.clone());
            stats.task = task;
            trace
                .read(excerpt, &mut stats)
                .map(|reading| (stats, reading))
        };
        let takes = excerpt.takes(trace.subjects());
        let is_span = |&id: &SubjectId| takes[id] && trace.subjects()[id].kind == Kind::Span;
        let spans: Vec<_> = (0..takes.len()).filter(is_span).collect();
        if spans.is_empty() {
            return gather(excerpt, Task::All);
        }
        let of_spans = excerpt.clone().of_subjects(trace, spans.iter().copied());
        let (events, latencies) = both(
            || gather(excerpt, Task::Events),
            || gather(&of_spans, Task::Spans),
        );
        let ((mut stats, reading), (latencies, _)) = (events?, latencies?);
        stats.adopt(latencies, &spans);
        Ok((stats, reading))
    }
}
