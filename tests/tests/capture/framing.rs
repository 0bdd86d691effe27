//! Where packets begin and end.

use hwtrace_capture::{Damage, Ending, Trouble};
use hwtrace_tests::producer::{Integrity, Packet, Producer};

use crate::recording::{Recording, STANDARD, numbered, record};

const UNPROTECTED: Producer = Producer {
    integrity: Integrity::None,
    ..STANDARD
};

/// Where `packet_size` has its bit 23, which adds a mebibyte.
const SIZE_BYTE: usize = 30;

fn with_blob(seq: u64, blob: Vec<u8>) -> Packet {
    Packet {
        blob: Some(blob),
        ..Packet::nth(0, seq)
    }
}

#[test]
fn a_packet_cut_by_the_link_is_corrupt_but_not_one_cut_by_our_stopping() {
    let bytes = STANDARD.send(&numbered(0..2));
    for (ending, corrupt) in [(Ending::Link, 1), (Ending::Stopped, 0)] {
        let recording = Recording::start(Some(&STANDARD.metadata()));
        let stored = recording.feed(&bytes[..bytes.len() - 10]).finish(ending);
        stored.holds(&[&numbered([0])]);
        assert_eq!(stored.totals.packets_corrupt, corrupt);
        assert_eq!(stored.totals.bytes_skipped, bytes.len() as u64 / 2 - 10);
    }
}

#[test]
fn a_damaged_size_does_not_hold_up_a_slow_link() {
    let mut bytes = STANDARD.send(&numbered(0..3));
    bytes[SIZE_BYTE] ^= 0x80;
    let start = || Recording::start(Some(&STANDARD.metadata())).feed(&bytes);
    assert_eq!(start().totals().counts.packets, 0);
    let waited = start().wait().totals();
    assert_eq!((waited.counts.packets, waited.packets_corrupt), (2, 1));

    let stopped = start().finish(Ending::Stopped);
    stopped.holds(&[&numbered(1..3)]);
    assert_eq!(stopped.totals.packets_corrupt, 1);
}

#[test]
fn a_long_packet_is_waited_for_however_slowly_it_comes() {
    let bytes = STANDARD.encode(&with_blob(0, vec![0xC1; 5000]));
    let start = Recording::start(Some(&STANDARD.metadata()));
    let recording = bytes
        .chunks(500)
        .fold(start, |recording, chunk| recording.feed(chunk).wait());
    let totals = recording.finish(Ending::Link).totals;
    assert_eq!((totals.counts.packets, totals.bytes_skipped), (1, 0));
}

#[test]
fn a_packet_in_an_events_payload_stays_there() {
    for producer in [STANDARD, UNPROTECTED] {
        let inner = producer.encode(&Packet::nth(1, 7));
        let packets = [with_blob(0, inner.clone()), with_blob(1, inner)];
        let start = Recording::start(Some(&producer.metadata()));
        let stored = producer
            .send(&packets)
            .chunks(1)
            .fold(start, Recording::feed)
            .finish(Ending::Link);
        stored.holds(&[&packets]);
        assert_eq!(stored.faults(), (Some(0), 0, 0));
    }
}

#[test]
fn without_any_checksum_a_cut_packet_does_not_swallow_the_next() {
    let packets = [
        Packet::nth(0, 0),
        with_blob(1, vec![7; 100]),
        Packet::nth(0, 2),
        Packet::nth(0, 3),
    ];
    for cut in 1..=100 {
        let mut bytes = UNPROTECTED.send(&packets[..2]);
        bytes.truncate(bytes.len() - cut);
        let next = UNPROTECTED.encode(&packets[2]);
        // A cut of exactly the next packet's length leaves no sign at all.
        if cut != next.len() {
            bytes.extend(UNPROTECTED.send(&packets[2..]));
            let start = Recording::start(Some(&UNPROTECTED.metadata()));
            let stored = bytes
                .chunks(1)
                .fold(start, Recording::feed)
                .finish(Ending::Link);
            assert_eq!(
                (stored.totals.counts.packets, stored.faults()),
                (3, (Some(1), 1, 0)),
                "cut {cut}"
            );
        }
    }
}

#[test]
fn a_packet_that_ends_like_a_magic_number_is_stored_when_nothing_follows() {
    let bytes = UNPROTECTED.encode(&with_blob(0, vec![0xC1, 0x1F]));
    let recording = Recording::start(Some(&UNPROTECTED.metadata()))
        .feed(&bytes)
        .wait();
    assert_eq!(recording.totals().counts.packets, 1);
    assert_eq!(recording.finish(Ending::Stopped).totals.bytes_skipped, 0);
}

#[test]
fn a_lost_last_byte_that_the_next_packet_supplies_costs_neither() {
    let ends_like_magic = |packet: &Packet| STANDARD.encode(packet).ends_with(&[0xC1]);
    let first = (0..)
        .map(|count| Packet::nth(0, 0).discarded(count))
        .find(ends_like_magic)
        .unwrap();
    let packets = [first.clone(), Packet::nth(0, 1).discarded(first.discarded)];
    let mut bytes = STANDARD.encode(&first);
    bytes.pop();
    bytes.extend(STANDARD.encode(&packets[1]));
    let stored = record(&STANDARD, &bytes);
    stored.holds(&[&packets]);
    assert_eq!(stored.totals.bytes_skipped, 0);
}

#[test]
fn a_checksum_field_is_checked_in_either_byte_order_and_not_stored() {
    for big_endian in [false, true] {
        let producer = Producer {
            integrity: Integrity::Field,
            big_endian,
            ..STANDARD
        };
        let mut bytes = producer.send(&numbered(0..3));
        let last_of_second = bytes.len() / 3 * 2 - 1;
        bytes[last_of_second] ^= 1;
        let stored = record(&producer, &bytes);
        assert!(!stored.holds(&[&numbered([0, 2])]).text.contains("checksum"));
        assert_eq!(stored.faults(), (Some(1), 1, 0));
        assert_eq!(
            stored.logged("packets_corrupt")[0]["cause"],
            "its checksum is wrong"
        );
    }
}

#[test]
fn an_unknown_stream_or_event_is_corrupt_despite_a_good_checksum() {
    let metadata = STANDARD
        .metadata()
        .replace("name = blob; id = 1", "name = blob; id = 9");
    let packets = [
        Packet::nth(0, 0),
        Packet::nth(5, 0),
        with_blob(1, vec![1]),
        Packet::nth(0, 2),
    ];
    let stored = Recording::start(Some(&metadata))
        .feed(&STANDARD.send(&packets))
        .finish(Ending::Link);
    stored.holds(&[&numbered([0, 2])]);
    assert_eq!(stored.faults(), (Some(1), 2, 0));
}

#[test]
fn a_packet_past_the_limit_is_refused_from_its_envelope_alone() {
    let bytes = STANDARD.encode(&with_blob(0, vec![0; 2000]));
    let start = |limit| {
        Recording::start_with(Some(&STANDARD.metadata()), |options| {
            options.devices[0].max_packet_bytes = limit
        })
    };
    let refused = start(bytes.len() - 1).feed(&bytes[..100]);
    assert_eq!(refused.totals().packets_corrupt, 1);
    let damage = Damage::TooLarge {
        limit: bytes.len() - 1,
    };
    assert_eq!(
        refused.finish(Ending::Link).trouble,
        Some(Trouble::Corrupt(damage))
    );
    assert_eq!(start(bytes.len()).feed(&bytes).totals().counts.packets, 1);
}

#[test]
fn a_long_packet_inside_a_false_one_is_found() {
    let packets = [with_blob(0, vec![3; 20_000]), with_blob(1, vec![4; 20_000])];
    let false_header = &STANDARD.encode(&with_blob(0, vec![0; 30_000]))[..100];
    let stored = record(
        &STANDARD,
        &[false_header.repeat(3), STANDARD.send(&packets)].concat(),
    );
    stored.holds(&[&packets]);
    assert_eq!(stored.faults(), (Some(0), 3, 0));
}
