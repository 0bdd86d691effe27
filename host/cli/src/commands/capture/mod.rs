//! `hwtrace capture`: opens the links, watches the capture, and reports on it.
//!
//! | Module | Its job |
//! |---|---|
//! | `args`, `device`, `control`, `retention`, `duration` | the flags |
//! | `setup`, `link` | from those to options, and to open links |
//! | `signals`, `guard` | what a signal does, and what a kill leaves |
//! | `progress`, `report` | the lines while it runs, and the closing summary |

mod args;
mod control;
mod device;
mod duration;
pub mod guard;
mod link;
mod progress;
mod report;
mod retention;
mod setup;
mod signals;

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use hwtrace_analysis::figures;
use hwtrace_capture::control::Refusal;
use hwtrace_capture::listen::Backlog;
use hwtrace_capture::{Capture, CaptureError, Outcome, Session, Source, Tap};
use hwtrace_dashboard::Links;

pub use self::args::{Args, split_devices};
pub use self::device::Device;
use self::progress::Progress;
use crate::exit::{Status, Usage, refuse};
use crate::host::{Host, Running};
use crate::{advice, console};

pub fn run(args: Args, further_devices: Vec<Device>) -> Result<Status> {
    let devices = Vec::from_iter([&args.device].into_iter().chain(&further_devices));
    let mut options = setup::options(&args, &devices)?;
    let elf = args.elf.read()?;
    let has_dashboard = !args.no_tui && !args.json && io::stdout().is_terminal();
    (options.devices.iter_mut()).for_each(|it| it.ends_when_spent = !has_dashboard);
    let (inlet, tap) = has_dashboard.then(Tap::open).unzip();
    let host = Host::current();
    let (hosts_inlet, backlog) = host.as_ref().map(|_| Backlog::open()).unzip();
    let stop = (host.as_ref()).map_or_else(signals::stop_flag, |it| Ok(it.stop.clone()))?;
    let guard = guard::start();
    let open = |(device, options): (&&Device, _)| link::open(device, options, args.duration);
    let sources: Vec<Source> = devices
        .iter()
        .zip(&mut options.devices)
        .map(open)
        .collect::<Result<_>>()?;
    let links = Links {
        abouts: sources.iter().map(Source::about).collect(),
        advice: advice::of_trouble,
    };
    // The demo keeps its own time, so that the same duration always gives the same trace.
    let duration = args
        .duration
        .filter(|_| devices.iter().any(|it| it.demo.is_none()));
    let capture = Capture::start(
        Session::create(&options, guard, inlet.or(hosts_inlet))?,
        sources,
        duration,
        stop,
    );
    match host.zip(backlog) {
        None => signals::trigger(&capture)?,
        Some((host, backlog)) => {
            host.capture.get_or_init(|| Running {
                dir: options.dir.clone(),
                backlog,
                devices: devices.len(),
                orders: options.orders_of_spans.clone(),
                trigger: options.before.map(|_| Box::new(capture.triggerer()) as _),
            });
        }
    }

    let mut progress = Progress::new(&links, &options);
    if let Some(tap) = tap {
        // A terminal that fails us is no reason to end a capture.
        if let Err(error) = hwtrace_dashboard::watch(&capture, tap, &links, &options, elf) {
            console::warning(format_args!("the dashboard cannot be shown: {error}"));
        }
    }
    progress.follow(&capture);
    let outcome = capture
        .finish()
        .map_err(|error| explain(error, &options.dir))?;
    if let Some(error) = &outcome.refusal {
        return refuse(error);
    }
    progress.tell_news(&outcome.last);
    conclude(&args, &links, &options.dir, &outcome)
}

fn explain(error: CaptureError, dir: &Path) -> anyhow::Error {
    match error {
        CaptureError::Store(error) => anyhow!(
            "{:#}\nThe capture has ended. All that it stored in {} opens as it is.",
            anyhow!(error),
            dir.display()
        ),
        CaptureError::Control(Refusal::Condition(error)) => error.into(),
        CaptureError::Control(clash @ (Refusal::Apart(_) | Refusal::SourceOff(_))) => {
            Usage(clash.to_string()).into()
        }
        other => other.into(),
    }
}

fn conclude(args: &Args, links: &Links, dir: &Path, outcome: &Outcome) -> Result<Status> {
    let totals = &outcome.summary.totals;
    let text = match totals.counts.packets {
        _ if args.json => figures::printable_json(&outcome.summary.to_json()),
        0 => String::new(),
        _ => report::closing(&outcome.summary, dir),
    };
    // The exit status says how the capture went, even if nobody reads the summary.
    if let Err(error) = console::result(&text)
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        return Err(error).context("cannot print the summary");
    }
    let troubles = report::troubles(links, outcome).join("\n");
    match totals.counts.packets {
        _ if troubles.is_empty() => {}
        0 => bail!(troubles),
        _ => console::warning(troubles),
    }
    if let (0, Some(flight)) = (totals.counts.packets, outcome.summary.flight_recorder) {
        bail!(
            "no packet was stored: nothing triggered among {}, with {}",
            figures::plural(flight.events_seen, "event"),
            report::losses(totals)
        );
    }
    let completeness = &outcome.summary.completeness;
    if args.strict && !completeness.is_complete() {
        console::error(format_args!(
            "--strict: {}\n{completeness}",
            report::losses(totals)
        ));
        return Ok(Status::Unknown);
    }
    Ok(Status::Success)
}
