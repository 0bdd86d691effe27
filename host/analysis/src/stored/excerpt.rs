//! The times and events of a trace that are taken.

use std::ops::RangeInclusive;
use std::sync::Arc;

use hwtrace_ctf::{Item, Reader};
use hwtrace_query::{Kind, Subject, SubjectId};

use super::trace::StoredTrace;
use crate::stream::StreamId;
use crate::watch::Watch;

/// A page of an [`EventSet`] has this many words.
const PAGE_WORDS: usize = 64;

/// Tells whether events of a name are taken.
pub type NameFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// A part of a trace. By default it is all of it.
#[derive(Clone)]
pub struct Excerpt {
    /// The periods that are taken, in order and apart from each other.
    pub(super) windows: Arc<[RangeInclusive<i64>]>,
    /// Where reading must begin, since `events` were numbered from there.
    pub(super) lead_in: Option<i64>,
    pub(super) names: Option<NameFilter>,
    /// By subject: whether any of its events are taken, if not all are.
    pub(super) subjects: Option<Vec<bool>>,
    /// The events that are taken, and those of them whose span is, if a condition chose them.
    pub(super) events: Option<Arc<[EventSet; 2]>>,
    /// That condition, for the spans that are only in histograms.
    pub(super) filter: Option<Arc<Watch>>,
    /// Whether another excerpt takes over where it ends.
    pub(super) is_continued: bool,
}

impl Default for Excerpt {
    fn default() -> Self {
        Self::of_period(i64::MIN..=i64::MAX)
    }
}

impl Excerpt {
    /// All that lies in a period.
    pub fn of_period(period: RangeInclusive<i64>) -> Self {
        Self {
            windows: [period].into(),
            lead_in: None,
            names: None,
            subjects: None,
            events: None,
            filter: None,
            is_continued: false,
        }
    }

    /// The same with no other subjects than these, and their parts.
    #[must_use]
    pub fn of_subjects(
        self,
        trace: &StoredTrace,
        wanted: impl IntoIterator<Item = SubjectId>,
    ) -> Self {
        let mut subjects = vec![false; trace.subjects().len()];
        wanted
            .into_iter()
            .for_each(|subject| subjects[subject] = true);
        for (id, subject) in trace.subjects().iter().enumerate() {
            subjects[id] |= subject.part_of.is_some_and(|span| subjects[span]);
        }
        Self {
            subjects: Some(subjects),
            ..self
        }
    }

    /// The same, where another excerpt begins just after it. That one tells of the spans that are
    /// still open then, so this one does not, and together they tell of each span once.
    #[must_use]
    pub fn continued(self) -> Self {
        Self {
            is_continued: true,
            ..self
        }
    }

    /// The periods that are taken, in order and apart from each other.
    pub fn windows(&self) -> &[RangeInclusive<i64>] {
        &self.windows
    }

    /// From the first of those to the last. It is empty if there is none.
    pub fn period(&self) -> RangeInclusive<i64> {
        let begin = self
            .windows
            .first()
            .map_or(i64::MAX, |first| *first.start());
        begin..=self.windows.last().map_or(i64::MIN, |last| *last.end())
    }
    /// Whether it takes all of a trace's time.
    pub fn is_all_the_time(&self) -> bool {
        self.windows() == [i64::MIN..=i64::MAX]
    }

    /// Whether a condition leaves out some events of a type, and takes others.
    pub fn is_filtered(&self) -> bool {
        self.events.is_some()
    }

    /// For each subject, whether it may have any of that. A span needs its begin and its end.
    pub fn takes(&self, subjects: &[Subject]) -> Vec<bool> {
        let is_listed = |id: usize| {
            self.subjects
                .as_ref()
                .is_none_or(|it| it.get(id) == Some(&true))
        };
        let is_named = |it: &Subject| {
            it.kind == Kind::Span || self.names.as_ref().is_none_or(|names| names(&it.name))
        };
        let all = subjects.iter().enumerate();
        let mut takes: Vec<bool> = all.map(|(id, it)| is_listed(id) && is_named(it)).collect();
        for (id, subject) in subjects.iter().enumerate() {
            if let Some(span) = subject
                .part_of
                .filter(|_| !subject.name.ends_with("_cancel"))
            {
                takes[span] &= takes[id];
            }
        }
        takes
    }

    /// Whether any of a period is taken.
    #[inline]
    pub fn touches(&self, begin: i64, end: i64) -> bool {
        let next = self.windows.partition_point(|window| *window.end() < begin);
        self.windows
            .get(next)
            .is_some_and(|window| *window.start() <= end)
    }

    /// Whether all of a period is taken.
    pub(super) fn holds(&self, begin: i64, end: i64) -> bool {
        let next = self.windows.partition_point(|window| *window.end() < end);
        (self.windows.get(next)).is_some_and(|window| *window.start() <= begin)
    }

    /// Whether the condition chose the event with this [`serial`](hwtrace_ctf::Record::serial), in
    /// a [`reader`](Self::reader) of this excerpt.
    #[inline]
    pub fn has_event(&self, stream: StreamId, serial: u64) -> bool {
        self.events
            .as_ref()
            .is_none_or(|sets| sets[0].has(stream, serial))
    }

    /// Whether it takes an item of such a reader. `ids` has its number for each of that one's streams.
    #[inline]
    pub fn has_item(&self, item: &Item, ids: &[StreamId]) -> bool {
        match item {
            Item::Event(record) => {
                self.has_event(ids[record.stream.index()], record.serial)
                    && record.time.is_none_or(|time| self.touches(time, time))
                    && self
                        .names
                        .as_ref()
                        .is_none_or(|names| names(&record.event.class().name))
            }
            Item::Notice(notice) => notice
                .between
                .is_none_or(|(a, b)| self.touches(a.min(b), a.max(b))),
        }
    }

    #[inline]
    pub(super) fn has_span_of(&self, stream: StreamId, serial: u64) -> bool {
        self.events
            .as_ref()
            .is_none_or(|sets| sets[1].has(stream, serial))
    }

    /// Where reading begins. A state may last, and a span stay open, for any time. So that is the
    /// trace's start, unless all that is taken means the same whatever came before.
    pub fn lead_in(&self, trace: &StoredTrace) -> i64 {
        self.lead_in.unwrap_or_else(|| {
            let mut subjects = trace.subjects().iter().zip(self.takes(trace.subjects()));
            let has_past = |it: &Subject| !matches!(it.kind, Kind::Plain | Kind::Gauge);
            match subjects.any(|(it, is_taken)| is_taken && has_past(it))
                || trace.background().next().is_some()
            {
                true => i64::MIN,
                false => self.period().start().saturating_sub(1),
            }
        })
    }

    /// A reader of all that it takes, and of what it takes to understand that.
    pub fn reader(&self, trace: &StoredTrace) -> Reader {
        let mut reader = trace.trace().reader();
        reader.stop_after(*self.period().end());
        match self.lead_in(trace) {
            i64::MIN => {}
            begin => reader.seek(begin),
        }
        if self.subjects.is_some() || self.names.is_some() {
            let takes = self.takes(trace.subjects());
            let subjects = trace.subjects().iter().zip(takes);
            let names = subjects.map(|(subject, is_taken)| (subject.name.clone(), is_taken));
            let mut known: foldhash::HashMap<String, bool> = foldhash::HashMap::default();
            let needed = trace.background().chain(trace.in_histories());
            for (name, is_taken) in names.chain(needed.map(|it| (it.into(), true))) {
                *known.entry(name).or_default() |= is_taken;
            }
            // A cancel must close its span, and a stuck span is known from nothing else. A trace that
            // is followed may gain other events.
            reader.select(move |class| {
                let is_needed = ["_cancel", "_stuck"]
                    .iter()
                    .any(|it| class.name.ends_with(it));
                known.get(&class.name) != Some(&false) || is_needed
            });
        }
        reader
    }
}

/// Some of a trace's events, in at most a bit for each.
#[derive(Clone, Default)]
pub(super) struct EventSet(Vec<Vec<Option<Box<[u64; PAGE_WORDS]>>>>);

impl EventSet {
    #[inline]
    fn place(serial: u64) -> (usize, usize, u64) {
        let word = (serial / 64) as usize;
        (word / PAGE_WORDS, word % PAGE_WORDS, 1 << (serial % 64))
    }

    #[inline]
    pub fn has(&self, stream: StreamId, serial: u64) -> bool {
        let (page, word, bit) = Self::place(serial);
        let page = self
            .0
            .get(stream)
            .and_then(|pages| pages.get(page)?.as_ref());
        page.is_some_and(|page| page[word] & bit != 0)
    }

    #[inline]
    pub fn add(&mut self, stream: StreamId, serial: u64) {
        let (page, word, bit) = Self::place(serial);
        self.0.resize(self.0.len().max(stream + 1), Vec::new());
        let pages = &mut self.0[stream];
        pages.resize(pages.len().max(page + 1), None);
        pages[page].get_or_insert_with(|| Box::new([0; PAGE_WORDS]))[word] |= bit;
    }
}
