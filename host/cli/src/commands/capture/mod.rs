//! `hwtrace capture`: opens the link, watches the capture, and reports on it.

mod args;
mod control;
mod link;
mod progress;
mod report;
mod retention;
mod signals;

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use hwtrace_capture::link::{About, DumpLink};
use hwtrace_capture::{Capture, CaptureError, Layout, Options, Outcome, Tap};
use hwtrace_ctf::{Key, Metadata, limits};

pub use self::args::Args;
use self::progress::Progress;
use crate::console;
use hwtrace_analysis::figures;

pub fn run(args: Args) -> Result<ExitCode> {
    let mut options = options(&args)?;
    let has_dashboard = !args.no_tui && !args.json && io::stdout().is_terminal();
    let tap;
    (options.tap, tap) = has_dashboard.then(Tap::open).unzip();
    let stop = signals::stop_flag()?;
    let link = match &args.dump {
        Some(path) => {
            let dump = DumpLink::open(path, options.layout.take(), &options.unpacker())?;
            options.layout = dump.layout();
            Box::new(dump)
        }
        None => link::open(&args, &options)?,
    };
    let about = link.about();
    // The demo keeps its own time, so that the same duration always gives the same trace.
    let duration = args.duration.filter(|_| args.demo.is_none());
    let capture = Capture::start(link, &options, duration, stop)?;
    signals::trigger(&capture)?;

    let mut progress = Progress::new(&about);
    if let Some(tap) = tap {
        // A terminal that fails us is no reason to end a capture.
        if let Err(error) = hwtrace_dashboard::watch(&capture, tap, &about, &options) {
            console::warning(format_args!("the dashboard cannot be shown: {error}"));
        }
    }
    progress.follow(&capture, &options.dir);
    let outcome = capture
        .finish()
        .map_err(|error| explain(error, &options.dir))?;
    if let Some(error) = &outcome.refusal {
        retention::refuse(error);
    }
    progress.tell_news(&outcome.last);
    conclude(&args, &about, &options.dir, &outcome)
}

fn options(args: &Args) -> Result<Options> {
    let dir = args.output.clone().unwrap_or_else(default_dir);
    hwtrace_capture::check_folder(&dir)?;
    // A pipe has no second chance either.
    let is_recorded = args.dump.is_some() || args.file.as_ref().is_some_and(|path| path.is_file());
    let key = args.key.read()?;
    let layout = (args.metadata.as_deref()).map(|path| read_layout(path, key.as_ref()));
    let mut options = Options {
        is_live: !is_recorded,
        layout: layout.transpose()?,
        key,
        assumed_hz: args.clock_freq,
        max_packet_bytes: args.max_packet,
        raw: args.raw.clone(),
        orders: args.control.orders(),
        flush: args.control.flush,
        ..Options::new(dir)
    };
    args.retention.apply(&mut options);
    Ok(options)
}

/// Named for the local time, with a number after it if that name is taken.
fn default_dir() -> PathBuf {
    let name = jiff::ZonedDateTime::now()
        .strftime("hwtrace-%Y%m%d-%H%M%S")
        .to_string();
    let mut dir = PathBuf::from(&name);
    for number in 2.. {
        if !dir.exists() {
            break;
        }
        dir = format!("{name}-{number}").into();
    }
    dir
}

fn read_layout(path: &Path, key: Option<&Key>) -> Result<Arc<Layout>> {
    // A packetized file is longer than its text, which the parser holds to the limit.
    let (mut bytes, most) = (Vec::new(), 2 * limits::METADATA_BYTES as u64);
    File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read the metadata file {}", path.display()))?;
    let name = || path.display().to_string();
    let metadata = Metadata::from_bytes_with_key(&bytes, key).with_context(name)?;
    Ok(Arc::new(Layout::new(metadata).with_context(name)?))
}

fn explain(error: CaptureError, dir: &Path) -> anyhow::Error {
    match error {
        CaptureError::Store(error) => anyhow!(
            "{:#}\nThe capture has ended. All that it stored in {} opens as it is.",
            anyhow!(error),
            dir.display()
        ),
        other => other.into(),
    }
}

fn conclude(args: &Args, about: &About, dir: &Path, outcome: &Outcome) -> Result<ExitCode> {
    let totals = &outcome.summary.totals;
    let text = match totals.counts.packets {
        _ if args.json => figures::printable_json(&outcome.summary.to_json()),
        0 => String::new(),
        _ => report::closing(&outcome.summary, dir),
    };
    // The exit status says how the capture went, even if nobody reads the summary.
    if let Err(error) = anstream::stdout().write_all(text.as_bytes())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(error).context("cannot print the summary");
    }
    if let (0, Some(trouble)) = (totals.counts.packets, &outcome.last.trouble) {
        let (cause, advice) = (trouble.cause(), trouble.advice(about.medium));
        bail!(
            "no packet was stored from {}: {cause}\n{advice}",
            about.name
        );
    }
    if let (0, Some(flight)) = (totals.counts.packets, outcome.summary.flight_recorder) {
        bail!(
            "no packet was stored: nothing triggered among {}, with {}",
            figures::plural(flight.events_seen, "event"),
            report::losses(totals)
        );
    }
    if args.strict && !totals.is_lossless() {
        console::error(format_args!("--strict: {}", report::losses(totals)));
        return Ok(crate::exit::UNKNOWN.into());
    }
    Ok(ExitCode::SUCCESS)
}
