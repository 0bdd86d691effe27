//! CTF, as Babeltrace reads it.

use std::fs;
use std::io::read_to_string;
use std::path::Path;

use flate2::read::GzDecoder;
use hwtrace_tests::babeltrace::{self, Gap};
use hwtrace_tests::program;

use super::sample::{self, Sample};
use super::{FIXTURES, times};
use crate::scratch::{Scratch, assert_ends};

fn gap(begin: u64, end: u64, count: u64) -> Gap {
    Gap {
        stream_id: 0,
        begin,
        end,
        count: Some(count),
    }
}

#[test]
fn a_whole_trace_keeps_its_streams_byte_for_byte() {
    let scratch = Scratch::with_fixture("trace-1-firmware");
    let original = babeltrace::read(scratch.path("trace"));
    assert_eq!(
        babeltrace::read(scratch.export("ctf").path("ctf")).text,
        original.text
    );
    let read = |path: &str| fs::read(scratch.path(path)).unwrap();
    scratch.export("ctf2");
    assert!(read("ctf2/metadata").starts_with(b"\x1e"));
    for format in ["ctf", "ctf2"] {
        assert!(read(&format!("{format}/stream_2")) == read("trace/run-00000/stream_2"));
    }
    assert_eq!(
        scratch.run("print ctf2").stdout,
        scratch.run("print trace").stdout
    );
}

#[test]
fn an_excerpt_has_the_chosen_events_as_they_were() {
    for fixture in FIXTURES {
        let scratch = Scratch::with_fixture(fixture);
        let trace = scratch.path("trace");
        let (events, times) = (babeltrace::read(&trace).events, times(&trace));
        let period = times[times.len() / 4]..=times[times.len() * 3 / 4];
        let seconds = |time| format!("{}.{:09}", time / 1_000_000_000, time % 1_000_000_000);
        let (begin, end) = (seconds(period.start()), seconds(period.end()));
        scratch.export(&format!("ctf -b {begin} -e {end} --event *n* --event sub*"));
        let chosen = events.into_iter().zip(&times).filter(|(event, time)| {
            period.contains(time) && (event.name.contains('n') || event.name == "submit")
        });
        let chosen: Vec<_> = chosen.map(|(event, _)| event).collect();
        assert!(chosen.len() > 10);
        assert_eq!(babeltrace::read(scratch.path("ctf")).events, chosen);
        assert_ends(&scratch.run("check ctf"), 0, &[]);
    }
}

#[test]
fn an_excerpt_has_the_losses_of_its_period_and_no_others() {
    let (discarded, lost) = (&[gap(40, 50, 7)][..], &[gap(70, 80, 2)][..]);
    for (options, events, discarded, lost) in [
        ("--event fault", 3, discarded, lost),
        ("--end 0.000039", 11, &[], &[]),
        ("--begin 0.000045 --end 0.00006", 2, discarded, &[]),
        ("--begin 0.000051", 4, &[], lost),
        ("--begin 0.000072 --end 0.000074", 0, &[], lost),
        ("--begin 0.000081", 2, &[], &[]),
        ("--begin 1", 0, &[], &[]),
    ] {
        let scratch = sample::sources().scratch();
        let reading =
            babeltrace::Reader::Two.read(scratch.export(&format!("ctf {options}")).path("ctf"));
        assert_eq!(
            (reading.events.len(), &*reading.discarded, &*reading.lost),
            (events, discarded, lost),
            "{options}"
        );
    }
}

#[test]
fn a_packet_too_large_to_hold_is_split() {
    let text = [vec![b'a'; 1000], vec![0]].concat();
    let events: Vec<_> = (1..9000).map(|cycle| (cycle, "log", &text[..])).collect();
    let scratch = (Sample::new([("log", "string text;")]).packet([0, 9000], &events)).scratch();
    let reading = babeltrace::Reader::Two.read(scratch.export("ctf --event log").path("ctf"));
    assert!(reading.text == babeltrace::Reader::Two.read(scratch.path("trace")).text);
    assert_eq!(
        program::summary(&scratch.run("check ctf --json"))["packets"],
        2
    );
}

#[test]
fn several_runs_keep_their_folders() {
    let run = |cycle| Sample::new([("tick", "")]).packet([cycle, cycle], &[(cycle, "tick", &[])]);
    let scratch = run(1).add_to(Scratch::new(), "trace/run-00000");
    let scratch = run(2).add_to(scratch, "trace/run-00001");
    let reading = babeltrace::read(scratch.export("ctf").path("ctf/run-00001"));
    assert_eq!((reading.events.len(), reading.events[0].cycle), (1, 2));
}

/// With `--event`, every event is written anew.
#[test]
fn public_traces_print_as_before_when_they_have_been_written_anew() {
    let Some(corpus) = std::env::var_os("HWTRACE_CTF_CORPUS") else {
        return eprintln!("skipped: HWTRACE_CTF_CORPUS is not set");
    };
    let mut count = 0;
    for (folder, format) in [
        ("barectf", "ctf"),
        ("ctf1/succeed", "ctf2"),
        ("ctf2/succeed", "ctf2"),
    ] {
        for entry in fs::read_dir(Path::new(&corpus).join(folder)).unwrap() {
            let (trace, scratch) = (entry.unwrap().path(), Scratch::new());
            std::os::unix::fs::symlink(&trace, scratch.path("trace")).unwrap();
            let name = trace.file_name().unwrap().display();
            let expected = Path::new(&corpus).join(format!("expected/{folder}/{name}.txt.gz"));
            let expected = read_to_string(GzDecoder::new(fs::File::open(expected).unwrap()));
            scratch.export(&format!("{format} --event *"));
            let options = ["--clock-seconds", "--no-delta"];
            let text = match format {
                "ctf" => babeltrace::Reader::Two.run(scratch.path("ctf"), &options).0,
                _ => {
                    let output = scratch.command("print ctf2").args(options).output();
                    String::from_utf8(output.unwrap().stdout).unwrap()
                }
            };
            assert!(text == expected.unwrap(), "{}", trace.display());
            count += 1;
        }
    }
    assert!(count > 100);
}
