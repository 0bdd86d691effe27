//! `--begin`, `--end` and `--event`, and the seek beneath them.

use hwtrace_ctf::{Item, Reader, Trace};
use hwtrace_tests::producer::{Packet, Producer};

use super::{STORED, judged, packets, printed, text, trace, warned};
use crate::scratch::{Scratch, assert_ends};

#[test]
fn both_bounds_include_their_time_as_in_babeltrace() {
    let scratch = trace(packets(0, 0..1000)).with("t/stream_1", packets(1, 0..1000));
    for (bounds, lines) in [
        ("--begin 0.5001 --end 0.500201", 4),
        ("--begin 0.500100001 --end 0.500200999", 2),
        ("--begin 0.9992", 2),
        ("--end 0.0001", 1),
        ("--begin 0.0005 --end 0.0006", 0),
        ("--begin 7", 0),
    ] {
        let ours = printed(&scratch, &format!("print t {bounds}"));
        let options: Vec<_> = bounds.split(' ').collect();
        assert_eq!(ours, judged(scratch.path("t"), &options), "{bounds}");
        assert_eq!(ours.lines().count(), lines, "{bounds}");
    }
}

#[test]
fn a_time_of_day_is_read_in_the_zone_that_it_is_shown_in() {
    let scratch = trace(packets(0, 0..3));
    for (options, line) in [
        ("--begin 02:00:00.0022", "[02:00:00.002200000]"),
        ("--begin 1970-01-01T02:00:00.0022", "[02:00:00.002200000]"),
        ("--begin 00:00:00.0022 --clock-gmt", "[00:00:00.002200000]"),
    ] {
        let mut command = scratch.command(&format!("print t --no-delta {options}"));
        let output = command.env("TZ", "EET-2").output().unwrap();
        assert_eq!(text(&output), format!("{line} sample: {{ value = 202 }}\n"));
    }
}

#[test]
fn what_lies_outside_the_bounds_is_not_decoded() {
    let (mut bytes, size) = (packets(0, 0..2000), packets(0, [0]).len());
    // Even a reader that only walked the headers would stumble over this.
    bytes[5 * size..9 * size].fill(0xFF);
    bytes[1990 * size..].fill(0xFF);
    let scratch = trace(bytes);
    assert_ends(&scratch.run("print t"), 1, &["byte 430"]);
    let lines = printed(&scratch, "print t --begin 1.5 --end 1.6");
    assert_eq!(lines.lines().count(), 200);
}

#[test]
fn only_the_losses_that_reach_into_the_bounds_are_warned_of() {
    let scratch = trace(packets(0, (0..10).chain(12..500).chain(503..900)));
    for (bounds, lost) in [
        ("--begin 0.501", 3),
        ("--begin 0.5031", 0),
        ("--end 0.011", 2),
        ("--end 0.009", 0),
    ] {
        let output = scratch.run(&format!("print t {bounds}"));
        assert_eq!(warned(&output, " lost "), lost, "{bounds}");
    }
}

#[test]
fn bounds_that_cannot_apply_are_refused() {
    let scratch = trace(packets(0, [0]));
    assert_ends(&scratch.run("print t -b 2 -e 1"), 2, &["later than --end"]);
    assert_ends(&scratch.run("print t -b noon"), 2, &["HH:MM"]);
    let timeless = Producer {
        time_bits: 0,
        ..STORED
    };
    let scratch = trace(timeless.encode(&Packet::nth(0, 0)));
    let scratch = scratch.with("t/metadata", timeless.metadata());
    assert_ends(&scratch.run("print t -b 1"), 1, &["has no times"]);
}

#[test]
fn events_are_chosen_by_patterns_and_one_that_matches_nothing_is_warned_of() {
    let scratch = trace(STORED.encode(&Packet {
        blob: Some(vec![7]),
        ..Packet::nth(0, 0)
    }));
    assert_eq!(
        printed(&scratch, "print t --clock-seconds --event b*"),
        "[0.000999000] (+?.?????????) blob: { size = 1, data = [ [0] = 7 ] }\n"
    );
    let output = scratch.run("print t --event blub --event sampl?");
    assert_ends(&output, 0, &["no event's name matches 'blub'"]);
    assert_eq!(text(&output).lines().count(), 2);
}

#[test]
fn a_period_outside_the_trace_is_warned_of() {
    let scratch = trace(packets(0, 1..3));
    let lasts = "lasts from 1970-01-01 00:00:00.001 to 1970-01-01 00:00:00.002999";
    for command in ["print t --begin 5", "export t -f jsonl -o - --end 0.0005"] {
        assert_ends(&scratch.run(&format!("{command} --clock-gmt")), 0, &[lasts]);
    }
    assert_eq!(scratch.run("print t --begin 0.002").stderr, b"");
}

/// The time and stream of at most `count` more events.
fn read(reader: &mut Reader, count: usize) -> Vec<(i64, usize)> {
    let mut events = Vec::new();
    while events.len() < count
        && let Some(item) = reader.read().unwrap()
    {
        if let Item::Event(record) = item {
            events.push((record.time.unwrap(), record.stream.index()));
        }
    }
    events
}

#[test]
fn a_seek_finds_its_event_among_packets_of_any_size_that_quote_packets() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut scratch, mut truth) = (Scratch::new(), Vec::new());
    for (stream, part) in (0..3).flat_map(|stream| (0..3).map(move |part| (stream, part))) {
        let mut bytes = Vec::new();
        for seq in 400 * part..400 * (part + 1) {
            let mut packet = Packet::nth(stream, seq);
            packet.samples.truncate(random.usize(..3));
            packet.blob = match random.u8(..100) {
                0 => Some(vec![0xC1; random.usize(..40_000)]),
                1..10 => Some(packets(stream, random.u64(..1200)..1200)[..86].into()),
                _ => None,
            };
            let times = packet.samples.iter().map(|&(time, _)| time);
            let times = times.chain(packet.blob.as_ref().map(|_| packet.end));
            truth.extend(times.map(|time| (1000 * time as i64, stream as usize)));
            bytes.extend(STORED.encode(&packet));
        }
        scratch = scratch
            .with(&format!("part-{part}/metadata"), STORED.metadata())
            .with(&format!("part-{part}/stream_{stream}"), bytes);
    }
    truth.sort_unstable();
    let mut reader = Trace::open(scratch.path("")).unwrap().reader();
    assert_eq!(read(&mut reader, usize::MAX), truth);
    let near = (0..100).map(|_| truth[random.usize(..truth.len())].0 + random.i64(-1..=1));
    for time in near.chain([i64::MIN, 400_000_000, 800_000_001, i64::MAX]) {
        reader.seek(time);
        let rest = &truth[truth.partition_point(|&(at, _)| at < time)..];
        assert_eq!(read(&mut reader, 5), rest[..rest.len().min(5)], "{time}");
    }
}
