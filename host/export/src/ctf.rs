//! The trace itself, cut down or in another dialect. What it lacks, its metadata says.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::path::Path;

use hwtrace_analysis::{Completeness, Copied, Excerpt, Mark, StoredTrace, notes};
use hwtrace_ctf::{Dialect, EventClass, Metadata, SaveOptions, Stream};

use crate::error::{ExportError, Result, Warning};
use crate::feed::Report;

/// The entry of a trace's environment which says that it is an export.
const EXPORT_KEY: &str = "hwtrace_export";

/// Each window is a folder with all the metadata, and readers keep every folder in memory.
const MOST_WINDOWS: usize = 10_000;

/// The most triggers that one folder's metadata lists.
const MOST_TRIGGERS: usize = 10_000;

/// Whether a trace is an export.
pub fn is_ours(metadata: &Metadata) -> bool {
    metadata.env(EXPORT_KEY).is_some()
}

pub fn save(
    trace: &StoredTrace,
    excerpt: &Excerpt,
    folder: &Path,
    dialect: Dialect,
) -> Result<Report> {
    if excerpt.windows().len() > MOST_WINDOWS {
        return Err(ExportError::TooManyWindows {
            found: excerpt.windows().len() as u64,
            most: MOST_WINDOWS as u64,
        });
    }
    let editor = Editor {
        trace,
        begin: trace.trace().begin(),
        is_filtered: excerpt.is_filtered(),
        noted: Completeness::noted_of(trace.trace(), trace.root(), excerpt.is_all_the_time()),
        copied: Copied::new(trace, excerpt),
        triggers: RefCell::new(triggers_by_recording(trace)),
        chip_filters: Vec::from_iter(trace.chip_filters().into_iter().map(|(_, text)| text)),
        left_out: Cell::new(0),
    };
    let is_copied = |class: &EventClass| editor.is_copied(class);
    let is_chosen = |stream, serial, class: &EventClass| {
        excerpt.has_event(stream, serial)
            || (editor.copied.as_ref()).is_some_and(|it| it.has_all(&class.name))
    };
    let edit = |metadata: &mut Metadata, content: Option<(&Stream, &RangeInclusive<i64>)>| {
        editor.edit(metadata, content);
    };
    let mut options = SaveOptions::default()
        .periods(excerpt.windows())
        .edit(&edit);
    if editor.copied.is_some() {
        options = options.classes(&is_copied);
    }
    if excerpt.is_filtered() {
        options = options.events(excerpt.lead_in(trace), &is_chosen);
    }
    let saved = options.save(trace.trace(), folder, dialect)?;
    let left_out = Some(editor.left_out.get()).filter(|&count| count > 0);
    Ok(Report {
        totals: saved.streams.into_iter().sum(),
        errors: saved.errors,
        warnings: Vec::from_iter(left_out.map(Warning::TriggersLeftOut)),
    })
}

struct Editor<'a> {
    trace: &'a StoredTrace,
    begin: Option<i64>,
    is_filtered: bool,
    /// What the capture lacks, and its packets may not show.
    noted: Completeness,
    copied: Option<Copied<'a>>,
    /// The host's triggers that no folder lists yet.
    triggers: RefCell<Vec<Vec<&'a Mark>>>,
    chip_filters: Vec<String>,
    left_out: Cell<u64>,
}

impl Editor<'_> {
    fn is_copied(&self, class: &EventClass) -> bool {
        (self.copied.as_ref()).is_none_or(|copied| copied.has(&class.name))
    }

    fn edit(&self, metadata: &mut Metadata, content: Option<(&Stream, &RangeInclusive<i64>)>) {
        if !is_ours(metadata) {
            metadata.env.push((EXPORT_KEY.into(), 1.into()));
        }
        // An event that is declared and absent would read as one that never came.
        for stream in &mut metadata.streams {
            stream.events.retain(|class| self.is_copied(class));
        }
        if self.is_filtered {
            notes::note_filter(metadata);
        }
        notes::note_chip_filters(metadata, &self.chip_filters);
        notes::note_flaws(metadata, &self.noted);
        let mut triggers = Vec::new();
        if let Some((stream, period)) = content {
            if self.begin.is_some_and(|begin| begin < *period.start()) {
                notes::note_late_join(metadata);
            }
            let recording = self.trace.streams()[stream.index()].recording;
            let all = &mut self.triggers.borrow_mut()[recording];
            let first = all.partition_point(|mark| mark.time < *period.start());
            let end = all.partition_point(|mark| mark.time <= *period.end());
            triggers.extend(all.drain(first..end));
        }
        let left_out = triggers.len().saturating_sub(MOST_TRIGGERS);
        self.left_out.update(|count| count + left_out as u64);
        notes::note_triggers(metadata, triggers.into_iter().take(MOST_TRIGGERS));
    }
}

/// The host's triggers, each with the latest recording of its run that began before it.
fn triggers_by_recording(trace: &StoredTrace) -> Vec<Vec<&Mark>> {
    let mut lists = vec![Vec::new(); trace.streams().len()];
    let mut begins = None;
    for mark in trace.triggers() {
        let begin = |period: Option<RangeInclusive<i64>>| Some(*period?.start());
        let begins: &Vec<_> =
            begins.get_or_insert_with(|| trace.trace().periods().map(begin).collect());
        let of_run = trace.streams().iter().filter(|it| it.run == mark.run);
        let latest = of_run.max_by_key(|it| begins[it.id].filter(|&begin| begin <= mark.time));
        if let Some(stream) = latest {
            lists[stream.recording].push(mark);
        }
    }
    lists
}
