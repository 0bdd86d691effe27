//! What users stored with a release opens, whole, in every later one. Never regenerate these files.

use std::fs;
use std::path::{Path, PathBuf};

use hwtrace_tests::{babeltrace, program};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

#[test]
fn recordings_of_each_wire_format_give_the_events_that_they_always_gave() {
    // That of format 2 has a run for each of the three envelopes.
    for producer in ["1-emitter", "1-firmware", "2-emitter"] {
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
