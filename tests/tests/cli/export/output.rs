//! Where an export goes, and what it may replace.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hwtrace_tests::program;

use super::sample::{self, Sample};
use super::{FILES, FOLDERS};
use crate::scratch::{Scratch, assert_ends, eventually, link};

/// The bytes of a file, or of each file under a folder.
fn content(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                let name = path.strip_prefix(root).unwrap().to_owned();
                files.insert(name, fs::read(&path).unwrap());
            }
        }
    }
    files
}

/// A trace that takes a while to export.
fn long() -> Scratch {
    let events: Vec<_> = (0..400_000).map(|cycle| (cycle, "tick", &[][..])).collect();
    (Sample::new([("tick", "")]).packet([0, 400_000], &events)).scratch()
}

fn start(scratch: &Scratch, options: &str) -> Child {
    let mut command = scratch.command(&format!("export trace {options}"));
    command.stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn an_earlier_export_of_any_format_is_replaced_whole() {
    let scratch = sample::sources().scratch().with("file", "");
    fs::create_dir(scratch.path("folder")).unwrap();
    let run =
        |options: String| assert_ends(&scratch.run(&format!("export trace {options}")), 0, &[]);
    for (formats, place) in [(&FILES[..], "file"), (&FOLDERS[..], "folder")] {
        for (old, new) in formats.iter().zip(formats.iter().cycle().skip(1)) {
            run(format!("-f {old} -o {place}"));
            run(format!("-f {new} -o {place} --event fault"));
            run(format!("-f {new} -o fresh/{new} --event fault"));
            let fresh = content(&scratch.path(&format!("fresh/{new}")));
            assert!(content(&scratch.path(place)) == fresh, "{old} {new}");
        }
    }
    assert_eq!(scratch.listing("."), ["file", "folder", "fresh", "trace"]);
}

#[test]
fn the_beginnings_that_earlier_releases_wrote_are_known() {
    let starts: [&[u8]; _] = [
        b"\x0a\x04\x50\x02\x68\x01\x0a\x0f\x50\x02\x68\x00\xe2\x03\x08\x08\x01\x12\x04main",
        b"$date 1970-01-01T00:00:00.000000000Z $end\n$version hwtrace 0.1.0 $end\n",
        br#"{"time_ns":-5,"cycle":2,"run":".","stream":"main","event":"#,
        br#"{"time_ns":null,"run":".","stream":"main","loss":"#,
    ];
    for start in starts {
        sample::sources().scratch().with("vcd", start).export("vcd");
    }
    let scratch = sample::extremes().scratch();
    let scratch = scratch.with("csv/old.csv", "time_ns,cycle,run,stream\n");
    let scratch = scratch.with("csv/.hwtrace-partial/all.csv", "half");
    assert_eq!(scratch.export("csv").listing("csv"), ["all.csv"]);
}

#[test]
fn anything_else_is_replaced_only_by_force() {
    let scratch = sample::sources().scratch().with("raw.bin", link(0..2));
    let scratch = scratch.with("sim.vcd", "$date today $end\n$version Icarus $end\n");
    // Metadata beside them does not make them streams.
    let metadata = fs::read(scratch.path("trace/metadata")).unwrap();
    let scratch = scratch.with("metadata", metadata);
    let scratch = scratch.with("own.jsonl", r#"{"time_ns":1,"volts":3}"#);
    for format in ["csv", "parquet", "ctf"] {
        scratch.export(format);
    }
    let scratch = scratch
        .with("csv/mine.csv", "a,b\n")
        .with("ctf/notes", "mine");
    let scratch = scratch.with("parquet/fault/part-00001.parquet", "PAR1");
    let files = ["raw.bin", "sim.vcd", "own.jsonl"].map(|place| ("jsonl", place));
    for (format, place) in files
        .into_iter()
        .chain(["csv", "parquet", "ctf"].map(|it| (it, it)))
    {
        let before = content(&scratch.path(place));
        let command = format!("export trace -f {format} -o {place}");
        assert_ends(&scratch.run(&command), 1, &["no earlier export", "--force"]);
        assert!(content(&scratch.path(place)) == before);
        assert_ends(&scratch.run(&format!("{command} --force")), 0, &[]);
        assert!(content(&scratch.path(place)) != before);
    }
}

#[test]
fn the_files_of_a_trace_or_a_capture_are_never_replaced() {
    let scratch = sample::sources().scratch().with("link", link(0..2));
    let scratch = sample::sources().add_to(scratch, "all/other");
    assert_ends(&scratch.run("capture --file link -o all/c"), 0, &[]);
    assert_ends(&scratch.run("capture --file link -o gone"), 0, &[]);
    fs::rename(scratch.path("gone/run-00000"), scratch.path("moved")).unwrap();
    // As when a capture has just begun.
    let scratch = scratch.with("young/log.jsonl", "");
    for (target, name) in [
        ("all/c/run-00000/stream_0", "to_stream"),
        ("all/c/run-00000/stream_9", "to_nothing"),
        ("all/c", "to_capture"),
    ] {
        symlink(target, scratch.path(name)).unwrap();
    }
    let kept = || ["all", "gone", "moved", "trace", "young"].map(|it| content(&scratch.path(it)));
    let before = kept();
    let among = "among the trace's own files";
    for (options, cause) in [
        ("jsonl -o trace/stream", among),
        ("jsonl -o trace/../trace/new", among),
        ("jsonl -o all/c/run-00000/metadata", among),
        ("jsonl -o all/c/run-00000/new", among),
        ("jsonl -o all/c/capture.json", among),
        ("jsonl -o all/none/../c/log.jsonl", among),
        ("jsonl -o all/other/stream", among),
        ("jsonl -o moved/stream_0", among),
        ("jsonl -o young/log.jsonl", among),
        ("jsonl -o to_stream", among),
        ("jsonl -o to_nothing", among),
        ("jsonl -o to_capture/log.jsonl", among),
        ("ctf -o all/c/run-00000", among),
        ("ctf -o all/c/run-00001", among),
        ("csv -o all", "never replaced"),
        ("csv -o to_capture", "never replaced"),
        ("ctf -o moved", "never replaced"),
        ("csv -o gone", "never replaced"),
        ("csv -o young", "never replaced"),
        ("csv -o trace", "never replaced"),
        ("csv -o .", "never replaced"),
        ("ctf2 -o trace/a/b", "twice"),
        ("parquet -o link", "not a folder"),
        ("ctf -o -", "not a folder"),
        ("vcd -o all", "all is a folder"),
        ("jsonl -o link/new", "cannot write link/new"),
    ] {
        let output = scratch.run(&format!("export trace --force -f {options}"));
        assert_ends(&output, 1, &[cause]);
    }
    fs::hard_link(scratch.path("moved/stream_0"), scratch.path("twin")).unwrap();
    assert_ends(&scratch.run("export trace -f vcd -o twin"), 1, &["--force"]);
    assert_ends(&scratch.run("export trace -f vcd -o twin --force"), 0, &[]);
    assert!(kept() == before);

    let output = scratch
        .export("ctf")
        .run("export ctf -f csv -o ctf --force");
    assert_ends(&output, 1, &["never replaced"]);
    assert_ends(&scratch.run("export all/c -f vcd -o all/c/all.vcd"), 0, &[]);
}

#[test]
fn standard_output_a_pipe_and_a_link_lead_to_the_same_bytes() {
    let scratch = sample::sources().scratch();
    let made = Command::new("mkfifo").arg(scratch.path("pipe")).status();
    assert!(made.unwrap().success());
    symlink("real", scratch.path("link")).unwrap();
    for format in FILES {
        let expected = fs::read(scratch.export(format).path(format)).unwrap();
        let run = |place| scratch.run(&format!("export trace -f {format} -o {place}"));
        assert!(run("-").stdout == expected && run("/dev/stdout").stdout == expected);
        assert_ends(&run("link"), 0, &[]);
        assert!(fs::read(scratch.path("real")).unwrap() == expected);
        let mut writer = start(&scratch, &format!("-f {format} -o pipe"));
        assert!(fs::read(scratch.path("pipe")).unwrap() == expected);
        assert!(writer.wait().unwrap().success());
    }
}

#[test]
fn the_working_directory_is_filled_in_place_and_never_emptied() {
    let scratch = sample::extremes().scratch();
    let run = |folder, options: &str| {
        fs::create_dir_all(scratch.path(folder)).unwrap();
        let script = format!("\"$0\" export ../trace -o . {options} && ls -A");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(program::path("hwtrace"));
        shell.current_dir(scratch.path(folder)).output().unwrap()
    };
    assert_eq!(run("here", "-f ctf").stdout, b"metadata\nstream\n");
    assert_eq!(run("here", "-f csv").stdout, b"all.csv\n");
    fs::write(scratch.path("here/notes"), "mine").unwrap();
    assert_ends(&run("here", "-f csv --force"), 1, &["working directory"]);
    assert_eq!(scratch.listing("here"), ["all.csv", "notes"]);
}

#[test]
fn a_failure_or_a_kill_leaves_the_earlier_export_and_the_next_one_tidies_up() {
    for format in ["jsonl", "csv"] {
        let scratch = long();
        let before = content(&scratch.export(&format!("{format} -e 0")).path(format));
        // Past the limit, a write fails if the signal is ignored, and otherwise it kills.
        for (trap, status, left) in [("trap '' XFSZ;", Some(1), 0), ("", None, 1)] {
            let script =
                format!("{trap} ulimit -f 64; exec \"$0\" export trace -f {format} -o {format}");
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("ulimit -c 0; {script}")]);
            let output = shell
                .arg(program::path("hwtrace"))
                .current_dir(scratch.path("."))
                .output();
            assert_eq!(output.unwrap().status.code(), status);
            assert!(content(&scratch.path(format)) == before);
            assert_eq!(scratch.listing(".").len(), 2 + left);
        }
        assert_eq!(scratch.export(format).listing("."), [format, "trace"]);
    }
}

#[test]
fn of_two_exports_at_once_the_later_to_end_has_the_name() {
    let signal = |name: &str, child: &Child| {
        let pid = child.id().to_string();
        assert!(
            Command::new("kill")
                .args([name, &pid])
                .status()
                .unwrap()
                .success()
        );
    };
    for format in ["jsonl", "csv"] {
        let scratch = long();
        let whole = content(&scratch.export(format).path(format));
        // It is stopped while its folder is there, so before it has ended.
        let first = eventually(|| {
            let mut child = start(&scratch, &format!("-f {format} -o out"));
            let draft = || {
                let hidden = scratch.listing(".").swap_remove(0);
                scratch.path(&hidden).join("new").exists()
            };
            while !draft() && child.try_wait().unwrap().is_none() {}
            if child.try_wait().unwrap().is_none() {
                signal("-STOP", &child);
                if draft() {
                    return Ok(child);
                }
                signal("-CONT", &child);
            }
            Err(format!("it ended too soon: {:?}", child.wait()))
        });
        let second = scratch.run(&format!("export trace -f {format} -o out -e 0"));
        signal("-CONT", &first);
        assert_ends(&second, 0, &["1 event"]);
        assert_ends(&first.wait_with_output().unwrap(), 0, &[]);
        assert!(content(&scratch.path("out")) == whole);
        assert_eq!(scratch.listing("."), [format, "out", "trace"]);
    }
}
