//! Compressed, encrypted and hashed packets, on a link and in a stored trace.

mod device;
mod model;

use std::fs;
use std::process::{Command, Output};

use hwtrace_tests::{babeltrace, program};

use self::device::{DEVICE, Device, KEY_128, KEY_256, mixtures};
use crate::scratch::{Scratch, assert_ends};

const CAPTURE: &str = "capture --file t/stream -o out --json";
const METADATA_SCHEMES: [[u8; 3]; 4] = [[1, 1, 1], [2, 0, 2], [0, 1, 0], [3, 1, 3]];

/// The trace `t`, whose one stream can serve as a recording too.
fn stored(device: Device, packets: &[Vec<u8>]) -> Scratch {
    Scratch::new()
        .with("key", format!("{}\n", device.key))
        .with("t/metadata", device.metadata())
        .with("t/stream", packets.concat())
}

fn babeltrace_values(scratch: &Scratch, dir: &str) -> Vec<i128> {
    let events = babeltrace::read(scratch.path(dir)).events;
    events.iter().map(|event| event.integer("value")).collect()
}

fn printed_values(output: &Output) -> Vec<i128> {
    let value = |line: &str| {
        let (_, rest) = line.split_once("value = ").expect(line);
        rest.trim_end_matches(" }").parse().expect(line)
    };
    let text = String::from_utf8_lossy(&output.stdout);
    text.lines().map(value).collect()
}

fn log(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.path("out/log.jsonl")).unwrap()
}

#[test]
fn every_mixture_is_captured_read_and_exported_plain() {
    let other = Device {
        key: KEY_256,
        has_array: true,
    };
    for device in [DEVICE, other] {
        let packets = (0..).zip(mixtures());
        let packets: Vec<_> = packets.map(|(seq, it)| device.packet(seq, it)).collect();
        let announcement = device.announcement(&METADATA_SCHEMES);
        let scratch = stored(device, &packets)
            .with("link", [announcement.clone(), packets.concat()].concat())
            .with("t/metadata", announcement);
        let sent: Vec<_> = (0..96).collect();

        let summary =
            program::summary(&scratch.run("capture --file link -o out --json --key-file key"));
        assert_eq!(summary["bytes_skipped"], 0);
        assert_eq!(babeltrace_values(&scratch, "out"), sent);
        let given = "capture --file t/stream --metadata t/metadata -o given --key-file key";
        assert_ends(&scratch.run(given), 0, &[]);
        assert_eq!(babeltrace_values(&scratch, "given"), sent);
        assert_ends(
            &scratch.run("capture --dump link -o dump --key-file key"),
            0,
            &[],
        );
        assert_eq!(babeltrace_values(&scratch, "dump"), sent);

        assert_eq!(printed_values(&scratch.run("print t --key-file key")), sent);
        let export = scratch.run("export t --key-file key --format ctf -o plain");
        assert_ends(&export, 0, &[]);
        assert_eq!(babeltrace_values(&scratch, "plain"), sent);
    }
}

#[test]
fn a_flipped_bit_of_content_costs_its_packet_under_every_scheme() {
    let [first, last] = [0, 2].map(|seq| DEVICE.packet(seq, [0; 3]));
    for (schemes, cause) in [
        ([0, 0, 1], "checksum is wrong"),
        ([0, 0, 2], "checksum is wrong"),
        ([2, 1, 3], "checksum is wrong"),
        ([0, 1, 0], "does not decrypt"),
        ([1, 0, 0], "does not decompress as bzip2"),
        ([2, 0, 0], "does not decompress as gzip"),
        ([3, 0, 0], "does not decompress as xz"),
    ] {
        let mut damaged = DEVICE.packet(1, schemes);
        let near_end = damaged.len() - 7;
        damaged[near_end] ^= 1;
        let scratch = stored(DEVICE, &[first.clone(), damaged, last.clone()]);
        let capture = scratch.run(&format!("{CAPTURE} --metadata t/metadata --key-file key"));
        let summary = program::summary(&capture);
        assert_eq!(summary["packets_corrupt"], 1, "{schemes:?}");
        assert_eq!(summary["packets_lost"], 1);
        assert!(log(&scratch).contains(cause), "{}", log(&scratch));
        assert_eq!(babeltrace_values(&scratch, "out"), [0, 1, 2, 6, 7, 8]);

        let place = format!("stream: byte {}", first.len());
        let print = scratch.run("print t --key-file key");
        assert_ends(&print, 1, &[&place, cause]);
        assert_eq!(printed_values(&print), [0, 1, 2]);
        assert_ends(&scratch.run("check t --key-file key"), 1, &[&place, cause]);
    }
}

#[test]
fn the_checksum_of_a_packet_too_large_to_hold_is_checked_too() {
    let mut packet = DEVICE.packet_of(0, [0, 0, 2], &vec![0; (5 << 20) + 3]);
    let check = stored(DEVICE, &[packet.clone()]).run("check t --json");
    assert_eq!(program::summary(&check)["events"], (5 << 18) + 1);
    packet[5 << 20] ^= 1;
    let check = stored(DEVICE, &[packet]).run("check t");
    assert_ends(&check, 1, &["checksum is wrong"]);
}

#[test]
fn a_missing_or_wrong_key_is_named_and_no_key_is_shown_or_stored() {
    let packets: Vec<_> = (0..9).map(|seq| DEVICE.packet(seq, [2, 1, 3])).collect();
    let scratch = stored(DEVICE, &packets)
        .with(
            "announced",
            [DEVICE.announcement(&[[0, 1, 3]]), packets.concat()].concat(),
        )
        .with(
            "mixed",
            [DEVICE.packet(0, [0; 3]), packets[1].clone()].concat(),
        )
        .with("wrong", KEY_256)
        .with("short", &KEY_128[1..])
        .with("binary", [0xa5; 16]);
    let given = format!("{CAPTURE} --metadata t/metadata");
    for command in [&given, "capture --file announced -o out", "check t"] {
        for (key_file, cause) in [
            ("", "no key"),
            (" --key-file wrong", "the key is wrong"),
            (" --key-file short", "31 hexadecimal digits"),
            (" --key-file binary", "only hexadecimal digits"),
            (" --key-file absent", "cannot read the key file absent"),
            (&format!(" --key-file {KEY_128}"), "not the key"),
        ] {
            let output = scratch.run(&format!("{command}{key_file}"));
            assert_ends(&output, 1, &[cause]);
            let shown = format!("{output:?}");
            assert!(!shown.contains(&KEY_128[4..12]) && !shown.contains(&KEY_256[4..12]));
        }
    }
    let mixed = scratch.run("capture --file mixed --metadata t/metadata -o part");
    assert_ends(&mixed, 0, &["packets are being skipped", "no key"]);

    assert_ends(&scratch.run(&format!("{given} --key-file key")), 0, &[]);
    let search = Command::new("grep")
        .args(["-rP", "-e", &format!(r"{KEY_128}|\x0c\x0d\x0e\x0f")])
        .arg(scratch.path("out"))
        .status();
    assert_eq!(search.unwrap().code(), Some(1));
}

#[test]
fn a_key_is_read_as_people_save_it() {
    let scratch = stored(DEVICE, &[DEVICE.packet(0, [0, 1, 0])]);
    let joined = |prefix: &str, separator| {
        let bytes = (0..16).map(|byte| format!("{prefix}{byte:02X}"));
        bytes.collect::<Vec<_>>().join(separator)
    };
    let spellings = [
        format!("\u{feff}{KEY_128}\r\n"),
        format!(" 0x{KEY_128}"),
        joined("", " "),
        joined("", ":"),
        joined("0x", ",\n"),
    ];
    for text in spellings {
        fs::write(scratch.path("key"), text).unwrap();
        let print = scratch.run("print t --key-file key");
        assert_eq!(printed_values(&print), [0, 1, 2]);
    }
}

#[test]
fn a_packet_that_grows_past_the_limit_is_refused_in_bounded_memory() {
    for compression in 1..=3 {
        // Files joined end to end are one file, here of 4 GiB.
        let mut bomb = DEVICE.packet_of(1, [compression, 0, 0], &vec![0; 4 << 20]);
        let file = bomb.split_off(23);
        bomb.extend(file[..file.len() - 2].repeat(1024));
        let bits = (8 * bomb.len() as u32).to_le_bytes();
        bomb[4..12].copy_from_slice([bits; 2].as_flattened());
        let [first, last] = [0, 2].map(|seq| DEVICE.packet(seq, [compression, 0, 0]));
        let scratch = stored(DEVICE, &[first, bomb, last]);

        let capture = scratch.run_capped(&format!("{CAPTURE} --metadata t/metadata"));
        assert_eq!(program::summary(&capture)["packets_corrupt"], 1);
        assert!(log(&scratch).contains("16777216 bytes"));
        assert_eq!(babeltrace_values(&scratch, "out"), [0, 1, 2, 6, 7, 8]);
        let check = scratch.run_capped("check t");
        assert_ends(&check, 1, &["once decompressed it passes the limit"]);
    }
}

#[test]
fn false_headers_that_ask_for_a_digest_take_linear_time() {
    // Each claims 4 MiB that end at another's magic number. To hash them all would take minutes.
    let bits = (8_u32 << 22).to_le_bytes();
    let mut data = DEVICE.packet(0, [0, 0, 1]);
    data.resize(32, 0);
    data[4..12].copy_from_slice([bits; 2].as_flattened());
    let mut metadata = DEVICE.announcement(&[[0, 0, 1]]);
    metadata.truncate(64);
    metadata[24..32].copy_from_slice([bits; 2].as_flattened());
    let noise = [data.repeat(1 << 18), metadata.repeat(1 << 17)].concat();
    let scratch = stored(DEVICE, &[noise, DEVICE.packet(0, [0, 0, 1])]);
    let capture = scratch.run_capped(&format!("{CAPTURE} --metadata t/metadata"));
    assert_eq!(program::summary(&capture)["events"], 3);
}

#[test]
fn an_unknown_scheme_is_named() {
    for (at, kind) in [(20, "compression"), (21, "encryption"), (22, "checksum")] {
        let mut packet = DEVICE.packet(0, [0; 3]);
        packet[at] = 9;
        let scratch = stored(DEVICE, &[packet]);
        let cause = format!("its {kind} scheme, 9, is unknown");
        for command in [&format!("{CAPTURE} --metadata t/metadata"), "check t"] {
            assert_ends(&scratch.run(command), 1, &[&cause]);
        }
    }
}
