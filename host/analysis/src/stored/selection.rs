//! Finds the excerpt that conditions ask for.
//!
//! Whether an event is wanted may show only later: a span's begin at its end, and what led to a
//! fault at the fault. So each condition is looked for in a pass of its own, before any is given out.

use std::ops::RangeInclusive;
use std::sync::Arc;

use hwtrace_ctf::{Clock, Reader, Trace, TraceError};
use hwtrace_query::{Condition, Kind, Occasion, Query, QueryError, Time};

use super::excerpt::{Excerpt, NameFilter};
use super::pass::{FieldError, Pass};
use super::trace::StoredTrace;
use crate::stream::Stream;
use crate::stream::StreamId;
use crate::timebase::Timebase;
use crate::watch::{Hit, Watch};

/// So many items are read before the hits among them are taken.
const STRIDE: usize = 4096;

/// The most windows that an excerpt can have.
const WINDOWS: usize = 1_000_000;

/// Which part of a trace is wanted. By default it is all of it.
#[derive(Clone)]
pub struct Selection {
    /// Only this time.
    pub period: RangeInclusive<i64>,
    /// Only events with such names.
    pub names: Option<NameFilter>,
    /// Only the events and spans for which this holds.
    pub filter: Option<Query>,
    /// Only the time around the moments at which a condition holds.
    pub around: Option<Around>,
}

/// The time around the moments at which a condition holds.
#[derive(Clone)]
pub struct Around {
    /// What to look for.
    pub query: Query,
    /// How much before each.
    pub before: Time,
    /// How much after each.
    pub after: Time,
}

/// Why there is no such excerpt.
#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    /// A condition does not fit the trace.
    #[error(transparent)]
    Query(#[from] QueryError),
    /// A filter holds at a moment, and not for an event.
    #[error(transparent)]
    NoEvent(QueryError),
    /// An event cannot be read.
    #[error(transparent)]
    Field(#[from] FieldError),
    /// A condition holds too often.
    #[error("the condition holds in over {WINDOWS} separate places")]
    TooManyWindows,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            period: i64::MIN..=i64::MAX,
            names: None,
            filter: None,
            around: None,
        }
    }
}

impl Selection {
    /// Reads the trace once for each of its conditions.
    pub fn find(&self, trace: &StoredTrace) -> Result<Excerpt, SelectionError> {
        let mut scout = Scout::new(trace, self)?;
        scout.finish()?;
        Ok(scout.excerpt)
    }

    /// A reader of its period and its names, which knows nothing of its conditions.
    pub fn plain_reader(&self, trace: &Trace) -> Reader {
        let mut reader = trace.reader();
        reader.stop_after(*self.period.end());
        if *self.period.start() > i64::MIN {
            reader.seek(*self.period.start());
        }
        if let Some(names) = self.names.clone() {
            reader.select(move |class| names(&class.name));
        }
        reader
    }
}

/// Reads ahead, and finds the events for which a selection's filter holds.
pub struct Scout {
    excerpt: Excerpt,
    search: Option<(Pass, Watch)>,
    /// By subject.
    is_span: Vec<bool>,
}

impl Scout {
    /// Finds the windows, and gets ready to find the events.
    pub fn new(trace: &StoredTrace, selection: &Selection) -> Result<Self, SelectionError> {
        let filter = selection
            .filter
            .as_ref()
            .map(|query| check_filter(query, trace));
        let filter = filter.transpose()?;
        let mut excerpt = Excerpt::of_period(selection.period.clone());
        if let Some(around) = &selection.around {
            excerpt.windows = around.windows(trace, &selection.period)?.into();
        }
        let search = filter.map(|condition| {
            let mut watch = Watch::new(&condition, trace.subjects());
            watch.takes_unended = true;
            excerpt = excerpt.clone().of_subjects(trace, watch.subjects());
            excerpt.lead_in = Some(excerpt.lead_in(trace));
            // States may have changed before the windows, and spans may end after them.
            let all = Excerpt {
                windows: [i64::MIN..=*selection.period.end()].into(),
                ..excerpt.clone()
            };
            excerpt.events = Some(Arc::default());
            excerpt.filter = Some(Watch::new(&condition, trace.subjects()).into());
            (Pass::new(trace, &all), watch)
        });
        excerpt.names = selection.names.clone();
        Ok(Self {
            excerpt,
            search,
            is_span: trace
                .subjects()
                .iter()
                .map(|it| it.kind == Kind::Span)
                .collect(),
        })
    }

    /// What it has found so far.
    pub fn excerpt(&self) -> &Excerpt {
        &self.excerpt
    }

    /// Reads all that there is.
    pub fn read(&mut self) -> Result<(), FieldError> {
        let mut has_more = true;
        while has_more && let Some((pass, watch)) = &mut self.search {
            has_more = pass.read(STRIDE, watch)?;
            if !has_more {
                watch.finish();
            }
            choose(&mut self.excerpt, watch, &self.is_span);
        }
        Ok(())
    }

    /// Takes in what has been written since, and gives the number that the excerpt has for each
    /// stream of `trace`. That is the same trace, as another reader has just refreshed it.
    pub fn refresh(&mut self, trace: &Trace) -> Result<Vec<StreamId>, TraceError> {
        match &mut self.search {
            Some((pass, _)) => pass.refresh().map(|()| pass.ids_of(trace)),
            None => Ok((0..trace.streams().len()).collect()),
        }
    }

    /// Reads all that there is, and takes it that no more will come.
    pub fn finish(&mut self) -> Result<(), FieldError> {
        self.read()?;
        if let Some((pass, mut watch)) = self.search.take() {
            pass.finish(&mut watch);
            watch.finish();
            choose(&mut self.excerpt, &mut watch, &self.is_span);
        }
        Ok(())
    }
}

fn choose(excerpt: &mut Excerpt, watch: &mut Watch, is_span: &[bool]) {
    let [events, spans] = Arc::make_mut(excerpt.events.get_or_insert_default());
    for hit in watch.take_hits() {
        for (stream, serial) in hit.events.into_iter().flatten() {
            events.add(stream, serial);
            if is_span[hit.subject] {
                spans.add(stream, serial);
            }
        }
    }
}

fn check_filter(query: &Query, trace: &StoredTrace) -> Result<Condition, SelectionError> {
    let condition = query.check(trace.subjects())?;
    trace.refuse_mixing(&condition, query.text())?;
    let last = &condition.steps[condition.steps.len() - 1];
    let wait = last
        .cases
        .iter()
        .find(|it| !matches!(it.occasion, Occasion::Subject(_)));
    match wait
        .map(|case| &case.place)
        .or(last.is_absent.then_some(&last.place))
    {
        Some(place) => Err(SelectionError::NoEvent(QueryError::new(
            query.text(),
            place.clone(),
            "this holds when a wait runs out, and not for any event",
            "ask for the time around it",
        ))),
        None => Ok(condition),
    }
}

impl Around {
    /// Within `period`, in order. Those that touch are joined.
    fn windows(
        &self,
        trace: &StoredTrace,
        period: &RangeInclusive<i64>,
    ) -> Result<Vec<RangeInclusive<i64>>, SelectionError> {
        let condition = self.query.check(trace.subjects())?;
        trace.refuse_mixing(&condition, self.query.text())?;
        let mut watch = Watch::new(&condition, trace.subjects());
        // A sequence or a wait may have begun before the period.
        let from = if watch.is_simple() {
            *period.start()
        } else {
            i64::MIN
        };
        let excerpt = Excerpt::of_period(from..=*period.end()).of_subjects(trace, watch.subjects());
        let mut streams = vec![Vec::new(); trace.subjects().len()];
        for stream in trace.streams() {
            trace
                .subjects_of(stream.id)
                .into_iter()
                .for_each(|it| streams[it].push(stream));
        }
        let mut windows: Vec<RangeInclusive<i64>> = Vec::new();
        let mut add = |hit: Hit| {
            if !period.contains(&hit.time) {
                return Ok(());
            }
            let own = hit
                .events
                .iter()
                .flatten()
                .map(|(id, _)| &trace.streams()[*id])
                .next();
            // A wait that runs out is of no event, but of the latest run that has begun.
            let began = |it: &&Stream| {
                it.dates
                    .as_ref()
                    .map(|it| it.knots()[0].1)
                    .filter(|&it| it <= hit.time)
            };
            let stream = own.or_else(|| streams[hit.subject].iter().copied().max_by_key(began));
            let timebase = stream.map_or(Timebase::steady(Clock::DEFAULT_HZ), Stream::timebase);
            let (begin, end) = timebase.around(hit.time, self.before, self.after);
            let end = end.max(hit.told_at);
            let (mut begin, mut end) = (begin.max(*period.start()), end.min(*period.end()));
            while let Some(last) = windows.pop_if(|last| last.end().saturating_add(1) >= begin) {
                (begin, end) = (begin.min(*last.start()), end.max(*last.end()));
            }
            windows.push(begin..=end);
            (windows.len() <= WINDOWS)
                .then_some(())
                .ok_or(SelectionError::TooManyWindows)
        };
        let mut pass = Pass::new(trace, &excerpt);
        while pass.read(STRIDE, &mut watch)? {
            watch.take_hits().try_for_each(&mut add)?;
        }
        pass.finish(&mut watch);
        watch.finish();
        watch.take_hits().try_for_each(&mut add)?;
        Ok(windows)
    }
}
