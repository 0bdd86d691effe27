//! A trace with its names.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hwtrace_ctf::{self as ctf, Trace};
use hwtrace_query::{Subject, SubjectId};

use super::origin::Namer;
use super::{triggers, windows};
use crate::catalog::{Catalog, Class, Count, Order, Orders, Role, StreamClasses};
use crate::engine::Analysis;
use crate::observer::Mark;
use crate::stream::{Stream, StreamId};
use crate::symbols::Elf;

/// A trace on disk, with the names of its streams, events and spans. Threads can share it.
#[derive(Debug)]
pub struct StoredTrace {
    trace: Trace,
    root: PathBuf,
    catalog: Catalog,
    streams: Vec<Stream>,
    classes: Vec<Arc<StreamClasses>>,
    pub(super) namer: Namer,
    triggers: OnceLock<Vec<Mark>>,
    window_ends: OnceLock<Vec<(i64, StreamId)>>,
    elf: Option<Arc<Elf>>,
}

impl StoredTrace {
    /// `root` is the folder that `trace` was opened by. It reads no events.
    pub fn new(trace: Trace, root: &Path, orders: Orders) -> Self {
        let (mut namer, mut catalog) = (Namer::new(root, &trace), Catalog::new(orders));
        let classes = |it: &ctf::Stream| {
            Arc::clone(&catalog.classes(it.metadata(), namer.board(it.metadata()))[class_index(it)])
        };
        let classes = trace.streams().iter().map(classes).collect();
        // A trace may declare events, and have no packet at all.
        trace
            .metadata()
            .for_each(|metadata| catalog.learn(metadata, namer.board(metadata)));
        Self {
            streams: trace.streams().iter().map(|it| namer.name(it)).collect(),
            root: root.to_owned(),
            classes,
            catalog,
            namer,
            trace,
            triggers: OnceLock::new(),
            window_ends: OnceLock::new(),
            elf: None,
        }
    }

    /// The same with a file that gives its addresses and its logs their meaning.
    #[must_use]
    pub fn with_elf(mut self, elf: &Arc<Elf>) -> Self {
        (self.streams.iter_mut()).for_each(|stream| stream.elf = Some(Arc::clone(elf)));
        Self {
            elf: Some(Arc::clone(elf)),
            ..self
        }
    }

    /// That file, if it has one.
    pub fn elf(&self) -> Option<&Arc<Elf>> {
        self.elf.as_ref()
    }

    /// Its files.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The folder that it was opened by.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// All that its metadata declares, which conditions are checked against.
    pub fn subjects(&self) -> &[Subject] {
        self.catalog.subjects()
    }

    /// In the order of [`Trace::streams`].
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// The events and spans that a stream can have, in the order of its metadata.
    pub fn subjects_of(&self, stream: StreamId) -> Vec<SubjectId> {
        self.classes[stream].subjects()
    }

    /// The subject of the class of event at this position in a stream's class.
    pub fn subject_of(&self, stream: StreamId, class_index: usize) -> Option<SubjectId> {
        Some(self.classes[stream].events.get(class_index)?.subject)
    }

    /// The classes of event of every stream.
    pub(super) fn classes(&self) -> impl Iterator<Item = &Class> {
        self.classes.iter().flat_map(|classes| &classes.events)
    }

    /// The spans that end in order, and whose events do not say how many are open. After a gap or a
    /// late start, none of those can be paired.
    pub fn spans_lost_by_gaps(&self) -> Vec<SubjectId> {
        let classes = self.classes();
        let rules = classes.filter_map(|class| match &class.role {
            Role::Span(part) => Some(&part.rule),
            _ => None,
        });
        let rules = rules.filter(|rule| rule.order == Order::InOrder && rule.count == Count::None);
        let mut spans: Vec<_> = rules.map(|rule| rule.subject).collect();
        spans.sort_unstable();
        spans.dedup();
        spans
    }

    /// The names of the events that others' meaning may depend on: those that tell when sources
    /// were off or filtered, and which thread runs.
    pub(super) fn background(&self) -> impl Iterator<Item = &str> {
        let classes = self.classes();
        let is_background = |role: &Role| {
            matches!(
                role,
                Role::Control { .. }
                    | Role::Trigger { .. }
                    | Role::Watch { .. }
                    | Role::Setting { .. }
                    | Role::Switch(_)
            )
        };
        let classes = classes.filter(move |class| is_background(&class.role));
        classes.map(|class| &*self.subjects()[class.subject].name)
    }

    /// The names of the events in streams with a history. Any of them may be the first that a window shows.
    pub(super) fn in_histories(&self) -> impl Iterator<Item = &str> {
        let streams = self.classes.iter().filter(|it| it.facts.has_history);
        let classes = streams.flat_map(|it| &it.events);
        classes.map(|class| &*self.subjects()[class.subject].name)
    }

    /// The host's triggers, the earliest first.
    pub fn triggers(&self) -> &[Mark] {
        self.triggers
            .get_or_init(|| triggers::of(&self.trace, &self.root, &self.streams))
    }

    /// Those that the trace does not report, the earliest first.
    pub(super) fn window_ends(&self) -> &[(i64, StreamId)] {
        self.window_ends
            .get_or_init(|| windows::ends(&self.trace, &self.streams, &self.classes))
    }

    /// One that has all the streams, and has read nothing.
    pub(super) fn analysis(&self) -> Analysis {
        let mut analysis = Analysis::new(self.catalog.clone(), true);
        for (named, stream) in self.streams.iter().zip(self.trace.streams()) {
            analysis.add_stream(named.clone(), stream.metadata(), class_index(stream));
        }
        analysis
    }
}

/// The position of a stream's class in its metadata.
pub(super) fn class_index(stream: &ctf::Stream) -> usize {
    stream
        .metadata()
        .streams
        .element_offset(stream.class())
        .unwrap_or(0)
}
