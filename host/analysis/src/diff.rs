//! Compares the rates, percentiles and shares of two traces.

use std::collections::{BTreeMap, BTreeSet};

use hwtrace_query::{Kind, Subject, SubjectId};

use crate::stats::{PERCENTILES, Stats};

/// Figures that agree this closely are equal, whatever the tolerance.
const ROUNDING: f64 = 1e-9;

/// What a figure measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    /// A latency.
    Nanoseconds,
    /// A rate.
    PerSecond,
    /// A part of the time, from 0 to 1.
    Share,
}

/// One figure of both traces.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// As a requirement would write it, such as `p99(rd)`.
    pub measure: String,
    /// What it measures.
    pub unit: Unit,
    /// In the old trace, if that has it.
    pub old: Option<f64>,
    /// In the new one.
    pub new: Option<f64>,
    /// Whether the change is within the tolerance, if that is known. It is not known to be so where
    /// either trace lost events of it.
    pub is_within: Option<bool>,
}

impl Difference {
    /// By what part of the old figure the new one is greater, if both are there and that is finite.
    pub fn change(&self) -> Option<f64> {
        let (old, new) = self.old.zip(self.new)?;
        Some(if old == new { 0.0 } else { (new - old) / old }).filter(|it| it.is_finite())
    }
}

/// A figure of one trace.
#[derive(Clone, Copy)]
struct Figure {
    /// The least and the most that it can be. They differ only for a rounded percentile.
    bounds: Option<(f64, f64)>,
    is_doubtful: bool,
}

/// The figures of one trace, by their unit and their measure.
pub struct Figures(BTreeMap<(Unit, String), Figure>);

impl Figures {
    /// Those of the `subjects` whose names are `wanted`. The rates of samples say nothing of a design, and are left out.
    pub fn new(stats: &Stats, subjects: &[Subject], wanted: impl Fn(&str) -> bool) -> Self {
        let mut figures = Self(BTreeMap::new());
        let is_data = |it: &Subject| {
            it.part_of.is_none() && !it.name.starts_with("hwtrace_") && wanted(&it.name)
        };
        for (id, subject) in subjects.iter().enumerate().filter(|(_, it)| is_data(it)) {
            figures.add(stats, id, subject);
        }
        figures
    }

    fn add(
        &mut self,
        stats: &Stats,
        id: SubjectId,
        Subject {
            name, kind, fields, ..
        }: &Subject,
    ) {
        let tally = stats.tally(id);
        let is_unpaired = tally
            .latencies
            .as_ref()
            .is_some_and(|it| it.forgotten + it.cut_short > 0);
        let is_doubtful = stats.coverage.lack([id]).has_loss || is_unpaired;
        let mut add = |unit, measure, bounds| {
            self.0.insert(
                (unit, measure),
                Figure {
                    bounds,
                    is_doubtful,
                },
            )
        };
        let exactly = |value: Option<f64>| value.map(|value| (value, value));
        let rate = match kind {
            Kind::Plain | Kind::Span => Some(stats.per_second(id, tally)),
            Kind::Counter => Some(tally.total_per_second()),
            Kind::Handshake => Some(tally.handshake.per_second()),
            Kind::Gauge | Kind::State => None,
        };
        rate.map(|rate| add(Unit::PerSecond, format!("rate({name})"), exactly(rate)));
        if *kind == Kind::Span {
            let millionths = PERCENTILES.map(|(_, millionths)| millionths);
            let buckets = tally
                .latencies
                .as_ref()
                .map(|it| it.histogram.percentiles(millionths));
            for ((figure, _), bucket) in PERCENTILES.into_iter().zip(buckets.unwrap_or_default()) {
                add(
                    Unit::Nanoseconds,
                    format!("{figure}({name})"),
                    bucket.map(|it| (it.least, it.greatest)),
                );
            }
        }
        if *kind == Kind::Handshake {
            add(
                Unit::Share,
                format!("stalled({name})"),
                exactly(tally.handshake.stalled()),
            );
        }
        for (value, share) in stats.shares(id, fields).listed {
            add(
                Unit::Share,
                format!("share({name} == {value})"),
                exactly(Some(share)),
            );
        }
    }

    /// Each figure that either has. A change is within `tolerance` if it is at most that part of
    /// the old figure, up or down.
    pub fn compare(&self, new: &Self, tolerance: f64) -> Vec<Difference> {
        let keys: BTreeSet<_> = self.0.keys().chain(new.0.keys()).collect();
        let difference = |key: &(Unit, String)| {
            let figures = [self, new].map(|figures| figures.0.get(key).copied());
            let is_doubtful = figures.iter().flatten().any(|figure| figure.is_doubtful);
            // A state that never had a value had it for no time.
            let absent = (key.0 == Unit::Share).then_some((0.0, 0.0));
            let [old, new] = figures.map(|figure| figure.map_or(absent, |it| it.bounds));
            let is_within = match (old, new) {
                (None, None) => return None,
                (Some(old), Some(new)) => is_within(old, new, tolerance + ROUNDING),
                (Some((_, 0.0)), None) | (None, Some((_, 0.0))) => Some(true),
                _ => (!is_doubtful).then_some(false),
            };
            Some(Difference {
                measure: key.1.clone(),
                unit: key.0,
                old: old.map(|(_, most)| most),
                new: new.map(|(_, most)| most),
                is_within: is_within.filter(|&is_within| !is_within || !is_doubtful),
            })
        };
        keys.into_iter().filter_map(difference).collect()
    }
}

/// `None` if it depends on where the figures lie between their bounds.
fn is_within(old: (f64, f64), new: (f64, f64), tolerance: f64) -> Option<bool> {
    let (floor, ceiling) = (
        |old: f64| old * (1.0 - tolerance),
        |old: f64| old * (1.0 + tolerance),
    );
    match () {
        () if new.0 >= floor(old.1) && new.1 <= ceiling(old.0) => Some(true),
        () if new.1 < floor(old.0) || new.0 > ceiling(old.1) => Some(false),
        () => None,
    }
}
