//! Captures of files and of the demo: options, exit statuses and messages.

use std::fs::{self, File};
use std::io;
use std::process::Command;

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::{babeltrace, program};
use serde_json::{Value, json};

use crate::scratch::{STANDARD, Scratch, assert_ends, link};

#[test]
fn the_summary_has_exactly_the_promised_keys() {
    let bytes = [b"boot\n".to_vec(), link([0, 1, 1, 4])].concat();
    let scratch = Scratch::new().with("link.bin", &bytes);
    let summary = program::summary(&scratch.run("capture --file link.bin -o out --json"));
    let expected = json!({
        "version": 1, "bytes": bytes.len(), "packets": 3, "events": 6, "events_discarded": 0,
        "packets_lost": 2, "packets_corrupt": 0, "packets_duplicate": 1, "bytes_skipped": 5,
        "overruns": 0, "runs": 1, "complete": false, "flaws": ["packets_lost"],
        "streams": [{
            "run": 0, "stream_id": 0, "stream_instance_id": null, "packets": 3, "events": 6,
            "events_discarded": 0, "packets_lost": 2,
        }],
    });
    assert_eq!(summary, expected);
    let stored: Value =
        serde_json::from_slice(&fs::read(scratch.path("out/capture.json")).unwrap()).unwrap();
    assert_eq!(stored, expected);
}

#[test]
fn the_demo_loses_nothing_and_says_how_to_read_its_trace() {
    let scratch = Scratch::new();
    let output = scratch.run("capture --demo --duration 300ms --strict");
    assert_ends(&output, 0, &[]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.contains("Nothing was lost.") && !text.contains('\x1b'),
        "{text}"
    );
    let dir = text.trim_end().rsplit_once("babeltrace2 ").unwrap().1;
    assert!(dir.starts_with("hwtrace-20"));
    assert!(babeltrace::read(scratch.path(dir)).events.len() > 1000);
}

#[test]
fn the_lossy_demos_raw_bytes_replay_to_the_same_account() {
    let scratch = Scratch::new();
    let live = program::summary(
        &scratch.run("capture --demo lossy --duration 1 -o live --raw raw.bin --json"),
    );
    let mut replay = scratch.command("capture --file - -o replay --json");
    let replay = replay
        .stdin(File::open(scratch.path("raw.bin")).unwrap())
        .output()
        .unwrap();
    assert_eq!(program::summary(&replay), live);
    let reading = babeltrace::read(scratch.path("live"));
    assert_eq!(live["events"], reading.events.len());
    assert_eq!(live["events_discarded"], reading.events_discarded());
    assert_eq!(live["packets_lost"], reading.packets_lost());
    assert!(reading.events_discarded() > 0 && live["packets_corrupt"] == 1);
}

#[test]
fn strict_fails_on_each_kind_of_loss_and_on_not_knowing() {
    let mut corrupt = link(0..2);
    corrupt.pop();
    let uncounted = Producer {
        seq_bits: 0,
        ..STANDARD
    };
    let cases = [
        (link([0, 2]), "1 packet lost"),
        (corrupt, "1 corrupt"),
        (
            [link([]), STANDARD.encode(&Packet::nth(0, 0).discarded(2))].concat(),
            "2 events discarded",
        ),
        (
            [
                uncounted.announcement(),
                uncounted.encode(&Packet::nth(0, 0)),
            ]
            .concat(),
            "lost unknown",
        ),
    ];
    for (bytes, phrase) in cases {
        let scratch = Scratch::new().with("link.bin", bytes);
        assert_ends(&scratch.run("capture --file link.bin -o a"), 0, &[]);
        assert_ends(
            &scratch.run("capture --file link.bin -o b --strict"),
            3,
            &[phrase],
        );
    }
}

#[test]
fn a_capture_without_packets_names_its_cause_and_leaves_no_folder() {
    let packets = STANDARD.send(&[Packet::nth(0, 0), Packet::nth(0, 1)]);
    let broken = STANDARD.metadata_packet(b"/* CTF 1.8 */\ntrace { \x1b[2J };", 0);
    let cases: [(&[u8], &str, &[&str]); 6] = [
        (b"", "", &["no bytes arrived"]),
        (
            b"\r\nlogin: \x1b[0mand plenty of other text",
            "",
            &["text arrived (\"login: \u{FFFD}[0m"],
        ),
        (&packets, "", &["no metadata", "--metadata"]),
        (
            &packets,
            " --metadata other",
            &["UUID a5a5a5a5-", "has 11111111-", "another build"],
        ),
        (&link([]), "", &["no packet after it"]),
        (
            &[broken, packets.clone()].concat(),
            "",
            &["metadata cannot be used", "--metadata"],
        ),
    ];
    for (bytes, options, phrases) in cases {
        let other = Producer {
            uuid: 0x11,
            ..STANDARD
        }
        .metadata();
        let scratch = Scratch::new().with("link.bin", bytes).with("other", other);
        let output = scratch.run(&format!("capture --file link.bin -o deep/out{options}"));
        assert_ends(&output, 1, phrases);
        assert!(!scratch.path("deep").exists() && !output.stderr.contains(&0x1b));
    }
}

#[test]
fn a_metadata_file_that_cannot_serve_is_refused_with_the_reason() {
    let text = STANDARD.metadata();
    let cases = [
        (text.replace("u32 magic;", "u33 magic;"), "u33"),
        (text.replace("u32 magic;", ""), "`magic` field"),
        (
            text.replace("packet_size", "a")
                .replace("content_size", "b"),
            "where its packets end",
        ),
        (text.replace("crc32", "crc64"), "must be \"crc32\""),
    ];
    for (text, phrase) in cases {
        let scratch = Scratch::new()
            .with("link.bin", link(0..1))
            .with("meta", text);
        assert_ends(
            &scratch.run("capture --file link.bin --metadata meta -o out"),
            1,
            &["meta", phrase],
        );
        assert!(!scratch.path("out").exists());
    }
    let missing = Scratch::new().run("capture --demo --metadata absent");
    assert_ends(&missing, 1, &["cannot read the metadata file absent"]);
}

#[test]
fn metadata_saved_on_windows_reads_the_same() {
    let text = format!("\u{FEFF}{}", STANDARD.metadata().replace('\n', "\r\n"));
    let scratch = Scratch::new()
        .with("link.bin", STANDARD.encode(&Packet::nth(0, 0)))
        .with("meta", text);
    let summary = program::summary(&scratch.run("capture --file link.bin --metadata meta --json"));
    assert_eq!(summary["events"], 2);
}

#[test]
fn nothing_is_overwritten() {
    let scratch = Scratch::new()
        .with("link.bin", link(0..1))
        .with("full/notes", "mine");
    assert_ends(
        &scratch.run("capture --file link.bin -o full"),
        1,
        &["full is not empty", "-o"],
    );
    assert_ends(
        &scratch.run("capture --file link.bin -o link.bin"),
        1,
        &["link.bin"],
    );
    assert_ends(
        &scratch.run("capture --file link.bin -o out --raw link.bin"),
        1,
        &["link.bin exists"],
    );
    assert_eq!(fs::read(scratch.path("link.bin")).unwrap(), link(0..1));
    assert_eq!(fs::read_dir(scratch.path("full")).unwrap().count(), 1);
    assert!(!scratch.path("out").exists());

    fs::create_dir(scratch.path("empty")).unwrap();
    assert_ends(&scratch.run("capture --file link.bin -o empty"), 0, &[]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let cases = [
        "capture",
        "capture --demo --baud 9600",
        "capture --demo --duration soon",
        "capture --demo --clock-freq 3parsecs",
    ];
    for arguments in cases {
        assert_ends(&Scratch::new().run(arguments), 2, &[]);
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_trace_nor_the_status() {
    let scratch = Scratch::new().with("link.bin", link([0, 2]));
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut command = scratch.command("capture --file link.bin -o out --strict");
    let status = command
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(3));
    assert_eq!(babeltrace::read(scratch.path("out")).events.len(), 4);
}

#[test]
fn a_pipe_that_stays_silent_does_not_keep_the_capture_from_ending() {
    let scratch = Scratch::new();
    let (reader, mut writer) = io::pipe().unwrap();
    io::Write::write_all(&mut writer, &link(0..2)).unwrap();
    let output = scratch
        .command("capture --file - --duration 1 --json")
        .stdin(reader)
        .output();
    assert_eq!(program::summary(&output.unwrap())["packets"], 2);
}

#[test]
fn a_write_that_fails_halfway_leaves_whole_packets() {
    let scratch = Scratch::new().with("link.bin", link(0..20_000));
    let script = "trap '' XFSZ; ulimit -f 1500; exec \"$0\" capture --file link.bin -o out";
    let mut shell = Command::new("bash");
    shell
        .args(["-c", script])
        .arg(program::path("hwtrace"))
        .current_dir(scratch.path(""));
    assert_ends(
        &shell.output().unwrap(),
        1,
        &["cannot write out/run-00000/stream_0", "too large"],
    );
    assert!(babeltrace::read(scratch.path("out")).events.len() > 10_000);
}
