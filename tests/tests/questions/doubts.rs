//! At the edges of what was seen, an answer is unknown rather than wrong.

use hwtrace_tests::script::Script;

use crate::asking::{EMITTER, GHZ, ask, named};

const BEGIN: (&str, &str) = ("rd_begin", "u32 open;");
const END: (&str, &str) = ("rd_end", "");
const CANCEL: (&str, &str) = ("rd_cancel", "");
const DECLARED: &str = r#"hwtrace_emitter = "probe"; hwtrace_kind_rd = "span";"#;

#[test]
fn a_span_that_is_still_open_at_the_limit_is_not_under_it() {
    let mut script = Script::new(GHZ, &[&[BEGIN, END]]).with_env(DECLARED);
    let cues = [
        (1, "rd_begin", &[0][..]),
        (2, "rd_end", &[]),
        (10, "rd_begin", &[0]),
    ];
    let asking = ask(script.packet(0, 0..=100, &cues));
    assert_eq!(asking.verdict("max(rd) < 90ns"), Some(false));
    assert_eq!(asking.verdict("max(rd) < 91ns"), Some(true));
}

#[test]
fn a_slow_span_may_have_been_cancelled_in_a_gap() {
    for (events, verdict) in [
        (&[BEGIN, END][..], Some(false)),
        (&[BEGIN, END, CANCEL], None),
    ] {
        let mut script = Script::new(GHZ, &[events]).with_env(DECLARED);
        script.packet(0, 0..=100, &[(10, "rd_begin", &[0])]);
        let asking = ask(script.discard(0, 100..=200, 1));
        assert_eq!(asking.verdict("max(rd) < 50ns"), verdict);
    }
}

#[test]
fn a_span_may_have_ended_before_the_stream_of_its_ends_was_joined() {
    let mut script = Script::new(GHZ, &[&[BEGIN], &[END]]).with_env(DECLARED);
    script.packet(
        0,
        0..=200,
        &[(10, "rd_begin", &[0]), (150, "rd_begin", &[0])],
    );
    let asking = ask(script.skip(1).packet(1, 100..=200, &[(155, "rd_end", &[])]));
    assert_eq!(asking.stats(&[])["spans"][0]["open"], 0);
    assert_eq!(asking.verdict("max(rd) < 50ns"), Some(true));
}

#[test]
fn a_cancel_that_may_be_an_older_spans_leaves_a_latency_unknown() {
    let mut script = Script::new(GHZ, &[&[BEGIN, END, CANCEL]]).with_env(DECLARED);
    let too_many = u32::MAX;
    let cues = [
        (10, "rd_begin", &[too_many][..]),
        (20, "rd_cancel", &[]),
        (90, "rd_end", &[]),
        (92, "rd_begin", &[0]),
        (95, "rd_end", &[]),
    ];
    let asking = ask(script.skip(0).packet(0, 0..=100, &cues));
    assert_eq!(asking.latencies(&[]), [(92, 3)]);
    assert_eq!(asking.verdict("max(rd) < 50ns"), None);
}

#[test]
fn nested_spans_are_unknown_where_one_stamp_may_be_two_cycles() {
    let cues = [
        (10, "rd_begin", &[0][..]),
        (20, "rd_begin", &[1]),
        (30, "rd_begin", &[2]),
        (30, "rd_end", &[]),
        (50, "rd_end", &[]),
        (80, "rd_end", &[]),
    ];
    for (hz, latencies) in [
        (GHZ / 2, &[(10, 70), (20, 10), (30, 20)][..]),
        (GHZ, &[(10, 70)]),
    ] {
        let env = format!(
            "{DECLARED} hwtrace_order_rd = \"nested\"; hwtrace_stream_0_hz = {hz};
             hwtrace_stream_0_late_min_ns = 3; hwtrace_stream_0_late_max_ns = 6;"
        );
        let mut script = Script::new(GHZ, &[&[BEGIN, END]]).with_env(&env);
        assert_eq!(
            ask(script.packet(0, 0..=100, &cues)).latencies(&[]),
            latencies
        );
    }
}

#[test]
fn a_late_join_does_not_take_a_gaps_packet_for_silence() {
    let mut script = Script::new(GHZ, &[&[("tick", "")]]).with_env(DECLARED);
    script.skip(0).discard(0, 0..=900, 5);
    let stats = ask(script.packet(0, 900..=1000, &[(950, "tick", &[])])).stats(&[]);
    assert_eq!(named(&stats, "event_types", "tick")["observed_ns"], 100);
}

const TRIGGER: (&str, &str) = (
    "hwtrace_trigger",
    "enum : u32 { armed, fired, draining } state; enum : u32 { none, why } cause; u32 count;",
);

/// A stream with a history, and the trigger's.
fn with_trigger() -> Script {
    let held = [("phase", "u32 value;"), ("req", ""), ("ack", "")];
    Script::new(GHZ, &[&held, &[TRIGGER]])
        .with_env(EMITTER)
        .with_env("hwtrace_stream_0_history = 1;")
}

/// A history with two stretches. The trigger's stream gives the `earlier` reports, lacks a packet, and gives the `later` ones.
fn around_gap(earlier: &[(u64, &[u32])], later: &[(u64, &[u32])]) -> Script {
    let mut script = with_trigger();
    let report = |script: &mut Script, reports: &[(u64, &[u32])]| {
        for &(cycle, fields) in reports {
            script.packet(1, cycle..=cycle, &[(cycle, TRIGGER.0, fields)]);
        }
    };
    report(&mut script, earlier);
    script.packet(0, 100..=200, &[(100, "phase", &[1]), (199, "req", &[])]);
    script.skip(1).packet(1, 500..=500, &[]);
    report(&mut script, later);
    script.packet(0, 800..=900, &[(800, "phase", &[0])]);
    script.packet(1, 900..=900, &[]);
    script
}

#[test]
fn a_window_whose_end_is_not_reported_ends_with_its_last_event() {
    let (first, draining) = ((90, &[1, 1, 1][..]), (550, &[2, 1, 1][..]));
    let (armed, second) = ((600, &[0, 0, 1][..]), (850, &[1, 1, 2][..]));
    for script in [
        around_gap(&[], &[armed, second]),
        around_gap(&[], &[draining, armed, second]),
        around_gap(&[first], &[armed, second]),
    ] {
        let (asking, miss) = (ask(&script), "req then no ack within 50ns");
        let stats = asking.stats(&[]);
        assert_eq!(named(&stats, "event_types", "req")["observed_ns"], 200);
        assert_eq!(named(&stats, "states", "phase")["shares"]["1"], 0.5);
        assert_eq!(asking.count(miss), 0);
        assert_eq!(asking.triggers(&script, miss), 0);
    }
}

#[test]
fn two_windows_are_not_taken_for_one_if_all_reports_between_them_are_lost() {
    let first = (90, &[1, 1, 1][..]);
    let (second, third) = ((850, &[1, 1, 2][..]), (850, &[1, 1, 3][..]));
    for later in [second, third] {
        let script = around_gap(&[first], &[later]);
        let (asking, miss) = (ask(&script), "req then no ack within 400ns");
        let stats = asking.stats(&[]);
        assert_eq!(named(&stats, "event_types", "req")["observed_ns"], 200);
        assert_eq!(asking.count(miss), 0);
        assert_eq!(asking.triggers(&script, miss), 0);
    }
}

#[test]
fn each_packet_may_end_a_window_where_several_lie_in_one_loss() {
    let script = |count: u32| {
        let mut script = with_trigger();
        script.packet(1, 0..=10, &[(10, TRIGGER.0, &[0, 0, 0])]);
        script.packet(0, 100..=200, &[(100, "phase", &[1]), (199, "req", &[])]);
        script.packet(0, 200..=400, &[(300, "phase", &[0]), (399, "req", &[])]);
        script.skip(1);
        script.packet(1, 500..=600, &[(600, TRIGGER.0, &[0, 0, count])]);
        script
    };
    for (count, known_ns) in [(1, 300), (2, 200)] {
        let stats = ask(&script(count)).stats(&[]);
        assert_eq!(named(&stats, "states", "phase")["observed_ns"], known_ns);
    }
}

#[test]
fn a_history_from_before_the_join_is_whole_if_the_trigger_was_armed() {
    let (never_fired, fired) = ((600, &[0, 0, 0][..]), (850, &[1, 1, 1][..]));
    for script in [
        around_gap(&[], &[fired]),
        around_gap(&[], &[never_fired, fired]),
    ] {
        let (asking, miss) = (ask(&script), "req then no ack within 50ns");
        let stats = asking.stats(&[]);
        assert_eq!(named(&stats, "states", "phase")["observed_ns"], 800);
        assert_eq!(asking.count(miss), 1);
        assert_eq!(asking.triggers(&script, miss), 1);
    }
}

#[test]
fn a_counter_has_no_verdict_over_a_loss_that_its_total_did_not_bridge() {
    let verdict = |fields, samples: [&[u32]; 3], is_sampled_after| {
        let mut script = Script::new(GHZ, &[&[("bytes", fields)]]);
        script.packet(
            0,
            0..=1000,
            &[(0, "bytes", samples[0]), (1000, "bytes", samples[1])],
        );
        let after = [(9000, "bytes", samples[2])];
        script
            .skip(0)
            .packet(0, 9000..=9001, &after[..usize::from(is_sampled_after)]);
        ask(&script).verdict("rate(bytes) >= 1G")
    };
    let wide: [&[u32]; 3] = [&[0, 0], &[1000, 0], &[9000, 0]];
    assert_eq!(verdict("u64 total;", wide, true), Some(true));
    assert_eq!(verdict("u64 total;", wide, false), None);
    assert_eq!(verdict("u32 total;", [&[0], &[1000], &[9000]], true), None);
}

#[test]
fn one_lost_event_may_have_been_several_values_or_hits() {
    let mut script = Script::new(GHZ, &[&[BEGIN, END, ("row", "u32 v[2];")]]);
    script.packet(0, 0..=100, &[(1, "rd_begin", &[0]), (2, "row", &[1, 1])]);
    let asking = ask(script.discard(0, 100..=200, 1));
    assert_eq!(asking.verdict("p60(row) < 5"), None);
    assert_eq!(asking.verdict("count(rd || rd_end) <= 1"), None);
    assert_eq!(asking.verdict("count(rd || rd_end) <= 2"), Some(true));
}

#[test]
fn what_is_not_a_number_is_on_neither_side_of_a_limit() {
    let verdict = |values: [f32; 2], requirement| {
        let float = "floating_point { exp_dig = 8; mant_dig = 24; align = 8; } v;";
        let [a, b] = values.map(|it| [it.to_bits()]);
        let mut script = Script::new(GHZ, &[&[("t", float)]]);
        ask(script.packet(0, 0..=9, &[(1, "t", &a), (2, "t", &b)])).verdict(requirement)
    };
    assert_eq!(verdict([1.0, f32::NAN], "max(t) < 5"), None);
    assert_eq!(verdict([9.0, f32::NAN], "max(t) < 5"), Some(false));
    assert_eq!(
        verdict([f32::NEG_INFINITY, f32::INFINITY], "mean(t) == 5"),
        None
    );
}

#[test]
fn a_torn_packet_takes_no_time_from_those_before_it() {
    let mut script = Script::new(GHZ, &[&[("a", "")]]);
    script.packet(0, 0..=1000, &[(5, "a", &[])]);
    let asking = ask(script.packet(0, 1000..=2000, &[(1500, "a", &[])]));
    let path = asking.0.path().join("t/stream_0");
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() - 9]).unwrap();
    let stats = serde_json::from_slice(&asking.run("stats t --json", &[]).stdout).unwrap();
    assert_eq!(named(&stats, "event_types", "a")["observed_ns"], 1000);
}

#[test]
fn a_stop_waits_for_a_history_as_long_as_that_is_catching_up() {
    let mut script = Script::new(1000, &[&[("slow", "")], &[("fault", "")]])
        .with_env("hwtrace_stream_0_history = 1;");
    script.packet(1, 0..=100, &[(100, "fault", &[])]);
    for second in 1..=10 {
        script.packet(0, second - 1..=second, &[(second, "slow", &[])]);
        script.packet(1, 1000 * second - 900..=1000 * second + 100, &[]);
    }
    let asking = ask(&script);
    std::fs::write(asking.0.path().join("link"), script.link()).unwrap();
    let capture = "capture --file link --metadata t/metadata --stop-on fault -o out";
    asking.text(capture, &[]);
    assert_eq!(asking.text("print out", &[]).matches(" slow").count(), 10);
}
