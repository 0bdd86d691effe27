//! Dates by the host's clock, and durations by the device's.

use std::path::Path;

use hwtrace_tests::program;
use serde_json::Value;

use crate::bench::{Board, MS, SECOND, capture, errors_ns, worst};
use crate::recording::Stored;

fn run(dir: &Path, arguments: &[&str]) -> Value {
    let output = program::hwtrace()
        .args(arguments)
        .arg(dir)
        .arg("--json")
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn alone(board: Board, length: u64) -> Stored {
    capture(&[board], board.send(0, board.packets(length)), |_| {})
}

#[test]
fn a_backlog_shifts_no_date_not_even_babeltraces() {
    let board = Board {
        start_cycle: 500 * SECOND,
        ..Board::EXACT
    };
    // The first minute's packets have waited for the host.
    let held = board
        .packets(65 * SECOND)
        .map(|(time, it)| (time.max(60 * SECOND), it));
    let stored = capture(&[board], board.send(0, held), |_| {});
    for has_dates in [false, true] {
        assert!(worst(errors_ns(&stored, "", has_dates)) < MS);
    }
}

#[test]
fn drift_is_followed_for_a_week_across_pieces_while_the_metadatas_clock_falls_behind() {
    let board = Board {
        ppm: -80,
        delay: (0, 16 * MS),
        period: 10 * SECOND,
        ..Board::EXACT
    };
    let arrivals = board.send(0, board.packets(7 * 86_400 * SECOND));
    let stored = capture(&[board], arrivals, |it| it.rotation.bytes = Some(1 << 20));
    assert!(stored.pieces().len() > 3);
    assert!(worst(errors_ns(&stored, "", true)) < 16 * MS);
    assert!(worst(errors_ns(&stored, "", false)) > 40 * SECOND);
}

#[test]
fn rates_and_limits_stay_in_the_declared_frequency_on_a_clock_that_drifts() {
    // A sample comes each 20,008 cycles.
    let stored = alone(
        Board {
            ppm: 400,
            ..Board::EXACT
        },
        60 * SECOND,
    );
    assert!(worst(errors_ns(&stored, "", true)) < MS);
    let stats = run(&stored.dir, &["stats"]);
    assert_eq!(
        stats["event_types"][1]["observed_ns"],
        3000 * 20_008_000_u64 - 1000
    );
    for (limit, count) in [("20007us", 0), ("20008us", 2999)] {
        let requirement = format!("count(sample then sample within {limit}) == {count}");
        assert_eq!(
            run(&stored.dir, &["check", "--require", &requirement])["requirements"][0]["value"],
            count,
            "{limit}"
        );
    }
}

#[test]
fn a_clock_that_is_declared_wrongly_is_named_with_its_factor_and_can_be_corrected() {
    let stored = alone(
        Board {
            ppm: 1_000_000,
            delay: (0, 2 * MS),
            ..Board::EXACT
        },
        20 * SECOND,
    );
    let warnings = stored.logged("warning");
    assert!(
        warnings[0]["message"].as_str().unwrap().contains("2.000"),
        "{warnings:?}"
    );
    assert!(worst(errors_ns(&stored, "", true)) < 3 * MS);
    let observed = |flags: &[&str]| {
        run(&stored.dir, flags)["event_types"][1]["observed_ns"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(observed(&["stats"]), 40_000_000_000 - 1000);
    assert_eq!(
        observed(&["stats", "--clock-freq", "2MHz"]),
        20_000_000_000 - 500
    );
    assert!(
        alone(
            Board {
                ppm: 900,
                ..Board::EXACT
            },
            20 * SECOND
        )
        .logged("warning")
        .is_empty()
    );
}

#[test]
fn a_raw_recording_replays_to_the_same_trace_with_the_same_dates() {
    let (board, scratch) = (
        Board {
            ppm: 300,
            delay: (0, 9 * MS),
            ..Board::EXACT
        },
        tempfile::tempdir().unwrap(),
    );
    let (raw, again) = (scratch.path().join("raw"), scratch.path().join("again"));
    let stored = capture(&[board], board.send(0, board.packets(30 * SECOND)), |it| {
        it.devices[0].raw = Some(raw.clone())
    });
    let metadata = scratch.path().join("metadata");
    std::fs::write(&metadata, crate::recording::STANDARD.metadata()).unwrap();
    program::capture_file(&raw, &again, &["--metadata".as_ref(), metadata.as_ref()]);
    for flags in [&["print"][..], &["print", "--dates"]] {
        let [live, replayed] = [&stored.dir, &again].map(|dir| {
            program::hwtrace()
                .args(flags)
                .arg(dir)
                .output()
                .unwrap()
                .stdout
        });
        assert!(live.len() > 50_000 && live == replayed, "{flags:?}");
    }
}
