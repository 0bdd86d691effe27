//! `hwtrace export`: a trace in the format of another tool.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use hwtrace_ctf::Dialect;

use super::{selection, stored};
use crate::console;
use crate::export::{Job, Outcome, output};
use crate::figures::plural;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    /// What to write
    #[arg(short, long, ignore_case = true)]
    format: Format,

    /// The file, or - for standard output; or the folder, which must be new or empty
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,

    #[command(flatten)]
    selection: selection::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A file for Perfetto: counters as tracks, spans as slices, losses marked
    Perfetto,
    /// A waveform file for GTKWave and Surfer, unknown across a loss
    Vcd,
    /// A file with a JSON object on each line
    Jsonl,
    /// A folder with a table for each type of event
    Csv,
    /// The same with typed columns, for DuckDB and Spark
    Parquet,
    /// A trace in CTF 1.8
    Ctf,
    /// A trace in CTF 2
    Ctf2,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let trace = args.trace.open()?;
    let selection = args.selection.selection(&trace, None)?;
    let (reader, period) = (selection.plain_reader(&trace), selection.period.clone());
    args.selection.period.warn_if_outside(&period, &trace);
    let job = Job {
        trace: &trace,
        root: &args.trace.dir,
        reader,
        period,
        wanted: &|name| selection.names.as_ref().is_none_or(|names| names(name)),
    };
    let outcome = stored::with_progress(&trace, |_| write(job, &args))?;
    outcome.warnings.iter().for_each(console::warning);
    let place = match args.output.to_str() {
        Some("-") => String::new(),
        _ => format!(" to {}", args.output.display()),
    };
    console::line(format_args!(
        "Exported {}{place}; {}",
        plural(outcome.totals.events, "event"),
        stored::losses(&outcome.totals)
    ));
    Ok(stored::conclude(&outcome.errors))
}

fn write(job: Job, args: &Args) -> Result<Outcome> {
    let path = &args.output;
    output::check_apart(path, &args.trace.dir)?;
    match args.format {
        Format::Perfetto => output::file(path, |out| job.perfetto(out)),
        Format::Vcd => output::file(path, |out| job.vcd(out)),
        Format::Jsonl => output::file(path, |out| job.jsonl(out)),
        Format::Csv => output::folder(path, |folder| job.csv(folder)),
        Format::Parquet => output::folder(path, |folder| job.parquet(folder)),
        Format::Ctf => ctf(job, args, Dialect::Ctf1),
        Format::Ctf2 => ctf(job, args, Dialect::Ctf2),
    }
}

fn ctf(job: Job, args: &Args, dialect: Dialect) -> Result<Outcome> {
    output::check_not_under(&args.output, &args.trace.dir)?;
    output::folder(&args.output, |folder| job.ctf(folder, dialect))
}
