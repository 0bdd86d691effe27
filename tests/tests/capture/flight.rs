//! The flight recorder, and its conditions. Packets last a millisecond, of a thousand cycles.

use std::time::{Duration, SystemTime};

use hwtrace_capture::{Amount, Ending, Input, Options};
use hwtrace_tests::babeltrace;
use hwtrace_tests::producer::Packet;

use crate::recording::{ARRIVAL, Recording, STANDARD, Stored, numbered};

const LABELLED: &str = "enum : u32 { ok = 0 ... 6, timeout = 7, rest = 8 ... 99999 } value;";

fn milliseconds(count: u64) -> Amount {
    Amount {
        time: Some(Duration::from_millis(count)),
        bytes: None,
    }
}

fn armed(metadata: &str, condition: &str, [before, after]: [Amount; 2]) -> Recording {
    Recording::start_with(Some(metadata), |options| {
        options.triggers = vec![condition.parse().unwrap()];
        (options.before, options.after) = (Some(before), after);
    })
}

fn fly(condition: &str, [before, after]: [u64; 2], packets: &[Packet]) -> Stored {
    armed(
        &STANDARD.metadata(),
        condition,
        [before, after].map(milliseconds),
    )
    .feed(&STANDARD.send(packets))
    .finish(Ending::Link)
}

/// The first and the last millisecond of each piece that has events.
fn windows(stored: &Stored) -> Vec<[u64; 2]> {
    let window = |piece: &String| {
        let events = babeltrace::read(stored.dir.join(piece)).events;
        [&events[0], &events[events.len() - 1]].map(|event| event.cycle / 1000)
    };
    stored.pieces().iter().map(window).collect()
}

/// The cycle at which each window was triggered.
fn triggers(stored: &Stored) -> Vec<u64> {
    let cycle_0 = ARRIVAL * 1_000_000_000 - 999_000;
    let cycle = |line: &serde_json::Value| (line["nanoseconds"].as_u64().unwrap() - cycle_0) / 1000;
    stored.logged("trigger").iter().map(cycle).collect()
}

fn alarms(metadata: &str, condition: &str, packets: &[Packet]) -> Vec<u64> {
    let recording = armed(metadata, condition, [0, 0].map(milliseconds));
    let stored = recording.feed(&STANDARD.send(packets)).finish(Ending::Link);
    assert_eq!(stored.refusal, None);
    triggers(&stored)
}

fn later(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(ARRIVAL + seconds)
}

#[test]
fn each_window_is_a_trace_and_the_time_between_is_no_loss() {
    let mut packets = numbered(0..100);
    for seq in [20, 60, 62] {
        packets[seq].samples[0].1 = 7;
    }
    packets[5..]
        .iter_mut()
        .for_each(|packet| packet.discarded = 9);
    packets[59..]
        .iter_mut()
        .for_each(|packet| packet.discarded = 13);
    packets.remove(40);
    let stored = fly("sample.value == 7", [3, 2], &packets);

    assert_eq!(windows(&stored), [[17, 22], [57, 64]]);
    assert_eq!(triggers(&stored), [20_100, 60_100]);
    let reading = babeltrace::read(&stored.dir);
    assert_eq!((reading.events_discarded(), reading.packets_lost()), (4, 0));
    let (counts, flight) = (
        stored.totals.counts,
        stored.summary.flight_recorder.unwrap(),
    );
    assert_eq!(
        (counts.packets, counts.events),
        (14, reading.events.len() as u64)
    );
    assert_eq!(
        (counts.events_discarded, counts.packets_lost),
        (Some(13), Some(1))
    );
    assert_eq!(
        (flight.packets_seen, flight.triggers, flight.windows),
        (99, 3, 2)
    );
}

#[test]
fn a_window_waits_for_a_stream_that_lags_and_reaches_back_in_one_that_leads() {
    let lagging = |seq: u64| seq.checked_sub(10).map(|seq| Packet::nth(1, seq));
    let packets = (0..60).flat_map(|seq| [Some(Packet::nth(0, seq)), lagging(seq)]);
    let packets: Vec<_> = packets.flatten().collect();
    for condition in ["sample.value == 2001", "sample.value == 2011"] {
        let reading = babeltrace::read(&fly(condition, [2, 2], &packets).dir);
        let near = reading
            .events
            .iter()
            .filter(|it| (18_000..23_000).contains(&it.cycle));
        assert_eq!(near.count(), 20, "{condition}");
        // The lag adds 10 ms at each end, of 60.
        let cycles = [&reading.events[0], reading.events.last().unwrap()].map(|it| it.cycle);
        assert!(cycles[0] >= 7000 && cycles[1] < 34_000, "{condition}");
    }
}

#[test]
fn a_trigger_that_a_lagging_stream_brings_late_has_its_history_too() {
    let lagging = |seq: u64| seq.checked_sub(10).map(|seq| Packet::nth(1, seq));
    let packets = (0..60).flat_map(|seq| [Some(Packet::nth(0, seq)), lagging(seq)]);
    let mut packets: Vec<_> = packets.flatten().collect();
    for packet in &mut packets {
        if [(0, 30), (1, 22)].contains(&(packet.stream, packet.seq)) {
            packet.samples[0].1 = 7;
        }
    }
    let events = babeltrace::read(&fly("sample.value == 7", [2, 2], &packets).dir).events;
    let near = events
        .iter()
        .filter(|it| (20_000..25_000).contains(&it.cycle));
    assert_eq!(near.count(), 20);
}

#[test]
fn amounts_can_be_sizes() {
    let bytes = |packets: usize| Amount {
        time: None,
        bytes: Some((packets * STANDARD.encode(&Packet::nth(0, 0)).len()) as u64),
    };
    let stored = armed(
        &STANDARD.metadata(),
        "sample.value == 2001",
        [bytes(4), bytes(2)],
    )
    .feed(&STANDARD.send(&numbered(0..50)))
    .finish(Ending::Link);
    assert_eq!(windows(&stored), [[16, 22]]);
}

#[test]
fn the_history_outlasts_a_reset() {
    let (mut first, mut second) = (numbered(0..30), numbered(0..9));
    second[1].samples[0].1 = 7;
    first[29].end -= 1;
    let stored = fly("sample.value == 7", [4, 1], &[first, second].concat());
    assert_eq!(
        stored.pieces(),
        ["run-00000/part-00000", "run-00001/part-00000"]
    );
    assert_eq!(windows(&stored), [[27, 29], [0, 2]]);
}

#[test]
fn fields_are_compared_as_numbers_and_by_their_labels() {
    let metadata = STANDARD.metadata().replace("u32 value;", LABELLED);
    let mut packets = numbered(0..4);
    packets[2].samples[1].1 = 7;
    packets[3].blob = Some(vec![1, 9]);
    for (condition, cycles) in [
        ("sample.value == timeout", &[2200][..]),
        ("sample.value != rest", &[100, 2200]),
        ("sample.value > 301", &[3200]),
        ("sample.value>=0x12d", &[3100]),
        ("sample.value < 2", &[100]),
        ("sample.value <= 7 && sample.value & 0b100", &[2200]),
        ("blob", &[3999]),
        ("blob.data == 9", &[3999]),
        ("blob.data == 2", &[]),
    ] {
        assert_eq!(
            alarms(&metadata, condition, &packets),
            cycles,
            "{condition}"
        );
    }
}

#[test]
fn a_silence_triggers_once_unless_a_loss_may_hide_the_event() {
    let quiet = |range: std::ops::Range<usize>| {
        let mut packets = numbered(0..40);
        packets[range]
            .iter_mut()
            .for_each(|packet| packet.samples.clear());
        packets
    };
    let silences = |packets: &[_]| alarms(&STANDARD.metadata(), "silent(sample) > 4900us", packets);
    assert_eq!(silences(&quiet(10..14)), [0; 0]);
    assert_eq!(silences(&quiet(10..15)), [14_100]);
    assert_eq!(silences(&quiet(10..40)), [14_100]);
    assert_eq!(silences(&quiet(0..40)), [4900]);

    let (mut lost, mut discarded) = (quiet(10..18), quiet(10..18));
    lost.remove(13);
    discarded[14..]
        .iter_mut()
        .for_each(|packet| packet.discarded = 1);
    assert_eq!((silences(&lost), silences(&discarded)), (vec![], vec![]));
}

#[test]
fn a_device_that_dies_is_silent_by_the_hosts_clock() {
    let mut recording = Recording::start_with(Some(&STANDARD.metadata()), |options| {
        options.triggers = vec!["silent(sample) > 5s".parse().unwrap()];
        (options.before, options.devices[0].is_timed) = (Some(milliseconds(3)), true);
        options.after = milliseconds(0);
    })
    .feed(&STANDARD.send(&numbered(0..20)))
    .wait();
    recording.give(Input::Tick, later(6));
    assert!(recording.session.snapshot().is_holding);
    recording.give(Input::Tick, later(8));
    assert_eq!(windows(&recording.finish(Ending::Stopped)), [[16, 19]]);
}

#[test]
fn a_span_triggers_when_it_outlasts_the_limit_and_not_when_it_ends() {
    // A blob of no bytes ends the span whose tag is 0.
    let metadata = (STANDARD.metadata().replace("u32 value;", "u32 size;"))
        .replace("name = sample", "name = job_begin")
        .replace("name = blob", "name = job_end");
    let job = |tag, [begin, end]: [usize; 2]| {
        let mut packets = numbered(0..30);
        packets.iter_mut().for_each(|packet| packet.samples.clear());
        packets[begin].samples = vec![(begin as u64 * 1000 + 999, tag)];
        packets[end].blob = Some(Vec::new());
        packets
    };
    let overdue = |packets: &[_]| alarms(&metadata, "open(job) > 3ms", packets);
    assert_eq!(overdue(&job(0, [5, 8])), [0; 0]);
    assert_eq!(overdue(&job(0, [5, 20])), [8999]);
    assert_eq!(overdue(&job(1, [5, 6])), [8999]);
    let mut lost = job(0, [5, 6]);
    lost.remove(6);
    assert_eq!(overdue(&lost), [0; 0]);
}

#[test]
fn a_trigger_can_be_asked_for() {
    let packets = numbered(0..40);
    let mut recording = armed(&STANDARD.metadata(), "blob", [3, 2].map(milliseconds))
        .feed(&STANDARD.send(&packets[..20]));
    recording.give(Input::Trigger("a test".into()), later(0));
    let stored = recording
        .feed(&STANDARD.send(&packets[20..]))
        .finish(Ending::Link);
    assert_eq!(windows(&stored), [[16, 21]]);
    assert_eq!(stored.logged("trigger")[0]["cause"], "a test");
}

#[test]
fn a_stop_keeps_all_before_it_and_nothing_beyond_however_the_bytes_come() {
    let (packets, condition) = (numbered(0..40), "sample.value >= 1000");
    let bytes = STANDARD.send(&packets);
    let stop = |options: &mut Options| {
        (options.stops, options.after) = (vec![condition.parse().unwrap()], milliseconds(2));
    };
    for size in [7, bytes.len()] {
        let recording = Recording::start_with(Some(&STANDARD.metadata()), stop);
        let recording = bytes.chunks(size).fold(recording, Recording::feed);
        assert!(recording.session.is_done());
        let stored = recording.finish(Ending::Stopped);
        stored.holds(&[&packets[..13]]);
        assert_eq!(stored.summary.stopped_on.as_deref(), Some(condition));
        let used = STANDARD.send(&packets[..13]).len() as u64;
        assert_eq!(
            (stored.totals.bytes, stored.totals.bytes_skipped),
            (used, 0)
        );
    }
}

#[test]
fn a_condition_that_the_metadata_rules_out_is_refused_with_what_there_is() {
    let metadata = STANDARD.metadata().replace("u32 value;", LABELLED);
    let link = [
        STANDARD.metadata_packet(metadata.as_bytes(), 0),
        STANDARD.send(&numbered(0..3)),
    ];
    for (condition, cause) in [
        ("smaple.value == 1", "did you mean `sample`?"),
        ("silent(smaple) > 1s", "did you mean `sample`?"),
        ("blob.length == 1", "size, data"),
        ("blob == 1", "several fields"),
        ("blob.size", "not compared"),
        ("sample.value == timeuot", "did you mean `timeout`?"),
        ("sample.value < rest", "more than one value"),
        ("blob.data == 256", "0 to 255"),
        ("blob.size == 1 && sample", "A then B"),
        ("blob.size == 1 && blob.size == 2", "never holds"),
        ("open(sample) > 1s", "span"),
    ] {
        let stop = |options: &mut Options| options.stops = vec![condition.parse().unwrap()];
        let stored = Recording::start_with(None, stop)
            .feed(&link.concat())
            .finish(Ending::Link);
        let refusal = stored.refusal.unwrap();
        assert!(refusal.contains(cause), "{refusal}");
        assert!(!stored.dir.exists());
    }
}
