//! The dashboard, in a real terminal: tmux, on a socket of its own.

use std::process::Command;

use hwtrace_tests::producer::Packet;
use hwtrace_tests::{babeltrace, program};

use crate::scratch::{STANDARD, Scratch, eventually};

struct Terminal(Scratch);

impl Terminal {
    /// Runs a shell `script` at 80x24, in which `$0` is `hwtrace`, and then shows its exit status.
    fn run(scratch: Scratch, script: &str) -> Self {
        let (terminal, hwtrace) = (Self(scratch), program::path("hwtrace"));
        let script = format!("{script}; echo status $?; stty -a | grep -o ' icanon'; sleep 100");
        let session = [
            "new-session",
            "-d",
            "-x",
            "80",
            "-y",
            "24",
            "sh",
            "-c",
            &script,
        ];
        terminal.tmux(&[&session[..], &[hwtrace.to_str().unwrap()]].concat());
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        tmux.current_dir(self.0.path(""))
            .args(["-u", "-f", "/dev/null", "-S", "socket"]);
        let output = tmux.args(arguments).output().expect("tmux is installed");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Waits until the screen, with runs of spaces taken as one, has all these `phrases`.
    #[track_caller]
    fn shows(&self, phrases: &[&str]) -> String {
        eventually(|| {
            let screen = self.tmux(&["capture-pane", "-p"]);
            let words = screen.split_whitespace().collect::<Vec<_>>().join(" ");
            phrases
                .iter()
                .all(|phrase| words.contains(phrase))
                .then_some(words)
                .ok_or(screen)
        })
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn it_shows_each_streams_counts_and_keeps_a_devices_text_as_text() {
    let named = "env { hwtrace_stream_1 = \"dma\\x1b[2J\"; ";
    let announcement =
        STANDARD.metadata_packet(STANDARD.metadata().replace("env { ", named).as_bytes(), 0);
    let mut corrupt = STANDARD.encode(&Packet::nth(1, 1));
    corrupt[60] ^= 1;
    let packets = STANDARD.send(&[
        Packet::nth(0, 0),
        Packet::nth(1, 0),
        Packet::nth(1, 4).discarded(1234),
    ]);
    let scratch = Scratch::new().with("link.bin", [announcement, corrupt, packets].concat());
    let terminal = Terminal::run(
        scratch,
        "mkfifo pipe; exec 3<>pipe; cat link.bin >&3; $0 capture --file - -o out <&3",
    );
    terminal.shows(&[
        "corrupt packets 1 ",
        "stream 0 2 0 0 0",
        "dma\u{FFFD}[2J 4 0 1,234 3",
        "3 packets lost on the link",
    ]);
    terminal.tmux(&["send-keys", "q"]);
    terminal.shows(&[
        "Captured 6 events",
        "dma\u{FFFD}[2J",
        "babeltrace2 out",
        "status 0 icanon",
    ]);
}

#[test]
fn any_size_of_terminal_and_ctrl_c_leave_the_trace_whole() {
    let terminal = Terminal::run(Scratch::new(), "$0 capture --demo --duration 100 -o out");
    terminal.shows(&["Nothing has been lost", "% of 1.20 MB/s", "motor"]);
    for (width, height) in [("1", "1"), ("7", "3"), ("30", "9")] {
        terminal.tmux(&["resize-window", "-x", width, "-y", height]);
        std::thread::sleep(std::time::Duration::from_millis(450));
    }
    terminal.tmux(&["resize-window", "-x", "100", "-y", "30"]);
    terminal.shows(&["Nothing has been lost", "motor"]);
    terminal.tmux(&["send-keys", "C-c"]);
    terminal.shows(&["Nothing was lost.", "status 0 icanon"]);
    assert_eq!(
        babeltrace::read(terminal.0.path("out")).events_discarded(),
        0
    );
}
