//! `--where`, `--around`, and times in cycles or from the start.

use hwtrace_tests::script::Script;
use serde_json::json;

use crate::asking::{GHZ, ask, named};

const EVENTS: &[(&str, &str)] = &[
    ("rd_begin", "u32 addr;"),
    ("rd_end", ""),
    ("drop", "u32 size;"),
    ("phase", "enum : u32 { idle, busy } value;"),
];

fn script(frequency_hz: u64) -> Script {
    let mut script = Script::new(frequency_hz, &[EVENTS]);
    script.packet(
        0,
        1000..=1499,
        &[
            (1000, "phase", &[0]),
            (1010, "rd_begin", &[1]),
            (1020, "rd_end", &[]),
            (1100, "rd_begin", &[2]),
            (1200, "drop", &[5]),
            (1300, "drop", &[6]),
            (1300, "phase", &[1]),
        ],
    );
    script.packet(
        0,
        1500..=2000,
        &[
            (1600, "rd_end", &[]),
            (1700, "rd_begin", &[3]),
            (1800, "drop", &[7]),
        ],
    );
    script
}

#[test]
fn where_gives_both_events_of_a_span_and_those_that_never_ended() {
    let asking = ask(&script(GHZ));
    for (condition, cycles) in [
        ("drop.size >= 6", &[1300, 1800][..]),
        ("rd.duration > 400ns", &[1100, 1600]),
        ("rd.duration > 200ns", &[1100, 1600, 1700]),
        ("rd.addr == 1 || drop.size == 5", &[1010, 1020, 1200]),
        ("rd_begin.addr == 1", &[1010]),
        ("drop && phase == busy", &[1300, 1800]),
        ("!rd && !drop", &[1000, 1300]),
        ("rd_begin then drop", &[1200, 1800]),
    ] {
        assert_eq!(
            asking.printed(&["--where", condition]),
            cycles,
            "{condition}"
        );
    }
    assert_eq!(
        asking.printed(&["--where", "rd", "--event", "*_end", "--begin", "1500cycles"]),
        [1600]
    );
    assert_eq!(
        asking.printed(&["--where", "rd > 400ns", "--follow", "--end", "1650cycles"]),
        [1100, 1600]
    );
    asking.refuses("print t --where", &["drop.sise > 1"], &["^^^^", "`size`"]);
    asking.refuses(
        "stats t --where",
        &["silent(drop) > 1ns"],
        &["^^", "--around"],
    );
}

#[test]
fn stats_of_a_part_are_of_that_part() {
    let asking = ask(&script(GHZ));
    assert_eq!(
        asking.latencies(&["--where", "rd.addr >= 2"]),
        [(1100, 500)]
    );
    assert_eq!(
        asking.stats(&["--where", "phase == busy"])["states"][0]["shares"],
        json!({ "busy": 0.7 })
    );
    let late = asking.stats(&["--begin", "+250ns", "--end", "1750cycles"]);
    assert_eq!(
        (&late["events"], &late["duration_ns"]),
        (&json!(4), &json!(500))
    );
    assert_eq!(
        late["states"][0]["shares"],
        json!({ "idle": 0.1, "busy": 0.9 })
    );
    assert_eq!(named(&late, "event_types", "drop")["per_second"], 2e6);
    assert_eq!(
        ["max_ns", "longest_open_ns"].map(|key| late["spans"][0][key].as_u64()),
        [Some(500), Some(50)]
    );
}

#[test]
fn around_gives_each_event_near_a_hit_once_with_both_edges_included() {
    for frequency_hz in [GHZ, 48_000_000] {
        let asking = ask(&script(frequency_hz));
        let around = |condition, reach: &str| {
            asking.printed(
                &[
                    &["--around", condition],
                    &*reach.split_terminator(' ').collect::<Vec<_>>(),
                ]
                .concat(),
            )
        };
        assert_eq!(around("drop.size == 5", ""), [1100, 1200, 1300, 1300]);
        assert_eq!(around("drop.size == 5", "--before 99cycles"), [1200]);
        assert_eq!(
            around("drop", "--before 100cycles --after 0ns"),
            [1100, 1200, 1300, 1300, 1700, 1800]
        );
        assert_eq!(around("open(rd) > 400cycles", "--after 100cycles"), [1600]);
        assert_eq!(around("drop.size == 99", ""), [0; 0]);
    }
}

#[test]
fn times_can_be_cycles_or_count_from_the_start() {
    let asking = ask(&script(48_000_000));
    assert_eq!(
        asking.printed(&["--begin", "1020cycles", "--end", "1200cycles"]),
        [1020, 1100, 1200]
    );
    assert_eq!(
        asking.printed(&["--begin", "+20cycles", "--end", "+200cycles"]),
        [1020, 1100, 1200]
    );
    assert_eq!(asking.printed(&["--begin", "+14us"]), [1700, 1800]);

    let runs = asking.and("u/a", &script(GHZ)).and("u/b", &script(GHZ / 2));
    runs.refuses("print u --begin 1020cycles", &[], &["have cycle 1020"]);
}

#[test]
fn an_event_that_steps_back_into_the_period_is_kept() {
    let mut script = Script::new(GHZ, &[EVENTS]);
    script.packet(
        0,
        0..=100,
        &[
            (10, "drop", &[1]),
            (60, "drop", &[2]),
            (20, "drop", &[3]),
            (70, "drop", &[4]),
        ],
    );
    script.packet(0, 100..=200, &[(110, "drop", &[5]), (30, "drop", &[6])]);
    let asking = ask(&script);
    assert_eq!(asking.printed(&["--end", "50cycles"]), [10, 20, 30]);
    assert_eq!(
        asking.printed(&["--end", "50cycles", "--where", "drop.size > 1"]),
        [20, 30]
    );
    assert_eq!(asking.stats(&["--end", "50cycles"])["events"], 3);
}
