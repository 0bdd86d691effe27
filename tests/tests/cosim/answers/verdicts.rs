//! Holds the verdicts of `check --require` against the record.
//!
//! A requirement is about all the time that was recorded, with what was lost in it. Each limit lies
//! at the true value or just beside it, where a rounded or a partial figure would give itself away.

use std::ops::Range;

use super::figures::{Figures, LABELS, per_second};
use super::latencies::{MARGIN_CYCLES, Spans, cycle};
use super::trace::{Sight, Trace};
use super::workload::{CYCLE_NS, FIRST_WORK_CYCLE};

pub struct Requirement {
    text: String,
    holds: bool,
    /// Whether its own streams lack nothing, so that it may not be unknown.
    is_knowable: bool,
}

/// How many verdicts were false, true and unknown.
pub type Tally = [usize; 3];

pub fn check(trace: &Trace, requirements: &[Requirement]) -> Tally {
    let options = requirements.iter().flat_map(|it| ["--require", &it.text]);
    let (answer, status) = trace.ask("check", &Vec::from_iter(options));
    let verdicts = answer["requirements"].as_array().unwrap();
    assert_eq!(verdicts.len(), requirements.len());
    let mut tally = Tally::default();
    for (said, truth) in verdicts.iter().zip(requirements) {
        let verdict = said["verdict"].as_bool();
        let is_right = verdict.map_or(!truth.is_knowable, |verdict| verdict == truth.holds);
        assert!(is_right, "{said}: it is {}", truth.holds);
        tally[verdict.map_or(2, usize::from)] += 1;
    }
    assert_eq!(status, 4, "some requirement is false");
    tally
}

/// Whether all from the first cycle that was recorded to the last was observed.
fn is_unbroken(sight: &[Sight]) -> bool {
    !sight.contains(&Sight::Lost)
        && sight
            .chunk_by(|a, b| a == b)
            .filter(|it| it[0] == Sight::Observed)
            .count()
            == 1
}

/// The stretches of recorded cycles, each widened by `margin` at both ends.
fn recorded(sight: &[Sight], margin: isize) -> Vec<Range<usize>> {
    let (mut stretches, mut start) = (Vec::new(), 0_usize);
    for cycles in sight.chunk_by(|a, b| (*a == Sight::Unrecorded) == (*b == Sight::Unrecorded)) {
        let end = start + cycles.len();
        if cycles[0] != Sight::Unrecorded {
            stretches.push(start.saturating_add_signed(-margin)..end.saturating_add_signed(margin));
        }
        start = end;
    }
    stretches
}

/// The spans that count, in cycles: the latencies, and for how long each other one was seen open.
/// `margin` decides those at the edge of the recorded time.
fn population(spans: &Spans, margin: isize) -> (Vec<u64>, Vec<u64>) {
    let [begins, ends] = spans.sights.each_ref().map(|sight| recorded(sight, margin));
    let (mut latencies, mut cut) = (Vec::new(), Vec::new());
    for life in &spans.lives.spans {
        let begin = cycle(life.begin_ps);
        let around =
            |stretches: &[Range<usize>]| stretches.iter().find(|it| it.contains(&begin)).cloned();
        let Some(Range { end: last, .. }) = around(&begins).and(around(&ends)) else {
            continue;
        };
        match life.end_ps.map(cycle).filter(|&end| end < last) {
            Some(end) => latencies.extend((!life.is_cancelled).then_some((end - begin) as u64)),
            None => cut.push((last - begin) as u64),
        }
    }
    (latencies, cut)
}

/// The value at a rank given in thousandths, with the open spans that have outlasted `limit`.
fn percentile((latencies, cut): &(Vec<u64>, Vec<u64>), rank: usize, limit: u64) -> Option<u64> {
    let outlasted = cut.iter().filter(|&&cycles| cycles >= limit);
    let mut all = Vec::from_iter(latencies.iter().chain(outlasted).copied());
    all.sort_unstable();
    all.get((rank * all.len()).div_ceil(1000).checked_sub(1)?)
        .copied()
}

pub fn of_spans(spans: &Spans, is_whole: bool) -> Vec<Requirement> {
    let margin = if is_whole { 0 } else { MARGIN_CYCLES as isize };
    let populations = [0, -margin, margin].map(|margin| population(spans, margin));
    // Stamps from another clock may be off by six cycles.
    let offsets: &[i64] = if spans.shape.is_exact() {
        &[0, 1, 2000]
    } else {
        &[-20, 20]
    };
    let is_ambiguous = spans.shape.is_nested && !spans.shape.is_exact();
    let is_seen = |sight: &Vec<Sight>| {
        is_unbroken(sight) && sight[FIRST_WORK_CYCLE as usize] == Sight::Observed
    };
    let is_knowable = spans.sights.iter().all(is_seen) && !is_ambiguous;
    let mut requirements = Vec::new();
    for (measure, rank) in [("p50", 500), ("p90", 900), ("p99", 990), ("max", 1000)] {
        let values = [u64::MAX, 0].map(|limit| percentile(&populations[0], rank, limit));
        for (value, offset) in values
            .into_iter()
            .flatten()
            .flat_map(|v| offsets.iter().map(move |o| (v, o)))
        {
            let limit = value.saturating_add_signed(*offset).max(1);
            let blur = if spans.shape.is_exact() { 0 } else { 8 };
            let limits = [limit.saturating_sub(blur), limit + blur];
            let outcomes = populations.iter().flat_map(|population| {
                limits.map(|limit| percentile(population, rank, limit).map(|it| it < limit))
            });
            // One that a span at the very edge of the recording would turn has no one right answer.
            if let [Some(holds), rest @ ..] = &Vec::from_iter(outcomes)[..]
                && rest.iter().all(|other| *other == Some(*holds))
            {
                requirements.push(Requirement {
                    text: format!("{measure}({}) < {}ns", spans.shape.name, limit * CYCLE_NS),
                    holds: *holds,
                    is_knowable,
                });
            }
        }
    }
    requirements
}

pub fn of_figures(figures: &Figures) -> Vec<Requirement> {
    let mut requirements = Vec::new();
    let mut require = |text: String, holds, source| {
        let is_knowable = is_unbroken(&figures.sight(source));
        requirements.push(Requirement {
            text,
            holds,
            is_knowable,
        });
    };
    let signals = figures.signals;
    let recorded = |source| {
        let sight = figures.sight(source).into_iter().enumerate();
        Vec::from_iter(
            sight
                .filter(|&(_, it)| it != Sight::Unrecorded)
                .map(|(cycle, _)| cycle),
        )
    };

    // A tick in the very cycle in which the recording ends or begins may be in the trace.
    let (tick, cycles, kept) = (figures.name("tick"), recorded("tick"), figures.kept("tick"));
    let is_missing = |&&cycle: &&usize| signals.tick[cycle] && !kept.contains(&cycle);
    let count = kept.len() + cycles.iter().filter(is_missing).count();
    for limit in [kept.len() / 2, kept.len(), count, count + 1] {
        require(format!("count({tick}) >= {limit}"), count >= limit, "tick");
        require(format!("count({tick}) == {limit}"), count == limit, "tick");
    }

    let (total, counted_cycles) = figures.counted();
    let rates = [
        ("tick", per_second(count as f64, cycles.len() as f64)),
        ("bytes", per_second(total, counted_cycles)),
    ];
    for (source, rate) in rates {
        for factor in [0.5, 0.99, 1.01] {
            let text = format!("rate({}) > {:.0}", figures.name(source), rate * factor);
            require(text, factor < 1.0, source);
        }
    }

    // In each stretch that was recorded, a state counts from when it is first known.
    let (mut values, mut counts) = (Vec::new(), false);
    let cycles = figures.sight("phase").into_iter().zip(figures.known());
    for ((sight, is_known), &value) in cycles.zip(&signals.phase) {
        counts = is_known || sight == Sight::Lost || counts && sight == Sight::Observed;
        values.extend(counts.then_some(usize::from(value)));
    }
    for (value, label) in LABELS.into_iter().enumerate() {
        let share = values.iter().filter(|&&it| it == value).count() as f64 / values.len() as f64;
        for offset in [-0.005, 0.005, 0.3] {
            let limit = (share + offset).clamp(0.001, 0.999);
            let text = format!("share({} == {label}) < {limit:.4}", figures.name("phase"));
            require(text, share < limit, "phase");
        }
    }
    requirements
}
