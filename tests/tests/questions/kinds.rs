//! What counters, states and handshakes say, over the time that was observed.

use hwtrace_tests::script::Script;
use serde_json::json;

use crate::asking::{EMITTER, GHZ, ask, named, words};

const PHASE: (&str, &str) = ("phase", "enum : u32 { idle, busy } value;");

#[test]
fn a_declared_kind_wins_over_the_names_of_fields() {
    let events = [
        ("a", "u32 value;"),
        ("b", "u32 value; u32 why;"),
        ("x_begin", ""),
        ("x_end", ""),
    ];
    let cues = [
        (0, "a", &[1][..]),
        (0, "b", &[1, 1]),
        (1, "x_begin", &[]),
        (2, "x_end", &[]),
    ];
    let kinds = |env| {
        let stats = ask(Script::new(GHZ, &[&events])
            .with_env(env)
            .packet(0, 0..=9, &cues))
        .stats(&[]);
        ["a", "b", "x_begin"].map(|name| {
            named(&stats, "event_types", name)["kind"]
                .as_str()
                .unwrap()
                .to_owned()
        })
    };
    assert_eq!(kinds(""), ["state", "plain", "span"]);
    assert_eq!(
        kinds(r#"hwtrace_kind_a = "plain"; hwtrace_kind_b = "state";"#),
        ["plain", "state", "span"]
    );
    assert_eq!(
        kinds(r#"hwtrace_kind_x_begin = "plain";"#),
        ["state", "plain", "plain"]
    );
    assert_eq!(
        kinds(r#"hwtrace_emitter = "probe"; hwtrace_kind_b = "plain";"#),
        ["plain"; 3]
    );
}

#[test]
fn a_loss_takes_its_time_from_its_own_streams_rates_and_shares_alone() {
    let mut script = Script::new(
        1000,
        &[&[("tick", ""), PHASE], &[("tock", ""), ("never", "")]],
    )
    .with_env(r#"hwtrace_stream_0 = "bus";"#);
    script.packet(
        0,
        0..=1000,
        &[
            (0, "phase", &[0]),
            (5, "tick", &[]),
            (750, "phase", &[1]),
            (800, "phase", &[1]),
        ],
    );
    script.discard(0, 1000..=9000, 50);
    script.packet(
        0,
        9000..=10_000,
        &[(9005, "tick", &[]), (9500, "phase", &[1])],
    );
    script.packet(1, 0..=10_000, &[(5000, "tock", &[])]);
    let asking = ask(&script);
    let stats = asking.stats(&[]);
    let rates = ["tick", "tock", "never"]
        .map(|name| named(&stats, "event_types", name)["per_second"].as_f64());
    assert_eq!(rates, [1.0, 0.1, 0.0].map(Some));
    assert_eq!(
        stats["states"][0]["shares"],
        json!({ "idle": 0.5, "busy": 0.5 })
    );
    let text = words(&asking.text("stats t", &[]));
    assert!(
        text.contains("bus 3 6 50 0 2 s") && text.contains("phase idle 50% busy 50%"),
        "{text}"
    );
    assert_eq!(
        ["count(never) == 0", "count(tick) == 2"].map(|it| asking.verdict(it)),
        [Some(true), None]
    );
}

#[test]
fn a_counter_counts_through_a_wrap_and_not_across_a_restart() {
    let total = |env, totals: &[u32]| {
        let totals: Vec<[u32; 1]> = totals.iter().map(|&total| [total]).collect();
        let cues: Vec<_> = (1..)
            .zip(&totals)
            .map(|(at, total)| (1000 * at, "bytes", &total[..]))
            .collect();
        let mut script = Script::new(1000, &[&[("bytes", "u32 total;")]]).with_env(env);
        let counter = ask(script.packet(0, 0..=9000, &cues)).stats(&[])["counters"][0].clone();
        (counter["total"].as_u64(), counter["per_second"].as_f64())
    };
    assert_eq!(total(EMITTER, &[100, 200, 300]), (Some(300), Some(100.0)));
    assert_eq!(total("", &[700, 800, 900]), (Some(200), Some(100.0)));
    assert_eq!(total("", &[u32::MAX - 49, 50]), (Some(100), Some(100.0)));
    assert_eq!(total("", &[800, 900, 5, 105]), (Some(200), Some(100.0)));
    assert_eq!(total("", &[7]), (None, None));
}

#[test]
fn a_handshakes_utilisation_leaves_out_the_period_that_a_gap_began() {
    let mut script = Script::new(
        GHZ,
        &[&[("bus", "u32 beats; u32 stalls; u32 longest_stall;")]],
    )
    .with_env(EMITTER);
    script
        .packet(
            0,
            0..=250,
            &[(100, "bus", &[20, 10, 4]), (200, "bus", &[40, 0, 0])],
        )
        .skip(0);
    script.packet(
        0,
        850..=1000,
        &[(900, "bus", &[100, 0, 77]), (1000, "bus", &[30, 20, 9])],
    );
    let expected = json!({ "name": "bus", "beats": 190, "stalls": 30, "longest_stall": 77, "utilisation": 0.3, "stalled": 0.1, "per_second": 3e8 });
    assert_eq!(ask(&script).stats(&[])["handshakes"][0], expected);
}

#[test]
fn time_in_which_a_source_was_off_or_a_history_was_overwritten_is_not_observed() {
    let status = [
        (
            "hwtrace_control",
            r#"enum : u32 { announce, enable, disable } command; enum : u32 { "*", tick, tock } source;"#,
        ),
        (
            "hwtrace_trigger",
            "enum : u32 { armed, fired, draining } state; enum : u32 { none, why } cause; u32 count;",
        ),
    ];
    let mut script = Script::new(
        1_000_000,
        &[&[("tick", ""), ("tock", "")], &[("held", "")], &status],
    )
    .with_env(EMITTER)
    .with_env("hwtrace_stream_1_history = 1;");
    script.packet(
        0,
        0..=10_000,
        &[(1, "tick", &[]), (1, "tock", &[]), (9500, "tick", &[])],
    );
    script
        .packet(1, 1000..=2000, &[(1000, "held", &[])])
        .packet(1, 8000..=9000, &[(8000, "held", &[])]);
    let (control, trigger) = (status[0].0, status[1].0);
    let cues = [
        (1000, control, &[2, 1][..]),
        (1500, trigger, &[1, 1, 1]),
        (2000, trigger, &[2, 1, 1]),
        (2100, trigger, &[0, 0, 1]),
        (8500, trigger, &[1, 1, 2]),
        (9000, control, &[1, 0]),
    ];
    let asking = ask(script.packet(2, 0..=10_000, &cues));
    let stats = asking.stats(&[]);
    let milliseconds = ["tick", "tock", "held"].map(|name| {
        named(&stats, "event_types", name)["observed_ns"]
            .as_u64()
            .unwrap()
            / 1_000_000
    });
    assert_eq!(milliseconds, [2, 10, 2]);
    assert_eq!(asking.verdict("rate(tick) == 1k"), Some(true));
    assert_eq!(asking.count("silent(tick) > 2ms"), 0);
    assert_eq!(asking.triggers(&script, "silent(tick) > 2ms"), 0);
    assert_eq!(asking.triggers(&script, "silent(tock) > 2ms"), 1);
}

#[test]
fn a_devices_text_never_reaches_the_terminal_as_control_characters() {
    let events = [
        ("a\x1b[2J", "enum : u32 { \"b\x1b]0;\u{9b}\x07\" } value;"),
        ("c\x1b_begin", ""),
        ("c\x1b_end", ""),
    ];
    let mut script = Script::new(GHZ, &[&events])
        .with_env("hwtrace_stream_0 = \"d\x1b[H\"; hostname = \"e\x1b[H\";");
    script.packet(
        0,
        0..=9,
        &[
            (1, events[0].0, &[0]),
            (2, events[1].0, &[]),
            (3, events[2].0, &[]),
            (4, events[1].0, &[]),
        ],
    );
    let asking = ask(&script);
    for command in [
        "print t",
        "stats t --slowest 1 --by value",
        "stats t --json",
        "diff t t --all",
        "stats t --where a.x>1",
        "check t --require count(z)>1",
    ] {
        let output = asking.run(command, &[]);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains('a') && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{command}: {text:?}"
        );
    }
}
