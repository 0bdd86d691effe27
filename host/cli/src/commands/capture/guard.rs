//! `hwtrace guard`: the process that keeps a trace whole if its capture is killed.

use std::process::{Command, ExitCode, Stdio};
use std::{env, io};

use anyhow::Result;
use hwtrace_capture::Guard;

use crate::console;

pub fn run() -> Result<ExitCode> {
    Guard::watch(io::stdin().lock())?;
    Ok(ExitCode::SUCCESS)
}

/// Starts one. It ends by itself once the capture has.
pub fn start() -> Option<Guard> {
    let child = env::current_exe().and_then(|program| {
        let mut command = Command::new(program);
        // What is sent to the capture's whole group must not reach it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
            .arg("guard")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
    });
    let warn = |error: &io::Error| {
        console::warning(format_args!(
            "cannot start the guard: {error}\nIf this capture is killed, its trace may need `hwtrace check --repair`."
        ))
    };
    child.inspect_err(warn).ok()?.stdin.map(Guard::new)
}
