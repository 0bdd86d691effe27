//! `diff`.

use hwtrace_tests::script::Script;
use serde_json::{Value, json};

use crate::asking::{Asking, GHZ, ask, words};

/// So many reads of this length, one each 1000 cycles, during which the state is busy.
fn script(reads: u64, cycles: u64) -> Script {
    let events = [
        ("rd_begin", ""),
        ("rd_end", ""),
        ("phase", "enum : u32 { idle, busy } value;"),
        ("drop", ""),
    ];
    let read = |index| {
        let (begin, end) = (1000 * index, 1000 * index + cycles);
        [
            (begin, "rd_begin", &[][..]),
            (begin, "phase", &[1]),
            (end, "rd_end", &[]),
            (end, "phase", &[0]),
        ]
    };
    let mut script = Script::new(GHZ, &[&events]);
    script.packet(
        0,
        0..=1000 * reads,
        &(0..reads).flat_map(read).collect::<Vec<_>>(),
    );
    script
}

/// The exit status, and the measures that are not known to be within the tolerance.
fn diff(asking: &Asking, flags: &str) -> (i32, Value) {
    let output = asking.run(format!("diff t new --json {flags}").trim_end(), &[]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let figures = report["figures"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["within"] != true);
    (
        output.status.code().unwrap(),
        figures.map(|it| it["measure"].clone()).collect(),
    )
}

#[test]
fn a_longer_trace_of_the_same_design_differs_in_nothing() {
    let asking = ask(&script(10, 100)).and("new", &script(70, 100));
    assert_eq!(diff(&asking, "--tolerance 0%"), (0, json!([])));
}

#[test]
fn a_change_past_the_tolerance_fails_and_is_named() {
    let asking = ask(&script(10, 100)).and("new", &script(10, 110));
    assert_eq!(diff(&asking, ""), (0, json!([])));
    let changed = json!([
        "p50(rd)",
        "p90(rd)",
        "p99(rd)",
        "p999(rd)",
        "share(phase == busy)"
    ]);
    assert_eq!(diff(&asking, "--tolerance 9.9%"), (4, changed));
    assert_eq!(
        diff(&asking, "--tolerance 9.9% --only phase"),
        (4, json!(["share(phase == busy)"]))
    );
    let text = words(&String::from_utf8_lossy(
        &asking.run("diff t new --tolerance 5%", &[]).stdout,
    ));
    assert!(
        text.contains("p99(rd) 100 ns 110 ns +10% past the tolerance"),
        "{text}"
    );
    asking.refuses("diff t new --tolerance 10", &[], &["10%"]);
}

#[test]
fn an_event_that_only_one_has_fails_and_a_loss_leaves_the_answer_unknown() {
    let (mut drops, mut lossy) = (script(100, 100), script(100, 100));
    drops.packet(0, 100_000..=100_001, &[(100_000, "drop", &[])]);
    assert_eq!(
        diff(&ask(&script(10, 100)).and("new", &drops), ""),
        (4, json!(["rate(drop)"]))
    );
    lossy.discard(0, 100_000..=100_500, 9);
    assert_eq!(diff(&ask(&script(10, 100)).and("new", &lossy), "").0, 3);
}

#[test]
fn a_change_that_a_loss_could_explain_is_unknown() {
    let mut lossy = script(100, 200);
    lossy.discard(0, 100_000..=100_500, 9);
    assert_eq!(diff(&ask(&script(10, 100)).and("new", &lossy), "").0, 3);
}

#[test]
fn a_new_hang_fails_and_a_read_in_flight_does_not() {
    for (end, expected) in [
        (100_150, (0, json!([]))),
        (100_500, (4, json!(["open(rd)"]))),
    ] {
        let mut new = script(100, 100);
        new.packet(0, 100_000..=end, &[(100_000, "rd_begin", &[])]);
        let asking = ask(&script(10, 100)).and("new", &new);
        assert_eq!(diff(&asking, ""), expected);
        asking.refuses("diff t new --only rd --only phsae", &[], &["phsae"]);
    }
}
