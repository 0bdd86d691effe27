//! `hwtrace check`: decodes all of a trace, says what it holds and lacks, and tests requirements.

use anyhow::Result;
use hwtrace_analysis::{Completeness, Reading};
use hwtrace_ctf::{Repair, Totals, Trace, TraceError, Verdict};
use serde_json::json;

use super::requirements::{self, Ruling};
use super::stored;
use crate::exit::Status;
use crate::{console, exit};
use hwtrace_analysis::figures::plural;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    /// Exit with 3 unless the trace is known to be complete
    #[arg(long)]
    strict: bool,

    /// Mend a torn last write, so that stock tools read the trace; the cut bytes go to a dotfile
    #[arg(long)]
    repair: bool,

    #[command(flatten)]
    requirements: requirements::Args,
}

pub fn run(args: Args) -> Result<Status> {
    let repairs = match args.repair {
        true => repair(&check(&args.trace.open()?))?,
        false => Vec::new(),
    };
    let trace = args.trace.open()?;
    let understand = || args.trace.how.understand(trace.clone(), &args.trace.dir);
    let named = (args.requirements.are_given() || args.trace.how.has_names()).then(understand);
    let ruling = named
        .map(|named| args.requirements.rule(&named?))
        .transpose()?;
    let (rulings, reading) = ruling.unwrap_or_default();
    // Testing requirements on a whole trace has decoded all of it already.
    let reading = reading.unwrap_or_else(|| check(&trace));
    let completeness = Completeness::of_trace(&trace, &args.trace.dir, &reading, true);
    let (streams, errors) = (reading.totals, reading.errors);
    let total: Totals = streams.iter().copied().sum();
    let result = if args.json {
        let entry = |repair: &Repair| {
            json!({
                "path": repair.path.to_string_lossy(),
                "bytes": repair.bytes,
                "kept_in": repair.kept_in.to_string_lossy(),
            })
        };
        let mut summary = stored::summary(trace.streams(), &streams, &errors, &completeness);
        summary["repairs"] = repairs.iter().map(entry).collect();
        summary["requirements"] = rulings.iter().map(Ruling::json).collect();
        console::json(&summary)
    } else {
        format!(
            "{}: {} in {} of {}; {}.\n{}{}",
            if errors.is_empty() {
                "Valid"
            } else {
                "Readable in spite of damage"
            },
            plural(total.events, "event"),
            plural(total.packets, "packet"),
            plural(streams.len() as u64, "stream"),
            stored::losses(&total),
            stored::beyond_losses(&completeness),
            requirements::table(&rulings),
        )
    };
    let written = console::result(&result);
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
    let is_doubtful = args.strict && !completeness.is_complete();
    if is_doubtful {
        console::error(format_args!(
            "--strict: {}\n{completeness}",
            stored::losses(&total)
        ));
    }
    let verdicts = rulings
        .iter()
        .map(Ruling::is_met)
        .chain(is_doubtful.then_some(None));
    if let Some(failure) = exit::of_verdicts(verdicts) {
        return Ok(failure);
    }
    written?;
    Ok(Status::Success)
}

fn check(trace: &Trace) -> Reading {
    let Verdict {
        streams, errors, ..
    } = stored::with_progress(trace, |_| trace.check());
    Reading {
        totals: streams,
        errors,
    }
}

/// Tells of each repair as it is made, so that a later failure hides none.
fn repair(reading: &Reading) -> Result<Vec<Repair>, TraceError> {
    let tell = |repair: &Repair| {
        console::line(format_args!(
            "Repaired {}: its last {} went to {}",
            repair.path.display(),
            plural(repair.bytes, "byte"),
            repair.kept_in.display()
        ));
    };
    let repairs = reading
        .errors
        .iter()
        .filter_map(|error| error.repair().transpose());
    repairs.map(|repair| repair.inspect(tell)).collect()
}
