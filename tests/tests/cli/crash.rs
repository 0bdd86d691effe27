//! Disks that fill or stall, and captures that compete.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use hwtrace_tests::producer::Packet;
use hwtrace_tests::stall::Stall;
use hwtrace_tests::{babeltrace, program};

use crate::scratch::{STANDARD, Scratch, assert_ends, eventually, link};

#[test]
fn a_failed_write_leaves_every_whole_packet_to_stock_readers() {
    let others: Vec<_> = (0..50).map(|seq| Packet::nth(1, seq)).collect();
    let bytes = [link(0..2000), STANDARD.send(&others)].concat();
    let scratch = Scratch::new().with("link", bytes);
    let output = Command::new("prlimit")
        .arg("--fsize=50000")
        .arg(program::path("hwtrace"))
        .args(["capture", "--file", "link", "-o", "t"])
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    assert_ends(
        &output,
        1,
        &["t/run-00000/stream_0", "File too large", "opens as it is"],
    );
    let length = fs::metadata(scratch.path("t/run-00000/stream_0"))
        .unwrap()
        .len();
    assert_eq!(length, 50_000 / 92 * 92);
    let events = babeltrace::read(scratch.path("t")).events.len();
    assert_eq!(events as u64, 2 * (length / 92 + 50));
}

#[test]
fn a_stalled_disk_pauses_reading_is_reported_and_loses_nothing() {
    let scratch = Scratch::new();
    let mut command = scratch.command("capture --file - -o t --json");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command
        .stderr(File::create(scratch.path("err")).unwrap())
        .spawn()
        .unwrap();
    let has = |name, text| {
        let contents = fs::read_to_string(scratch.path(name)).unwrap_or_default();
        if contents.contains(text) {
            Ok(())
        } else {
            Err(contents)
        }
    };
    eventually(|| has("t/capture.json", "bytes"));
    let mut stall = Stall::begin(&scratch.path("t"));
    eventually(|| has("err", "the disk has stalled"));

    let (mut pipe, bytes) = (child.stdin.take().unwrap(), link(0..30_000));
    let writer = thread::spawn(move || pipe.write_all(&bytes));
    thread::sleep(std::time::Duration::from_millis(500));
    assert!(!writer.is_finished(), "it reads on without bounds");
    stall.end();
    writer.join().unwrap().unwrap();
    assert_eq!(
        program::summary(&child.wait_with_output().unwrap())["packets"],
        30_000
    );
    has("t/log.jsonl", "stood still").unwrap();
}

#[test]
fn of_captures_that_race_for_a_folder_one_gets_it() {
    let scratch = Scratch::new().with("link", link(0..50));
    let start = |_| {
        let mut command = scratch.command("capture --file link -o t");
        command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let outputs = [(); 6]
        .map(start)
        .map(|child| child.wait_with_output().unwrap());
    let losers: Vec<_> = outputs.iter().filter(|it| !it.status.success()).collect();
    assert_eq!(losers.len(), 5);
    losers
        .into_iter()
        .for_each(|it| assert_ends(it, 1, &["t is not empty"]));
    assert_eq!(babeltrace::read(scratch.path("t")).events.len(), 100);
}

#[test]
fn open_files_do_not_grow_with_resets() {
    let run = STANDARD.send(&[Packet::nth(0, 0), Packet::nth(0, 1)]);
    let scratch = Scratch::new().with("link", [STANDARD.announcement(), run.repeat(500)].concat());
    let output = Command::new("prlimit")
        .arg("--nofile=20")
        .arg(program::path("hwtrace"))
        .args(["capture", "--json", "--file", "link", "-o", "t"])
        .current_dir(scratch.path(""))
        .output();
    assert_eq!(program::summary(&output.unwrap())["runs"], 500);
}

/// The kernel judges: strace shows the calls that it was given.
#[test]
fn a_live_capture_syncs_as_it_goes_and_at_its_end() {
    let scratch = Scratch::new();
    let mut child = Command::new("strace")
        .args(["-f", "-y", "-e", "trace=fdatasync", "-o", "calls"])
        .arg(program::path("hwtrace"))
        .args(["capture", "--json", "--file", "-", "-o", "t"])
        .current_dir(scratch.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .expect("strace is installed");
    let synced = |name: &str| {
        let calls = fs::read_to_string(scratch.path("calls")).unwrap_or_default();
        if calls.contains(&format!("/t/{name}>")) {
            Ok(())
        } else {
            Err(calls)
        }
    };
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(&link(0..5)).unwrap();
    for name in ["run-00000/.metadata.new", "run-00000", "run-00000/stream_0"] {
        eventually(|| synced(name));
    }
    pipe.write_all(&STANDARD.encode(&Packet::nth(1, 0)))
        .unwrap();
    drop(pipe);
    assert!(child.wait().unwrap().success());
    synced("run-00000/stream_1").unwrap();
}
