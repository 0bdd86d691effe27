//! The way of one stream's events through the engine, with all that they need at hand.

use hwtrace_ctf::{self as ctf, DecodeError};
use hwtrace_query::Subject;

use super::memory::{Memory, Shared};
use super::spans::{Out, Spans};
use crate::catalog::{Role, StreamClasses};
use crate::observer::{Event, Meaning, Observer};
use crate::stream::Stream;
use crate::value::Value;

/// For each subject: the serial number of the class of its last event, and that event's values.
pub type Rows = Vec<(usize, Vec<Value>)>;

/// It takes any number of events, as long as nothing else happens between them.
pub struct Lane<'a> {
    pub stream: &'a Stream,
    pub streams: &'a [Stream],
    pub subjects: &'a [Subject],
    pub classes: &'a StreamClasses,
    pub memory: &'a mut Memory,
    pub spans: &'a mut Spans,
    pub sides: &'a mut u64,
    /// One for each of the `subjects`.
    pub rows: &'a mut [(usize, Vec<Value>)],
}

impl Lane<'_> {
    #[inline(always)]
    pub fn event(
        &mut self,
        (time, serial): (i64, u64),
        raw: &ctf::Event,
        observer: &mut impl Observer,
    ) -> Result<(), DecodeError> {
        let class = &self.classes.events[raw.class_index()];
        let (reader, row) = &mut self.rows[class.subject];
        // Another class of the subject may have had other fields.
        if *reader != class.serial {
            (*reader, *row) = (class.serial, vec![Value::Absent; class.fields]);
        }
        let is_plain = match &class.role {
            Role::Plain => true,
            Role::Span(part) => !observer.reads_spans(part.rule.subject),
            _ => false,
        };
        if !is_plain || observer.reads_values(class.subject) {
            class.layout.read(raw, row, class.keeps_lists)?;
        }
        let meaning = if is_plain {
            Meaning::Plain
        } else {
            let mut shared = Shared {
                stream: self.stream,
                spans: self.spans,
                sides: self.sides,
                out: Out {
                    streams: self.streams,
                    observer,
                },
            };
            let facts = &self.classes.facts;
            self.memory
                .interpret((class, facts), row, (time, serial, raw), &mut shared)
        };
        observer.event(&Event {
            stream: self.stream,
            subject: class.subject,
            about: &self.subjects[class.subject],
            time,
            serial,
            raw,
            meaning,
            values: row,
            class,
        });
        Ok(())
    }
}
