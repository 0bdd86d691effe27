//! A real terminal: tmux, on a socket of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::program;

/// It is closed when dropped.
pub struct Tmux(PathBuf);

impl Tmux {
    /// Runs a shell `script` in `dir`, at 80x24 and in UTC. In it, `$0` is `hwtrace`.
    pub fn run(dir: &Path, script: &str) -> Self {
        let (tmux, hwtrace) = (Self(dir.to_owned()), program::path("hwtrace"));
        let session = "new-session -d -x 80 -y 24 sh -c".split(' ');
        let script = [script, hwtrace.to_str().expect("the path is UTF-8")];
        tmux.command(&session.chain(script).collect::<Vec<_>>());
        tmux
    }

    /// Gives what a tmux command prints.
    pub fn command(&self, arguments: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        tmux.current_dir(&self.0)
            .env("TZ", "UTC")
            .env_remove("NO_COLOR");
        tmux.args(["-u", "-f", "/dev/null", "-S", "socket"]);
        let output = tmux.args(arguments).output().expect("tmux is installed");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Types these `keys`, which are tmux's names with spaces between them.
    pub fn press(&self, keys: &str) {
        self.command(
            &["send-keys", "--"]
                .into_iter()
                .chain(keys.split(' '))
                .collect::<Vec<_>>(),
        );
    }

    /// The text on the screen.
    pub fn screen(&self) -> String {
        self.command(&["capture-pane", "-p"])
    }

    /// The value of one of tmux's variables, such as `pane_tty`.
    pub fn variable(&self, name: &str) -> String {
        let value = self.command(&["display-message", "-p", &format!("#{{{name}}}")]);
        value.trim().to_owned()
    }

    /// Stops taking the program's output, so that its next write blocks; or takes it again.
    pub fn stall(&self, is_stalled: bool) {
        use rustix::fs::{Mode, OFlags, open};
        use rustix::termios::{Action, tcflow};

        let flags = OFlags::WRONLY | OFlags::NOCTTY;
        let tty = open(self.variable("pane_tty"), flags, Mode::empty()).expect("the pane is open");
        tcflow(
            tty,
            if is_stalled {
                Action::OOff
            } else {
                Action::OOn
            },
        )
        .expect("it is a terminal");
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.command(&["kill-server"]);
        // The next terminal in this folder must not reach the server that is still ending.
        let _ = std::fs::remove_file(self.0.join("socket"));
    }
}
