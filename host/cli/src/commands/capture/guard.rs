//! `hwtrace guard`: the process that keeps a trace whole if its capture is killed.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{env, io};

use anyhow::Result;
use hwtrace_capture::Guard;

use crate::console;
use crate::exit::Status;

static PROGRAM: OnceLock<(OsString, OsString)> = OnceLock::new();

/// Says how to start `hwtrace` again, where that is a script of this process's interpreter.
pub fn set_program(interpreter: OsString, script: OsString) {
    let _ = PROGRAM.set((interpreter, script));
}

fn program() -> io::Result<Command> {
    let Some((interpreter, script)) = PROGRAM.get() else {
        return env::current_exe().map(Command::new);
    };
    let mut command = Command::new(interpreter);
    command.arg(script);
    Ok(command)
}

pub fn run() -> Result<Status> {
    Guard::watch(io::stdin().lock())?;
    Ok(Status::Success)
}

/// Starts one. It ends by itself once the capture has.
pub fn start() -> Option<Guard> {
    let child = program().and_then(|mut command| {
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
