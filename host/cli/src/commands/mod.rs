//! The subcommands.

mod capture;
mod generate;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Record a device's packets as a trace, with a live dashboard
    Capture(Box<capture::Args>),
    /// Make an emitter's Verilog and metadata from a description
    Gen(generate::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Capture(args) => capture::run(*args),
            Self::Gen(args) => generate::run(args),
        }
    }
}
