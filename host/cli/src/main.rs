//! The `hwtrace` program: a thin command line over the libraries.
//!
//! | Module | Job |
//! |---|---|
//! | [`commands`] | one module for each subcommand: its flags, and what it does |
//! | [`advice`] | the next step, for what the libraries report |
//! | [`process`] | the settings of this process that only Unix has |
//! | [`console`] | warnings and errors on standard error |
//! | [`demo`] | the model device behind `--demo` |
//! | [`exit`] | the exit statuses |
//! | [`table`] | figures in columns |

mod advice;
mod commands;
mod console;
mod demo;
mod exit;
mod process;
mod table;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

/// Stream events and counters out of running FPGAs and firmware.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let (words, further_devices) = commands::split_devices(std::env::args_os());
    match Cli::parse_from(words).command.run(further_devices) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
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
