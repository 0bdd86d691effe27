//! Several links on one command line, and what reads their capture.

use std::fs;

use hwtrace_tests::babeltrace::Reader;
use hwtrace_tests::program;
use serde_json::json;

use crate::scratch::{STANDARD, Scratch, assert_ends, link};

const CAPTURE: &str =
    "capture --file a --name left --json --file b --name right --clock-freq 2MHz -o t";

fn scratch() -> Scratch {
    Scratch::new()
        .with("a", link(0..5))
        .with("b", link([0, 1, 3]))
}

#[test]
fn each_link_takes_the_options_behind_it_and_gets_a_folder() {
    let scratch = scratch();
    let summary = program::summary(&scratch.run(CAPTURE));
    let device =
        |at: usize| json!(["name", "events", "complete"].map(|key| &summary["devices"][at][key]));
    assert_eq!(
        [device(0), device(1)],
        [json!(["left", 10, true]), json!(["right", 6, false])]
    );
    assert_eq!(
        (&summary["events"], &summary["complete"]),
        (&json!(16), &json!(false))
    );
    for (name, frequency) in [("left", "freq = 1000000;"), ("right", "freq = 2000000;")] {
        assert!(
            fs::read_to_string(scratch.path(&format!("t/{name}/run-00000/metadata")))
                .unwrap()
                .contains(frequency)
        );
    }
    assert_ends(&scratch.run("check t/left --strict"), 0, &[]);
    assert_ends(&scratch.run("check t --strict"), 3, &["packets were lost"]);
}

#[test]
fn each_printed_event_names_its_device() {
    let scratch = scratch();
    scratch.run(CAPTURE);
    let ours = String::from_utf8(scratch.run("print t").stdout).unwrap();
    for text in [ours, Reader::Two.run(scratch.path("t"), &[]).0] {
        let lines = [") left sample: ", ") right sample: "].map(|it| text.matches(it).count());
        assert_eq!(lines, [10, 6], "{text}");
    }
}

#[test]
fn a_bare_name_means_all_devices_and_a_full_one_only_its_own() {
    let scratch = scratch();
    scratch.run(CAPTURE);
    let stats = program::summary(&scratch.run("stats t --json"));
    let counts = stats["event_types"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["count"]]));
    assert_eq!(
        json!(Vec::from_iter(counts)),
        json!([
            ["left.blob", 0],
            ["left.sample", 10],
            ["right.blob", 0],
            ["right.sample", 6]
        ])
    );
    for (condition, lines) in [
        ("sample", 16),
        ("left.sample", 10),
        ("right.sample.value>100", 4),
    ] {
        let text = scratch.run(&format!("print t --where {condition}")).stdout;
        assert_eq!(
            String::from_utf8(text).unwrap().lines().count(),
            lines,
            "{condition}"
        );
    }
    assert_ends(
        &scratch.run("print t --where lef.sample"),
        2,
        &["did you mean `left.sample`?"],
    );
}

#[test]
fn every_export_has_both_devices() {
    let scratch = scratch();
    scratch.run(CAPTURE);
    for (format, file) in [
        ("jsonl", ""),
        ("csv", "/sample.csv"),
        ("vcd", ""),
        ("perfetto", ""),
    ] {
        assert_ends(
            &scratch.run(&format!("export t -f {format} -o {format}")),
            0,
            &["Exported 16 events"],
        );
        let text =
            String::from_utf8_lossy(&fs::read(scratch.path(&format!("{format}{file}"))).unwrap())
                .into_owned();
        assert!(text.contains("left") && text.contains("right"), "{format}");
    }
    assert_ends(&scratch.run("export t -f ctf -o copy"), 0, &[]);
    assert_ends(
        &scratch.run("check copy --require count(left.sample)==10"),
        0,
        &[],
    );
}

#[test]
fn a_device_that_gives_nothing_is_explained_and_the_other_is_kept() {
    let scratch = scratch().with("b", "hello, world\n");
    assert_ends(
        &scratch.run(&format!("{CAPTURE} --strict")),
        3,
        &[
            "no packet was stored from b",
            "no packet came from a device",
        ],
    );
    assert_ends(&scratch.run("check t --strict"), 3, &[]);
    assert_ends(&scratch.run("check t/left --strict"), 0, &[]);
}

#[test]
fn a_wrong_setup_is_refused_with_its_cause_and_leaves_nothing() {
    let scratch = scratch().with("m", STANDARD.metadata());
    for (flags, phrase) in [
        (
            "--file a --name x --file b --name X",
            "the name X is given twice",
        ),
        (
            "--tcp 127.0.0.1:1 --tcp 127.0.0.1:1",
            "--tcp 127.0.0.1:1 is given twice",
        ),
        ("--file - --file -", "--file - is given twice"),
        ("--file a --file b --name ../x", "a letter first"),
        ("--file a --sync sample", "--sync aligns several devices"),
        (
            "--metadata m --file a --file b --sync smaple",
            "did you mean `sample`?",
        ),
    ] {
        assert_ends(&scratch.run(&format!("capture -o t {flags}")), 2, &[phrase]);
        assert!(!scratch.path("t").exists(), "{flags}");
    }
}
