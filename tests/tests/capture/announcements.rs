//! Metadata that a device sends in-band.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use hwtrace_capture::{Ending, Trouble};
use hwtrace_tests::babeltrace;
use hwtrace_tests::producer::{Packet, Producer};

use crate::recording::{Recording, STANDARD, numbered, record_in_band};

const REFLASHED: Producer = Producer {
    uuid: 0x3C,
    seq_bits: 16,
    ..STANDARD
};

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn pieces(text: &str, size: usize) -> Vec<Vec<u8>> {
    text.as_bytes()
        .chunks(size)
        .map(|piece| STANDARD.metadata_packet(piece, 0))
        .collect()
}

fn data(counts: std::ops::Range<u64>) -> Vec<u8> {
    STANDARD.send(&numbered(counts))
}

#[test]
fn packets_before_the_metadata_wait_for_it() {
    let announcement = STANDARD.metadata_packet(&gzip(STANDARD.metadata().as_bytes()), 2);
    let stored = record_in_band(&[data(0..50), announcement, data(50..52)].concat());
    stored.holds(&[&numbered(0..52)]);
    assert_eq!(stored.totals.bytes_skipped, 0);
}

#[test]
fn the_oldest_waiting_packets_give_way_past_the_limit() {
    let large = |seq| Packet {
        blob: Some(vec![0; 1 << 20]),
        ..Packet::nth(0, seq)
    };
    let start = Recording::start(None);
    let recording = (0..40).fold(start, |recording, seq| {
        recording.feed(&STANDARD.encode(&large(seq)))
    });
    let stored = recording
        .feed(&STANDARD.announcement())
        .finish(Ending::Link);
    assert_eq!(
        (stored.totals.counts.packets, stored.faults()),
        (31, (Some(0), 0, 0))
    );
    assert_eq!(
        stored.totals.bytes_skipped,
        9 * STANDARD.encode(&large(0)).len() as u64
    );
}

#[test]
fn a_text_may_span_packets_and_a_repeat_changes_nothing() {
    let text = STANDARD
        .metadata()
        .replace("trace {", "/* ééééééééééééééééééééééééééééé */ trace {");
    for size in [17, 100, 333] {
        let whole = pieces(&text, size);
        let mut holed = whole.clone();
        holed.remove(whole.len() / 2);
        let parts = [
            whole.concat(),
            data(0..1),
            holed.concat(),
            data(1..2),
            whole[1..].concat(),
            data(2..3),
            whole.concat(),
            data(3..4),
        ];
        let stored = record_in_band(&parts.concat());
        stored.holds(&[&numbered(0..4)]);
        assert_eq!(
            (stored.totals.bytes_skipped, stored.logged("warning").len()),
            (0, 0),
            "pieces of {size}"
        );
    }
}

#[test]
fn a_text_with_a_damaged_piece_is_not_used_although_it_would_parse() {
    let text = STANDARD
        .metadata()
        .replace("u32 value;", "u8 low; u8 rest[3];");
    let (head, tail) = text.split_once("u8 low;").unwrap();
    let mut parts =
        [head, "u8 low;", tail].map(|piece| STANDARD.metadata_packet(piece.as_bytes(), 0));
    parts[1][40] ^= 1;
    let stored = record_in_band(&[parts.concat(), data(0..2), STANDARD.announcement()].concat());
    stored.holds(&[&numbered(0..2)]);
}

#[test]
fn appended_declarations_take_effect_in_the_same_run() {
    let text = STANDARD.metadata();
    let (base, appended) = text.split_at(text.find("stream { id = 2").unwrap());
    let [base, appended] =
        [base, appended].map(|piece| STANDARD.metadata_packet(piece.as_bytes(), 0));
    let packets = [
        Packet::nth(0, 0),
        Packet::at(2, 0, 1000),
        Packet::at(2, 1, 2000),
    ];
    let [first, second, third] = packets.each_ref().map(|packet| STANDARD.encode(packet));
    record_in_band(&[base.clone(), first, appended, second, base, third].concat())
        .holds(&[&packets]);
}

#[test]
fn a_repeat_of_the_first_text_alone_keeps_what_was_appended() {
    let text = STANDARD.metadata();
    let (base, appended) = text.split_at(text.find("stream { id = 2").unwrap());
    let more = "event { name = more; id = 9; stream_id = 0; };\n";
    let [base, appended, more] =
        [base, appended, more].map(|piece| STANDARD.metadata_packet(piece.as_bytes(), 0));
    let packets = [Packet::nth(2, 0), Packet::nth(2, 1)];
    let [first, second] = packets.each_ref().map(|packet| STANDARD.encode(packet));
    let stored = record_in_band(&[base.clone(), appended, first, base, more, second].concat());
    stored.holds(&[&packets]);
    let kept = std::fs::read_to_string(stored.dir.join("run-00000/metadata")).unwrap();
    assert!(kept.contains("more"), "{kept}");
}

#[test]
fn a_new_uuid_starts_a_run_even_if_its_packets_come_first() {
    let (old, new) = (numbered(0..2), numbered(2..5));
    let parts = [
        STANDARD.announcement(),
        STANDARD.send(&old),
        REFLASHED.send(&new[..2]),
        REFLASHED.announcement(),
        REFLASHED.send(&new[2..]),
    ];
    let stored = record_in_band(&parts.concat());
    stored.holds(&[&old, &new]);
    assert_eq!(
        (
            stored.totals.bytes_skipped,
            stored.logged("new_metadata").len()
        ),
        (0, 1)
    );
}

#[test]
fn a_redefinition_under_the_same_uuid_starts_a_run() {
    let renamed = STANDARD
        .metadata()
        .replace("name = sample", "name = renamed");
    let parts = [
        STANDARD.announcement(),
        data(0..1),
        STANDARD.metadata_packet(renamed.as_bytes(), 0),
        data(1..2),
    ];
    let stored = record_in_band(&parts.concat());
    let names: Vec<_> = babeltrace::read(&stored.dir)
        .events
        .into_iter()
        .map(|event| event.name)
        .collect();
    assert_eq!(
        (stored.totals.runs, names.join(" ").as_str()),
        (2, "sample sample renamed renamed")
    );
}

#[test]
fn given_metadata_wins_under_its_uuid_and_gives_way_to_another() {
    let given = STANDARD.metadata().replace("name = sample", "name = given");
    let parts = [
        STANDARD.announcement(),
        data(0..1),
        REFLASHED.announcement(),
        REFLASHED.send(&numbered([0])),
        data(0..1),
    ];
    let stored = Recording::start(Some(&given))
        .feed(&parts.concat())
        .finish(Ending::Link);
    let names: Vec<_> = babeltrace::read(&stored.dir)
        .events
        .into_iter()
        .map(|event| event.name)
        .collect();
    assert_eq!(names.join(" "), "given given sample sample given given");
}

#[test]
fn a_reflashed_device_that_announces_nothing_is_warned_of() {
    let bytes = [data(0..2), REFLASHED.send(&numbered(0..20))].concat();
    let stored = Recording::start(Some(&STANDARD.metadata()))
        .feed(&bytes)
        .finish(Ending::Link);
    assert!(
        stored.logged("warning")[0]["message"]
            .as_str()
            .unwrap()
            .contains("3c3c3c3c-")
    );
}

#[test]
fn metadata_that_inflates_past_the_limit_is_refused_and_the_capture_goes_on() {
    let bomb = gzip(&[STANDARD.metadata().as_bytes(), &vec![b' '; 17 << 20]].concat());
    let bomb = STANDARD.metadata_packet(&bomb, 2);
    let trouble = record_in_band(&[bomb.clone(), data(0..1)].concat()).trouble;
    let cause = trouble.unwrap().cause();
    assert!(cause.contains("16777216 bytes"), "{cause}");
    record_in_band(&[bomb, data(0..1), STANDARD.announcement()].concat()).holds(&[&numbered([0])]);
}

#[test]
fn a_whole_text_counts_whatever_metadata_follows_it() {
    let mut damaged = STANDARD.announcement();
    damaged[100] ^= 1;
    let half_repeat = pieces(&STANDARD.metadata(), 200).swap_remove(0);
    for following in [damaged, half_repeat] {
        let stored = record_in_band(&[STANDARD.announcement(), following, data(0..2)].concat());
        stored.holds(&[&numbered(0..2)]);
    }
    let parts = [
        data(0..2),
        STANDARD.announcement(),
        REFLASHED.announcement(),
        REFLASHED.send(&numbered([0])),
    ];
    record_in_band(&parts.concat()).holds(&[&numbered(0..2), &numbered([0])]);
}

#[test]
fn a_cut_metadata_packet_without_a_checksum_does_not_swallow_the_next() {
    let unchecked = |text: &str| {
        let mut packet = STANDARD.metadata_packet(text.as_bytes(), 0);
        packet[34] = 0;
        packet
    };
    let whole = unchecked(&STANDARD.metadata());
    for missing in 1..6 {
        let cut = &whole[..whole.len() - 3 - missing];
        let bytes = [cut, &whole, &data(0..2)].concat();
        let bytewise = bytes
            .chunks(1)
            .fold(Recording::start(None), Recording::feed);
        let stored = bytewise.finish(Ending::Link);
        assert_eq!(
            (stored.totals.counts.packets, stored.totals.bytes_skipped),
            (2, cut.len() as u64)
        );
    }
}

#[test]
fn a_piece_that_is_sent_twice_is_taken_once() {
    let mut parts = pieces(&STANDARD.metadata(), 200);
    parts.insert(2, parts[2].clone());
    record_in_band(&[parts.concat(), data(0..2)].concat()).holds(&[&numbered(0..2)]);
}

#[test]
fn a_packet_that_comes_just_before_its_declaration_is_not_corrupt() {
    let text = STANDARD.metadata();
    let (base, appended) = text.split_at(text.find("stream { id = 2").unwrap());
    let [base, appended] =
        [base, appended].map(|piece| STANDARD.metadata_packet(piece.as_bytes(), 0));
    let packets = [Packet::nth(2, 0), Packet::nth(2, 1)];
    let [early, late] = packets.each_ref().map(|packet| STANDARD.encode(packet));
    let stored = record_in_band(&[base, early, appended, late].concat());
    stored.holds(&[&packets]);
    assert_eq!(
        (stored.faults(), stored.totals.bytes_skipped),
        ((Some(0), 0, 0), 0)
    );
}

#[test]
fn a_text_that_never_ends_is_named_as_the_trouble() {
    let text = STANDARD.metadata() + "x";
    let stored =
        record_in_band(&[STANDARD.metadata_packet(text.as_bytes(), 0), data(0..2)].concat());
    assert!(
        matches!(stored.trouble, Some(Trouble::BadMetadata(_))),
        "{:?}",
        stored.trouble
    );
}
