mod dashboard;
mod user;

use std::collections::BTreeMap;
use std::process::Command;

use super::*;

fn record(lossy: bool, millis: u64) -> (Demo, Vec<u8>) {
    let (mut demo, mut link) = (Demo::new(lossy), Vec::new());
    demo.run_until(Duration::from_millis(millis), &mut link);
    demo.finish(&mut link);
    (demo, link)
}

fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

/// Each stream's whole packets, from an undamaged link.
fn streams(mut link: &[u8]) -> BTreeMap<usize, Vec<u8>> {
    let mut streams = BTreeMap::<_, Vec<u8>>::new();
    while link.len() >= 32
        && let Some((packet, rest)) = link.split_at_checked(word(link, 28) / 8)
    {
        if word(packet, 0) == 0xC1FC_1FC1 {
            streams.entry(word(packet, 20)).or_default().extend(packet);
        }
        link = rest;
    }
    streams
}

/// Each event's cycle and name, as Babeltrace reads them without a warning.
fn read(link: &[u8]) -> Vec<(u64, String)> {
    let trace = tempfile::tempdir().unwrap();
    std::fs::write(trace.path().join("metadata"), events::METADATA.text()).unwrap();
    for (id, packets) in streams(link) {
        std::fs::write(trace.path().join(format!("stream_{id}")), packets).unwrap();
    }
    let mut reader = Command::new("babeltrace2");
    let output = reader
        .args(["--clock-cycles", "--no-delta"])
        .arg(trace.path())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let event = |line: &str| {
        let (cycles, rest) = line[1..].split_once("] ").unwrap();
        (
            cycles.parse().unwrap(),
            rest.split_once(':').unwrap().0.to_owned(),
        )
    };
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(event)
        .collect()
}

#[test]
fn ten_seconds_show_a_varying_rate_and_one_trip_just_after_an_erase() {
    let events = read(&record(false, 10_000).1);
    let per_tenth = events.chunk_by(|a, b| a.0 / (CLOCK_HZ / 10) == b.0 / (CLOCK_HZ / 10));
    let rates: Vec<_> = per_tenth.map(|events| 10 * events.len()).collect();
    assert!(rates.iter().any(|&rate| rate < 10_000), "{rates:?}");
    assert!(rates.iter().any(|&rate| rate > 30_000), "{rates:?}");

    let times = |name| {
        events
            .iter()
            .filter(move |event| event.1 == name)
            .map(|event| event.0)
    };
    let [trip] = times("overcurrent").collect::<Vec<_>>()[..] else {
        panic!("the drive should trip once");
    };
    assert!(times("flash_erase_begin").count() > 5);
    assert!(
        times("flash_erase_begin").any(|erase| (erase..erase + CLOCK_HZ / 1000).contains(&trip))
    );
}

#[test]
fn metadata_and_every_stream_arrive_within_50_ms() {
    let mut link = Vec::new();
    Demo::new(false).run_until(Duration::from_millis(50), &mut link);
    let mut announcement = events::METADATA.announce();
    while let Some(piece) = announcement.next_packet(&mut [0; backend::DMA_BUFFER_BYTES]) {
        assert!(link.windows(piece.len()).any(|bytes| bytes == piece));
    }
    assert_eq!(streams(&link).len(), 3);
}

#[test]
fn plain_demo_discards_nothing() {
    let (demo, _) = record(false, 120_000);
    assert_eq!(demo.motor.stream.events_discarded(), 0);
    assert_eq!(demo.can.stream.events_discarded(), 0);
    assert_eq!(demo.system.stream.events_discarded(), 0);
}

#[test]
fn bytes_keep_to_the_link_rate_however_time_is_divided() {
    let (mut demo, mut link) = (Demo::new(true), Vec::new());
    for micros in (0..=1_000_000).step_by(250) {
        let before = link.len();
        demo.run_until(Duration::from_micros(micros), &mut link);
        assert!((link.len() - before) as u64 <= LINK_BYTES_PER_SECOND * 300 / 1_000_000);
    }
    demo.finish(&mut link);
    assert!(link == record(true, 1000).1);
}

#[test]
fn lossy_demo_discards_drops_and_damages_in_its_first_second() {
    let (demo, link) = record(true, 1000);
    let sent = demo.motor.stream.packets_closed()
        + demo.can.stream.packets_closed()
        + demo.system.stream.packets_closed();
    let start = [&0xC1FC_1FC1_u32.to_le_bytes()[..], &events::METADATA.uuid()].concat();
    let arrived: Vec<_> = (0..link.len())
        .map(|at| &link[at..])
        .filter(|rest| rest.starts_with(&start))
        .collect();
    let is_intact = |rest: &[u8]| {
        let checked = rest.get(..word(rest, 28) / 8 - 4);
        checked.is_some_and(|bytes| crc32fast::hash(bytes) as usize == word(rest, bytes.len()))
    };
    assert!(demo.motor.stream.events_discarded() > 1000);
    assert_eq!(arrived.len() as u64, sent - 1);
    assert_eq!(arrived.iter().filter(|rest| !is_intact(rest)).count(), 1);
}
