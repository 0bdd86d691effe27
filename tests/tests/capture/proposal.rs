//! Packets of the proposal before CTF 1.7, which are stored as CTF 1.8.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use hwtrace_capture::Ending;
use hwtrace_ctf::{Printer, TimeStyle, Trace};
use hwtrace_tests::babeltrace::{self, Gap, Reader};
use tempfile::TempDir;

use crate::layouts::{Dialect, Layout};
use crate::recording::{Recording, Stored};

const METADATA: &str = r#"
typealias integer { size = 8; } : uint8_t;
typealias integer { size = 16; align = 16; signed = true; } : short;
typealias integer { size = 32; } : uint32_t;
typealias integer { size = 64; } : uint64_t;
typealias integer { size = 8; signed = true; } : char;
trace { major = 0; minor = 1; uuid = "55555555-5555-5555-5555-555555555555"; word_size = 32; };
stream {
    id = 0;
    packet.context := struct {
        uint64_t timestamp_begin, timestamp_end;
        uint32_t stream_packet_count, events_discarded, cpu_id, content_size, packet_size;
        uint8_t stream_packet_count_bits, compression_scheme, encryption_scheme, checksum_scheme;
    };
    event.header := struct { enum <8> { plain, other } id; uint8_t timestamp; };
};
event { name = sample; id = 0; stream = 0; fields := struct { uint8_t x[char]; short a:12, b:5; }; };
"#;

/// Packet `n` of a device that sends one each 1000 cycles, and counts them in four bits.
fn packet(is_big_endian: bool, n: u64, discarded: u64) -> Vec<u8> {
    let number = |value: u64, bytes: usize| match is_big_endian {
        true => value.to_be_bytes()[8 - bytes..].to_vec(),
        false => value.to_le_bytes()[..bytes].to_vec(),
    };
    // As gcc lays out `a = -2, b = 3`. The last bits of the content are padding.
    let bitfields = match is_big_endian {
        true => [0xFF, 0xE0, 0x18],
        false => [0xFE, 0x0F, 0x03],
    };
    let time = (n * 1000 + 10) as u8;
    [
        number(0xC1FC_1FC1, 4),
        vec![0x55; 16],
        number(0, 4),
        [n * 1000, n * 1000 + 100]
            .map(|time| number(time, 8))
            .concat(),
        [0xA0 + n % 16, discarded, 7, 71, 80]
            .map(|word| number(word, 4))
            .concat(),
        vec![4, 0, 0, 0, 0, time, 1, n as u8],
        bitfields.into(),
        vec![0xEE; 9],
    ]
    .concat()
}

fn record(metadata: &str, bytes: &[u8]) -> Stored {
    Recording::start(Some(metadata))
        .feed(bytes)
        .finish(Ending::Link)
}

fn trace(metadata: &str, stream: &[u8]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("metadata"), metadata).unwrap();
    fs::write(dir.path().join("stream"), stream).unwrap();
    dir
}

fn printed(dir: &Path) -> String {
    let (mut reader, mut text) = (Trace::open(dir).unwrap().reader(), Vec::new());
    let mut printer = Printer::new(TimeStyle::Cycles).without_deltas();
    printer
        .print(&mut reader, &mut text, |notice| _ = notice.unwrap())
        .unwrap();
    String::from_utf8(text).unwrap()
}

fn printed_by_babeltrace(dir: &Path) -> String {
    Reader::Two.run(dir, &["--clock-cycles", "--no-delta"]).0
}

#[test]
fn the_magic_number_alone_tells_the_byte_order() {
    for is_big_endian in [false, true] {
        // A stray magic number of either order decides nothing.
        let noise = [0xC1, 0xFC, 0x1F, 0xC1, 0xC1, 0x1F, 0xFC, 0xC1];
        let packets = [0, 1].map(|n| packet(is_big_endian, n, 0)).concat();
        let stored = record(METADATA, &[&noise[..], &packets].concat());
        let reading = babeltrace::read(&stored.dir);
        assert_eq!(
            reading.text.lines().nth(1).unwrap(),
            "[00000000000000001010] sample: { cpu_id = 7 }, { _x_length = 1, x = [ [0] = 1 ], a = -2, b = 3 }"
        );
        assert_eq!((reading.events.len(), stored.totals.bytes_skipped), (2, 8));
        assert_eq!(stored.faults(), (Some(0), 0, 0));
        assert!(stored.logged("warning").is_empty());
    }
}

#[test]
fn the_sequence_count_wraps_at_its_significant_bits() {
    let sent = (0..40).filter(|n| ![15, 16, 31].contains(n));
    let stored = record(
        METADATA,
        &sent.flat_map(|n| packet(false, n, 0)).collect::<Vec<_>>(),
    );
    assert_eq!((stored.faults(), stored.totals.runs), ((Some(3), 0, 0), 1));
    assert_eq!(babeltrace::read(&stored.dir).packets_lost(), 3);
}

#[test]
fn discards_lie_before_the_packet_that_counts_them() {
    let packets = [(0, 2), (1, 2), (2, 7), (3, 7), (5, 8)];
    let stored = record(
        METADATA,
        &packets.map(|(n, count)| packet(false, n, count)).concat(),
    );
    let gap = |begin, end, count| Gap {
        stream_id: 0,
        begin,
        end,
        count: Some(count),
    };
    let reading = babeltrace::read(&stored.dir);
    // For Babeltrace a gap lasts from one stored packet's end to the next one's, which is wider.
    assert_eq!(
        reading.discarded,
        [gap(0, 100, 2), gap(100, 2000, 5), gap(3100, 5100, 1)]
    );
    assert_eq!(reading.lost, [gap(3100, 5000, 1)]);
    assert_eq!(Reader::One.read(&stored.dir).lost, []);
    let logged = stored.logged("events_discarded");
    let ends: Vec<_> = logged.iter().map(|gap| &gap["end_cycle"]).collect();
    assert_eq!(ends, [0, 2000, 5000]);
    let counts = stored.totals.counts;
    assert_eq!((counts.packets, counts.events_discarded), (5, Some(8)));
}

#[test]
fn what_babeltrace_cannot_read_is_recast() {
    let (declarations, _) = METADATA.split_once("event {").unwrap();
    for (scopes, expected) in [
        (
            "context := struct { enum <8> { none, some } kind; };
            fields := struct {
                variant <event.context.kind> { uint8_t some; } v;
                floating_point { exp_dig = 5; mant_dig = 11; } half;
                uint8_t last;
            };",
            r#"{ kind = ( "some" : container = 1 ) }, { _kind_tag = ( "some" : container = 1 ), v = { 65 }, half = 0.000487804, last = 3 }"#,
        ),
        (
            "context := struct { uint8_t n; variant <header.id> { struct { } plain; } v; };
            fields := struct {
                integer { size = 8; encoding = ASCII; } text[event.context.n];
                uint8_t context[3];
            };",
            r#"{ context_ = { _id_tag = ( "plain" : container = 0 ), n = 1, v = { { } } }, text = "A", context = [ [0] = 254, [1] = 15, [2] = 3 ] }"#,
        ),
    ] {
        let metadata = format!("{declarations} event {{ name = e; {scopes} }};");
        let stored = record(&metadata, &packet(false, 65, 0));
        assert_eq!(
            printed_by_babeltrace(&stored.dir),
            format!("[00000000000000065010] e: {{ cpu_id = 7 }}, {expected}\n")
        );
        assert_eq!(Reader::One.read(&stored.dir).events.len(), 1);
    }
}

#[test]
fn random_layouts_print_in_both_dialects_and_once_captured_as_babeltrace_prints_them() {
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let layout = Layout::random(&mut random);
        let [late, early] = [Dialect::Ctf1, Dialect::Proposal].map(|dialect| {
            (
                layout.metadata(dialect),
                layout.stream(dialect, random.clone(), &[20, 0, 1, 20]),
            )
        });
        // An event that is never sent has all the others written anew.
        let recast = early.0.clone()
            + "event { name = odd; id = 9; fields := struct { floating_point { exp_dig = 5; mant_dig = 11; } x; }; };";
        let original = trace(&late.0, &late.1);
        let expected = printed_by_babeltrace(original.path());
        assert_eq!(expected.lines().count(), 41, "seed {seed}");
        for (what, text) in [
            ("CTF 1.8", printed(original.path())),
            ("the proposal", printed(trace(&early.0, &early.1).path())),
            (
                "its capture",
                printed_by_babeltrace(&record(&early.0, &early.1).dir),
            ),
            (
                "its recast capture",
                printed_by_babeltrace(&record(&recast, &early.1).dir),
            ),
        ] {
            let differing = text.lines().zip(expected.lines()).find(|(a, b)| a != b);
            assert!(text == expected, "seed {seed}, {what}: {differing:#?}");
        }
    }
}
