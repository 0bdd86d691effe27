//! Pseudo-terminals behind a symbolic link, as udev names a bridge that comes and goes.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use hwtrace_tests::producer::{Packet, Producer};
use rustix::pty::{self, OpenptFlags};
use tempfile::TempDir;

use crate::running::{Running, announced, await_greeting, packets};

const PRODUCER: Producer = Producer::STANDARD;

/// The device's end of a new pseudo-terminal, which does not block, and the path of the other.
fn terminal() -> (File, String) {
    let master =
        pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&master).unwrap();
    rustix::io::ioctl_fionbio(&master, true).unwrap();
    let path = pty::ptsname(&master, []).unwrap().into_string().unwrap();
    (master.into(), path)
}

struct Board {
    folder: TempDir,
    line: Option<File>,
    sent: usize,
}

impl Board {
    /// A board, and a capture that has opened it.
    fn captured(flags: &[&str]) -> (Self, Running) {
        let mut board = Self {
            folder: tempfile::tempdir().unwrap(),
            line: None,
            sent: 0,
        };
        board.plug();
        let capture =
            Running::start(&[&["--uart", board.port().to_str().unwrap()], flags].concat());
        await_greeting(board.line.as_ref().unwrap());
        (board, capture)
    }

    fn port(&self) -> PathBuf {
        self.folder.path().join("board")
    }

    fn plug(&mut self) {
        let (line, path) = terminal();
        symlink(path, self.port()).unwrap();
        self.line = Some(line);
    }

    fn unplug(&mut self) {
        fs::remove_file(self.port()).unwrap();
        self.line = None;
    }

    fn replug(&mut self) {
        self.plug();
        await_greeting(self.line.as_ref().unwrap());
    }

    /// Waits until the bytes are read, since unplugging would throw them away.
    fn send(&mut self, capture: &Running, bytes: &[u8]) {
        self.line.as_ref().unwrap().write_all(bytes).unwrap();
        self.sent += bytes.len();
        capture.wait_for_bytes(self.sent);
    }
}

#[test]
fn an_unplug_costs_the_cut_packet_and_what_was_sent_meanwhile() {
    let (mut board, mut capture) = Board::captured(&[]);
    board.send(&capture, &announced(PRODUCER, &packets(0..3)));
    board.send(&capture, &PRODUCER.send(&packets([3]))[..70]);
    board.unplug();
    capture.wait_to_hear("board went away; waiting for it to come back");
    capture.wait_to_hear("6 events, waiting for the device");
    board.replug();
    board.send(&capture, &PRODUCER.send(&packets(7..9)));
    assert!(capture.interrupt().success());

    let reading = capture.assert_holds(0, &packets([0, 1, 2, 7, 8]));
    assert_eq!(reading.packets_lost(), 4);
    assert_eq!(
        ["packets_lost", "packets_corrupt", "runs"].map(|key| capture.count(key)),
        [4, 1, 1].map(Some)
    );
    assert_eq!(
        capture.log(),
        [
            "packets_corrupt",
            "disconnected",
            "reconnected",
            "packets_lost"
        ]
    );
    assert!(capture.stderr().contains("reconnected after"));
}

#[test]
fn a_device_that_comes_back_from_the_start_begins_a_new_run() {
    let (mut board, mut capture) = Board::captured(&[]);
    board.send(&capture, &announced(PRODUCER, &packets(0..4)));
    board.unplug();
    board.replug();
    board.send(&capture, &announced(PRODUCER, &packets(0..3)));
    assert!(capture.interrupt().success());

    capture.assert_holds(0, &packets(0..4));
    capture.assert_holds(1, &packets(0..3));
    assert_eq!(capture.log(), ["disconnected", "reconnected", "reset"]);
}

#[test]
fn a_clock_that_missed_the_absence_is_logged_as_a_possible_reset() {
    let (before, after) = (Packet::nth(0, 0), Packet::nth(0, 5));
    let (mut board, mut capture) = Board::captured(&[]);
    board.send(
        &capture,
        &announced(PRODUCER, std::slice::from_ref(&before)),
    );
    board.unplug();
    capture.wait_to_hear("still waiting: there is no port");
    board.replug();
    board.send(&capture, &PRODUCER.encode(&after));
    assert!(capture.interrupt().success());

    capture.assert_holds(0, &[before, after]);
    assert_eq!(capture.logged("possible_reset"), 1);
    assert!(capture.stderr().contains("may have been reset"));
}

#[test]
fn ctrl_c_while_waiting_ends_the_capture_cleanly() {
    let (mut board, mut capture) = Board::captured(&[]);
    board.send(&capture, &announced(PRODUCER, &packets(0..2)));
    board.unplug();
    capture.wait_to_hear("waiting for it");
    assert!(capture.interrupt().success());
    capture.assert_holds(0, &packets(0..2));
}

#[test]
fn no_reconnect_ends_the_capture_at_the_unplug() {
    let (mut board, mut capture) = Board::captured(&["--no-reconnect"]);
    board.send(&capture, &announced(PRODUCER, &packets(0..2)));
    board.unplug();
    assert!(capture.wait().success());
    capture.assert_holds(0, &packets(0..2));
    assert_eq!(capture.log(), ["link_closed"]);
}

#[test]
fn a_pseudo_terminal_itself_is_not_waited_for() {
    let (mut line, path) = terminal();
    let mut capture = Running::start(&["--uart", &path]);
    await_greeting(&line);
    let bytes = announced(PRODUCER, &packets(0..2));
    line.write_all(&bytes).unwrap();
    capture.wait_for_bytes(bytes.len());
    drop(line);
    assert!(capture.wait().success());
    assert_eq!(capture.log(), ["link_closed"]);
}

#[test]
fn a_stale_link_is_not_followed_to_the_terminal_that_has_its_number_now() {
    let (mut board, mut capture) = Board::captured(&[]);
    board.send(&capture, &announced(PRODUCER, &packets(0..2)));
    board.line = None;
    capture.wait_to_hear("waiting for it");
    // A new terminal gets the lowest free number, so as a rule one of these has the board's.
    let others: Vec<_> = (0..16).map(|_| terminal().0).collect();
    capture.wait_to_hear("still waiting");
    assert!(capture.interrupt().success());
    assert_eq!(capture.logged("reconnected"), 0);
    for mut other in others {
        assert!(other.read(&mut [0]).is_err(), "something was sent to it");
    }
}
