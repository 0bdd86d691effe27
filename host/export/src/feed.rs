//! Observes the analysis, and passes on what it tells to a format.

use hwtrace_analysis::{
    Event, Excerpt, Loss, Mark, Missing, Observer, Pass, Sight, SightChange, Span, StoredTrace,
    Stream, StreamId, Summary, ThreadRun, Value,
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
    feed.tell(|_| Ok(()));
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
    /// By stream: the losses that reach into a further window, which will tell them again.
    told: Vec<Vec<Loss>>,
    events: u64,
    discarded: u64,
    lost: u64,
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
        self.tell(|sink| sink.span(span));
    }

    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        self.release_state();
        match value {
            Some(value) => self.state = Some((stream.id, state, time, value.clone())),
            None => self.show(|sink| sink.state(stream, state, time, None)),
        }
    }

    fn summary(&mut self, summary: &Summary) {
        self.tell(|sink| sink.summary(summary));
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
