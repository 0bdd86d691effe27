//! `hwtrace stats`: counts, rates, ranges, latencies, shares of time and losses.
//!
//! A `report` has the figures, which `json` and `text` show. `buses` and `profile` have both forms of
//! their own.

mod buses;
mod json;
mod profile;
mod report;
mod text;

use anyhow::Result;
use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{Stats, StatsOptions};
use hwtrace_query::{QueryError, Subject, SubjectId, find_field};

use self::report::Report;
use super::{elf, selection, stored};
use crate::console;
use crate::exit::Status;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    /// Split a span or an event by one of its fields, as in rd.target; may be repeated for others
    #[arg(long, value_name = "NAME.FIELD")]
    by: Vec<String>,

    /// List so many of each span's slowest, with their cycles and fields
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    slowest: Option<u32>,

    /// Show in which functions the samples of this program counter lie: a gauge, a state or an event
    #[arg(long, value_name = "NAME[.FIELD]", requires = "elf")]
    profile: Option<String>,

    #[command(flatten)]
    elf: elf::Args,

    #[command(flatten)]
    selection: selection::Args,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let trace = args.selection.open(&args.trace, &args.elf)?;
    let by = splits(&args.by, trace.subjects())?;
    let excerpt = args.selection.excerpt(&trace)?;
    let profile = args
        .profile
        .map(|name| profile::gather(&name, &trace, &excerpt));
    let profile = profile.transpose()?;
    let options = StatsOptions {
        by,
        slowest: args.slowest.unwrap_or(0) as usize,
        is_filtered: excerpt.is_filtered(),
    };
    let (stats, reading) =
        stored::with_progress(trace.trace(), |_| Stats::of(&trace, &excerpt, options))?;
    let mut report = Report::new(&trace, &excerpt, &stats, reading);
    (report.lists_slowest, report.profile) = (args.slowest.is_some(), profile);
    if args.selection.is_given() {
        report.count_only_what_was_taken();
    }
    let output = match args.json {
        true => console::json(&json::of(&report)),
        false => text::of(&report),
    };
    console::result(&output)?;
    report.warnings().iter().for_each(console::warning);
    for (_, condition) in trace.chip_filters() {
        console::warning(format_args!(
            "the device was told to send only `{}`, so the figures of those events are of what passed",
            printable(&condition)
        ));
    }
    Ok(stored::conclude(&report.reading.errors))
}

/// The fields that `--by` names: one name for each subject, and no list.
fn splits(paths: &[String], subjects: &[Subject]) -> Result<Vec<(SubjectId, usize)>, QueryError> {
    let mut splits: Vec<(SubjectId, usize)> = Vec::new();
    for path in paths {
        let fields = find_field(path, subjects)?;
        let refuse = |cause, help| Err(QueryError::new(path, 0..path.len(), cause, help));
        if fields
            .iter()
            .any(|&(subject, field)| subjects[subject].fields[field].is_list)
        {
            return refuse(
                "an array cannot be a group's key",
                "choose a field with one value",
            );
        }
        if fields
            .iter()
            .any(|new| splits.iter().any(|old| old.0 == new.0))
        {
            return refuse(
                "that is split by another field already",
                "narrow it with --where, and split it by this one",
            );
        }
        splits.extend(fields);
    }
    Ok(splits)
}
