//! The DMA example, through the `hwtrace-sim` program and a pseudo-terminal.

use std::collections::HashSet;
use std::process::Command;

use hwtrace_sim::Scenario;
use hwtrace_tests::session::Session;
use hwtrace_tests::{babeltrace, program};

/// The example's `flush`, in cycles. A link that keeps up has sent an event within twice that.
const FLUSH_CYCLES: u64 = 120_000;

/// A cycle after `earliest` at which the link is well into a data packet.
fn mid_packet(scenario: &Scenario, earliest: u64) -> u64 {
    let mut bench = scenario.start().unwrap();
    bench.run(earliest).unwrap();
    bench.take_bytes();
    let (mut cycle, mut bytes) = (earliest, Vec::new());
    // Fewer bytes than the shortest packet has.
    while !bytes[..bytes.len().saturating_sub(50)].ends_with(&0xC1FC_1FC1_u32.to_le_bytes()) {
        bench.run(1).unwrap();
        bytes.extend(bench.take_bytes());
        cycle += 1;
    }
    // And halfway through the next byte.
    cycle + 20
}

#[test]
fn every_event_field_and_cycle_arrives() {
    let session = Session::of_simulator("--cycles 6000000 --seed 1");
    session.assert_exact();
    assert_eq!(session.count("events_discarded"), 0);
    let kinds: HashSet<_> = session.truth.iter().map(|record| &record.event).collect();
    assert_eq!(kinds.len(), 8, "some source never fired: {kinds:?}");
}

#[test]
fn an_overloaded_uart_reports_every_drop_where_it_happened() {
    let session = Session::of_simulator("--cycles 2000000 --seed 2 --overload");
    session.assert_exact();
    for stream_id in 0..2 {
        assert_ne!(session.stream_summary(0, stream_id)["events_discarded"], 0);
    }
}

#[test]
fn a_reset_in_mid_packet_costs_that_packet_and_starts_a_second_run() {
    let reset = mid_packet(&Scenario::default(), 600_000);
    let session = Session::of_simulator(&format!("--cycles 1500000 --reset-at {reset}"));
    session.assert_run_accounts_for(0, ..reset - 2 * FLUSH_CYCLES);
    session.assert_run_accounts_for(1, ..);
    let counts = [
        "runs",
        "packets_corrupt",
        "packets_duplicate",
        "packets_lost",
    ];
    assert_eq!(counts.map(|key| session.count(key)), [2, 1, 0, 0]);

    let events = babeltrace::read(session.dir()).events;
    assert_eq!(events.len() as u64, session.count("events"));
    let steps_back = events
        .windows(2)
        .filter(|pair| pair[1].cycle < pair[0].cycle);
    assert_eq!(steps_back.count(), 1, "the runs read one after the other");
}

#[test]
fn joining_a_running_device_keeps_all_that_follows() {
    let join = mid_packet(&Scenario::default(), 400_000);
    let session = Session::of_simulator(&format!("--cycles 1600000 --connect-at {join}"));
    session.assert_run_accounts_for(0, join..);
    assert!(session.count("events") < session.truth.len() as u64);
    assert_ne!(session.count("bytes_skipped"), 0);
    let counts = [
        "runs",
        "events_discarded",
        "packets_corrupt",
        "packets_lost",
    ];
    assert_eq!(counts.map(|key| session.count(key)), [1, 0, 0, 0]);
}

#[test]
fn joining_an_overloaded_device_leaves_out_its_earlier_drops() {
    let session = Session::of_simulator("--cycles 2400000 --overload --connect-at 800000");
    // The first packet to arrive may be a gap's, and says nothing of how many of its drops are new.
    session.assert_run_accounts_for(0, 1_200_000..);
    assert_eq!(session.count("packets_lost"), 0);
    assert_ne!(session.count("events_discarded"), 0);
}

#[test]
fn the_example_is_lint_clean_verilog_2005() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../hdl/examples/dma");
    let generated = tempfile::tempdir().unwrap();
    let mut generate = program::hwtrace();
    generate
        .args(["gen", "dma_trace.toml", "-o"])
        .arg(generated.path());
    let mut lint = Command::new("verilator");
    lint.args([
        "--lint-only",
        "-Wall",
        "--default-language",
        "1364-2005",
        "dma_top.v",
        "-y",
    ])
    .arg(generated.path());
    for mut command in [generate, lint] {
        let output = command.current_dir(example).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
