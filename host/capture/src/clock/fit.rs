//! Where a device's clock stands against the host's.
//!
//! A packet's *lag* is its arrival less its time by the device. A link only ever adds to that, so the
//! true offset is the lower envelope of the lags:
//!
//! 1. The edge of their convex hull that lies under the middle one gives the mean drift. A delay
//!    that sets in and stays would tilt it, so it must be a slope that parts of the run have too.
//! 2. A lag is kept only if no other one, with [`WANDER`] for the time between them, is lower.
//!
//! So a backlog or a wait counts for nothing, and a crystal is followed as its temperature changes.

use crate::amount::{MILLISECOND, Moment, SECOND};

/// How far a crystal's frequency may stray from its own mean.
const WANDER: f64 = 25e-6;

/// No crystal is further from its declared frequency.
pub const TOLERANCE: f64 = 1e-3;

/// A drift is believed after so long, or after the longer time if no crystal could have it.
const LEAST_SPAN_NS: [i64; 2] = [SECOND, 10 * SECOND];

/// A drift is checked against so many parts of the run.
const PARTS: usize = 16;

/// The host's clock tells no finer than this when bytes came.
const RESOLUTION_NS: f64 = 1e5;

/// Of the packets that arrive within one period, only the promptest is kept. The period doubles
/// whenever there are [`SAMPLES`].
const FIRST_PERIOD_NS: i64 = 50 * MILLISECOND;
const SAMPLES: usize = 2048;

#[derive(Clone, Copy, Debug)]
struct Sample {
    /// By the device.
    time: i64,
    lag: i64,
}

#[derive(Debug)]
pub struct Fit {
    /// In the order of their arrival.
    samples: Vec<Sample>,
    period_ns: i64,
    /// That of the last solution.
    drift: f64,
}

/// A fit as it stands.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    /// The lag that each nanosecond of the device's adds. It is 0 until the arrivals show otherwise.
    pub drift: f64,
    /// Times by the device, in order, each with the lag of a packet that the link did not hold up.
    pub knots: Vec<(i64, i64)>,
}

impl Default for Fit {
    fn default() -> Self {
        Self {
            samples: Vec::new(),
            period_ns: FIRST_PERIOD_NS,
            drift: 0.0,
        }
    }
}

impl Sample {
    fn arrival(self) -> Moment {
        self.time.saturating_add(self.lag)
    }

    /// How far it lies above the line of this `drift` through `other`.
    #[inline]
    fn above(self, other: Self, drift: f64) -> f64 {
        self.lag.saturating_sub(other.lag) as f64
            - drift * self.time.saturating_sub(other.time) as f64
    }
}

impl Fit {
    #[inline]
    pub fn add(&mut self, time: i64, arrival: Moment) {
        let lag = arrival.saturating_sub(time);
        self.keep(Sample { time, lag });
        if self.samples.len() == SAMPLES {
            self.period_ns *= 2;
            std::mem::take(&mut self.samples)
                .into_iter()
                .for_each(|it| self.keep(it));
        }
    }

    #[inline]
    fn keep(&mut self, sample: Sample) {
        let (period_ns, drift) = (self.period_ns, self.drift);
        let shares_period =
            |it: &&mut Sample| it.arrival() / period_ns == sample.arrival() / period_ns;
        match self.samples.last_mut().filter(shares_period) {
            Some(last) if sample.above(*last, drift) < 0.0 => *last = sample,
            Some(_) => {}
            None => self.samples.push(sample),
        }
    }

    pub fn solve(&mut self) -> Solution {
        let mut samples = self.samples.clone();
        samples.sort_by_key(|it| (it.time, it.lag));
        samples.dedup_by_key(|it| it.time);
        self.drift = drift(&samples).unwrap_or(0.0);
        let mut kept: Vec<Sample> = Vec::new();
        for sample in samples {
            while kept
                .pop_if(|last| last.above(sample, self.drift - WANDER) > 0.0)
                .is_some()
            {}
            if (kept.last()).is_none_or(|last| sample.above(*last, self.drift + WANDER) <= 0.0) {
                kept.push(sample);
            }
        }
        Solution {
            drift: self.drift,
            knots: kept.iter().map(|it| (it.time, it.lag)).collect(),
        }
    }
}

impl Solution {
    /// The offset at a time by the device.
    pub fn lag_at(&self, time: i64) -> Option<i64> {
        let next = self.knots.partition_point(|knot| knot.0 <= time);
        let (since, lag) = *self.knots.get(next.saturating_sub(1))?;
        let drift = match self.knots.get(next).filter(|_| next > 0) {
            Some(end) => (end.1 - lag) as f64 / (end.0 - since) as f64,
            None => self.drift,
        };
        Some(lag.saturating_add((drift * time.saturating_sub(since) as f64) as i64))
    }
}

/// The mean drift of some samples in the order of their times, if it stands out from their jitter.
fn drift(samples: &[Sample]) -> Option<f64> {
    let slope =
        |a: Sample, b: Sample| b.lag.saturating_sub(a.lag) as f64 / b.time.abs_diff(a.time) as f64;
    let mut hull: Vec<Sample> = Vec::new();
    for &sample in samples {
        while let [.., a, b] = hull[..]
            && slope(a, b) >= slope(a, sample)
        {
            hull.pop();
        }
        hull.push(sample);
    }
    let (first, last) = (
        *samples.first().filter(|_| samples.len() >= 8)?,
        *samples.last()?,
    );
    let middle = samples[samples.len() / 2].time;
    let &[start, end] = hull.array_windows().find(|[_, end]| end.time >= middle)?;
    let drift = slope(start, end);
    let miss = |it: &Sample| it.above(start, drift);
    let promptest = |part: &[Sample]| {
        part.iter()
            .copied()
            .min_by(|a, b| miss(a).total_cmp(&miss(b)))
    };
    let of_parts = |count| {
        samples
            .chunks(samples.len().div_ceil(count))
            .filter_map(promptest)
    };
    let sorted = |mut numbers: Vec<f64>| {
        numbers.sort_by(f64::total_cmp);
        numbers
    };
    let gained = drift.abs() * last.time.abs_diff(first.time) as f64;
    let span = last.arrival().saturating_sub(first.arrival());
    if drift.abs() > TOLERANCE {
        // A simulation has no steady pace, and a backlog's ends once that has drained.
        let latest = samples.partition_point(|it| it.arrival() < last.arrival() - SECOND);
        let parts = of_parts(PARTS).chain(promptest(&samples[latest..]));
        let worst = parts.map(|it| miss(&it)).fold(0.0, f64::max);
        let is_steady = span >= LEAST_SPAN_NS[1] && gained.min(span as f64) > 20.0 * worst;
        return (is_steady && drift > -1.0).then_some(drift);
    }
    let misses = sorted(of_parts(4).map(|it| miss(&it)).collect());
    let parts = Vec::from_iter(of_parts(PARTS));
    let slopes = sorted(parts.array_windows().map(|&[a, b]| slope(a, b)).collect());
    let quarter = slopes.len() / 4;
    let [low, high] = [quarter, slopes.len() - 1 - quarter].map(|it| slopes[it]);
    let is_clear = gained > 2.0 * misses[misses.len() - 2] + RESOLUTION_NS
        || parts.len() == PARTS && high - low < low.abs().min(high.abs());
    (span >= LEAST_SPAN_NS[0] && is_clear)
        .then(|| drift.clamp(low, high).clamp(-TOLERANCE, TOLERANCE))
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Moment = 1_800_000_000 * SECOND;

    /// The worst error of the dates of packets that leave at these true times, each so much late.
    fn worst_error_ns(
        leaves: impl Iterator<Item = i64> + Clone,
        device_time: impl Fn(i64) -> i64,
        mut delay: impl FnMut(i64) -> i64,
    ) -> i64 {
        let (mut fit, mut arrival) = (Fit::default(), 0);
        for (index, time) in leaves.clone().enumerate() {
            arrival = arrival.max(START + time + delay(time));
            fit.add(device_time(time), arrival);
            if index % 1000 == 0 {
                fit.solve();
            }
        }
        let solution = fit.solve();
        let date = |time| time + solution.lag_at(time).unwrap();
        leaves
            .map(|time| (date(device_time(time)) - START - time).abs())
            .max()
            .unwrap()
    }

    fn every(step_ms: i64, seconds: i64) -> impl Iterator<Item = i64> + Clone {
        (0..seconds * 1000 / step_ms).map(move |index| index * step_ms * MILLISECOND)
    }

    #[test]
    fn neither_drift_nor_jitter_shifts_a_date() {
        for (seed, ppm) in (0..20).zip([400, -400, 30, 0].into_iter().cycle()) {
            let mut random = fastrand::Rng::with_seed(seed);
            let device_time = |time| time + time / 1_000_000 * ppm;
            let error = worst_error_ns(every(10, 60), device_time, |_| {
                random.i64(0..16 * MILLISECOND)
            });
            assert!(error < MILLISECOND / 2, "{ppm} ppm: {error} ns");
        }
    }

    #[test]
    fn neither_a_backlog_nor_a_full_buffer_shifts_a_date() {
        let delay = |time| match time / SECOND {
            ..60 => 60 * SECOND - time,
            1000..2200 => 300 * MILLISECOND,
            _ => 0,
        };
        let error = worst_error_ns(every(100, 3600), |time| time + time / 10_000, delay);
        assert!(error < MILLISECOND / 10, "{error} ns");
    }

    #[test]
    fn nor_does_a_backlog_that_drains_slowly_or_a_delay_that_stays() {
        let draining = |time: i64| (60 * SECOND - time / 2).max(0);
        for seconds in [130, 160] {
            let error = worst_error_ns(every(100, seconds), |time| time, draining);
            assert!(error < MILLISECOND, "{seconds} s: {error} ns");
        }
        for delayed in [0..2160, 1440..3600, 400..3600] {
            let delay = |time| 300 * MILLISECOND * i64::from(delayed.contains(&(time / SECOND)));
            let error = worst_error_ns(every(1000, 3600), |time| time + time / 10_000, delay);
            assert!(error < MILLISECOND, "{delayed:?}: {error} ns");
        }
    }

    #[test]
    fn a_crystal_is_followed_through_a_week_of_days_and_nights() {
        let (mut random, day) = (fastrand::Rng::with_seed(1), (86_400 * SECOND) as f64);
        let turn = std::f64::consts::TAU / day;
        // 80 ppm fast, and 10 ppm more or less as the room warms and cools.
        let device_time =
            |time: i64| time + time / 12_500 + (1e-5 / turn * (turn * time as f64).sin()) as i64;
        let delay = |_| random.i64(0..16 * MILLISECOND);
        let error = worst_error_ns(every(1000, 7 * 86_400), device_time, delay);
        assert!(error < 3 * MILLISECOND, "{error} ns");
    }

    #[test]
    fn only_a_steady_pace_is_taken_for_a_wrong_frequency() {
        let drift = |device_time: fn(i64) -> i64, seconds| {
            let mut fit = Fit::default();
            every(100, seconds).for_each(|time| fit.add(device_time(time), START + time));
            fit.solve().drift
        };
        assert_eq!(drift(|time| 2 * time, 12), -0.5);
        assert_eq!(drift(|time| 2 * time, 5), 0.0);
        assert_eq!(drift(|time| time / SECOND * time / 100, 30), 0.0);
    }
}
