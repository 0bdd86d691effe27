//! What a capture does by default so that nothing is lost or leaked.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::{babeltrace, program};
use rustix::process::{Pid, Signal, kill_process};

use crate::scratch::{STANDARD, Scratch, assert_ends, link};

/// Of all that lies under a path.
fn files(path: &Path) -> Vec<fs::Metadata> {
    let within = fs::read_dir(path)
        .into_iter()
        .flatten()
        .flat_map(|it| files(&it.unwrap().path()));
    within.chain([path.metadata().unwrap()]).collect()
}

#[test]
fn a_hangup_ends_a_capture_cleanly_with_no_terminal_too() {
    let scratch = Scratch::new();
    let mut command = scratch.command("capture --file - -o t --json");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(&link(0..50)).unwrap();
    scratch.await_summary("t", "\"packets\": 50");
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    assert_eq!(
        program::summary(&child.wait_with_output().unwrap())["complete"],
        true
    );
    assert_eq!(babeltrace::read(scratch.path("t")).events.len(), 100);
}

#[test]
fn with_a_key_the_capture_and_its_exports_are_their_owners_alone() {
    let scratch = Scratch::new()
        .with("link", link(0..5))
        .with("key", "00".repeat(16));
    assert_ends(
        &scratch.run("capture --file link --key-file key --raw raw -o t"),
        0,
        &[],
    );
    assert_ends(&scratch.run("export t -f csv -o tables"), 0, &[]);
    let all = ["t", "raw", "tables"]
        .map(|it| files(&scratch.path(it)))
        .concat();
    assert!(all.len() > 8 && all.iter().all(|it| it.permissions().mode() & 0o077 == 0));
}

#[test]
fn keep_bounds_the_whole_folder_however_much_there_is_to_log() {
    let scratch = Scratch::new().with("link", link((0..60_000).step_by(2)));
    assert_ends(
        &scratch.run("capture --file link --keep 256KiB -o t"),
        0,
        &[],
    );
    let bytes: u64 = files(&scratch.path("t"))
        .iter()
        .filter(|it| it.is_file())
        .map(fs::Metadata::len)
        .sum();
    assert!((128 << 10..=256 << 10).contains(&bytes), "{bytes}");
}

#[test]
fn bytes_of_another_build_are_kept_until_the_right_metadata_is_found() {
    let other = Producer {
        uuid: 1,
        ..STANDARD
    };
    let scratch = Scratch::new()
        .with("wrong", other.metadata())
        .with("right", STANDARD.metadata());
    let mut command = scratch.command("capture --file - --metadata wrong -o t");
    let mut child = command
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&STANDARD.send(&[Packet::nth(0, 0), Packet::nth(0, 1)]))
        .unwrap();
    assert_ends(
        &child.wait_with_output().unwrap(),
        1,
        &["of another build", "t.unread.bin"],
    );
    let again = scratch.run("capture --file t.unread.bin --metadata right -o t --json");
    assert_eq!(program::summary(&again)["events"], 4);
}

#[test]
fn damage_that_only_the_capture_saw_is_still_known_to_check_stats_and_an_export() {
    let mut bytes = link(0..5);
    *bytes.last_mut().unwrap() ^= 1;
    let scratch = Scratch::new().with("link", bytes);
    assert_ends(
        &scratch.run("capture --file link -o t --strict"),
        3,
        &["packets arrived damaged"],
    );
    assert_ends(
        &scratch.run("export t -f ctf -o copy"),
        0,
        &["packets arrived damaged"],
    );
    for (folder, verdict) in [
        ("t", Some(false)),
        ("copy", Some(false)),
        ("t/run-00000", None),
    ] {
        assert_ends(&scratch.run(&format!("check {folder} --strict")), 3, &[]);
        assert_eq!(
            program::summary(&scratch.run(&format!("stats {folder} --json")))["complete"].as_bool(),
            verdict,
            "{folder}"
        );
    }
}
