//! `hwtrace diff`: compares the rates, percentiles and shares of two traces.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hwtrace_analysis::figures::{duration, percent, plural, significant};
use hwtrace_analysis::{Difference, Excerpt, Figures, Stats, StatsOptions, StoredTrace, Unit};
use hwtrace_ctf::TraceError;
use serde_json::json;

use super::stored;
use crate::exit::Status;
use crate::table::{Table, or_dash, rate};
use crate::{console, exit};

#[derive(clap::Args)]
pub struct Args {
    /// The trace to compare with, or any folder above traces
    old: PathBuf,

    /// The trace to judge
    new: PathBuf,

    /// Exit with 4 if a figure has risen or fallen by more than this part of its old value
    #[arg(long, value_name = "PERCENT", default_value = "10%", value_parser = tolerance)]
    tolerance: f64,

    /// Compare only the events, spans and states with such a name, as in 'rd*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<glob::Pattern>,

    /// List the figures that are within the tolerance too
    #[arg(long)]
    all: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    how: stored::Opening,
}

/// A bare number could be a percentage or a fraction.
fn tolerance(text: &str) -> Result<f64, &'static str> {
    let percent = text
        .trim()
        .strip_suffix('%')
        .or(Some(text).filter(|it| it.trim() == "0"));
    let percent = percent.and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent
        .map(|percent| percent / 100.0)
        .ok_or("write a percentage with its sign, such as 10% or 2.5%")
}

pub fn run(args: Args) -> Result<Status> {
    let (old, new) = (args.open(&args.old)?, args.open(&args.new)?);
    let subjects = || old.subjects().iter().chain(new.subjects());
    let is_idle = |glob: &&glob::Pattern| !subjects().any(|it| glob.matches(&it.name));
    if let Some(glob) = args.only.iter().find(is_idle) {
        let cause = format!("neither trace has a source like {:?}", glob.as_str());
        return Err(exit::Usage(cause).into());
    }
    let mut errors = Vec::new();
    let old = args.measure(&old, &mut errors)?;
    let differences = old.compare(&args.measure(&new, &mut errors)?, args.tolerance);
    if differences.is_empty() {
        let cause = "the traces have no rate, latency or share to compare";
        return Err(exit::Usage(cause.into()).into());
    }
    let report = match args.json {
        true => console::json(&json(&differences, args.tolerance)),
        false => args.text(&differences),
    };
    // The verdict stands even if nobody reads the result.
    let written = console::result(&report);
    if !errors.is_empty() {
        return Ok(stored::conclude(&errors));
    }
    match exit::of_verdicts(differences.iter().map(|it| it.is_within)) {
        Some(failure) => Ok(failure),
        None => Ok(written.map(|()| Status::Success)?),
    }
}

impl Args {
    fn open(&self, dir: &Path) -> Result<StoredTrace> {
        self.how.understand(self.how.options()?.open(dir)?, dir)
    }

    fn measure(&self, trace: &StoredTrace, errors: &mut Vec<TraceError>) -> Result<Figures> {
        let gather = |_: &_| Stats::of(trace, &Excerpt::default(), StatsOptions::default());
        let (stats, reading) = stored::with_progress(trace.trace(), gather)?;
        errors.extend(reading.errors);
        let is_wanted =
            |name: &str| self.only.is_empty() || self.only.iter().any(|it| it.matches(name));
        Ok(Figures::new(&stats, trace.subjects(), is_wanted))
    }

    fn text(&self, differences: &[Difference]) -> String {
        let mut table = Table::new(["measure", "old", "new", "change", "<"]);
        for difference in differences
            .iter()
            .filter(|it| self.all || it.is_within != Some(true))
        {
            let [old, new] = [difference.old, difference.new].map(|figure| {
                or_dash(figure, |figure| match difference.unit {
                    Unit::Nanoseconds => duration(figure as u64),
                    Unit::PerSecond => format!("{}/s", rate(figure)),
                    Unit::Share => percent(figure),
                })
            });
            let change = or_dash(difference.change(), |change| {
                format!(
                    "{}{}%",
                    if change > 0.0 { "+" } else { "" },
                    significant(100.0 * change, 3)
                )
            });
            let verdict = match difference.is_within {
                Some(true) => "",
                Some(false) => "past the tolerance",
                None => "unknown: events were lost, or its spans or state are not known",
            };
            table.row(&difference.measure, [old, new, change, verdict.into()]);
        }
        let count = |verdict| {
            differences
                .iter()
                .filter(|it| it.is_within == verdict)
                .count()
        };
        let unknown = Some(count(None)).filter(|&count| count > 0);
        format!(
            "Of {}, {} changed by more than {}%{}.\n{table}",
            plural(differences.len() as u64, "figure"),
            count(Some(false)),
            significant(100.0 * self.tolerance, 6),
            unknown
                .map(|count| format!(", and {count} may have"))
                .unwrap_or_default(),
        )
    }
}

fn json(differences: &[Difference], tolerance: f64) -> serde_json::Value {
    let entry = |difference: &Difference| {
        json!({
            "measure": difference.measure,
            "unit": match difference.unit {
                Unit::Nanoseconds => "ns",
                Unit::PerSecond => "per_second",
                Unit::Share => "share",
            },
            "old": difference.old,
            "new": difference.new,
            "change": difference.change(),
            "within": difference.is_within,
        })
    };
    let figures: Vec<_> = differences.iter().map(entry).collect();
    json!({ "version": 1, "tolerance": tolerance, "figures": figures })
}
