//! The analysis's figures, with the names that they go by.

use std::sync::Arc;

use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{Elf, Example, Latencies, Length, Stats, StatsOptions, Stream};
use hwtrace_query::{Kind, Subject, SubjectId};

/// Up to so many types of event, and so many spans, are listed before any has come.
const LISTED_TYPES: usize = 1024;
const LISTED_SPANS: usize = 20;

/// An open span is overdue once it has lasted this many times as long as the slowest that ended.
const OVERDUE: u64 = 2;

#[derive(Clone)]
pub struct Statistics {
    pub subjects: Arc<[Subject]>,
    /// By [`Stream::group`].
    pub groups: Vec<Group>,
    pub stats: Stats,
    /// That of the firmware, if the user has given it.
    pub elf: Option<Arc<Elf>>,
}

/// The streams of one name, over all runs.
#[derive(Clone, Default)]
pub struct Group {
    pub name: String,
    subjects: Vec<SubjectId>,
    pub events: u64,
    observed_events: u64,
    observed: Length,
    /// Until when it has been heard from.
    pub until: Option<i64>,
}

/// A line of the list of streams and types. The group `None` stands for several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Item {
    pub group: Option<usize>,
    /// `None` heads the group's types.
    pub subject: Option<SubjectId>,
}

impl Group {
    /// Its events per second of observed time.
    pub fn per_second(&self) -> Option<f64> {
        self.observed.rate(self.observed_events as f64)
    }
}

/// What gathers all that the views show.
pub fn new_stats(subjects: &[Subject]) -> Stats {
    let mut stats = Stats::new(StatsOptions {
        slowest: 1,
        ..StatsOptions::default()
    });
    split_buses(&mut stats, subjects);
    stats
}

/// Has each bus's transactions split by their regions, and its violations by their rules.
pub fn split_buses(stats: &mut Stats, subjects: &[Subject]) {
    for (span, about) in subjects
        .iter()
        .enumerate()
        .filter(|(_, it)| bus_of(it).is_some())
    {
        let splits = [
            (Some(span), "region"),
            (violations_of(about, subjects), "rule"),
        ];
        for (subject, name) in splits
            .into_iter()
            .filter_map(|(subject, name)| Some((subject?, name)))
        {
            let fields = subjects[subject].fields.iter().enumerate();
            fields
                .filter(|(_, it)| it.name == name)
                .for_each(|(field, _)| stats.split(subject, field));
        }
    }
}

fn bus_of(span: &Subject) -> Option<&str> {
    span.measured.as_ref()?.bus.as_deref()
}

/// The event by which the bus of a span tells of broken rules.
pub fn violations_of(span: &Subject, subjects: &[Subject]) -> Option<SubjectId> {
    let name = format!("{}_violation", bus_of(span)?);
    subjects
        .iter()
        .position(|it| it.name == name && it.device == span.device)
}

impl Statistics {
    pub fn new(subjects: &[Subject]) -> Self {
        Self {
            subjects: subjects.into(),
            groups: Vec::new(),
            stats: new_stats(subjects),
            elf: None,
        }
    }

    /// Takes in a stream that can have these `subjects`.
    pub fn meet(&mut self, stream: &Stream, subjects: Vec<SubjectId>) {
        self.elf.clone_from(&stream.elf);
        let length = self.groups.len().max(stream.group + 1);
        self.groups.resize_with(length, Group::default);
        let group = &mut self.groups[stream.group];
        group.name = printable(&stream.full_name());
        group.subjects.extend(subjects);
        group.subjects.sort_unstable();
        group.subjects.dedup();
    }

    /// The same with other `stats`, which have been told that these `streams` have ended.
    pub fn with(&self, stats: Stats, streams: &[Stream]) -> Self {
        let mut new = Self {
            subjects: Arc::clone(&self.subjects),
            groups: self.groups.clone(),
            elf: self.elf.clone(),
            stats,
        };
        for stream in streams {
            let tally = new.stats.take_stream_tally(stream.id);
            let group = &mut new.groups[stream.group];
            group.events += tally.events;
            group.observed_events += tally.observed_events;
            group.observed += tally.observed;
            group.until = group.until.max(tally.period.map(|(_, end)| end));
        }
        new
    }

    pub fn name(&self, subject: SubjectId) -> String {
        printable(&self.subjects[subject].full_name())
    }

    /// How many types of event there are, counting those of each stream.
    pub fn types(&self) -> usize {
        let subjects = self.groups.iter().flat_map(|group| &group.subjects);
        subjects.filter(|&&it| !self.is_span(it)).count()
    }

    fn is_span(&self, subject: SubjectId) -> bool {
        self.subjects[subject].kind == Kind::Span
    }

    /// The groups that can have a subject.
    pub fn groups_of(&self, subject: SubjectId) -> impl Iterator<Item = usize> {
        let has = move |&at: &usize| self.groups[at].subjects.binary_search(&subject).is_ok();
        (0..self.groups.len()).filter(has)
    }

    /// Each stream with its own types, and then the types that several share.
    pub fn items(&self) -> Vec<Item> {
        let lists_all = self.subjects.len() <= LISTED_TYPES;
        let is_listed = |&it: &usize| !self.is_span(it) && (lists_all || self.count(it) > 0);
        let types = (0..self.subjects.len()).filter(is_listed);
        let item = |subject| {
            let mut groups = self.groups_of(subject);
            let group = Some(groups.next()?).filter(|_| groups.next().is_none());
            let subject = Some(subject);
            Some(Item { group, subject })
        };
        let mut items: Vec<_> = types.filter_map(item).collect();
        let several = items.iter().any(|it| it.group.is_none()).then_some(None);
        let groups = (0..self.groups.len()).map(Some).chain(several);
        let subject = None;
        items.extend(groups.map(|group| Item { group, subject }));
        let name = |group: usize| &self.groups[group].name;
        items.sort_by_key(|it| (it.group.is_none(), it.group.map(name), it.subject));
        items
    }

    pub fn count(&self, subject: SubjectId) -> u64 {
        self.stats.tally(subject).count
    }

    /// What became of a span, if any has begun or ended.
    pub fn latencies(&self, span: SubjectId) -> Option<&Latencies> {
        self.stats.tally(span).latencies.as_deref()
    }

    /// By name.
    pub fn spans(&self) -> Vec<SubjectId> {
        let subjects = 0..self.subjects.len();
        let mut spans: Vec<_> = subjects.filter(|&it| self.is_span(it)).collect();
        if spans.len() > LISTED_SPANS {
            spans.retain(|&span| self.latencies(span).is_some());
        }
        spans.sort_by_key(|&span| &self.subjects[span].name);
        spans
    }

    /// The spans that are a bus's transactions, by name.
    pub fn buses(&self) -> Vec<SubjectId> {
        let subjects = 0..self.subjects.len();
        let mut spans = Vec::from_iter(subjects.filter(|&it| bus_of(&self.subjects[it]).is_some()));
        spans.sort_by_cached_key(|&span| self.subjects[span].full_name());
        spans
    }

    /// `name=value` for each of a span's fields, each address with its place in the firmware.
    pub fn fields(&self, span: SubjectId, example: &Example) -> String {
        let show = |(field, value): &(usize, _)| {
            let field = &self.subjects[span].fields[*field];
            let place = self.elf.as_ref().and_then(|elf| elf.place_of(field, value));
            let value = place.map_or_else(|| value.show(&field.ty), |place| place.to_string());
            format!("{}={value}", field.name)
        };
        printable(&Vec::from_iter(example.values.iter().map(show)).join(" "))
    }

    pub fn slowest(&self, span: SubjectId) -> Option<&Example> {
        self.latencies(span)?.slowest().first().copied()
    }

    pub fn oldest_open(&self, span: SubjectId) -> Option<&Example> {
        self.latencies(span)?.longest_open.as_ref()
    }

    /// The oldest open span of a name, if that has lasted far longer than any that ended.
    pub fn overdue(&self, span: SubjectId) -> Option<&Example> {
        let slowest = self.slowest(span).map_or(0, |it| it.duration_ns);
        // Of the spans that the chip measures, only the stuck ones are known to be open.
        let is_stuck = self.subjects[span].measured.is_some();
        let is_overdue =
            |it: &&Example| is_stuck || it.duration_ns > slowest.saturating_mul(OVERDUE);
        self.oldest_open(span).filter(is_overdue)
    }

    /// The oldest of all those.
    pub fn most_overdue(&self) -> Option<(SubjectId, &Example)> {
        let all = (0..self.subjects.len()).filter_map(|it| Some((it, self.overdue(it)?)));
        all.max_by_key(|(_, example)| *example)
    }
}
