//! Whether a measure needs events that the chip's filter drops.

use hwtrace_query::{Condition, Formula, Kind, Measure, Occasion, Query, Subject, SubjectId};

/// For each event that is filtered, what holds for those that pass.
pub struct Filter(Vec<(SubjectId, Formula)>);

impl Filter {
    /// The one of this `text` on a `device`. If that makes no sense, nothing is known to pass.
    pub fn new(text: &str, device: &str, subjects: &[Subject]) -> Self {
        let is_own = |&id: &SubjectId| subjects[id].device == device;
        let condition = text.parse::<Query>().and_then(|it| it.check(subjects));
        let Ok(Condition { steps }) = condition else {
            let nothing = |id| (id, Formula::Any(Vec::new()));
            let is_plain = |&id: &SubjectId| {
                subjects[id].kind == Kind::Plain && subjects[id].part_of.is_none()
            };
            return Self(
                (0..subjects.len())
                    .filter(is_own)
                    .filter(is_plain)
                    .map(nothing)
                    .collect(),
            );
        };
        let cases = steps.into_iter().flat_map(|step| step.cases);
        let passes = cases.filter_map(|case| match case.occasion {
            Occasion::Subject(id) if is_own(&id) && subjects[id].kind == Kind::Plain => {
                Some((id, case.formula))
            }
            _ => None,
        });
        Self(passes.collect())
    }

    /// Whether an event that it drops could change the measure.
    pub fn affects(&self, measure: &Measure, subjects: &[Subject]) -> bool {
        let drops = |event: SubjectId, wanted: &Formula| {
            let mut own = self.0.iter().filter(|(id, _)| *id == event);
            own.any(|(_, passes)| !wanted.implies(passes, subjects))
        };
        match measure {
            Measure::Count(condition) | Measure::Rate(condition) => {
                let mut cases = condition.steps.iter().flat_map(|step| &step.cases);
                cases.any(|case| match &case.occasion {
                    Occasion::Subject(id) => drops(*id, &case.formula),
                    Occasion::Silent(ids, _) => ids.iter().any(|&id| drops(id, &Formula::ALWAYS)),
                    Occasion::Open(..) => false,
                })
            }
            Measure::Figure(_, fields) => fields.iter().any(|it| drops(it.0, &Formula::ALWAYS)),
            Measure::Throughput(_) | Measure::Share(..) => false,
        }
    }
}
