//! The simulator's command line.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgGroup, Parser};
use hwtrace_sim::{Pty, Scenario};

/// Run hwtrace's reference design, a DMA engine, in Verilator, and decode its UART at the pin
#[derive(Parser)]
#[command(version, group(ArgGroup::new("link").required(true)))]
struct Options {
    /// Print a pseudo-terminal's path, wait until a reader has it open, then send to it
    #[arg(long, group = "link")]
    pty: bool,
    /// Write the link's bytes to a file
    #[arg(long, value_name = "FILE", group = "link")]
    out: Option<PathBuf>,
    /// Record what the design did, as JSON lines
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    #[command(flatten)]
    scenario: Scenario,
}

fn main() -> ExitCode {
    match simulate(&Options::parse()) {
        Err(error) if !reader_left(&error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn simulate(options: &Options) -> Result<()> {
    let mut truth: Box<dyn Write> = match &options.truth {
        Some(path) => Box::new(create(path)?),
        None => Box::new(io::sink()),
    };
    if let Some(path) = &options.out {
        return options.scenario.play(&mut create(path)?, &mut truth);
    }
    let mut pty = Pty::new().context("cannot make a pseudo-terminal; try --out FILE")?;
    writeln!(io::stdout(), "{}", pty.path().display())?;
    pty.wait_for_reader()?;
    options.scenario.play(&mut pty, &mut truth)?;
    Ok(pty.close()?)
}

fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot create {}", path.display()))
}

fn reader_left(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
