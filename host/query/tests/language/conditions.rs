//! What conditions mean.

use hwtrace_query::{Kind, Subject, find_field, find_span};

use crate::sample::{check, integer, show, subject, subjects, unsigned};

#[track_caller]
fn assert_meanings(subjects: &[Subject], meanings: &[(&str, &str)]) {
    for (text, meaning) in meanings {
        let condition = check(text, subjects).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(show(&condition, subjects), *meaning, "{text}");
    }
}

#[test]
fn spaces_quotes_and_case_make_no_difference() {
    let meaning = "ust:app.log: ust:app.log.level == 2";
    let texts = [
        "ust:app.log.level == timed out",
        " ust:app.log.level='timed out' ",
        "\"ust:app.log.level\"\t== \"timed out\"",
        "'ust:app.log'.level == 0b10",
        "ust:app.log.'level' == 0o2",
        "UST:APP.LOG.Level == Timed Out",
        "level=timed out",
        "((LEVEL == 0x_2))",
        "ust:app.log && level == +2",
    ];
    assert_meanings(&subjects(), &texts.map(|text| (text, meaning)));
    let texts = [
        "silent(drop)>1500us",
        " SILENT ( drop ) > 1.5 MS",
        "silent('drop') > 1ms 500\u{b5}s",
    ];
    assert_meanings(&subjects(), &texts.map(|text| (text, "silent drop 1.5ms")));
}

#[test]
fn values_are_read_in_their_fields_types() {
    assert_meanings(
        &subjects(),
        &[
            ("req.addr >= 1_000", "req: req.addr >= 1000"),
            ("req.addr == true", "req: req.addr == 1"),
            ("req.credit < -0x10", "req: req.credit < -16"),
            ("req.addr & 6", "req: req.addr & 0x6 != 0"),
            (
                "req.addr & 0xFF00 <= 0x1200",
                "req: req.addr & 0xff00 <= 4608",
            ),
            ("(req.addr & 0xF0) == 0x10", "req: req.addr & 0xf0 == 16"),
            ("req.credit & -128 == 0x80", "req: req.credit & 0x80 == 128"),
            (
                "req.wide & 0x1_0000_0000_0000_0000_0000_0000_0000_0000_0000",
                "req: req.wide & 0x1000000000000000000000000000000000000 != 0",
            ),
            ("req.gain == 0.1", "req: req.gain == 0.10000000149011612"),
            (
                "level != spare",
                "ust:app.log: ust:app.log.level != [3..=3, 4..=4]",
            ),
            ("level >= error", "ust:app.log: ust:app.log.level >= 1"),
            ("rd.duration > 200 cycles", "rd: rd.duration > 200cycles"),
        ],
    );
}

#[test]
fn text_needs_no_quotes_where_it_cannot_be_mistaken() {
    for text in [
        "f(x) failed",
        "it's :)",
        "now and then",
        "none within 5ms",
        "(",
        "1.2.3-rc:4",
    ] {
        let meaning = format!("ust:app.log: ust:app.log.msg.text == {text:?}");
        assert_meanings(&subjects(), &[(&format!("msg.text == {text}"), &meaning)]);
    }
}

#[test]
fn any_name_can_be_written() {
    let names = [
        "f(x)",
        "(idle) task",
        "a=b",
        "open",
        "then",
        "no",
        "x.y",
        "my event",
    ];
    let subjects = names.map(|name| subject(name, Kind::Plain, &[unsigned("n", 8)]));
    assert_meanings(
        &subjects,
        &[
            ("(f(x).n == 1)", "f(x): f(x).n == 1"),
            ("(idle) task", "(idle) task"),
            ("'a=b' || open", "a=b; open"),
            (
                "silent(a=b) > 1s || silent(f(x)) > 2s",
                "silent a=b 1s; silent f(x) 2s",
            ),
            ("then then 'no'", "then then no"),
            (
                "x.y == 1 then my event.n == 2",
                "x.y: x.y.n == 1 then my event: my event.n == 2",
            ),
        ],
    );
}

#[test]
fn a_lone_field_and_a_duration_need_no_name() {
    assert_meanings(
        &subjects(),
        &[
            ("phase == busy", "phase: phase.value == 1"),
            ("rd == sdram", "rd: rd.target == 1"),
            ("rd == 0", "rd: rd.target == 0"),
            ("rd > 1us", "rd: rd.duration > 1us"),
        ],
    );
}

#[test]
fn a_fields_bare_name_is_of_any_subject_that_has_it() {
    assert_meanings(
        &subjects(),
        &[
            (
                "cpu_id == 1",
                "phase: phase.cpu_id == 1; ust:app.log: ust:app.log.cpu_id == 1",
            ),
            ("target == sdram", "rd: rd.target == 1"),
            ("duration > 1us", "rd: rd.duration > 1us"),
            ("target == sdram && rd_end", "rd_end: rd_end.target == 1"),
            (
                "cpu_id == 1 && !phase",
                "ust:app.log: ust:app.log.cpu_id == 1",
            ),
        ],
    );
}

#[test]
fn each_alternative_is_tested_at_the_subjects_that_it_names() {
    assert_meanings(
        &subjects(),
        &[
            ("drop || rd", "drop; rd"),
            ("drop && phase == busy", "drop: phase.value == 1"),
            ("drop || phase == busy", "drop; phase: phase.value == 1"),
            ("phase", "phase"),
            ("!(phase == busy)", "phase: not phase.value == 1"),
            (
                "(drop || bytes > 5) && phase != idle",
                "drop: phase.value != 0; bytes: (bytes.total > 5 and phase.value != 0)",
            ),
            (
                "req.addr == 1 || drop || req.addr == 2 && req.credit < 0",
                "req: (req.addr == 1 or (req.addr == 2 and req.credit < 0)); drop",
            ),
            ("req && !(req.addr == 1)", "req: not req.addr == 1"),
        ],
    );
}

#[test]
fn a_negated_event_brings_in_all_the_others() {
    assert_meanings(
        &subjects()[..5],
        &[
            ("!drop", "rd_begin; rd_end; phase"),
            ("!!drop", "drop"),
            ("!rd", "drop; phase"),
            ("!rd_end && !drop", "rd_begin; phase"),
            ("!(rd.target == rom)", "rd: not rd.target == 0; drop; phase"),
            (
                "!rd && phase == busy",
                "phase: phase.value == 1; drop: phase.value == 1",
            ),
            (
                "(rd && !(rd == rom) || phase == busy) && phase != idle",
                "rd: ((not rd.target == 0 or phase.value == 1) and phase.value != 0); \
             phase: (phase.value == 1 and phase.value != 0)",
            ),
        ],
    );
}

#[test]
fn waits_are_occasions_of_their_own() {
    assert_meanings(
        &subjects(),
        &[
            (
                "open(rd) > 1ms && rd.target == sdram",
                "open rd 1ms: rd.target == 1",
            ),
            (
                "open(rd) > 1ms || rd.target == sdram",
                "open rd 1ms; rd: rd.target == 1",
            ),
            (
                "(silent(drop) > 1s || silent(req) > 2s) && phase == busy",
                "silent drop 1s: phase.value == 1; silent req 2s: phase.value == 1",
            ),
            (
                "(open(rd) > 1ms && phase == idle || rd > 1us) && target == rom",
                "open rd 1ms: (phase.value == 0 and rd.target == 0); rd: (rd.duration > 1us and rd.target == 0)",
            ),
        ],
    );
}

#[test]
fn then_joins_whole_conditions() {
    assert_meanings(
        &subjects(),
        &[
            ("req || rd then drop", "req; rd then drop"),
            (
                "rd == rom THEN no rd == sdram Within 1us",
                "rd: rd.target == 0 then no rd: rd.target == 1 within 1us",
            ),
            (
                "(req)then(rd)within 2 cycles then silent(rd) > 1s within 1min",
                "req then rd within 2cycles then silent rd 1s within 60s",
            ),
        ],
    );
    let text = "req then no drop within 1us";
    let step = &check(text, &subjects()).unwrap().steps[1];
    assert_eq!(&text[step.place.clone()], "then no drop within 1us");
    assert_eq!(&text[step.cases[0].place.clone()], "drop");
}

#[test]
fn of_namesakes_any_that_fits_will_do_and_the_others_answer_truly() {
    let subjects = [
        subject("a", Kind::Plain, &[unsigned("x", 8)]),
        subject("a", Kind::Plain, &[unsigned("x", 16)]),
        subject(
            "a",
            Kind::Plain,
            &[
                integer("y", 2, false, &["on"]),
                integer("y", 2, false, &["off", "on"]),
            ],
        ),
    ];
    assert_meanings(
        &subjects,
        &[
            ("a.x == 300", "a: a.x == 300"),
            ("a.x < 300", "a: a.x & 0x0 == 0; a: a.x < 300"),
            ("a.y == on", "a: (a.y == 0 or a.y == 1)"),
            ("a.y != off", "a: (a.y & 0x0 == 0 or a.y != 0)"),
        ],
    );
}

#[test]
fn a_field_or_a_span_is_found_by_its_name_alone() {
    let subjects = subjects();
    for (text, fields) in [
        ("rd.target", &[(0, 0)][..]),
        ("target", &[(0, 0)]),
        ("rd_end.target", &[(2, 0)]),
        ("phase", &[(4, 0)]),
        ("cpu_id", &[(4, 1), (6, 2)]),
        ("'ust:app.log'.msg.text", &[(6, 1)]),
    ] {
        assert_eq!(find_field(text, &subjects).as_deref(), Ok(fields), "{text}");
    }
    assert_eq!(find_span("RD", &subjects), Ok(vec![0]));
    assert_eq!(
        find_span("drop", &subjects).unwrap_err().help,
        "the spans are: rd"
    );
    assert_eq!(find_field("rd.traget", &subjects).unwrap_err().place, 3..9);
}

#[test]
fn ten_thousand_subjects_each_get_one_case() {
    let event = |number| subject(&format!("e{number}"), Kind::Plain, &[unsigned("x", 64)]);
    let subjects: Vec<_> = (0..10_000).map(event).collect();
    for (text, cases) in [("!e7", 9_999), ("x > 5 && !(e1.x == 6) || e2", 10_000)] {
        assert_eq!(check(text, &subjects).unwrap().steps[0].cases.len(), cases);
    }
    assert!(check("x < 0", &subjects).is_err());
    let many = |count| check(&vec!["x == 1"; count].join(" || "), &subjects);
    assert!(many(25).is_ok());
    assert!(many(256).unwrap_err().cause.contains("250000 tests"));
}

#[test]
fn a_label_needs_no_quotes_for_a_lone_sign() {
    let labels = ["idle->busy", "rd|wr", "a > b", "1", "0"];
    let subjects = [subject(
        "e",
        Kind::Plain,
        &[integer("x", 3, false, &labels)],
    )];
    assert_meanings(
        &subjects,
        &[
            (
                "e . x == idle->busy||e == rd|wr",
                "e: (e.x == 0 or e.x == 1)",
            ),
            ("e != a > b && e != 0x1", "e: (e.x != 2 and e.x != 1)"),
            ("e == 1", "e: e.x == 3"),
            ("e > 1", "e: e.x > 1"),
        ],
    );
}
