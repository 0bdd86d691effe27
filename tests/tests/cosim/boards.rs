//! Two boards with clocks of their own and a shared pulse. One asks, and the other answers.

use std::collections::HashMap;
use std::fs;

use hwtrace_sim::designs::WIDE;
use hwtrace_sim::{Bench, Stalls};
use hwtrace_tests::program;
use serde_json::Value;

use crate::pressure::start;

const REQUESTS: u64 = 300;
/// The one that gets no answer.
const IGNORED: u64 = 123;

/// When a request is made, and how much later it is answered, in true microseconds.
fn exchange(number: u64) -> (u64, u64) {
    (5000 + 997 * number, 20 + number % 50)
}

/// The bytes of a board that has run for `lead` cycles at time 0, and is so many `ppm` fast.
fn board(lead: u64, ppm: i64, words: impl Iterator<Item = (u64, u64)>) -> Vec<u8> {
    let cycle = |time: u64| lead + (time as i64 * (1_000_000 + ppm) / 1_000_000) as u64;
    let words: HashMap<_, _> = words.map(|(time, value)| (cycle(time), value)).collect();
    let pulses = Vec::from_iter((0..16).map(|it| cycle(1000 + 20_000 * it + 31 * it * it)));
    let mut bench: Bench = start(&WIDE, Stalls::NEVER, lead);
    let [pulse, valid, value] =
        ["pulse_valid", "word_valid", "word_value"].map(|it| bench.model().pin(it));
    for now in 0..cycle(310_000) {
        pulse.set(pulses.contains(&now));
        valid.set(words.contains_key(&now));
        value.set(words.get(&now).copied().unwrap_or(0));
        bench.run(1).unwrap();
    }
    bench.drain().unwrap();
    bench.take_bytes()
}

#[test]
fn a_request_on_one_board_is_matched_with_its_reply_on_the_other() {
    let scratch = tempfile::tempdir().unwrap();
    let requests = (0..REQUESTS).map(|it| (exchange(it).0, it));
    let replies = (0..REQUESTS)
        .filter(|&it| it != IGNORED)
        .map(|it| (exchange(it).0 + exchange(it).1, it));
    fs::write(scratch.path().join("a"), board(100, 400, requests)).unwrap();
    fs::write(scratch.path().join("b"), board(44_444, -400, replies)).unwrap();
    let run = |arguments: &[&str]| {
        let output = program::hwtrace()
            .current_dir(&scratch)
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    run(&Vec::from_iter(
        "capture --file a --name left --file b --name right --sync pulse --strict -o t".split(' '),
    ));
    run(&["export", "t", "-f", "ctf", "-o", "copy"]);
    for trace in ["t", "copy"] {
        run(&[
            "check",
            trace,
            "--require",
            "count(left.word then right.word within 80us) == 299",
            "--require",
            "count(left.word then no right.word within 80us) == 1",
        ]);
    }

    let rows = run(&["export", "t", "-f", "jsonl", "-o", "-", "--event", "word"]);
    let mut asked = HashMap::new();
    for row in rows
        .lines()
        .map(|it| serde_json::from_str::<Value>(it).unwrap())
        .filter(|it| it["event"] == "word")
    {
        let (number, time) = (
            row["fields"]["value"].as_u64().unwrap(),
            row["time_ns"].as_u64().unwrap(),
        );
        match asked.remove(&number) {
            None => _ = asked.insert(number, time),
            Some(since) => assert!(
                (time - since).abs_diff(1000 * exchange(number).1) <= 3000,
                "request {number} took {} ns",
                time - since
            ),
        }
    }
    assert_eq!(Vec::from_iter(asked.into_keys()), [IGNORED]);
}
