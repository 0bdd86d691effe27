//! Tests requirements on a stored trace, on two cores if there are several.

use std::ops::RangeInclusive;

use hwtrace_query::Requirement;

use super::judge::Judge;
use super::outcome::{Doubt, Verdict};
use crate::stored::{Excerpt, FieldError, Reading, StoredTrace, both};

/// A verdict for each requirement, on a period of the trace that they were checked against. With
/// `assumes_no_loss`, streams that cannot count their losses are taken to have had none.
pub fn judge(
    trace: &StoredTrace,
    period: &RangeInclusive<i64>,
    mut requirements: Vec<Requirement>,
    assumes_no_loss: bool,
) -> Result<(Vec<Verdict>, Reading), FieldError> {
    let lacks_a_stream = crate::stored::lacks_a_stream(trace.trace(), trace.root());
    let filters = trace.chip_filters();
    let rule = |requirements: Vec<Requirement>| {
        let mut judge = Judge::new(requirements, trace.subjects());
        (filters.iter()).for_each(|it| judge.take_filter(it, trace.subjects()));
        let excerpt = Excerpt::of_period(period.clone()).of_subjects(trace, judge.subjects());
        let reading = trace.read(&excerpt, &mut judge)?;
        let mut verdicts = judge.verdicts(assumes_no_loss);
        // Nothing says which stream is gone, or when it ran.
        (verdicts.iter_mut().filter(|_| lacks_a_stream))
            .for_each(|it| it.is_met = Err(Doubt::Loss));
        Ok((verdicts, reading))
    };
    if requirements.len() < 2 {
        return rule(requirements);
    }
    let later = requirements.split_off(requirements.len() / 2);
    let (earlier, later) = both(|| rule(requirements), || rule(later));
    let ((earlier, reading), (later, _)) = (earlier?, later?);
    Ok(([earlier, later].concat(), reading))
}
