//! `hwtrace check`: decodes all of a trace, and says what it holds and what it lacks.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use hwtrace_ctf::{Repair, Totals, Trace, TraceError, Verdict};
use serde_json::json;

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

    /// Mend a torn last write, so that stock tools read the trace; the cut bytes go to a dotfile
    #[arg(long)]
    repair: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (mut trace, mut verdict) = check(&args)?;
    let repairs = if args.repair {
        repair(&verdict)?
    } else {
        Vec::new()
    };
    if !repairs.is_empty() {
        (trace, verdict) = check(&args)?;
    }
    let Verdict {
        streams, errors, ..
    } = verdict;
    let total: Totals = streams.iter().copied().sum();
    let result = if args.json {
        let entry = |repair: &Repair| {
            json!({
                "path": repair.path.to_string_lossy(),
                "bytes": repair.bytes,
                "kept_in": repair.kept_in.to_string_lossy(),
            })
        };
        let mut summary = stored::summary(trace.streams(), &streams, &errors);
        summary["repairs"] = repairs.iter().map(entry).collect();
        format!("{summary:#}")
    } else {
        format!(
            "{}: {} in {} of {}; {}.",
            if errors.is_empty() {
                "Valid"
            } else {
                "Readable in spite of damage"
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

fn check(args: &Args) -> Result<(Trace, Verdict)> {
    let trace = args.trace.open()?;
    let verdict = stored::with_progress(&trace, |_| trace.check());
    Ok((trace, verdict))
}

/// Tells of each repair as it is made, so that a later failure hides none.
fn repair(verdict: &Verdict) -> Result<Vec<Repair>, TraceError> {
    let tell = |repair: &Repair| {
        console::line(format_args!(
            "Repaired {}: its last {} went to {}",
            repair.path.display(),
            plural(repair.bytes, "byte"),
            repair.kept_in.display()
        ));
    };
    let repairs = verdict
        .errors
        .iter()
        .filter_map(|error| error.repair().transpose());
    repairs.map(|repair| repair.inspect(tell)).collect()
}
