//! `hwtrace stats`: counts, rates, field ranges, span latencies and losses.
//!
//! One pass fills a `tally` of the kinds of event, whose `spans` each keep a histogram. None of
//! them grows with the length of the trace. `report` shows the result.

mod report;
mod spans;
mod tally;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use hwtrace_ctf::{Item, NoticeKind, Totals, Trace, TraceError};

use super::stored;
use tally::Tally;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// All that one pass over a trace shows.
struct Stats {
    tally: Tally,
    /// For each stream.
    totals: Vec<Totals>,
    /// When the trace begins and ends, in nanoseconds.
    period: Option<(i64, i64)>,
    errors: Vec<TraceError>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let trace = args.trace.open()?;
    let stats = stored::with_progress(&trace, |_| gather(&trace))?;
    let report = match args.json {
        true => format!("{:#}\n", report::json(&trace, &stats)),
        false => report::text(&trace, &stats),
    };
    io::stdout().write_all(report.as_bytes())?;
    Ok(stored::conclude(&stats.errors))
}

fn gather(trace: &Trace) -> Result<Stats> {
    let (mut reader, mut tally, mut errors) = (trace.reader(), Tally::default(), Vec::new());
    while let Some(item) = reader.read().transpose() {
        match item {
            Ok(Item::Event(record)) => tally.add(&record).with_context(|| {
                let (path, name) = (record.stream.path(), &record.event.class().name);
                format!("{}: event {name:?}", path.display())
            })?,
            Ok(Item::Notice(notice)) if notice.kind == NoticeKind::StepBack => {}
            Ok(Item::Notice(loss)) => tally.spans.abandon(loss.stream.index()),
            Err(error) => errors.push(error),
        }
    }
    Ok(Stats {
        tally,
        totals: reader.totals().collect(),
        period: trace.begin().zip(trace.end()),
        errors,
    })
}
