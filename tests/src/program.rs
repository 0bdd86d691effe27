//! Running our own programs as a user does.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// The path of a program of this workspace, in the profile of the running test.
///
/// Cargo builds no other package's programs for a test; `tests/run` does.
pub fn path(name: &str) -> PathBuf {
    let test = env::current_exe().expect("a test knows its own path");
    let profile = test
        .ancestors()
        .nth(2)
        .expect("tests lie in <profile>/deps");
    let program = profile.join(name);
    assert!(
        program.exists(),
        "{} is missing: use tests/run, or `cargo test --workspace --no-run` first",
        program.display()
    );
    program
}

/// The `hwtrace` program, with nothing on its standard input.
pub fn hwtrace() -> Command {
    let mut command = Command::new(path("hwtrace"));
    command.stdin(Stdio::null());
    command
}

/// `hwtrace capture --json -o DIR`, still without its link.
pub fn capture(dir: &Path) -> Command {
    let mut command = hwtrace();
    command.args(["capture", "--json", "-o"]).arg(dir);
    command
}

/// Captures a recording into `dir` with further `options`, and gives the summary.
pub fn capture_file(recording: &Path, dir: &Path, options: &[&OsStr]) -> Value {
    let output = capture(dir)
        .arg("--file")
        .arg(recording)
        .args(options)
        .output();
    crate::stock::assert_rules(dir);
    summary(&output.expect("hwtrace starts"))
}

/// The summary that a successful `capture --json` printed.
pub fn summary(output: &Output) -> Value {
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {errors}", output.status);
    serde_json::from_slice(&output.stdout).expect("standard output holds only the summary")
}
