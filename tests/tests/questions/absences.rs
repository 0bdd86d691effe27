//! When it can be said that something did not happen.

use hwtrace_tests::script::Script;

use crate::asking::{EMITTER, GHZ, ask};

const STREAMS: &[&[(&str, &str)]] = &[&[("a", "")], &[("b", "")]];

/// `b`'s stream ends after a second, and `a`'s after so many.
fn dying(seconds: u64) -> Script {
    let mut script = Script::new(GHZ, STREAMS);
    script.packet(0, 0..=GHZ, &[(5, "a", &[])]);
    script.packet(1, 0..=GHZ, &[(6, "b", &[]), (GHZ - 1, "b", &[])]);
    for at in (1..seconds).map(|second| second * GHZ) {
        script.packet(0, at..=at + GHZ, &[(at + 5, "a", &[])]);
    }
    script
}

#[test]
fn a_stream_that_dies_is_missed_in_a_stored_trace_as_in_a_capture() {
    let (script, silence) = (dying(10), "silent(b) > 1500ms");
    let asking = ask(&script);
    assert_eq!(asking.count(silence), 1);
    assert_eq!(asking.triggers(&script, silence), 1);
    // The last two seconds of `b` may have been on their way.
    assert_eq!(asking.count("a then no b within 1us"), 7);
    assert_eq!(ask(&dying(2)).count("a then no b within 1us"), 0);
}

#[test]
fn nothing_is_missed_before_its_stream_is_joined() {
    for (skipped, misses) in [(true, 0), (false, 1)] {
        let mut script = Script::new(GHZ, STREAMS);
        if skipped {
            script.skip(1);
        }
        script.packet(0, 0..=1000, &[(10, "a", &[])]);
        script.packet(1, 700..=1000, &[(700, "b", &[])]);
        let asking = ask(&script);
        for condition in ["a then no b within 20ns", "silent(b) > 500ns"] {
            assert_eq!(asking.count(condition), misses, "{condition}");
            assert_eq!(asking.triggers(&script, condition), misses, "{condition}");
        }
    }
}

#[test]
fn a_stream_that_sends_nothing_has_a_rate_of_zero() {
    let mut script = Script::new(GHZ, STREAMS);
    let asking = ask(script.packet(0, 0..=1000, &[(10, "a", &[])]));
    assert_eq!(asking.verdict("rate(b) < 5"), Some(true));
}

#[test]
fn the_events_of_one_cycle_of_a_chip_have_no_order() {
    for (env, follows) in [(EMITTER, 1), ("", 0)] {
        let mut script = Script::new(GHZ, &[&[("b", ""), ("a", "")]]).with_env(env);
        let asking = ask(script.packet(0, 0..=1000, &[(10, "b", &[]), (10, "a", &[])]));
        assert_eq!(asking.count("a then b within 5cycles"), follows);
        assert_eq!(asking.count("a then no b within 5cycles"), 1 - follows);
        assert_eq!(asking.count("a then a"), 0);
    }
}
