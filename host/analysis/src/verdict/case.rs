//! One requirement: the evidence for it, and the bounds that this puts on its measure.

use std::cmp::Ordering;

use foldhash::HashMap;
use hwtrace_query::{Measure, Requirement, Subject, SubjectId, Type};

use super::covered::Covered;
use super::figure::Values;
use super::hang::Hang;
use super::outcome::{Bounds, Doubt, Measured, UNBOUNDED, Verdict, order_of_ratio, order_of_value};
use super::summed::Summed;
use super::throughput::Throughput;
use crate::catalog::DURATION;
use crate::coverage::{Coverage, Length};
use crate::observer::{Cut, Duration, Outcome, Span};
use crate::stream::StreamId;
use crate::summary::{self, Batch, Summary};
use crate::value::Value;
use crate::watch::{Logic, Watch};

pub struct Case {
    pub requirement: Requirement,
    /// The events, states and spans that it depends on.
    pub subjects: Vec<SubjectId>,
    pub evidence: Evidence,
    /// The same for each of those spans that the chip measures, if it counts hits.
    pub summed: HashMap<SubjectId, Summed>,
    /// Those of its spans of which most are only in histograms.
    sparse: HashMap<SubjectId, Covered>,
    /// Those of its events that tell of such spans' hangs.
    pub hangs: Vec<Hang>,
    /// Whether the chip was told to drop events that it needs.
    pub is_filtered: bool,
    /// How many hits or values one lost event can have had, if that has a bound.
    per_event: Option<u64>,
}

pub enum Evidence {
    /// By the subject of the hit: how many there were, and how many of those in observed time.
    Hits(Box<Watch>, HashMap<SubjectId, [u64; 2]>),
    Throughput(Throughput),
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
    /// Whether it is a minimum, which no long span changes.
    is_least: bool,
    /// The durations in the periods of whole histograms, if the chip sends only the unusual spans.
    /// Those that it sends outside them would tilt a mean or a percentile.
    in_periods: Option<Values>,
    /// The spans that are in histograms, and whose value is not known; if that has a bound.
    unmeasured: Option<u64>,
    /// Those of them that were stuck for long enough to count.
    given_up: u64,
    may_hide_hang: bool,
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
            Measure::Throughput(subjects) => (
                subjects.clone(),
                Evidence::Throughput(Throughput::new(subjects)),
            ),
            Measure::Figure(figure, fields) => {
                let cancels = |event: &Subject| {
                    let is_part = fields.iter().any(|&(span, _)| event.part_of == Some(span));
                    is_part
                        && (event.name.ends_with("_cancel")
                            || event.fields.iter().any(|it| it.name == "cancelled"))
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
                    is_least: *figure == hwtrace_query::Figure::Min,
                    in_periods: (fields
                        .iter()
                        .all(|&(span, field)| all[span].is_sparse() && field == DURATION)
                        && *figure != hwtrace_query::Figure::Max)
                        .then(|| Values::new(*figure, requirement.limit.clone())),
                    unmeasured: Some(0),
                    given_up: 0,
                    may_hide_hang: false,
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
        let per_event = match &evidence {
            // Hits may depend on one another or on a state, and a span's end may be two.
            Evidence::Hits(watch, _) => {
                let is_part =
                    |&it: &SubjectId| all[it].part_of.is_some_and(|it| subjects.contains(&it));
                let is_twice = subjects.iter().any(is_part);
                watch.is_simple().then_some(1 + u64::from(is_twice))
            }
            Evidence::Figure(figure) => {
                let is_list =
                    |&(subject, field): &(SubjectId, usize)| all[subject].fields[field].is_list;
                (!figure.fields.iter().any(is_list)).then_some(1)
            }
            _ => Some(1),
        };
        let is_summed = |&&id: &&SubjectId| {
            all[id].measured.is_some() && matches!(evidence, Evidence::Hits(..))
        };
        Self {
            summed: (subjects.iter().filter(is_summed))
                .map(|&id| (id, Summed::default()))
                .collect(),
            sparse: subjects
                .iter()
                .copied()
                .filter(|&id| all[id].is_sparse())
                .map(|id| (id, Covered::default()))
                .collect(),
            hangs: subjects
                .iter()
                .filter_map(|&id| Hang::of(id, all))
                .collect(),
            requirement,
            subjects,
            evidence,
            is_filtered: false,
            per_event,
        }
    }

    /// The events, states and spans that it must be told of.
    pub fn needs(&self) -> impl Iterator<Item = SubjectId> {
        let hanging = self.hangs.iter().flat_map(|hang| &hang.spans);
        self.subjects.iter().chain(hanging).copied()
    }

    pub fn summary(&mut self, summary: &Summary) {
        let usual = summary.usual.as_ref();
        let usual_ones_matter = match (&mut self.evidence, self.summed.get_mut(&summary.subject)) {
            (Evidence::Hits(watch, _), Some(summed)) => {
                summed.add(summary, watch);
                usual.is_some_and(|it| watch.holds_in(summary, it) != Some(false))
            }
            (Evidence::Figure(figure), _) => {
                figure.summary(summary);
                let reaches_limit = |it: &Batch| figure.values.is_past(summary.duration(it.most));
                figure.in_periods.is_some() || usual.is_some_and(reaches_limit)
            }
            _ => false,
        };
        if let Some(covered) = self.sparse.get_mut(&summary.subject) {
            covered.add(summary, usual_ones_matter);
        }
        for hang in &mut self.hangs {
            hang.is_said |=
                (summary.is_stuck || summary.is_swamped()) && hang.spans.contains(&summary.subject);
        }
    }

    pub fn verdict(
        &self,
        coverage: &Coverage,
        assumes_no_loss: bool,
        is_unwatched: bool,
    ) -> Verdict {
        let lack = coverage.lack(self.subjects.iter().copied());
        let is_uncounted = lack.is_uncounted && !assumes_no_loss;
        let ruling = |missing| {
            let (value, (low, high)) = self.measure(coverage, missing);
            let needs_times = matches!(&self.evidence, Evidence::Hits(it, _) if it.is_timed());
            let value = value.filter(|_| !(needs_times && lack.is_timeless));
            (
                value
                    .as_ref()
                    .and(self.requirement.operator.accepts_all(low, high)),
                value,
            )
        };
        let (is_met, value) = ruling(
            lack.events
                .filter(|_| !(is_uncounted || self.is_filtered || is_unwatched)),
        );
        // Where hits depend on one another, a dropped event may also have undone one.
        let is_met = is_met.filter(|_| !self.is_filtered || self.per_event.is_some());
        let doubt = || match &self.evidence {
            _ if self.is_filtered => Doubt::Filtered,
            _ if is_unwatched => Doubt::Unwatched,
            _ if is_uncounted && ruling(lack.events).0.is_some() => Doubt::UncountedLoss,
            _ if lack.has_loss => Doubt::Loss,
            Evidence::Figure(figure) if figure.unknown > 0 => Doubt::Unpaired,
            _ if self.hangs.iter().any(Hang::was_missed) => Doubt::Stuck,
            _ if self.lacks_histogram(coverage) => Doubt::NoHistogram,
            Evidence::Figure(figure) if figure.unmeasured() != Some(0) => Doubt::Unmeasured,
            Evidence::Figure(figure) if figure.values.straddles => Doubt::Bucket,
            Evidence::Hits(..) if self.summed_doubts(coverage) != Some(0) => Doubt::Unmeasured,
            _ if value.is_none() => Doubt::NoValue,
            Evidence::Hits(watch, _) if watch.blurred() > 0 => Doubt::ClockError,
            Evidence::Figure(figure) if figure.in_periods.is_some() => Doubt::NoHistogram,
            Evidence::Figure(figure) if !matches!(figure.ty, Type::Duration) => Doubt::NotANumber,
            Evidence::Figure(_) => Doubt::ClockError,
            _ => Doubt::Unpaired,
        };
        Verdict {
            is_met: is_met.ok_or_else(doubt),
            was_observed: lack.is_timeless
                || self
                    .subjects
                    .iter()
                    .any(|&it| coverage.observed(it, i64::MIN) > Length::default()),
            summed_ns: (self.sparse.values().filter(|it| it.usual_ones_matter))
                .map(|it| it.length.nanoseconds())
                .min(),
            unended: match &self.evidence {
                Evidence::Figure(figure) => figure.unended,
                _ => 0,
            },
            value,
        }
    }

    /// Whether it depends on a span of which, for too long, only the unusual ones are known.
    fn lacks_histogram(&self, coverage: &Coverage) -> bool {
        (self.sparse.iter()).any(|(&span, covered)| covered.is_too_short(span, coverage))
    }

    /// How many more hits there may have been among the spans that the chip sums up.
    fn summed_doubts(&self, coverage: &Coverage) -> Option<u64> {
        let doubts =
            |it: &Summed| (!it.is_unbounded).then_some(it.doubts + u64::from(it.may_hide_hang));
        self.summed
            .values()
            .map(doubts)
            .sum::<Option<u64>>()
            .filter(|_| !self.lacks_histogram(coverage) && !self.hangs.iter().any(Hang::was_missed))
    }

    /// How many hits or values so many events can have had.
    fn most_in(&self, events: Option<u64>) -> Option<u64> {
        match events? {
            0 => Some(0),
            events => Some(events.saturating_mul(self.per_event?)),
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
                let more = [
                    self.most_in(missing),
                    watch.doubts(),
                    Some(watch.blurred()),
                    self.summed_doubts(coverage),
                ];
                let more = more
                    .into_iter()
                    .try_fold(0_u64, |sum, more| Some(sum.saturating_add(more?)));
                let count: u64 = (counts.values().map(|[all, _]| *all))
                    .chain(self.summed.values().map(|it| it.rest))
                    .sum();
                if matches!(self.requirement.measure, Measure::Count(_)) {
                    let order = |count| {
                        order_of_value(&Value::Unsigned(count), limit).unwrap_or(Ordering::Equal)
                    };
                    let high =
                        more.map_or(Ordering::Greater, |more| order(count.saturating_add(more)));
                    return (
                        Some(Measured::Count(count)),
                        (order(count.saturating_sub(watch.blurred())), high),
                    );
                }
                let (mut rate, mut least, mut shortest) = (None, 0.0, None::<Length>);
                for &subject in &self.subjects {
                    let summed = self
                        .summed
                        .get(&subject)
                        .filter(|it| it.length > Length::default());
                    let ([all, observed], (seen, lost)) = match summed {
                        Some(it) => ([it.in_periods; 2], (it.length, Length::default())),
                        None => (
                            counts.get(&subject).copied().unwrap_or_default(),
                            lengths(subject),
                        ),
                    };
                    let quiet = coverage.is_quiet(subject).then_some(0.0);
                    rate = [rate, seen.rate(observed as f64), quiet]
                        .into_iter()
                        .flatten()
                        .reduce(|a, b| a + b);
                    least += (seen + lost).rate(all as f64).unwrap_or(0.0);
                    shortest = Some(shortest.map_or(seen + lost, |it| it.min(seen + lost)));
                }
                let extra = more
                    .and_then(|more| shortest?.rate(more as f64).or((more == 0).then_some(0.0)));
                let most = extra.map_or(f64::INFINITY, |extra| least + extra);
                let fewer = shortest.and_then(|it| it.rate(watch.blurred() as f64));
                let (least, seen) = ((least - fewer.unwrap_or(0.0)).max(0.0), rate.unwrap_or(0.0));
                (
                    rate.map(Measured::Rate),
                    between(least.min(seen), most.max(seen)),
                )
            }
            Evidence::Throughput(throughput) => {
                let rate = throughput.per_second();
                let is_whole = missing == Some(0) || throughput.bridges_losses();
                let bounds = rate
                    .filter(|_| is_whole)
                    .map_or(UNBOUNDED, |rate| between(rate, rate));
                (rate.map(Measured::Rate), bounds)
            }
            Evidence::Figure(figure) => {
                let unknown = missing
                    .zip(figure.unmeasured())
                    .filter(|_| !self.lacks_histogram(coverage));
                let missing = self.most_in(
                    unknown.map(|(a, b)| a.saturating_add(b).saturating_add(figure.unknown)),
                );
                let (low, high) = figure.values.bounds(missing);
                let bounds = match &figure.in_periods {
                    None => (low, high),
                    Some(values) if values.total() == 0 => UNBOUNDED,
                    Some(values) => (
                        values.bounds(missing).0.min(low),
                        values.bounds(missing).1.max(high),
                    ),
                };
                (
                    figure
                        .in_periods
                        .as_ref()
                        .unwrap_or(&figure.values)
                        .value(&figure.ty),
                    bounds,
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
    fn unmeasured(&self) -> Option<u64> {
        Some(self.unmeasured?.saturating_sub(self.given_up) + u64::from(self.may_hide_hang))
    }

    fn summary(&mut self, summary: &Summary) {
        for &(_, field) in self
            .fields
            .iter()
            .filter(|(span, _)| *span == summary.subject)
        {
            let mut unmeasured = summary.unmeasured;
            match (field, summary.rest_cycles) {
                (DURATION, Some(cycles)) => {
                    let rest = summary.rest_by_duration();
                    self.values.add_durations(summary, &rest, cycles);
                    if let Some(values) = &mut self.in_periods {
                        values.add_durations(summary, &rest, cycles);
                        values.add_durations(
                            summary,
                            &summary.sent,
                            summary::exact_cycles(&summary.sent).unwrap_or(0),
                        );
                    }
                }
                _ => unmeasured += summary::count(&summary.rest),
            }
            self.unmeasured = (self.unmeasured.zip(summary.unknown))
                .map(|(a, b)| a.saturating_add(b).saturating_add(unmeasured));
            if summary.period.is_some() {
                self.may_hide_hang = summary.may_hide_hang();
            }
        }
    }

    #[inline]
    pub fn span(&mut self, span: &Span, coverage: &Coverage) {
        let since = |time| Duration {
            cycles: span.stream.cycles_between(time, span.time),
            frequency_hz: span.stream.hz(),
            error_ns: (0, 0),
        };
        for &(_, field) in self
            .fields
            .iter()
            .filter(|(subject, _)| *subject == span.subject)
        {
            match (field, span.outcome, span.begin) {
                (DURATION, Outcome::Ended(duration), _) => self.values.add_duration(duration),
                (_, Outcome::Cut(Cut::Loss | Cut::NoRoom | Cut::Unmeasured), _)
                    if self.may_be_cancelled => {}
                (DURATION, Outcome::Cut(cut), Some(begin))
                    if cut != Cut::Ambiguous && self.values.is_past(since(begin.time)) =>
                {
                    let all = [Some(&mut self.values), self.in_periods.as_mut()];
                    all.into_iter()
                        .flatten()
                        .for_each(|it| it.add_duration(since(begin.time)));
                    self.given_up += u64::from(cut == Cut::Unmeasured);
                    self.unended += 1;
                }
                // It is no part of the recording, unless it has outlasted the limit within it.
                (DURATION, Outcome::BeganUnrecorded, _) => {
                    let seen = since(coverage.since(span.subject).unwrap_or(span.time));
                    self.unknown += u64::from(!self.is_least && self.values.is_past(seen));
                }
                (_, Outcome::Ended(_) | Outcome::BeganUnrecorded, _) => match &*span.value(field) {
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
