//! The framer, with the ledger and the store behind it.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use hwtrace_capture::{Ending, Input, Layout, Options, Replay, Session, Summary};
use hwtrace_ctf::{Decoder, Metadata, Sidecar, Trace};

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
        options.devices[0].layout.clone_from(&layout);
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
    let mut session = Session::create(options, None, None).unwrap();
    for input in pieces.map(Input::Bytes).chain([Input::End(Ending::Link)]) {
        session.take(0, &input, arrival).unwrap();
    }
    session.finish().unwrap().summary
}

/// Whatever a raw recording's times say, a replay ends, and stores just the events that it counts.
pub fn replay(input: &[u8]) {
    let Some((times, bytes)) = crate::split(input) else {
        return;
    };
    let scratch = tempfile::tempdir().unwrap();
    let mut options = Options::new(scratch.path().join("trace"));
    options.devices[0].is_timed = true;
    let mut session = Session::create(&options, None, None).unwrap();
    let [bytes, times] = [bytes, times].map(|it| Cursor::new(it.to_vec()));
    let (mut replay, mut buffer) = (
        Replay::new(Path::new("raw"), bytes, times),
        vec![0; 1 << 16],
    );
    while let Ok((time, input)) = replay.read(&mut buffer) {
        let time = UNIX_EPOCH + Duration::from_nanos(time.max(0).cast_unsigned());
        session
            .take(0, &input.map(|&length| &buffer[..length]), time)
            .unwrap();
        if matches!(input, Input::End(_)) {
            break;
        }
    }
    let events = session.finish().unwrap().summary.totals.counts.events;
    let streams = Trace::open(&options.dir).map(|it| it.check().streams);
    assert_eq!(
        streams.iter().flatten().map(|it| it.events).sum::<u64>(),
        events
    );
}

fn events_in(run: &Path) -> u64 {
    let metadata = Metadata::from_bytes(&fs::read(run.join("metadata")).unwrap()).unwrap();
    let decoder = Decoder::new(metadata.into()).unwrap();
    let files = fs::read_dir(run)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|path| !path.ends_with("metadata") && !path.ends_with(Sidecar::NAME))
        .map(|path| count_events(&decoder, &fs::read(path).unwrap()).unwrap())
        .sum()
}
