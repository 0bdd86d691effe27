//! The figures of `stats`, on a trace that is small enough to work them out by hand.

use serde_json::json;

use super::printed;
use crate::scratch::Scratch;

const METADATA: &str = "/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
stream {
    packet.context := struct { u8 packet_size; u8 events_discarded; };
    event.header := struct { u8 id; u8 timestamp; };
};
event { id = 0; name = dma_begin; fields := struct { u8 queue; }; };
event { id = 1; name = dma_end; fields := struct { u8 queue; }; };
event { id = 2; name = heat; fields := struct { integer { size = 8; signed = true; } level; }; };";

/// Two spans overlap, and the last has lost events between its ends.
fn scratch() -> Scratch {
    let packet = |discarded, events: &[[u8; 3]]| {
        [
            &[16 + 24 * events.len() as u8, discarded],
            &*events.concat(),
        ]
        .concat()
    };
    let stream = [
        packet(0, &[[0, 0, 1], [0, 10, 2], [1, 14, 2], [1, 30, 1]]),
        packet(0, &[[2, 40, 0xFC], [2, 50, 10], [0, 60, 1]]),
        packet(2, &[[1, 200, 1]]),
    ];
    Scratch::new()
        .with("t/metadata", METADATA)
        .with("t/stream", stream.concat())
}

#[test]
fn counts_rates_ranges_and_latencies_are_exact_and_no_span_crosses_a_loss() {
    let stats = super::json(&scratch().run("stats t --json --clock-freq 1kHz"));
    assert_eq!(super::counts(&stats), [Some(8), Some(2), None]);
    assert_eq!(stats["duration_ns"], 200_000_000);
    let level = json!({ "level": { "min": -4, "mean": 3.0, "max": 10 } });
    let heat = &stats["event_types"][2];
    assert_eq!((&heat["count"], &heat["fields"]), (&json!(2), &level));
    // Only the first 60 ms are known to lack nothing.
    assert_eq!(
        heat["per_second"]
            .as_f64()
            .map(|rate| (rate * 0.06).round()),
        Some(2.0)
    );
    let figures = [
        "count",
        "unmatched",
        "min_ns",
        "mean_ns",
        "p50_ns",
        "p99_ns",
    ];
    assert_eq!(
        figures.map(|key| stats["spans"][0][key].as_u64().unwrap()),
        [2, 2, 4_000_000, 17_000_000, 4_000_000, 30_000_000]
    );
}

#[test]
fn the_tables_show_the_same() {
    let text = printed(&scratch(), "stats t --clock-freq 1kHz");
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for row in [
        "8 events over 200 ms in 3 packets",
        "heat 2 33.3 ",
        "heat.level -4 3 10",
        "dma 2 2 4 ms 17 ms 4 ms 30 ms 30 ms 30 ms 30 ms",
    ] {
        assert!(words.contains(row), "no {row:?} in {text}");
    }
}
