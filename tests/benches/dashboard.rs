//! What the dashboard costs a capture, beside `--no-tui`, and how soon `view` shows a large trace.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use hwtrace_tests::producer::{Integrity, Packet, Producer};
use hwtrace_tests::tmux::Tmux;

/// With no checksum a capture is at its fastest, and each of these events is plotted.
const PRODUCER: Producer = Producer {
    integrity: Integrity::None,
    ..Producer::STANDARD
};

const EVENTS_PER_PACKET: u64 = 450;
const PACKETS: u64 = 250_000;
const ROUNDS: usize = 5;

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    let megabytes = record(&dir.join("link.bin")) as f64 / 1e6;

    println!("| Capture of a file | Rate | Share of `--no-tui` | CPU |\n|---|---|---|---|");
    let cases = [
        ("`--no-tui`", "--no-tui", false),
        ("dashboard", "", false),
        ("dashboard, on a terminal that has stopped", "", true),
    ];
    let mut best = [(f64::INFINITY, 0.0); 3];
    for _ in 0..ROUNDS {
        for ((_, flag, is_stalled), best) in cases.iter().zip(&mut best) {
            let cost = capture(dir, flag, *is_stalled);
            *best = if cost < *best { cost } else { *best };
        }
    }
    for ((name, ..), (wall_s, cpu_s)) in cases.iter().zip(best) {
        let (rate, share) = (megabytes / wall_s, 100.0 * best[0].0 / wall_s);
        println!("| {name} | {rate:.0} MB/s | {share:.0}% | {cpu_s:.2} s |");
    }

    println!("\n| `view` on {megabytes:.0} MB | Time |\n|---|---|");
    view(dir);

    println!("\n| At 80x24 | Share of a core |\n|---|---|");
    for (name, arguments, key) in [
        ("a silent link, `--no-tui`", "--file - --no-tui <&3", "1"),
        ("a silent link, dashboard", "--file - <&3", "1"),
        ("the demo, `--no-tui`", "--demo --duration 1m --no-tui", "3"),
        ("the demo, dashboard", "--demo --duration 1m", "3"),
    ] {
        let script = format!(
            "rm -rf small pipe; mkfifo pipe; exec 3<>pipe; head -c 50000 link.bin >&3
            exec $0 capture -o small {arguments}"
        );
        let tmux = Tmux::run(dir, &script);
        sleep(Duration::from_secs(1));
        tmux.press(key);
        let (start, before) = (Instant::now(), cpu_s(&tmux));
        sleep(Duration::from_secs(5));
        let share = 100.0 * (cpu_s(&tmux) - before) / start.elapsed().as_secs_f64();
        println!("| {name} | {share:.1}% |");
    }
}

/// Writes a link's bytes, and tells how many.
fn record(path: &Path) -> u64 {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let metadata = PRODUCER.metadata().replace("1000000", "1000000000000");
    file.write_all(&PRODUCER.metadata_packet(metadata.as_bytes(), 0))
        .unwrap();
    // Each packet lasts 2^32 cycles, so that the events' own bytes can stay as they are.
    let mut packet = PRODUCER.encode(&Packet {
        samples: (0..EVENTS_PER_PACKET)
            .map(|at| (at << 23, at as u32))
            .collect(),
        ..Packet::default()
    });
    for seq in 0..PACKETS {
        packet[32..40].copy_from_slice(&(seq << 32).to_le_bytes());
        packet[40..48].copy_from_slice(&(((seq + 1) << 32) - 1).to_le_bytes());
        packet[48..52].copy_from_slice(&(seq as u32).to_le_bytes());
        file.write_all(&packet).unwrap();
    }
    let file = file.into_inner().unwrap();
    file.sync_all().unwrap();
    file.metadata().unwrap().len()
}

/// The seconds until the summary has every event, and those of CPU until the program ends.
fn capture(dir: &Path, flag: &str, is_stalled: bool) -> (f64, f64) {
    let (out, times) = (dir.join("out"), dir.join("times"));
    let _ = (fs::remove_dir_all(&out), fs::remove_file(&times));
    let time = "/usr/bin/time -o times -f '%U %S'";
    let tmux = Tmux::run(
        dir,
        &format!("read go; {time} $0 capture --file link.bin -o out {flag}; read end"),
    );
    tmux.stall(is_stalled);
    tmux.press("Enter");
    wait(|| out.exists());
    let (start, all) = (
        Instant::now(),
        format!("\"events\": {}", PACKETS * EVENTS_PER_PACKET),
    );
    wait(|| fs::read_to_string(out.join("capture.json")).is_ok_and(|text| text.contains(&all)));
    let wall_s = start.elapsed().as_secs_f64();
    tmux.stall(false);
    let read_times = || fs::read_to_string(&times).unwrap_or_default();
    wait(|| read_times().ends_with('\n'));
    let cpu_s = read_times()
        .split_whitespace()
        .map(|part| part.parse::<f64>().unwrap())
        .sum();
    (wall_s, cpu_s)
}

fn view(dir: &Path) {
    let tmux = Tmux::run(dir, "read go; exec $0 view out");
    let step = |name: &str, keys: &str, phrase: &str| {
        let start = Instant::now();
        tmux.press(keys);
        wait(|| tmux.screen().contains(phrase));
        println!("| {name} | {:.2} s |", start.elapsed().as_secs_f64());
    };
    step("the first screen", "Enter", "Overview");
    step(
        "a jump to the middle, and its events",
        "g 50% Enter 5",
        "value=",
    );
    step("reading all of it", "1", "Nothing was lost");
}

/// That of the pane's process, over all its threads.
fn cpu_s(tmux: &Tmux) -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = fs::read_to_string(format!("/proc/{}/stat", tmux.variable("pane_pid"))).unwrap();
    let user_and_system = stat.split(' ').skip(13).take(2);
    let ticks = user_and_system.map(|ticks| ticks.parse::<f64>().unwrap());
    ticks.sum::<f64>() / TICKS_PER_SECOND
}

#[track_caller]
fn wait(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !is_done() {
        assert!(Instant::now() < deadline, "gave up waiting");
        sleep(Duration::from_millis(5));
    }
}
