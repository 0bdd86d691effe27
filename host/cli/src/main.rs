//! The `hwtrace` program: a thin command line over the libraries.
//!
//! | Module | Job |
//! |---|---|
//! | [`commands`] | one module for each subcommand: its flags, and what it does |
//! | [`console`] | warnings and errors on standard error |
//! | [`demo`] | the model device behind `--demo` |
//! | [`exit`] | the exit statuses |
//! | [`table`] | figures in columns |

mod commands;
mod console;
mod demo;
mod exit;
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
    match Cli::parse().command.run() {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            console::error(format_args!("{error:#}"));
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
