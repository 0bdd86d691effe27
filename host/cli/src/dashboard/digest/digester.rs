//! Takes events and losses into a digest.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use hwtrace_capture::printable;
use hwtrace_ctf::{Event, EventClass, Scope, StreamClass};

use super::series::{Bin, Window};
use super::signal::{FIELDS, Number};
use super::{Digest, Kind, Signal, Span, Stream};
use crate::sources::{Edge, OpenSpans, Source, Sources};

/// Up to this many, kinds are listed before their first event has come.
const LISTED_KINDS: usize = 1024;

/// Past this many, only the declared sources are plotted; past twice as many, none.
const SIGNALS: usize = 128;

pub struct Digester {
    pub digest: Digest,
    grain_ns: u64,
    /// By stream and name: how each kind is taken in.
    plans: HashMap<(usize, String), Arc<Plan>>,
    open: OpenSpans<i64>,
}

/// One stream of one run, as the digester knows it.
pub struct Origin {
    /// Its position in the digest.
    pub stream: usize,
    /// Tells it from the other streams whose events come at the same time.
    id: usize,
    sources: Sources,
    /// By the index of the class.
    plans: Vec<Option<Arc<Plan>>>,
}

struct Plan {
    class: EventClass,
    kind: usize,
    signals: Range<usize>,
    span: Option<(usize, Edge)>,
}

impl Digester {
    /// One whose series do not tell apart what lies within `grain_ns`.
    pub fn new(grain_ns: u64) -> Self {
        Self {
            digest: Digest::new(grain_ns),
            grain_ns,
            plans: HashMap::new(),
            open: OpenSpans::default(),
        }
    }

    /// Meets a stream. One whose `name` is known carries on where that one ended.
    pub fn origin(&mut self, id: usize, name: &str, class: &StreamClass) -> Origin {
        let streams = &mut self.digest.streams;
        let known = streams.iter().position(|stream| &*stream.name == name);
        let stream = known.unwrap_or_else(|| {
            let (name, latest) = (name.into(), i64::MIN);
            streams.push(Stream { name, latest });
            streams.len() - 1
        });
        let mut origin = Origin {
            stream,
            id,
            sources: Sources::new(class),
            plans: Vec::new(),
        };
        let latest = self.digest.streams[stream].latest;
        self.cut(&origin, |signal| signal.end(latest));
        if self.digest.kinds.len() + class.events.len() <= LISTED_KINDS {
            for (index, class) in class.events.iter().enumerate() {
                self.learn(&mut origin, index, class);
            }
        }
        origin
    }

    /// Takes an event in, and tells the position of its kind.
    #[inline]
    pub fn event(&mut self, origin: &mut Origin, time: i64, event: &Event) -> usize {
        let id = origin.id;
        self.hear(origin, time);
        let plan = self.plan(origin, event.class_index(), event.class());
        self.digest.kinds[plan.kind].count += 1;
        if !plan.signals.is_empty() {
            let numbers = numbers(event);
            for signal in &mut self.digest.signals[plan.signals.clone()] {
                signal.sample(time, &numbers);
            }
        }
        if let Some((span, edge)) = &plan.span
            && let Ok(key) = edge.key(event)
        {
            if edge.is_begin {
                self.open.begin(id, key, || time);
            } else if let Some(begin) = self.open.end(id, key) {
                self.digest.spans[*span].add(begin, time);
            }
        }
        plan.kind
    }

    /// The stream is known to have had no further event until `time`.
    #[inline]
    pub fn hear(&mut self, origin: &Origin, time: i64) {
        let latest = &mut self.digest.streams[origin.stream].latest;
        *latest = time.max(*latest);
    }

    /// Events were lost `between` two times.
    pub fn loss(&mut self, origin: &Origin, between: Window) {
        self.skip(origin, *between.start());
        self.digest.losses.push(Bin::new(between, 1.0));
    }

    /// The stream's events from `time` to the next that is given are not known.
    pub fn skip(&mut self, origin: &Origin, time: i64) {
        self.cut(origin, |signal| signal.interrupt(time));
    }

    fn cut(&mut self, origin: &Origin, cut: impl Fn(&mut Signal)) {
        self.open.abandon(origin.id);
        let signals = self.digest.signals.iter_mut();
        signals.filter(|s| s.stream == origin.stream).for_each(cut);
    }

    #[inline]
    fn plan<'o>(&mut self, origin: &'o mut Origin, index: usize, class: &EventClass) -> &'o Plan {
        if !matches!(origin.plans.get(index), Some(Some(_))) {
            self.learn(origin, index, class);
        }
        origin.plans[index].as_ref().expect("it was just learnt")
    }

    #[cold]
    fn learn(&mut self, origin: &mut Origin, index: usize, class: &EventClass) {
        let (stream, source) = (origin.stream, origin.sources.get(class));
        let key = (stream, class.name.clone());
        let earlier = self.plans.get(&key).cloned();
        let kind = earlier.as_ref().map(|plan| plan.kind);
        let kind = kind.unwrap_or_else(|| self.add_kind(stream, class, source));
        // New firmware may give an old name other fields.
        let signals = match earlier.filter(|plan| plan.class.payload == class.payload) {
            Some(plan) => plan.signals.clone(),
            None => self.add_signals(stream, class, source),
        };
        let plan = Arc::new(Plan {
            class: class.clone(),
            kind,
            signals,
            span: match source {
                Source::Span(edge) => Some((self.span(stream, &edge.name), edge.clone())),
                _ => None,
            },
        });
        self.plans.insert(key, Arc::clone(&plan));
        origin.plans.resize(origin.plans.len().max(index + 1), None);
        origin.plans[index] = Some(plan);
    }

    fn add_kind(&mut self, stream: usize, class: &EventClass, source: &Source) -> usize {
        self.digest.kinds.push(Kind {
            stream,
            name: printable(&class.name).into(),
            role: match source {
                Source::Event => "event",
                Source::Counter => "counter",
                Source::Gauge => "gauge",
                Source::State => "state",
                Source::Handshake => "handshake",
                Source::Span(_) => "span",
            },
            count: 0,
        });
        self.digest.kinds.len() - 1
    }

    fn add_signals(&mut self, stream: usize, class: &EventClass, source: &Source) -> Range<usize> {
        let signals = &mut self.digest.signals;
        let first = signals.len();
        if first < SIGNALS || (first < 2 * SIGNALS && *source != Source::Event) {
            signals.extend(Signal::all_of(class, source, stream, self.grain_ns));
        }
        first..signals.len()
    }

    fn span(&mut self, stream: usize, name: &str) -> usize {
        let (spans, name) = (&mut self.digest.spans, Arc::from(printable(name)));
        let known = (spans.iter()).position(|span| (span.stream, &span.name) == (stream, &name));
        known.unwrap_or_else(|| {
            spans.push(Span {
                stream,
                name,
                ..Span::default()
            });
            spans.len() - 1
        })
    }
}

#[inline]
fn numbers(event: &Event) -> [Option<Number>; FIELDS] {
    let mut numbers = [None; FIELDS];
    let payload = event.class().payload.as_ref();
    let fields = payload.map_or(&[][..], |root| root.fields());
    let _ = event.leaves(Scope::Payload, |leaf| {
        if let Some(number) = fields
            .element_offset(leaf.field)
            .and_then(|at| numbers.get_mut(at))
        {
            *number = Number::of(&leaf.value);
        }
    });
    numbers
}
