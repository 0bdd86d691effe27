//! Turns what the analysis tells into changes.

use std::io::Write;
use std::ops::Range;

use hwtrace_analysis::{
    Event, Excerpt, Mark, Meaning, Outcome, Sight, SightChange, Span, StoredTrace, Stream, Value,
};
use hwtrace_query::SubjectId;
use jiff::Timestamp;

use super::axis::{Axis, Ruler};
use super::declare::Signals;
use super::dump::Dump;
use super::probe::ProbeId;
use crate::cell::Cell;
use crate::columns::{Layout, state_type};
use crate::error::{ExportError, Result, Warning};
use crate::sink::{MarkRow, PerClass, SPILL_BYTES, Sink};

const VERSION: &str = "$version hwtrace ";

/// A time in nanoseconds is rounded as a `double`, so its cycle's step may lie this far before it.
const ROUNDING_NS: i64 = 1024;

/// Past this, changes are written though earlier ones may still come.
const WAITING_BYTES: usize = 8 << 20;

/// Whether a file begins as this format does.
pub fn is_ours(start: &[u8]) -> bool {
    let mut lines = start.split(|&byte| byte == b'\n');
    let mut is_next = |start: &str| {
        lines
            .next()
            .is_some_and(|it| it.starts_with(start.as_bytes()))
    };
    is_next("$date ") && is_next(VERSION)
}

pub struct Vcd<'a> {
    trace: &'a StoredTrace,
    out: &'a mut dyn Write,
    dump: Dump,
    axis: Axis,
    /// By stream.
    rulers: Vec<Ruler>,
    signals: Signals,
    classes: PerClass<Class>,
    /// The begin of the last span that was given up. It may be told before its event.
    given_up: Option<u64>,
    /// The latest time that has been told, and that of the latest event.
    now: i64,
    latest_event: i64,
    /// How many events were earlier than that.
    late: u64,
    /// The dump is written once so much waits.
    spill_bytes: usize,
}

struct Class {
    layout: Layout,
    probe: ProbeId,
    /// The position of its span's count among the signals.
    open_count: Option<usize>,
}

impl<'a> Vcd<'a> {
    pub fn new(trace: &'a StoredTrace, excerpt: &Excerpt, out: &'a mut dyn Write) -> Self {
        let zero = trace.trace().begin().unwrap_or(0);
        let end = trace.trace().end().min(Some(*excerpt.period().end()));
        let frequencies_hz = trace.streams().iter().map(Stream::hz);
        let axis = Axis::new(zero, end.unwrap_or(zero), frequencies_hz);
        let mut dump = Dump::default();
        dump.at(0);
        let date = Timestamp::from_nanosecond(zero.into()).unwrap_or_default();
        dump.line(format_args!("$date {date:.9} $end"));
        dump.line(format_args!("{VERSION}{} $end", env!("CARGO_PKG_VERSION")));
        dump.line(format_args!("$timescale {} $end", axis.unit()));
        let mut signals = Signals::declare(trace, &excerpt.takes(trace.subjects()), &mut dump);
        dump.start();
        let mut marks: Vec<_> = signals.marks.values().flatten().collect();
        marks.sort_unstable();
        for &probe in marks {
            signals
                .probes
                .get(probe)
                .see(&mut dump, 0, 0, Sight::Observed);
        }
        let ruler = |(named, stream): (&Stream, &hwtrace_ctf::Stream)| {
            axis.ruler(named, stream.metadata().clock_of(stream.class()))
        };
        let streams = trace.streams().iter().zip(trace.trace().streams());
        Self {
            trace,
            out,
            dump,
            axis,
            rulers: streams.map(ruler).collect(),
            signals,
            classes: PerClass::new(trace.streams().len()),
            given_up: None,
            now: zero,
            latest_event: i64::MIN,
            late: 0,
            spill_bytes: SPILL_BYTES,
        }
    }

    /// No change comes before this step any more.
    #[inline]
    fn horizon(&self) -> u64 {
        self.axis.step(self.now.saturating_sub(ROUNDING_NS))
    }

    /// Moves on to something that has a time and no cycle, and gives its step.
    fn reach(&mut self, time: i64) -> u64 {
        self.now = self.now.max(time);
        self.axis.step(time).max(self.horizon())
    }

    /// Writes the changes before this step.
    fn write(&mut self, horizon: u64) -> Result<()> {
        self.signals.probes.end_before(&mut self.dump, horizon);
        Ok(self.dump.write(horizon, self.out)?)
    }
}

impl Class {
    fn new(event: &Event, signals: &Signals, trace: &StoredTrace) -> Result<Self> {
        let (layout, scope) = (Layout::of(event), &signals.scopes[event.stream.group]);
        let mut variants = scope.variants.get(&event.subject).into_iter().flatten();
        let Some(variant) = variants.find(|it| it.columns == layout.columns) else {
            return Err(ExportError::Redeclared {
                path: trace.trace().streams()[event.stream.id].path().to_owned(),
                event: event.about.name.clone(),
            });
        };
        Ok(Self {
            layout,
            probe: variant.probe,
            open_count: (event.about.part_of).and_then(|span| scope.spans.get(&span).copied()),
        })
    }
}

impl Sink for Vcd<'_> {
    #[inline]
    fn event(&mut self, event: &Event) -> Result<()> {
        let (raw, is_late) = (event.raw, event.time < self.latest_event);
        self.late += u64::from(is_late);
        self.latest_event = self.latest_event.max(event.time);
        self.now = self.now.max(event.time);
        let least = match is_late {
            true => self.axis.step(self.now),
            false => self.horizon(),
        };
        let ruler = &mut self.rulers[event.stream.id];
        let class = self.classes.get(event, || {
            *ruler = (self.axis).ruler(event.stream, raw.metadata().clock_of(raw.stream_class()));
            Class::new(event, &self.signals, self.trace)
        })?;
        let Range { start, end } = ruler.steps(raw.clock());
        let delay = least.saturating_sub(start);
        let steps = start + delay..end.saturating_add(delay);
        let (signals, dump) = (&mut self.signals, &mut self.dump);
        let values = signals.probes.pulse(class.probe, dump, steps);
        (class.layout).read(raw, |column, cell| dump.set(values[column], &cell))?;
        if let (Meaning::Begin(id), Some(count)) = (event.meaning, class.open_count)
            && self.given_up != Some(id)
        {
            signals.open_counts[count].begins.insert(id);
            signals.open_counts[count].show(dump, start + delay, true);
        }
        Ok(())
    }

    fn state(&mut self, stream: &Stream, state: SubjectId, time: i64, value: Option<&Value>) {
        let step = self.reach(time);
        let variants = self.signals.scopes[stream.group].variants.get(&state);
        let mut variants = variants.into_iter().flatten();
        let Some(variant) = variants.find(|it| it.streams.binary_search(&stream.id).is_ok()) else {
            return;
        };
        let column = |name| variant.columns.iter().position(|it| it.name == name);
        let (id, columns) = (variant.probe, ["value", "value_label"].map(column));
        let Some(value) = value else {
            return self.signals.probes.get(id).forget(&mut self.dump, step);
        };
        let values = self.signals.probes.pulse(id, &mut self.dump, step..step);
        let ty = state_type(&self.trace.subjects()[state]);
        for (column, cell) in columns
            .into_iter()
            .zip([Cell::kept(value, ty), Cell::label(value, ty)])
        {
            if let Some(column) = column {
                self.dump.set(values[column], &cell);
            }
        }
    }

    #[inline]
    fn span(&mut self, span: &Span) -> Result<()> {
        let step = match span.end {
            Some(end) => self.rulers[end.stream].steps(end.cycle).start,
            None => self.axis.step(span.time),
        };
        let step = step.max(self.horizon());
        let stream = (span.begin).map_or(span.stream, |it| &self.trace.streams()[it.stream]);
        let Some(&count) = self.signals.scopes[stream.group].spans.get(&span.subject) else {
            return Ok(());
        };
        let count = &mut self.signals.open_counts[count];
        let was_counted = span.begin.is_some_and(|it| count.begins.remove(&it.id));
        if let Outcome::Cut(_) = span.outcome {
            self.given_up = span.begin.map(|begin| begin.id);
        }
        if was_counted {
            count.show(&mut self.dump, step, span.end.is_some());
        }
        Ok(())
    }

    fn stream(&mut self, stream: &Stream, time: i64, sight: Sight) {
        let step = self.reach(time);
        let wire = &mut self.signals.scopes[stream.group].loss;
        wire.see(&mut self.dump, step, stream, sight);
    }

    fn sight(&mut self, change: &SightChange) {
        let (step, stream) = (self.reach(change.time), change.stream);
        let (scope, dump) = (&self.signals.scopes[stream.group], &mut self.dump);
        let variants = scope.variants.get(&change.subject).into_iter().flatten();
        for variant in variants.filter(|it| it.streams.binary_search(&stream.id).is_ok()) {
            self.signals
                .probes
                .get(variant.probe)
                .see(dump, step, stream.id, change.to);
        }
        if let Some(&count) = scope.spans.get(&change.subject)
            && change.to != Sight::Observed
        {
            self.signals.open_counts[count].begins.clear();
            self.signals.open_counts[count].show(dump, step, false);
        }
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        let step = self.reach(mark.time);
        let mut streams = self.trace.streams().iter();
        let stream = streams.find(|it| it.device == mark.device);
        let steps = stream.map_or(1, |it| self.rulers[it.id].cycle_steps());
        let steps = step..step.saturating_add(steps);
        match (
            self.signals.marks.get(&mark.device),
            MarkRow::of(mark).cause,
        ) {
            (Some(&[trigger, _]), Some(cause)) => {
                let values = self.signals.probes.pulse(trigger, &mut self.dump, steps);
                self.dump.set(values[0], &Cell::text(cause));
            }
            (Some(&[_, reset]), None) => {
                _ = self.signals.probes.pulse(reset, &mut self.dump, steps)
            }
            (None, _) => {}
        }
        Ok(())
    }

    #[inline]
    fn spill(&mut self) -> Result<()> {
        if self.dump.waiting_bytes() >= self.spill_bytes {
            self.write(self.horizon())?;
            if self.dump.waiting_bytes() > WAITING_BYTES {
                self.dump.write(u64::MAX, self.out)?;
            }
            self.spill_bytes = SPILL_BYTES.max(2 * self.dump.waiting_bytes());
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Warning>> {
        self.write(u64::MAX)?;
        let mut streams = self.trace.streams().iter();
        let is_coarse = streams.any(|it| !self.axis.resolves(it.hz()));
        let late = (self.late > 0).then_some(Warning::StepsBack(self.late));
        let warnings = is_coarse.then_some(Warning::CyclesMerged).into_iter();
        Ok(warnings.chain(late).collect())
    }
}
