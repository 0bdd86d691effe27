//! Keeps events and spans past their packets.

use std::collections::HashMap;

use hwtrace_analysis::{DURATION, Event, Hit, Loss, Observer, Span, Stream, StreamId, Value};
use hwtrace_query::{Subject, SubjectId};

/// An event or a span, or a moment at which a wait for one ran out.
#[derive(Clone, Debug, Default)]
pub struct Heard {
    /// That of the event or the span.
    pub name: String,
    /// When it happened. For a span, that is its end.
    pub time_ns: i64,
    /// The same by the device's count, if it has one and something came.
    pub cycle: Option<u64>,
    /// The name that the capture gave its device, if there are several.
    pub device: String,
    /// With the names that their columns have in a table.
    pub fields: Vec<(String, Value)>,
}

impl Heard {
    pub(super) fn at(time_ns: i64, about: &Subject) -> Self {
        Self {
            name: about.name.clone(),
            device: about.device.clone(),
            time_ns,
            ..Self::default()
        }
    }

    fn add(&mut self, about: &Subject, position: usize, value: Value) {
        let field = &about.fields[position];
        let label = value.label(&field.ty).map(|it| Value::Text(it.into()));
        self.fields.push((field.name.clone(), value));
        (self.fields).extend(label.map(|it| (format!("{}_label", field.name), it)));
    }
}

/// Notes what happens from some time on.
pub(super) struct Notes {
    subjects: Vec<Subject>,
    /// By subject: whether it is noted.
    is_wanted: Vec<bool>,
    since: i64,
    /// Each with its subject, and the stream and serial of its event or, for a span, of its end.
    pub noted: Vec<((SubjectId, StreamId, u64), Heard)>,
    /// Whether a stream has lost anything in that time.
    pub has_loss: bool,
}

impl Notes {
    pub fn new(subjects: &[Subject], wanted: impl Iterator<Item = SubjectId>, since: i64) -> Self {
        let mut is_wanted = vec![false; subjects.len()];
        wanted.for_each(|id| is_wanted[id] = true);
        Self {
            subjects: subjects.into(),
            is_wanted,
            since,
            noted: Vec::new(),
            has_loss: false,
        }
    }

    /// What the `hits` are of. It forgets all but what happened from `undecided_from` on.
    pub fn settle(&mut self, hits: Vec<Hit>, undecided_from: Option<i64>) -> Vec<Heard> {
        let mut heard = Vec::new();
        if !hits.is_empty() {
            let noted: HashMap<_, _> = self.noted.iter().map(|(key, it)| (*key, it)).collect();
            heard.extend(hits.iter().filter(|hit| hit.time >= self.since).map(|hit| {
                let mut events = hit.events.iter().rev().flatten();
                let own =
                    events.find_map(|&(stream, serial)| noted.get(&(hit.subject, stream, serial)));
                own.map_or_else(
                    || Heard::at(hit.time, &self.subjects[hit.subject]),
                    |&it| it.clone(),
                )
            }));
        }
        (self.noted).retain(|(_, it)| undecided_from.is_some_and(|time| it.time_ns >= time));
        heard
    }

    fn wants(&self, subject: SubjectId, time: i64) -> bool {
        time >= self.since && self.is_wanted.get(subject) == Some(&true)
    }
}

impl Observer for Notes {
    fn event(&mut self, event: &Event) {
        if !self.wants(event.subject, event.time) {
            return;
        }
        let (about, mut heard) = (event.about, Heard::at(event.time, event.about));
        heard.cycle = event.stream.frequency_hz.map(|_| event.raw.clock());
        let mut lists = vec![Vec::new(); about.fields.len()];
        event.elements(|position, value| lists[position].push(value.clone()));
        for (position, list) in lists.into_iter().enumerate() {
            match event.value(position) {
                _ if about.fields[position].is_list => {
                    heard.add(about, position, Value::List(list.into()))
                }
                Value::Absent => {}
                value => heard.add(about, position, value.clone()),
            }
        }
        (self.noted).push(((event.subject, event.stream.id, event.serial), heard));
    }

    fn span(&mut self, span: &Span) {
        let Some(end) = span.end.filter(|_| self.wants(span.subject, span.time)) else {
            return;
        };
        let about = &self.subjects[span.subject];
        let mut heard = Heard::at(span.time, about);
        heard.cycle = span.stream.frequency_hz.map(|_| end.cycle);
        for position in 0..about.fields.len() {
            match span.value(position).into_owned() {
                value if position == DURATION => heard.fields.push(("duration_ns".into(), value)),
                Value::Absent => {}
                value => heard.add(about, position, value),
            }
        }
        self.noted
            .push(((span.subject, end.stream, end.serial), heard));
    }

    fn loss(&mut self, _: &Stream, loss: &Loss) {
        self.has_loss |= loss.between.is_none_or(|(_, until)| until >= self.since);
    }
}
