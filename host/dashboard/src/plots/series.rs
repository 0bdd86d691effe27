//! A value over time, in bounded memory, with no peak averaged away.

use std::ops::RangeInclusive;

/// A stretch of time, in nanoseconds.
pub type Window = RangeInclusive<i64>;

/// A series is thinned when it has this many bins more than after the last time.
const SLACK: usize = 4096;

/// Thinning leaves bins as wide as this share of their age: under a dot on any terminal.
const AGE_SHARE: u64 = 1024;

/// What a value did during some time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    pub begin: i64,
    pub end: i64,
    pub least: f64,
    pub most: f64,
    pub last: f64,
    /// When the samples came that had the least and the most.
    pub least_at: i64,
    pub most_at: i64,
    /// The bits of the last value if that is an integer of up to 64, and a hash of a wider one or a text.
    pub exact: u64,
    /// The integral over the time that was covered, and that time.
    area: f64,
    covered_ns: f64,
    /// For a state, a bit for each of its lanes that it was in, and the last of those.
    pub lanes: u16,
    pub last_lane: u8,
    /// Whether it had more than one `exact` value, or has a gap in it.
    pub is_mixed: bool,
}

/// A sample that holds for a while.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub time: i64,
    pub value: f64,
    /// As [`Bin::exact`].
    pub exact: u64,
    pub lane: Option<u8>,
}

impl Level {
    #[inline(always)]
    pub fn over(self, time: Window) -> Bin {
        Bin {
            least_at: self.time,
            most_at: self.time,
            exact: self.exact,
            lanes: self.lane.map_or(0, |lane| 1 << lane),
            last_lane: self.lane.unwrap_or(0),
            ..Bin::new(time, self.value)
        }
    }
}

impl Bin {
    #[inline(always)]
    pub fn new(time: Window, value: f64) -> Self {
        let covered_ns = time.end().saturating_sub(*time.start()).max(1) as f64;
        Self {
            begin: *time.start(),
            end: *time.end(),
            least: value,
            most: value,
            last: value,
            least_at: *time.end(),
            most_at: *time.end(),
            exact: 0,
            area: value * covered_ns,
            covered_ns,
            lanes: 0,
            last_lane: 0,
            is_mixed: false,
        }
    }

    /// The same, of a value that ranged further.
    pub fn ranging(self, least: f64, most: f64) -> Self {
        Self {
            least,
            most,
            ..self
        }
    }

    pub fn mean(&self) -> f64 {
        self.area / self.covered_ns
    }

    /// Whether `later` goes on from it with the same value.
    #[inline(always)]
    pub fn runs_into(&self, later: &Self) -> bool {
        self.exact == later.exact && self.end >= later.begin
    }

    #[inline(always)]
    fn absorb(&mut self, later: &Self) {
        self.is_mixed |= later.is_mixed || !self.runs_into(later);
        self.end = self.end.max(later.end);
        if later.least < self.least {
            (self.least, self.least_at) = (later.least, later.least_at);
        }
        if later.most > self.most {
            (self.most, self.most_at) = (later.most, later.most_at);
        }
        (self.last, self.exact, self.last_lane) = (later.last, later.exact, later.last_lane);
        self.area += later.area;
        self.covered_ns += later.covered_ns;
        self.lanes |= later.lanes;
    }
}

/// Bins in the order of time. Between them nothing is known.
#[derive(Clone, Debug)]
pub struct Series {
    bins: Vec<Bin>,
    grain_ns: u64,
    thinned_to: usize,
    peak: Option<(f64, i64)>,
}

impl Series {
    /// One that does not tell apart what lies within `grain_ns`.
    pub fn new(grain_ns: u64) -> Self {
        Self {
            bins: Vec::new(),
            grain_ns,
            thinned_to: 0,
            peak: None,
        }
    }

    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }

    /// The most that it has had, and when.
    pub fn peak(&self) -> Option<(f64, i64)> {
        self.peak
    }

    /// Adds a bin that may lie before others, and joins it with those that it overlaps.
    pub fn insert(&mut self, mut bin: Bin) {
        let first = self.bins.partition_point(|it| it.end < bin.begin);
        let after = self.bins.partition_point(|it| it.begin <= bin.end);
        if first == self.bins.len() {
            return self.push(bin);
        }
        for other in self.bins.drain(first..after.max(first)) {
            bin.begin = bin.begin.min(other.begin);
            bin.absorb(&other);
        }
        self.bins.insert(first, bin);
        self.thin_if_due();
    }

    /// Adds a bin. One that steps back in time is put at the end.
    #[inline(always)]
    pub fn push(&mut self, mut bin: Bin) {
        if self.peak.is_none_or(|(most, _)| bin.most > most) {
            self.peak = Some((bin.most, bin.most_at));
        }
        if let Some(last) = self.bins.last_mut() {
            (bin.begin, bin.end) = (bin.begin.max(last.end), bin.end.max(last.end));
            if bin.end.abs_diff(last.begin) <= self.grain_ns {
                return last.absorb(&bin);
            }
        }
        self.bins.push(bin);
        self.thin_if_due();
    }

    #[inline]
    fn thin_if_due(&mut self) {
        if self.bins.len() > self.thinned_to + SLACK {
            self.thin(self.bins[self.bins.len() - 1].end);
        }
    }

    #[cold]
    fn thin(&mut self, now: i64) {
        self.bins.dedup_by(|later, earlier| {
            let is_fine = later.end.abs_diff(earlier.begin) <= now.abs_diff(later.end) / AGE_SHARE;
            is_fine.then(|| earlier.absorb(later)).is_some()
        });
        self.thinned_to = self.bins.len();
    }

    /// The bins that touch `window`.
    pub fn within(&self, window: &Window) -> &[Bin] {
        let rest = &self.bins[self.bins.partition_point(|bin| bin.end < *window.start())..];
        &rest[..rest.partition_point(|bin| bin.begin <= *window.end())]
    }
}

pub fn width(window: &Window) -> u64 {
    window.end().abs_diff(*window.start())
}

/// Which of `count` equal parts of `window` is nearest to `time`.
pub fn column(window: &Window, count: usize, time: i64) -> usize {
    let offset = i128::from(time) - i128::from(*window.start());
    let column = offset.max(0) * count as i128 / i128::from(width(window).max(1));
    column.min(count.saturating_sub(1) as i128) as usize
}

/// What the `bins` say of each of `count` equal parts of `window`.
pub fn columns(bins: &[Bin], window: &Window, count: usize) -> Vec<Option<Bin>> {
    let mut columns: Vec<Option<Bin>> = vec![None; count];
    let touches = |bin: &&Bin| bin.end >= *window.start() && bin.begin <= *window.end();
    for bin in bins.iter().filter(touches).filter(|_| count > 0) {
        let parts = column(window, count, bin.begin)..=column(window, count, bin.end);
        for part in &mut columns[parts] {
            match part {
                Some(part) => part.absorb(bin),
                None => *part = Some(*bin),
            }
        }
    }
    columns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_of_samples_stays_small_and_keeps_its_one_spike() {
        const STEP: i64 = 100_000_000;
        let (mut series, samples) = (Series::new(1000), 864_000);
        for index in 0..samples {
            let value = if index == samples / 4 + 7 { 99.0 } else { 1.0 };
            series.push(Bin::new(index * STEP..=(index + 1) * STEP, value));
        }
        assert!(series.bins().len() < 20_000, "{}", series.bins().len());
        let columns = columns(series.bins(), &(0..=samples * STEP), 10);
        let peaks: Vec<_> = columns.iter().map(|bin| bin.unwrap().most).collect();
        assert_eq!(peaks, [1., 1., 99., 1., 1., 1., 1., 1., 1., 1.]);
        let spike = columns[2].map(|bin| (bin.most, bin.most_at));
        assert_eq!(
            [spike, series.peak()],
            [Some((99., (samples / 4 + 8) * STEP)); 2]
        );
        let latest = series.within(&((samples - 100) * STEP + 1..=i64::MAX));
        assert_eq!(latest.len(), 100);
    }

    #[test]
    fn a_lagging_streams_loss_is_marked_at_its_own_time() {
        let mut series = Series::new(1);
        for time in [50..=60, 10..=20, 30..=35, 33..=55] {
            series.insert(Bin::new(time, 1.0));
        }
        let times: Vec<_> = series.bins().iter().map(|it| it.begin..=it.end).collect();
        assert_eq!(times, [10..=20, 30..=60]);
    }

    #[test]
    fn the_time_between_bins_stays_unknown() {
        let mut series = Series::new(1);
        series.push(Bin::new(0..=15, 1.0));
        series.push(Bin::new(35..=40, 2.0));
        let columns = columns(series.bins(), &(0..=50), 5);
        let means: Vec<_> = columns.iter().map(|bin| bin.map(|b| b.mean())).collect();
        assert_eq!(means, [Some(1.), Some(1.), None, Some(2.), Some(2.)]);
    }
}
