//! What users stored with a release opens, whole, in every later one. Never regenerate these files.

use std::fs;
use std::path::{Path, PathBuf};

use hwtrace_tests::{babeltrace, program};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

#[test]
fn recordings_of_each_wire_format_give_the_events_that_they_always_gave() {
    // That of format 2 has a run for each of the three envelopes.
    for producer in ["1-emitter", "1-firmware", "2-emitter", "2-system"] {
        let dir = tempfile::tempdir().unwrap();
        let summary =
            program::capture_file(&fixture(&format!("wire-{producer}.bin")), dir.path(), &[]);
        let trace = fixture(&format!("trace-{producer}"));
        let then: serde_json::Value =
            serde_json::from_slice(&fs::read(trace.join("capture.json")).unwrap()).unwrap();
        for key in [
            "bytes",
            "packets",
            "events",
            "events_discarded",
            "packets_lost",
            "bytes_skipped",
        ] {
            assert_eq!(summary[key], then[key], "{producer}: {key}");
        }
        assert_eq!(
            babeltrace::read(&dir).events,
            babeltrace::read(trace).events
        );
    }
}

#[test]
fn histograms_and_logs_mean_what_they_always_meant() {
    let answer = |command: &[&str]| {
        let mut hwtrace = program::hwtrace();
        let hwtrace = hwtrace.args(command).arg(fixture("trace-2-system"));
        let output = hwtrace.arg("--elf").arg(fixture("system.elf")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let stats: serde_json::Value = serde_json::from_str(&answer(&["stats", "--json"])).unwrap();
    let figures = ["count", "mean_ns", "p99_ns", "max_ns"].map(|key| &stats["spans"][0][key]);
    assert_eq!(figures, [8167, 23, 100, 1280]);
    assert_eq!(stats["buses"][0]["bytes"], 32_668);
    let text = answer(&["print"]);
    assert!(text.contains("row 5 has the checksum c6c3430e"));
    assert!(text.contains("pc in read_row (main.c:18)"));
}
