//! JSON Lines: an object for each event, histogram, loss, trigger and reset.

use std::collections::VecDeque;
use std::io::Write;

use hwtrace_analysis::{Event, Loss, Mark, Meaning, Span, StoredTrace, Stream, Summary};
use hwtrace_query::Subject;
use serde_json::json;

use crate::cell::Cell;
use crate::columns::Layout;
use crate::error::{Result, Warning};
use crate::histograms::{self, BatchRow};
use crate::sink::{self, LossRow, MarkRow, PerClass, SPILL_BYTES, Sink};
use crate::{json, spans};

/// The most text that is held back behind an end whose begin may still come from another stream.
const HELD_BYTES: usize = 4 << 20;

const NULL: &[u8] = b"null";

pub struct Jsonl<'a> {
    subjects: &'a [Subject],
    lines: PerClass<Line>,
    text: Vec<u8>,
    /// The id of the last end that was paired, and its span's duration.
    paired: Option<(u64, Option<u64>)>,
    /// The ends that have yet to be paired, each with the place of its `null` in `text`.
    unpaired: VecDeque<(u64, usize)>,
    out: &'a mut dyn Write,
}

/// The fixed text of a class's lines.
struct Line {
    layout: Layout,
    /// From after the cycle to before the first field.
    names: String,
    /// What comes before each field's value.
    keys: Vec<String>,
    /// What comes before a span's duration.
    span: String,
}

impl<'a> Jsonl<'a> {
    pub fn new(trace: &'a StoredTrace, out: &'a mut dyn Write) -> Self {
        Self {
            subjects: trace.subjects(),
            lines: PerClass::new(trace.streams().len()),
            text: Vec::new(),
            paired: None,
            unpaired: VecDeque::new(),
            out,
        }
    }
}

/// Whether a file begins as this format does.
pub fn is_ours(start: &[u8]) -> bool {
    fn after_number<'t>(text: &'t [u8], key: &[u8]) -> Option<&'t [u8]> {
        let text = text.strip_prefix(key)?;
        let is_number = |byte: &&u8| byte.is_ascii_digit() || **byte == b'-';
        let rest = &text[text.iter().take_while(is_number).count()..];
        Some(rest.strip_prefix(NULL).unwrap_or(rest))
    }
    let rest = after_number(start, br#"{"time_ns":"#);
    let rest = rest.map(|rest| after_number(rest, br#","cycle":"#).unwrap_or(rest));
    rest.is_some_and(|rest| rest.starts_with(br#","run":""#))
}

impl Line {
    fn new(event: &Event, subjects: &[Subject]) -> Self {
        let layout = Layout::of(event);
        let keys = layout.columns.iter().enumerate().map(|(index, column)| {
            let comma = if index == 0 { "" } else { "," };
            format!("{comma}{}:", json!(column.name))
        });
        let (place, name) = (place(event.stream), json!(event.about.name));
        let span = json!(event.about.part_of.map(|span| &subjects[span].name));
        Self {
            names: format!(r#",{place},"event":{name},"fields":{{"#),
            keys: keys.collect(),
            span: format!(r#","span":{span},"duration_ns":"#),
            layout,
        }
    }
}

fn place(stream: &Stream) -> String {
    let (run, stream) = (json!(stream.run), json!(stream.name));
    format!(r#""run":{run},"stream":{stream}"#)
}

impl Sink for Jsonl<'_> {
    #[inline]
    fn event(&mut self, event: &Event) -> Result<()> {
        let make = || Ok(Line::new(event, self.subjects));
        let (line, text) = (self.lines.get(event, make)?, &mut self.text);
        if event.stream.frequency_hz.is_some() {
            text.extend_from_slice(br#"{"time_ns":"#);
            json::integer(text, event.time);
            text.extend_from_slice(br#","cycle":"#);
            json::integer(text, event.raw.clock());
        } else {
            text.extend_from_slice(br#"{"time_ns":null,"cycle":null"#);
        }
        text.extend_from_slice(line.names.as_bytes());
        line.layout.read(event.raw, |index, cell| {
            text.extend_from_slice(line.keys[index].as_bytes());
            json::cell(text, &cell);
        })?;
        text.push(b'}');
        if let Some(words) = sink::text_of(event) {
            write!(text, r#","text":{}"#, json!(words))?;
        }
        if let Meaning::End(id) = event.meaning {
            text.extend_from_slice(line.span.as_bytes());
            let paired = self.paired.filter(|&(end, _)| end == id);
            if paired.is_none() {
                self.unpaired.push_back((id, text.len()));
            }
            let duration = paired.and_then(|(_, duration)| duration);
            json::cell(text, &duration.map_or(Cell::Null, Cell::Unsigned));
        }
        text.extend_from_slice(b"}\n");
        Ok(())
    }

    #[inline]
    fn span(&mut self, span: &Span) -> Result<()> {
        let Some(end) = span.end else {
            return Ok(());
        };
        let duration = spans::duration_ns(span);
        self.paired = Some((end.id, duration));
        if let Ok(index) = self.unpaired.binary_search_by_key(&end.id, |&(id, _)| id)
            && let Some((_, place)) = self.unpaired.remove(index)
            && let Some(duration) = duration
        {
            let mut digits = itoa::Buffer::new();
            let digits = digits.format(duration);
            self.text.splice(place..place + NULL.len(), digits.bytes());
            for (_, place) in self.unpaired.range_mut(index..) {
                *place = *place + digits.len() - NULL.len();
            }
        }
        Ok(())
    }

    fn summary(&mut self, summary: &Summary) -> Result<()> {
        let Some((since, until)) = summary.period else {
            return Ok(());
        };
        let bucket = |row: BatchRow| {
            let (least, greatest) = row.bounds_ns.map(<(_, _)>::from).unzip();
            json!({ "least_ns": least, "greatest_ns": greatest, "count": row.count, "region": row.region, "sent_in_full": row.is_sent })
        };
        let span = &self.subjects[summary.subject];
        let buckets = Vec::from_iter(histograms::rows(summary, span).into_iter().map(bucket));
        let details = json!({ "span": span.name, "until_ns": until, "buckets": buckets });
        let place = place(summary.stream);
        Ok(writeln!(
            self.text,
            r#"{{"time_ns":{since},{place},"histogram":{details}}}"#
        )?)
    }

    fn loss(&mut self, stream: &Stream, loss: &Loss) -> Result<()> {
        let row = LossRow::of(loss);
        let details = json!({
            "until_ns": row.until,
            "events_discarded": row.events_discarded,
            "packets_lost": row.packets_lost,
        });
        let (since, place) = (json!(row.since), place(stream));
        let line = format_args!(r#"{{"time_ns":{since},{place},"loss":{details}}}"#);
        Ok(writeln!(self.text, "{line}")?)
    }

    fn mark(&mut self, mark: &Mark) -> Result<()> {
        let MarkRow { time, kind, cause } = MarkRow::of(mark);
        let (time, run) = (json!(time), json!(mark.run));
        let details = json!({ "kind": kind, "cause": cause });
        let line =
            format_args!(r#"{{"time_ns":{time},"run":{run},"stream":null,"mark":{details}}}"#);
        Ok(writeln!(self.text, "{line}")?)
    }

    #[inline]
    fn spill(&mut self) -> Result<()> {
        if self.text.len() > HELD_BYTES {
            self.unpaired.pop_front();
        }
        let ready = (self.unpaired.front()).map_or(self.text.len(), |&(_, place)| place);
        if ready >= SPILL_BYTES {
            self.out.write_all(&self.text[..ready])?;
            self.text.drain(..ready);
            (self.unpaired.iter_mut()).for_each(|(_, place)| *place -= ready);
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<Warning>> {
        self.out.write_all(&self.text)?;
        Ok(Vec::new())
    }
}
