//! What all formats share: the choice of events, the output's place, and damage.

use std::fs;

use hwtrace_tests::babeltrace;

use super::sample;
use crate::scratch::{Scratch, assert_ends, link};

const FILES: [&str; 3] = ["perfetto", "vcd", "jsonl"];
const FOLDERS: [&str; 4] = ["csv", "parquet", "ctf", "ctf2"];

fn listing(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn every_format_takes_a_period_and_names_and_tells_that_periods_losses() {
    let scratch = sample::sources().scratch();
    for format in FILES.into_iter().chain(FOLDERS) {
        let choice = "--begin 0.000014 --end 0.000052 --event dma_* --event fault";
        let output = scratch.run(&format!(
            "export trace -f {format} -o new/{format} {choice}"
        ));
        let summary =
            format!("Exported 6 events to new/{format}; 7 events discarded, 0 packets lost");
        assert_ends(&output, 0, &[&summary]);
        assert_eq!(output.stdout, b"");
    }
    assert_eq!(
        listing(&scratch, "new/csv"),
        [
            "dma_begin.csv",
            "dma_end.csv",
            "fault.csv",
            "hwtrace_losses.csv"
        ]
    );
    assert_eq!(listing(&scratch, "new").len(), 7);
}

#[test]
fn a_file_can_go_to_standard_output_and_replaces_an_older_one() {
    let scratch = sample::sources().scratch();
    for format in FILES {
        fs::write(scratch.path(format), "older").unwrap();
        let output = scratch
            .export(format)
            .run(&format!("export trace -f {format} -o -"));
        assert_eq!(output.stdout, fs::read(scratch.path(format)).unwrap());
    }
}

#[test]
fn neither_a_folder_in_use_nor_the_trace_is_written_to() {
    let scratch = sample::sources().scratch().with("used/notes", "mine");
    let capture = Scratch::new().with("link", link(0..2));
    assert_ends(&capture.run("capture --file link -o c"), 0, &[]);
    let output = capture.run("export c -f jsonl -o c/log.jsonl");
    assert_ends(&output, 1, &["among the trace's own files"]);
    for (options, cause) in [
        ("csv -o used", "used is not empty"),
        ("parquet -o used/notes", "not a folder"),
        ("ctf -o -", "not a folder"),
        ("vcd -o used", "used is a folder"),
        ("jsonl -o trace/stream", "among the trace's own files"),
        ("jsonl -o trace/../trace/new", "among the trace's own files"),
        ("ctf2 -o trace/a/b", "twice"),
        ("jsonl -o used/notes/new", "cannot write used/notes/new"),
    ] {
        assert_ends(
            &scratch.run(&format!("export trace -f {options}")),
            1,
            &[cause],
        );
    }
    assert_eq!(listing(&scratch, "used"), ["notes"]);
    assert_eq!(listing(&scratch, "trace"), ["metadata", "stream"]);
}

#[test]
fn an_export_that_fails_leaves_things_as_they_were() {
    let metadata = "trace { major = 1; minor = 8; byte_order = le; };
        event { name = tick; fields := struct { integer { size = 8; } a; }; };";
    let scratch = Scratch::new().with("trace/metadata", metadata);
    let scratch = scratch.with("trace/stream", [7]).with("out", "older");
    assert_ends(
        &scratch.run("export trace -f vcd -o out"),
        1,
        &["has no times"],
    );
    assert_eq!(fs::read(scratch.path("out")).unwrap(), b"older");
    assert_eq!(listing(&scratch, "."), ["out", "trace"]);

    let output = scratch.run("export trace -f csv -o csv");
    assert_ends(&output, 0, &["an unknown number of events discarded"]);
    let table = fs::read_to_string(scratch.path("csv/tick.csv")).unwrap();
    assert_eq!(table, "time_ns,cycle,run,stream,a\n,,.,stream,7\n");
}

#[test]
fn what_an_interrupted_export_left_is_replaced() {
    let scratch = sample::extremes().scratch();
    let scratch = scratch.with("csv/.hwtrace-partial/all.csv", "half");
    assert_eq!(listing(scratch.export("csv"), "csv"), ["all.csv"]);
    assert!(
        fs::read(scratch.path("csv/all.csv"))
            .unwrap()
            .starts_with(b"time_ns,")
    );
}

#[test]
fn all_before_a_tear_is_exported_and_the_status_tells_of_it() {
    let scratch = sample::sources().scratch();
    let stream = fs::read(scratch.path("trace/stream")).unwrap();
    let scratch = scratch.with("trace/stream", &stream[..stream.len() - 1]);
    for format in FILES.into_iter().chain(FOLDERS) {
        let output = scratch.run(&format!("export trace -f {format} -o {format}"));
        assert_ends(&output, 1, &["Exported 14 events", "trace/stream: byte"]);
    }
    assert_eq!(babeltrace::read(scratch.path("ctf")).events.len(), 14);
}
