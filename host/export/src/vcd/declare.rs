//! The signals of a dump, which must all be declared before the first changes. They are named as
//! the emitter's ports are.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hwtrace_analysis::{StoredTrace, Stream, StreamId, declared_ranges};
use hwtrace_query::{Kind, Subject, SubjectId};

use super::dump::{Dump, Form, Signal};
use super::probe::{LossWire, OpenCount, ProbeId, Probes};
use crate::columns::{Column, Layout};
use crate::names::{Names, identifier};

#[derive(Default)]
pub struct Signals {
    pub probes: Probes,
    /// By [`Stream::group`].
    pub scopes: Vec<Scope>,
    pub open_counts: Vec<OpenCount>,
    /// By device: the probes of its triggers and of its resets.
    pub marks: HashMap<String, [ProbeId; 2]>,
}

/// The signals of one group of streams.
pub struct Scope {
    pub loss: LossWire,
    /// A subject has a probe for each way in which it is declared.
    pub variants: HashMap<SubjectId, Vec<Variant>>,
    /// For each span, its position in [`Signals::open_counts`].
    pub spans: HashMap<SubjectId, usize>,
}

pub struct Variant {
    pub probe: ProbeId,
    pub columns: Vec<Column>,
    /// Those that declare it so, in order.
    pub streams: Vec<StreamId>,
}

struct Declarer<'a> {
    trace: &'a StoredTrace,
    /// By subject: whether it is exported, and how many events make it up.
    takes: &'a [bool],
    parts: Vec<usize>,
    dump: &'a mut Dump,
    /// Of the stream's scope that is being declared, by the path within it.
    names: HashMap<Vec<String>, Names>,
    /// The scopes that are open within that one.
    path: Vec<String>,
    /// The counts of the spans whose ends lie in different streams of a device.
    split_spans: HashMap<(&'a str, SubjectId), usize>,
    signals: Signals,
}

impl Signals {
    /// Declares the subjects that an excerpt `takes`.
    pub fn declare(trace: &StoredTrace, takes: &[bool], dump: &mut Dump) -> Self {
        let mut groups = BTreeMap::<usize, Vec<&Stream>>::new();
        for stream in trace.streams() {
            groups.entry(stream.group).or_default().push(stream);
        }
        let mut parts = vec![0; takes.len()];
        let spans = trace.subjects().iter().filter_map(|it| it.part_of);
        spans.for_each(|span| parts[span] += 1);
        let mut declarer = Declarer {
            trace,
            takes,
            parts,
            dump,
            names: HashMap::default(),
            path: Vec::new(),
            split_spans: HashMap::default(),
            signals: Self::default(),
        };
        let mut scopes = Names::default();
        let mut scope = |name: String| scopes.claim(&identifier(&name));
        for streams in groups.values() {
            declarer.scope(&scope(streams[0].full_name()), |it| it.group(streams));
        }
        for Stream { device, .. } in trace.streams() {
            if !declarer.signals.marks.contains_key(device) {
                let name = format!("{device}/hwtrace_marks");
                declarer.scope(&scope(name.trim_start_matches('/').into()), |it| {
                    it.marks(device)
                });
            }
        }
        declarer.signals
    }
}

impl<'a> Declarer<'a> {
    fn scope(&mut self, name: &str, declare: impl FnOnce(&mut Self)) {
        self.dump.line(format_args!("$scope module {name} $end"));
        self.names.clear();
        declare(self);
        self.enter(Vec::new());
        self.dump.line("$upscope $end");
    }

    fn signal(&mut self, name: &str, form: Form) -> Signal {
        self.vector(name, form, None)
    }

    fn vector(&mut self, name: &str, form: Form, range: Option<(i64, i64)>) -> Signal {
        let names = self.names.entry(self.path.clone()).or_default();
        self.dump
            .declare(&names.claim(&identifier(name)), form, range)
    }

    fn enter(&mut self, path: Vec<String>) {
        let shared = self
            .path
            .iter()
            .zip(&path)
            .take_while(|(old, new)| old == new)
            .count();
        (shared..self.path.len()).for_each(|_| self.dump.line("$upscope $end"));
        for name in &path[shared..] {
            self.dump.line(format_args!("$scope module {name} $end"));
        }
        self.path = path;
    }

    fn marks(&mut self, device: &str) {
        let fires = self.signal("trigger", Form::BIT);
        let cause = self.signal("trigger_cause", Form::Text);
        let resets = self.signal("reset", Form::BIT);
        let probes = [
            self.signals.probes.add(Some(fires), vec![cause]),
            self.signals.probes.add(Some(resets), Vec::new()),
        ];
        self.signals.marks.insert(device.to_owned(), probes);
    }

    fn group(&mut self, streams: &[&'a Stream]) {
        let mut scope = Scope {
            loss: LossWire::new(self.signal("hwtrace_loss", Form::BIT)),
            variants: HashMap::default(),
            spans: HashMap::default(),
        };
        // For each span, how many of its events lie here.
        let mut spans = BTreeMap::<SubjectId, usize>::new();
        for stream in streams {
            let stored = &self.trace.trace().streams()[stream.id];
            let stream_class = stored.class();
            let ranges = HashMap::from_iter(declared_ranges(stored.metadata()));
            for (index, class) in stream_class.events.iter().enumerate() {
                let subject = self.trace.subject_of(stream.id, index);
                let Some(subject) = subject.filter(|&it| self.takes[it]) else {
                    continue;
                };
                let about = &self.trace.subjects()[subject];
                let columns = Layout::new(stream_class, class, about).columns;
                let variants = scope.variants.entry(subject).or_default();
                // Of spans that the chip measures, too few are known to count the open ones.
                let is_counted = |&it: &SubjectId| {
                    self.takes[it] && self.trace.subjects()[it].measured.is_none()
                };
                if let Some(span) = about.part_of.filter(is_counted) {
                    *spans.entry(span).or_default() += usize::from(variants.is_empty());
                }
                match variants.iter_mut().find(|it| it.columns == columns) {
                    Some(variant) => variant.streams.push(stream.id),
                    None => variants.push(Variant {
                        probe: self.event(
                            about,
                            stream,
                            &columns,
                            ranges.get(&*about.name).copied(),
                        ),
                        columns,
                        streams: vec![stream.id],
                    }),
                }
            }
        }
        self.enter(Vec::new());
        for (span, parts) in spans {
            let split = (parts < self.parts[span]).then_some((&*streams[0].device, span));
            let known = split.and_then(|key| self.split_spans.get(&key).copied());
            let count = known.unwrap_or_else(|| self.open_count(span));
            self.split_spans.extend(split.map(|key| (key, count)));
            scope.spans.insert(span, count);
        }
        self.signals.scopes.push(scope);
    }

    fn open_count(&mut self, span: SubjectId) -> usize {
        let name = format!("{}_open", self.trace.subjects()[span].name);
        let signal = self.signal(&name, Form::Unsigned(32));
        self.signals.open_counts.push(OpenCount::new(signal));
        self.signals.open_counts.len() - 1
    }

    fn event(
        &mut self,
        about: &Subject,
        stream: &Stream,
        columns: &[Column],
        range: Option<(i64, i64)>,
    ) -> ProbeId {
        // A wave's signal lies where it does in the design.
        let (scopes, name) = match about.name.rsplit_once('.').filter(|_| stream.is_hardware) {
            Some((scopes, name)) => (scopes.split('.').map(scope_name).collect(), name),
            None => (Vec::new(), about.name.as_str()),
        };
        self.enter(scopes);
        let valid = match about.kind {
            _ if about.part_of.is_some_and(|it| self.takes[it]) => {
                Some(self.signal(name, Form::BIT))
            }
            Kind::Plain => Some(self.signal(&format!("{name}_valid"), Form::BIT)),
            _ => None,
        };
        let value = |column: &Column| {
            let name = match (about.kind, column.name.as_str()) {
                (Kind::State, "value") => name.to_owned(),
                (Kind::State, "value_label") => format!("{name}_label"),
                (_, field) => format!("{name}_{field}"),
            };
            self.vector(
                &name,
                Form::of(column),
                range.filter(|_| column.name == "value"),
            )
        };
        let values = columns.iter().map(value).collect();
        self.signals.probes.add(valid, values)
    }
}

/// A round of a generate loop keeps its index, as in a simulator's dump.
fn scope_name(name: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || "_[]".contains(c);
    match !name.is_empty() && name.chars().all(is_kept) {
        true => name.to_owned(),
        false => identifier(name),
    }
}
