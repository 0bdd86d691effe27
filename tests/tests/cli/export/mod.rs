//! `hwtrace export`. Every format is read back by a tool that is not ours.

mod command;
mod ctf;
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
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/export/judges.py");
        let mut python = Command::new("python3");
        python.arg(script).arg(format).arg(self.path(format));
        program::summary(&python.args(tables).output().expect("Python is installed"))
    }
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
