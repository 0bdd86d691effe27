//! Conditions that are refused, and what their writer is told.

use hwtrace_query::ErrorKind::{Meaning, Syntax, UnknownName};
use hwtrace_query::{ErrorKind, Kind, Query, QueryError};

use crate::sample::{assert_refused, check, subject, subjects, unsigned};

#[track_caller]
fn assert_all_refused(kind: ErrorKind, refusals: &[(&str, &str)]) {
    for refusal in refusals {
        assert_refused(kind, *refusal, |text| check(text, &subjects()));
    }
}

#[test]
fn wrong_syntax_is_refused_without_a_vocabulary() {
    for refusal in [
        ("«»", "a name is missing"),
        ("a &&«»", "a name is missing"),
        ("a then«»", "a name is missing"),
        ("a.b ==«»", "a value is missing"),
        ("a.b ==«=» 1", "a value is missing"),
        ("a.b == «'x»", "quote is not closed"),
        ("a «|» b", "write ||"),
        ("a.b == 1 «|» b", "write ||"),
        ("a.b == 1 «==» 2", "cannot follow"),
        ("«(»a || b", "not closed"),
        ("a«)»", "closes none"),
        ("(a «then» b)", "outside any parentheses"),
        ("a «within» 1us", "A then B within TIME"),
        ("a «then no b»", "how long"),
        ("a then no b within 1s «then» c", "last step"),
        ("«0» times a", "a count lies from 1"),
        ("«4294967296» times a", "a count lies from 1"),
        ("a «then 2 times b within 1s»", "a count or a time"),
        ("a then b within«»", "a time is missing"),
        ("a then b within «5»", "no unit"),
        ("open(«)» > 1s", "a name is missing"),
        ("open(a) «<» 1s", "open(SPAN) > TIME"),
        ("silent(a) > 5«mz»", "did you mean"),
    ] {
        assert_refused(Syntax, refusal, str::parse::<Query>);
    }
}

#[test]
fn a_misspelling_gets_a_suggestion_and_any_other_name_a_list() {
    assert_all_refused(
        UnknownName,
        &[
            ("«dorp»", "did you mean `drop`?"),
            ("«rqe».addr == 1", "did you mean `req`?"),
            ("«ust:app.lgo».level == 1", "did you mean `ust:app.log`?"),
            ("req.«adr» == 1", "did you mean `addr`?"),
            ("req.«zzz» == 1", "the fields are: addr, credit"),
            ("«levle» == error", "did you mean `level`?"),
            ("level == «eror»", "did you mean `error`?"),
            ("level == «timed»", "did you mean `timed out`?"),
            ("phase != «zzz»", "the labels are: idle, busy"),
            ("req && «level» == error", "`req` has no field `level`"),
            ("silent(«zzz») > 1s", "the events are: rd, rd_begin"),
            ("open(«drop») > 1s", "the spans are: rd"),
            ("«drop or req»", "|| for or"),
            ("«level»", "not compared"),
        ],
    );
}

#[test]
fn a_test_that_does_not_suit_its_field_is_refused() {
    assert_all_refused(
        Meaning,
        &[
            ("«req» == 1", "several fields"),
            ("«drop» > 1", "has no fields"),
            ("«req.addr»", "not compared"),
            ("req.addr == «1.5»", "not a number"),
            ("req.addr == «65536»", "from 0 to 65535"),
            ("req.credit != «128»", "from -128 to 127"),
            ("req.wide > «-1»", "2^256 - 1"),
            ("req.addr & «0x10000»", "16 bits"),
            ("req.gain & «1»", "whole number"),
            ("msg.text < «b»", "== and != alone"),
            ("msg.text == «a|b»", "quote"),
            ("phase == «busy | drop»", "||"),
            ("level > «spare»", "more than one value"),
            ("rd.duration > «5»", "no unit"),
        ],
    );
}

#[test]
fn and_joins_only_what_can_be_of_one_moment() {
    assert_all_refused(
        Meaning,
        &[
            ("req && «drop»", "A then B"),
            (
                "req.addr == 1 && phase == busy && «(drop || rd)»",
                "A then B",
            ),
            ("req && «!drop»", "A then no B"),
            ("silent(req) > 1s && «req.addr == 1»", "A then B"),
            ("silent(req) > 1s && «open(rd) > 1s»", "two waits"),
            ("!«(silent(req) > 1s)»", "cannot be negated"),
            ("open(rd) > 1s && «rd.duration < 2s»", "no duration yet"),
        ],
    );
}

#[test]
fn what_can_never_hold_is_refused_even_as_one_branch() {
    let texts = [
        "«req.addr & 0xF0 == 1»",
        "«req.addr & 0»",
        "«req.addr < 0»",
        "drop || «req.credit > 127»",
        "«req.addr == 1 && req.addr == 2»",
        "req && (req.credit == 1 || «req.addr > 5 && req.addr < 3»)",
        "«drop && !drop»",
        "«!(drop || !drop)»",
        "«req.wide & 3 == 1 && req.wide & 6 == 6»",
        "«req.lanes == 1 && !(req.lanes < 2)»",
        "«level == spare && level < 3»",
        "«drop && phase == busy && phase == idle»",
        "«req.gain == nan»",
        "«req.gain > 1 && req.gain <= 1»",
        "«msg.text == a && msg.text == b»",
        "«rd.duration < 0ns»",
        "req then «rd > 2us && rd < 1000ns»",
    ];
    assert_all_refused(Meaning, &texts.map(|text| (text, "never holds")));
    assert_refused(Meaning, ("«!rd»", "never holds"), |text| {
        check(text, &subjects()[..3])
    });
}

#[test]
fn what_can_hold_is_accepted() {
    for text in [
        "req.lanes == 1 && req.lanes == 2",
        "req && !(req.lanes >= 0)",
        "!(req.addr < 0)",
        "req && !(req.gain < 1) && !(req.gain >= 1)",
        "req.gain > 1 && req.gain < 1.001",
        "msg.text != a && msg.text != b",
        "rd > 2us && rd < 10cycles",
        "rd > 1fs && rd < 2fs",
        "level == error && !drop",
    ] {
        check(text, &subjects()).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn each_limit_is_met_and_then_refused() {
    type Text = fn(usize) -> String;
    let limits: [(usize, Text); 5] = [
        (32, |n| format!("{}drop{}", "(".repeat(n), ")".repeat(n))),
        (32, |n| format!("{}drop", "!".repeat(n))),
        (256, |n| vec!["drop"; n].join(" || ")),
        (16, |n| vec!["drop"; n].join(" then ")),
        (16_384, |n| format!("msg.text == {}", "x".repeat(n - 12))),
    ];
    for (limit, text) in limits {
        assert!(check(&text(limit), &subjects()).is_ok());
        let cause = text(limit + 1).parse::<Query>().unwrap_err().cause;
        assert!(cause.contains(&limit.to_string()), "{cause}");
        assert!(text(100_000).parse::<Query>().is_err());
    }
}

/// It never holds, but only 2^60 trials would show that.
#[test]
fn what_is_too_hard_to_decide_is_accepted() {
    let fields: Vec<_> = (0..61).map(|n| unsigned(&format!("f{n}"), 8)).collect();
    let choices: String = (1..61)
        .map(|n| format!(" && (f{n} == 1 || f{n} == 2)"))
        .collect();
    let text = format!("(f0 == 1 || f0 == 2) && (f0 == 3 || f0 == 4){choices}");
    assert!(check(&text, &[subject("e", Kind::Plain, &fields)]).is_ok());
}

#[test]
fn a_refusal_shows_carets_under_its_place() {
    let error = check("msg.text == 日本 && level == eror", &subjects()).unwrap_err();
    let lines = [
        "`level` has no label `eror`",
        "  msg.text == 日本 && level == eror",
        "                               ^^^^",
        "  help: did you mean `error`?",
    ];
    assert_eq!(error.to_string(), lines.join("\n"));
    let astray = QueryError::new("é", 1..9, "cause", "");
    assert_eq!(astray.to_string(), "cause\n  é\n  ^");
}

#[test]
fn a_refusal_is_short_and_free_of_control_characters() {
    let name = |n| format!("\x1b[2J\n\u{202e}{n}{}", "x".repeat(1000));
    let subjects: Vec<_> = (0..100)
        .map(|n| subject(&name(n), Kind::Plain, &[]))
        .collect();
    let message = check(&"\x07".repeat(10_000), &subjects)
        .unwrap_err()
        .to_string();
    assert!(!message.contains(['\x1b', '\x07', '\u{202e}']));
    assert!(message.ends_with(", and 60 more") && message.len() < 5_000);
    assert_eq!(message.lines().count(), 4);
}

#[test]
fn only_a_state_has_edges_and_only_a_bit_rises() {
    let refusals = [
        ("changes(«drop»)", "only a state"),
        ("rises(«phase»)", "single bit"),
    ];
    assert_all_refused(Meaning, &refusals);
}
