//! One requirement: the evidence for it, and the bounds that this puts on its measure.

use std::cmp::Ordering;

use foldhash::HashMap;
use hwtrace_query::{Measure, Requirement, Subject, SubjectId, Type};

use super::figure::Values;
use super::outcome::{
    Bounds, Doubt, Measured, UNBOUNDED, Verdict, decide, order_of_ratio, order_of_value,
};
use crate::catalog::DURATION;
use crate::coverage::{Coverage, Length};
use crate::observer::{Cut, Duration, Outcome, Span};
use crate::stats::Tally;
use crate::stream::StreamId;
use crate::value::Value;
use crate::watch::{Logic, Watch};

pub struct Case {
    pub requirement: Requirement,
    /// The events, states and spans that it depends on.
    pub subjects: Vec<SubjectId>,
    pub evidence: Evidence,
}

pub enum Evidence {
    /// By the subject of the hit: how many there were, and how many of those in observed time.
    Hits(Box<Watch>, HashMap<SubjectId, [u64; 2]>),
    Throughput(HashMap<SubjectId, Tally>),
    Figure(Box<Figure>),
    Share(Share),
}

pub struct Figure {
    pub fields: Vec<(SubjectId, usize)>,
    pub ty: Type,
    pub values: Values,
    /// The spans whose value is not known.
    pub unknown: u64,
    pub unended: u64,
    /// Whether a span that is lost from sight may yet be cancelled, and then not count.
    pub may_be_cancelled: bool,
}

pub struct Share {
    pub logic: Logic,
    /// By stream: whether the state's current value passes, and since when it has had that.
    pub current: HashMap<StreamId, (bool, i64)>,
    pub passing: Length,
    pub known: Length,
}

impl Case {
    pub fn new(requirement: Requirement, all: &[Subject]) -> Self {
        let (subjects, evidence) = match &requirement.measure {
            Measure::Count(condition) | Measure::Rate(condition) => {
                let watch = Watch::new(condition, all);
                (
                    watch.subjects().collect(),
                    Evidence::Hits(watch.into(), HashMap::default()),
                )
            }
            Measure::Throughput(subjects) => {
                let tallies = subjects.iter().map(|&subject| (subject, Tally::default()));
                (subjects.clone(), Evidence::Throughput(tallies.collect()))
            }
            Measure::Figure(figure, fields) => {
                let cancels = |event: &Subject| {
                    let is_part = fields.iter().any(|&(span, _)| event.part_of == Some(span));
                    is_part && event.name.ends_with("_cancel")
                };
                let figure = Figure {
                    fields: fields.clone(),
                    ty: fields.first().map_or(Type::Duration, |&(subject, field)| {
                        all[subject].fields[field].ty.clone()
                    }),
                    values: Values::new(*figure, requirement.limit.clone()),
                    unknown: 0,
                    unended: 0,
                    may_be_cancelled: all.iter().any(cancels),
                };
                (
                    fields.iter().map(|(subject, _)| *subject).collect(),
                    Evidence::Figure(figure.into()),
                )
            }
            Measure::Share(state, formula) => {
                let share = Share {
                    logic: Logic::new(formula, all),
                    current: HashMap::default(),
                    passing: Length::default(),
                    known: Length::default(),
                };
                (vec![*state], Evidence::Share(share))
            }
        };
        Self {
            requirement,
            subjects,
            evidence,
        }
    }

    pub fn verdict(&self, coverage: &Coverage, assumes_no_loss: bool) -> Verdict {
        let lack = coverage.lack(self.subjects.iter().copied());
        let is_uncounted = lack.is_uncounted && !assumes_no_loss;
        let ruling = |missing| {
            let (value, bounds) = self.measure(coverage, missing);
            (
                value
                    .as_ref()
                    .and(decide(self.requirement.operator, bounds)),
                value,
            )
        };
        let (is_met, value) = ruling(lack.events.filter(|_| !is_uncounted));
        let doubt = || match &self.evidence {
            _ if is_uncounted && ruling(lack.events).0.is_some() => Doubt::UncountedLoss,
            _ if lack.has_loss => Doubt::Loss,
            Evidence::Figure(figure) if figure.unknown > 0 => Doubt::Unpaired,
            _ if value.is_none() => Doubt::NoValue,
            Evidence::Figure(_) => Doubt::ClockError,
            _ => Doubt::Unpaired,
        };
        Verdict {
            is_met: is_met.ok_or_else(doubt),
            was_observed: self
                .subjects
                .iter()
                .any(|&it| coverage.observed(it, i64::MIN) > Length::default()),
            unended: match &self.evidence {
                Evidence::Figure(figure) => figure.unended,
                _ => 0,
            },
            value,
        }
    }

    /// The measure of what was observed, and where it would lie with up to so many `missing` events.
    fn measure(&self, coverage: &Coverage, missing: Option<u64>) -> (Option<Measured>, Bounds) {
        let limit = &self.requirement.limit;
        let between =
            |low: f64, high: f64| (order_of_ratio(low, limit), order_of_ratio(high, limit));
        let lengths = |subject| {
            (
                coverage.observed(subject, i64::MIN),
                coverage.lost(subject, i64::MIN),
            )
        };
        match &self.evidence {
            Evidence::Hits(watch, counts) => {
                // A lost event is one hit at most, unless hits depend on one another or on a state.
                let missing = missing.filter(|&events| events == 0 || watch.is_simple());
                let more = missing
                    .zip(watch.doubts())
                    .map(|(a, b)| a.saturating_add(b));
                let count: u64 = counts.values().map(|[all, _]| all).sum();
                if matches!(self.requirement.measure, Measure::Count(_)) {
                    let order = |count| {
                        order_of_value(&Value::Unsigned(count), limit).unwrap_or(Ordering::Equal)
                    };
                    let high =
                        more.map_or(Ordering::Greater, |more| order(count.saturating_add(more)));
                    return (Some(Measured::Count(count)), (order(count), high));
                }
                let (mut rate, mut least, mut shortest) = (None, 0.0, None::<Length>);
                for &subject in &self.subjects {
                    let ([all, observed], (seen, lost)) = (
                        counts.get(&subject).copied().unwrap_or_default(),
                        lengths(subject),
                    );
                    rate = [rate, seen.rate(observed as f64)]
                        .into_iter()
                        .flatten()
                        .reduce(|a, b| a + b);
                    least += (seen + lost).rate(all as f64).unwrap_or(0.0);
                    shortest = Some(shortest.map_or(seen + lost, |it| it.min(seen + lost)));
                }
                let extra = more
                    .and_then(|more| shortest?.rate(more as f64).or((more == 0).then_some(0.0)));
                let most = extra.map_or(f64::INFINITY, |extra| least + extra);
                let seen = rate.unwrap_or(0.0);
                (
                    rate.map(Measured::Rate),
                    between(least.min(seen), most.max(seen)),
                )
            }
            Evidence::Throughput(tallies) => {
                let rates = tallies
                    .values()
                    .filter_map(|it| it.total_per_second().or(it.handshake.per_second()));
                let rate = rates.reduce(|a, b| a + b);
                // A counter's total goes on counting through a loss, and a handshake's beats do not.
                let is_whole = missing == Some(0)
                    || tallies.values().all(|it| it.total_per_second().is_some());
                let bounds = rate
                    .filter(|_| is_whole)
                    .map_or(UNBOUNDED, |rate| between(rate, rate));
                (rate.map(Measured::Rate), bounds)
            }
            Evidence::Figure(figure) => {
                let missing = missing.map(|events| events.saturating_add(figure.unknown));
                (
                    figure.values.value(&figure.ty),
                    figure.values.bounds(missing),
                )
            }
            Evidence::Share(Share { passing, known, .. }) => {
                let (seen, lost) = lengths(self.subjects[0]);
                // After a loss, a state is unknown until it is stated again.
                let whole = if lost == Length::default() && missing == Some(0) {
                    *known
                } else {
                    (seen + lost).max(*known)
                };
                let bounds = passing
                    .share_of(whole)
                    .zip((*passing + whole.less(*known)).share_of(whole));
                let is_bounded = missing.is_some() || lost > Length::default();
                let bounds = bounds
                    .filter(|_| is_bounded)
                    .map_or(UNBOUNDED, |(low, high)| between(low, high));
                (passing.share_of(*known).map(Measured::Share), bounds)
            }
        }
    }
}

impl Figure {
    #[inline]
    pub fn span(&mut self, span: &Span) {
        for &(_, field) in self
            .fields
            .iter()
            .filter(|(subject, _)| *subject == span.subject)
        {
            match (field, span.outcome, span.begin) {
                (DURATION, Outcome::Ended(duration), _) => self.values.add_duration(duration),
                (_, Outcome::Cut(Cut::Loss | Cut::NoRoom), _) if self.may_be_cancelled => {}
                (DURATION, Outcome::Cut(Cut::End | Cut::Loss | Cut::NoRoom), Some(begin)) => {
                    let so_far = Duration {
                        cycles: span.stream.cycles_between(begin.time, span.time),
                        frequency_hz: span.stream.hz(),
                        error_ns: (0, 0),
                    };
                    self.unended += u64::from(self.values.add_unended(so_far));
                }
                (_, Outcome::Ended(_), _) => match &*span.value(field) {
                    Value::List(elements) => {
                        elements.iter().for_each(|it| self.values.add_value(it))
                    }
                    value => self.values.add_value(value),
                },
                (_, Outcome::BeginUnknown, _) => self.unknown += 1,
                _ => {}
            }
        }
    }
}
