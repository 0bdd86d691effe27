//! Verdicts: true, false, or unknown.

use std::fs;

use hwtrace_tests::script::Script;
use serde_json::json;

use crate::asking::{Asking, GHZ, ask, words};

const EVENTS: &[(&str, &str)] = &[
    ("rd_begin", ""),
    ("rd_end", ""),
    ("drop", "i32 level;"),
    ("phase", "enum : u32 { idle, busy } value;"),
];

/// One span after another, each of so many cycles, in one packet that lasts until `end`.
fn reads(frequency_hz: u64, cycles: impl IntoIterator<Item = u64>) -> (Script, u64) {
    let (mut cues, mut now) = (vec![(0, "phase", &[1][..])], 0);
    for cycles in cycles {
        cues.extend([(now, "rd_begin", &[][..]), (now + cycles, "rd_end", &[])]);
        now += cycles;
    }
    let mut script = Script::new(frequency_hz, &[EVENTS, &[("other", "")]]);
    script.packet(0, 0..=now, &cues);
    (script, now)
}

#[track_caller]
fn assert_verdicts(asking: &Asking, expected: &[(&str, Option<bool>)]) {
    for &(requirement, verdict) in expected {
        assert_eq!(asking.verdict(requirement), verdict, "{requirement}");
    }
}

#[test]
fn a_percentile_is_judged_to_the_cycle_even_where_its_histogram_is_rounded() {
    let asking = ask(&reads(GHZ, (1..=100_000).map(|rank| 10_000_000 + rank)).0);
    let p99 = 10_099_000;
    for (operator, limit, is_met) in [
        ("<", p99, false),
        ("<=", p99, true),
        ("==", p99, true),
        ("<", p99 + 1, true),
        (">", p99 - 1, true),
    ] {
        let entry = asking.require(&format!("p99(rd) {operator} {limit}ns"), &[]);
        assert_eq!(entry["verdict"], is_met, "{operator} {limit}");
        assert_eq!(
            entry["value"].as_u64().unwrap().cmp(&limit),
            p99.cmp(&limit)
        );
    }
}

#[test]
fn times_are_compared_exactly_on_a_clock_whose_cycle_is_no_whole_nanosecond() {
    let asking = ask(&reads(48_000_000, [47, 48, 48, 48, 49]).0);
    let all_true = [
        "p50(rd) == 1us",
        "p50(rd) == 48cycles",
        "mean(rd) == 1us",
        "max(rd) > 1020ns",
        "max(rd) < 1021ns",
        "min(rd) == 47cycles",
        "rate(rd) == 1M",
        "share(phase == busy) == 100%",
    ];
    assert_verdicts(
        &asking,
        &all_true.map(|requirement| (requirement, Some(true))),
    );
    assert_eq!(
        ["rd.duration > 1us", "rd.duration >= 1us", "open(rd) > 1us"].map(|it| asking.count(it)),
        [1, 4, 1]
    );
}

#[test]
fn a_loss_leaves_unknown_only_what_it_could_decide() {
    let (mut script, end) = reads(GHZ, (1..=100).map(|rank| 10 * rank));
    let (mut lost, tail) = (script.clone(), [(end + 500, "phase", &[1][..])]);
    script
        .discard(0, end..=end + 500, 3)
        .packet(0, end + 500..=end + 600, &tail);
    let (yes, no) = (Some(true), Some(false));
    assert_verdicts(
        &ask(&script),
        &[
            ("count(drop) == 0", None),
            ("count(drop) <= 3", yes),
            ("count(rd) < 100", no),
            ("count(other) == 0", yes),
            ("max(rd) < 1us", no),
            ("max(rd) < 1ms", None),
            ("min(rd) < 1us", yes),
            ("mean(rd) < 1ms", None),
            ("p50(rd) <= 520ns", yes),
            ("p50(rd) <= 510ns", None),
            ("p50(rd) < 490ns", no),
            ("share(phase == busy) > 99%", yes),
            ("share(phase == busy) > 99.5%", None),
            ("rate(drop) < 1", None),
        ],
    );
    lost.skip(0).packet(0, end + 500..=end + 600, &tail);
    assert_verdicts(
        &ask(&lost),
        &[
            ("count(drop) < 1M", None),
            ("count(rd) >= 100", yes),
            ("p50(rd) < 1ms", None),
            ("max(rd) < 1us", no),
        ],
    );
}

#[test]
fn a_producer_that_cannot_count_losses_proves_nothing_absent_unless_that_is_assumed() {
    let script = reads(GHZ, [10, 20]).0;
    let asking = ask(&script);
    fs::write(
        asking.0.path().join("t/metadata"),
        script.metadata().replace("events_discarded", "spare"),
    )
    .unwrap();
    assert_verdicts(
        &asking,
        &[("count(drop) == 0", None), ("max(rd) < 15ns", Some(false))],
    );
    assert_eq!(
        asking.require("count(drop) == 0", &["--assume-no-loss"])["verdict"],
        true
    );
}

#[test]
fn figures_of_fields_are_exact_and_one_of_nothing_is_unknown() {
    let mut script = Script::new(GHZ, &[EVENTS]);
    script.packet(
        0,
        0..=100,
        &[
            (1, "drop", &[-7_i32 as u32]),
            (2, "drop", &[2]),
            (60, "drop", &[8]),
        ],
    );
    let asking = ask(&script);
    let values = ["min", "mean", "p50", "max"]
        .map(|it| asking.require(&format!("{it}(drop.level) < 9"), &[])["value"].clone());
    assert_eq!(json!(values), json!([-7, 1.0, 2, 8]));
    assert_verdicts(
        &asking,
        &[("mean(drop) == 1", Some(true)), ("p99(rd) < 1s", None)],
    );
    assert_eq!(
        asking.require("count(drop) == 1", &["--begin", "+50ns"])["verdict"],
        true
    );
    asking.refuses(
        "check t --begin +1s --require",
        &["count(drop) == 0"],
        &["outside the trace"],
    );
}

#[test]
fn false_outranks_unknown_and_the_text_gives_each_verdict_and_value() {
    let asking = ask(&reads(GHZ, [1500]).0);
    let requirements = ["count(drop) == 0", "max(rd) < 1us", "max(drop.level) < 1"];
    let output = asking.run(
        "check t",
        &requirements.map(|it| ["--require", it]).concat(),
    );
    assert_eq!(output.status.code(), Some(4));
    let text = words(&String::from_utf8_lossy(&output.stdout));
    let rows = "true count(drop) == 0 0 FALSE max(rd) < 1us 1.5 us unknown max(drop.level) < 1 - there was nothing";
    assert!(text.contains(rows), "{text}");
    asking.refuses("check t --require", &["p99(dr) < 1us"], &["^^", "rd"]);
    asking.refuses(
        "check t --require",
        &["share(phase == bussy) < 1%"],
        &["^^^^^", "`busy`"],
    );
    asking.refuses(
        "check t --require",
        &["count(drop.level > 5 && drop.level < 3) == 0"],
        &["never holds"],
    );
}
