//! Public traces, against the text that Babeltrace prints for them.

mod judge;

use std::fs;
use std::io::read_to_string;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use hwtrace_ctf::{EnvValue, Metadata};

fn valid_cases(corpus: &Path) -> Vec<PathBuf> {
    let groups = ["ctf1/succeed", "ctf1/packet-seq-num", "barectf"];
    let cases: Vec<_> = groups
        .iter()
        .flat_map(|group| judge::entries(&corpus.join(group)))
        .collect();
    assert!(cases.len() > 80);
    cases
}

fn load(trace: &Path) -> Metadata {
    Metadata::from_bytes(&fs::read(trace.join("metadata")).unwrap()).unwrap()
}

/// Babeltrace puts `host:process:(pid) ` before an event's name.
fn origin(metadata: &Metadata) -> String {
    let parts = ["hostname", "procname", "vpid"]
        .into_iter()
        .filter_map(|key| match metadata.env(key)? {
            EnvValue::Text(text) => Some(text.clone()),
            EnvValue::Integer(pid) => Some(format!("({pid})")),
        });
    format!("] {} ", parts.collect::<Vec<_>>().join(":"))
}

#[test]
fn every_valid_trace_has_the_events_times_and_values_that_babeltrace_prints() {
    let Some(corpus) = judge::corpus() else {
        return;
    };
    let mut wrong = Vec::new();
    for case in valid_cases(&corpus) {
        let name = case.strip_prefix(&corpus).unwrap().display().to_string();
        let file = fs::File::open(corpus.join(format!("expected/{name}.txt.gz"))).unwrap();
        let mut text = read_to_string(GzDecoder::new(file)).unwrap();
        for trace in judge::traces(&case) {
            text = text.replace(&origin(&load(&trace)), "] ");
        }
        let mut expected: Vec<&str> = text.lines().collect();
        let mut ours = judge::print(&case).unwrap_or_else(|error| vec![error.to_string()]);
        expected.sort_unstable();
        ours.sort_unstable();
        if ours != expected {
            let first = ours
                .iter()
                .zip(&expected)
                .find(|(ours, theirs)| ours != *theirs);
            wrong.push(format!(
                "{name}: {} events for {}: {first:#?}",
                ours.len(),
                expected.len()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_bad_trace_is_refused() {
    let Some(corpus) = judge::corpus() else {
        return;
    };
    for case in judge::entries(&corpus.join("ctf1/fail")) {
        assert!(judge::print(&case).is_err(), "{}", case.display());
    }
}

#[test]
fn rewritten_metadata_parses_to_the_same_model_and_prints_the_same_in_both_babeltraces() {
    let Some(corpus) = judge::corpus() else {
        return;
    };
    let (mut compared, mut wrong) = (0, Vec::new());
    for trace in valid_cases(&corpus)
        .iter()
        .flat_map(|case| judge::traces(case))
    {
        let metadata = load(&trace);
        let text = metadata.to_tsdl().unwrap();
        assert!(
            Metadata::from_tsdl(&text).unwrap() == metadata,
            "{}",
            trace.display()
        );

        let copy = tempfile::tempdir().unwrap();
        for file in judge::stream_files(&trace) {
            fs::copy(&file, copy.path().join(file.file_name().unwrap())).unwrap();
        }
        for program in ["babeltrace", "babeltrace2"] {
            fs::write(
                copy.path().join("metadata"),
                fs::read(trace.join("metadata")).unwrap(),
            )
            .unwrap();
            // Each of them fails on a few valid traces.
            let Some(original) = judge::print_with(program, copy.path()) else {
                continue;
            };
            fs::write(copy.path().join("metadata"), &text).unwrap();
            compared += 1;
            if judge::print_with(program, copy.path()) != Some(original) {
                wrong.push(format!("{program} {}", trace.display()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(compared > 170, "only {compared} comparisons");
}
