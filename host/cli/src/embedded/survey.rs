//! The names and the runs of a trace. It reads no events.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use crate::commands::stored;
use crate::console;
use crate::exit::Status;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,
}

#[derive(Default)]
struct Run {
    bytes: u64,
    /// Of each stream, if it has times.
    periods: Vec<Option<(i64, i64)>>,
}

pub fn run(args: &Args) -> Result<Status> {
    let trace = args.trace.open_stored()?;
    let (files, mut runs) = (trace.trace(), BTreeMap::<_, Run>::new());
    for ((stream, named), period) in files
        .streams()
        .iter()
        .zip(trace.streams())
        .zip(files.periods())
    {
        let run = runs.entry((&named.device, &named.run)).or_default();
        run.bytes += (stream
            .paths()
            .filter_map(|it| Some(it.metadata().ok()?.len())))
        .sum::<u64>();
        run.periods.push(period.map(|it| it.into_inner()));
    }
    let runs = runs.into_iter().map(|((device, name), run)| {
        let periods: Option<Vec<_>> = run.periods.into_iter().collect();
        let period =
            periods.and_then(|all| all.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))));
        json!({ "device": device, "run": name, "bytes": run.bytes, "period_ns": period })
    });
    let names = trace.subjects().iter().map(|it| (&it.name, it.kind.name()));
    let survey = json!({ "names": BTreeMap::from_iter(names), "runs": Vec::from_iter(runs) });
    console::result(&survey.to_string())?;
    Ok(Status::Success)
}
