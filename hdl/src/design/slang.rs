//! Runs the front end: slang, through its makers' Python package.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde::de::DeserializeOwned;

use super::error::DesignError;

const PROGRAM: [(&str, &str); 5] = [
    ("__main__.py", include_str!("slang/__main__.py")),
    ("flow.py", include_str!("slang/flow.py")),
    ("hierarchy.py", include_str!("slang/hierarchy.py")),
    ("sources.py", include_str!("slang/sources.py")),
    ("wiring.py", include_str!("slang/wiring.py")),
];
/// The status with which that says that `pyslang` is missing.
const NOT_INSTALLED: i32 = 3;

/// The macro that synthesis tools define by themselves.
pub const SYNTHESIS: &str = "SYNTHESIS";

/// Does one of the program's tasks, with `folder` as the working directory.
pub fn run<T: DeserializeOwned>(
    task: &str,
    arguments: &[OsString],
    folder: &Path,
) -> Result<T, DesignError> {
    let program = tempfile::tempdir().map_err(DesignError::at(env::temp_dir()))?;
    for (name, text) in PROGRAM {
        fs::write(program.path().join(name), text).map_err(DesignError::at(program.path()))?;
    }
    let python = env::var_os("HWTRACE_PYTHON").unwrap_or("python3".into());
    let mut command = Command::new(&python);
    let command = command.arg(program.path()).arg(task).args(arguments);
    let output = command.current_dir(folder).stdin(Stdio::null()).output();
    let output = output
        .ok()
        .filter(|it| it.status.code() != Some(NOT_INSTALLED));
    let output = output.ok_or_else(|| DesignError::NoFrontEnd(python.display().to_string()))?;
    let refusal = |words: &str| {
        let is_odd = |c: char| c.is_control() && !c.is_ascii_whitespace() || c == '\r';
        DesignError::Refused(words.trim().replace(is_odd, ""))
    };
    match output.status.success() {
        true => serde_json::from_slice(&output.stdout).map_err(|error| refusal(&error.to_string())),
        false => Err(refusal(&String::from_utf8_lossy(&output.stderr))),
    }
}

/// The arguments with which slang sees what a simulator does, or else a synthesis tool.
pub fn view(is_simulated: bool) -> Vec<OsString> {
    let pragmas = ["synthesis", "synopsys", "pragma"];
    let pragmas =
        pragmas.map(|it| format!("--translate-off-format={it},translate_off,translate_on"));
    let arguments = pragmas.into_iter().chain([format!("-D{SYNTHESIS}")]);
    arguments
        .filter(|_| !is_simulated)
        .map(OsString::from)
        .collect()
}
