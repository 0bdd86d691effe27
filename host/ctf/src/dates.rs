//! When each count of a clock was, by the calendar.

use std::sync::Arc;

/// A count of a clock, and its date in nanoseconds since the epoch.
pub type Knot = (u64, i64);

/// The dates of a clock that drifts: straight lines between some known counts. Before the first of
/// those and after the last, the clock runs at its declared frequency. Clones share the knots.
///
/// ```
/// let dates = hwtrace_ctf::Dates::new(1000, [(0, 0), (1000, 1_001_000_000)]).unwrap();
/// assert_eq!(dates.date_of(500), 500_500_000);
/// assert_eq!(dates.date_of(1001), 1_002_000_000);
/// assert_eq!(dates.cycle_near(500_500_000), 500);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dates {
    frequency_hz: u64,
    knots: Arc<[Knot]>,
    synced: Arc<[(u64, u64)]>,
    slowest_hz: u64,
}

/// The part of some [`Dates`] that lies between two knots, or beyond the first or the last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    through: Knot,
    /// So many nanoseconds pass in so many cycles.
    slope: (f64, f64),
    /// The first count that lies on the next line.
    pub until: u64,
}

impl Dates {
    /// `None` if there is no knot. One that is no later than a knot with a lower count is left out.
    pub fn new(frequency_hz: u64, knots: impl IntoIterator<Item = Knot>) -> Option<Self> {
        let mut knots = Vec::from_iter(knots);
        knots.sort_unstable();
        knots.dedup_by(|next, last| next.0 == last.0 || next.1 <= last.1);
        (!knots.is_empty()).then(|| Self {
            frequency_hz: frequency_hz.max(1),
            knots: knots.into(),
            synced: Arc::default(),
            slowest_hz: frequency_hz.max(1),
        })
    }

    /// Those of a clock that keeps its frequency exactly.
    pub fn steady(frequency_hz: u64, through: Knot) -> Self {
        Self {
            frequency_hz: frequency_hz.max(1),
            knots: [through].into(),
            synced: Arc::default(),
            slowest_hz: frequency_hz.max(1),
        }
    }

    /// The same, known to agree with other devices' from the first count of each pair to the second,
    /// by way of a clock of `leader_hz`.
    #[must_use]
    pub fn synced_in(self, mut periods: Vec<(u64, u64)>, leader_hz: Option<u64>) -> Self {
        periods.retain(|(first, last)| first < last);
        periods.sort_unstable();
        periods.dedup_by(|next, last| {
            let overlaps = next.0 <= last.1;
            if overlaps {
                last.1 = last.1.max(next.1);
            }
            overlaps
        });
        Self {
            synced: periods.into(),
            slowest_hz: leader_hz.unwrap_or(u64::MAX).clamp(1, self.frequency_hz),
            ..self
        }
    }

    /// The lower of its own frequency and its leader's. It agrees with others to some cycles of this.
    pub fn slowest_hz(&self) -> u64 {
        self.slowest_hz
    }

    /// Whether a date lies in a period in which it is [synced](Self::synced_in).
    pub fn is_synced_at(&self, date: i64) -> bool {
        let covers = |cycle| !self.synced_near((cycle, cycle)).is_empty();
        !self.synced.is_empty() && u64::try_from(self.cycle_near(date)).is_ok_and(covers)
    }

    /// The periods that touch the counts from `first` to `last`.
    pub(crate) fn synced_near(&self, (first, last): (u64, u64)) -> &[(u64, u64)] {
        let later = &self.synced[self.synced.partition_point(|it| it.1 < first)..];
        &later[..later.partition_point(|it| it.0 <= last)]
    }

    /// The declared one.
    pub fn frequency_hz(&self) -> u64 {
        self.frequency_hz
    }

    /// In order; at least one.
    pub fn knots(&self) -> &[Knot] {
        &self.knots
    }

    /// Rounded down to a nanosecond.
    #[inline]
    pub fn date_of(&self, cycle: u64) -> i64 {
        self.line_at(cycle).date_of(cycle)
    }

    /// The count whose date is nearest. It is negative before the clock began.
    #[inline]
    pub fn cycle_near(&self, date: i64) -> i128 {
        let line = self.line(self.knots.partition_point(|knot| knot.1 <= date));
        let ((cycle, since), (nanoseconds, cycles)) = (line.through, line.slope);
        // Dates are rounded down, so on average they lie half a nanosecond early.
        let elapsed = date.saturating_sub(since) as f64 + 0.499;
        i128::from(cycle) + i128::from((elapsed * cycles / nanoseconds).round() as i64)
    }

    #[inline]
    pub(crate) fn line_at(&self, cycle: u64) -> Line {
        self.line(self.knots.partition_point(|knot| knot.0 <= cycle))
    }

    /// The one that ends at the knot with this index.
    #[inline]
    fn line(&self, next: usize) -> Line {
        let through = self.knots[next.saturating_sub(1)];
        let end = self.knots.get(next);
        let between = |end: &Knot| (end.1.abs_diff(through.1) as f64, (end.0 - through.0) as f64);
        Line {
            through,
            slope: (end.filter(|_| next > 0)).map_or((1e9, self.frequency_hz as f64), between),
            until: end.map_or(u64::MAX, |end| end.0),
        }
    }
}

/// The points that decide what lies from the count `first` to `last`, and the next ones up to `least`.
pub(crate) fn around<T: Copy>(
    points: &[(u64, T)],
    (first, last): (u64, u64),
    least: usize,
) -> Vec<(u64, T)> {
    let later = &points[points.partition_point(|it| it.0 <= first).saturating_sub(1)..];
    let count = later.partition_point(|it| it.0 < last) + 1;
    later.iter().take(count.max(least)).copied().collect()
}

impl Line {
    #[inline(always)]
    pub fn date_of(self, cycle: u64) -> i64 {
        let ((since, date), (nanoseconds, cycles)) = (self.through, self.slope);
        let steps = cycle.abs_diff(since);
        if nanoseconds == cycles {
            return match cycle < since {
                true => date.saturating_sub_unsigned(steps),
                false => date.saturating_add_unsigned(steps),
            };
        }
        let elapsed = steps as f64 * nanoseconds / cycles;
        match cycle < since {
            true => date.saturating_sub(elapsed.ceil() as i64),
            false => date.saturating_add(elapsed as i64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_date_leads_back_to_its_count() {
        const NOW: i64 = 1_800_000_000_000_000_000;
        for hz in [32_768, 48_000_000, 156_250_000, 400_000_000] {
            let knots = [
                (hz, NOW),
                (61 * hz, NOW + 60_024_000_001),
                (99 * hz, NOW + 98_e9 as i64),
            ];
            let dates = Dates::new(hz, knots).unwrap();
            let near_knots = knots.iter().flat_map(|knot| knot.0 - 999..knot.0 + 999);
            for cycle in near_knots {
                assert_eq!(dates.cycle_near(dates.date_of(cycle)), cycle.into(), "{hz}");
                assert!(dates.date_of(cycle) < dates.date_of(cycle + 1));
            }
        }
    }

    #[test]
    fn a_knot_that_would_turn_time_back_is_left_out() {
        let dates = Dates::new(1, [(3, 30), (2, 5), (1, 10), (1, 11)]).unwrap();
        assert_eq!(dates.knots(), [(1, 10), (3, 30)]);
    }
}
