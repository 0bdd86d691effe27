//! One table of a trace, to be read as often as one likes.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{Completeness, Excerpt, Reading, StoredTrace};
use hwtrace_export::{ArrowTable, ExportError};
use hwtrace_query::{Condition, Query, Subject, SubjectId};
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

    /// Say what the whole trace lacks, since a part that has lost all its rows has none to say so
    #[arg(long)]
    part: bool,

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
        let (all, own) = (trace.subjects(), table.subjects());
        let own = if args.name.starts_with("hwtrace_") {
            &[]
        } else {
            own
        };
        let condition = args
            .selection
            .filter
            .as_ref()
            .map(|it| it.check(all))
            .transpose()?;
        if !own.is_empty() && condition.as_ref().is_some_and(|it| !chooses(it, own, all)) {
            return refuse(format_args!(
                "the condition is not about {:?}, so it would leave no row",
                args.name
            ));
        }
        if args.columns_only {
            let is_sequence = condition.is_some_and(|it| it.is_sequence());
            self.0.get_or_init(|| (trace, Excerpt::default(), table));
            console::result(&json!({ "is_sequence": is_sequence }).to_string())?;
            return Ok(Status::Success);
        }
        let excerpt = args.selection.excerpt_around(&trace, &args.around)?;
        let excerpt = if args.continued {
            excerpt.continued()
        } else {
            excerpt
        };
        let judged = if args.part {
            &Excerpt::default()
        } else {
            &excerpt
        };
        let report = ArrowTable::losses_in(&trace, judged).map_err(explain)?;
        let reading = Reading {
            totals: vec![report.totals],
            errors: report.errors,
        };
        let is_whole = judged.is_all_the_time();
        let completeness = Completeness::of_trace(trace.trace(), trace.root(), &reading, is_whole);
        let mut flaws = Vec::from_iter(completeness.flaws().map(|it| json!(it)));
        let mut lacks = Vec::from_iter((!completeness.is_complete()).then(|| {
            let more = stored::beyond_losses(&completeness);
            format!("{}\n{more}", stored::losses(&report.totals))
                .trim_end()
                .to_owned()
        }));
        let left_out = left_out_by_chip(&trace, own);
        let complete = if left_out.is_empty() {
            completeness.verdict()
        } else {
            Some(false)
        };
        flaws.extend((!left_out.is_empty()).then(|| json!("left_out_by_chip")));
        lacks.extend(left_out);
        let about = json!({
            "complete": complete,
            "flaws": flaws,
            "lack": lacks.join("\n"),
            "errors": Vec::from_iter(reading.errors.iter().map(ToString::to_string)),
        });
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

/// Whether a condition can hold for any of these subjects, or for the span that they are part of.
fn chooses(condition: &Condition, own: &[SubjectId], all: &[Subject]) -> bool {
    let cases = condition.steps.last().into_iter().flat_map(|it| &it.cases);
    let is_own = |id| {
        own.iter()
            .any(|&it| it == id || all[it].part_of == Some(id))
    };
    // A wait that runs out is refused later, with its own message.
    cases
        .map(|it| it.occasion.subject())
        .any(|it| it.is_none_or(is_own))
}

/// Why the chip did not send all of these subjects, though that is no loss.
fn left_out_by_chip(trace: &StoredTrace, own: &[SubjectId]) -> Vec<String> {
    let all = trace.subjects();
    let applies = |text: &String| {
        let condition = text.parse().and_then(|it: Query| it.check(all));
        !own.is_empty() && !condition.is_ok_and(|it| !chooses(&it, own, all))
    };
    let filters = trace
        .chip_filters()
        .into_iter()
        .map(|it| it.1)
        .filter(applies);
    let sparse = own.iter().any(|&id| all[id].is_sparse());
    (filters.map(|it| format!("the device was told to send only `{}`", printable(&it))))
        .chain(
            sparse.then(|| {
                "the chip sent only the unusual ones in full; its histograms have all".into()
            }),
        )
        .collect()
}

fn explain(error: ExportError) -> anyhow::Error {
    match error {
        ExportError::Query(error) => error.into(),
        ExportError::Unlike(_) => anyhow!("{error}: open the folder of one"),
        other => other.into(),
    }
}
