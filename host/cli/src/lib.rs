//! The `hwtrace` program: a thin command line over the libraries. It is a library only for the Python
//! package, and its API may change in any release.
//!
//! | Module | Job |
//! |---|---|
//! | `commands` | one module for each subcommand: its flags, and what it does |
//! | `advice` | the next step, for what the libraries report |
//! | `process` | the settings of this process that only Unix has |
//! | `console` | warnings and errors on standard error |
//! | `demo` | the model device behind `--demo` |
//! | `exit` | the exit statuses |
//! | `host` | what a command has of a program that runs it inside itself |
//! | `embedded` | with that feature: how such a program does so |
//! | `table` | figures in columns |

mod advice;
mod commands;
mod console;
mod demo;
#[cfg(feature = "embedded")]
pub mod embedded;
mod exit;
mod host;
mod process;
mod table;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use clap::Parser;

pub use self::commands::set_program;
pub use self::exit::Status;

/// Stream events and counters out of running FPGAs and firmware.
#[derive(Parser)]
#[command(name = "hwtrace", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs a command line, whose first word is the program's name.
pub fn main(words: impl IntoIterator<Item = OsString>) -> Status {
    let status = match parse(words) {
        Ok(command) => conclude(command()),
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() {
                Status::Usage
            } else {
                Status::Success
            }
        }
    };
    let _ = io::stdout().flush();
    status
}

fn parse(
    words: impl IntoIterator<Item = OsString>,
) -> clap::error::Result<impl FnOnce() -> Result<Status>> {
    let (words, further_devices) = commands::split_devices(words.into_iter())?;
    let command = Cli::try_parse_from(words)?.command;
    Ok(|| command.run(further_devices))
}

/// Tells of a failure, with the advice for it.
fn conclude(outcome: Result<Status>) -> Status {
    match outcome {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => Status::Success,
        Err(error) => {
            let advice = advice::of_error(&error).map(|it| format!("\n{it}"));
            console::error(format_args!("{error:#}{}", advice.unwrap_or_default()));
            exit::of_error(&error)
        }
    }
}

/// Whether the reader of our standard output went away, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
