//! Captures of a serial port, which here is a pseudo-terminal that starts out cooked.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use hwtrace_tests::producer::Packet;
use hwtrace_tests::{babeltrace, program};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use rustix::pty::{self, OpenptFlags};
use serde_json::Value;

use crate::scratch::{STANDARD, Scratch, assert_ends, eventually, link};

/// The device's end of a pseudo-terminal, and the path of the other.
fn device() -> (File, String) {
    let master =
        pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&master).unwrap();
    let path = pty::ptsname(&master, []).unwrap().into_string().unwrap();
    (master.into(), path)
}

/// Starts a capture, and returns once its greeting shows that the port is set up.
fn start(scratch: &Scratch, device: &mut File, port: &str) -> Child {
    let mut command = scratch.command(&format!(
        r"capture --uart {port} --baud 3M -o out --json --send go\r\n\xff"
    ));
    let capture = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut greeting = [0; 5];
    device.read_exact(&mut greeting).unwrap();
    assert_eq!(&greeting, b"go\r\n\xff");
    capture
}

/// Sends `bytes`, and waits until the running capture's summary has counted them.
fn deliver(scratch: &Scratch, device: &mut File, bytes: &[u8]) {
    device.write_all(bytes).unwrap();
    eventually(|| {
        let text = fs::read_to_string(scratch.path("out/capture.json")).unwrap_or_default();
        let summary: Value = serde_json::from_str(&text).unwrap_or_default();
        (summary["bytes"] == bytes.len()).then_some(()).ok_or(text)
    });
}

fn signal(capture: &Child, signal: Signal) {
    kill_process(Pid::from_child(capture), signal).unwrap();
}

#[test]
fn every_byte_value_passes_and_either_signal_ends_the_capture_cleanly() {
    for stop in [Signal::INT, Signal::TERM] {
        let (scratch, (mut device, port)) = (Scratch::new(), device());
        let capture = start(&scratch, &mut device, &port);
        let every_byte = Packet {
            blob: Some((0..=255).collect()),
            ..Packet::nth(0, 0)
        };
        let half = &STANDARD.encode(&Packet::nth(0, 1))[..40];
        deliver(
            &scratch,
            &mut device,
            &[&link([]), &STANDARD.encode(&every_byte), half].concat(),
        );
        signal(&capture, stop);

        let summary = program::summary(&capture.wait_with_output().unwrap());
        assert_eq!(
            [
                &summary["packets"],
                &summary["packets_corrupt"],
                &summary["bytes_skipped"]
            ],
            [1, 0, 40]
        );
        let values: Vec<_> = (0..=255)
            .map(|value| format!("[{value}] = {value}"))
            .collect();
        let shown = babeltrace::read(scratch.path("out")).events.pop().unwrap();
        assert_eq!(shown.field("data"), format!("[ {} ]", values.join(", ")));
    }
}

#[test]
fn a_silent_port_and_a_wrong_baud_rate_are_told_apart() {
    let garbled: Vec<u8> = [0x00, 0x80, 0xF8, 0xFE].repeat(50);
    let cases: [(&[u8], &[&str]); 2] = [
        (b"", &["no bytes arrived", "TX"]),
        (&garbled, &["200 bytes", "3000000", "--baud"]),
    ];
    for (bytes, phrases) in cases {
        let (scratch, (mut device, port)) = (Scratch::new(), device());
        let capture = start(&scratch, &mut device, &port);
        deliver(&scratch, &mut device, bytes);
        signal(&capture, Signal::INT);
        assert_ends(&capture.wait_with_output().unwrap(), 1, phrases);
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn a_busy_port_is_left_to_its_owner() {
    let (scratch, (mut device, port)) = (Scratch::new(), device());
    let owner = start(&scratch, &mut device, &port);
    assert_ends(
        &scratch.run(&format!("capture --uart {port} -o second")),
        1,
        &["is busy", "fuser"],
    );
    deliver(&scratch, &mut device, &link(0..3));
    drop(device);
    assert_eq!(
        program::summary(&owner.wait_with_output().unwrap())["packets"],
        3
    );
}

#[test]
fn a_forbidden_port_says_which_group_to_join() {
    let (scratch, (_device, port)) = (Scratch::new(), device());
    fs::set_permissions(&port, PermissionsExt::from_mode(0o000)).unwrap();
    // Root may open anything, and another user may not reach our build folder.
    let mut command = scratch.command("capture");
    if geteuid().is_root() {
        fs::set_permissions(scratch.path(""), PermissionsExt::from_mode(0o755)).unwrap();
        let copied = Command::new("cp")
            .arg(program::path("hwtrace"))
            .arg(scratch.path(""))
            .status();
        assert!(copied.unwrap().success());
        command = Command::new(scratch.path("hwtrace"));
        command
            .uid(65534)
            .current_dir(scratch.path(""))
            .arg("capture");
    }
    assert_ends(
        &command.args(["--uart", &port]).output().unwrap(),
        1,
        &["no permission", "dialout"],
    );
}

#[test]
fn a_path_that_is_no_port_says_what_to_try() {
    let scratch = Scratch::new().with("link.bin", link(0..1));
    assert_ends(
        &scratch.run("capture --uart ./absent"),
        1,
        &["there is no port ./absent", "plugged in"],
    );
    assert_ends(
        &scratch.run("capture --uart link.bin"),
        1,
        &["as a serial port", "--file"],
    );
}
