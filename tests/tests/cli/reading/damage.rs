//! Wrong metadata, damaged streams and wrong paths.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use hwtrace_tests::producer::{Integrity, Packet, Producer};

use super::{STORED, counts, json, packets, text, trace, warnings};
use crate::scratch::{Scratch, assert_ends};

#[test]
fn a_metadata_error_shows_file_line_column_and_source() {
    let metadata = STORED.metadata().replace("size = 8;", "size 8;");
    let output = trace([]).with("t/metadata", metadata).run("print t");
    let source = "typealias integer { size 8; } := u8;";
    assert_ends(&output, 1, &["t/metadata: line 2, column 26", source]);
}

#[test]
fn a_stream_error_names_file_offset_and_cause_after_the_events_before_it() {
    let producer = Producer {
        integrity: Integrity::None,
        ..STORED
    };
    let mut bytes = producer.send(&[0, 1, 2].map(|seq| Packet::nth(0, seq)));
    // The id of the fourth event.
    let offset = 2 * bytes.len() / 3 - 9;
    bytes[offset] = 77;
    let scratch = trace(bytes).with("t/metadata", producer.metadata());
    let place = format!("t/stream_0: byte {offset}: ");
    let output = scratch.run("print t");
    assert_ends(&output, 1, &[&place, "77"]);
    assert_eq!(text(&output).lines().count(), 3);
    for command in ["check t --json", "stats t --json"] {
        let output = scratch.run(command);
        assert_ends(&output, 1, &[&place]);
        let summary = json(&output);
        assert_eq!(summary["events"], 3);
        assert_eq!(summary["errors"][0]["offset"], offset);
    }
}

#[test]
fn a_path_that_is_no_trace_is_told_why() {
    let scratch = trace([]).with("empty/notes", "");
    for (path, cause) in [
        ("nowhere", "No such file"),
        ("empty", "no trace lies in or under"),
        ("t/metadata", "name the folder"),
    ] {
        assert_ends(&scratch.run(&format!("check {path}")), 1, &[path, cause]);
    }
}

#[test]
fn strict_exits_with_3_for_a_loss_and_for_one_that_cannot_be_known() {
    let output = trace(packets(0, [0, 2])).run("check t --strict");
    assert_ends(&output, 3, &["1 packet lost"]);

    let producer = Producer {
        seq_bits: 0,
        ..STORED
    };
    let output = Scratch::new()
        .with("t/metadata", producer.metadata())
        .with("t/stream", producer.encode(&Packet::nth(0, 0)))
        .run("check t --strict --json");
    assert_ends(&output, 3, &["an unknown number of packets lost"]);
    assert_eq!(counts(&json(&output)), [Some(2), Some(0), None]);
}

#[test]
fn time_that_steps_back_is_warned_of_and_changes_no_event() {
    let bytes = STORED.send(&[Packet::at(0, 0, 1000), Packet::at(0, 1, 1050)]);
    let scratch = trace(bytes);
    let output = scratch.run("print t --clock-seconds");
    assert_ends(&output, 0, &["time steps back between [0.001200000] and"]);
    let third = "[0.001150000] (-0.000050000) sample: { value = 101 }";
    assert_eq!(text(&output).lines().nth(2), Some(third));
    assert_ends(&scratch.run("check t"), 0, &["steps back at 1 event"]);
}

#[test]
fn a_closed_pipe_ends_printing_quietly() {
    let scratch = trace(packets(0, 0..20_000));
    let mut command = scratch.command("print t");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert!(first.unwrap().unwrap().ends_with("sample: { value = 1 }"));
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*warnings(&output)), (Some(0), ""));
}
