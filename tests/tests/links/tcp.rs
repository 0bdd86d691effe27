//! Servers on the loopback interface.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use hwtrace_tests::producer::{Integrity, Producer};
use hwtrace_tests::program;

use crate::running::{Running, announced, await_greeting, packets, wait_until};

const PRODUCER: Producer = Producer::STANDARD;

/// It listens for the whole test, so that its port is never anyone else's.
struct Server {
    listener: TcpListener,
    address: String,
}

impl Server {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        Self { listener, address }
    }

    fn capture(&self, flags: &[&str]) -> Running {
        Running::start(&[&["--tcp", &self.address], flags].concat())
    }

    /// Takes the next connection and its greeting, and sends `bytes`.
    fn serve(&self, bytes: &[u8]) -> TcpStream {
        let mut accepted = None;
        wait_until("a connection", || {
            accepted = self.listener.accept().ok();
            accepted.is_some()
        });
        let (mut stream, _) = accepted.unwrap();
        stream.set_nonblocking(true).unwrap();
        await_greeting(&stream);
        stream.write_all(bytes).unwrap();
        stream
    }
}

/// Without a checksum, nothing else would show that the two parts are of different packets.
#[test]
fn a_cut_packet_is_not_completed_by_what_the_next_connection_brings() {
    let producer = Producer {
        integrity: Integrity::None,
        ..PRODUCER
    };
    let (before, after) = (
        announced(producer, &packets(0..3)),
        producer.send(&packets(5..8)),
    );
    let length = after.len() / 3;
    let (before, after) = (&before[..before.len() - 4], &after[length - 4..]);

    let server = Server::new();
    let mut capture = server.capture(&[]);
    server.serve(before);
    let _open = server.serve(after);
    capture.wait_for_bytes(before.len() + after.len());
    assert!(capture.interrupt().success());

    let reading = capture.assert_holds(0, &packets([0, 1, 6, 7]));
    assert_eq!(reading.packets_lost(), 4);
    assert_eq!(
        capture.log(),
        [
            "packets_corrupt",
            "disconnected",
            "reconnected",
            "packets_lost"
        ]
    );
}

#[test]
fn connections_that_are_dropped_at_once_are_one_absence() {
    let (before, after) = (
        announced(PRODUCER, &packets(0..2)),
        PRODUCER.send(&packets(2..4)),
    );
    let server = Server::new();
    let mut capture = server.capture(&["--strict"]);
    for bytes in [&before[..], &[], &[], &[]] {
        server.serve(bytes);
    }
    let _open = server.serve(&after);
    capture.wait_for_bytes(before.len() + after.len());
    assert!(capture.interrupt().success());

    capture.assert_holds(0, &packets(0..4));
    assert_eq!(capture.log(), ["disconnected", "reconnected"]);
}

#[test]
fn a_close_ends_the_capture_under_no_reconnect() {
    let server = Server::new();
    let mut capture = server.capture(&["--no-reconnect"]);
    server.serve(&announced(PRODUCER, &packets(0..3)));
    assert!(capture.wait().success());
    capture.assert_holds(0, &packets(0..3));
    assert!(capture.stderr().contains("closed the connection"));
}

#[test]
fn a_text_console_is_told_from_a_trace_and_leaves_no_folder() {
    let server = Server::new();
    let mut capture = server.capture(&["--no-reconnect"]);
    server.serve(b"Open On-Chip Debugger\r\n> ");
    assert_eq!(capture.wait().code(), Some(1));
    assert!(
        capture
            .stderr()
            .contains("Check that this is the trace's port")
    );
    assert!(!capture.dir().exists());
}

#[test]
fn a_server_that_is_not_there_is_named_and_leaves_no_folder() {
    // The port of a client's socket is ours, and nothing listens on it.
    let server = Server::new();
    let client = TcpStream::connect(&server.address).unwrap();
    let closed = client.local_addr().unwrap().to_string();
    for (address, advice) in [
        (&*closed, "start the server"),
        ("127.0.0.1", "takes HOST:PORT"),
    ] {
        let mut capture = Running::start(&["--tcp", address]);
        assert_eq!(capture.wait().code(), Some(1));
        assert!(capture.stderr().contains(advice));
        assert!(!capture.dir().exists());
    }
}

#[test]
fn the_dashboard_says_that_it_waits() {
    let (server, scratch) = (Server::new(), tempfile::tempdir().unwrap());
    let tmux = |words: &[&str]| {
        let mut command = Command::new("tmux");
        command
            .args(["-f", "/dev/null", "-S", "socket"])
            .args(words);
        let output = command
            .current_dir(&scratch)
            .output()
            .expect("tmux is installed");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    let hwtrace = program::path("hwtrace");
    let capture = [
        "capture",
        "--send",
        "go",
        "--duration",
        "2m",
        "--tcp",
        &server.address,
    ];
    tmux(
        &[
            &[
                "new-session",
                "-d",
                "-x",
                "100",
                "-y",
                "30",
                hwtrace.to_str().unwrap(),
            ],
            &capture[..],
        ]
        .concat(),
    );
    let wait_to_see = |words| wait_until(words, || tmux(&["capture-pane", "-p"]).contains(words));

    server.serve(&announced(PRODUCER, &packets(0..2)));
    wait_until("the verdict", || {
        // Each new connection is dropped, as by a tunnel without its far end.
        drop(server.listener.accept());
        tmux(&["capture-pane", "-p"]).contains("Waiting for the device to come back.")
    });
    wait_to_see("reconnected after");
    tmux(&["send-keys", "C-c"]);
    wait_until("the end", || tmux(&["list-sessions"]).is_empty());
}
