//! One table of a trace, by its name, as Arrow's batches.

use std::collections::HashMap;
use std::{io, mem};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use hwtrace_analysis::{Event, Excerpt, Loss, Mark, Span, StoredTrace, Stream, Summary};
use hwtrace_ctf::StreamClass;
use hwtrace_query::{Subject, SubjectId, find_event, find_span};

use super::arrays;
use super::rows::{self, HISTOGRAMS, LOSSES, MARKS};
use super::table::Row;
use super::values::{self, Values};
use crate::cell::Cell;
use crate::columns::{Column, Layout};
use crate::error::{ExportError, Result, Warning};
use crate::feed::{self, Report};
use crate::histograms;
use crate::sink::{PerClass, Sink};
use crate::spans::SpanLayout;

/// So many bytes of rows make a batch.
const BATCH_BYTES: usize = 2 << 20;

/// A table with the columns that it has in Parquet. It is there even if it has no row.
pub struct ArrowTable {
    name: String,
    content: Content,
    subjects: Vec<SubjectId>,
    columns: Vec<Column>,
    schema: SchemaRef,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Events,
    Spans,
    Histograms,
    Losses,
    Marks,
}

impl ArrowTable {
    /// That of a span, or else of an event, or one of the three that every trace has.
    pub fn named(trace: &StoredTrace, name: &str) -> Result<Self> {
        let all = trace.subjects();
        let has_text = |it: &Subject| trace.elf().is_some() && it.has_lookups();
        let (content, subjects, mut declared) = match (name, find_span(name, all)) {
            (LOSSES, _) => (Content::Losses, Vec::new(), vec![rows::loss_columns()]),
            (MARKS, _) => (Content::Marks, Vec::new(), vec![rows::mark_columns()]),
            (HISTOGRAMS, _) => {
                let measured = (0..all.len()).filter(|&id| all[id].measured.is_some());
                (
                    Content::Histograms,
                    measured.collect(),
                    vec![rows::histogram_columns()],
                )
            }
            (_, Ok(spans)) => {
                let columns = |&id: &SubjectId| {
                    rows::span_columns(&SpanLayout::new(&all[id]), has_text(&all[id]))
                };
                let declared = spans.iter().map(columns).collect();
                (Content::Spans, spans, declared)
            }
            (_, Err(_)) => {
                let (events, shape) = (find_event(name, all)?, rows::time_shape(trace));
                let columns = |(layout, about): (Layout, _)| {
                    rows::event_columns(&layout, shape, has_text(about))
                };
                let declared = layouts(trace, &events).into_iter().map(columns).collect();
                (Content::Events, events, declared)
            }
        };
        declared.dedup();
        let Ok([mut columns]) = <[_; 1]>::try_from(declared) else {
            return Err(ExportError::Unlike(name.into()));
        };
        Column::tell_apart(&mut columns);
        let notes = values::pandas_metadata(&columns).map(|it| ("pandas".to_owned(), it));
        let fields = Vec::from_iter(columns.iter().map(arrays::declare));
        Ok(Self {
            name: name.into(),
            schema: Schema::new_with_metadata(fields, HashMap::from_iter(notes)).into(),
            content,
            subjects,
            columns,
        })
    }

    /// What the packets of a trace's `excerpt` show to be lost or damaged. It decodes no field.
    pub fn losses_in(trace: &StoredTrace, excerpt: &Excerpt) -> Result<Report> {
        Self::named(trace, LOSSES)?.read(trace, &Excerpt::of_period(excerpt.period()), |_| true)
    }

    /// Its columns.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The events or spans that its rows are of.
    pub fn subjects(&self) -> &[SubjectId] {
        &self.subjects
    }

    /// Hands `take` the rows in an `excerpt` of its trace, for as long as that says that it wants more.
    pub fn read(
        &self,
        trace: &StoredTrace,
        excerpt: &Excerpt,
        take: impl FnMut(RecordBatch) -> bool,
    ) -> Result<Report> {
        let excerpt = excerpt
            .clone()
            .of_subjects(trace, self.subjects.iter().copied());
        let span = |&id: &SubjectId| (id, SpanLayout::new(&trace.subjects()[id]));
        let batcher = Batcher {
            table: self,
            trace,
            classes: PerClass::new(trace.streams().len()),
            spans: self.subjects.iter().map(span).collect(),
            batch: self.batch(),
            take,
        };
        feed::run(trace, &excerpt, batcher)
    }

    fn batch(&self) -> Batch {
        Batch {
            columns: self.columns.iter().map(Values::new).collect(),
            bytes: 0,
        }
    }
}

/// Of these events as each stream declares them or, if no stream has them, as any metadata does.
fn layouts<'t>(trace: &'t StoredTrace, events: &[SubjectId]) -> Vec<(Layout, &'t Subject)> {
    let of_class = |stream: &StreamClass, about: &'t Subject| {
        let classes = stream.events.iter().filter(|it| it.name == about.name);
        Vec::from_iter(classes.map(|class| (Layout::new(stream, class, about), about)))
    };
    let mut layouts = Vec::new();
    for stream in trace.trace().streams() {
        let own = trace.subjects_of(stream.index());
        let own = events.iter().filter(|it| own.contains(it));
        layouts.extend(own.flat_map(|&id| of_class(stream.class(), &trace.subjects()[id])));
    }
    if layouts.is_empty() {
        let streams = trace.trace().metadata().flat_map(|it| &it.streams);
        layouts.extend(
            streams
                .flat_map(|it| of_class(it, &trace.subjects()[events[0]]))
                .take(1),
        );
    }
    layouts
}

struct Batch {
    columns: Vec<Values>,
    bytes: usize,
}

impl Row for Batch {
    #[inline(always)]
    fn push(&mut self, column: usize, cell: Cell) {
        self.bytes += self.columns[column].push(&cell);
    }
}

struct Batcher<'a, F> {
    table: &'a ArrowTable,
    trace: &'a StoredTrace,
    classes: PerClass<Layout>,
    spans: Vec<(SubjectId, SpanLayout<'a>)>,
    batch: Batch,
    take: F,
}

impl<F: FnMut(RecordBatch) -> bool> Batcher<'_, F> {
    #[cold]
    fn hand_over(&mut self) -> Result<()> {
        let values = mem::replace(&mut self.batch, self.table.batch()).columns;
        let arrays =
            (self.table.columns.iter().zip(values)).map(|(it, values)| arrays::array(it, values));
        let batch = (arrays.collect::<Result<_, _>>())
            .and_then(|arrays| RecordBatch::try_new(self.table.schema.clone(), arrays));
        match (self.take)(batch.map_err(io::Error::other)?) {
            true => Ok(()),
            false => Err(io::Error::from(io::ErrorKind::BrokenPipe).into()),
        }
    }
}

impl<F: FnMut(RecordBatch) -> bool> Sink for Batcher<'_, F> {
    #[inline]
    fn event(&mut self, event: &Event) -> Result<()> {
        let (table, trace) = (self.table, self.trace);
        if table.content != Content::Events {
            return Ok(());
        }
        // An earlier file of a stream may have other metadata than the last.
        let layout = self.classes.get(event, || {
            let layout = Layout::of(event);
            let has_text = crate::sink::may_have_text(event.stream, event.about);
            let mut columns = rows::event_columns(&layout, rows::time_shape(trace), has_text);
            Column::tell_apart(&mut columns);
            (columns == table.columns)
                .then_some(layout)
                .ok_or_else(|| ExportError::Unlike(table.name.clone()))
        })?;
        rows::push_event(&mut self.batch, layout, event)
    }

    #[inline]
    fn span(&mut self, span: &Span) -> Result<()> {
        let own = self.spans.iter().find(|(id, _)| *id == span.subject);
        if let (Content::Spans, Some((_, layout))) = (self.table.content, own) {
            rows::push_span(&mut self.batch, layout, span, self.trace);
        }
        Ok(())
    }

    fn summary(&mut self, summary: &Summary) -> Result<()> {
        if let (Content::Histograms, Some(period)) = (self.table.content, summary.period) {
            let span = &self.trace.subjects()[summary.subject];
            let whose = (summary.stream, &*span.full_name());
            for bucket in histograms::rows(summary, span) {
                rows::push_bucket(&mut self.batch, period, whose, &bucket);
            }
        }
        Ok(())
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) -> Result<()> {
        if self.table.content == Content::Losses {
            rows::push_loss(&mut self.batch, stream, loss);
        }
        Ok(())
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        if self.table.content == Content::Marks {
            rows::push_mark(&mut self.batch, mark);
        }
        Ok(())
    }

    #[inline]
    fn spill(&mut self) -> Result<()> {
        match self.batch.bytes {
            ..BATCH_BYTES => Ok(()),
            _ => self.hand_over(),
        }
    }

    fn finish(mut self) -> Result<Vec<Warning>> {
        if self.batch.bytes > 0 {
            self.hand_over()?;
        }
        Ok(Vec::new())
    }
}
