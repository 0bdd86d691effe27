//! Hands what the analysis tells to the modules that draw it.

use std::io::Write;

use hwtrace_analysis::{
    Event, Excerpt, Loss, Mark, Meaning, Sight, SightChange, Span, StoredTrace, Stream, Summary,
    ThreadRun, Value,
};
use hwtrace_query::SubjectId;

use super::events::Class;
use super::functions::Functions;
use super::gaps::{self, Gaps};
use super::histograms;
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
    /// By subject, whether it is a span that the chip measures and that is exported.
    takes_summed: Vec<bool>,
    tracks: Tracks<'a>,
    classes: PerClass<Class>,
    states: States,
    spans: Spans<'a>,
    threads: Threads,
    functions: Functions,
    gaps: Gaps,
}

impl<'a> Perfetto<'a> {
    pub fn new(trace: &'a StoredTrace, excerpt: &Excerpt, out: &'a mut dyn Write) -> Self {
        Self {
            trace,
            out,
            begin: *excerpt.period().start(),
            takes_summed: (trace.subjects().iter().zip(excerpt.takes(trace.subjects())))
                .map(|(subject, is_taken)| is_taken && subject.measured.is_some())
                .collect(),
            tracks: Tracks::new(trace),
            classes: PerClass::new(trace.streams().len()),
            states: States::default(),
            spans: Spans::new(trace),
            threads: Threads::default(),
            functions: Functions::default(),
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
            // A histogram is drawn once it is whole.
            _ if event
                .about
                .part_of
                .is_some_and(|span| self.takes_summed[span]) =>
            {
                return Ok(());
            }
            _ => self.functions.sample(event, &mut self.tracks),
        }
        let tracks = &mut self.tracks;
        let class = self.classes.get(event, || Ok(Class::new(event, tracks)))?;
        match event.meaning {
            _ if class.is_plotted() => class.plot(event, self.begin, tracks),
            Meaning::State {
                is_change: false, ..
            } => Ok(()),
            _ => class.instant(event, tracks),
        }
    }

    fn change(&mut self, event: &Event, value: &Value) -> Result<()> {
        self.gaps.pass(event.time);
        let tracks = &mut self.tracks;
        self.functions.sample(event, tracks);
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

    fn summary(&mut self, summary: &Summary) -> Result<()> {
        let span = &self.trace.subjects()[summary.subject].name;
        histograms::plot(summary, span, &mut self.tracks);
        Ok(())
    }

    fn sight(&mut self, change: &SightChange) {
        (self.functions).stop(change.stream, change.subject, change.time, &mut self.tracks);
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
