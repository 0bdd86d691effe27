//! `check` and `print` beside Babeltrace 2 on the same files, and alone at ten times the size.
//! Then the questions that need the analysis, and `export`.
//!
//! Babeltrace is left out where it would take minutes: its time grows with the number of streams.
//! Arguments choose the traces whose names contain them, or `headers`, `questions` or `export`.

mod export;
mod headers;
mod questions;
mod sample;

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use hwtrace_ctf::{Stream, Trace};
use hwtrace_tests::{barectf, program};
use sample::Sample;

fn main() {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let case = |name: &str, sample: &dyn Fn() -> Sample, events| {
        if words.is_empty() || words.iter().any(|word| name.contains(word)) {
            measure(name, &sample(), events);
        }
    };
    println!(
        "| Trace | Command | Wall | CPU | Babeltrace's CPU | Ratio, wall | Ratio, CPU | CPU at 10x | Memory at 10x |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");

    let driver = Path::new(env!("CARGO_MANIFEST_DIR")).join("barectf/speed.c");
    let recording = barectf::record(&driver.with_extension("yaml"), &driver);
    let barectf = |packets| {
        Sample::new(
            &recording.metadata,
            vec![fs::read(&recording.link).unwrap()],
            packets,
        )
    };
    case("barectf", &|| barectf(u64::MAX), 5_000_000);
    let many_streams = || {
        let mut sample = barectf(6);
        sample.streams = vec![sample.streams[0].clone(); 1000];
        sample
    };
    case("1,000 streams", &many_streams, 1_000_000);
    case(
        "10,000 event types",
        &|| barectf(6_000).with_classes(10_000),
        1_000_000,
    );

    if let Some(corpus) = std::env::var_os("HWTRACE_CTF_CORPUS") {
        let valid = Path::new(&corpus).join("ctf1/succeed");
        case(
            "LTTng kernel",
            &|| stored(&valid.join("lttng-tracefile-rotation")),
            1_000_000,
        );
        case(
            "LTTng user space",
            &|| stored(&valid.join("trace-with-index")),
            1_000_000,
        );
    } else {
        println!("skipped LTTng's traces: HWTRACE_CTF_CORPUS is not set");
    }

    if words.is_empty() || words.iter().any(|word| word == "headers") {
        headers::measure();
    }
    if words.is_empty() || words.iter().any(|word| word == "questions") {
        questions::measure();
    }
    if words.is_empty() || words.iter().any(|word| word == "export") {
        export::print_heading();
        export::measure("barectf", &barectf(u64::MAX), 5_000_000);
        export::measure("demo", &export::demo(), 5_000_000);
        export::measure(
            "10,000 event types",
            &barectf(12_000).with_classes(10_000),
            2_000_000,
        );
    }
}

/// The files of a rotated stream are joined into one.
fn stored(dir: &Path) -> Sample {
    let trace = Trace::open(dir).unwrap();
    let join = |stream: &Stream| {
        stream
            .paths()
            .flat_map(|path| fs::read(path).unwrap())
            .collect()
    };
    let metadata = trace.streams()[0].path().with_file_name("metadata");
    Sample::new(
        &metadata,
        trace.streams().iter().map(join).collect(),
        u64::MAX,
    )
}

fn measure(name: &str, sample: &Sample, events: u64) {
    let (dir, hwtrace) = (tempfile::tempdir().unwrap(), program::path("hwtrace"));
    let ours = |words: &[&str], rounds| Cost::of(&hwtrace, words, dir.path(), rounds);
    let write = |repeats| {
        sample.write(dir.path(), repeats);
        let checked = program::hwtrace()
            .args(["check", "--json"])
            .arg(dir.path())
            .output();
        assert_eq!(
            program::summary(&checked.unwrap())["events"],
            repeats * sample.events()
        );
    };
    let repeats = (events as f64 / sample.events() as f64).round() as u64;
    write(repeats);
    let peer = |options: &[&str]| {
        (sample.streams.len() < 100).then(|| Cost::of("babeltrace2", options, dir.path(), 1))
    };
    let dummy = peer(&["-c", "sink.utils.dummy"]);
    let rows = [
        ("check", ours(&["check"], 10), dummy),
        ("print", ours(&["print"], 3), peer(&[])),
        ("stats", ours(&["stats"], 3), dummy),
    ];
    write(10 * repeats);
    for (command, small, peer) in rows {
        let large = ours(&[command], 1);
        let beside = peer.map_or("| |".into(), |peer| {
            let (wall, cpu) = (peer.wall_s / small.wall_s, peer.cpu_s / small.cpu_s);
            format!("{:.2} s | {wall:.0} | {cpu:.0}", peer.cpu_s)
        });
        println!(
            "| {name} | `{command}` | {:.3} s | {:.3} s | {beside} | {:.2} s | {:.0} MiB |",
            small.wall_s, small.cpu_s, large.cpu_s, large.peak_mib,
        );
    }
    let trace = Trace::open(dir.path()).unwrap();
    let middle = trace.begin().unwrap().midpoint(trace.end().unwrap());
    let middle = format!("{}.{:09}", middle / 1_000_000_000, middle % 1_000_000_000);
    let seek = ours(&["print", "--begin", &middle, "--end", &middle], 3);
    println!(
        "| {name} | a seek | | | | | | {:.2} s | {:.0} MiB |",
        seek.cpu_s, seek.peak_mib
    );
}

#[derive(Clone, Copy)]
struct Cost {
    /// The least of all rounds.
    wall_s: f64,
    /// Their mean, since it is counted in hundredths.
    cpu_s: f64,
    peak_mib: f64,
}

impl Cost {
    fn of(program: impl AsRef<OsStr>, words: &[&str], dir: &Path, rounds: u32) -> Self {
        let mut command = Command::new("/usr/bin/time");
        command
            .args(["-f", "%U %S %M"])
            .arg(program)
            .args(words)
            .arg(dir)
            .stdout(Stdio::null());
        let mut cost = Self {
            wall_s: f64::INFINITY,
            cpu_s: 0.0,
            peak_mib: 0.0,
        };
        for _ in 0..rounds {
            let start = Instant::now();
            let output = command.output().expect("GNU time is installed");
            cost.wall_s = cost.wall_s.min(start.elapsed().as_secs_f64());
            let report = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{command:?}: {report}");
            let figures = report.lines().last().unwrap().split(' ');
            let figures: Vec<f64> = figures.map(|figure| figure.parse().unwrap()).collect();
            cost.cpu_s += (figures[0] + figures[1]) / f64::from(rounds);
            cost.peak_mib = cost.peak_mib.max(figures[2] / 1024.0);
        }
        cost
    }
}
