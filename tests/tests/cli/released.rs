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
fn recordings_of_wire_format_1_give_the_events_that_they_always_gave() {
    for producer in ["emitter", "firmware"] {
        let dir = tempfile::tempdir().unwrap();
        let summary =
            program::capture_file(&fixture(&format!("wire-1-{producer}.bin")), dir.path(), &[]);
        let trace = fixture(&format!("trace-1-{producer}"));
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
