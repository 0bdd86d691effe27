//! One table of a trace, to be read as often as one likes.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use hwtrace_analysis::{Completeness, Excerpt, Reading, StoredTrace};
use hwtrace_export::{ArrowTable, ExportError};
use serde_json::json;

use crate::commands::{elf, selection, stored};
use crate::console;
use crate::exit::{Status, refuse};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    #[arg(long)]
    name: String,

    #[command(flatten)]
    elf: elf::Args,

    #[command(flatten)]
    selection: selection::Args,

    #[command(flatten)]
    around: selection::AroundArgs,

    /// Another table has what follows --end, and with it the spans that are open then
    #[arg(long, requires = "end", conflicts_with = "around")]
    continued: bool,

    /// Read no packet yet, so that what is lost or damaged stays unknown
    #[arg(long)]
    columns_only: bool,
}

/// It has columns and rows once its [`Job`](super::Job) has succeeded.
#[derive(Clone, Default)]
pub struct Table(Arc<OnceLock<(StoredTrace, Excerpt, ArrowTable)>>);

impl Table {
    pub(super) fn prepare(&self, args: &Args) -> Result<Status> {
        let trace = args.selection.open(&args.trace, &args.elf)?;
        let table = ArrowTable::named(&trace, &args.name).map_err(explain)?;
        if args.columns_only {
            self.0.get_or_init(|| (trace, Excerpt::default(), table));
            console::result("{}")?;
            return Ok(Status::Success);
        }
        let excerpt = args.selection.excerpt_around(&trace, &args.around)?;
        let excerpt = if args.continued {
            excerpt.continued()
        } else {
            excerpt
        };
        let (takes, subjects) = (excerpt.takes(trace.subjects()), table.subjects());
        if !subjects.is_empty() && !subjects.iter().any(|&id| takes[id]) {
            return refuse(format_args!(
                "the condition is not about {:?}, so it would leave no row",
                args.name
            ));
        }
        let report = ArrowTable::losses_in(&trace, &excerpt).map_err(explain)?;
        let reading = Reading {
            totals: vec![report.totals],
            errors: report.errors,
        };
        let is_whole = excerpt.is_all_the_time();
        let completeness = Completeness::of_trace(trace.trace(), trace.root(), &reading, is_whole);
        let about = json!({
            "complete": completeness.verdict(),
            "flaws": Vec::from_iter(completeness.flaws()),
            "lack": format!("{}\n{}", stored::losses(&report.totals), stored::beyond_losses(&completeness)).trim_end(),
            "errors": Vec::from_iter(reading.errors.iter().map(ToString::to_string)),
            "sparse": subjects.iter().any(|&id| trace.subjects()[id].is_sparse()) && !args.name.starts_with("hwtrace_"),
        });
        stored::warn_of_chip_filters(&trace);
        console::result(&about.to_string())?;
        self.0.get_or_init(|| (trace, excerpt, table));
        Ok(stored::conclude(&reading.errors))
    }

    /// Its columns.
    pub fn schema(&self) -> Option<&SchemaRef> {
        Some(self.0.get()?.2.schema())
    }

    /// Hands `take` its rows, for as long as that wants more. It gives the damage that it has met.
    pub fn read(&self, take: impl FnMut(RecordBatch) -> bool) -> Result<Vec<String>> {
        let (trace, excerpt, table) = self
            .0
            .get()
            .ok_or_else(|| anyhow!("the table is not ready"))?;
        let report = table.read(trace, excerpt, take).map_err(explain)?;
        Ok(report.errors.iter().map(ToString::to_string).collect())
    }
}

fn explain(error: ExportError) -> anyhow::Error {
    match error {
        ExportError::Query(error) => error.into(),
        ExportError::Unlike(_) => anyhow!("{error}: open the folder of one"),
        other => other.into(),
    }
}
