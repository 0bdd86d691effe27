//! Matches an event that all devices see at once, such as a shared pulse.
//!
//! Each device's pulses are paired with the first device's, and the pairs are kept with its dates.
//! `align` finds the first pair, and each further one is expected from the last.

mod align;

use std::collections::VecDeque;
use std::sync::Arc;

use hwtrace_ctf::SyncRecord;

use self::align::{DATE_ERROR_NS, DRIFT, MOST_APART_NS, PLENTY, Pulse, shifts};
use crate::amount::{Moment, SECOND, cycles_ns};
use crate::clock::{Dated, Run};

/// Two devices are matched once each has had so many pulses, or the first has waited so long.
/// Where those were too few, they are tried again with [`PLENTY`].
const ENOUGH: (usize, i64) = (8, 3 * SECOND);

/// So many pulses wait for their partners.
const WAITING: usize = 1 << 16;

/// The pulses of one run of a device, which have yet to be paired.
#[derive(Clone)]
struct Train {
    run: Arc<Run>,
    clock: String,
    frequency_hz: u64,
    pulses: VecDeque<Pulse>,
    /// The time of the run's first pulse, how many have come since, and their mean interval.
    first_time: i64,
    count: i64,
    interval_ns: i64,
}

/// The first device and another.
#[derive(Default)]
struct Couple {
    trains: [Option<Train>; 2],
    /// Their first pair and their last, in these runs.
    pairs: Option<[[Pulse; 2]; 2]>,
    has_matched: bool,
    needs_plenty: bool,
}

pub(crate) struct Sync {
    event: String,
    is_timed: Vec<bool>,
    /// How many pulses each device has had, until it may have missed one.
    counts: Vec<Option<u64>>,
    /// One for each device but the first.
    couples: Vec<Couple>,
}

impl Sync {
    /// For devices whose arrivals each are known, or not.
    pub fn new(event: &str, is_timed: Vec<bool>) -> Self {
        Self {
            event: event.into(),
            couples: is_timed.iter().skip(1).map(|_| Couple::default()).collect(),
            counts: vec![Some(0); is_timed.len()],
            is_timed,
        }
    }

    pub fn see(&mut self, device: usize, packet: Dated) {
        let (entry, decoder) = (packet.entry, packet.run.layout.recast_decoder());
        let classes = &decoder.metadata().streams[entry.stream_index()].events;
        let class = classes.iter().position(|class| class.name == self.event);
        let (Some(class), Some(clock)) = (class, packet.run.clock(entry.stream_index())) else {
            return;
        };
        let Some(count) = self.counts.get_mut(device) else {
            return;
        };
        let is_joined = entry.previous.is_none() && entry.place.sequence > 0;
        count.take_if(|_| packet.run.index > 0 || is_joined || entry.follows_loss());
        let is_prompt =
            self.is_timed[device] && (packet.arrival() - packet.end()).abs() < DATE_ERROR_NS;
        let (bytes, envelope) = (&entry.packet.bytes, &entry.packet.facts.envelope);
        let events = decoder.events(bytes, envelope, entry.place.begin);
        let events = events.into_iter().flatten().flatten();
        for event in events.filter(|event| event.class_index() == class) {
            let cycle = event.clock();
            let pulse = Pulse {
                cycle,
                time: cycles_ns(cycle, clock.frequency_hz),
                date: is_prompt.then(|| packet.moment(cycle)),
                number: *count,
                arrival: packet.arrival(),
            };
            *count = count.map(|it| it + 1);
            let couples = (1..).zip(&mut self.couples);
            for (_, couple) in couples.filter(|(other, _)| [0, *other].contains(&device)) {
                let side = &mut couple.trains[usize::from(device > 0)];
                if side.take_if(|it| it.run.id != packet.run.id).is_some() {
                    couple.pairs = None;
                }
                let train = side.get_or_insert_with(|| Train {
                    run: Arc::clone(packet.run),
                    clock: clock.name.clone(),
                    frequency_hz: clock.frequency_hz,
                    pulses: VecDeque::new(),
                    first_time: pulse.time,
                    count: 0,
                    interval_ns: i64::MAX,
                });
                train.push(pulse);
                couple.pair(pulse.arrival);
            }
        }
    }

    /// Pairs what has waited long enough by `now`.
    pub fn wait(&mut self, now: Moment) {
        self.couples.iter_mut().for_each(|couple| couple.pair(now));
    }

    /// Whether a device has had no pulse in common with the first.
    pub fn has_missed(&self, device: usize) -> bool {
        let couple = device
            .checked_sub(1)
            .and_then(|index| self.couples.get(index));
        couple.is_some_and(|it| !it.has_matched)
    }
}

impl Train {
    fn push(&mut self, pulse: Pulse) {
        let interval_ns = (pulse.time - self.first_time).checked_div(self.count);
        (self.count, self.interval_ns) = (self.count + 1, interval_ns.unwrap_or(i64::MAX));
        self.pulses
            .drain(..self.pulses.len().saturating_sub(WAITING));
        self.pulses.push_back(pulse);
    }

    /// How many pulses it has from the date of another's `first` on.
    fn count_from(&self, first: Pulse) -> usize {
        let is_earlier = |it: &&Pulse| {
            it.date
                .zip(first.date)
                .is_some_and(|(own, first)| own < first)
        };
        self.pulses.iter().skip_while(is_earlier).count()
    }
}

impl Couple {
    fn pair(&mut self, now: Moment) {
        let [Some(ours), Some(theirs)] = &mut self.trains else {
            return;
        };
        let slack_ns = cycles_ns(4, ours.frequency_hz.min(theirs.frequency_hz)) + 2;
        let reach_ns = ours.interval_ns.min(theirs.interval_ns) / 2;
        while let (Some(&a), Some(&b)) = (ours.pulses.front(), theirs.pulses.front()) {
            // By how much our first pulse is later than theirs, and how much of that may be error.
            let (lead, error) = match (self.pairs, a.date.zip(b.date)) {
                (Some([first, last]), dates) => {
                    let (elapsed, known) = (b.time - last[1].time, last[1].time - first[1].time);
                    // After a long gap, the drift could be a whole interval.
                    if elapsed / DRIFT > reach_ns && dates.is_some() {
                        self.pairs = None;
                        continue;
                    }
                    let gain = (last[0].time - first[0].time - known) as f64 / known.max(1) as f64;
                    let due = last[0].time + elapsed + (gain * elapsed as f64) as i64;
                    (a.time - due, (elapsed / DRIFT).min(reach_ns) + slack_ns)
                }
                (None, Some((a, b))) if (a - b).abs() > MOST_APART_NS => (a - b, 0),
                (None, _) => {
                    let waited = now.saturating_sub(a.arrival.max(b.arrival));
                    let count = ours.count_from(b).min(theirs.count_from(a));
                    let least = if self.needs_plenty { PLENTY } else { ENOUGH.0 };
                    if count < least && waited < ENOUGH.1 {
                        return;
                    }
                    let pulses = [
                        &*ours.pulses.make_contiguous(),
                        theirs.pulses.make_contiguous(),
                    ];
                    let shifts = shifts(pulses, slack_ns);
                    // Pulses are given up only once more of them have been no help.
                    let had_plenty = std::mem::replace(&mut self.needs_plenty, shifts.is_none());
                    let given_up = if had_plenty { 1 + count / 8 } else { 0 };
                    let [skip_ours, skip_theirs] = shifts.unwrap_or([given_up; 2]);
                    ours.pulses.drain(..skip_ours);
                    theirs.pulses.drain(..skip_theirs);
                    self.pairs = shifts.map(|_| [[ours.pulses[0], theirs.pulses[0]]; 2]);
                    continue;
                }
            };
            if lead <= error {
                ours.pulses.pop_front();
            }
            if lead >= -error {
                theirs.pulses.pop_front();
            }
            if let Some([_, last]) = self.pairs.as_mut().filter(|_| lead.abs() <= error) {
                (*last, self.has_matched) = ([a, b], true);
                record(ours, theirs, (b.cycle, a.cycle));
            }
        }
    }
}

/// Keeps a pair of their count and ours with their dates. A pair a second is enough, and the latest.
fn record(ours: &Train, theirs: &Train, pair: (u64, u64)) {
    let (mut records, run) = (theirs.run.records(), ours.run.id.to_string());
    let others = &mut records.entry(theirs.clock.clone()).or_default().synced_to;
    if others.last().is_none_or(|it| it.run != run) {
        let (clock, cycles) = (ours.clock.clone(), Vec::new());
        others.push(SyncRecord { run, clock, cycles });
    }
    let cycles = &mut others.last_mut().expect("one was added").cycles;
    if (cycles.last_chunk()).is_some_and(|[a, b]| b.0.saturating_sub(a.0) < theirs.frequency_hz) {
        cycles.pop();
    }
    cycles.push(pair);
}
