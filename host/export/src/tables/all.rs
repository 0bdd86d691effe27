//! Which tables an export has.

use std::path::Path;

use foldhash::HashMap;
use hwtrace_analysis::{Event, Loss, Mark, Span, StoredTrace, Stream, Summary};
use hwtrace_query::{Kind, SubjectId};

use super::folder::{Folder, TableId};
use super::rows::{self, HISTOGRAMS, LOSSES, MARKS};
use super::table::Table;
use crate::columns::{Column, Layout, Shape};
use crate::error::{Result, Warning};
use crate::histograms;
use crate::sink::{self, PerClass, Sink};
use crate::spans::SpanLayout;

pub struct Tables<'a, T> {
    trace: &'a StoredTrace,
    folder: Folder<'a, T>,
    time_shape: Shape,
    classes: PerClass<(Layout, TableId)>,
    /// Events of all runs and streams share a table if their name and columns are the same.
    by_type: HashMap<(String, Vec<Column>), TableId>,
    spans: HashMap<SubjectId, (SpanLayout<'a>, TableId)>,
    /// Those of the histograms, the losses and the marks, once they have a row.
    own: HashMap<&'static str, TableId>,
}

impl<'a, T: Table> Tables<'a, T> {
    pub fn new(trace: &'a StoredTrace, path: &'a Path) -> Self {
        Self {
            trace,
            folder: Folder::new(path, &[LOSSES, HISTOGRAMS, MARKS]),
            time_shape: rows::time_shape(trace),
            classes: PerClass::new(trace.streams().len()),
            by_type: HashMap::default(),
            spans: HashMap::default(),
            own: HashMap::default(),
        }
    }

    #[cold]
    fn add_span_table(&mut self, span: &Span) -> Result<()> {
        let subjects = self.trace.subjects();
        let about = &subjects[span.subject];
        let (name, layout) = (&about.full_name(), SpanLayout::new(about));
        let mut events = subjects.iter().filter(|it| it.kind != Kind::Span);
        let name = match events.any(|it| it.name.eq_ignore_ascii_case(name)) {
            true => self.folder.claim(&format!("{name}_span"), span.stream),
            false => self.folder.claim(name, span.stream),
        };
        let columns = rows::span_columns(&layout, sink::may_have_text(span.stream, about));
        let table = self.folder.create(&name, columns)?;
        self.spans.insert(span.subject, (layout, table));
        Ok(())
    }

    fn add_own_row(
        &mut self,
        name: &'static str,
        columns: fn() -> Vec<Column>,
        push: impl FnOnce(&mut T),
    ) -> Result<()> {
        if !self.own.contains_key(name) {
            self.own.insert(name, self.folder.create(name, columns())?);
        }
        self.folder.add_row(self.own[name], |row| {
            push(row);
            Ok(())
        })
    }
}

impl<T: Table> Sink for Tables<'_, T> {
    #[inline]
    fn event(&mut self, event: &Event) -> Result<()> {
        let (layout, table) = self.classes.get(event, || {
            let layout = Layout::of(event);
            let key = (event.about.name.clone(), layout.columns.clone());
            if let Some(&table) = self.by_type.get(&key) {
                return Ok((layout, table));
            }
            let name = self.folder.claim(&event.about.name, event.stream);
            let has_text = sink::may_have_text(event.stream, event.about);
            let columns = rows::event_columns(&layout, self.time_shape, has_text);
            let table = self.folder.create(&name, columns)?;
            self.by_type.insert(key, table);
            Ok((layout, table))
        })?;
        (self.folder).add_row(*table, |row| rows::push_event(row, layout, event))
    }

    #[inline]
    fn span(&mut self, span: &Span) -> Result<()> {
        let Some((layout, table)) = self.spans.get(&span.subject) else {
            self.add_span_table(span)?;
            return self.span(span);
        };
        self.folder.add_row(*table, |row| {
            rows::push_span(row, layout, span, self.trace);
            Ok(())
        })
    }

    fn summary(&mut self, summary: &Summary) -> Result<()> {
        let Some(period) = summary.period else {
            return Ok(());
        };
        let span = &self.trace.subjects()[summary.subject];
        let whose = (summary.stream, &*span.full_name());
        histograms::rows(summary, span)
            .iter()
            .try_for_each(|bucket| {
                let push = |row: &mut T| rows::push_bucket(row, period, whose, bucket);
                self.add_own_row(HISTOGRAMS, rows::histogram_columns, push)
            })
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) -> Result<()> {
        self.add_own_row(LOSSES, rows::loss_columns, |row| {
            rows::push_loss(row, stream, loss)
        })
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        self.add_own_row(MARKS, rows::mark_columns, |row| rows::push_mark(row, mark))
    }

    fn finish(self) -> Result<Vec<Warning>> {
        self.folder.finish()
    }
}
