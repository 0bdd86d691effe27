//! Compares the rates, percentiles and shares of two traces.

use std::collections::{BTreeMap, BTreeSet};

use hwtrace_query::{Kind, Subject, SubjectId};

use crate::stats::{PERCENTILES, Stats};

/// Figures that agree this closely are equal, whatever the tolerance.
const ROUNDING: f64 = 1e-9;

/// A span is taken to hang once it has been open for so many times as long as any other took.
const HANG_FACTOR: f64 = 2.0;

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
    /// Whether the change is within the tolerance, if that is known. It is not where either trace
    /// lost events of it.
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
struct Figure {
    /// The least and the most that it can be. They differ only for a percentile in a bucket.
    bounds: Option<(f64, f64)>,
    /// The name of what it is of.
    source: String,
}

/// The figures of one trace.
#[derive(Default)]
pub struct Figures {
    /// By their unit and their measure.
    figures: BTreeMap<(Unit, String), Figure>,
    /// The sources that it does not wholly know.
    doubtful: BTreeSet<String>,
    /// The states whose value it knows at some time.
    known: BTreeSet<String>,
}

impl Figures {
    /// Those of the `subjects` whose names are `wanted`. The rates of samples say nothing of a design, and are left out.
    pub fn new(stats: &Stats, subjects: &[Subject], wanted: impl Fn(&str) -> bool) -> Self {
        let mut figures = Self::default();
        let is_data = |it: &Subject| {
            it.part_of.is_none() && !it.name.starts_with("hwtrace_") && wanted(&it.name)
        };
        for (id, subject) in subjects.iter().enumerate().filter(|(_, it)| is_data(it)) {
            figures.add(stats, id, subject);
        }
        figures
    }

    fn add(&mut self, stats: &Stats, id: SubjectId, subject: &Subject) {
        let (name, Subject { kind, fields, .. }) = (&subject.full_name(), subject);
        let tally = stats.tally(id);
        let is_unpaired = tally.latencies.as_ref().is_some_and(|it| {
            it.forgotten + it.cut_short + it.periods.map_or(0, |it| it.unmeasured + it.broken) > 0
        });
        let shares = stats.shares(id, fields).listed;
        let is_unknown =
            *kind == Kind::State && shares.is_empty() || stats.has_only_unusual((id, subject));
        if stats.coverage.lack([id]).has_loss || is_unpaired || is_unknown {
            self.doubtful.insert(name.clone());
        }
        self.known
            .extend((!shares.is_empty()).then(|| name.clone()));
        let mut add = |unit, measure, bounds| {
            let source = name.clone();
            self.figures
                .insert((unit, measure), Figure { bounds, source })
        };
        let exactly = |value: Option<f64>| value.map(|value| (value, value));
        let rate = match kind {
            Kind::Plain | Kind::Span => Some(stats.per_second((id, subject), tally)),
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
        if let Some(latencies) = &tally.latencies {
            let [.., (_, slowest)] = latencies.figures();
            let open = latencies
                .longest_open
                .as_ref()
                .map(|it| it.duration_ns as f64);
            let hang = open.filter(|&it| it > HANG_FACTOR * slowest.unwrap_or(0) as f64);
            add(Unit::Nanoseconds, format!("open({name})"), exactly(hang));
            if let Some(traffic) = latencies.periods.and_then(|it| it.traffic) {
                add(
                    Unit::PerSecond,
                    format!("bytes({name})"),
                    exactly(traffic.bytes_per_second()),
                );
                add(
                    Unit::Share,
                    format!("stalled({name})"),
                    exactly(Some(traffic.stalled())),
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
        for (value, share) in shares {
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
        let both = self.figures.iter().chain(&new.figures);
        let sources: BTreeMap<_, _> = both.map(|(key, it)| (key, &it.source)).collect();
        let difference = |(key, source): (&(Unit, String), &String)| {
            let is_doubtful = [self, new].iter().any(|it| it.doubtful.contains(source));
            let [old, new] = [self, new].map(|trace| match trace.figures.get(key) {
                Some(figure) => figure.bounds,
                // A state that never had a value had it for no time.
                None => trace.known.contains(source).then_some((0.0, 0.0)),
            });
            let is_within = match (old, new) {
                (None, None) => return None,
                (Some(old), Some(new)) => is_within(old, new, tolerance + ROUNDING),
                (Some((_, 0.0)), None) | (None, Some((_, 0.0))) => Some(true),
                _ => Some(false),
            };
            Some(Difference {
                measure: key.1.clone(),
                unit: key.0,
                old: old.map(|(_, most)| most),
                new: new.map(|(_, most)| most),
                is_within: is_within.filter(|_| !is_doubtful),
            })
        };
        sources.into_iter().filter_map(difference).collect()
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
