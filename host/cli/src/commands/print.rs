//! `hwtrace print`: a trace as the text that Babeltrace prints.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use hwtrace_ctf::{Notice, Printer, Reader, TimeStyle, Trace, TraceError, TraceErrorKind};
use indicatif::ProgressBar;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{selection, stored};
use crate::console;

/// How often `--follow` looks for more.
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: stored::Args,

    /// Show times as the clock's cycles
    #[arg(long)]
    clock_cycles: bool,

    /// Show times as seconds from the clock's origin
    #[arg(long)]
    clock_seconds: bool,

    /// Leave out the time since the event before
    #[arg(long)]
    no_delta: bool,

    #[command(flatten)]
    selection: selection::Args,

    /// Go on printing what a capture adds, until Ctrl-C
    #[arg(short, long)]
    follow: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let trace = if args.follow {
        args.wait_for_trace()?
    } else {
        args.trace.open()?
    };
    let (mut reader, period) = args.selection.reader(&trace)?;
    let mut printer = args.printer(args.selection.zone());
    if args.follow {
        return follow(printer, reader);
    }
    args.selection.warn_if_outside(&period, &trace);
    let errors = if output_may_be_seen() {
        print(&mut printer, &mut reader, &ProgressBar::hidden())
    } else {
        stored::with_progress(&trace, |bar| print(&mut printer, &mut reader, bar))
    };
    Ok(stored::conclude(&errors?))
}

fn follow(mut printer: Printer, mut reader: Reader) -> Result<ExitCode> {
    loop {
        let start = Instant::now();
        reader.refresh()?;
        // With thousands of files, looking must not take a core from the capture.
        let pause = POLL.max(4 * start.elapsed());
        let errors = print(&mut printer, &mut reader, &ProgressBar::hidden())?;
        errors.iter().for_each(console::error);
        thread::sleep(pause);
    }
}

/// A bar must not be drawn between the lines, nor over a pager at the end of a pipe.
fn output_may_be_seen() -> bool {
    #[cfg(unix)]
    if let Ok(output) = std::fs::metadata("/dev/stdout")
        && std::os::unix::fs::FileTypeExt::is_fifo(&output.file_type())
    {
        return true;
    }
    io::stdout().is_terminal()
}

/// Warns of notices as they come, and keeps each file's first error for the end, where it is seen.
fn print(
    printer: &mut Printer,
    reader: &mut Reader,
    bar: &ProgressBar,
) -> io::Result<Vec<TraceError>> {
    let (times, mut errors, mut failed) = (printer.clone(), Vec::new(), HashSet::new());
    printer.print(reader, io::stdout(), |note| match note {
        Ok(notice) => bar.suspend(|| console::warning(describe(&notice, &times))),
        Err(error) => errors.extend(failed.insert(error.path().to_owned()).then_some(error)),
    })?;
    Ok(errors)
}

fn describe(notice: &Notice, printer: &Printer) -> String {
    let between = |(from, to)| {
        format!(
            " between [{}] and [{}]",
            printer.time(from),
            printer.time(to)
        )
    };
    let when = notice.between.map(between).unwrap_or_default();
    format!("{}{when} in {}", notice.kind, notice.path.display())
}

impl Args {
    /// A capture's folder has no trace until the first packet has come.
    fn wait_for_trace(&self) -> Result<Trace> {
        let (options, mut has_told) = (self.trace.options()?, false);
        let may_pass = |error: &TraceError| {
            error.is_incomplete()
                || error.kind() == TraceErrorKind::NoTrace && self.trace.dir.is_dir()
        };
        loop {
            match options.open(&self.trace.dir) {
                Ok(trace) if !trace.streams().is_empty() => return Ok(trace),
                Err(error) if !may_pass(&error) => return Err(error.into()),
                _ if std::mem::replace(&mut has_told, true) => thread::sleep(POLL),
                Err(error) if error.is_incomplete() => console::line(format_args!(
                    "Waiting for the rest of {}",
                    error.path().display()
                )),
                _ => console::line(format_args!(
                    "Waiting for a packet in {}",
                    self.trace.dir.display()
                )),
            }
        }
    }

    fn printer(&self, zone: TimeZone) -> Printer {
        let offset = move |second| {
            zone.to_offset(Timestamp::from_second(second).unwrap_or_default())
                .seconds()
        };
        let printer = Printer::new(match (self.clock_cycles, self.clock_seconds) {
            (true, _) => TimeStyle::Cycles,
            (_, true) => TimeStyle::Seconds,
            _ => TimeStyle::Zone(Arc::new(offset)),
        });
        if self.no_delta {
            printer.without_deltas()
        } else {
            printer
        }
    }
}
