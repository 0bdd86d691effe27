//! Long silences and wrapping counts, through a pseudo-terminal.

use hwtrace_sim::designs::{SPARSE, WRAPPING};
use hwtrace_sim::{Bench, Stalls};
use hwtrace_tests::session::Session;

#[test]
fn an_event_after_more_than_2_to_the_27_idle_cycles_keeps_its_cycle() {
    let idle = (1 << 27) + 12_345;
    let mut bench = Bench::new(&SPARSE, Stalls::NEVER, 1).unwrap();
    bench.reset().unwrap();
    bench.run(1_000_000).unwrap();
    bench.run_random(1, 1.0).unwrap();
    bench.run(idle).unwrap();
    // Enough to fill the buffer, so that the packet closes without waiting for the flush time.
    bench.run_random(2000, 1.0).unwrap();

    let session = Session::over_pty(bench);
    session.assert_exact();
    assert_eq!(session.truth[1].cycle - session.truth[0].cycle, idle + 1);
    assert!(session.count("events") > 2);
}

#[test]
fn time_sequence_discards_and_totals_all_pass_2_to_the_32() {
    let mut bench = Bench::new(&WRAPPING, Stalls::NEVER, 2).unwrap();
    bench.reset().unwrap();
    // Light load while the total and the time carry, so that events are stored on both sides.
    bench.run_random(500_000, 0.001).unwrap();
    bench.run_random(200_000, 0.01).unwrap();

    let session = Session::over_pty(bench);
    session.assert_exact();
    let totals = session
        .truth
        .iter()
        .filter_map(|record| record.fields.get("total")?.as_u64());
    let cycles = session.truth.iter().map(|record| record.cycle);
    for values in [totals.collect::<Vec<_>>(), cycles.collect()] {
        assert!(values[0] < 1 << 32 && values[values.len() - 1] > 1 << 32);
    }
    let start = WRAPPING.at_reset;
    assert!(u64::from(start.sequence) + session.count("packets") > 1 << 32);
    assert!(start.discarded + session.count("events_discarded") > 1 << 32);
}
