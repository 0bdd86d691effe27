//! Asks `hwtrace` about a script's trace.

use std::fs;
use std::process::Output;

use hwtrace_tests::program;
use hwtrace_tests::script::Script;
use serde_json::Value;
use tempfile::TempDir;

pub const GHZ: u64 = 1_000_000_000;

/// What marks a trace as our emitter's.
pub const EMITTER: &str = r#"hwtrace_emitter = "probe";"#;

/// A folder with the trace `t`.
pub struct Asking(pub TempDir);

pub fn ask(script: &Script) -> Asking {
    Asking(tempfile::tempdir().unwrap()).and("t", script)
}

impl Asking {
    pub fn and(self, name: &str, script: &Script) -> Self {
        script.write(&self.0.path().join(name));
        self
    }

    /// The words of `command`, and then each of `more` as one argument.
    pub fn run(&self, command: &str, more: &[&str]) -> Output {
        let mut hwtrace = program::hwtrace();
        hwtrace
            .current_dir(&self.0)
            .args(command.split(' '))
            .args(more)
            .output()
            .unwrap()
    }

    #[track_caller]
    pub fn text(&self, command: &str, more: &[&str]) -> String {
        let output = self.run(command, more);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn stats(&self, more: &[&str]) -> Value {
        serde_json::from_str(&self.text("stats t --json", more)).unwrap()
    }

    /// The begin and the duration of each span of the first name, in the order of their begins.
    #[track_caller]
    pub fn latencies(&self, more: &[&str]) -> Vec<(u64, u64)> {
        let stats = self.stats(&[&["--slowest", "1000"], more].concat());
        let spans = stats["spans"][0]["slowest"].as_array().unwrap().iter();
        let mut spans: Vec<_> = spans
            .map(|it| (number(&it["cycle"]), number(&it["duration_ns"])))
            .collect();
        spans.sort_unstable();
        spans
    }

    /// A requirement's entry. The exit status must agree with its verdict.
    #[track_caller]
    pub fn require(&self, requirement: &str, more: &[&str]) -> Value {
        let output = self.run("check t --json --require", &[&[requirement], more].concat());
        let errors = String::from_utf8_lossy(&output.stderr);
        let report = json(&output);
        let entry = report["requirements"][0].clone();
        let status = entry["verdict"]
            .as_bool()
            .map_or(3, |is_met| if is_met { 0 } else { 4 });
        assert_eq!(
            output.status.code(),
            Some(status),
            "{requirement}: {errors}"
        );
        entry
    }

    #[track_caller]
    pub fn verdict(&self, requirement: &str) -> Option<bool> {
        self.require(requirement, &[])["verdict"].as_bool()
    }

    #[track_caller]
    pub fn count(&self, condition: &str) -> u64 {
        number(&self.require(&format!("count({condition}) >= 0"), &[])["value"])
    }

    /// The cycle of each event that `print` shows.
    #[track_caller]
    pub fn printed(&self, more: &[&str]) -> Vec<u64> {
        let text = self.text("print t --clock-cycles", more);
        text.lines()
            .map(|line| line[1..21].parse().unwrap())
            .collect()
    }

    /// How often a live capture of `script` triggers on `condition`.
    #[track_caller]
    pub fn triggers(&self, script: &Script, condition: &str) -> u64 {
        let dir = tempfile::tempdir_in(&self.0).unwrap();
        fs::write(dir.path().join("link"), script.link()).unwrap();
        fs::write(dir.path().join("metadata"), script.metadata()).unwrap();
        let mut capture = program::hwtrace();
        let command = "capture --file link --metadata metadata --json -o out --trigger";
        let output = capture
            .current_dir(&dir)
            .args(command.split(' '))
            .arg(condition)
            .output()
            .unwrap();
        number(&json(&output)["flight_recorder"]["triggers"])
    }

    /// Checks that the command is refused as wrong usage, with these `phrases`.
    #[track_caller]
    pub fn refuses(&self, command: &str, more: &[&str], phrases: &[&str]) {
        let output = self.run(command, more);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{more:?}: {errors}");
        assert!(
            output.stdout.is_empty() && phrases.iter().all(|it| errors.contains(it)),
            "{errors}"
        );
    }
}

/// What a command printed, whatever its exit status.
#[track_caller]
pub fn json(output: &Output) -> Value {
    let errors = String::from_utf8_lossy(&output.stderr);
    serde_json::from_slice(&output.stdout).expect(&errors)
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value
        .as_u64()
        .unwrap_or_else(|| panic!("{value} is no count"))
}

/// The entry of this name in one of the report's lists.
#[track_caller]
pub fn named<'v>(report: &'v Value, list: &str, name: &str) -> &'v Value {
    let mut entries = report[list].as_array().unwrap().iter();
    entries
        .find(|entry| entry["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {report:#}"))
}

/// The words of `text`, with one space between each two.
pub fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
