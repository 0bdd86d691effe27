//! Captures over TCP that meet every kind of trouble, each compared with the producer's record.
//!
//! `HWTRACE_SOAK=long` goes on to a billion events and a thousand kills. `HWTRACE_SOAK_SEED` names
//! the first round's seed.

mod device;
mod judge;
mod round;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, thread};

/// How often each thing has happened.
pub type Tally = BTreeMap<&'static str, u64>;

/// What the soak must have met, besides its events and kills.
const TROUBLES: [&str; 12] = [
    "overloads",
    "bit errors",
    "cuts",
    "repeats",
    "unplugs",
    "resets",
    "disk stalls",
    "clean stops",
    "complete captures",
    "late joins",
    "several devices",
    "drifting clocks",
];

/// Rounds mostly wait, so several run at once.
const AT_ONCE: usize = 4;

#[test]
fn the_trace_and_the_summary_equal_the_producers_record() {
    let is_long = env::var("HWTRACE_SOAK").is_ok_and(|length| length == "long");
    let (events, kills, round_events) = match is_long {
        true => (1_000_000_000, 1000, 2_400_000),
        false => (50_000, 8, 20_000),
    };
    let first_seed = env::var("HWTRACE_SOAK_SEED").map_or(0, |seed| seed.parse().unwrap());
    let (seeds, total) = (AtomicU64::new(first_seed), Mutex::new(Tally::new()));
    let is_enough = || {
        let total = total.lock().unwrap();
        let count = |what: &str| total.get(what).copied().unwrap_or(0);
        let has_met_all = TROUBLES.iter().all(|trouble| count(trouble) > 0);
        count("failures") > 0
            || count("events compared") >= events && count("kills") >= kills && has_met_all
    };
    let work = || {
        while !is_enough() {
            let seed = seeds.fetch_add(1, Ordering::Relaxed);
            // Babeltrace is too slow to read every long round.
            let by_babeltrace = !is_long || seed % 100 == 0;
            let round = thread::Builder::new().name(format!("seed {seed}"));
            let round = round.spawn(move || round::run(seed, round_events, by_babeltrace));
            let tally = round.unwrap().join();
            let mut total = total.lock().unwrap();
            for (what, count) in tally.unwrap_or(Tally::from([("failures", 1)])) {
                *total.entry(what).or_default() += count;
            }
        }
    };
    thread::scope(|scope| (0..AT_ONCE).for_each(|_| drop(scope.spawn(work))));
    let total = total.into_inner().unwrap();
    println!("{total:#?}");
    assert!(!total.contains_key("failures"));
}
