//! A folder to run `hwtrace` in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::thread;
use std::time::{Duration, Instant};

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::{icarus, program};
use tempfile::TempDir;

pub const STANDARD: Producer = Producer::STANDARD;

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Writes a file here.
    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `hwtrace` with arguments that hold no spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = program::hwtrace();
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Generates an emitter into `rtl`, and runs a test bench around it. Gives the simulator's output.
    #[track_caller]
    pub fn simulate(&self, description: &str, bench: &str) -> Output {
        fs::write(self.path("design.toml"), description).unwrap();
        fs::write(self.path("bench.v"), bench).unwrap();
        assert_ends(&self.run("gen design.toml -o rtl"), 0, &[]);
        icarus::run(self.0.path(), "bench.v")
    }

    /// With 1 GiB of address space and few descriptors. A cap on processor time ends a runaway loop.
    pub fn run_capped(&self, arguments: &str) -> Output {
        let script = r#"ulimit -v 1048576 && ulimit -n 32 && ulimit -t 60 && exec "$0" "$@""#;
        Command::new("sh")
            .args(["-c", script])
            .arg(program::path("hwtrace"))
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    /// Waits until the summary of the capture into `folder` has `text`.
    #[track_caller]
    pub fn await_summary(&self, folder: &str, text: &str) {
        eventually(|| {
            let summary = fs::read_to_string(self.path(folder).join("capture.json"));
            let summary = summary.unwrap_or_default();
            summary.contains(text).then_some(()).ok_or(summary)
        });
    }
}

/// The metadata, then the packets of stream 0 with these counts.
pub fn link(counts: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let packets: Vec<_> = counts.into_iter().map(|seq| Packet::nth(0, seq)).collect();
    [STANDARD.announcement(), STANDARD.send(&packets)].concat()
}

/// Checks the exit status, and that standard error has each of these `phrases`.
#[track_caller]
pub fn assert_ends(output: &Output, status: i32, phrases: &[&str]) {
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{errors}");
    for phrase in phrases {
        assert!(errors.contains(phrase), "no {phrase:?} in {errors}");
    }
}

/// Waits for `look` to give `Ok`, and fails with its last error if that takes a minute.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match look() {
            Ok(value) => return value,
            Err(seen) => assert!(Instant::now() < deadline, "gave up waiting: {seen}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}
