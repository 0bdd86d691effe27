//! Captures of barectf's generated C, judged by both Babeltraces against the driver's own record.

use hwtrace_tests::barectf::Scenario;
use hwtrace_tests::{babeltrace, program};
use serde_json::{Value, json};

fn assert_captured_exactly(scenario: Scenario) {
    let recording = scenario.record();
    let dir = tempfile::tempdir().unwrap();
    let options = ["--metadata".as_ref(), recording.metadata.as_os_str()];
    let summary = program::capture_file(&recording.link, dir.path(), &options);

    let expected = json!({
        "packets": recording.packets.len(),
        "events": recording.events.len(),
        "events_discarded": recording.events_discarded(),
        "packets_lost": scenario.counts_packets.then_some(0),
        "packets_corrupt": 0,
        "packets_duplicate": 0,
        "bytes_skipped": 0,
        "runs": 1,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&summary[key], value, "{key} in {summary:#}");
    }
    let number = |value: &Value| value.as_u64().unwrap();
    let streams = summary["streams"].as_array().unwrap().iter();
    let discarded = streams.map(|s| (number(&s["stream_id"]), number(&s["events_discarded"])));
    assert_eq!(recording.discarded, discarded.collect());

    let reading = babeltrace::read(&dir);
    assert_eq!(reading.events.len(), recording.events.len());
    for (read, traced) in reading.events.iter().zip(&recording.events) {
        assert_eq!(read, traced);
    }
    assert_eq!(reading.events_discarded(), recording.events_discarded());
    assert_eq!(reading.packets_lost(), 0);
}

#[test]
fn default_features_are_captured_with_packet_loss_unknown() {
    assert_captured_exactly(Scenario::DEFAULTS);
}

#[test]
fn interleaved_streams_keep_their_own_discard_counts() {
    assert_captured_exactly(Scenario::TWO_STREAMS);
}

#[test]
fn big_endian_packets_are_captured() {
    assert_captured_exactly(Scenario::BIG_ENDIAN);
}

#[test]
fn times_and_counts_of_8_bits_are_widened() {
    assert_captured_exactly(Scenario::NARROW_8);
}

#[test]
fn times_of_16_bits_are_widened() {
    assert_captured_exactly(Scenario::NARROW_16);
}

#[test]
fn times_of_32_bits_are_widened() {
    assert_captured_exactly(Scenario::NARROW_32);
}

#[test]
fn context_of_varying_length_survives_and_leaves_events_aligned() {
    assert_captured_exactly(Scenario::EXTRA_CONTEXT);
}
