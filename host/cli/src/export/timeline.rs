//! What the formats share that draw a trace over time.
//!
//! A device's stream keeps its place, its group, from run to run. The timeline tells a view when
//! a group begins and ceases to be known, so that nothing is drawn on across a reset.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use hwtrace_ctf::{Event, Record, StreamClass};

use super::origin::{self, Origin};
use super::{Job, Loss, Sink};
use crate::sources::{Edge, Source, Sources};

/// A format with a time axis. Its times are nanoseconds from [`View::zero`].
pub trait View {
    fn zero(&self) -> i64;

    /// From here on, all that happens in the group is told.
    fn begin(&mut self, _group: usize, _time: u64) {}

    fn event(&mut self, group: usize, time: u64, record: &Record) -> Result<()>;

    fn loss(&mut self, group: usize, times: RangeInclusive<u64>, loss: &Loss) -> Result<()>;

    /// Nothing is known of the group after this, unless it begins again.
    fn end(&mut self, group: usize, time: u64);

    /// Writes what is left, and gives the warnings.
    fn finish(self) -> Result<Vec<String>>;
}

pub struct Timeline<'a, V> {
    view: V,
    origins: &'a [Origin],
    period: RangeInclusive<i64>,
    /// For each group, the stream that it shows now and the latest time in that.
    live: Vec<Option<(usize, i64)>>,
    /// When each stream begins and ends, with the earliest last.
    marks: Vec<(i64, Mark, usize)>,
    now: i64,
}

/// A stream's end is marked just after its last instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    End,
    Begin,
}

impl<'a, V: View> Timeline<'a, V> {
    pub fn new(job: &Job, origins: &'a [Origin], view: V) -> Result<Self> {
        if let Some(stream) = job.trace.streams().iter().find(|it| !it.has_time()) {
            bail!(
                "{} has no times, which this format needs; csv, jsonl and parquet do not",
                stream.path().display()
            );
        }
        let mut marks = Vec::new();
        for (stream, period) in job.trace.periods().enumerate() {
            if let Some((begin, end)) = period.map(RangeInclusive::into_inner)
                && begin.max(*job.period.start()) <= end.min(*job.period.end())
            {
                marks.push((begin, Mark::Begin, stream));
                marks.push((end.saturating_add(1), Mark::End, stream));
            }
        }
        marks.sort_unstable_by_key(|&mark| Reverse(mark));
        Ok(Self {
            now: view.zero(),
            view,
            origins,
            period: job.period.clone(),
            live: vec![None; origin::groups(origins).count()],
            marks,
        })
    }

    #[inline]
    fn on_axis(&self, time: i64) -> u64 {
        let (time, zero) = (
            time.clamp(*self.period.start(), *self.period.end()),
            self.view.zero(),
        );
        time.max(zero).abs_diff(zero)
    }

    /// Moves on to something that happens in `stream`, and gives the stream's group.
    #[inline]
    fn reach(&mut self, stream: usize, time: i64) -> usize {
        self.pass_marks(time);
        self.now = time;
        self.show(stream, time)
    }

    #[inline]
    fn pass_marks(&mut self, until: i64) {
        while let Some((time, mark, stream)) = self.marks.pop_if(|(time, ..)| *time <= until) {
            match mark {
                Mark::Begin => _ = self.show(stream, time),
                Mark::End => self.end(stream, time - 1),
            }
        }
    }

    /// Has a stream's group show it, and gives the group.
    #[inline]
    fn show(&mut self, stream: usize, time: i64) -> usize {
        let group = self.origins[stream].group;
        match self.live[group] {
            Some((live, latest)) if live == stream => {
                self.live[group] = Some((stream, time.max(latest)));
            }
            other => {
                if let Some((earlier, _)) = other {
                    self.end(earlier, time);
                }
                self.live[group] = Some((stream, time));
                self.view.begin(group, self.on_axis(time));
            }
        }
        group
    }

    /// Ends a stream at `time`, or at the latest that happened in it.
    fn end(&mut self, stream: usize, time: i64) {
        let group = self.origins[stream].group;
        if let Some((_, latest)) = self.live[group].take_if(|(live, _)| *live == stream) {
            self.view.end(group, self.on_axis(time.max(latest)));
        }
    }
}

impl<V: View> Sink for Timeline<'_, V> {
    #[inline]
    fn event(&mut self, record: &Record) -> Result<()> {
        let time = record.time.unwrap_or(self.now);
        let group = self.reach(record.stream.index(), time);
        self.view.event(group, self.on_axis(time), record)
    }

    fn loss(&mut self, loss: &Loss) -> Result<()> {
        let (since, until) = loss.between.unwrap_or((self.now, self.now));
        let group = self.reach(loss.stream, since);
        (self.view).loss(group, self.on_axis(since)..=self.on_axis(until), loss)
    }

    fn damage(&mut self, stream: usize) -> Result<()> {
        self.end(stream, i64::MIN);
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<String>> {
        self.pass_marks(i64::MAX);
        for stream in 0..self.origins.len() {
            self.end(stream, i64::MIN);
        }
        self.view.finish()
    }
}

/// The kinds of source in the classes of stream that have been asked about.
pub struct Kinds<'a> {
    wanted: &'a dyn Fn(&str) -> bool,
    /// By the address of the class, which the trace keeps alive.
    sources: HashMap<usize, Sources>,
}

impl<'a> Kinds<'a> {
    pub fn new(job: &Job<'a>) -> Self {
        Self {
            wanted: job.wanted,
            sources: HashMap::new(),
        }
    }

    pub fn is_wanted(&self, name: &str) -> bool {
        (self.wanted)(name)
    }

    pub fn of(&mut self, event: &Event) -> Source {
        self.get(event.stream_class(), event.class_index())
    }

    /// Half a span is a plain event, if the other half is not exported.
    pub fn get(&mut self, stream: &StreamClass, class: usize) -> Source {
        let wanted = self.wanted;
        let is_whole = |Edge { name, .. }: &Edge| {
            wanted(&format!("{name}_begin")) && wanted(&format!("{name}_end"))
        };
        let sources = (self.sources)
            .entry(std::ptr::from_ref(stream).addr())
            .or_insert_with(|| Sources::new(stream));
        match sources.get(&stream.events[class]) {
            Source::Span(edge) if !is_whole(edge) => Source::Event,
            source => source.clone(),
        }
    }
}
