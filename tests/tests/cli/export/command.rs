//! What all formats share: the choice of events, and damage.

use std::fs;

use hwtrace_tests::babeltrace;
use serde_json::json;

use super::sample::{self, Sample};
use super::{FILES, FOLDERS, named, project};
use crate::scratch::{Scratch, assert_ends};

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
        scratch.listing("new/csv"),
        [
            "dma.csv",
            "dma_begin.csv",
            "dma_end.csv",
            "fault.csv",
            "hwtrace_losses.csv"
        ]
    );
    assert_eq!(scratch.listing("new").len(), 7);
}

#[test]
fn every_format_takes_conditions_and_counts_a_loss_once_however_many_windows_it_touches() {
    let scratch = sample::reads().scratch();
    for (choice, summary) in [
        (
            "--where rd.duration>10us",
            "3 events to out; 7 events discarded",
        ),
        (
            "--around fault --after 1us",
            "5 events to out; 7 events discarded",
        ),
        (
            "--around fault.code==1 --before 6us --where fault",
            "2 events to out; 0 events",
        ),
        ("--around fault.code==9", "0 events to out; 0 events"),
    ] {
        for format in FILES.into_iter().chain(FOLDERS) {
            let output = scratch.run(&format!("export trace -f {format} -o out {choice}"));
            assert_ends(&output, 0, &[summary]);
            let out = scratch.path("out");
            fs::remove_dir_all(&out)
                .or_else(|_| fs::remove_file(&out))
                .unwrap();
        }
    }
}

#[test]
fn a_span_that_is_open_in_several_windows_has_one_row() {
    let scratch = sample::reads().scratch();
    let tables = scratch
        .export("csv --around fault --after 1us")
        .judge("csv", &[]);
    assert_eq!(
        project(
            &tables["rd"]["rows"],
            &["tag", "outcome", "cycle", "until_ns"]
        ),
        json!([[2, "ended", 12, 61_000], [3, "open", 14, 61_000]])
    );
    assert_eq!(
        tables["hwtrace_losses"]["rows"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn spans_pair_in_the_order_that_is_asked_for() {
    let events = [
        (1, "job_begin"),
        (2, "job_begin"),
        (4, "job_end"),
        (8, "job_end"),
    ];
    let sample = Sample::new([("job_begin", ""), ("job_end", "")]);
    let scratch = (sample.packet([0, 9], &events.map(|(at, name)| (at, name, &[][..])))).scratch();
    for (order, durations) in [("nested", [2000, 7000]), ("in-order", [3000, 6000])] {
        let export = |format| scratch.export(&format!("{format} --order job={order}"));
        let rows = &export("parquet").judge("parquet", &["job"])["job"]["rows"];
        assert_eq!(
            project(rows, &["duration_ns"]),
            json!(durations.map(|it| [it]))
        );
        let lines = export("jsonl").judge("jsonl", &[]);
        assert_eq!(
            [&lines[2]["duration_ns"], &lines[3]["duration_ns"]],
            durations
        );
        let slices = export("perfetto").judge("perfetto", &[]);
        let length =
            |at: usize| slices[at]["end"].as_u64().unwrap() - slices[at]["time"].as_u64().unwrap();
        assert_eq!(length(0).max(length(1)), durations[1]);
        let stats = scratch.stats(&format!("trace --order job={order}"));
        assert_eq!(named(&stats["spans"], "job")["max_ns"], durations[1]);
    }
}

#[test]
fn a_trace_with_no_times_has_tables_and_no_waveform() {
    let metadata = "trace { major = 1; minor = 8; byte_order = le; };
        event { name = tick; fields := struct { integer { size = 8; } a; }; };";
    let scratch = Scratch::new().with("trace/metadata", metadata);
    let scratch = scratch.with("trace/stream", [7]);
    let output = scratch.run("export trace -f vcd -o out");
    assert_ends(&output, 1, &["has no times"]);
    assert_eq!(scratch.listing("."), ["trace"]);

    let output = scratch.run("export trace -f csv -o csv");
    assert_ends(&output, 0, &["an unknown number of events discarded"]);
    let table = fs::read_to_string(scratch.path("csv/tick.csv")).unwrap();
    assert_eq!(table, "time_ns,cycle,run,stream,a\n,,.,stream,7\n");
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
    let losses = &scratch.judge("parquet", &["hwtrace_losses"])["hwtrace_losses"]["rows"];
    assert_eq!(
        project(losses, &["until_ns", "events_discarded", "packets_lost"]),
        json!([[50_000, 7, null], [null, null, null]])
    );
}
