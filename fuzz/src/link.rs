//! The framer, with the ledger and the store behind it.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use hwtrace_capture::{Ending, Layout, Options, Recorder, Summary};
use hwtrace_ctf::{Decoder, Metadata};

use crate::stream::count_events;

/// However a link's bytes are divided, the summary is the same, and the stored traces hold just the
/// events that it counts.
pub fn framer(input: &[u8]) {
    let (layout, bytes) = match crate::split(input) {
        Some((metadata, bytes)) => match Layout::parse(metadata) {
            Ok(layout) => (Some(Arc::new(layout)), bytes),
            Err(_) => return,
        },
        None => (None, input),
    };
    let scratch = tempfile::tempdir().unwrap();
    let record = |name, piece_bytes| {
        let mut options = Options::new(scratch.path().join(name));
        options.layout.clone_from(&layout);
        record(&options, bytes.chunks(piece_bytes))
    };
    let summary = record("whole", usize::MAX);
    assert_eq!(
        summary.to_json(),
        record("pieces", 1 + input.len() % 13).to_json()
    );

    let runs =
        (0..summary.totals.runs).map(|run| scratch.path().join(format!("whole/run-{run:05}")));
    let stored: u64 = runs.map(|run| events_in(&run)).sum();
    assert_eq!(stored, summary.totals.counts.events);
}

fn record<'a>(options: &Options, pieces: impl Iterator<Item = &'a [u8]>) -> Summary {
    let arrival = UNIX_EPOCH + Duration::from_secs(1_800_000_000);
    let mut recorder = Recorder::create(options).unwrap();
    for piece in pieces {
        recorder.receive(piece, arrival).unwrap();
    }
    recorder.finish(Ending::Link).unwrap().summary
}

fn events_in(run: &Path) -> u64 {
    let metadata = Metadata::from_bytes(&fs::read(run.join("metadata")).unwrap()).unwrap();
    let decoder = Decoder::new(metadata.into()).unwrap();
    let files = fs::read_dir(run)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|path| !path.ends_with("metadata"))
        .map(|path| count_events(&decoder, &fs::read(path).unwrap()).unwrap())
        .sum()
}
