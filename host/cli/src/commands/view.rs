//! `hwtrace view`: the dashboard on a stored trace.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};

use super::{elf, stored};
use crate::exit::Status;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    #[command(flatten)]
    elf: elf::Args,
}

pub fn run(args: Args) -> Result<Status> {
    let trace = args
        .elf
        .attach(args.trace.open_stored()?, i64::MIN..=i64::MAX)?;
    ensure!(
        io::stdout().is_terminal(),
        "view needs a terminal\nFor text, use `hwtrace print` or `hwtrace stats`."
    );
    hwtrace_dashboard::browse(trace, &args.trace.dir).context("the dashboard cannot be shown")?;
    Ok(Status::Success)
}
