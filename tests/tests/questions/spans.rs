//! Which begin an end closes.

use hwtrace_tests::script::Script;
use serde_json::json;

use crate::asking::{EMITTER, GHZ, ask, words};

const PLAIN: &[(&str, &str)] = &[("rd_begin", "u32 tag;"), ("rd_end", "u32 tag;")];
const COUNTED: &[(&str, &str)] = &[("rd_begin", "u32 open;"), ("rd_end", ""), ("rd_cancel", "")];
const DECLARED: &str = r#"hwtrace_emitter = "probe"; hwtrace_kind_rd = "span";"#;

fn overlapping(env: &str) -> Script {
    let mut script = Script::new(GHZ, &[PLAIN]).with_env(env);
    let cues = [
        (10, "rd_begin", &[1][..]),
        (20, "rd_begin", &[1]),
        (25, "rd_begin", &[2]),
        (35, "rd_end", &[1]),
        (45, "rd_end", &[1]),
        (60, "rd_end", &[2]),
    ];
    script.packet(0, 0..=100, &cues);
    script
}

#[test]
fn our_emitters_spans_end_in_order_and_others_nest_unless_told_otherwise() {
    let (in_order, nested) = (
        [(10, 25), (20, 25), (25, 35)],
        [(10, 35), (20, 15), (25, 35)],
    );
    let (ours, theirs) = (ask(&overlapping(EMITTER)), ask(&overlapping("")));
    assert_eq!(ours.latencies(&[]), in_order);
    assert_eq!(theirs.latencies(&[]), nested);
    assert_eq!(ours.latencies(&["--order", "rd=nested"]), nested);
    assert_eq!(theirs.latencies(&["--order", "rd=in-order"]), in_order);
    assert_eq!(
        ask(&overlapping(r#"hwtrace_order_rd = "in-order";"#)).latencies(&[]),
        in_order
    );
    for command in ["stats t", "check t", "print t", "diff t t"] {
        ours.refuses(command, &["--order", "rf=nested"], &["^^", "rd"]);
    }
}

#[test]
fn in_hardware_an_end_closes_an_older_span_before_one_of_its_own_cycle() {
    let cues = [
        (10, "rd_begin", &[0][..]),
        (20, "rd_begin", &[0]),
        (20, "rd_end", &[0]),
        (30, "rd_end", &[0]),
        (40, "rd_begin", &[0]),
        (40, "rd_end", &[0]),
    ];
    let asking = |env| {
        ask(Script::new(GHZ, &[PLAIN])
            .with_env(env)
            .packet(0, 0..=100, &cues))
    };
    for order in ["rd=in-order", "rd=nested"] {
        assert_eq!(
            asking(EMITTER).latencies(&["--order", order]),
            [(10, 10), (20, 10), (40, 0)]
        );
    }
    assert_eq!(asking("").latencies(&[]), [(10, 20), (20, 0), (40, 0)]);
}

#[test]
fn after_a_gap_the_chips_count_lets_pairing_resume_while_spans_overlap() {
    let later = [
        (205, "rd_end", &[][..]),
        (210, "rd_begin", &[2]),
        (215, "rd_end", &[]),
        (220, "rd_begin", &[2]),
        (225, "rd_end", &[]),
        (235, "rd_end", &[]),
        (245, "rd_end", &[]),
    ];
    let gaps: [fn(&mut Script) -> &mut Script; 3] = [
        |it| {
            it.packet(0, 0..=100, &[(90, "rd_begin", &[0])])
                .discard(0, 100..=200, 20)
        },
        |it| it.packet(0, 0..=100, &[(90, "rd_begin", &[0])]).skip(0),
        |it| it.skip(0),
    ];
    for gap in gaps {
        let asking = ask(
            gap(&mut Script::new(GHZ, &[COUNTED]).with_env(DECLARED)).packet(0, 200..=300, &later),
        );
        assert_eq!(asking.latencies(&[]), [(210, 25), (220, 25)]);
        assert_eq!(asking.stats(&[])["spans"][0]["unknown"], 3);
    }
}

#[test]
fn without_that_count_spans_in_order_stay_unknown_after_a_gap_and_the_way_out_is_named() {
    let mut script = Script::new(GHZ, &[PLAIN]).with_env(EMITTER);
    script.skip(0).packet(
        0,
        0..=100,
        &[
            (10, "rd_begin", &[0]),
            (15, "rd_end", &[0]),
            (20, "rd_begin", &[0]),
            (25, "rd_end", &[0]),
        ],
    );
    let asking = ask(&script);
    let stats = asking.stats(&[]);
    assert_eq!(
        (&stats["spans"][0]["count"], &stats["spans"][0]["unknown"]),
        (&json!(0), &json!(2))
    );
    assert!(
        stats["warnings"][0]
            .as_str()
            .unwrap()
            .contains("--order rd=nested")
    );
    assert_eq!(asking.verdict("max(rd) < 1us"), None);
    assert_eq!(
        asking.latencies(&["--order", "rd=nested"]),
        [(10, 5), (20, 5)]
    );
}

#[test]
fn a_cancelled_span_does_not_count_and_one_that_never_ends_is_shown() {
    let cues = [
        (10, "rd_begin", &[0][..]),
        (20, "rd_begin", &[1]),
        (25, "rd_cancel", &[]),
        (30, "rd_end", &[]),
        (40, "rd_begin", &[0]),
    ];
    let asking = ask(Script::new(GHZ, &[COUNTED])
        .with_env(DECLARED)
        .packet(0, 0..=5000, &cues));
    assert_eq!(asking.latencies(&[]), [(20, 10)]);
    let span = &asking.stats(&[])["spans"][0];
    assert_eq!(
        ["cancelled", "open", "longest_open_ns"].map(|key| span[key].as_u64()),
        [1, 1, 4960].map(Some)
    );
    let text = asking.text("stats t", &[]);
    assert!(
        text.contains(
            "1 still open at the end, the oldest for 4.96 us from cycle 40. No other took so long."
        ),
        "{text}"
    );
    assert_eq!(asking.verdict("max(rd) < 1us"), Some(false));
    assert_eq!(asking.verdict("max(rd) < 10us"), Some(true));
}

#[test]
fn a_span_may_end_in_another_stream_that_is_read_first() {
    let mut script =
        Script::new(GHZ, &[&[("rd_end", "")], &[("rd_begin", "u32 open;")]]).with_env(DECLARED);
    script.packet(
        0,
        0..=100,
        &[
            (10, "rd_end", &[]),
            (30, "rd_end", &[]),
            (90, "rd_end", &[]),
        ],
    );
    script.packet(
        1,
        0..=50,
        &[
            (10, "rd_begin", &[0]),
            (20, "rd_begin", &[0]),
            (30, "rd_begin", &[1]),
        ],
    );
    let asking = ask(&script);
    assert_eq!(asking.latencies(&[]), [(10, 0), (20, 10), (30, 60)]);
    assert_eq!(asking.triggers(&script, "rd.duration >= 10ns"), 2);
}

#[test]
fn across_clocks_an_end_may_be_stamped_first_and_a_verdict_allows_for_the_error() {
    let late = "hwtrace_stream_0_late_min_ns = 20; hwtrace_stream_0_late_max_ns = 50;";
    let mut script = Script::new(
        GHZ,
        &[&[("rd_begin", "u32 serial;")], &[("rd_end", "u32 serial;")]],
    )
    .with_env(DECLARED)
    .with_env(late);
    script.packet(
        0,
        0..=900,
        &[(140, "rd_begin", &[0]), (300, "rd_begin", &[1])],
    );
    script.packet(1, 0..=900, &[(110, "rd_end", &[0]), (500, "rd_end", &[1])]);
    let asking = ask(&script);
    assert_eq!(asking.latencies(&[]), [(140, 0), (300, 200)]);
    let verdicts =
        ["219ns", "240ns", "251ns"].map(|limit| asking.verdict(&format!("max(rd) < {limit}")));
    assert_eq!(verdicts, [Some(false), None, Some(true)]);
}

#[test]
fn spans_are_split_by_a_field_of_either_end_and_the_slowest_show_labels_and_hexadecimal() {
    let events = [
        ("rd_begin", "hex addr;"),
        ("rd_end", "enum : u32 { rom, sdram } target;"),
    ];
    let cues = [
        (10, "rd_begin", &[0x40][..]),
        (12, "rd_end", &[0]),
        (20, "rd_begin", &[0xBEEF]),
        (90, "rd_end", &[1]),
        (100, "rd_begin", &[0x80]),
        (130, "rd_end", &[1]),
    ];
    let asking = ask(Script::new(100_000_000, &[&events]).packet(0, 0..=200, &cues));
    let span = &asking.stats(&["--by", "rd.target", "--slowest", "1"])["spans"][0];
    let group = |at: usize| ["key", "count", "max_ns"].map(|key| span["groups"][at][key].clone());
    assert_eq!(
        json!([group(0), group(1)]),
        json!([["rom", 1, 20], ["sdram", 2, 700]])
    );
    assert_eq!(
        span["slowest"][0]["fields"],
        json!({ "addr": 0xBEEF, "target": "sdram" })
    );
    let text = words(&asking.text("stats t --by rd.target --slowest 2", &[]));
    for row in [
        "target = sdram 2 0 300 ns",
        "700 ns 20 addr = 0xbeef, target = sdram 300 ns 100",
        "rd_begin.addr 0x40 - 0xbeef",
    ] {
        assert!(text.contains(row), "no {row:?} in {text}");
    }
    asking.refuses("stats t --by rd.tagret", &[], &["^^^^^^", "`target`"]);
}
