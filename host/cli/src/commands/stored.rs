//! What the commands that read a stored trace share.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use hwtrace_analysis::{Completeness, Flaw, StoredTrace, declared_name};
use hwtrace_ctf::{OpenOptions, Stream, Totals, Trace, TraceError};
use hwtrace_hdl::units;
use hwtrace_query::find_span;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::key::KeyFile;
use super::order;
use crate::console;
use crate::exit::Status;
use crate::host::Host;
use hwtrace_analysis::figures::plural;

/// Work that ends within this time shows no bar.
const REDRAW: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[group(id = "stored")]
pub struct Args {
    /// A trace, or any folder above traces
    pub dir: PathBuf,

    #[command(flatten)]
    pub how: Opening,
}

/// How traces are opened and understood.
#[derive(clap::Args)]
pub struct Opening {
    /// The clock's true frequency [default: as the metadata declares, or else 1GHz]
    #[arg(long, value_name = "HZ", value_parser = units::hertz)]
    clock_freq: Option<u64>,

    #[command(flatten)]
    key: KeyFile,

    #[command(flatten)]
    order: order::Args,
}

impl Args {
    pub fn open(&self) -> Result<Trace> {
        Ok(self.how.options()?.open(&self.dir)?)
    }

    pub fn open_stored(&self) -> Result<StoredTrace> {
        self.how.understand(self.open()?, &self.dir)
    }
}

impl Opening {
    pub fn options(&self) -> Result<OpenOptions> {
        let options = OpenOptions::default().dates(true).key(self.key.read()?);
        let options = options.stop(
            Host::current()
                .map(|it| it.stop.clone())
                .unwrap_or_default(),
        );
        Ok(match self.clock_freq {
            Some(hz) => options.true_frequency_hz(hz),
            None => options,
        })
    }

    /// Finds the names in a trace that was opened by `dir`.
    pub fn understand(&self, trace: Trace, dir: &Path) -> Result<StoredTrace> {
        let orders = self.order.orders();
        let trace = StoredTrace::new(trace, dir, orders.clone());
        for (span, _) in orders {
            find_span(&span, trace.subjects())?;
        }
        Ok(trace)
    }

    /// Whether it says anything that only the names can show to be wrong.
    pub fn has_names(&self) -> bool {
        !self.order.orders().is_empty()
    }
}

/// Does `work` under a bar that shows how much of `trace` has been read, if standard error is a
/// terminal. Lines for standard error must go through the bar's `suspend`.
pub fn with_progress<T>(trace: &Trace, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let template = "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::hidden().with_style(style);
    if Host::current().is_some() {
        return work(&bar);
    }
    bar.set_length(trace.bytes());
    let outcome = thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        let bar = &bar;
        scope.spawn(move || {
            let is_working = || done.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout);
            if is_working() {
                bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            }
            while is_working() {
                // Conditions may need the trace read more than once.
                bar.set_position(trace.bytes_read().saturating_sub(1) % trace.bytes().max(1));
            }
        });
        work(bar)
    });
    bar.finish_and_clear();
    outcome
}

/// Shows each error, and gives the exit status.
pub fn conclude(errors: &[TraceError]) -> Status {
    errors.iter().for_each(console::error);
    if errors.is_empty() {
        Status::Success
    } else {
        Status::Failure
    }
}

/// `3 events discarded, 0 packets lost`.
pub fn losses(totals: &Totals) -> String {
    let part = |value: Option<u64>, noun, what| match value {
        Some(value) => format!("{} {what}", plural(value, noun)),
        None => format!("an unknown number of {noun}s {what}"),
    };
    let discarded = part(totals.events_discarded, "event", "discarded");
    format!(
        "{discarded}, {}",
        part(totals.packets_lost, "packet", "lost")
    )
}

/// The verdict as a line of its own, where the counts of [`losses`] do not already give it.
pub fn beyond_losses(completeness: &Completeness) -> String {
    let is_shown = |flaw| {
        matches!(
            flaw,
            Flaw::EventsDiscarded | Flaw::PacketsLost | Flaw::Uncounted
        )
    };
    match completeness.flaws().all(is_shown) {
        true => String::new(),
        false => format!("{completeness}\n"),
    }
}

/// The keys that `check --json` and `stats --json` have in common.
pub fn summary(
    streams: &[Stream],
    totals: &[Totals],
    errors: &[TraceError],
    completeness: &Completeness,
) -> Value {
    let stream = |(stream, totals): (&Stream, _)| {
        let mut entry = counts(totals);
        entry["path"] = stream.path().to_string_lossy().into();
        let name = declared_name(stream.metadata(), stream.class().id, stream.instance_id());
        entry["name"] = name
            .or_else(|| Some(stream.path().file_name()?.to_string_lossy().into()))
            .into();
        entry["stream_id"] = stream.class().id.into();
        entry["stream_instance_id"] = stream.instance_id().into();
        entry
    };
    let error = |error: &TraceError| json!({ "path": error.path().to_string_lossy(), "offset": error.offset(), "message": error.to_string() });
    let mut summary = counts(&totals.iter().copied().sum());
    summary["version"] = 1.into();
    summary["complete"] = completeness.verdict().into();
    summary["flaws"] = json!(Vec::from_iter(completeness.flaws()));
    summary["streams"] = streams.iter().zip(totals).map(stream).collect();
    summary["errors"] = errors.iter().map(error).collect();
    summary
}

fn counts(totals: &Totals) -> Value {
    json!({
        "packets": totals.packets,
        "events": totals.events,
        "events_discarded": totals.events_discarded,
        "packets_lost": totals.packets_lost,
        "steps_back": totals.steps_back,
    })
}
