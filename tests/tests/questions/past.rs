//! What came before a chosen period, or before a stream was in sight, still counts.

use hwtrace_tests::script::Script;

use crate::asking::{GHZ, ask, named};

/// A read that takes 7 s, and a drop in a state that was entered 6 s earlier.
fn slow() -> Script {
    let events = [
        ("rd_begin", ""),
        ("rd_end", ""),
        ("phase", "u32 value;"),
        ("drop", ""),
    ];
    let mut script = Script::new(GHZ, &[&events]);
    for second in 0..10 {
        let at = second * GHZ;
        let cues = match second {
            0 => vec![(at + 5, "phase", &[1][..]), (at + 10, "rd_begin", &[])],
            6 => vec![(at, "drop", &[][..])],
            7 => vec![(at + 10, "rd_end", &[][..])],
            _ => vec![],
        };
        script.packet(0, at..=at + GHZ, &cues);
    }
    script
}

#[test]
fn a_period_knows_the_spans_and_states_from_long_before_it() {
    let (asking, late) = (ask(&slow()), ["--begin", "+5s"]);
    for (requirement, verdict) in [
        ("max(rd) == 7s", true),
        ("count(drop && phase == 1) == 1", true),
        ("count(open(rd) > 1s) == 0", false),
        ("count(open(rd) > 6s) == 1", true),
        ("count(open(rd) > 7s) == 0", true),
    ] {
        let entry = asking.require(requirement, &late);
        assert_eq!(entry["verdict"], verdict, "{requirement}");
    }
    assert_eq!(
        named(&asking.stats(&late), "states", "phase")["shares"]["1"],
        1.0
    );
}

#[test]
fn a_window_knows_them_too() {
    let asking = ask(&slow());
    let around =
        |condition, more: &[&str]| asking.printed(&[&["--around", condition], more].concat());
    assert_eq!(
        around("drop", &["--where", "drop && phase == 1"]),
        [6 * GHZ]
    );
    assert_eq!(around("rd_begin then drop", &["--begin", "+5s"]), [6 * GHZ]);
}

#[test]
fn a_span_from_before_a_join_leaves_a_doubt_once_it_has_outlasted_the_limit() {
    let fields = "u32 tag;";
    let mut script = Script::new(GHZ, &[&[("rd_begin", fields), ("rd_end", fields)]]);
    let cues = [
        (900, "rd_end", &[1][..]),
        (950, "rd_begin", &[2]),
        (951, "rd_end", &[2]),
    ];
    let asking = ask(script.skip(0).packet(0, 0..=1000, &cues));
    for (requirement, verdict) in [
        ("max(rd) < 1us", Some(true)),
        ("max(rd) < 10ns", None),
        ("count(rd > 1us) == 0", Some(true)),
        ("count(rd > 10ns) == 0", None),
        ("min(rd.tag) == 1", Some(true)),
    ] {
        assert_eq!(asking.verdict(requirement), verdict, "{requirement}");
    }
}

#[test]
fn a_state_that_is_stated_again_after_a_loss_has_not_changed() {
    let mut script = Script::new(GHZ, &[&[("phase", "u32 value;")]]);
    script.packet(0, 0..=100, &[(1, "phase", &[1])]);
    script.discard(0, 100..=200, 2);
    let asking = ask(script.packet(0, 200..=300, &[(250, "phase", &[1])]));
    assert_eq!(asking.count("phase == 1"), 1);
    assert_eq!(asking.verdict("count(phase == 1) >= 2"), None);
}
