//! `hwtrace print`: a trace as the text that Babeltrace prints.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use hwtrace_analysis::{GRACE_NS, Scout, Selection, StoredTrace, StreamId};
use hwtrace_ctf::{
    Item, Notice, OpenOptions, Printer, Reader, TimeStyle, Trace, TraceError, TraceErrorKind,
};
use hwtrace_query::{Kind, Subject};
use indicatif::ProgressBar;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{elf, selection, stored};
use crate::console;
use crate::exit::Status;

/// How often `--follow` looks for more.
const POLL: Duration = Duration::from_millis(100);

/// How long it waits for other streams, once one has passed `--end`.
const GRACE: Duration = Duration::from_nanos(GRACE_NS.unsigned_abs());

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

    /// Show the capture's fitted dates, which follow the clock's drift, in place of Babeltrace's
    #[arg(long)]
    dates: bool,

    /// Leave out the time since the event before
    #[arg(long)]
    no_delta: bool,

    #[command(flatten)]
    elf: elf::Args,

    #[command(flatten)]
    selection: selection::Args,

    #[command(flatten)]
    around: selection::AroundArgs,

    /// Go on printing what a capture adds, until Ctrl-C or --end
    #[arg(short, long, conflicts_with = "around")]
    follow: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let trace = if args.follow {
        args.wait_for_trace()?
    } else {
        args.options()?.open(&args.trace.dir)?
    };
    let mut job = Job::new(&args, &trace)?;
    let errors = if args.follow {
        job.follow()
    } else if output_may_be_seen() {
        job.print_all(&ProgressBar::hidden())
    } else {
        stored::with_progress(&trace, |bar| job.print_all(bar))
    };
    Ok(stored::conclude(&errors?))
}

struct Job {
    printer: Printer,
    reader: Reader,
    selection: Selection,
    /// Present if a condition chooses what is printed; with its number for each stream.
    scout: Option<(Scout, Vec<StreamId>)>,
}

impl Job {
    fn new(args: &Args, trace: &Trace) -> Result<Self> {
        let selection = args.selection.selection(trace, Some(&args.around))?;
        if !args.follow {
            args.selection
                .period
                .warn_if_outside(&selection.period, trace);
        }
        let has_condition = selection.filter.is_some() || selection.around.is_some();
        let understand = || args.trace.how.understand(trace.clone(), &args.trace.dir);
        let named = (has_condition || args.trace.how.has_names() || args.elf.is_given())
            .then(understand)
            .transpose()?;
        let attach = |named| args.elf.attach(named, selection.period.clone());
        let named = named.map(attach).transpose()?;
        let printer = args.printer(args.selection.period.zone());
        let printer = named.iter().fold(printer, with_symbols);
        let (reader, scout) = match named.filter(|_| has_condition) {
            Some(named) => {
                let scout = stored::with_progress(trace, |_| Scout::new(&named, &selection));
                let scout = scout.map_err(selection::explain)?;
                selection::warn_if_empty(scout.excerpt());
                let ids = (0..trace.streams().len()).collect();
                (scout.excerpt().reader(&named), Some((scout, ids)))
            }
            None => (selection.plain_reader(trace), None),
        };
        Ok(Self {
            printer,
            reader,
            selection,
            scout,
        })
    }

    fn print_all(&mut self, bar: &ProgressBar) -> Result<Vec<TraceError>> {
        if let Some((scout, _)) = &mut self.scout {
            scout.finish()?;
        }
        Ok(self.print(bar)?)
    }

    /// Ends once every stream has passed the end, or one has and the others have had time to.
    fn follow(&mut self) -> Result<Vec<TraceError>> {
        let (end, mut first_passed) = (*self.selection.period.end(), None);
        loop {
            let start = Instant::now();
            self.reader.refresh()?;
            // With thousands of files, looking must not take a core from the capture.
            let pause = POLL.max(4 * start.elapsed());
            if let Some((scout, ids)) = &mut self.scout {
                *ids = scout.refresh(self.reader.trace())?;
                scout.read()?;
            }
            self.print(&ProgressBar::hidden())?
                .iter()
                .for_each(console::error);
            if self.reader.have_passed(end).any(|has| has) {
                let waited = first_passed.get_or_insert(start).elapsed();
                if self.reader.have_passed(end).all(|has| has) || waited > GRACE {
                    return Ok(Vec::new());
                }
            }
            thread::sleep(pause);
        }
    }

    /// Warns of notices as they come, and keeps each file's first error for the end, where it is seen.
    fn print(&mut self, bar: &ProgressBar) -> io::Result<Vec<TraceError>> {
        let (times, mut errors, mut failed) = (self.printer.clone(), Vec::new(), HashSet::new());
        let noted = |note: Result<Notice, TraceError>| match note {
            Ok(notice) => bar.suspend(|| console::warning(describe(&notice, &times))),
            Err(error) => errors.extend(failed.insert(error.path().to_owned()).then_some(error)),
        };
        match &self.scout {
            Some((scout, ids)) => {
                let wanted = |item: &Item| scout.excerpt().has_item(item, ids);
                self.printer
                    .print_if(&mut self.reader, wanted, io::stdout(), noted)?;
            }
            None => self.printer.print(&mut self.reader, io::stdout(), noted)?,
        }
        Ok(errors)
    }
}

/// Has a printer say what the trace's ELF file knows of each event, if it has such a file.
fn with_symbols(printer: Printer, trace: &StoredTrace) -> Printer {
    let Some(elf) = trace.elf().cloned() else {
        return printer;
    };
    let events = trace
        .subjects()
        .iter()
        .filter(|it| it.kind != Kind::Span && it.has_lookups());
    let events: HashMap<String, Subject> = events.map(|it| (it.name.clone(), it.clone())).collect();
    printer.with_remarks(move |event| elf.describe(events.get(&event.class().name)?, event))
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
    /// Unless dates are needed, the streams are merged just as Babeltrace merges them.
    fn options(&self) -> Result<OpenOptions> {
        let needs_dates = self.dates || self.selection.is_given() || self.around.is_given();
        Ok(self.trace.how.options()?.dates(needs_dates))
    }

    /// A capture's folder has no trace until the first packet has come.
    fn wait_for_trace(&self) -> Result<Trace> {
        let (options, mut has_told) = (self.options()?, false);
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
        let printer = if self.dates {
            printer.with_dates()
        } else {
            printer
        };
        if self.no_delta {
            printer.without_deltas()
        } else {
            printer
        }
    }
}
