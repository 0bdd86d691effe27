//! `hwtrace` in a real terminal.

use std::fs;

use hwtrace_tests::tmux::Tmux;
use hwtrace_tests::{babeltrace, program};
use rustix::process::Pid;

use crate::scratch::{Scratch, eventually};

/// Captures `link.bin` from a pipe that stays open.
pub const CAPTURE: &str = "capture --file - -o out <&3";

pub struct Screen(pub String);

impl Screen {
    /// Its text, with runs of spaces and line ends taken as one space.
    pub fn words(&self) -> String {
        self.0.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn count(&self, phrase: &str) -> usize {
        self.words().matches(phrase).count()
    }

    pub fn has(&self, phrases: &[&str]) -> bool {
        phrases.iter().all(|phrase| self.count(phrase) > 0)
    }
}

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

    /// Waits until the screen `is_right`. One look proves nothing, since it may come before the
    /// program has taken its keys or its bytes, or in the middle of a frame.
    #[track_caller]
    pub fn until(&self, is_right: impl Fn(&Screen) -> bool) {
        eventually(|| {
            let screen = Screen(self.tmux.screen());
            is_right(&screen).then_some(()).ok_or(screen.0)
        });
    }

    #[track_caller]
    pub fn shows(&self, phrases: &[&str]) {
        self.until(|screen| screen.has(phrases));
    }

    /// Presses `keys`, which must make the screen right.
    #[track_caller]
    pub fn turns(&self, keys: &str, is_right: impl Fn(&Screen) -> bool) {
        let before = Screen(self.tmux.screen());
        assert!(!is_right(&before), "right without {keys}:\n{}", before.0);
        self.tmux.press(keys);
        self.until(is_right);
    }

    #[track_caller]
    pub fn after(&self, keys: &str, phrases: &[&str]) {
        self.turns(keys, |screen| screen.has(phrases));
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
