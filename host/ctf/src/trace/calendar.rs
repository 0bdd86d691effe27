//! The dates of each run's clocks, put together from the sidecars of all its pieces.

use std::collections::{BTreeMap, HashMap};

use super::follow::{Pair, Train, follow, part};
use super::sidecar::Sidecar;
use crate::{Dates, Knot, Metadata};

/// A run, and the name of one of its clocks.
type ClockId = (String, String);

#[derive(Default)]
struct Records {
    frequency_hz: u64,
    measured_hz: u64,
    knots: Vec<Knot>,
    /// Present if they are a copy's.
    slowest_hz: Option<u64>,
    synced_to: BTreeMap<ClockId, Vec<Pair>>,
    synced: Vec<(u64, u64)>,
}

#[derive(Debug, Default)]
pub(super) struct Calendar(HashMap<ClockId, Dates>);

impl Records {
    /// A capture's piece has the dates that were known as it was written, and a later one may know
    /// earlier ones. Its knots are left out until time no longer runs at under half of its pace.
    fn own_dates(&self) -> Option<Dates> {
        let (mut knots, hz) = (self.knots.clone(), self.measured_hz.max(self.frequency_hz));
        if self.slowest_hz.is_none() {
            knots.sort_unstable();
            knots.dedup_by(|next, last| {
                let least_ns = 0.5e9 * (next.0 - last.0) as f64 / hz as f64;
                (next.1.saturating_sub(last.1) as f64) < least_ns
            });
        }
        Dates::new(self.frequency_hz, knots)
    }

    /// Its pulses in common with each of the `leaders`.
    fn trains<'a>(&'a self, leaders: &'a HashMap<ClockId, Dates>) -> Vec<(&'a ClockId, Train<'a>)> {
        let mut trains = Vec::new();
        for (id, pairs) in &self.synced_to {
            let all = (leaders.get(id)).map(|it| Train::all(it, pairs.clone(), self.frequency_hz));
            trains.extend(all.into_iter().flatten().map(|train| (id, train)));
        }
        part(&mut trains);
        trains
    }
}

impl Calendar {
    pub fn new<'a>(pieces: impl Iterator<Item = (&'a Sidecar, &'a Metadata)>) -> Self {
        let all = gather(pieces);
        let own = (all.iter()).filter_map(|(id, it)| Some((id.clone(), it.own_dates()?)));
        let own: HashMap<_, _> = own.collect();
        let mut synced: HashMap<_, _> =
            (all.iter().map(|(id, it)| (id, it.synced.clone()))).collect();
        // By run: the clock that counted the pulses, with its dates before and after.
        let mut followers = HashMap::new();
        for (id, dates) in &own {
            let trains = all[id].trains(&own);
            for (leader, train) in &trains {
                let [first, last] = train.ends;
                synced.entry(id).or_default().push((first.0, last.0));
                synced.entry(leader).or_default().push((first.1, last.1));
            }
            if !trains.is_empty() {
                let followed = follow(dates, trains.iter().map(|it| &it.1));
                followers.insert(&id.0, (id, dates, followed));
            }
        }
        let settle = |(id, dates): (&ClockId, &Dates)| {
            let dates = match followers.get(&id.0) {
                None => dates.clone(),
                Some((follower, _, followed)) if *follower == id => followed.clone(),
                Some((_, before, after)) => moved_with(dates, before, after),
            };
            let leaders = all[id].synced_to.keys().filter_map(|it| own.get(it));
            let leader_hz = leaders
                .map(Dates::frequency_hz)
                .chain(all[id].slowest_hz)
                .min();
            (id.clone(), dates.synced_in(synced[id].clone(), leader_hz))
        };
        Self(own.iter().map(settle).collect())
    }

    pub fn dates(&self, sidecar: &Sidecar, clock: &str) -> Option<&Dates> {
        self.0.get(&(sidecar.run.clone(), clock.to_owned()))
    }
}

fn gather<'a>(
    pieces: impl Iterator<Item = (&'a Sidecar, &'a Metadata)>,
) -> HashMap<ClockId, Records> {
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
            if let Some(settled) = &record.settled {
                records.slowest_hz.get_or_insert(settled.slowest_hz);
                records.synced.extend(&settled.synced);
            }
            for sync in &record.synced_to {
                let other = (sync.run.clone(), sync.clock.clone());
                let pairs = records.synced_to.entry(other).or_default();
                pairs.extend(&sync.cycles);
            }
        }
    }
    all
}

/// A clock keeps its place beside another of its device, whose dates have changed from `before` to `after`.
fn moved_with(own: &Dates, before: &Dates, after: &Dates) -> Dates {
    let bends = after
        .knots()
        .iter()
        .map(|it| own.cycle_near(before.date_of(it.0)));
    let cycles =
        (own.knots().iter().map(|it| it.0)).chain(bends.filter_map(|it| it.try_into().ok()));
    let knot = |cycle| {
        let date = own.date_of(cycle);
        let near = u64::try_from(before.cycle_near(date)).unwrap_or(0);
        let shift = after.date_of(near).saturating_sub(before.date_of(near));
        (cycle, date.saturating_add(shift))
    };
    Dates::new(own.frequency_hz(), cycles.map(knot)).unwrap_or_else(|| own.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ByteOrder, Clock, ClockRecord, SyncRecord};

    #[test]
    fn a_devices_other_clock_keeps_its_place_beside_the_synced_one() {
        let record = |date, cycles: &[Pair]| ClockRecord {
            dates: vec![(0, date)],
            synced_to: vec![SyncRecord {
                run: "first".into(),
                clock: "ms".into(),
                cycles: cycles.to_vec(),
            }],
            ..ClockRecord::default()
        };
        let sidecar = |run: &str, ms, us| Sidecar {
            run: run.into(),
            clocks: [("ms".into(), ms), ("us".into(), us)].into(),
            ..Sidecar::default()
        };
        let first = sidecar("first", record(0, &[]), record(0, &[]));
        let pairs = [(1000, 5000), (3000, 7004)];
        let second = sidecar("second", record(0, &pairs), record(700, &[]));
        let metadata = Metadata {
            clocks: vec![Clock::new("ms", 1000), Clock::new("us", 1_000_000)],
            ..Metadata::new(ByteOrder::Little)
        };
        let calendar = Calendar::new([(&first, &metadata), (&second, &metadata)].into_iter());
        let [ms, us] = ["ms", "us"].map(|it| calendar.dates(&second, it).unwrap());
        assert_eq!(ms.date_of(2000), 6_002_000_000);
        for count in [0, 2000, 9000] {
            let distance_ns = us.date_of(1000 * count) - ms.date_of(count);
            assert!(distance_ns.abs_diff(700) <= 2, "{distance_ns} at {count}");
        }
    }
}
