//! Compares a capture's folder with the producer's record.
//!
//! After a kill each stream must hold the record's first packets, whole, and at least as many as
//! the summary says. After a clean stop it must hold them all.

use std::path::Path;

use hwtrace_ctf::{Item, Totals, Trace};
use hwtrace_tests::babeltrace::Reader;
use hwtrace_tests::stock;
use serde_json::{Value, json};

use crate::Tally;
use crate::device::{Record, STREAMS, Sent};

pub fn compare(
    dir: &Path,
    summary: &Value,
    record: &Record,
    is_killed: bool,
    by_babeltrace: bool,
) -> Tally {
    let (mut events, mut stored) = (0, Vec::new());
    for (run, sent) in record.runs.iter().enumerate() {
        let dir = dir.join(format!("run-{run:05}"));
        // A kill can come before a run's metadata.
        let Ok(trace) = Trace::open(&dir) else {
            stored.push([0; STREAMS]);
            continue;
        };
        // A kill needs no repair.
        assert!(trace.check().errors.is_empty());
        stock::assert_rules(&dir);
        let totals = read(&trace, sent);
        stored.push(totals.map(|totals| totals.events));
        let run_events: u64 = totals.iter().map(|totals| totals.events).sum();
        events += run_events;
        if !by_babeltrace && run_events > 0 {
            Reader::Two.run(&dir, &["-o", "dummy"]);
        }
        if by_babeltrace && run_events > 0 {
            let (reading, total) = (Reader::Two.read(&dir), totals.into_iter().sum::<Totals>());
            assert_eq!(reading.events.len() as u64, run_events);
            assert_eq!(Some(reading.events_discarded()), total.events_discarded);
            assert_eq!(Some(reading.packets_lost()), total.packets_lost);
        }
    }

    let rows = summary["streams"].as_array().unwrap();
    for row in rows {
        let [run, stream, packets] =
            ["run", "stream_id", "packets"].map(|key| row[key].as_u64().unwrap() as usize);
        let sent = &record.runs[run][stream];
        let counts = counts(&sent[..packets]);
        let claimed = [
            &row["events"],
            &row["events_discarded"],
            &row["packets_lost"],
        ];
        assert_eq!(claimed, counts, "{row}");
        assert!(stored[run][stream] >= counts[0], "{row}");
        assert!(is_killed || packets == sent.len(), "{row}");
    }
    // Each packet that a stream lacks between its first and its last, and each discard, is a loss.
    let has_loss = record
        .runs
        .iter()
        .flatten()
        .any(|sent| counts(sent)[1..] != [0, 0]);
    match (is_killed, has_loss, record.is_clean) {
        (true, ..) => assert_ne!(summary["complete"], true),
        (_, true, _) => assert_eq!(summary["complete"], false),
        (.., true) => assert_eq!(summary["complete"], true, "{}", summary["flaws"]),
        _ => {}
    }
    if !is_killed {
        assert_eq!(rows.len(), STREAMS * record.runs.len());
        let keys = [
            "runs",
            "bytes",
            "bytes_skipped",
            "packets_corrupt",
            "packets_duplicate",
        ];
        let runs = record.runs.len();
        let expected = json!([
            runs,
            record.bytes,
            record.bytes_skipped,
            record.corrupt,
            record.repeats
        ]);
        assert_eq!(json!(keys.map(|key| &summary[key])), expected);
    }
    Tally::from([
        ("events compared", events),
        ("complete captures", (summary["complete"] == true).into()),
    ])
}

/// Checks each event, and that each stream's totals are those of the record's first packets.
fn read(trace: &Trace, sent: &[Vec<Sent>; STREAMS]) -> [Totals; STREAMS] {
    let ids: Vec<_> = trace
        .streams()
        .iter()
        .map(|it| it.class().id as usize)
        .collect();
    let mut expected = sent
        .each_ref()
        .map(|sent| sent.iter().flat_map(|it| it.samples()));
    let mut reader = trace.reader();
    while let Some(item) = reader.read().unwrap() {
        if let Item::Event(record) = item {
            let value = record
                .event
                .field("value")
                .unwrap()
                .and_then(|it| it.integer());
            let found = (record.event.clock(), value.unwrap() as u32);
            assert_eq!(Some(found), expected[ids[record.stream.index()]].next());
        }
    }
    std::array::from_fn(|id| {
        let of_stream = reader.totals().zip(&ids).filter(|(_, other)| **other == id);
        let totals: Totals = of_stream.map(|(totals, _)| totals).sum();
        let found = [
            Some(totals.events),
            totals.events_discarded,
            totals.packets_lost,
        ];
        let mut events = 0;
        let mut prefixes = sent[id].iter().zip(1..).map(|(last, packets)| {
            events += last.events;
            [
                events,
                last.discarded,
                last.seq + 1 - sent[id][0].seq - packets,
            ]
            .map(Some)
        });
        assert!(
            found == [Some(0); 3] || prefixes.any(|it| it == found),
            "{found:?}"
        );
        totals
    })
}

/// The events, the discards and the lost packets up to the last of these packets.
fn counts(sent: &[Sent]) -> [u64; 3] {
    let last = sent.last().unwrap();
    let events = sent.iter().map(|sent| sent.events).sum();
    [
        events,
        last.discarded,
        last.seq + 1 - sent[0].seq - sent.len() as u64,
    ]
}
