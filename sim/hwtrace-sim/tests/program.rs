//! The `hwtrace-sim` program, and the design that it runs.

use std::fs;
use std::process::{Command, Output};

use hwtrace_sim::{Record, Scenario};

fn simulator(arguments: &[&str], dir: &tempfile::TempDir) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hwtrace-sim"));
    command.args(arguments).current_dir(dir).output().unwrap()
}

#[test]
fn the_seed_alone_decides_the_bytes_and_the_truth() {
    let play = |seed| {
        let dir = tempfile::tempdir().unwrap();
        let arguments = [
            "--out", "bytes", "--truth", "truth", "--cycles", "100000", "--seed", seed,
        ];
        assert!(simulator(&arguments, &dir).status.success());
        ["bytes", "truth"].map(|name| fs::read(dir.path().join(name)).unwrap())
    };
    let ([bytes, truth], [other_bytes, other_truth]) = (play("7"), play("8"));
    assert!(bytes != other_bytes && truth != other_truth);
    assert!(play("7") == [bytes, truth]);
}

#[test]
fn wrong_usage_exits_2_and_a_file_that_cannot_be_made_is_named() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(simulator(&["--cycles", "10"], &dir).status.code(), Some(2));
    let output = simulator(&["--out", "missing/bytes"], &dir);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot create missing/bytes"));
}

#[test]
fn the_example_times_out_rarely_and_only_at_the_start_of_a_page() {
    let mut bench = Scenario::default().start().unwrap();
    bench.run(4_000_000).unwrap();
    let mut truth: Vec<Record> = bench.take_truth();
    truth.retain(|record| ["fault", "done"].contains(&record.event.as_str()));
    let timeouts: Vec<&Record> = truth
        .windows(2)
        .filter(|pair| pair[1].event == "done" && pair[1].fields["status"] == "timeout")
        .map(|pair| &pair[0])
        .collect();
    assert!(
        (1..truth.len() / 50).contains(&timeouts.len()),
        "{timeouts:?}"
    );
    assert!(
        timeouts.iter().all(|fault| fault.fields["word"] == 0),
        "{timeouts:?}"
    );
}
