//! One pass over a trace, or over a stretch of it.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use hwtrace_capture::printable;
use hwtrace_ctf::{Item, Notice, NoticeKind, Record, Stream, Totals, Trace};

use super::job::Outlet;
use super::stream_name;
use crate::dashboard::digest::series::{self, Bin, Series, Window};
use crate::dashboard::digest::{Digest, Digester, Origin};
use crate::dashboard::log::{Entry, Loss};
use crate::dashboard::subject::Health;

/// A stretch is told apart into this many parts.
pub const GRAINS: u64 = 1000;

/// The log takes this many losses. The list of events shows the others too.
const ENTRIES: usize = 10_000;

const REPORT_INTERVAL: Duration = Duration::from_millis(150);

/// The clock is read once in so many items.
const STRIDE: usize = 4096;

#[derive(Clone)]
pub struct Survey {
    pub digest: Digest,
    /// Events per second.
    pub rates: Series,
    /// For each of the trace's streams.
    pub totals: Vec<Totals>,
    pub log: Vec<Entry>,
    /// The first thing that could not be read.
    pub error: Option<String>,
    /// How far it has come.
    pub time: i64,
}

struct Surveyor {
    digester: Digester,
    origins: Vec<Option<Origin>>,
    survey: Survey,
    grain_ns: u64,
    window: Window,
    /// After this time one event of each class is enough to finish its plot; these have had it.
    last: i64,
    closed: HashSet<(usize, usize)>,
    /// Since when events have been counted for the rate, and how many.
    counted: (i64, u64),
}

impl Survey {
    pub fn empty() -> Self {
        Self {
            digest: Digest::new(0),
            rates: Series::new(0),
            totals: Vec::new(),
            log: Vec::new(),
            error: None,
            time: i64::MIN,
        }
    }
}

/// Surveys `window`, and a margin on each side of it or else all the rest of the trace.
pub fn run(trace: &Trace, window: &Window, margin_ns: Option<u64>, outlet: &Outlet<Survey>) {
    let mut reader = trace.reader();
    if let Some(margin_ns) = margin_ns {
        reader.stop_after(window.end().saturating_add_unsigned(margin_ns));
        reader.seek(window.start().saturating_sub_unsigned(margin_ns));
    }
    let grain_ns = (series::width(window) / GRAINS).max(1);
    let mut surveyor = Surveyor {
        digester: Digester::new(grain_ns),
        origins: trace.streams().iter().map(|_| None).collect(),
        survey: Survey::empty(),
        grain_ns,
        window: window.clone(),
        last: margin_ns.map_or(i64::MAX, |_| *window.end()),
        closed: HashSet::new(),
        counted: (*window.start(), 0),
    };
    surveyor.survey.time = *window.start();
    let (mut reported, mut has_ended) = (Instant::now(), false);
    while !has_ended && outlet.is_wanted() {
        for _ in 0..STRIDE {
            match reader.read() {
                Ok(Some(Item::Event(record))) => surveyor.event(&record),
                Ok(Some(Item::Notice(notice))) => surveyor.notice(&notice),
                Err(error) => surveyor.error(printable(&error.to_string())),
                Ok(None) => {
                    surveyor.finish();
                    has_ended = true;
                    break;
                }
            }
        }
        if has_ended || reported.elapsed() >= REPORT_INTERVAL {
            outlet.give(Survey {
                digest: surveyor.digester.digest.clone(),
                totals: reader.totals().collect(),
                ..surveyor.survey.clone()
            });
            reported = Instant::now();
        }
    }
}

impl Surveyor {
    #[inline]
    fn origin(&mut self, stream: &Stream) -> (&mut Digester, &mut Origin) {
        let (digester, index) = (&mut self.digester, stream.index());
        let meet = || digester.origin(index, &stream_name(stream), stream.class());
        let origin = self.origins[index].get_or_insert_with(meet);
        (digester, origin)
    }

    #[inline]
    fn event(&mut self, record: &Record) {
        let time = record.time.unwrap_or(self.survey.time);
        let class = (record.stream.index(), record.event.class_index());
        if time > self.last && !self.closed.insert(class) {
            return;
        }
        let (digester, origin) = self.origin(record.stream);
        digester.event(origin, time, &record.event);
        self.survey.time = time;
        if !self.window.contains(&time) {
            return;
        }
        if time >= self.counted.0.saturating_add_unsigned(self.grain_ns) {
            self.count_until(time);
        }
        self.counted.1 += 1;
    }

    /// Ends the grain that was being counted, and any empty ones up to that of `time`.
    #[cold]
    fn count_until(&mut self, time: i64) {
        let (since, events) = self.counted;
        let end = since.saturating_add_unsigned(self.grain_ns);
        let rate = events as f64 * 1e9 / self.grain_ns as f64;
        self.survey.rates.push(Bin::new(since..=end, rate));
        let next = time.saturating_sub_unsigned(time.abs_diff(since) % self.grain_ns);
        if next > end {
            self.survey.rates.push(Bin::new(end..=next, 0.0));
        }
        self.counted = (next, 0);
    }

    fn notice(&mut self, notice: &Notice) {
        let now = self.survey.time;
        let (begin, end) = notice.between.unwrap_or((now, now));
        let name = stream_name(&notice.stream);
        let loss = |loss, count| Entry::of_loss(begin, loss, count, &name);
        let entry = match notice.kind {
            NoticeKind::EventsDiscarded(count) => loss(Loss::EventsDiscarded, count),
            NoticeKind::PacketsLost(count) => loss(Loss::PacketsLost, count),
            other => Entry::new(begin, Health::Doubtful, &format!("{name}: {other}")),
        };
        if entry.is_loss() {
            let (digester, origin) = self.origin(&notice.stream);
            digester.loss(origin, begin.min(end)..=end);
        }
        let (log, rest) = (
            &mut self.survey.log,
            "later losses are not listed; /loss finds them",
        );
        match log.len() {
            ..ENTRIES => entry.join(log),
            ENTRIES => log.push(Entry::new(begin, Health::Doubtful, rest)),
            _ => {}
        }
    }

    fn error(&mut self, text: String) {
        let survey = &mut self.survey;
        survey.log.push(Entry::new(survey.time, Health::Bad, &text));
        survey.error.get_or_insert(text);
    }

    fn finish(&mut self) {
        let end = *self.window.end();
        self.count_until(end);
        for origin in self.origins.iter().flatten() {
            self.digester.hear(origin, end);
        }
    }
}
