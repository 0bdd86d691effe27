//! The limits, and sizes that lie, with 1 GiB of address space and few file descriptors.

use std::fs::File;
use std::os::unix::fs::FileExt;

use hwtrace_tests::producer::{Packet, Producer};

use super::{STORED, judged, text};
use crate::scratch::{Scratch, assert_ends};

const GIB: u64 = 1 << 30;
const START: &str = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
    typealias integer { size = 8; } := u8; typealias integer { size = 64; } := u64;";
const SIZES: &str = "stream { packet.context := struct { u64 packet_size; u64 content_size; }; };";

/// A trace with one class of event, whose stream begins with `words`.
fn trace(declarations: &str, fields: &str, words: &[u64]) -> Scratch {
    let event = format!("event {{ name = e; fields := struct {{ {fields} }}; }};");
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Scratch::new()
        .with("t/metadata", format!("{START} {declarations} {event}"))
        .with("t/stream", bytes)
}

/// Lengthens a file by a hole, which takes no room on the disk, and a byte that shows it untorn.
fn lengthened(scratch: Scratch, file: &str, bytes: u64) -> Scratch {
    let file = File::options().write(true).open(scratch.path(file));
    file.unwrap().write_all_at(b"!", bytes - 1).unwrap();
    scratch
}

#[track_caller]
fn assert_refused(scratch: &Scratch, cause: &str) {
    for command in ["print", "check", "stats"] {
        assert_ends(&scratch.run_capped(&format!("{command} t")), 1, &[cause]);
    }
}

#[test]
fn metadata_past_64_mib_is_refused_without_being_loaded() {
    let scratch = lengthened(trace("", "u8 x;", &[0]), "t/metadata", 4 * GIB);
    assert_refused(&scratch, "64 MiB");
}

#[test]
fn types_nest_128_deep_and_no_deeper() {
    let nested = |depth| {
        let fields = "struct { ".repeat(depth) + "u64 x;" + &" } x;".repeat(depth);
        trace("", &fields, &[7])
    };
    let deep = nested(126);
    assert!(text(&deep.run_capped("print t")).contains("{ x = { x = 7 } }"));
    assert_ends(&deep.run_capped("stats t"), 0, &[]);
    assert_refused(&nested(129), "128");
    assert_refused(&nested(100_000), "128");
}

#[test]
fn aliases_that_multiply_are_refused() {
    let level = |n| format!("typealias struct {{ t{0} a; t{0} b; }} := t{n};", n - 1);
    let aliases: String = (1..=100).map(level).collect();
    let aliases = format!("typealias struct {{ string s; }} := t0; {aliases}");
    assert_refused(&trace(&aliases, "t100 x;", &[0]), "limit");
}

#[test]
fn a_packet_of_1_gib_is_read_and_a_larger_is_refused() {
    let packet = |bytes| {
        let scratch = trace(SIZES, "u64 x;", &[8 * bytes, 192, 7]);
        lengthened(scratch, "t/stream", bytes)
    };
    assert_eq!(text(&packet(GIB).run_capped("print t")), "e: { x = 7 }\n");
    assert_refused(&packet(GIB + 1), "1 GiB");
}

#[test]
fn a_declared_size_or_length_drives_no_allocation() {
    assert_refused(&trace(SIZES, "u8 x;", &[8 * GIB; 2]), "the file ends");
    for fields in [
        "u64 n; u8 x[n];",
        "u64 n; u64 x[n];",
        "u8 x[0x100000000000];",
    ] {
        let scratch = trace(SIZES, fields, &[8 * GIB, 8 * GIB, u64::MAX]);
        assert_refused(&lengthened(scratch, "t/stream", GIB), "t/stream: byte 16: ");
    }
    let strings = trace("", "u64 n; string x[n];", &[u64::MAX, 0]);
    assert_refused(&strings, "t/stream: byte 0: ");
}

#[test]
fn a_length_of_elements_that_take_no_space_drives_no_loop() {
    let scratch = trace("", "u64 n; struct { } x[n][n];", &[u64::MAX]);
    assert_ends(&scratch.run_capped("check t"), 0, &[]);
    for command in ["print", "stats"] {
        assert_ends(
            &scratch.run_capped(&format!("{command} t")),
            1,
            &["t/stream", "no space"],
        );
    }
}

#[test]
fn a_thousand_streams_merge_as_in_babeltrace_even_where_packets_are_read_in_pieces() {
    let producer = Producer {
        instance_bits: 64,
        ..STORED
    };
    let mut scratch = Scratch::new().with("t/metadata", producer.metadata());
    for instance in 0..1000 {
        // Each stream's share of the memory is 16 KiB.
        let count = if instance % 400 == 0 { 5000 } else { 2 };
        let packet = Packet {
            instance,
            end: 10_000,
            samples: (0..count).map(|n| (instance % 7 + n, n as u32)).collect(),
            ..Packet::default()
        };
        scratch = scratch.with(&format!("t/{instance}"), producer.encode(&packet));
    }
    let ours = text(&scratch.run_capped("print t"));
    assert_eq!(ours.lines().count(), 3 * 5000 + 997 * 2);
    assert!(ours == judged(scratch.path("t"), &[]));
}
