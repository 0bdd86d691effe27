//! Makes one clock's dates follow other clocks', by the pulses that both have counted.

use super::sidecar::SyncRecord;
use crate::{Dates, Knot};

/// The counts that the follower and a leader had at one instant.
pub(super) type Pair = (u64, u64);

/// Pulses in so close a row that neither crystal wanders between them.
pub(super) struct Train<'a> {
    leader: &'a Dates,
    /// In order; at least one.
    pairs: Vec<Pair>,
    /// Where it begins and ends, on the line through those: no later than the first, no earlier than the last.
    pub ends: [Pair; 2],
}

impl<'a> Train<'a> {
    /// Those that some `pairs` fall into, if the follower runs at `hz`.
    pub fn all(leader: &'a Dates, mut pairs: Vec<Pair>, hz: u64) -> Vec<Self> {
        pairs.sort_unstable();
        pairs.dedup_by(|next, last| next.0 == last.0 || next.1 <= last.1);
        let reach = hz.saturating_mul(SyncRecord::REACH_SECONDS);
        let train = |pairs: &[Pair]| Self {
            leader,
            ends: [
                beyond(pairs.iter().copied(), reach).unwrap_or(pairs[0]),
                beyond(pairs.iter().copied().rev(), reach).unwrap_or(pairs[pairs.len() - 1]),
            ],
            pairs: pairs.to_vec(),
        };
        (pairs.chunk_by(|a, b| b.0 - a.0 <= reach).map(train)).collect()
    }

    fn last(&self) -> Pair {
        self.pairs[self.pairs.len() - 1]
    }

    fn knot(&self, (here, there): Pair) -> Knot {
        (here, self.leader.date_of(there))
    }

    /// One at each pair, and one wherever the leader's dates bend.
    fn knots(&self) -> Vec<Knot> {
        let pairs = [&self.ends[..1], &self.pairs, &self.ends[1..]].concat();
        let mut knots = Vec::from_iter(pairs.iter().map(|&pair| self.knot(pair)));
        let bends = self.leader.knots();
        for [before, after] in pairs.array_windows() {
            let later = &bends[bends.partition_point(|bend| bend.0 <= before.1)..];
            for &(there, date) in later.iter().take_while(|bend| bend.0 < after.1) {
                let share = (there - before.1) as f64 / (after.1 - before.1) as f64;
                let steps = (share * (after.0 - before.0) as f64).round() as u64;
                knots.push((before.0.saturating_add(steps), date));
            }
        }
        knots
    }

    /// Shortens it past its last pair, so that it ends before a `limit`, by count and by date.
    fn end_before(&mut self, limit: Knot) {
        let (last, out) = (self.last(), self.ends[1]);
        let (since, until) = (self.knot(last), self.knot(out));
        let by_count = limit.0.saturating_sub(since.0) as f64 / (until.0 - since.0) as f64;
        let by_date = limit.1.saturating_sub(since.1) as f64 / until.1.abs_diff(since.1) as f64;
        // What is left of the way takes up the difference between two leaders' dates.
        let share = (0.99 * by_count.min(by_date)).clamp(0.0, 1.0);
        let shorten =
            |from: u64, to: u64| from.saturating_add((share * (to - from) as f64).round() as u64);
        self.ends[1] = (shorten(last.0, out.0), shorten(last.1, out.1));
    }
}

/// Extends a row of pairs past its first, along the line to the last that is within `reach`. Each count
/// may be a cycle off, and half that distance further on this has grown to two. No count goes below 0.
fn beyond(mut pairs: impl Iterator<Item = Pair>, reach: u64) -> Option<Pair> {
    let end = pairs.next()?;
    let base = pairs
        .take_while(|it| it.0.abs_diff(end.0) <= reach)
        .last()?;
    let counts = [(end.0, base.0), (end.1, base.1)];
    let room = |(end, base): (u64, u64)| match base.checked_sub(end) {
        Some(length) => end as f64 / length as f64,
        None => f64::INFINITY,
    };
    let share = counts.map(room).into_iter().fold(0.5, f64::min);
    let [here, there] = counts.map(|(end, base)| {
        let steps = (share * end.abs_diff(base) as f64).round() as u64;
        match base < end {
            true => end.saturating_add(steps),
            false => end.saturating_sub(steps),
        }
    });
    Some((here, there))
}

/// Sorts trains, and has them give up the ends by which they overlap, as when the leader was reset.
pub(super) fn part<T>(trains: &mut [(T, Train)]) {
    trains.sort_by_key(|(_, train)| train.pairs[0]);
    for next in 1..trains.len() {
        let (earlier, later) = trains.split_at_mut(next);
        let (earlier, later) = (&mut earlier[next - 1].1, &mut later[0].1);
        let last = earlier.knot(earlier.last());
        let begin = later.knot(later.ends[0]);
        if begin.0 <= last.0 || begin.1 <= last.1 {
            later.ends[0] = later.pairs[0];
        }
        earlier.end_before(later.knot(later.ends[0]));
    }
}

/// The dates of a clock that has these `trains`, in order and [apart](part). Away from them it goes by
/// its `own` dates, moved by as much as the nearest trains have moved them.
pub(super) fn follow<'a>(own: &Dates, trains: impl Iterator<Item = &'a Train<'a>>) -> Dates {
    let (mut knots, mut ends) = (Vec::new(), Vec::new());
    for train in trains {
        knots.extend(train.knots());
        ends.extend(train.ends.map(|pair| train.knot(pair)));
    }
    let own_ns = |from: u64, to: u64| own.date_of(to).saturating_sub(own.date_of(from));
    for &(cycle, _) in own.knots() {
        let next = ends.partition_point(|end| end.0 < cycle);
        let is_in_train = next % 2 == 1;
        let date = match (ends[..next].last(), ends.get(next)) {
            _ if is_in_train => continue,
            (Some(since), Some(until)) => {
                let share = own_ns(since.0, cycle) as f64 / own_ns(since.0, until.0) as f64;
                (since.1).saturating_add((share * until.1.abs_diff(since.1) as f64) as i64)
            }
            (Some(end), None) | (None, Some(end)) => end.1.saturating_add(own_ns(end.0, cycle)),
            (None, None) => own.date_of(cycle),
        };
        knots.push((cycle, date));
    }
    Dates::new(own.frequency_hz(), knots).unwrap_or_else(|| own.clone())
}
