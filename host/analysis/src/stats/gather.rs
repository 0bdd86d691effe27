//! The observer that fills the tallies.

use std::collections::VecDeque;

use foldhash::HashMap;
use hwtrace_query::{Field, Subject, SubjectId};

use super::groups::{Groups, key};
use super::shares::{Dwell, Shares};
use super::tally::Tally;
use crate::coverage::{Coverage, Length};
use crate::observer::{
    Cut, Duration, Event, Loss, Missing, Observer, Outcome, Sight, SightChange, Span, Thread,
    ThreadRun,
};
use crate::stream::{Stream, StreamId};
use crate::summary::{self, Batch, Summary};
use crate::timebase::Timebase;
use crate::value::Value;

/// The most groups, of all subjects together; and the most examples that they may keep.
const GROUPS: usize = 10_000;
const GROUP_EXAMPLES: usize = 100_000;
/// The most threads that are listed.
const THREADS: usize = 10_000;
/// Past this many buckets in all histograms together, each becomes coarser.
const BUCKETS: usize = 1 << 19;
/// The most unusual spans of one name that wait for their histogram.
const MOST_WAITING: usize = 1 << 16;

/// What to gather beside the usual figures.
#[derive(Clone, Debug, Default)]
pub struct StatsOptions {
    /// Splits each of these subjects by the field at this position. Several of one subject's
    /// fields have the same name, in different runs.
    pub by: Vec<(SubjectId, usize)>,
    /// How many of each span's slowest to keep.
    pub slowest: usize,
    /// Whether a condition hides some of a state's values, whose time still counts as observed.
    pub is_filtered: bool,
}

/// An [`Observer`] that gathers every subject's figures.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    options: StatsOptions,
    pub(super) task: Task,
    /// Which time was observed.
    pub coverage: Coverage,
    subjects: Vec<Entry>,
    /// Each state's current value, since when it has had that, and its clock's frequency.
    states: HashMap<(StreamId, SubjectId), (Value, i64, u64)>,
    threads: HashMap<Thread, ThreadTally>,
    /// The time of the threads that there was no room to list.
    pub unlisted_threads: Length,
    streams: Vec<StreamTally>,
    groups: usize,
    buckets: usize,
    now: i64,
    nothing: Tally,
}

/// What one observer gathers, where two share the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Task {
    #[default]
    All,
    Events,
    Spans,
}

#[derive(Clone, Debug, Default)]
struct Entry {
    tally: Tally,
    /// The positions of the fields that it is split by.
    by: Vec<usize>,
    groups: Groups,
    dwell: Dwell,
    /// The unusual spans whose period's histogram has yet to come.
    waiting: VecDeque<Unusual>,
}

#[derive(Clone, Debug)]
struct Unusual {
    time: i64,
    duration: Duration,
    group: Option<(usize, Value)>,
}

impl Entry {
    /// Returns by how many buckets its histograms have grown.
    fn admit(&mut self, span: Unusual) -> usize {
        let group = span.group.and_then(|key| self.groups.known(&key));
        let tallies = [&mut self.tally].into_iter().chain(group);
        let all = tallies.filter_map(|tally| tally.latencies.as_mut());
        all.map(|it| usize::from(it.admit(span.duration))).sum()
    }
}

/// What one thread did.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThreadTally {
    /// For how long it was seen to run.
    pub running: Length,
    /// How often it was.
    pub runs: u64,
}

/// What one stream showed.
#[derive(Clone, Copy, Debug, Default)]
pub struct StreamTally {
    /// The events that were told.
    pub events: u64,
    /// Those of them that lay in observed time.
    pub observed_events: u64,
    /// The events that its source dropped.
    pub events_discarded: u64,
    /// The packets that are missing from its sequence.
    pub packets_lost: u64,
    /// For how long it was observed, before its last change of sight.
    pub observed: Length,
    /// From its first change of sight to its last.
    pub period: Option<(i64, i64)>,
    is_observed: bool,
}

impl Stats {
    /// One that has seen nothing.
    pub fn new(options: StatsOptions) -> Self {
        let mut stats = Self {
            now: i64::MIN,
            ..Self::default()
        };
        for &(subject, field) in &options.by {
            stats.split(subject, field);
        }
        Self { options, ..stats }
    }

    /// As [`StatsOptions::by`], from now on.
    pub fn split(&mut self, subject: SubjectId, field: usize) {
        let by = &mut entry(&mut self.subjects, subject).by;
        by.extend((!by.contains(&field)).then_some(field));
    }

    /// The figures of all of a subject's events or spans.
    pub fn tally(&self, subject: SubjectId) -> &Tally {
        self.subjects
            .get(subject)
            .map_or(&self.nothing, |entry| &entry.tally)
    }

    /// The same for each value of a field, if the subject is split.
    pub fn groups(&self, subject: SubjectId) -> Option<&Groups> {
        let entry = self.subjects.get(subject)?;
        (!entry.by.is_empty()).then_some(&entry.groups)
    }

    /// For how long a subject has been observed.
    pub fn observed(&self, subject: SubjectId) -> Length {
        self.coverage.observed(subject, self.now)
    }

    /// How often the events of a subject's tally came, or its spans ended, while it was observed.
    pub fn per_second(
        &self,
        (subject, about): (SubjectId, &Subject),
        tally: &Tally,
    ) -> Option<f64> {
        let periods = |tally: &Tally| tally.latencies.as_ref()?.periods;
        match periods(self.tally(subject))
            .filter(|it| it.count > 0)
            .zip(periods(tally))
        {
            Some((all, own)) => all.length.rate((own.measured + own.unmeasured) as f64),
            None if self.has_only_unusual((subject, about)) => None,
            None => self.observed(subject).rate(tally.observed as f64),
        }
    }

    /// Whether a span's figures lack all its usual ones, because no whole histogram has come.
    pub fn has_only_unusual(&self, (subject, about): (SubjectId, &Subject)) -> bool {
        let periods = self
            .tally(subject)
            .latencies
            .as_ref()
            .and_then(|it| it.periods);
        about.is_sparse() && periods.is_none_or(|it| it.count == 0)
    }

    /// How a state with these `fields` has spent its time.
    pub fn shares(&self, state: SubjectId, fields: &[Field]) -> Shares {
        let mut dwell = self
            .subjects
            .get(state)
            .map(|it| it.dwell.clone())
            .unwrap_or_default();
        for (_, (value, since, hz)) in self.states.iter().filter(|((_, it), _)| *it == state) {
            dwell.add(
                value.clone(),
                Length::between(*since, self.now, Timebase::steady(*hz)),
            );
        }
        dwell.shares(
            fields,
            self.options.is_filtered.then(|| self.observed(state)),
        )
    }

    /// The busiest first.
    pub fn threads(&self) -> Vec<(&Thread, ThreadTally)> {
        let mut threads: Vec<_> = self
            .threads
            .iter()
            .map(|(thread, it)| (thread, *it))
            .collect();
        threads
            .sort_by_key(|&(thread, it)| (std::cmp::Reverse(it.running), &thread.name, thread.id));
        threads
    }

    /// What a stream showed.
    pub fn stream_tally(&self, stream: StreamId) -> StreamTally {
        self.streams.get(stream).copied().unwrap_or_default()
    }

    /// The same of a stream that has ended, whose number may then be given to another.
    pub fn take_stream_tally(&mut self, stream: StreamId) -> StreamTally {
        std::mem::take(entry(&mut self.streams, stream))
    }

    /// Takes the figures of these subjects from `other`.
    pub(super) fn adopt(&mut self, mut other: Self, subjects: &[SubjectId]) {
        for &subject in subjects {
            self.coverage.adopt_summaries(&other.coverage, subject);
            *entry(&mut self.subjects, subject) =
                std::mem::take(entry(&mut other.subjects, subject));
        }
    }

    #[inline(never)]
    fn group_event(&mut self, event: Event, is_observed: bool) {
        let (room, subject) = (self.group_room(), &mut self.subjects[event.subject]);
        let key = key(&subject.by, |field| event.value(field).clone());
        if let Some(tally) = key.and_then(|key| subject.groups.tally(key, &mut self.groups, room)) {
            tally.add_event(&event, is_observed);
        }
    }

    /// As [`Tally::add_span`].
    #[inline(never)]
    fn group_span(&mut self, span: &Span, counts: (bool, bool)) -> bool {
        let (room, subject) = (self.group_room(), &mut self.subjects[span.subject]);
        let key = key(&subject.by, |field| span.value(field).into_owned());
        let tally = key.and_then(|key| subject.groups.tally(key, &mut self.groups, room));
        tally.is_some_and(|tally| tally.add_span(span, counts, self.options.slowest))
    }

    /// Gives each of a summary's batches to its group. Returns by how many buckets they have grown.
    fn group_summary(&mut self, summary: &Summary) -> usize {
        let (room, subject) = (self.group_room(), &mut self.subjects[summary.subject]);
        let key_of = |batch: &Batch| {
            key(&subject.by, |field| {
                batch.value(field).cloned().unwrap_or_default()
            })
        };
        let mut rest: HashMap<_, Vec<Batch>> = HashMap::default();
        for batch in &summary.rest {
            rest.entry(key_of(batch)).or_default().push(batch.clone());
        }
        // Where a batch does not show its group, its spans have each been given to theirs.
        let sent = summary
            .sent
            .iter()
            .filter_map(|it| Some((key_of(it)?, it.count)));
        for (key, count) in sent.filter(|((_, key), _)| !matches!(key, Value::Absent)) {
            if let Some(tally) = subject.groups.tally(key, &mut self.groups, room) {
                tally.add_sent(count);
            }
        }
        let is_one_group = rest.len() == 1;
        let add = |(key, rest): (Option<_>, Vec<Batch>)| {
            let cycles = (summary.rest_cycles.filter(|_| is_one_group))
                .or_else(|| summary::exact_cycles(&rest));
            Some(
                subject
                    .groups
                    .tally(key?, &mut self.groups, room)?
                    .add_rest(summary, &rest, cycles),
            )
        };
        rest.into_iter().filter_map(add).sum()
    }

    #[cold]
    fn await_summary(&mut self, span: &Span) {
        let (subject, Outcome::Ended(duration)) = (&mut self.subjects[span.subject], span.outcome)
        else {
            return;
        };
        subject.waiting.push_back(Unusual {
            time: span.time,
            duration,
            group: key(&subject.by, |field| span.value(field).into_owned()),
        });
        // So many are hardly unusual, and most likely their histogram will come.
        if subject.waiting.len() > MOST_WAITING
            && let Some(oldest) = subject.waiting.pop_front()
        {
            self.buckets += subject.admit(oldest);
        }
    }

    fn group_room(&self) -> usize {
        GROUPS
            .min(GROUP_EXAMPLES / self.options.slowest.max(1))
            .max(16)
    }

    /// Makes the histograms coarser, until they take half of their room.
    #[cold]
    fn coarsen(&mut self) {
        loop {
            let entries = self.subjects.iter_mut();
            let tallies = entries.flat_map(|it| it.groups.tallies_mut().chain([&mut it.tally]));
            let mut histograms: Vec<_> = tallies
                .filter_map(|it| Some(&mut it.latencies.as_mut()?.histogram))
                .collect();
            self.buckets = histograms.iter().map(|histogram| histogram.size()).sum();
            if self.buckets <= BUCKETS / 2 || self.buckets <= 2 * histograms.len() {
                return;
            }
            let mean = self.buckets / histograms.len();
            histograms
                .iter_mut()
                .filter(|it| it.size() >= mean)
                .for_each(|it| it.coarsen());
        }
    }
}

#[inline(always)]
fn entry<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

impl Observer for Stats {
    #[inline]
    fn reads_spans(&self, _: SubjectId) -> bool {
        self.task != Task::Events
    }

    fn pass(&mut self, time: i64) {
        self.now = self.now.max(time);
    }

    #[inline(always)]
    fn event(&mut self, event: &Event) {
        if self.task == Task::Spans {
            return;
        }
        self.now = self.now.max(event.time);
        let stream = entry(&mut self.streams, event.stream.id);
        stream.events += 1;
        stream.observed_events += u64::from(stream.is_observed);
        let is_observed = self.coverage.is_observed(event.subject);
        let subject = entry(&mut self.subjects, event.subject);
        subject.tally.add_event(event, is_observed);
        if !subject.by.is_empty() {
            self.group_event(*event, is_observed);
        }
    }

    #[inline(always)]
    fn span(&mut self, span: &Span) {
        let has_ended = matches!(
            span.outcome,
            Outcome::Ended(_) | Outcome::BeginUnknown | Outcome::BeganUnrecorded
        );
        let is_observed = has_ended && self.coverage.is_observed(span.subject);
        let subject = entry(&mut self.subjects, span.subject);
        let has_grown =
            subject
                .tally
                .add_span(span, (has_ended, is_observed), self.options.slowest);
        let grown = usize::from(has_grown)
            + usize::from(
                !subject.by.is_empty() && self.group_span(span, (has_ended, is_observed)),
            );
        self.buckets += grown;
        if span.is_unusual() {
            self.await_summary(span);
        }
        if self.buckets > BUCKETS {
            self.coarsen();
        }
    }

    fn summary(&mut self, summary: &Summary) {
        self.coverage.summary(summary);
        let subject = entry(&mut self.subjects, summary.subject);
        if let Some((since, until)) = summary.period {
            while let Some(span) = subject.waiting.pop_front_if(|it| it.time < until) {
                if span.time >= since {
                    self.buckets += subject.admit(span);
                }
            }
        }
        self.buckets += subject.tally.add_summary(summary);
        if !subject.by.is_empty() {
            self.buckets += self.group_summary(summary);
        }
        if self.buckets > BUCKETS {
            self.coarsen();
        }
    }

    #[inline]
    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        let last = match value {
            Some(value) => self
                .states
                .insert((stream.id, state), (value.clone(), time, stream.hz())),
            None => self.states.remove(&(stream.id, state)),
        };
        if let Some((value, since, _)) = last {
            entry(&mut self.subjects, state)
                .dwell
                .add(value, Length::between(since, time, stream.timebase()));
        }
    }

    fn thread(&mut self, run: &ThreadRun) {
        let length = match run.cut {
            Some(Cut::Ambiguous) => Length::default(),
            _ => Length::between(run.begin, run.end, run.stream.timebase()),
        };
        if self.threads.len() < THREADS && !self.threads.contains_key(run.thread) {
            self.threads
                .insert(run.thread.clone(), ThreadTally::default());
        }
        match self.threads.get_mut(run.thread) {
            Some(tally) => (tally.running, tally.runs) = (tally.running + length, tally.runs + 1),
            None => self.unlisted_threads += length,
        }
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        let tally = entry(&mut self.streams, stream.id);
        let (first, last) = tally.period.unwrap_or((time, time));
        if std::mem::replace(&mut tally.is_observed, sight == Sight::Observed) {
            tally.observed += Length::between(last, time, stream.timebase());
        }
        tally.period = Some((first, time));
    }

    fn sight(&mut self, change: &SightChange) {
        self.coverage.sight(change);
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) {
        self.coverage.loss(stream, loss);
        let tally = entry(&mut self.streams, stream.id);
        match loss.missing {
            Missing::Events(count) => {
                tally.events_discarded = tally.events_discarded.saturating_add(count)
            }
            Missing::Packets(count) => {
                tally.packets_lost = tally.packets_lost.saturating_add(count)
            }
            Missing::Unreadable => {}
        }
    }
}
