//! CTF, as Babeltrace reads it.

use std::fs;
use std::io::read_to_string;
use std::path::Path;

use flate2::read::GzDecoder;
use hwtrace_tests::babeltrace::{self, Gap};
use hwtrace_tests::program;
use serde_json::json;

use super::sample::{self, Sample};
use super::{FIXTURES, named, project, times};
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
fn a_released_trace_keeps_its_events_and_gets_the_form_that_all_readers_take() {
    let scratch = Scratch::with_fixture("trace-1-firmware");
    let original = babeltrace::read(scratch.path("trace"));
    assert_eq!(
        babeltrace::read(scratch.export("ctf").path("ctf")).text,
        original.text
    );
    let read = |path: &str| fs::read(scratch.path(path)).unwrap();
    scratch.export("ctf2");
    assert!(read("ctf2/metadata").starts_with(b"\x1e"));
    assert!(read("ctf/stream_2") == read("ctf2/stream_2"));
    hwtrace_tests::stock::assert_rules(&scratch.path("ctf"));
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
        assert_eq!(reading.events.len(), events, "{options}");
        // With no empty packets, Babeltrace's gap reaches back to the end of the last one with events.
        for (shown, real) in [(reading.discarded, discarded), (reading.lost, lost)] {
            let covers = |(it, real): (&Gap, &Gap)| {
                it.count == real.count && it.begin <= real.begin && it.end >= real.end
            };
            assert!(
                shown.len() == real.len() && shown.iter().zip(real).all(covers),
                "{options}: {shown:?}"
            );
        }
    }
}

#[test]
fn an_excerpt_is_observed_for_its_period_and_reads_as_a_late_join() {
    for bounds in ["-b 0.000010 -e 0.000065", "-b 0.000013", "-e 0.000030"] {
        let scratch = sample::reads().scratch();
        let copy = scratch.export(&format!("ctf {bounds}")).stats("ctf");
        let original = scratch.stats(&format!("trace {bounds}"));
        let figures = |stats| project(stats, &["name", "count", "observed_ns", "per_second"]);
        assert_eq!(
            figures(&copy["event_types"]),
            figures(&original["event_types"])
        );
    }
    // From a true start, the end at 5 would be paired with the begin at 4.
    let events = [
        (1, "job_begin"),
        (4, "job_begin"),
        (5, "job_end"),
        (8, "job_end"),
    ];
    for counter in ["packet_seq_num", "spare"] {
        let sample =
            Sample::new([("job_begin", ""), ("job_end", "")]).with("packet_seq_num", counter);
        let sample = sample.packet([0, 9], &events.map(|(at, name)| (at, name, &[][..])));
        let scratch = sample.scratch();
        let known = |trace| {
            let stats = scratch.stats(&format!("{trace} --order job=in-order"));
            named(&stats["spans"], "job")["count"].clone()
        };
        scratch.export("ctf -e 0.000008");
        assert_eq!(known("ctf"), 2);
        scratch.export("ctf -b 0.000003");
        assert_eq!(known("ctf"), 0, "{counter}");
        assert_ends(&scratch.run("export ctf -f ctf -o again --event *"), 0, &[]);
        assert_eq!(known("again"), 0, "{counter}");
    }
}

/// The analysis cuts the original, and then reads the copy whole.
#[test]
fn random_excerpts_have_the_events_the_observed_time_and_the_losses_of_the_original() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut sample, mut now) = (Sample::new([("tick", "")]), 0);
        for _ in 0..12 {
            let begin = now + random.u64(..4);
            now = begin + random.u64(1..12);
            let cycles = (begin..=now).filter(|_| random.u8(..3) == 0);
            let events: Vec<_> = cycles.map(|cycle| (cycle, "tick", &[][..])).collect();
            sample = sample.packet([begin, now], &events);
            sample = match random.u8(..6) {
                0 => sample.lose(2),
                1 => sample.drop_events(3),
                _ => sample,
            };
        }
        let scratch = sample.scratch();
        let begin = random.u64(..now / 2);
        let period = format!("-b 0.{begin:06} -e 0.{:06}", random.u64(begin..now));
        let figures = |trace: &str| {
            let stats = scratch.stats(trace);
            let keys = ["events", "observed_ns", "events_discarded", "packets_lost"];
            project(&stats["streams"], &keys)
        };
        scratch.export(&format!("ctf {period}"));
        assert_eq!(
            figures("ctf"),
            figures(&format!("trace {period}")),
            "seed {seed}"
        );

        let around = "--around tick --before 1us --after 1us";
        let copy =
            babeltrace::Reader::Two.read(scratch.export(&format!("ctf {around}")).path("ctf"));
        assert_eq!(
            copy.events,
            babeltrace::Reader::Two.read(scratch.path("trace")).events
        );
    }
}

#[test]
fn each_window_is_a_trace_of_its_own() {
    let scratch = Scratch::with_fixture("trace-1-emitter");
    let options = "--around done.tag<4 --before 20cycles --after 20cycles";
    let lines = scratch
        .export(&format!("jsonl {options}"))
        .judge("jsonl", &[]);
    for format in ["ctf", "ctf2"] {
        scratch.export(&format!("{format} {options}"));
        let parts = scratch.listing(format);
        assert!(parts.len() > 2 && parts[1] == "part-00001", "{parts:?}");
        let stats = scratch.stats(format);
        assert_eq!(stats["streams"].as_array().unwrap().len(), 2 * parts.len());
        let observed = named(&stats["event_types"], "done")["observed_ns"].as_u64();
        assert!(observed.unwrap() * 2 < stats["duration_ns"].as_u64().unwrap());
    }
    let mut events = lines.as_array().unwrap().clone();
    events.retain(|line| line["loss"].is_null());
    let mut expected: Vec<_> = events
        .iter()
        .map(|it| it["cycle"].as_u64().unwrap())
        .collect();
    let copied = babeltrace::read(scratch.path("ctf")).events;
    expected.sort_unstable();
    assert_eq!(Vec::from_iter(copied.iter().map(|it| it.cycle)), expected);
}

#[test]
fn what_was_left_out_is_unknown_and_does_not_read_as_absent() {
    let scratch = sample::reads().scratch();
    let check = |requirement| scratch.run(&format!("check ctf --require {requirement}"));
    scratch.export("ctf -e 0.000065 --event rd_begin");
    assert_ends(&check("count(fault)==0"), 2, &["fault"]);
    assert_eq!(scratch.stats("ctf")["spans"], json!([]));

    scratch.export("ctf -b 0.000010 -e 0.000065 --where rd.tag==2");
    let events = babeltrace::read(scratch.path("ctf")).events;
    assert_eq!(Vec::from_iter(events.iter().map(|it| it.cycle)), [12, 61]);
    assert_ends(&check("count(rd_begin)<2"), 3, &[]);
}

#[test]
fn a_span_keeps_the_events_that_its_pairing_needs() {
    let names = ["isr_enter", "isr_exit", "isr_exit_to_scheduler", "tick"];
    let events = [(1, 0), (2, 2), (3, 3), (4, 0), (5, 1)].map(|(at, it)| (at, names[it], &[][..]));
    let scratch = (Sample::new(names.map(|name| (name, ""))).packet([0, 9], &events)).scratch();
    let stats = scratch
        .export("ctf --event isr_enter --event isr_exit")
        .stats("ctf");
    assert_eq!(stats["events"], 4);
    assert_eq!(
        project(&stats["spans"], &["count", "open"]),
        json!([[2, 0]])
    );
}

#[test]
fn events_that_step_back_into_the_period_are_kept() {
    let events = [10, 60, 20, 30, 70].map(|cycle| (cycle, "tick", &[][..]));
    let scratch = Sample::new([("tick", "")])
        .packet([0, 99], &events)
        .scratch();
    assert_eq!(
        scratch.export("ctf --end 0.00005").stats("ctf")["events"],
        3
    );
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
