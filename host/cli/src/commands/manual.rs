//! `hwtrace completions` and `hwtrace man`, both made from the flags themselves.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::exit::Status;

#[derive(clap::Args)]
#[command(after_help = "For example: source <(hwtrace completions bash)")]
pub struct Completions {
    /// Whose language to write it in
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Status> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "hwtrace", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Status::Success)
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "For example: hwtrace man -o ~/.local/share/man/man1 && man hwtrace-capture"
)]
pub struct Man {
    /// Write hwtrace.1, hwtrace-capture.1 and so on here
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> Result<Status> {
        match &self.output {
            Some(dir) => std::fs::create_dir_all(dir)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), dir))
                .with_context(|| format!("cannot write to {}", dir.display()))?,
            None => clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?,
        }
        Ok(Status::Success)
    }
}
