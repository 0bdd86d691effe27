//! What `kill -9` and power cuts leave, and `check --repair`.

use std::fs;

use hwtrace_tests::babeltrace;
use hwtrace_tests::producer::Packet;

use super::{STORED, json, judged, packets, printed, text, trace};
use crate::scratch::assert_ends;

/// Checks all that is promised of a stream that has `rest` after `whole` packets, and lies beside a
/// sound one.
#[track_caller]
fn assert_mends(whole: u64, rest: &[u8]) {
    let good = packets(0, 0..whole);
    let scratch = trace([&good, rest].concat()).with("t/stream_1", packets(1, 0..9));
    let place = format!("t/stream_0: byte {}: ", good.len());
    let [before, ..] = ["print t", "check t", "stats t"].map(|command| {
        let output = scratch.run(command);
        assert_ends(&output, 1, &[&place, "check --repair"]);
        text(&output)
    });
    assert_eq!(before.lines().count() as u64, 2 * (whole + 9));

    let output = scratch.run("check t --repair --json");
    assert_ends(&output, 0, &["Repaired t/stream_0"]);
    let summary = json(&output);
    assert_eq!(summary["packets"], whole + 9);
    let kept_in = summary["repairs"][0]["kept_in"].as_str().unwrap();
    assert_eq!(fs::read(scratch.path(kept_in)).unwrap(), rest);
    assert_eq!(fs::read(scratch.path("t/stream_0")).unwrap(), good);
    assert_eq!(judged(scratch.path("t"), &[]), before);
    let events = babeltrace::read(scratch.path("t")).events;
    assert_eq!(events.len(), before.lines().count());
}

#[test]
fn a_cut_in_any_part_of_a_packet_costs_only_that_packet() {
    let last = packets(0, [3]);
    // In the magic number, the UUID, the context, an event and the CRC.
    for length in [1, 10, 40, 70, last.len() - 1] {
        assert_mends(3, &last[..length]);
    }
}

#[test]
fn a_cut_in_the_first_packet_leaves_an_empty_stream() {
    for length in [3, 70] {
        assert_mends(0, &packets(0, [0])[..length]);
    }
}

#[test]
fn sectors_that_a_power_cut_left_as_zeros_count_as_a_tear() {
    assert_mends(3, &[0; 5000]);
    assert_mends(0, &[0; 5000]);
    let (mut bytes, size) = (packets(0, 0..40), packets(0, [0]).len());
    for sector in [512, 1024] {
        bytes[sector..].fill(0);
        assert_mends((sector / size) as u64, &bytes[sector / size * size..]);
        bytes = packets(0, 0..40);
    }
}

#[test]
fn an_earlier_packet_quoted_in_a_torn_one_is_not_taken_for_a_later() {
    let quoting = STORED.encode(&Packet {
        blob: Some(packets(0, 0..2)),
        ..Packet::nth(0, 3)
    });
    assert_mends(3, &quoting[..quoting.len() - 10]);
}

#[test]
fn a_second_repair_at_one_place_keeps_the_bytes_of_the_first() {
    let mut scratch = trace([]);
    for length in [100, 110] {
        scratch = scratch.with("t/stream_0", &packets(0, 0..2)[..length]);
        printed(&scratch, "check t --repair");
    }
    let size = |name| fs::read(scratch.path(name)).unwrap().len();
    let sizes = ["t/.stream_0.torn-86", "t/.stream_0.torn-86.1"].map(size);
    assert_eq!(sizes, [14, 24]);
}

#[test]
fn repair_never_cuts_off_a_good_packet() {
    let size = packets(0, [0]).len();
    // A size that now runs past the end of the file, a value, and a magic number.
    for (byte, cause) in [(30, "size is wrong"), (70, "CRC"), (0, "magic")] {
        let mut bytes = packets(0, 0..5);
        bytes[2 * size + byte] ^= 0x10;
        let scratch = trace(&bytes);
        assert_ends(&scratch.run("check t --repair"), 1, &["byte 172: ", cause]);
        assert_eq!(fs::read(scratch.path("t/stream_0")).unwrap(), bytes);
        assert_eq!(fs::read_dir(scratch.path("t")).unwrap().count(), 2);
    }
}

#[test]
fn repair_leaves_a_sound_trace_alone() {
    let scratch = trace(packets(0, 0..3));
    assert_eq!(
        printed(&scratch, "check t --repair --strict"),
        "Valid: 6 events in 3 packets of 1 stream; 0 events discarded, 0 packets lost.\n"
    );
    assert_eq!(fs::read_dir(scratch.path("t")).unwrap().count(), 2);
}
