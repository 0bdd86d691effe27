//! The C platform on the host, under sanitizers, in the scenarios of `firmware/driver.c`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use hwtrace_tests::babeltrace::{self, Reading};
use hwtrace_tests::program;
use serde_json::Value;

use crate::{assert_link_was_clean, platform_dir, run};

static DRIVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("firmware");
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("platform");
    fs::create_dir_all(&dir).unwrap();
    let command = |program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(&dir);
        command
    };
    run(command("barectf".as_ref())
        .args(["generate", "-I"])
        .args([platform_dir(), sources.join("config.yaml")]));
    let embedded = run(command(&platform_dir().join("embed-metadata")).arg("metadata"));
    fs::write(dir.join("metadata.c"), embedded.stdout).unwrap();
    // barectf's bit fields shift a negative number.
    let options = "-std=c99 -pedantic -fsanitize=address,undefined -fno-sanitize=shift-base \
                   -fno-sanitize-recover=all -o driver barectf.c metadata.c -I. -I";
    run(command("cc".as_ref())
        .args(options.split(' '))
        .args([platform_dir(), platform_dir().join("hwtrace.c")])
        .arg(sources.join("driver.c")));
    dir.join("driver")
});

struct Sent {
    link: Vec<u8>,
    /// How many events each stream was offered.
    offered: Vec<u64>,
}

fn send(scenario: &str) -> Sent {
    // The driver allocates nothing, and the check for leaks does not work in every container.
    let output = run(Command::new(&*DRIVER)
        .arg(scenario)
        .env("ASAN_OPTIONS", "detect_leaks=0"));
    let counts = String::from_utf8(output.stderr).unwrap();
    Sent {
        link: output.stdout,
        offered: counts
            .split(' ')
            .map(|count| count.parse().unwrap())
            .collect(),
    }
}

fn capture(link: &[u8]) -> (Value, Reading) {
    let dir = tempfile::tempdir().unwrap();
    let (recording, out) = (dir.path().join("link"), dir.path().join("out"));
    fs::write(&recording, link).unwrap();
    let summary = program::capture_file(&recording, &out, &[]);
    (summary, babeltrace::read(out))
}

/// Checks that each event has its own time and values, and that the rest were counted.
#[track_caller]
fn assert_accounted_for(reading: &Reading, offered: &[u64]) {
    for (id, name) in ["app", "bus"].into_iter().enumerate() {
        let events = reading.events.iter().filter(|event| event.name == name);
        for event in events.clone() {
            assert_eq!(event.integer("cycles"), event.cycle.into());
            assert_eq!(event.integer("flags"), 5);
            assert!(name == "app" || event.integer("core") == 7);
        }
        let numbers = events.clone().map(|event| event.integer("number"));
        assert!(numbers.is_sorted_by(|a, b| a < b));
        let gaps = reading
            .discarded
            .iter()
            .filter(|gap| gap.stream_id == id as u64);
        let discarded: u64 = gaps.map(|gap| gap.count.unwrap()).sum();
        assert_eq!(events.count() as u64 + discarded, offered[id], "{name}");
    }
}

/// The link's packets: `None` for metadata, and else the stream's id and the packet.
fn split(mut link: &[u8]) -> Vec<Option<(u32, &[u8])>> {
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap());
    let mut packets = Vec::new();
    while !link.is_empty() {
        let is_data = word(link, 0) == hwtrace_ctf::PACKET_MAGIC;
        let bits = word(link, if is_data { 24 } else { 28 });
        let packet = link.split_off(..bits as usize / 8).unwrap();
        packets.push(is_data.then(|| (word(packet, 20), packet)));
    }
    packets
}

#[test]
fn every_event_is_stored_or_counted_whatever_the_link_and_the_handlers_do() {
    let sent = send("rough");
    let (summary, reading) = capture(&sent.link);
    assert_link_was_clean(&summary);
    assert_accounted_for(&reading, &sent.offered);
    assert!(reading.events.len() > 2000 && reading.events_discarded() > 2000);
    assert!(reading.events.last().unwrap().cycle > 50 << 32);
}

#[test]
fn timeouts_send_events_discards_and_signs_of_life_without_padding() {
    let link = send("quiet").link;
    let packets = split(&link);
    let end_and_size =
        |(_, p): &(u32, &[u8])| (u64::from_le_bytes(*p[40..].first_chunk().unwrap()), p.len());
    let app = packets.iter().flatten().filter(|(id, _)| *id == 0);
    // An empty packet has 56 bytes and the CRC. The event has 23.
    assert_eq!(
        app.map(end_and_size).collect::<Vec<_>>(),
        [(0, 60), (110, 83), (500, 60), (1500, 60), (2500, 60)]
    );
    assert!(packets[0].is_none());
    assert_eq!(packets.iter().filter(|packet| packet.is_none()).count(), 2);
}

#[test]
fn host_that_misses_the_first_metadata_still_stores_everything() {
    let sent = send("quiet");
    let (summary, reading) = capture(&sent.link[100..]);
    assert_accounted_for(&reading, &sent.offered);
    assert_eq!(
        (&summary["events"], &summary["events_discarded"]),
        (&1.into(), &1.into())
    );
}

#[test]
fn flipped_bit_in_an_event_is_caught_by_the_trailer() {
    let mut link = send("quiet").link;
    let packets = split(&link);
    let (_, packet) = packets
        .iter()
        .flatten()
        .max_by_key(|(_, p)| p.len())
        .unwrap();
    let at = link.element_offset(&packet[62]).unwrap();
    link[at] ^= 1;
    let (summary, reading) = capture(&link);
    assert_eq!(
        (&summary["packets_corrupt"], &summary["packets_lost"]),
        (&1.into(), &1.into())
    );
    assert_eq!(reading.events, []);
}

#[test]
fn packet_that_a_fault_cuts_short_is_sent_again() {
    let sent = send("fault_while_sending");
    let (summary, reading) = capture(&sent.link);
    assert_accounted_for(&reading, &sent.offered);
    assert_eq!(reading.events.len(), 8);
    assert_eq!(
        (&summary["bytes_skipped"], &summary["packets_lost"]),
        (&40.into(), &0.into())
    );
}

#[test]
fn event_that_a_fault_interrupts_is_stored_or_counted_but_not_both() {
    for (scenario, stored) in [
        ("fault_after_event", 0),
        ("fault_after_discard", 0),
        ("fault_after_full_packet", 1),
    ] {
        let (summary, reading) = capture(&send(scenario).link);
        assert_link_was_clean(&summary);
        let account = (reading.events.len() as u64, reading.events_discarded());
        assert_eq!(account, (stored, 1 - stored), "{scenario}");
    }
}

#[test]
fn poll_and_finish_return_although_an_interrupt_outruns_the_link() {
    let sent = send("finish_in_a_flood");
    let (summary, reading) = capture(&sent.link);
    assert_link_was_clean(&summary);
    assert_accounted_for(&reading, &sent.offered);
    assert!(reading.events.iter().any(|event| event.name == "bus"));
}

#[test]
fn event_that_only_its_padding_makes_too_large_is_discarded() {
    let sent = send("padded");
    let (summary, reading) = capture(&sent.link);
    assert_link_was_clean(&summary);
    assert_eq!(
        reading.events.len() as u64 + reading.events_discarded(),
        sent.offered[0]
    );
    // 64 bytes come before the payload, 12 before its data, and the CRC after: 120 fill the packet.
    let padded = reading.events.iter().filter(|event| event.name == "padded");
    let lengths: Vec<_> = padded.map(|event| event.integer("_data_len")).collect();
    assert!(lengths.iter().all(|&length| length <= 120), "{lengths:?}");
    // barectf itself discards what would not fit with the padding at the end of the last event.
    let always_fitting = lengths.iter().filter(|&&length| length <= 120 - 7);
    assert_eq!(always_fitting.count(), 8 * (100..=120 - 7).count());
}

#[test]
fn stream_without_the_platforms_layout_is_refused_and_harms_no_other() {
    let (summary, reading) = capture(&send("foreign_layout").link);
    assert_link_was_clean(&summary);
    let names: Vec<_> = reading.events.iter().map(|event| &event.name).collect();
    assert_eq!(names, ["idle"]);
}

#[test]
fn metadata_that_declares_no_trailer_is_not_embedded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "/* CTF 1.8 */\n").unwrap();
    let mut embed = Command::new(platform_dir().join("embed-metadata"));
    let output = embed.arg(file.path()).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("include hwtrace-trace.yaml"));
}
