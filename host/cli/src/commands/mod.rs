//! The subcommands.

mod generate;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Make an emitter's Verilog and metadata from a description
    Gen(generate::Args),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Gen(args) => generate::run(args),
        }
    }
}
