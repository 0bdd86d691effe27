//! `capture --file`, with CRCs checked and events counted, beside `dd` copying the same bytes.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use hwtrace_tests::producer::{Packet, Producer};
use hwtrace_tests::program;

const ROUNDS: usize = 5;
const SMALL_BYTES: usize = 100_000_000;

fn main() {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let link = dir.path().join("link.bin");
    println!("| Content | Input | MB/s | M events/s | Time, against `dd` | Peak memory |");
    println!("|---|---|---|---|---|---|");
    for packet_bytes in [4096, 256] {
        for input_bytes in [SMALL_BYTES, 10 * SMALL_BYTES] {
            let events = write_recording(&link, packet_bytes, input_bytes);
            measure(dir.path(), &format!("packets of {packet_bytes} B"), events);
        }
    }
    let events = write_recording(&link, 4096, SMALL_BYTES);
    let mut sixteen = vec!["capture", "-o", "out/trace", "--json"];
    sixteen.extend([["--file", "link.bin"]; 16].concat());
    let hwtrace = program::path("hwtrace");
    let run = timed(
        dir.path(),
        64,
        &[&[hwtrace.to_str().unwrap()], &sixteen[..]].concat(),
    );
    assert_eq!(program::summary(&run.output)["events"], 16 * events);
    println!(
        "| sixteen devices | 1600 MB | {:.0} | | | {:.1} MiB |",
        1600.0 / run.seconds,
        run.peak_kib as f64 / 1024.0
    );
    for input_bytes in [SMALL_BYTES / 10, SMALL_BYTES] {
        let events = write_false_headers(&link, input_bytes);
        measure(dir.path(), "false headers", events);
    }
    for (content, magic_every) in [("noise", usize::MAX), ("noise full of magic numbers", 16)] {
        for input_bytes in [SMALL_BYTES / 10, SMALL_BYTES] {
            let events = write_noise(&link, input_bytes, magic_every);
            measure(dir.path(), content, events);
        }
    }
    for resets in [1000, 10_000] {
        let events = write_resets(&link, resets);
        measure(dir.path(), &format!("{resets} resets"), events);
    }
}

fn measure(dir: &Path, content: &str, events: usize) {
    let input_bytes = fs::metadata(dir.join("link.bin")).unwrap().len();
    let hwtrace = program::path("hwtrace");
    let capture = [
        hwtrace.to_str().unwrap(),
        "capture",
        "--file",
        "link.bin",
        "-o",
        "out/trace",
        "--json",
    ];
    let copy = ["dd", "bs=1M", "if=link.bin", "of=out/copy"];
    let (mut seconds, mut copy_seconds, mut peak_kib) = (f64::MAX, f64::MAX, 0);
    for _ in 0..ROUNDS {
        let run = timed(dir, 16, &capture);
        assert_eq!(program::summary(&run.output)["events"], events);
        (seconds, peak_kib) = (seconds.min(run.seconds), peak_kib.max(run.peak_kib));
        copy_seconds = copy_seconds.min(timed(dir, 16, &copy).seconds);
    }
    println!(
        "| {content} | {} MB | {:.0} | {:.0} | {:.2} | {:.1} MiB |",
        input_bytes / 1_000_000,
        input_bytes as f64 / seconds / 1e6,
        events as f64 / seconds / 1e6,
        seconds / copy_seconds,
        peak_kib as f64 / 1024.0,
    );
}

/// Writes three interleaved streams of three kinds of event, of 6, 9 and 17 bytes in a random order,
/// and gives the number of events.
fn write_recording(path: &Path, packet_bytes: usize, input_bytes: usize) -> usize {
    let (producer, mut random) = (Producer::STANDARD, fastrand::Rng::with_seed(1));
    let mut metadata = producer.metadata();
    for stream in 0..3 {
        for (id, fields) in [(2, "u8 a;"), (3, "u32 a; u32 b; u32 c;")] {
            metadata += &format!(
                "event {{ name = e{id}; id = {id}; stream_id = {stream}; fields := struct {{ {fields} }}; }};\n"
            );
        }
    }
    let mut file = BufWriter::new(File::create(path).unwrap());
    file.write_all(&producer.metadata_packet(metadata.as_bytes(), 0))
        .unwrap();
    let (room, mut count) = (packet_bytes - producer.encode(&Packet::default()).len(), 0);
    for index in 0..(input_bytes / packet_bytes) as u64 {
        let (packet, mut events) = (Packet::nth(index % 3, index / 3), Vec::new());
        for time in packet.begin as u32.. {
            let (id, length) = random.choice([(0, 4), (2, 1), (3, 12)]).unwrap();
            if events.len() + 5 + length > room {
                break;
            }
            events.extend(
                [id].into_iter()
                    .chain(time.to_le_bytes())
                    .chain((0..length).map(|_| random.u8(..))),
            );
            count += 1;
        }
        file.write_all(&producer.wrap(&packet, events)).unwrap();
    }
    // Writing it back must not overlap with what is measured.
    file.into_inner().unwrap().sync_all().unwrap();
    count
}

/// Writes one good packet, then nothing but envelopes that each claim the next 8 MiB.
fn write_false_headers(path: &Path, input_bytes: usize) -> usize {
    let (producer, good) = (Producer::STANDARD, Packet::nth(0, 0));
    let mut header = producer.encode(&Packet {
        blob: Some(vec![0; 8 << 20]),
        ..Packet::default()
    });
    header.truncate(producer.encode(&Packet::default()).len());
    let parts = [
        producer.announcement(),
        producer.encode(&good),
        header.repeat(input_bytes / header.len()),
    ];
    fs::write(path, parts.concat()).unwrap();
    good.samples.len()
}

/// Writes one good packet, then random bytes with a magic number each `magic_every`.
fn write_noise(path: &Path, input_bytes: usize, magic_every: usize) -> usize {
    let (producer, good) = (Producer::STANDARD, Packet::nth(0, 0));
    let (packet, mut noise) = (producer.encode(&good), vec![0; input_bytes]);
    fastrand::Rng::with_seed(1).fill(&mut noise);
    for stretch in noise.chunks_exact_mut(magic_every) {
        stretch[..4].copy_from_slice(&packet[..4]);
    }
    fs::write(path, [producer.announcement(), packet, noise].concat()).unwrap();
    good.samples.len()
}

/// Writes a device's first twenty packets again and again.
fn write_resets(path: &Path, resets: usize) -> usize {
    let producer = Producer::STANDARD;
    let packets: Vec<_> = (0..20).map(|seq| Packet::nth(0, seq)).collect();
    let run = [producer.announcement(), producer.send(&packets)].concat();
    fs::write(path, run.repeat(resets + 1)).unwrap();
    (resets + 1) * packets.len() * packets[0].samples.len()
}

struct Run {
    seconds: f64,
    peak_kib: u64,
    output: std::process::Output,
}

/// Runs a command that writes under `dir/out`, with so many descriptors, and removes what it wrote.
fn timed(dir: &Path, descriptors: u32, command: &[&str]) -> Run {
    fs::create_dir(dir.join("out")).unwrap();
    let mut time = Command::new("/usr/bin/time");
    time.current_dir(dir)
        .args(["-f", "%M", "-o", "out/peak"])
        .args(["prlimit", &format!("--nofile={descriptors}")])
        .args(command);
    let started = Instant::now();
    let output = time.output().expect("GNU time is installed");
    let seconds = started.elapsed().as_secs_f64();
    let peak_kib = fs::read_to_string(dir.join("out/peak"))
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    fs::remove_dir_all(dir.join("out")).unwrap();
    Run {
        seconds,
        peak_kib,
        output,
    }
}
