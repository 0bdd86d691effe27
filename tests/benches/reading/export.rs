//! Each format of `export`, beside Babeltrace 2 writing the same events to a file as text.

use std::fs;
use std::path::Path;

use hwtrace_tests::program;

use crate::Cost;
use crate::sample::Sample;

/// With `--event`, CTF is written anew and not copied.
const FORMATS: [&str; 7] = [
    "perfetto",
    "vcd",
    "jsonl",
    "csv",
    "parquet",
    "ctf2",
    "ctf --event *",
];

pub fn print_heading() {
    println!(
        "\n| Trace | Format | M events/s | By CPU | Times Babeltrace | Bytes per event | Memory |"
    );
    println!("|---|---|---|---|---|---|---|");
}

/// A second of the demo, which has every kind of source.
pub fn demo() -> Sample {
    let dir = tempfile::tempdir().unwrap();
    let mut capture = program::capture(dir.path());
    program::summary(&capture.args(["--demo", "--duration=1s"]).output().unwrap());
    let mut sample = crate::stored(dir.path());
    // Repeating a packet changes its times, and not its CRC.
    (sample.metadata.env).retain(|(key, _)| key != "hwtrace_packet_trailer");
    sample
}

pub fn measure(name: &str, sample: &Sample, events: u64) {
    let [trace, scratch] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let repeats = events.div_ceil(sample.events());
    sample.write(trace.path(), repeats);
    let events = (repeats * sample.events()) as f64;
    let text = format!("--output={}", scratch.path().join("text").display());
    let peer = Cost::of("babeltrace2", &[&text], trace.path(), 1);
    for format in FORMATS {
        let round = |_| {
            let dir = tempfile::tempdir().unwrap();
            let out = dir.path().join("out");
            let words = ["export", "-o", out.to_str().unwrap(), "--format"];
            let words: Vec<_> = words.into_iter().chain(format.split(' ')).collect();
            let cost = Cost::of(program::path("hwtrace"), &words, trace.path(), 1);
            (cost, size(&out))
        };
        let rounds = (0..2).map(round);
        let (cost, bytes) = (rounds.min_by(|a, b| a.0.wall_s.total_cmp(&b.0.wall_s))).unwrap();
        println!(
            "| {name} | `{format}` | {:.1} | {:.1} | {:.0} | {:.1} | {:.0} MiB |",
            events / cost.wall_s / 1e6,
            events / cost.cpu_s / 1e6,
            peer.cpu_s / cost.cpu_s,
            bytes as f64 / events,
            cost.peak_mib,
        );
    }
}

fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| size(&entry.unwrap().path())).sum(),
        Err(_) => fs::metadata(path).unwrap().len(),
    }
}
