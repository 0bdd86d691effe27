//! The public traces in `HWTRACE_CTF_CORPUS`, against the text that Babeltrace 2.1 prints for them.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Output;

use flate2::read::GzDecoder;
use hwtrace_tests::program;

use super::{counts, json, judged, printed, text, warned, warnings};
use crate::scratch::{Scratch, assert_ends};

fn corpus() -> Option<PathBuf> {
    let corpus = std::env::var_os("HWTRACE_CTF_CORPUS").map(PathBuf::from);
    if corpus.is_none() {
        eprintln!("skipped: HWTRACE_CTF_CORPUS is not set");
    }
    corpus
}

/// The paths, from the corpus, of the traces in these folders.
fn cases(corpus: &Path, groups: &[&str]) -> Vec<String> {
    let names = |group: &&str| {
        let entries = fs::read_dir(corpus.join(group)).unwrap();
        let name = |entry: fs::DirEntry| format!("{group}/{}", entry.file_name().display());
        entries.map(Result::unwrap).map(name).collect::<Vec<_>>()
    };
    groups.iter().flat_map(names).collect()
}

fn run(words: &[&str], dir: &Path) -> Output {
    program::hwtrace().args(words).arg(dir).output().unwrap()
}

#[test]
fn every_valid_trace_prints_its_expected_text_and_counts_as_many_events() {
    let Some(corpus) = corpus() else { return };
    let groups = [
        "ctf1/succeed",
        "ctf1/packet-seq-num",
        "ctf2/succeed",
        "barectf",
    ];
    let (cases, mut wrong) = (cases(&corpus, &groups), Vec::new());
    assert!(cases.len() > 110);
    for case in cases {
        let (dir, mut expected) = (corpus.join(&case), Vec::new());
        let file = File::open(corpus.join(format!("expected/{case}.txt.gz"))).unwrap();
        GzDecoder::new(file).read_to_end(&mut expected).unwrap();
        let output = run(&["print", "--clock-seconds", "--no-delta"], &dir);
        let expected_text = String::from_utf8_lossy(&expected);
        if !output.status.success() || output.stdout != expected {
            let ours = text(&output);
            let first = ours
                .lines()
                .zip(expected_text.lines())
                .find(|(a, b)| a != b);
            wrong.push(format!("{case}: {first:#?} {}", warnings(&output)));
            continue;
        }
        let [checked, stats] = ["check", "stats"].map(|command| {
            let output = run(&[command, "--json"], &dir);
            assert_ends(&output, 0, &[]);
            json(&output)
        });
        assert_eq!(checked["events"], expected_text.lines().count(), "{case}");
        assert_eq!(checked["streams"], stats["streams"], "{case}");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_bad_trace_is_refused_by_each_command_and_its_file_named() {
    let Some(corpus) = corpus() else { return };
    let cases = cases(&corpus, &["ctf1/fail", "ctf2/fail"]);
    assert!(cases.len() >= 15);
    for case in cases {
        for command in ["print", "check", "stats"] {
            let output = run(&[command], &corpus.join(&case));
            assert_ends(&output, 1, &["error: ", &format!("{case}/")]);
        }
    }
}

#[test]
fn the_known_losses_are_counted_and_warned_of() {
    let Some(corpus) = corpus() else { return };
    for (case, discarded, gaps) in [
        ("ctf1/packet-seq-num/2-lost-before-last", 0, &[2][..]),
        ("ctf1/packet-seq-num/2-streams-lost-in-1", 0, &[2]),
        ("ctf1/packet-seq-num/2-streams-lost-in-2", 0, &[2, 3, 1]),
        ("ctf1/packet-seq-num/7-lost-between-2-with-index", 0, &[7]),
        ("ctf1/packet-seq-num/no-lost", 0, &[]),
        ("ctf1/packet-seq-num/no-lost-not-starting-at-0", 0, &[]),
        ("ctf1/succeed/ev-disc-no-ts-begin-end", 17, &[]),
        ("ctf2/succeed/ev-disc-no-ts-begin-end", 17, &[]),
        ("ctf1/succeed/multi-domains", 728, &[]),
        ("ctf2/succeed/multi-domains", 728, &[]),
    ] {
        let (dir, lost) = (corpus.join(case), gaps.iter().sum::<u64>());
        let [_, ours @ ..] = counts(&json(&run(&["check", "--json"], &dir)));
        assert_eq!(ours.map(|n| n.unwrap_or(0)), [discarded, lost], "{case}");
        let output = run(&["print"], &dir);
        let sums = [" discarded ", " lost "].map(|word| warned(&output, word));
        assert_eq!(sums, [discarded, lost], "{case}");
        assert_eq!(warnings(&output).matches(" lost ").count(), gaps.len());
    }
}

#[test]
fn each_way_to_show_and_to_bound_time_prints_what_babeltrace_prints() {
    let Some(corpus) = corpus() else { return };
    for case in ["trace-with-index", "session-rotation", "wk-heartbeat-u"] {
        let dir = corpus.join("ctf1/succeed").join(case);
        let all = judged(&dir, &["--clock-seconds"]);
        let times: Vec<_> = all.lines().map(|line| &line[1..21]).collect();
        let (begin, end) = (times[times.len() / 3], times[times.len() / 2]);
        for options in [
            &[][..],
            &["--clock-cycles"],
            &["--clock-gmt"],
            &["--begin", begin],
            &["--begin", begin, "--end", end],
        ] {
            let ours = text(&run(&[&["print"], options].concat(), &dir));
            assert!(ours == judged(&dir, options), "{case} {options:?}");
        }
    }
}

#[test]
fn a_field_that_is_mapped_to_the_clock_is_hidden_and_does_not_time_its_event() {
    let metadata = "/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
        clock { name = c; freq = 1000000000; };
        typealias integer { size = 8; } := u8;
        typealias integer { size = 64; map = clock.c.value; } := time;
        stream { event.header := struct { u8 id; time timestamp; }; };
        event { name = done; id = 0; fields := struct { time started; u8 a; u8 b; }; };
        event { name = due; id = 1; fields := struct { time deadline; }; };";
    let [t100, t40, t200, t250] = [100, 40, 200, 250].map(u64::to_le_bytes);
    let events = [&[0][..], &t100, &t40, &[7, 8, 1], &t200, &t250].concat();
    let scratch = Scratch::new()
        .with("t/metadata", metadata)
        .with("t/stream", events);
    let ours = printed(&scratch, "print t --clock-cycles");
    assert_eq!(ours.lines().count(), 2);
    assert_eq!(ours, judged(scratch.path("t"), &["--clock-cycles"]));
}

#[test]
fn zephyrs_own_recordings_keep_their_events_and_their_length() {
    let Some(recordings) = corpus().map(|it| it.with_file_name("zephyr-recordings")) else {
        return;
    };
    // The third ran for 22 s, but its clock often leaps ahead by a timer's period of 1.4 s and stays there:
    // its own steps add up to 92 s. An event that leaps that far and comes back cannot be told from damage.
    for (name, events, seconds) in [
        ("native", 564..=564, 19..=19),
        ("cortex-m3", 1569..=1569, 19..=19),
        ("cortex-m3-jumping-clock", 1600..=1649, 92..=92),
    ] {
        let (scratch, from) = (tempfile::tempdir().unwrap(), recordings.join(name));
        let (dir, metadata) = (scratch.path().join("t"), from.join("metadata"));
        let summary = hwtrace_tests::program::capture_file(
            &from.join("channel0_0"),
            &dir,
            &["--metadata".as_ref(), metadata.as_ref()],
        );
        let shown = hwtrace_tests::babeltrace::read(&dir).events;
        let length = (shown[shown.len() - 1].cycle - shown[0].cycle) / 1_000_000_000;
        assert!(
            events.contains(&shown.len()) && seconds.contains(&length),
            "{name}: {} events over {length} s",
            shown.len()
        );
        assert_eq!(summary["events"], shown.len());
    }
}
