//! Carries a simulation's bytes through `hwtrace capture`. `ledger` judges the result.

mod ledger;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use hwtrace_sim::{Bench, Pty, Record};
use serde_json::Value;
use tempfile::TempDir;

use crate::program;

/// A finished capture, and the record of what the design did meanwhile.
pub struct Session {
    /// What `capture --json` printed.
    pub summary: Value,
    /// The record.
    pub truth: Vec<Record>,
    scratch: TempDir,
}

impl Session {
    /// Runs `hwtrace-sim --pty` with `options`, and captures from its terminal.
    pub fn of_simulator(options: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let truth_path = scratch.path().join("truth.jsonl");
        let mut command = Command::new(program::path("hwtrace-sim"));
        command
            .args(options.split(' '))
            .args(["--pty", "--truth"])
            .arg(&truth_path);
        let mut simulator = Running(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(simulator.0.stdout.take().unwrap()).lines();
        let port = lines.next().expect("the terminal's path").unwrap();

        let summary = capture_port(Path::new(&port), &scratch);
        assert!(simulator.0.wait().unwrap().success());
        let truth = fs::read_to_string(truth_path).unwrap();
        let truth = truth
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        Self {
            summary,
            truth,
            scratch,
        }
    }

    /// Drains `bench`, and captures all that it sent from a pseudo-terminal.
    pub fn over_pty(mut bench: Bench) -> Self {
        bench.drain().unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let (bytes, mut pty) = (bench.take_bytes(), Pty::new().unwrap());
        let port = pty.path().to_owned();
        let device = std::thread::spawn(move || {
            pty.wait_for_reader()?;
            pty.write_all(&bytes)?;
            pty.close()
        });
        let summary = capture_port(&port, &scratch);
        device.join().unwrap().unwrap();
        Self {
            summary,
            truth: bench.take_truth(),
            scratch,
        }
    }

    /// Drains `bench`, and captures all that it sent from a file.
    pub fn over_file(mut bench: Bench) -> Self {
        bench.drain().unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let recording = scratch.path().join("link.bin");
        fs::write(&recording, bench.take_bytes()).unwrap();
        let summary = program::capture_file(&recording, &capture_dir(&scratch), &[]);
        Self {
            summary,
            truth: bench.take_truth(),
            scratch,
        }
    }

    /// Takes over the folder of a capture that was made elsewhere, and has ended with `output`.
    pub fn adopt(dir: &Path, output: &Output, truth: Vec<Record>) -> Self {
        let summary = program::summary(output);
        let scratch = tempfile::tempdir().unwrap();
        fs::rename(dir, capture_dir(&scratch)).unwrap();
        Self {
            summary,
            truth,
            scratch,
        }
    }

    /// The capture's folder.
    pub fn dir(&self) -> PathBuf {
        crate::stock::assert_rules(&capture_dir(&self.scratch));
        capture_dir(&self.scratch)
    }

    /// A count from the summary, which must be known.
    #[track_caller]
    pub fn count(&self, key: &str) -> u64 {
        let count = self.summary[key].as_u64();
        count.unwrap_or_else(|| panic!("no {key} in {:#}", self.summary))
    }
}

fn capture_dir(scratch: &TempDir) -> PathBuf {
    scratch.path().join("capture")
}

fn capture_port(port: &Path, scratch: &TempDir) -> Value {
    let mut capture = program::capture(&capture_dir(scratch));
    program::summary(
        &capture
            .args(["--no-reconnect", "--uart"])
            .arg(port)
            .output()
            .unwrap(),
    )
}

/// A simulator that would wait for a reader for ever, if a test failed before it had one.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
