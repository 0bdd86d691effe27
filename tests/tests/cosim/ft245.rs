//! Both FT245 links against the chip's pins, through a file.

use hwtrace_sim::designs::{Design, FIFO_ASYNC, FIFO_SYNC};
use hwtrace_sim::{Bench, Host, Stalls};
use hwtrace_tests::session::Session;

use crate::pressure::{JITTER, OUTAGES, assert_bursts_are_accounted_for, run_bursts, start};

/// The same Verilog, with `clk` at another rate than it was generated for.
fn clocked_at(design: &Design, clock: &str) -> Design {
    Design {
        description: design.description.replace("100MHz", clock).leak(),
        ..*design
    }
}

#[test]
fn the_synchronous_link_loses_no_byte_to_stalls() {
    for stalls in [JITTER, OUTAGES] {
        assert_bursts_are_accounted_for(&FIFO_SYNC, stalls);
    }
}

#[test]
fn the_synchronous_link_crosses_from_slower_like_and_faster_clocks() {
    for (seed, clock) in (0..).zip(["12MHz", "60MHz", "400MHz"]) {
        let mut bench = start(&clocked_at(&FIFO_SYNC, clock), JITTER, seed);
        run_bursts(&mut bench, seed);
        Session::over_file(bench).assert_exact();
    }
}

#[test]
fn the_asynchronous_link_loses_no_byte_to_stalls() {
    for stalls in [JITTER, OUTAGES] {
        assert_bursts_are_accounted_for(&FIFO_ASYNC, stalls);
    }
}

#[test]
fn the_chip_fails_an_asynchronous_link_that_is_clocked_too_fast() {
    let mut bench = start(&clocked_at(&FIFO_ASYNC, "200MHz"), Stalls::NEVER, 0);
    let error = format!("{:#}", bench.run(1000).unwrap_err());
    assert!(error.contains("less than 30 ns"), "{error}");
}

#[test]
fn all_is_accounted_for_when_the_host_comes_late_and_goes_away() {
    for design in [&FIFO_SYNC, &FIFO_ASYNC] {
        let mut bench = Bench::new(design, JITTER, 1).unwrap();
        bench.set_host(Host::Absent);
        bench.reset().unwrap();
        for host in [Host::Reading, Host::Behind, Host::Absent, Host::Reading] {
            bench.run_random(30_000, 0.01).unwrap();
            bench.set_host(host);
        }
        // Long enough for the link to fall quiet, pulse SIWU#, and start again.
        bench.run(200_000).unwrap();
        bench.run_random(10_000, 0.001).unwrap();
        let session = Session::over_file(bench);
        session.assert_exact();
        assert_ne!(session.count("events_discarded"), 0);
    }
}

#[test]
fn a_reset_under_load_breaks_no_rule_of_the_chip_and_starts_a_second_run() {
    for design in [&FIFO_SYNC, &FIFO_ASYNC] {
        for seed in 0..3 {
            let mut bench = start(design, JITTER, seed);
            bench.run_random(20_000, 0.003).unwrap();
            bench.run(60_000).unwrap();
            bench.run_random(1000 + 37 * seed, 0.5).unwrap();
            bench.reset().unwrap();
            run_bursts(&mut bench, seed);
            let session = Session::over_file(bench);
            let counts = ["runs", "packets_lost"].map(|key| session.count(key));
            assert_eq!(counts, [2, 0]);
            session.assert_run_accounts_for(0, ..20_000);
            session.assert_run_accounts_for(1, ..);
        }
    }
}
