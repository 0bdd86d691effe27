//! A user's test bench in Icarus.

use std::path::Path;
use std::process::{Command, Output};

/// Runs the module `bench` of `file`, with the emitter that is in `rtl`. Both are in `dir`.
///
/// A bench may use `recorder.v`, to see what a real link drops: the file link drops nothing.
pub fn run(dir: &Path, file: impl AsRef<Path>) -> Output {
    let recorder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/recorder.v");
    let run = |command: &mut Command| {
        let output = command.current_dir(dir).output();
        let output = output.expect("Icarus is installed");
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{command:?}: {errors}");
        output
    };
    run(Command::new("iverilog")
        .args(["-g2005", "-y", "rtl", "-s", "bench", "-o", "bench"])
        .args([file.as_ref(), &recorder]));
    run(Command::new("vvp").arg("bench"))
}
