//! The clock in packets that have `timestamp_end` and no `timestamp_begin`.

mod judge;
mod stored;

use stored::{assert_prints_and_saves, event, trace, tsdl};
use tempfile::TempDir;

/// A trace of these packets, each given by its end and the bytes of its events.
fn ended(end_bits: usize, header: &str, packets: &[(u64, &[u8])]) -> TempDir {
    let metadata = tsdl(&format!(
        "clock {{ name = c; freq = 1000000000; }};
        stream {{ {header} packet.context := struct {{ u8 packet_size, content_size;
            integer {{ size = {end_bits}; map = clock.c.value; }} timestamp_end; }}; }}; {}",
        event("u8 n;")
    ));
    let packet = |&(end, events): &(u64, &[u8])| {
        let size = (16 + end_bits + 8 * events.len()) as u8;
        [&[size, size], &end.to_le_bytes()[..end_bits / 8], events].concat()
    };
    let stream: Vec<u8> = packets.iter().flat_map(packet).collect();
    trace(&metadata, &stream)
}

/// The lines of events that count from 0 and have these times, in nanoseconds.
fn lines(times: &[u64]) -> String {
    let line = |(n, time)| format!("[0.{time:09}] e: {{ n = {n} }}\n");
    times.iter().enumerate().map(line).collect()
}

fn assert_times_are_babeltraces(folder: &TempDir, times: &[u64]) {
    let theirs = judge::print_with("babeltrace2", folder.path());
    assert_eq!(theirs, Some(lines(times)));
    assert_prints_and_saves(folder, &lines(times));
}

#[test]
fn an_event_with_no_timestamp_has_the_end_of_the_packet_before() {
    let packets = [(100, &[0, 1][..]), (200, &[2]), (300, &[]), (400, &[3, 4])];
    assert_times_are_babeltraces(&ended(64, "", &packets), &[0, 0, 100, 300, 300]);
}

#[test]
fn a_narrow_timestamp_is_widened_from_the_end_of_the_packet_before() {
    let header = "event.header := struct { integer { size = 8; } timestamp; };";
    let packets = [(1000, &[5, 0][..]), (2000, &[5, 1]), (3000, &[5, 2])];
    assert_times_are_babeltraces(&ended(64, header, &packets), &[5, 1029, 2053]);
}

/// Babeltrace stops where it wraps.
#[test]
fn a_narrow_end_wraps() {
    let packets = [(200, &[0][..]), (300, &[1]), (400, &[2])];
    assert_prints_and_saves(&ended(8, "", &packets), &lines(&[0, 200, 300]));
}
