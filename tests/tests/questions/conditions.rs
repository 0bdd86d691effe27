//! A condition holds at the same moments in a stored trace as in a running capture.

use hwtrace_tests::script::Script;

use crate::asking::{Asking, GHZ, ask};

const BUS: &[(&str, &str)] = &[
    ("req", "hex addr;"),
    ("ack", ""),
    ("rd_begin", "u32 port;"),
    ("rd_end", "u32 status;"),
];
const CORE: &[(&str, &str)] = &[
    ("phase", "enum : u32 { idle, busy } value;"),
    ("mode", "u32 value;"),
];

/// The states' stream lags: all of its packets come after the other's.
fn script() -> Script {
    let mut script = Script::new(GHZ, &[BUS, CORE]);
    script.packet(
        0,
        0..=499,
        &[
            (10, "req", &[0x1234]),
            (15, "ack", &[]),
            (100, "req", &[0x5600]),
            (110, "rd_begin", &[1]),
            (111, "ack", &[]),
            (200, "req", &[0x1200]),
        ],
    );
    script.packet(
        0,
        500..=999,
        &[
            (600, "rd_end", &[3]),
            (700, "rd_begin", &[2]),
            (710, "rd_end", &[0]),
            (995, "req", &[0]),
        ],
    );
    script.packet(
        1,
        0..=999,
        &[
            (0, "phase", &[0]),
            (0, "mode", &[0]),
            (100, "phase", &[1]),
            (100, "mode", &[1]),
            (150, "phase", &[1]),
            (200, "phase", &[0]),
        ],
    );
    script
}

#[test]
fn each_form_holds_as_often_as_it_should() {
    let script = script();
    let asking = ask(&script);
    for (condition, count) in [
        ("req", 4),
        ("req.addr >= 0x1234", 2),
        ("req.addr & 0xFF00 == 0x1200", 2),
        ("req.addr == 0 || ack", 3),
        ("rd", 2),
        ("rd.port == 1 && rd.status == 3 && rd.duration > 100ns", 1),
        ("phase == busy", 1),
        ("phase == busy && mode == 1", 1),
        ("req && phase == busy", 1),
        ("req && !(phase == busy)", 3),
        ("req then ack", 2),
        ("req then ack within 10ns", 1),
        ("req then ack within 11cycles", 2),
        ("req then no ack within 10ns", 2),
        ("req then req then rd", 1),
        ("phase == busy then rd_begin within 10ns", 1),
        ("2 times req", 2),
        ("3 times req || ack", 2),
        ("ack then 2 times req", 1),
        ("phase", 3),
        ("changes(phase)", 2),
        ("changes(phase) && phase == idle", 1),
        ("changes(phase) then changes(mode) within 0ns", 1),
        (
            "phase == busy && mode == 1 then phase == busy && mode == 1",
            0,
        ),
        ("silent(req) > 95ns", 2),
        ("silent(req) > 95ns && phase == busy", 1),
        ("open(rd) > 10ns", 1),
        ("open(rd) > 9ns && rd.port == 2", 1),
    ] {
        assert_eq!(asking.count(condition), count, "stored: {condition}");
        assert_eq!(
            asking.triggers(&script, condition),
            count,
            "live: {condition}"
        );
    }
    asking.refuses(
        "check t --require",
        &["count(open(rd) > 1ns && rd.status == 3) == 0"],
        &["does not have this field yet"],
    );
}

#[test]
fn a_loss_ends_every_wait() {
    let mut script = Script::new(GHZ, &[BUS]);
    script
        .packet(0, 0..=100, &[(90, "req", &[0]), (91, "rd_begin", &[0])])
        .discard(0, 100..=120, 1);
    script.packet(0, 120..=160, &[(130, "ack", &[])]);
    let asking = ask(&script);
    for condition in [
        "req then ack",
        "req then no ack within 20ns",
        "open(rd) > 20ns",
        "silent(ack) > 101ns",
    ] {
        assert_eq!(
            (asking.count(condition), asking.triggers(&script, condition)),
            (0, 0),
            "{condition}"
        );
        assert_eq!(
            asking.verdict(&format!("count({condition}) == 0")),
            None,
            "{condition}"
        );
    }
}

#[test]
fn a_sequence_goes_on_after_the_last_packet_of_its_first_steps_stream() {
    let mut script = Script::new(GHZ, &[&[("req", "")], &[("ack", "")]]);
    script.packet(0, 0..=10, &[(10, "req", &[])]);
    script.packet(1, 0..=500, &[(100, "ack", &[])]);
    let asking = ask(&script);
    let counts = [
        "req then ack",
        "req then no ack within 50ns",
        "ack then no req within 50ns",
    ];
    assert_eq!(counts.map(|condition| asking.count(condition)), [1, 1, 0]);
}

#[test]
fn separate_captures_that_ran_together_are_not_mixed_up() {
    let board = |begin: u64, phase| {
        let mut script = Script::new(GHZ, &[&[("phase", "u32 value;"), ("req", "")]]);
        let cues = [(begin, "phase", &[phase][..]), (begin + 50, "req", &[])];
        script.packet(0, begin..=begin + 100, &cues);
        script
    };
    let lab = |other_begin| {
        Asking(tempfile::tempdir().unwrap())
            .and("t/left/run-00000", &board(100, 1))
            .and("t/right/run-00000", &board(other_begin, 0))
    };
    let (together, apart) = (lab(110), lab(300));
    assert_eq!(apart.count("req && phase == 1"), 1);
    assert_eq!(together.count("req"), 2);
    assert_eq!(together.count("phase == 1"), 1);
    for (command, condition) in [
        ("print t --where", "req && phase == 1"),
        ("print t --around", "silent(req) > 20ns"),
        (
            "check t --require",
            "count(req then no phase within 5ns) == 0",
        ),
    ] {
        together.refuses(command, &[condition], &["left and", "at the same time"]);
    }
}
