//! `hwtrace check`: decodes all of a trace, and says what it holds and what it lacks.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use hwtrace_ctf::{Totals, Verdict};

use super::stored;
use crate::console;
use crate::figures::plural;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Exit with 3 unless it is known that no event was discarded and no packet lost
    #[arg(long)]
    strict: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let trace = args.trace.open()?;
    let Verdict {
        streams, errors, ..
    } = stored::with_progress(&trace, |_| trace.check());
    let total: Totals = streams.iter().copied().sum();
    let result = if args.json {
        format!("{:#}", stored::summary(trace.streams(), &streams, &errors))
    } else {
        format!(
            "{}: {} in {} of {}; {}.",
            if errors.is_empty() {
                "Valid"
            } else {
                "Readable before the damage"
            },
            plural(total.events, "event"),
            plural(total.packets, "packet"),
            plural(streams.len() as u64, "stream"),
            stored::losses(&total),
        )
    };
    let written = writeln!(io::stdout(), "{result}");
    for (stream, totals) in trace.streams().iter().zip(&streams) {
        if totals.steps_back > 0 {
            let (path, events) = (stream.path().display(), plural(totals.steps_back, "event"));
            console::warning(format_args!("{path}: time steps back at {events}"));
        }
    }
    // The verdict stands even if nobody reads the result.
    if !errors.is_empty() {
        return Ok(stored::conclude(&errors));
    }
    if args.strict && !total.is_lossless() {
        console::error(format_args!("--strict: {}", stored::losses(&total)));
        return Ok(ExitCode::from(3));
    }
    written?;
    Ok(ExitCode::SUCCESS)
}
