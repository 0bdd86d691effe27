//! Firmware's packets through `hwtrace capture`, judged by Babeltrace against what was traced.

mod cortex_m;
mod platform;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// The folder of the C platform for barectf.
fn platform_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../firmware-model/barectf")
}

#[track_caller]
fn run(command: &mut Command) -> Output {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {errors}");
    output
}

/// Checks that every byte of the link was of use, in one run.
#[track_caller]
fn assert_link_was_clean(summary: &Value) {
    for key in [
        "packets_lost",
        "packets_corrupt",
        "packets_duplicate",
        "bytes_skipped",
    ] {
        assert_eq!(summary[key], 0, "{key} in {summary:#}");
    }
    assert_eq!(summary["runs"], 1);
}
