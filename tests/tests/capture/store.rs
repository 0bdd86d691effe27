//! What stock readers need of a stored trace.

use std::fs;
use std::path::Path;

use hwtrace_capture::Ending;
use hwtrace_tests::babeltrace::{self, Reader};
use hwtrace_tests::producer::{Integrity, Packet, Producer};

use crate::recording::{ARRIVAL, Recording, STANDARD, Stored, numbered, record, record_packets};

/// Each event's time in seconds since the epoch, as both readers give it.
fn seconds(stored: &Stored) -> Vec<String> {
    let [one, two] = Reader::BOTH.map(|reader| {
        let (text, _) = reader.run(&stored.dir, &["--clock-seconds", "--no-delta"]);
        text.lines()
            .map(|line| line[1..line.find(']').unwrap()].to_owned())
            .collect::<Vec<_>>()
    });
    assert_eq!(one, two);
    two
}

fn ends_in_its_crc(packet: &[u8]) -> bool {
    let (covered, trailer) = packet.split_at(packet.len() - 4);
    let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    trailer == crc.checksum(covered).to_le_bytes()
}

fn names_in(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.collect();
    names.sort();
    names
}

#[test]
fn a_run_holds_plain_metadata_and_one_file_for_each_stream_and_instance() {
    let producer = Producer {
        instance_bits: 8,
        ..STANDARD
    };
    let of = |instance, seq| Packet {
        instance,
        ..Packet::at(1, seq, seq * 2000 + instance * 10)
    };
    let packets = [of(0, 0), of(7, 0), of(7, 1), of(0, 1)];
    let stored = record_packets(&producer, &packets);
    stored.holds(&[&packets]);
    assert_eq!(
        names_in(&stored.dir),
        ["capture.json", "log.jsonl", "run-00000"]
    );
    assert_eq!(
        names_in(&stored.dir.join("run-00000")),
        ["metadata", "stream_1_0", "stream_1_7"]
    );
    assert!(stored.metadata(0).starts_with("/* CTF 1.8 */"));
    assert_eq!(stored.summary.streams[1].id.stream_instance_id, Some(7));
    assert_eq!(
        fs::read_to_string(stored.dir.join("capture.json")).unwrap(),
        stored.summary.to_json()
    );
}

#[test]
fn a_producers_own_header_members_move_to_the_context() {
    let producer = Producer {
        instance_bits: 8,
        ..STANDARD
    };
    let metadata = producer.metadata().replace("stream_instance_id", "board");
    let bytes = producer.encode(&Packet {
        instance: 42,
        ..Packet::nth(0, 0)
    });
    let stored = Recording::start(Some(&metadata))
        .feed(&bytes)
        .finish(Ending::Link);
    let reading = stored.holds(&[&numbered([0])]);
    assert_eq!(
        reading.events[0].fields,
        [("board".into(), "42".into()), ("value".into(), "1".into())]
    );
}

#[test]
fn discards_in_a_first_packet_get_their_count() {
    let packets = [
        Packet::nth(0, 0).discarded(17),
        Packet::nth(0, 1).discarded(17),
    ];
    let stored = record_packets(&STANDARD, &packets);
    let reading = stored.holds(&[&packets]);
    assert_eq!(
        (
            reading.events_discarded(),
            reading.packets_lost(),
            stored.totals.counts.packets
        ),
        (17, 0, 2)
    );
}

#[test]
fn packets_that_overlap_or_end_before_their_events_are_set_right() {
    let mut packets = numbered(0..3);
    packets[0].end = 1050;
    packets[1].end = 1001;
    record_packets(&STANDARD, &packets).holds(&[&packets]);
}

#[test]
fn packets_without_times_get_those_of_their_events() {
    // Renamed, the packet's times are mere data.
    let metadata = STANDARD
        .metadata()
        .replace(" map = clock.clk.value; } timestamp_", " } sent_");
    let packets: Vec<_> = (0..5)
        .map(|seq| Packet::at(0, seq, seq * 3_000_000_000))
        .collect();
    let stored = Recording::start(Some(&metadata))
        .feed(&STANDARD.send(&packets))
        .finish(Ending::Link);
    stored.holds(&[&packets]);
    assert!(
        stored.metadata(0).contains("timestamp_begin")
            && stored.metadata(0).contains("timestamp_end")
    );
}

#[test]
fn events_keep_their_alignment_behind_an_envelope_of_any_length() {
    for alignment in [16, 32, 64, 256] {
        for extra in 0..9 {
            let metadata = format!(
                "/* CTF 1.8 */ typealias integer {{ size = 8; }} := u8;
                 trace {{ major = 1; minor = 8; byte_order = le;
                          packet.header := struct {{ integer {{ size = 32; }} magic; }}; }};
                 stream {{ packet.context := struct {{ integer {{ size = 16; }} packet_size; u8 checksum_scheme;
                          u8 own[{extra}]; }}; }};
                 event {{ name = aligned; fields := struct {{ u8 a; integer {{ size = 8; align = {alignment}; }} b; }}; }};"
            );
            let step = alignment / 8;
            let first = (7 + extra as usize).next_multiple_of(step);
            let mut bytes = [
                &[0xC1, 0x1F, 0xFC, 0xC1, 0, 0, 0][..],
                &vec![9; first + step - 6],
            ]
            .concat();
            (bytes[first], bytes[first + step]) = (1, 2);
            let bits = 8 * bytes.len() as u16;
            bytes[4..6].copy_from_slice(&bits.to_le_bytes());
            let stored = Recording::start(Some(&metadata))
                .feed(&bytes)
                .finish(Ending::Link);
            let event = &babeltrace::read(&stored.dir).events[0];
            assert_eq!(
                (event.integer("a"), event.integer("b")),
                (1, 2),
                "{alignment}, {extra}"
            );
            assert_eq!(event.field("own").matches("= 9").count(), extra as usize);
            assert!(
                alignment > 64 || event.fields.len() == 3,
                "no padding is printed"
            );
        }
    }
}

#[test]
fn the_first_packet_ends_at_its_arrival_and_the_next_run_follows_the_last() {
    let stored = record(&STANDARD, &STANDARD.send(&numbered(0..2)).repeat(2));
    let before = ARRIVAL - 1;
    let expected = [
        format!("{before}.999101000"),
        format!("{before}.999201000"),
        format!("{ARRIVAL}.000101000"),
        format!("{ARRIVAL}.000201000"),
        format!("{ARRIVAL}.001101000"),
    ];
    assert_eq!(seconds(&stored)[..5], expected);
    let uuid = |run| {
        stored
            .metadata(run)
            .lines()
            .find(|line| line.contains("\tuuid = "))
            .unwrap()
            .to_owned()
    };
    assert_ne!(uuid(0), uuid(1));
}

#[test]
fn a_clock_that_has_counted_past_the_present_gets_no_negative_offset() {
    let packets = [Packet::at(0, 0, 2 * ARRIVAL * 1_000_000)];
    let stored = record_packets(&STANDARD, &packets);
    stored.holds(&[&packets]);
    assert!(stored.metadata(0).contains("offset_s = 0;"));
}

#[test]
fn timestamps_without_a_clock_count_the_frequency_given() {
    let producer = Producer {
        has_clock: false,
        ..STANDARD
    };
    let recording = Recording::start_with(Some(&producer.metadata()), |options| {
        options.devices[0].frequency_hz = Some(1000)
    });
    let stored = recording
        .feed(&producer.send(&numbered([0])))
        .finish(Ending::Link);
    assert_eq!(
        seconds(&stored),
        [".101000000", ".201000000"].map(|fraction| format!("{}{fraction}", ARRIVAL - 1))
    );
}

#[test]
fn stored_packets_carry_a_crc_of_their_own() {
    let producer = Producer {
        integrity: Integrity::None,
        ..STANDARD
    };
    let stored = record_packets(&producer, &numbered([0]));
    let file = fs::read(stored.dir.join("run-00000/stream_0")).unwrap();
    assert!(ends_in_its_crc(&file));
}

#[test]
fn the_trace_opens_while_it_is_being_captured() {
    let mut dir = std::path::PathBuf::new();
    let recording = Recording::start_with(Some(&STANDARD.metadata()), |options| {
        dir = options.dir.clone()
    });
    let bytes = STANDARD.send(&numbered(0..3));
    let _recording = recording.feed(&bytes[..bytes.len() - 9]).wait();
    assert_eq!(babeltrace::read(dir).events.len(), 4);
}

#[test]
fn an_end_past_the_next_packets_events_is_lowered_also_once_it_is_on_disk() {
    for (end, on_disk) in [(1150, false), (1150, true), (1 << 60, true)] {
        let mut packets = numbered(0..3);
        packets[0].end = end;
        let first =
            Recording::start(Some(&STANDARD.metadata())).feed(&STANDARD.encode(&packets[0]));
        let stored = if on_disk { first.wait() } else { first }
            .feed(&STANDARD.send(&packets[1..]))
            .finish(Ending::Link);
        stored.holds(&[&packets]);
        let file = fs::read(stored.dir.join("run-00000/stream_0")).unwrap();
        assert!(file.chunks(file.len() / 3).all(ends_in_its_crc));
    }
}

#[test]
fn events_that_step_slightly_backward_are_stored_as_they_came_with_a_warning() {
    let mut packets = numbered(0..3);
    packets[0].samples[1].0 = 1101;
    let stored = record_packets(&STANDARD, &packets);
    assert_eq!((stored.totals.runs, stored.totals.counts.events), (1, 6));
    let warning = stored.logged("warning")[0]["message"].to_string();
    assert!(warning.contains("time steps back"), "{warning}");
    let (text, _) = Reader::BOTH[0].run(&stored.dir, &["--clock-cycles"]);
    assert!(text.contains("1101]") && text.contains("1100]"), "{text}");
}

#[test]
fn two_clocks_keep_the_distance_that_their_producer_declares() {
    let metadata = STANDARD.metadata();
    let (head, tail) = metadata.split_at(metadata.find("stream { id = 1").unwrap());
    let late = "clock { name = late; freq = 1000000; offset = 500; };";
    let metadata = [head, late, &tail.replace("clock.clk.", "clock.late.")].concat();
    let long = Packet {
        end: 5000,
        ..Packet::nth(1, 0)
    };
    let stored = Recording::start(Some(&metadata))
        .feed(&STANDARD.send(&[Packet::nth(0, 0), long, Packet::nth(0, 1)]))
        .finish(Ending::Link);
    let (text, _) = Reader::BOTH[1].run(&stored.dir, &[]);
    let values = text
        .lines()
        .map(|line| line.rsplit("value = ").next().unwrap());
    assert_eq!(values.collect::<String>(), "1 }2 }11 }12 }101 }102 }");
}
