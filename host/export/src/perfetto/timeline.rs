//! Hands what the analysis tells to the modules that draw it.

use std::io::Write;

use hwtrace_analysis::{
    Event, Excerpt, Loss, Mark, Meaning, Sight, Span, StoredTrace, Stream, ThreadRun, Value,
};
use hwtrace_query::SubjectId;

use super::events::Class;
use super::gaps::{self, Gaps};
use super::spans::Spans;
use super::states::States;
use super::threads::Threads;
use super::tracks::Tracks;
use crate::error::{Result, Warning};
use crate::sink::{self, PerClass, Sink};

pub struct Perfetto<'a> {
    trace: &'a StoredTrace,
    out: &'a mut dyn Write,
    /// The first time that is exported.
    begin: i64,
    tracks: Tracks<'a>,
    classes: PerClass<Class>,
    states: States,
    spans: Spans<'a>,
    threads: Threads,
    gaps: Gaps,
}

impl<'a> Perfetto<'a> {
    pub fn new(trace: &'a StoredTrace, excerpt: &Excerpt, out: &'a mut dyn Write) -> Self {
        Self {
            trace,
            out,
            begin: *excerpt.period().start(),
            tracks: Tracks::new(trace),
            classes: PerClass::new(trace.streams().len()),
            states: States::default(),
            spans: Spans::new(trace),
            threads: Threads::default(),
            gaps: Gaps::new(trace, excerpt.period()),
        }
    }
}

impl Sink for Perfetto<'_> {
    #[inline]
    fn event(&mut self, event: &Event) -> Result<()> {
        self.gaps.pass(event.time);
        match event.meaning {
            Meaning::Begin(_) | Meaning::End(_) => return Ok(()),
            Meaning::Switch => self.threads.switch(event),
            _ => {}
        }
        let tracks = &mut self.tracks;
        let class = self.classes.get(event, || Ok(Class::new(event, tracks)))?;
        match event.meaning {
            _ if class.is_plotted() => class.plot(event, self.begin, tracks),
            Meaning::State { is_change: false } => Ok(()),
            _ => class.instant(event, tracks),
        }
    }

    fn change(&mut self, event: &Event, value: &Value) -> Result<()> {
        self.gaps.pass(event.time);
        let tracks = &mut self.tracks;
        let class = self.classes.get(event, || Ok(Class::new(event, tracks)))?;
        match class.is_plotted() {
            true => class.plot(event, self.begin, tracks),
            false => self.states.change(event, value, class, tracks),
        }
    }

    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        let (about, tracks) = (&self.trace.subjects()[state], &mut self.tracks);
        match value {
            Some(value) => (self.states).resume(stream, (state, about), (time, value), tracks),
            None => (self.states).cut((stream.id, state), time, self.gaps.cause(stream), tracks),
        }
    }

    #[inline]
    fn span(&mut self, span: &Span) -> Result<()> {
        self.spans.draw(span, &mut self.tracks);
        Ok(())
    }

    fn thread(&mut self, run: &ThreadRun) {
        self.threads.draw(run, &mut self.tracks);
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        self.gaps.stream(stream, time, sight, &mut self.tracks);
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) -> Result<()> {
        self.gaps.loss(stream, loss, &mut self.tracks);
        Ok(())
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        gaps::mark(mark, self.trace, &mut self.tracks);
        Ok(())
    }

    #[inline]
    fn spill(&mut self) -> Result<()> {
        sink::spill(&mut self.tracks.out.0, self.out)
    }

    fn finish(self) -> Result<Vec<Warning>> {
        self.out.write_all(&self.tracks.out.0)?;
        Ok(Vec::new())
    }
}
