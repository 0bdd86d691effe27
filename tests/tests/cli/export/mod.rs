//! `hwtrace export`. Every format is read back by a tool that is not ours.

mod agreement;
mod command;
mod ctf;
mod marks;
mod output;
mod perfetto;
mod sample;
mod tables;
mod vcd;

use std::path::Path;
use std::process::Command;

use hwtrace_tests::program;
use serde_json::Value;

use crate::scratch::{Scratch, assert_ends};

/// Captures of the Verilog emitter and of the firmware model.
const FIXTURES: [&str; 2] = ["trace-1-emitter", "trace-1-firmware"];

const FILES: [&str; 3] = ["perfetto", "vcd", "jsonl"];
const FOLDERS: [&str; 4] = ["csv", "parquet", "ctf", "ctf2"];

impl Scratch {
    /// With a released trace as `trace`.
    fn with_fixture(name: &str) -> Self {
        let scratch = Self::new();
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
        std::os::unix::fs::symlink(fixture.join(name), scratch.path("trace")).unwrap();
        scratch
    }

    /// Exports `trace` to a file or folder that is named after the format. `options` begins with
    /// that.
    #[track_caller]
    fn export(&self, options: &str) -> &Self {
        let format = options.split(' ').next().unwrap();
        let output = self.run(&format!("export trace -o {format} --format {options}"));
        assert_ends(&output, 0, &["Exported"]);
        self
    }

    /// What `judges.py` finds in an export. `tables` chooses some, if it is not empty.
    #[track_caller]
    fn judge(&self, format: &str, tables: &[&str]) -> Value {
        self.ask(format, format, tables)
    }

    /// The same for any of its judges.
    #[track_caller]
    fn ask(&self, judge: &str, export: &str, arguments: &[&str]) -> Value {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/export/judges.py");
        let mut python = Command::new("python3");
        python.arg(script).arg(judge).arg(self.path(export));
        program::summary(
            &python
                .args(arguments)
                .output()
                .expect("Python is installed"),
        )
    }

    /// What `stats --json` says of a trace. Options may follow its name.
    #[track_caller]
    fn stats(&self, trace: &str) -> Value {
        program::summary(&self.run(&format!("stats --json {trace}")))
    }

    fn listing(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

/// The entry of this name in a list of the statistics.
#[track_caller]
fn named<'v>(list: &'v Value, name: &str) -> &'v Value {
    let mut entries = list.as_array().unwrap().iter();
    entries.find(|it| it["name"] == name).expect(name)
}

/// These keys of each of some rows.
fn project(rows: &Value, keys: &[&str]) -> Value {
    let row = |row: &Value| Value::from_iter(keys.iter().map(|&key| row[key].clone()));
    rows.as_array().unwrap().iter().map(row).collect()
}

/// The time of each event in nanoseconds, as Babeltrace has it.
fn times(trace: &Path) -> Vec<i64> {
    let (text, _) = hwtrace_tests::babeltrace::Reader::Two.run(trace, &["--clock-seconds"]);
    let time = |line: &str| line[1..line.find(']').unwrap()].replace('.', "").parse();
    text.lines().map(|line| time(line).unwrap()).collect()
}

/// A value that Babeltrace printed, as JSON. Of an enumeration it is the number.
fn printed(text: &str) -> Value {
    if let Some((_, number)) = text.rsplit_once("container = ") {
        printed(number.trim_end_matches(" )"))
    } else if let Some(digits) = text.strip_prefix("0x") {
        u64::from_str_radix(digits, 16).unwrap().into()
    } else if let Some(elements) = text.strip_prefix("[ ") {
        let elements = elements.trim_end_matches(" ]").split(", ");
        let element = |text: &str| printed(text.split_once(" = ").unwrap().1);
        elements.map(element).collect()
    } else {
        serde_json::from_str(text).expect(text)
    }
}

/// Babeltrace prints six digits of a float.
#[track_caller]
fn assert_is_printed(value: &Value, text: &str) {
    let expected = printed(text);
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(float) => {
            let error = float - expected.as_f64().unwrap();
            assert!(error.abs() <= float.abs() * 1e-5, "{value} is not {text}");
        }
        None => assert_eq!(value, &expected),
    }
}
