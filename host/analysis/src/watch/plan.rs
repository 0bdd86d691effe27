//! A condition, laid out so that each event finds the cases that it may meet.

use std::collections::BTreeMap;

use hwtrace_ctf::Dates;
use hwtrace_query::{Condition, Kind, Occasion, Subject, SubjectId};
use smallvec::SmallVec;

use super::formula::{Check, Logic, Truth};
use super::hit::Hit;
use super::margins::Margin;
use super::timers::{Deadline, Wait};

pub struct Plan {
    pub cases: Vec<Case>,
    /// By subject, unless the condition has nothing to do with it.
    pub roles: Vec<Option<Roles>>,
    /// Whether the order of a cycle's events could matter: there are several steps, or an event's
    /// case tests another subject, which is a state.
    pub is_patient: bool,
    /// The subjects of the step that must not happen, if there is one.
    pub absent: Vec<SubjectId>,
}

/// When a step is tested, and by what.
pub struct Case {
    pub step: usize,
    /// The subject whose fields its tests may read.
    pub subject: SubjectId,
    pub is_state: bool,
    pub logic: Logic,
    pub timer: Option<Timer>,
}

/// The waits of `silent` or `open`: one, or one for the [`Side::id`](crate::Side::id) of each open span.
pub struct Timer {
    pub wait: Wait,
    /// The subjects whose silence it times.
    pub silent: Vec<SubjectId>,
    pub running: BTreeMap<u64, (Deadline, Candidate)>,
}

/// Positions in [`Plan::cases`], the latest step first so that nothing is two steps of one hit.
#[derive(Default)]
pub struct Roles {
    pub tested: Vec<usize>,
    pub timed: Vec<usize>,
}

/// Something that has happened, and may meet a case.
pub struct Candidate {
    pub case: usize,
    /// For each of the case's checks, its truth unless it reads another state.
    pub own: SmallVec<[Option<Truth>; 16]>,
    pub hit: Hit,
    /// Those of its stream.
    pub frequency_hz: u64,
    pub dates: Option<Dates>,
    pub margin: Margin,
    /// How many events of its subject came before it with the same stamp, if the events of one cycle
    /// have no order of their own.
    pub round: Option<usize>,
}

impl Case {
    /// Whether it holds because something has not happened.
    pub fn is_silence(&self) -> bool {
        self.timer.as_ref().is_some_and(|it| !it.silent.is_empty())
    }
}

impl Plan {
    pub fn new(condition: &Condition, subjects: &[Subject]) -> Self {
        let mut roles: Vec<Option<Roles>> = subjects.iter().map(|_| None).collect();
        let (mut cases, mut absent) = (Vec::new(), Vec::new());
        let mut is_patient = condition.steps.len() > 1 || condition.steps[0].times > 1;
        let steps = condition.steps.iter().enumerate().rev();
        for (step, case) in steps.flat_map(|(step, it)| it.cases.iter().map(move |it| (step, it))) {
            let (named, limit, silent) = match &case.occasion {
                Occasion::Subject(subject) => (vec![*subject], None, Vec::new()),
                Occasion::Open(span, limit) => (vec![*span], Some(*limit), Vec::new()),
                Occasion::Silent(all, limit) => (all.clone(), Some(*limit), all.clone()),
            };
            for &subject in &named {
                let roles = roles[subject].get_or_insert_default();
                let list = if limit.is_some() {
                    &mut roles.timed
                } else {
                    &mut roles.tested
                };
                list.push(cases.len());
            }
            let logic = Logic::new(&case.formula, subjects);
            for state in logic.checks.iter().map(Check::subject) {
                roles[state].get_or_insert_default();
                is_patient |= limit.is_none() && state != named[0];
            }
            if condition.steps[step].is_absent {
                absent.extend(
                    logic
                        .checks
                        .iter()
                        .map(Check::subject)
                        .chain(named.iter().copied()),
                );
            }
            cases.push(Case {
                step,
                subject: named[0],
                is_state: limit.is_none() && subjects[named[0]].kind == Kind::State,
                logic,
                timer: limit.map(|limit| Timer {
                    wait: Wait::new(limit),
                    silent,
                    running: BTreeMap::new(),
                }),
            });
        }
        Self {
            cases,
            roles,
            is_patient,
            absent,
        }
    }
}
