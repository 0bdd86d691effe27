//! Small traces on disk, and what the library prints for them.

use std::fs;
use std::path::Path;

use hwtrace_ctf::{Dialect, Printer, TimeStyle, Trace};
use tempfile::TempDir;

/// CTF 1.8 text with these `blocks`, for which `u8` is declared.
pub fn tsdl(blocks: &str) -> String {
    format!(
        "/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = le; }};
        typealias integer {{ size = 8; }} := u8; {blocks}"
    )
}

/// The block of an event `e` with this payload.
pub fn event(fields: &str) -> String {
    format!("event {{ name = e; fields := struct {{ {fields} }}; }};")
}

pub fn trace(metadata: &str, stream: &[u8]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("metadata"), metadata).unwrap();
    fs::write(folder.path().join("stream"), stream).unwrap();
    folder
}

/// With times in seconds, and no deltas.
pub fn printed(folder: impl AsRef<Path>) -> String {
    let mut reader = Trace::open(&folder).unwrap().reader();
    let (mut printer, mut text) = (
        Printer::new(TimeStyle::Seconds).without_deltas(),
        Vec::new(),
    );
    let noted = |note| panic!("{note:?}");
    printer.print(&mut reader, &mut text, noted).unwrap();
    String::from_utf8(text).unwrap()
}

/// Saves a trace event by event, or else by copying its streams.
pub fn saved(folder: impl AsRef<Path>, dialect: Dialect, by_event: bool) -> TempDir {
    let mut reader = Trace::open(&folder).unwrap().reader();
    if by_event {
        reader.select(|_| true);
    }
    let copy = tempfile::tempdir().unwrap();
    assert_eq!(reader.save(&copy, dialect).unwrap().errors, []);
    copy
}

/// Checks the text of a trace, and of each way to save it.
#[track_caller]
pub fn assert_prints_and_saves(folder: &TempDir, expected: &str) {
    assert_eq!(printed(folder), expected);
    for dialect in [Dialect::Ctf1, Dialect::Ctf2] {
        for by_event in [false, true] {
            let copy = saved(folder, dialect, by_event);
            assert_eq!(printed(copy), expected, "{dialect:?}, {by_event}");
        }
    }
}
