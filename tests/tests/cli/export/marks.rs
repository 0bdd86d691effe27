//! Triggers and resets, in every format.

use serde_json::{Value, json};

use super::project;
use super::sample::Sample;
use super::vcd::Waves;
use crate::scratch::{Scratch, assert_ends};

/// The device's trigger fires at cycle 3 of the first run, and the host's at 26 in the second.
fn capture() -> Scratch {
    let run = || {
        let trigger = "enum : u8 { armed, fired } state; enum : u8 { slow } cause; u8 count;";
        let sample = Sample::new([("tick", ""), ("hwtrace_trigger", trigger)]);
        sample.with("env {", "env { hwtrace_emitter = 1;")
    };
    let first = run().packet(
        [0, 9],
        &[(1, "tick", &[]), (3, "hwtrace_trigger", &[1, 0, 1])],
    );
    let second = run().packet([20, 29], &[(22, "tick", &[]), (26, "tick", &[])]);
    let scratch = first.add_to(Scratch::new(), "trace/run-00000");
    let scratch = second.add_to(scratch, "trace/run-00001");
    let line = json!({ "kind": "trigger", "cause": "tick && \"a b\"", "nanoseconds": 26_000 });
    scratch.with("trace/log.jsonl", line.to_string())
}

fn expected() -> Value {
    json!([
        [3000, "run-00000", "trigger", "slow"],
        [20_000, "run-00001", "reset", null],
        [26_000, "run-00001", "trigger", "tick && \"a b\""],
    ])
}

const KEYS: [&str; 4] = ["time_ns", "run", "kind", "cause"];

#[test]
fn tables_and_lines_have_them_whichever_events_are_chosen() {
    let scratch = capture();
    for format in ["csv", "parquet"] {
        let tables = scratch
            .export(&format!("{format} --event tick"))
            .judge(format, &[]);
        assert_eq!(project(&tables["hwtrace_marks"]["rows"], &KEYS), expected());
    }
    let lines = scratch.export("jsonl --where tick").judge("jsonl", &[]);
    let marks = lines
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["mark"].is_object());
    let row = |it: &Value| {
        json!([
            it["time_ns"],
            it["run"],
            it["mark"]["kind"],
            it["mark"]["cause"]
        ])
    };
    assert_eq!(Value::from_iter(marks.map(row)), expected());
}

#[test]
fn the_viewers_show_them() {
    let scratch = capture();
    let items = scratch.export("perfetto").judge("perfetto", &[]);
    let marks = items.as_array().unwrap().iter();
    let marks = marks.filter(|it| it["track"] == "triggers and resets");
    let row = |it: &Value| {
        json!([
            it["time"],
            it["args"]["run"],
            it["name"],
            it["args"]["cause"]
        ])
    };
    assert_eq!(Value::from_iter(marks.map(row)), expected());

    let waves = Waves::of(scratch.export("vcd"));
    assert_eq!(
        waves.changes("hwtrace_marks.trigger"),
        "0:0 3:1 4:0 26:1 27:0"
    );
    assert_eq!(waves.changes("hwtrace_marks.reset"), "0:0 20:1 21:0");
    let causes = waves.changes("hwtrace_marks.trigger_cause");
    assert!(causes.starts_with("0:x 3:slow 26:tick"), "{causes}");
}

#[test]
fn a_copy_in_ctf_keeps_them_without_the_log() {
    let scratch = capture();
    for command in [
        "trace -f ctf -o whole",
        "whole -f ctf2 -o ticks --event tick",
        "ticks -f ctf -o windows --around tick --before 2us --after 2us",
    ] {
        assert_ends(&scratch.run(&format!("export {command}")), 0, &[]);
        let copy = command.split(' ').nth(4).unwrap();
        assert_ends(
            &scratch.run(&format!("export {copy} -f csv -o csv")),
            0,
            &[],
        );
        let marks = &scratch.judge("csv", &["hwtrace_marks"])["hwtrace_marks"]["rows"];
        assert_eq!(project(marks, &KEYS), expected(), "{command}");
    }
}
