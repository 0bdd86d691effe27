//! `hwtrace export`: a trace in the format of another tool.

use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};
use hwtrace_analysis::{Completeness, Reading};
use hwtrace_ctf::Dialect;
use hwtrace_export::{self as export, Destination, Export, ExportError, Key, Refusal};

use super::{elf, selection, stored};
use crate::exit::{Status, refuse};
use crate::{console, process};
use hwtrace_analysis::figures::plural;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    /// What to write
    #[arg(short, long, ignore_case = true)]
    format: Format,

    /// The file, or - for standard output; or the folder. An earlier export there is replaced
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,

    /// Replace whatever has that name, but never the files of a trace or a capture
    #[arg(long)]
    force: bool,

    /// Add to a data set of many captures in Parquet, as this partition, such as capture=monday; may be repeated
    #[arg(long, value_name = "KEY=VALUE", conflicts_with = "force")]
    partition: Vec<Key>,

    #[command(flatten)]
    elf: elf::Args,

    #[command(flatten)]
    selection: selection::Args,

    #[command(flatten)]
    around: selection::AroundArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A file for Perfetto: counters as tracks, spans as slices, losses marked
    Perfetto,
    /// A waveform file for GTKWave and Surfer, unknown across a loss
    Vcd,
    /// A file with a JSON object on each line
    Jsonl,
    /// A folder with a table for each type of event and each span
    Csv,
    /// The same with typed columns, for DuckDB, pandas and Spark
    Parquet,
    /// A trace in CTF 1.8
    Ctf,
    /// A trace in CTF 2
    Ctf2,
}

impl From<Format> for export::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Perfetto => Self::Perfetto,
            Format::Vcd => Self::Vcd,
            Format::Jsonl => Self::Jsonl,
            Format::Csv => Self::Csv,
            Format::Parquet => Self::Parquet,
            Format::Ctf => Self::Ctf(Dialect::Ctf1),
            Format::Ctf2 => Self::Ctf(Dialect::Ctf2),
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    let (path, replaces_any) = (&*args.output, args.force);
    let place = format!(" to {}", path.display());
    let (destination, place) = match (path.to_str(), &*args.partition, args.format) {
        (Some("-"), [], _) | (Some("-"), _, Format::Parquet) => {
            (Destination::Stdout, String::new())
        }
        (_, [], _) => (Destination::Path { path, replaces_any }, place),
        (_, keys, _) if Key::any_repeats(keys) => return refuse("--partition has one key twice"),
        (_, keys, Format::Parquet) => (Destination::Dataset { path, keys }, place),
        _ => return refuse("--partition is for --format parquet"),
    };
    let explain = |error| explain(error, destination);
    let trace = args.selection.open(&args.trace, &args.elf)?;
    // A copy of a decrypted capture is as private as that is.
    if trace
        .trace()
        .streams()
        .iter()
        .any(|it| process::is_private(it.path()))
    {
        process::keep_files_private();
    }
    let export = Export::new(&trace, args.format.into(), destination).map_err(explain)?;
    let excerpt = args.selection.excerpt_around(&trace, &args.around)?;
    let report = stored::with_progress(trace.trace(), |_| export.write(&excerpt));
    let report = report.map_err(explain)?;
    report.warnings.iter().for_each(console::warning);
    console::line(format_args!(
        "Exported {}{place}; {}",
        plural(report.totals.events, "event"),
        stored::losses(&report.totals)
    ));
    let reading = Reading {
        totals: vec![report.totals],
        errors: report.errors,
    };
    let completeness = Completeness::of_trace(
        trace.trace(),
        trace.root(),
        &reading,
        excerpt.is_all_the_time(),
    );
    stored::beyond_losses(&completeness)
        .lines()
        .for_each(console::warning);
    Ok(stored::conclude(&reading.errors))
}

/// Adds the advice, or the name that the system's errors lack.
fn explain(error: ExportError, destination: Destination) -> Error {
    match (advice(&error), error, destination) {
        (Some(advice), error, _) => anyhow!("{error}: {advice}"),
        (_, ExportError::Io(error), Destination::Stdout) => error.into(),
        (
            _,
            ExportError::Io(error),
            Destination::Path { path, .. } | Destination::Dataset { path, .. },
        ) => Error::new(error).context(format!("cannot write {}", path.display())),
        (_, error, _) => error.into(),
    }
}

fn advice(error: &ExportError) -> Option<&'static str> {
    Some(match error {
        ExportError::Refused { reason, .. } => match reason {
            Refusal::IsFolder => "name the file",
            Refusal::NotFolder => "name a new or empty one",
            Refusal::OtherFile => "name another file, or replace it with --force",
            Refusal::OtherFolder => {
                "name another folder, or delete all in it with --force. A data set needs its --partition"
            }
            Refusal::OtherDataset(_) => "give its keys in their order, or name another folder",
            Refusal::PartitionOfDamaged => "give it other keys. `hwtrace check` shows the damage",
            _ => "name another place",
        },
        ExportError::KeyIsColumn { .. } => "choose another key",
        ExportError::NoTimes(_) => "use csv, jsonl or parquet",
        ExportError::Redeclared { .. } => "export its traces one at a time",
        ExportError::TooManyWindows { .. } => "narrow --around, or give --begin and --end",
        _ => return None,
    })
}
