//! Observes the analysis, and passes on what it tells to a format.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hwtrace_analysis::{
    Cut, Event, Excerpt, Loss, Mark, Missing, Observer, Outcome, Pass, Side, Sight, SightChange,
    Span, StoredTrace, Stream, StreamId, ThreadRun, Value,
};
use hwtrace_ctf::{Totals, TraceError};
use hwtrace_query::SubjectId;

use crate::error::{ExportError, Result, Warning};
use crate::sink::Sink;

/// So many items are read between two looks for a failure.
const STRIDE: usize = 1024;

/// What has been exported.
#[derive(Clone, Debug)]
pub struct Report {
    /// The events that were written, and the losses in their time.
    pub totals: Totals,
    /// Of the files that could not be read to their end.
    pub errors: Vec<TraceError>,
    /// What it does not show as one would expect.
    pub warnings: Vec<Warning>,
}

/// Gives `sink` all of an excerpt.
pub fn run(trace: &StoredTrace, excerpt: &Excerpt, sink: impl Sink) -> Result<Report> {
    let mut feed = Feed {
        streams: trace.streams(),
        excerpt,
        sink,
        failure: None,
        state: None,
        open: BTreeMap::new(),
        window: 0,
        last_ends: HashMap::default(),
        told: vec![Vec::new(); trace.streams().len()],
        events: 0,
        discarded: 0,
        lost: 0,
    };
    let mut pass = Pass::new(trace, excerpt);
    while pass.read(STRIDE, &mut feed)? {
        feed.failure.take().map_or(Ok(()), Err)?;
    }
    let reading = pass.finish(&mut feed);
    feed.release_open(usize::MAX);
    feed.failure.map_or(Ok(()), Err)?;
    // The reader has also counted what it passed over.
    let mut totals: Totals = reading.totals.into_iter().sum();
    totals.events = feed.events;
    totals.events_discarded = totals.events_discarded.and(Some(feed.discarded));
    totals.packets_lost = totals.packets_lost.and(Some(feed.lost));
    Ok(Report {
        totals,
        errors: reading.errors,
        warnings: feed.sink.finish()?,
    })
}

struct Feed<'a, S> {
    streams: &'a [Stream],
    excerpt: &'a Excerpt,
    sink: S,
    /// After this, the sink is told nothing more.
    failure: Option<ExportError>,
    /// A state's new value, which waits for the event that may have brought it.
    state: Option<(StreamId, SubjectId, i64, Value)>,
    /// By the id of their begins, the spans that were open as a window closed. A later window may
    /// tell more of them.
    open: BTreeMap<u64, OpenSpan>,
    /// The last window that has closed on one.
    window: usize,
    /// The id of each span's last end in each stream, if there are several windows. An end that
    /// waits for another clock is told as one closes, and again if the next has opened by then.
    last_ends: HashMap<(StreamId, SubjectId), u64>,
    /// By stream: the losses that reach into a further window, which will tell them again.
    told: Vec<Vec<Loss>>,
    events: u64,
    discarded: u64,
    lost: u64,
}

struct OpenSpan {
    subject: SubjectId,
    begin: Side,
    /// When it was last seen open, and in which window.
    time: i64,
    window: usize,
}

impl<S: Sink> Feed<'_, S> {
    #[inline(always)]
    fn tell(&mut self, tell: impl FnOnce(&mut S) -> Result<()>) {
        if self.state.is_some() {
            self.release_state();
        }
        if self.failure.is_none()
            && let Err(error) = tell(&mut self.sink).and_then(|()| self.sink.spill())
        {
            self.failure = Some(error);
        }
    }

    fn show(&mut self, show: impl FnOnce(&mut S)) {
        self.tell(|sink| {
            show(sink);
            Ok(())
        });
    }

    #[cold]
    fn release_state(&mut self) {
        if let Some((stream, state, time, value)) = self.state.take() {
            (self.sink).state(&self.streams[stream], state, time, Some(&value));
        }
    }

    /// Tells of the spans that were last seen open before this window.
    fn release_open(&mut self, window: usize) {
        let over = self.open.extract_if(.., |_, span| span.window < window);
        for (_, span) in over.collect::<Vec<_>>() {
            let span = Span {
                stream: &self.streams[span.begin.stream],
                subject: span.subject,
                time: span.time,
                begin: Some(&span.begin),
                end: None,
                outcome: Outcome::Cut(Cut::End),
            };
            self.tell(|sink| sink.span(&span));
        }
    }

    #[cold]
    fn hold_open(&mut self, span: &Span, begin: &Side) {
        let windows = self.excerpt.windows();
        let window = windows.partition_point(|window| *window.end() < span.time);
        if window > self.window {
            self.release_open(self.window);
            self.window = window;
        }
        let open = OpenSpan {
            subject: span.subject,
            begin: begin.clone(),
            time: span.time,
            window,
        };
        self.open.insert(begin.id, open);
    }

    /// Whether a window ends at this time, and another follows.
    fn is_pause(&self, time: i64) -> bool {
        let windows = self.excerpt.windows();
        let window = windows.binary_search_by_key(&time, |window| *window.end());
        window.is_ok_and(|window| window + 1 < windows.len())
    }
}

impl<S: Sink> Observer for Feed<'_, S> {
    /// The formats keep more of a field than its [`Value`], so they read the event themselves.
    fn reads_values(&self, _: SubjectId) -> bool {
        false
    }

    #[inline(always)]
    fn event(&mut self, event: &Event) {
        self.events += 1;
        let brought = (event.stream.id, event.subject, event.time);
        match self.state.take_if(|it| (it.0, it.1, it.2) == brought) {
            Some((.., value)) => self.tell(|sink| sink.change(event, &value)),
            None => self.tell(|sink| sink.event(event)),
        }
    }

    #[inline]
    fn span(&mut self, span: &Span) {
        if let Some(begin) = span.begin {
            if span.outcome == Outcome::Cut(Cut::End) && self.is_pause(span.time) {
                return self.hold_open(span, begin);
            }
            self.open.remove(&begin.id);
        }
        if let Some(end) = span.end.filter(|_| self.excerpt.windows().len() > 1) {
            let last = self.last_ends.get(&(end.stream, span.subject));
            if last >= Some(&end.id) {
                return;
            }
            self.last_ends.insert((end.stream, span.subject), end.id);
        }
        self.tell(|sink| sink.span(span));
    }

    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        self.release_state();
        match value {
            Some(value) => self.state = Some((stream.id, state, time, value.clone())),
            None => self.show(|sink| sink.state(stream, state, time, None)),
        }
    }

    fn thread(&mut self, run: &ThreadRun) {
        self.show(|sink| sink.thread(run));
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        self.show(|sink| sink.stream(stream, time, sight));
    }

    fn sight(&mut self, change: &SightChange) {
        self.show(|sink| sink.sight(change));
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) {
        if let Some((since, until)) = loss.between {
            let (told, windows) = (&mut self.told[stream.id], self.excerpt.windows());
            if told.contains(loss) {
                return;
            }
            told.retain(|it| it.between.is_some_and(|(_, until)| until > since));
            let next = windows.partition_point(|window| *window.start() <= since);
            let reaches_next = windows.get(next).is_some_and(|it| *it.start() <= until);
            told.extend(reaches_next.then_some(loss));
        }
        match loss.missing {
            Missing::Events(count) => self.discarded = self.discarded.saturating_add(count),
            Missing::Packets(count) => self.lost = self.lost.saturating_add(count),
            Missing::Unreadable => {}
        }
        self.tell(|sink| sink.loss(stream, loss));
    }

    fn mark(&mut self, mark: &Mark) {
        self.tell(|sink| sink.mark(mark));
    }
}
