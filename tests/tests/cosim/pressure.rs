//! Overload and back-pressure on AXI-Stream, through a file.

use hwtrace_sim::designs::{CROWDED, Design, WIDE};
use hwtrace_sim::{Bench, Stalls};
use hwtrace_tests::session::Session;

pub const JITTER: Stalls = Stalls {
    chance: 0.5,
    longest_cycles: 3,
};
/// Long enough to use up a stream's queue of closed packets as well as its buffer.
pub const OUTAGES: Stalls = Stalls {
    chance: 0.0005,
    longest_cycles: 30_000,
};

pub fn start(design: &Design, stalls: Stalls, seed: u64) -> Bench {
    let mut bench = Bench::new(design, stalls, seed).unwrap();
    bench.reset().unwrap();
    bench
}

/// Bursts of every intensity, from silence to every source in every cycle.
pub fn run_bursts(bench: &mut Bench, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..60 {
        let (chance, longest_cycles) = random
            .choice([
                (0.0, 10_000),
                (0.003, 10_000),
                (0.03, 2000),
                (0.5, 200),
                (1.0, 200),
            ])
            .unwrap();
        bench
            .run_random(random.u64(1..longest_cycles), chance)
            .unwrap();
    }
}

pub fn assert_bursts_are_accounted_for(design: &Design, stalls: Stalls) {
    for seed in 0..4 {
        println!("seed {seed}");
        let mut bench = start(design, stalls, seed);
        run_bursts(&mut bench, seed);
        let session = Session::over_file(bench);
        session.assert_exact();
        assert_ne!(session.count("events_discarded"), 0);
    }
}

#[test]
fn sources_that_fire_together_lose_nothing_while_there_is_room() {
    let mut bench = start(&CROWDED, JITTER, 1);
    for _ in 0..30 {
        bench.run_random(16, 1.0).unwrap();
        bench.run(10_000).unwrap();
    }
    let session = Session::over_file(bench);
    session.assert_exact();
    assert_eq!(session.count("events_discarded"), 0);
}

#[test]
fn stored_plus_discarded_is_offered_on_a_ready_link() {
    assert_bursts_are_accounted_for(&CROWDED, Stalls::NEVER);
}

#[test]
fn stored_plus_discarded_is_offered_under_jitter() {
    assert_bursts_are_accounted_for(&CROWDED, JITTER);
}

#[test]
fn stored_plus_discarded_is_offered_across_outages() {
    assert_bursts_are_accounted_for(&CROWDED, OUTAGES);
}

#[test]
fn stored_plus_discarded_is_offered_on_a_wide_link() {
    assert_bursts_are_accounted_for(&WIDE, JITTER);
}

#[test]
fn drops_are_reported_though_no_event_follows_them() {
    let mut bench = start(&WIDE, Stalls::NEVER, 1);
    bench.run_random(200, 1.0).unwrap();
    let session = Session::over_file(bench);
    session.assert_exact();
    let last_stored = hwtrace_tests::babeltrace::read(session.dir())
        .events
        .pop()
        .unwrap();
    assert!(last_stored.cycle < 199);
}

#[test]
fn a_reset_of_one_cycle_under_load_leaves_nothing_behind() {
    for seed in 0..4 {
        println!("seed {seed}");
        let mut bench = start(&CROWDED, JITTER, seed);
        bench.run_random(20_000, 0.003).unwrap();
        // Time to send all that, which the reset must then leave untouched.
        bench.run(30_000).unwrap();
        bench.run_random(1000 + 37 * seed, 0.5).unwrap();
        bench.reset().unwrap();
        run_bursts(&mut bench, seed);
        let session = Session::over_file(bench);
        assert_eq!(session.count("runs"), 2);
        assert_eq!(session.count("packets_lost"), 0);
        session.assert_run_accounts_for(0, ..20_000);
        session.assert_run_accounts_for(1, ..);
    }
}
