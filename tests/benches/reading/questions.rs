//! `stats`, `--require` and `--where` beside Babeltrace 2's dummy sink, on a trace of our emitter.
//! Then their memory where millions of tags and keys do not fit.

use std::fs;
use std::path::Path;
use std::process::Command;

use hwtrace_tests::script::Script;
use hwtrace_tests::{icarus, program};

use super::Cost;
use super::sample::Sample;

const EVENTS: u64 = 5_000_000;

const QUESTIONS: [&[&str]; 7] = [
    &["stats"],
    &["stats", "--by", "rd.target", "--slowest", "10"],
    &[
        "check",
        "--require",
        "p99(rd) < 1h",
        "--require",
        "count(frame.length == 0) < 1G",
    ],
    &["stats", "--where", "rd.addr < 0x400"],
    &["print", "--where", "frame.length == 0"],
    &["print", "--where", "rd.addr < 0x400 && rd.duration > 100ns"],
    &["print", "--around", "frame.length == 0 && frame.port == 0"],
];

pub fn measure() {
    let (sample, dir, hwtrace) = (
        simulate(),
        tempfile::tempdir().unwrap(),
        program::path("hwtrace"),
    );
    let ours = |words: &[&str], rounds| Cost::of(&hwtrace, words, dir.path(), rounds);
    let repeats = EVENTS / sample.events();
    sample.write(dir.path(), repeats);
    let peer = Cost::of("babeltrace2", &["-c", "sink.utils.dummy"], dir.path(), 2);
    let small = QUESTIONS.map(|words| ours(words, 5));
    sample.write(dir.path(), 10 * repeats);
    println!(
        "\n{} events of our emitter; the dummy sink takes {:.2} s.\n",
        repeats * sample.events(),
        peer.wall_s
    );
    println!(
        "| Command | Wall | Ratio, wall | Ratio, CPU | CPU at 10x | Memory at 10x |\n|---|---|---|---|---|---|"
    );
    for (words, small) in QUESTIONS.into_iter().zip(small) {
        let (large, command) = (ours(words, 1), words.join(" "));
        let (wall, cpu) = (peer.wall_s / small.wall_s, peer.cpu_s / small.cpu_s);
        println!(
            "| `{command}` | {:.3} s | {wall:.0} | {cpu:.0} | {:.2} s | {:.0} MiB |",
            small.wall_s, large.cpu_s, large.peak_mib
        );
    }

    println!(
        "\n| Tags that never end, and as many keys | Command | CPU | Memory |\n|---|---|---|---|"
    );
    for tags in [500_000, 5_000_000] {
        let dir = tempfile::tempdir().unwrap();
        crowd(tags).write(dir.path());
        let questions: [&[&str]; 2] = [
            &["stats", "--by", "job.key", "--slowest", "10"],
            &["check", "--require", "count(open(job) > 1s) >= 0"],
        ];
        for words in questions {
            let cost = Cost::of(&hwtrace, words, dir.path(), 1);
            println!(
                "| {tags} | `{}` | {:.2} s | {:.0} MiB |",
                words.join(" "),
                cost.cpu_s,
                cost.peak_mib
            );
        }
    }
}

/// What `system.v` makes the emitter of `system.toml` send, as a capture stores it.
fn simulate() -> Sample {
    let (dir, here) = (
        tempfile::tempdir().unwrap(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/reading"),
    );
    let run = |command: &mut Command| {
        let output = command.current_dir(&dir).output().unwrap();
        assert!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    };
    run(program::hwtrace()
        .args(["gen", "-o", "rtl"])
        .arg(here.join("system.toml")));
    icarus::run(dir.path(), here.join("system.v"));
    run(program::hwtrace().args(["capture", "--file", "link.bin", "--strict", "-o", "trace"]));
    let run = dir.path().join("trace/run-00000");
    let streams = ["stream_0", "stream_1"].map(|name| fs::read(run.join(name)).unwrap());
    Sample::new(&run.join("metadata"), streams.into(), u64::MAX)
}

/// For each tag a span that never ends, and a whole one with a key and a duration of its own.
fn crowd(tags: u32) -> Script {
    let events = [("job_begin", "u32 tag; u32 key;"), ("job_end", "u32 tag;")];
    let mut script =
        Script::new(1_000_000_000, &[&events]).with_env(r#"hwtrace_order_job = "in-order";"#);
    let (mut random, mut now) = (fastrand::Rng::with_seed(1), 0);
    for tag in 0..tags {
        let (end, whole) = (now + random.u64(..1000), [tags + tag, random.u32(..=tag)]);
        script.packet(
            0,
            now..=end,
            &[
                (now, "job_begin", &[tag, tag]),
                (now, "job_begin", &whole),
                (end, "job_end", &whole[..1]),
            ],
        );
        now = end;
    }
    script
}
