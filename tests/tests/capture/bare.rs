//! Bare event streams, laid out as Zephyr lays out its own.

use std::iter;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use hwtrace_analysis::Flaw;
use hwtrace_capture::{Ending, Input, Layout, Trouble};
use hwtrace_tests::babeltrace::{self, Reader};

use crate::recording::{Recording, Stored};

const SECOND: u64 = 1_000_000_000;

/// Its ids are about as dense as those of Zephyr 3.7, which makes false events likely.
fn metadata(time_bits: usize) -> String {
    let mut text = format!(
        "/* CTF 1.8 */
typealias integer {{ size = 32; align = 8; }} := u32;
typealias integer {{ size = 8; align = 8; encoding = ASCII; }} := letter;
trace {{ major = 1; minor = 8; byte_order = le; }};
stream {{ event.header := struct {{
    integer {{ size = {time_bits}; align = 8; }} timestamp; integer {{ size = 8; }} id; }}; }};\n"
    );
    for id in 0x10..0x60 {
        let fields = [
            "",
            "u32 object;",
            "u32 object; u32 n;",
            "u32 object; letter name[20];",
        ];
        let fields = fields[id % 4];
        text +=
            &format!("event {{ name = e{id}; id = {id}; fields := struct {{ {fields} }}; }};\n");
    }
    text
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    time: u64,
    id: u8,
    object: u32,
}

impl Event {
    fn bytes(self, time_bits: usize) -> Vec<u8> {
        let name = [&b"sysworkq"[..], &[0; 12]].concat();
        let object = self.object.to_le_bytes();
        let fields = [
            &[][..],
            &object,
            &[object, [0; 4]].concat(),
            &[&object[..], &name].concat(),
        ];
        let time = &self.time.to_le_bytes()[..time_bits / 8];
        [time, &[self.id], fields[usize::from(self.id % 4)]].concat()
    }
}

/// Bursts, microseconds apart within and up to `pause` apart between.
fn workload(seed: u64, start: u64, count: usize, pause: u64) -> Vec<Event> {
    let (mut random, mut time) = (Rng::with_seed(seed), start);
    let event = |index| {
        time += 1 + random.u64(..if index % 25 == 24 { pause } else { 90_000 });
        let id = random.u8(0x10..0x60);
        let object = if id % 4 == 0 {
            0
        } else {
            0x2000_0000 + 8 * random.u32(..999)
        };
        Event { time, id, object }
    };
    (0..count).map(event).collect()
}

fn send(events: &[Event]) -> Vec<u8> {
    events.iter().flat_map(|event| event.bytes(32)).collect()
}

fn record(bytes: &[u8], chunk: usize) -> Stored {
    let recording = Recording::start(Some(&metadata(32)));
    bytes
        .chunks(chunk)
        .fold(recording, Recording::feed)
        .finish(Ending::Link)
}

fn shown(reading: &babeltrace::Reading) -> Vec<Event> {
    let event = |event: &babeltrace::Event| Event {
        time: event.cycle,
        id: event.name[1..].parse().unwrap(),
        object: if event.fields.is_empty() {
            0
        } else {
            event.integer("object") as u32
        },
    };
    reading.events.iter().map(event).collect()
}

fn stored_events(stored: &Stored) -> Vec<Event> {
    shown(&Reader::Two.read(&stored.dir))
}

#[test]
fn a_clean_stream_is_stored_whole_across_its_wraps_with_its_losses_unknown() {
    let events = workload(1, 3 * SECOND, 3000, 4 * SECOND);
    assert!(events[2999].time > 40 << 32);
    for chunk in [1, 1000] {
        let stored = record(&send(&events), chunk);
        assert_eq!(shown(&babeltrace::read(&stored.dir)), events);
        let (totals, counts) = (stored.totals, stored.totals.counts);
        assert_eq!((counts.events_discarded, counts.packets_lost), (None, None));
        assert_eq!(
            (totals.bytes, totals.bytes_skipped),
            (send(&events).len() as u64, 0)
        );
        assert!(counts.packets > 1);
    }
}

#[test]
fn few_and_slow_events_are_stored_too() {
    let slow = |index| Event {
        time: index * SECOND,
        id: 0x10 + index as u8,
        object: 0,
    };
    for count in [1, 2, 40] {
        let events: Vec<_> = (1..=count).map(slow).collect();
        assert_eq!(stored_events(&record(&send(&events), 7)), events);
    }
}

#[test]
fn no_rhythm_of_a_slow_recording_is_taken_for_damage() {
    const MILLISECOND: u64 = SECOND / 1000;
    let events_after = |gaps: &mut dyn Iterator<Item = u64>| -> Vec<Event> {
        let event = |time: &mut u64, gap| {
            *time += gap;
            let (time, id, object) = (*time, 0x10, 0);
            Some(Event { time, id, object })
        };
        gaps.take(100).scan(0, event).collect()
    };
    let pairs = events_after(&mut [1500 * MILLISECOND, 9000].into_iter().cycle());
    let quarter_wraps = events_after(&mut iter::repeat((1 << 30) + 1));
    let pause_after_two =
        events_after(&mut [0, 9000, SECOND].into_iter().chain(iter::repeat(9000)));
    for events in [pairs, quarter_wraps, pause_after_two] {
        assert_eq!(stored_events(&record(&send(&events), 64)), events);
    }
}

#[test]
fn an_event_that_an_interrupt_overtook_is_no_wrap() {
    let events = workload(2, 0, 4000, 100_000);
    let mut sent = events.clone();
    sent.chunks_exact_mut(2)
        .skip(1)
        .for_each(|pair| pair.swap(0, 1));
    assert_eq!(stored_events(&record(&send(&sent), 500)), events);
}

/// How many of `found` were never sent, and how many that were sent are missing.
fn errors(found: &[Event], sent: &[Event]) -> (usize, usize) {
    let is_false = |event: &&Event| sent.binary_search(event).is_err();
    let false_events = found.iter().filter(is_false).count();
    (false_events, sent.len() + false_events - found.len())
}

#[test]
fn joining_at_any_byte_finds_the_events_and_counts_the_rest() {
    let events = workload(3, 2 * SECOND, 100, SECOND / 100);
    let bytes = send(&events);
    for start in 1..60 {
        let stored = record(&bytes[start..], 64);
        let found = stored_events(&stored);
        assert!(events.ends_with(&found) && found.len() > 92, "{start}");
        let skipped = bytes.len() - start - send(&found).len();
        assert_eq!(stored.totals.bytes_skipped, skipped as u64);
        assert_eq!(stored.logged("bytes_skipped").is_empty(), skipped == 0);
    }
}

#[test]
fn damage_costs_a_few_events_and_seldom_forges_one() {
    const FAULTS: usize = 300;
    let (mut random, events) = (Rng::with_seed(4), workload(4, 0, 60 * FAULTS, SECOND / 5));
    let spoil = |events: &[Event]| {
        let mut bytes = send(events);
        let at = bytes.len() / 2 + random.usize(..40);
        let (cut, noise): (Range<usize>, _) = match random.bool() {
            true => (at..at + random.usize(1..64), 0),
            false => (at..at, random.usize(1..64)),
        };
        bytes.splice(cut, (0..noise).map(|_| random.u8(..)));
        bytes
    };
    let bytes: Vec<_> = events.chunks(60).flat_map(spoil).collect();
    let stored = record(&bytes, 4096);
    let found = stored_events(&stored);
    let (forged, missing) = errors(&found, &events);
    println!("{FAULTS} faults: {forged} events forged, {missing} missing");
    assert!(
        forged < FAULTS / 5 && missing < 5 * FAULTS,
        "{forged}, {missing}"
    );
    assert_eq!(
        stored.totals.bytes_skipped as usize,
        bytes.len() - send(&found).len()
    );
    assert_eq!(stored_events(&record(&bytes, 13)), found);
}

#[test]
fn a_live_link_is_stored_promptly_and_the_hosts_clock_counts_unseen_wraps() {
    let (first, second) = (workload(5, 0, 5, 1), workload(6, 60 * SECOND, 5, 1));
    let mut recording =
        Recording::start_with(Some(&metadata(32)), |it| it.devices[0].is_timed = true);
    for (events, ms, count) in [(&first, 1000, 5), (&second, 61_300, 10)] {
        let arrival =
            SystemTime::UNIX_EPOCH + Duration::from_secs(1000) + Duration::from_millis(ms);
        recording.give(Input::Bytes(&send(events)), arrival);
        recording = recording.wait().wait();
        assert_eq!(recording.totals().counts.events, count);
    }
    assert_eq!(
        stored_events(&recording.finish(Ending::Stopped)),
        [first, second].concat()
    );
}

#[test]
fn a_64_bit_time_shows_a_reset() {
    let events = [
        workload(7, 9 * SECOND, 50, SECOND),
        workload(8, 0, 50, SECOND),
    ]
    .concat();
    let bytes: Vec<_> = events.iter().flat_map(|event| event.bytes(64)).collect();
    let stored = Recording::start(Some(&metadata(64)))
        .feed(&bytes)
        .finish(Ending::Link);
    assert_eq!((stored.totals.runs, stored_events(&stored)), (2, events));
}

/// The events of a device whose clock has `mhz`: as they were, and as it sends them if it counts in 32 bits.
fn rolling_over(mhz: u64, events: &[Event]) -> (Vec<Event>, Vec<u8>) {
    let at = |event: &Event, mask: u64| Event {
        time: ((event.time * mhz / 1000) & mask) * 1000 / mhz,
        ..*event
    };
    let sent = events
        .iter()
        .flat_map(|it| at(it, u32::MAX.into()).bytes(64));
    (
        events.iter().map(|it| at(it, u64::MAX)).collect(),
        sent.collect(),
    )
}

#[test]
fn a_64_bit_time_that_wraps_with_its_cycle_counter_is_carried_on() {
    for mhz in [64, 168, 600] {
        let (events, bytes) = rolling_over(mhz, &workload(mhz, 0, 10_000, SECOND));
        assert!(events[9999].time > (2 << 32) * 1000 / mhz);
        let stored = Recording::start(Some(&metadata(64)))
            .feed(&bytes)
            .finish(Ending::Link);
        assert_eq!(stored.totals.runs, 1, "{mhz} MHz");
        assert_eq!(stored_events(&stored), events);
    }
}

#[test]
fn a_reset_is_no_rollover_before_one_or_after() {
    let runs = [(60, 1200), (3, 600), (0, 200)];
    let runs =
        runs.map(|(start, count)| rolling_over(64, &workload(9, start * SECOND, count, SECOND)));
    let (events, bytes): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
    let stored = Recording::start(Some(&metadata(64)))
        .feed(&bytes.concat())
        .finish(Ending::Link);
    assert_eq!(
        (stored.totals.runs, stored_events(&stored)),
        (3, events.concat())
    );
}

#[test]
fn a_long_pause_in_a_file_makes_no_later_reset_a_rollover() {
    let bursts = [0, 40, 0].map(|start| rolling_over(64, &workload(start, start * SECOND, 100, 1)));
    let (events, bytes): (Vec<_>, Vec<_>) = bursts.into_iter().unzip();
    let stored = Recording::start(Some(&metadata(64)))
        .feed(&bytes.concat())
        .finish(Ending::Link);
    assert_eq!(
        (stored.totals.runs, stored_events(&stored)),
        (2, events.concat())
    );
}

#[test]
fn the_hosts_clock_counts_the_rollovers_in_a_silence_and_tells_a_reset_from_one() {
    let mut recording =
        Recording::start_with(Some(&metadata(64)), |it| it.devices[0].is_timed = true);
    let mut sent = Vec::new();
    // At 600 MHz the counter lasts for 7.16 s.
    for (device_s, host_s) in [
        (1, 1),
        (0, 11),
        (1, 12),
        (9, 20),
        (15, 26),
        (40, 51),
        (0, 62),
    ] {
        let (events, bytes) = rolling_over(600, &workload(host_s, device_s * SECOND, 100, 1));
        let arrival = SystemTime::UNIX_EPOCH + Duration::from_secs(1000 + host_s);
        recording.give(Input::Bytes(&bytes), arrival);
        recording = recording.wait().wait();
        sent.extend(events);
    }
    let stored = recording.finish(Ending::Stopped);
    assert_eq!((stored.totals.runs, stored_events(&stored)), (3, sent));
}

#[test]
fn a_time_that_no_reader_could_show_is_damage_even_in_the_last_event() {
    let mut events = workload(10, 0, 30, 1000);
    events[29].time |= 1 << 63;
    let bytes: Vec<_> = events.iter().flat_map(|event| event.bytes(64)).collect();
    let stored = Recording::start(Some(&metadata(64)))
        .feed(&bytes)
        .finish(Ending::Link);
    assert_eq!(stored_events(&stored), events[..28]);
}

#[test]
fn noise_gives_no_trace_and_uneven_events_are_refused() {
    let mut random = Rng::with_seed(9);
    let noise: Vec<_> = (0..20_000).map(|_| random.u8(..)).collect();
    assert_eq!(
        record(&noise, 999).trouble,
        Some(Trouble::NoEvents { bytes: 20_000 })
    );
    let uneven = metadata(32).replace(
        "size = 32; align = 8; } := u32",
        "size = 32; align = 32; } := u32",
    );
    let refusal = Layout::parse(uneven.as_bytes()).unwrap_err().to_string();
    assert!(refusal.contains("aligned to bytes"), "{refusal}");
}

#[test]
fn each_cut_that_shows_leaves_a_marked_gap() {
    let events = workload(7, 0, 600, 100_000);
    let cut = |events: &[Event]| {
        let mut bytes = send(events);
        bytes.drain(300..303);
        bytes
    };
    let stored = record(&events.chunks(60).flat_map(cut).collect::<Vec<_>>(), 4096);
    assert_eq!(Reader::Two.read(&stored.dir).lost.len(), 10);
    assert!(stored.flaws().contains(&Flaw::Gaps));
}

#[test]
fn an_event_that_the_metadata_lacks_is_named_and_costs_no_other() {
    let mut events = workload(8, 0, 1000, 100_000);
    events
        .iter_mut()
        .skip(19)
        .step_by(20)
        .for_each(|it| it.id = 0x71);
    let stored = record(&send(&events), 100);
    events.retain(|it| it.id != 0x71);
    assert_eq!(stored_events(&stored), events);
    assert_eq!(stored.logged("undeclared_event")[0]["id"], 0x71);
    assert!(stored.flaws().contains(&Flaw::UndeclaredEvent));
}

#[test]
fn memory_that_ends_in_zeros_keeps_its_last_events() {
    for (count, zeros) in [(30, 4096), (2, 100), (30, 3)] {
        let events = workload(9, SECOND, count, 100_000);
        assert_eq!(
            stored_events(&record(&[send(&events), vec![0; zeros]].concat(), 64)),
            events
        );
    }
}

#[test]
fn the_hosts_clock_shows_a_reset_whose_time_lies_ahead_of_a_clock_that_has_wrapped() {
    let mut recording =
        Recording::start_with(Some(&metadata(32)), |it| it.devices[0].is_timed = true);
    // Each has the host's time and the device's, in tenths of a second. The clock wraps after 4.29 s.
    let (before, after) = ((0..44).zip(0..), (58..80).zip(5..));
    for (host, device) in before.chain(after) {
        let arrival = crate::recording::after(Duration::from_millis(100 * host));
        let events = workload(host, device * SECOND / 10, 3, 1);
        recording.give(Input::Bytes(&send(&events)), arrival);
        recording.give(Input::Tick, arrival);
    }
    assert_eq!(recording.finish(Ending::Stopped).totals.runs, 2);
}
