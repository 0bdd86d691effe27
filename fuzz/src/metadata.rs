//! The metadata's parsers and writers.

use hwtrace_ctf::{Decoder, Metadata};

/// Metadata is refused, or else it compiles, and reads again in each dialect that can say it.
pub fn tsdl(file: &[u8]) {
    let metadata = match Metadata::from_bytes(file) {
        Ok(metadata) => metadata,
        Err(error) => {
            let shown = error.to_string();
            assert!(!shown.contains(|c: char| c.is_control() && c != '\n'));
            return;
        }
    };
    for text in [metadata.to_tsdl(), metadata.to_ctf2()].iter().flatten() {
        if let Err(error) = Metadata::from_bytes(text.as_bytes()) {
            assert!(is_limit(error.message()), "{error}\n{text}");
        }
    }
    if let Err(error) = Decoder::new(metadata.into()) {
        assert!(is_limit(&error.to_string()), "{error}");
    }
}

/// As [`tsdl`], for what is surely CTF 2.
pub fn ctf2(fragments: &[u8]) {
    tsdl(&[b"\x1E{\"type\": \"preamble\", \"version\": 2}\n", fragments].concat());
}

/// Each pass counts for itself, so one may meet a limit that another just kept to.
fn is_limit(message: &str) -> bool {
    message.contains("the limit of")
}
