//! One pass over a trace, or over a stretch of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{Both, Checkpoint, Excerpt, Pass, Reading, StoredTrace};
use hwtrace_ctf::Totals;
use hwtrace_query::Subject;

use super::checkpoints::Checkpoints;
use super::job::Outlet;
use super::logger::Logger;
use crate::log::{Entry, Health};
use crate::plots::series::{self, Series, Window};
use crate::plots::{EventRate, Plots, Plotter};
use crate::statistics::{Statistics, new_stats};

/// A stretch is told apart into this many parts.
pub const GRAINS: u64 = 1000;

const REPORT_INTERVAL: Duration = Duration::from_millis(150);

/// The clock is read once in so many items.
const STRIDE: usize = 4096;

/// What a trace has shown so far.
#[derive(Clone)]
pub struct Survey {
    pub statistics: Statistics,
    pub picture: Picture,
    /// For each of the trace's streams.
    pub totals: Vec<Totals>,
    pub log: Vec<Entry>,
    /// The first thing that could not be read.
    pub error: Option<String>,
    pub checkpoints: Checkpoints,
}

/// All that is drawn over time.
#[derive(Clone)]
pub struct Picture {
    pub plots: Plots,
    /// Events per second.
    pub rates: Series,
}

type Painter = Both<Plotter, EventRate>;

fn painter(trace: &StoredTrace, subjects: Arc<[Subject]>, window: &Window, until: i64) -> Painter {
    let grain_ns = (series::width(window) / GRAINS).max(1);
    let rate = EventRate::new(window, grain_ns, trace.streams().len());
    Both(Plotter::new(subjects, grain_ns, until), rate)
}

fn picture(Both(plotter, rate): &Painter) -> Picture {
    Picture {
        plots: plotter.plots.clone(),
        rates: rate.series.clone(),
    }
}

impl Survey {
    /// One that has only the names.
    pub fn new(trace: &StoredTrace) -> Self {
        let mut statistics = Statistics::new(trace.subjects());
        for stream in trace.streams() {
            statistics.meet(stream, trace.subjects_of(stream.id));
        }
        Self {
            statistics,
            picture: Picture {
                plots: Plots::new(0),
                rates: Series::new(0),
            },
            totals: Vec::new(),
            log: Vec::new(),
            error: None,
            checkpoints: Checkpoints::new(),
        }
    }

    /// Reads all of the trace, which lasts for this `whole` time.
    pub fn run(mut self, trace: &StoredTrace, whole: &Window, outlet: &Outlet<Self>) {
        let painter = painter(
            trace,
            Arc::clone(&self.statistics.subjects),
            whole,
            i64::MAX,
        );
        let mut all = Both(new_stats(trace.subjects()), Both(painter, Logger::new()));
        let mut pass = Pass::new(trace, &Excerpt::default());
        let (mut reported, mut errors) = (Instant::now(), 0);
        let mut report =
            |survey: &mut Self, stats, rest: &mut Both<_, _>, reading: Reading, now| {
                let Both(painter, logger) = rest;
                for error in &reading.errors[errors..] {
                    survey.fail(whole, now, &error.to_string(), logger);
                }
                errors = reading.errors.len();
                outlet.give(Self {
                    statistics: survey.statistics.with(stats, trace.streams()),
                    picture: picture(painter),
                    totals: reading.totals,
                    log: logger.log.clone(),
                    error: survey.error.clone(),
                    checkpoints: survey.checkpoints.clone(),
                });
            };
        loop {
            match pass.read(STRIDE, &mut all) {
                _ if !outlet.is_wanted() => return,
                Ok(false) => break,
                Ok(true) => self.checkpoints.follow(&mut pass),
                Err(error) => self.fail(whole, pass.time(), &error.to_string(), &mut all.1.1),
            }
            if reported.elapsed() >= REPORT_INTERVAL {
                let mut stats = all.0.clone();
                pass.tell_as_if_ended(&mut stats);
                report(&mut self, stats, &mut all.1, pass.reading(), pass.time());
                reported = Instant::now();
            }
        }
        let (now, reading) = (pass.time(), pass.finish(&mut all));
        self.checkpoints.reached = i64::MAX;
        report(&mut self, all.0, &mut all.1, reading, now);
    }

    fn fail(&mut self, whole: &Window, time: i64, error: &str, logger: &mut Logger) {
        logger.add(Entry::new(time.max(*whole.start()), Health::Bad, error));
        self.error.get_or_insert_with(|| printable(error));
    }
}

/// Draws a `window` finely. It reads `from` a checkpoint, and `until` a time after the window.
pub fn close_up(
    (trace, subjects): (&StoredTrace, Arc<[Subject]>),
    window: &Window,
    (from, until): (&Checkpoint, i64),
    outlet: &Outlet<Picture>,
) {
    let mut painter = painter(trace, subjects, window, *window.end());
    let (mut pass, mut reported) = (Pass::resume(trace, from), Instant::now());
    while pass.time() <= until && pass.read(STRIDE, &mut painter).unwrap_or(true) {
        if !outlet.is_wanted() {
            return;
        }
        if reported.elapsed() >= REPORT_INTERVAL {
            outlet.give(picture(&painter));
            reported = Instant::now();
        }
    }
    pass.finish(&mut painter);
    outlet.give(picture(&painter));
}
