//! `hwtrace` in a real terminal.

use std::fs;

use hwtrace_tests::tmux::Tmux;
use hwtrace_tests::{babeltrace, program};
use rustix::process::Pid;

use crate::scratch::{Scratch, eventually};

/// Captures `link.bin` from a pipe that stays open.
pub const CAPTURE: &str = "capture --file - -o out <&3";

pub struct Terminal {
    pub tmux: Tmux,
    pub scratch: Scratch,
}

impl Terminal {
    /// Runs `hwtrace` with these `arguments`, and then shows how it left things.
    pub fn run(scratch: Scratch, arguments: &str) -> Self {
        Self::run_with("", scratch, arguments)
    }

    pub fn run_with(variables: &str, scratch: Scratch, arguments: &str) -> Self {
        let script = format!(
            "mkfifo pipe; exec 3<>pipe; cat link.bin >&3 2>&- &
            {variables} sh -c 'echo $$ >pid; exec \"$0\" {arguments}' \"$0\"
            echo status $?; stty -a | grep -o ' icanon'; sleep 100"
        );
        let tmux = Tmux::run(&scratch.path(""), &script);
        Self { tmux, scratch }
    }

    /// Stops the capture, and opens `view` on it in a new window.
    pub fn view(&self) {
        self.tmux.press("q");
        self.is_given_back();
        let hwtrace = program::path("hwtrace");
        let command = ["new-window", hwtrace.to_str().unwrap(), "view", "out"];
        self.tmux.command(&command);
        self.shows(&["g go to"]);
    }

    /// Waits until the screen, with runs of spaces taken as one, has all these `phrases`.
    #[track_caller]
    pub fn shows(&self, phrases: &[&str]) -> String {
        eventually(|| {
            let screen = self.tmux.screen();
            let words = screen.split_whitespace().collect::<Vec<_>>().join(" ");
            let has_all = phrases.iter().all(|phrase| words.contains(phrase));
            has_all.then_some(words).ok_or(screen)
        })
    }

    #[track_caller]
    pub fn after(&self, keys: &str, phrases: &[&str]) -> String {
        self.tmux.press(keys);
        self.shows(phrases)
    }

    #[track_caller]
    pub fn is_given_back(&self) {
        self.shows(&["status 0 icanon"]);
        let modes = ["alternate_on", "cursor_flag"].map(|name| self.tmux.variable(name));
        assert_eq!(modes, ["0", "1"]);
    }

    pub fn pid(&self) -> Pid {
        let text = fs::read_to_string(self.scratch.path("pid")).unwrap();
        Pid::from_raw(text.trim().parse().unwrap()).unwrap()
    }

    pub fn stored_events(&self) -> usize {
        babeltrace::read(self.scratch.path("out")).events.len()
    }
}
