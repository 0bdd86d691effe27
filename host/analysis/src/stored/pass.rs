//! One reading of an excerpt.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use hwtrace_ctf::{
    Coverage, DecodeError, Items, Notice, NoticeKind, Reader, Record, Run, Totals, Trace,
    TraceError,
};

use super::checkpoint::Checkpoint;
use super::excerpt::Excerpt;
use super::gate::{Gate, Latch};
use super::origin::Namer;
use super::trace::{StoredTrace, class_index};
use crate::engine::{Analysis, Change, Knowledge};
use crate::observer::{Loss, Mark, Missing, Observer};
use crate::stream::StreamId;

/// An event's fields are past what can be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: event {event:?}: {cause}", path.display())]
pub struct FieldError {
    path: PathBuf,
    event: String,
    cause: DecodeError,
}

impl FieldError {
    #[inline(always)]
    fn new(record: &Record, cause: DecodeError) -> Self {
        Self {
            path: record.stream.path().to_owned(),
            event: record.event.class().name.clone(),
            cause,
        }
    }
}

/// What a whole pass has met.
#[derive(Clone, Debug)]
pub struct Reading {
    /// For each stream, all that was decoded, whether it was taken or not.
    pub totals: Vec<Totals>,
    /// The first error of each file that could not be read to its end.
    pub errors: Vec<TraceError>,
}

/// Reads an excerpt, a little at a time, and tells an observer what it means.
///
/// Outside the excerpt's windows, the observer sees every stream as unrecorded. As a window opens, it
/// is told the current states and losses. As one closes, all that is going on is cut. A span that
/// ends in a window is told with its real begin, though that may lie before the window. Any other
/// is told once, as cut by the last window that it was open in.
pub struct Pass {
    reader: Reader,
    feed: Feed,
    errors: Vec<TraceError>,
    failed: HashSet<PathBuf>,
}

/// All but the reader, from which items borrow.
struct Feed {
    analysis: Analysis,
    latch: Latch,
    namer: Namer,
    /// For each of the reader's streams, its number in the analysis. They differ as a trace grows.
    ids: Vec<StreamId>,
    paths: HashMap<PathBuf, StreamId>,
    /// The host's triggers that are still to come, the earliest last.
    triggers: Vec<Mark>,
    /// The same for the ends of a device's windows that the trace does not report.
    unreported: Vec<(i64, StreamId)>,
    /// The position of the window that is open, or that comes next.
    window: usize,
    /// No window opens or closes and none of those comes before this time.
    due: i64,
    now: i64,
    /// Whether it went on from what another pass had learnt.
    is_resumed: bool,
    /// Whether a checkpoint is to be made as time moves on, and the last one that was.
    wants_checkpoint: bool,
    checkpoint: Option<Checkpoint>,
}

impl StoredTrace {
    /// Tells `observer` all of an excerpt.
    pub fn read(
        &self,
        excerpt: &Excerpt,
        observer: &mut impl Observer,
    ) -> Result<Reading, FieldError> {
        let mut pass = Pass::new(self, excerpt);
        while pass.read(usize::MAX, observer)? {}
        Ok(pass.finish(observer))
    }
}

impl Pass {
    /// At the excerpt's beginning.
    pub fn new(trace: &StoredTrace, excerpt: &Excerpt) -> Self {
        let mut reader = excerpt.reader(trace);
        reader.tell_coverage();
        let takes = excerpt.takes(trace.subjects());
        let is_taken = |name: &str| {
            trace
                .subjects()
                .iter()
                .zip(&takes)
                .any(|(it, &is)| is && it.name == name)
        };
        let switches: HashSet<&str> = trace
            .background()
            .filter(|it| !it.starts_with("hwtrace_"))
            .collect();
        let streams = trace.trace().streams().iter();
        let feed = Feed {
            analysis: trace.analysis(),
            latch: Latch {
                excerpt: excerpt.clone(),
                takes_threads: switches.into_iter().all(is_taken),
                takes,
                open_since: None,
                paused_at: None,
                is_chosen: None,
                hidden_states: HashSet::default(),
            },
            namer: trace.namer.clone(),
            ids: (0..trace.streams().len()).collect(),
            paths: streams
                .flat_map(|it| it.paths().map(|path| (path.to_owned(), it.index())))
                .collect(),
            triggers: trace.triggers().iter().rev().cloned().collect(),
            unreported: trace.window_ends().iter().rev().copied().collect(),
            window: 0,
            due: i64::MIN,
            now: i64::MIN,
            is_resumed: false,
            wants_checkpoint: false,
            checkpoint: None,
        };
        Self {
            reader,
            feed,
            errors: Vec::new(),
            failed: HashSet::default(),
        }
    }

    /// One that reads all from a checkpoint on.
    pub fn resume(trace: &StoredTrace, from: &Checkpoint) -> Self {
        let excerpt = Excerpt {
            lead_in: Some(from.time),
            ..Excerpt::of_period(from.time..=i64::MAX)
        };
        let mut pass = Self::new(trace, &excerpt);
        if let Some(knowledge) = &from.knowledge {
            pass.feed.analysis.adopt(Knowledge::clone(knowledge));
            pass.feed.unreported.retain(|&(time, _)| time >= from.time);
            pass.feed.is_resumed = true;
        }
        pass
    }

    /// Has it make a checkpoint as soon as it reads on to a later time.
    pub fn ask_for_checkpoint(&mut self) {
        self.feed.wants_checkpoint = true;
        self.feed.due = self.feed.due.min(self.feed.now.saturating_add(1));
    }

    /// The checkpoint that was asked for, once it has been made.
    pub fn take_checkpoint(&mut self) -> Option<Checkpoint> {
        self.feed.checkpoint.take()
    }

    /// Tells what it would if all ended with the last item, and lets all go on.
    pub fn tell_as_if_ended(&mut self, observer: &mut impl Observer) {
        let (latch, now) = (&mut self.feed.latch, self.feed.now);
        let gate = &mut Gate { latch, observer };
        self.feed.analysis.hide(|_| Some(now), gate);
    }

    /// Reads about so many events and notices, and tells whether there may be more.
    pub fn read(
        &mut self,
        mut items: usize,
        observer: &mut impl Observer,
    ) -> Result<bool, FieldError> {
        while items > 0 {
            items -= 1;
            match self.reader.read_run() {
                Ok(Some(Items::Events(run))) => {
                    items = items.saturating_sub(run.records().len() - 1);
                    self.feed.run(run, observer)?;
                }
                Ok(Some(Items::Notice(notice))) => self.feed.notice(&notice, observer),
                Ok(None) => return Ok(false),
                Err(error) => {
                    let is_first = self.failed.insert(error.path().to_owned());
                    self.errors.extend(is_first.then_some(error));
                }
            }
        }
        Ok(true)
    }

    /// The time of the last item.
    pub fn time(&self) -> i64 {
        self.feed.now
    }

    /// What it has met so far.
    pub fn reading(&self) -> Reading {
        Reading {
            totals: self.reader.totals().collect(),
            errors: self.errors.clone(),
        }
    }

    /// Takes in what has been written since. See [`Reader::refresh`].
    pub fn refresh(&mut self) -> Result<(), TraceError> {
        self.reader.refresh()?;
        self.feed.ids = self.feed.ids_of(self.reader.trace());
        Ok(())
    }

    /// The number in this analysis of each stream of the same trace, as it was at some time.
    pub fn ids_of(&mut self, trace: &Trace) -> Vec<StreamId> {
        self.feed.ids_of(trace)
    }

    /// Ends the last window, after all has been read.
    pub fn finish(mut self, observer: &mut impl Observer) -> Reading {
        // Only streams that last past the excerpt have anything left to cut.
        let end = self
            .feed
            .triggers
            .first()
            .map_or(self.feed.now, |last| last.time.max(self.feed.now));
        let excerpt = &self.feed.latch.excerpt;
        let end = match excerpt.is_continued {
            true => end.max(excerpt.period().end().saturating_add(1)),
            false => end,
        };
        self.feed.reach(end, observer);
        let Feed {
            analysis,
            latch,
            now,
            ..
        } = &mut self.feed;
        let gate = &mut Gate { latch, observer };
        analysis.pass(i64::MAX, gate);
        analysis.hide(|_| Some(*now), gate);
        self.reading()
    }
}

impl Feed {
    fn ids_of(&mut self, trace: &Trace) -> Vec<StreamId> {
        let id = |stream: &hwtrace_ctf::Stream| {
            let known = stream
                .paths()
                .find_map(|path| self.paths.get(path).copied());
            let id = known.unwrap_or_else(|| {
                let named = self.namer.name(stream);
                self.analysis
                    .add_stream(named, stream.metadata(), class_index(stream))
            });
            self.paths
                .extend(stream.paths().map(|path| (path.to_owned(), id)));
            id
        };
        trace.streams().iter().map(id).collect()
    }

    #[inline(always)]
    fn run(&mut self, run: Run, observer: &mut impl Observer) -> Result<(), FieldError> {
        let (Some(first), Some(last)) = (run.records().next(), run.records().next_back()) else {
            return Ok(());
        };
        let id = self.ids[first.stream.index()];
        // As a rule nothing happens within a run but its events.
        if let Some((begin, end)) = first.time.zip(last.time)
            && (self.now..self.due).contains(&begin)
            && end < self.due
            && let Some(mut lane) = self.analysis.clear_lane(id, &first.event)
        {
            self.now = end;
            let is_open = self.latch.open_since.is_some();
            let gate = &mut Gate {
                latch: &mut self.latch,
                observer,
            };
            return run.try_for_each(
                #[inline(always)]
                |record| {
                    gate.latch.is_chosen =
                        Some(is_open && gate.latch.excerpt.has_event(id, record.serial));
                    let outcome = lane.event(
                        (record.time.unwrap_or(end), record.serial),
                        &record.event,
                        gate,
                    );
                    outcome.map_err(|cause| FieldError::new(record, cause))
                },
            );
        }
        run.records()
            .try_for_each(|record| self.event(&record, observer))
    }

    #[inline(never)]
    fn event(&mut self, record: &Record, observer: &mut impl Observer) -> Result<(), FieldError> {
        let (id, time) = (
            self.ids[record.stream.index()],
            record.time.unwrap_or(self.now),
        );
        // An event whose time steps back counts by its own time, wherever reading has come to.
        let is_within = match time < self.now {
            true => self.latch.excerpt.touches(time, time),
            false => self.reach(time, observer),
        };
        self.latch.is_chosen = Some(is_within && self.latch.excerpt.has_event(id, record.serial));
        let gate = &mut Gate {
            latch: &mut self.latch,
            observer,
        };
        self.analysis.pass(time, gate);
        let outcome = self
            .analysis
            .event(id, (time, record.serial), &record.event, gate);
        outcome.map_err(|cause| FieldError::new(record, cause))
    }

    fn notice(&mut self, notice: &Notice, observer: &mut impl Observer) {
        let between = notice.between.map(|(a, b)| (a.min(b), a.max(b)));
        let loss = |missing| Change::Loss(Loss { missing, between });
        let change = match notice.kind {
            NoticeKind::EventsDiscarded(count) => loss(Missing::Events(count)),
            NoticeKind::PacketsLost(count) => loss(Missing::Packets(count)),
            NoticeKind::Coverage(Coverage::Breaks) => loss(Missing::Unreadable),
            NoticeKind::Coverage(Coverage::Starts) => Change::Begin { is_start: true },
            NoticeKind::Coverage(Coverage::Joins) => Change::Begin { is_start: false },
            NoticeKind::Coverage(Coverage::Resumes) => Change::Resume,
            NoticeKind::Coverage(Coverage::Ends) => Change::End,
            _ => return,
        };
        let time = between.map_or(self.now, |(since, _)| since);
        self.reach(time.max(self.now), observer);
        self.latch.is_chosen = None;
        let gate = &mut Gate {
            latch: &mut self.latch,
            observer,
        };
        self.analysis.pass(time, gate);
        gate.pass(time);
        let id = self.ids[notice.stream.index()];
        if !(self.is_resumed && self.analysis.is_past(id, change)) {
            self.analysis.change(id, time, change, gate);
        }
    }

    /// Moves on to `time`, and tells whether that lies in a window.
    #[inline(always)]
    fn reach(&mut self, time: i64, observer: &mut impl Observer) -> bool {
        if time >= self.due {
            self.pass_edges(time, observer);
        }
        self.now = time;
        self.latch.open_since.is_some()
    }

    #[cold]
    fn pass_edges(&mut self, time: i64, observer: &mut impl Observer) {
        if time > self.now && std::mem::take(&mut self.wants_checkpoint) {
            self.checkpoint = Some(Checkpoint {
                time: self.now + 1,
                knowledge: Some(self.analysis.knowledge().into()),
            });
        }
        self.latch.is_chosen = None;
        let gate = &mut Gate {
            latch: &mut self.latch,
            observer,
        };
        loop {
            let window = gate.latch.excerpt.windows.get(self.window).cloned();
            let edge = window.and_then(|window| match gate.latch.open_since {
                Some(_) => window.end().checked_add(1),
                None => Some(*window.start()),
            });
            let trigger = self.triggers.last().map(|mark| mark.time);
            let unreported = self.unreported.last().map(|&(time, _)| time);
            let Some(next) = [edge, trigger, unreported].into_iter().flatten().min() else {
                return self.due = i64::MAX;
            };
            if next > time {
                return self.due = next;
            }
            self.analysis.pass(next, gate);
            if let Some((_, id)) = self.unreported.pop_if(|it| it.0 == next) {
                gate.pass(next);
                self.analysis.change(id, next, Change::WindowEnd, gate);
            } else if edge != Some(next) {
                self.triggers.pop().iter().for_each(|mark| gate.mark(mark));
            } else if gate.latch.open_since.is_none() {
                gate.latch.open_since = Some(next);
                self.analysis.show(next, gate);
            } else {
                gate.pass(next - 1);
                self.window += 1;
                gate.latch.paused_at =
                    (self.window < gate.latch.excerpt.windows.len()).then_some(next - 1);
                match gate.latch.paused_at {
                    Some(end) => self.analysis.pause(|_| Some(end), gate),
                    None if gate.latch.excerpt.is_continued => {}
                    None => self.analysis.hide(|_| Some(next - 1), gate),
                }
                gate.latch.open_since = None;
            }
        }
    }
}
