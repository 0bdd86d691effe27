//! The flags of rotation and of the flight recorder.

use std::io::Write;
use std::process::{Child, ChildStdin, Stdio};

use hwtrace_tests::{babeltrace, program};
use rustix::process::{Pid, Signal, kill_process};

use crate::scratch::{STANDARD, Scratch, assert_ends, link};

#[test]
fn keep_alone_makes_its_own_pieces() {
    let scratch = Scratch::new().with("link", link(0..3000));
    let output = scratch.run("capture --file link -o t --keep 100KiB");
    assert!(String::from_utf8_lossy(&output.stdout).contains("deleted"));
    let events = babeltrace::read(scratch.path("t")).events;
    assert!((1000..2200).contains(&events.len()), "{}", events.len());
    assert_eq!(events.last().unwrap().cycle, 2_999_200);
}

#[test]
fn a_stop_ends_a_capture_whose_link_goes_on() {
    let scratch = Scratch::new();
    let mut command = scratch.command("capture --file - -o t --json --stop-on sample.value==501");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(&link(0..50)).unwrap();
    let summary = program::summary(&child.wait_with_output().unwrap());
    assert_eq!(summary["stopped_on"], "sample.value==501");
    assert_eq!(babeltrace::read(scratch.path("t")).events.len(), 12);
}

/// A flight recorder, and its link, which has fallen quiet.
fn holding_50_packets(scratch: &Scratch) -> (Child, ChildStdin) {
    let mut command = scratch.command("capture --file - -o t --json --before 5ms --after 0");
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(&link(0..50)).unwrap();
    scratch.await_summary("t", "\"packets_seen\": 50");
    (child, input)
}

#[test]
fn a_signal_saves_the_history() {
    let scratch = Scratch::new();
    let (child, link) = holding_50_packets(&scratch);
    assert!(!scratch.path("t/run-00000").exists());
    kill_process(Pid::from_child(&child), Signal::USR1).unwrap();
    scratch.await_summary("t", "\"windows\": 1");
    drop(link);
    assert_eq!(
        program::summary(&child.wait_with_output().unwrap())["packets"],
        6
    );
    assert_eq!(babeltrace::read(scratch.path("t")).events[0].cycle, 44_100);
}

#[test]
fn a_trigger_just_before_a_stop_still_saves_the_history() {
    let scratch = Scratch::new();
    let (mut child, _link) = holding_50_packets(&scratch);
    for signal in [Signal::USR1, Signal::TERM] {
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    assert!(child.wait().unwrap().success());
    assert_eq!(babeltrace::read(scratch.path("t")).events[0].cycle, 44_100);
}

#[test]
fn a_capture_that_nothing_triggered_says_so_and_keeps_its_log() {
    let scratch = Scratch::new().with("link", link(0..5));
    let output = scratch.run("capture --file link -o t --trigger blob");
    assert_ends(&output, 1, &["nothing triggered among 10 events"]);
    assert!(scratch.path("t/log.jsonl").exists());
}

#[test]
fn wrong_usage_records_nothing() {
    let scratch = Scratch::new()
        .with("link", link(0..5))
        .with("m", STANDARD.metadata());
    for (flags, phrase) in [
        (
            "--file link --trigger sample.valeu==1",
            "did you mean `value`?",
        ),
        (
            "--uart /absent --metadata m --stop-on smaple",
            "did you mean `sample`?",
        ),
        ("--file link --trigger silent(sample)>5", "`5` has no unit"),
        ("--file link --rotate 10M", "a size or a time"),
        ("--file link --rotate 0", "above zero"),
        ("--file link --rotate 1GiB --keep 1GiB", "two pieces"),
        ("--file link --after 1s", "--after needs"),
    ] {
        assert_ends(&scratch.run(&format!("capture -o t {flags}")), 2, &[phrase]);
        assert!(!scratch.path("t").exists(), "{flags}");
    }
}
