//! The dates of each run's clocks, put together from the sidecars of all its pieces.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::sidecar::Sidecar;
use crate::{Dates, Knot, Metadata};

/// A synced clock follows the other for so long before their first common event, and after their
/// last. Further away, its own dates are the better ones.
const SYNC_REACH_SECONDS: u64 = 10;

/// A run, and the name of one of its clocks.
type ClockId = (String, String);

#[derive(Default)]
struct Records {
    frequency_hz: u64,
    measured_hz: u64,
    knots: Vec<Knot>,
    synced_to: BTreeMap<ClockId, Vec<(u64, u64)>>,
    synced: BTreeSet<(u64, u64)>,
}

#[derive(Debug, Default)]
pub(super) struct Calendar(HashMap<ClockId, Dates>);

impl Records {
    /// Each piece has the dates that were known as it was written, and a later one may know earlier
    /// ones. Its knots are left out until time no longer runs at under half of its pace.
    fn own_dates(&self) -> Option<Dates> {
        let (mut knots, hz) = (self.knots.clone(), self.measured_hz.max(self.frequency_hz));
        knots.sort_unstable();
        knots.dedup_by(|next, last| {
            (next.1.saturating_sub(last.1) as f64) < 0.5e9 * (next.0 - last.0) as f64 / hz as f64
        });
        Some(Dates::new(self.frequency_hz, knots)?.synced_in(&Vec::from_iter(self.synced.clone())))
    }
}

impl Calendar {
    pub fn new<'a>(pieces: impl Iterator<Item = (&'a Sidecar, &'a Metadata)>) -> Self {
        let mut all: HashMap<ClockId, Records> = HashMap::new();
        for (sidecar, metadata) in pieces {
            for clock in &metadata.clocks {
                let Some(record) = sidecar.clocks.get(&clock.name) else {
                    continue;
                };
                let id = (sidecar.run.clone(), clock.name.clone());
                let records = all.entry(id).or_default();
                records.frequency_hz = clock.frequency_hz;
                records.measured_hz = records.measured_hz.max(record.measured_hz);
                records.knots.extend(&record.dates);
                records.synced.extend(&record.synced);
                for sync in &record.synced_to {
                    let other = (sync.run.clone(), sync.clock.clone());
                    let pairs = records.synced_to.entry(other).or_default();
                    pairs.extend(&sync.cycles);
                }
            }
        }
        // A clock that others follow is what they agree with.
        let leaders = all.values().flat_map(|it| it.synced_to.keys().cloned());
        for id in Vec::from_iter(leaders) {
            all.entry(id).or_default().synced.insert((0, u64::MAX));
        }
        let own = all
            .iter()
            .filter_map(|(id, it)| Some((id.clone(), it.own_dates()?)));
        let mut dates: HashMap<_, _> = own.collect();
        let synced = all.iter().filter_map(|(id, records)| {
            let others = records.synced_to.iter();
            let others = others.filter_map(|(other, pairs)| Some((dates.get(other)?, &pairs[..])));
            Some((id.clone(), synced(dates.get(id)?, others)?))
        });
        dates.extend(Vec::from_iter(synced));
        Self(dates)
    }

    pub fn dates(&self, sidecar: &Sidecar, clock: &str) -> Option<&Dates> {
        self.0.get(&(sidecar.run.clone(), clock.to_owned()))
    }
}

/// The dates of a clock that had these counts when some others had those.
fn synced<'a>(
    own: &Dates,
    others: impl Iterator<Item = (&'a Dates, &'a [(u64, u64)])>,
) -> Option<Dates> {
    let (mut kept, mut knots, mut periods) = (own.knots().to_vec(), Vec::new(), Vec::new());
    for (other, pairs) in others {
        let pairs = extended(pairs, (own.frequency_hz(), other.frequency_hz()));
        let (Some(first), Some(last)) = (pairs.first(), pairs.last()) else {
            continue;
        };
        periods.push((first.0, last.0));
        kept.retain(|knot| !(first.0..=last.0).contains(&knot.0));
        knots.extend((pairs.iter()).map(|&(here, there)| (here, other.date_of(there))));
        // Wherever the other's dates bend, these do.
        for &(there, date) in other.knots() {
            let next = pairs.partition_point(|pair| pair.1 <= there);
            if let Some((before, after)) = pairs[..next].last().zip(pairs.get(next)) {
                let share = (there - before.1) as f64 / (after.1 - before.1) as f64;
                knots.push((
                    before.0 + (share * (after.0 - before.0) as f64).round() as u64,
                    date,
                ));
            }
        }
    }
    // One of its own knots must not push a better one out.
    let first = *knots.iter().min()?;
    kept.retain(|knot| knot.0 > first.0 || knot.1 < first.1);
    Some(Dates::new(own.frequency_hz(), knots.into_iter().chain(kept))?.synced_in(&periods))
}

/// The pairs in order, with one more at each end at [`SYNC_REACH_SECONDS`].
fn extended(pairs: &[(u64, u64)], (own_hz, other_hz): (u64, u64)) -> Vec<(u64, u64)> {
    let mut pairs = pairs.to_vec();
    pairs.sort_unstable();
    pairs.dedup_by(|next, last| next.0 == last.0 || next.1 <= last.1);
    let ratio = |two: Option<&[(u64, u64); 2]>| match two {
        Some([a, b]) => (b.1 - a.1) as f64 / (b.0 - a.0) as f64,
        None => other_hz as f64 / own_hz as f64,
    };
    let reach = own_hz.saturating_mul(SYNC_REACH_SECONDS) as f64;
    let before = pairs.first().map(|&(here, there)| {
        let ratio = ratio(pairs.first_chunk());
        let steps = reach.min(here as f64).min(there as f64 / ratio).floor();
        let there = there.saturating_sub((steps * ratio).round() as u64);
        (here.saturating_sub(steps as u64), there)
    });
    let after = pairs.last().map(|&(here, there)| {
        let steps = (reach * ratio(pairs.last_chunk())).round() as u64;
        (
            here.saturating_add(reach as u64),
            there.saturating_add(steps),
        )
    });
    before.into_iter().chain(pairs).chain(after).collect()
}
