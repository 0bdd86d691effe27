//! JSON Lines: an object for each event and each loss.

use std::io::Write;

use anyhow::Result;
use hwtrace_ctf::Record;
use serde_json::{Value, json};

use super::columns::{Cell, Layout};
use super::origin::Origin;
use super::{Loss, PerClass, Sink, json, spill};

pub struct Jsonl<'a> {
    origins: &'a [Origin],
    lines: PerClass<Line>,
    text: Vec<u8>,
    out: &'a mut dyn Write,
}

/// The fixed text of a class's lines.
struct Line {
    layout: Layout,
    /// From after the cycle to before the first field.
    names: String,
    /// What comes before each field's value.
    keys: Vec<String>,
}

impl<'a> Jsonl<'a> {
    pub fn new(origins: &'a [Origin], out: &'a mut dyn Write) -> Self {
        Self {
            origins,
            lines: PerClass::new(origins.len()),
            text: Vec::new(),
            out,
        }
    }
}

impl Line {
    fn new(record: &Record, origin: &Origin) -> Self {
        let (layout, name) = (Layout::of(&record.event), &record.event.class().name);
        let keys = layout.columns.iter().enumerate().map(|(index, column)| {
            format!(
                "{}{}:",
                if index == 0 { "" } else { "," },
                json!(column.name)
            )
        });
        Self {
            names: format!(r#",{},"event":{},"fields":{{"#, place(origin), json!(name)),
            keys: keys.collect(),
            layout,
        }
    }
}

fn place(origin: &Origin) -> String {
    let (run, stream) = (json!(origin.run), json!(origin.stream));
    format!(r#""run":{run},"stream":{stream}"#)
}

impl Sink for Jsonl<'_> {
    #[inline]
    fn event(&mut self, record: &Record) -> Result<()> {
        let make = || Ok(Line::new(record, &self.origins[record.stream.index()]));
        let (line, text) = (self.lines.get(record, make)?, &mut self.text);
        let cycle = record.time.map(|_| record.event.clock());
        text.extend_from_slice(br#"{"time_ns":"#);
        json::cell(text, &record.time.map_or(Cell::Null, Cell::Signed));
        text.extend_from_slice(br#","cycle":"#);
        json::cell(text, &cycle.map_or(Cell::Null, Cell::Unsigned));
        text.extend_from_slice(line.names.as_bytes());
        line.layout.read(&record.event, |index, cell| {
            text.extend_from_slice(line.keys[index].as_bytes());
            json::cell(text, &cell);
        })?;
        text.extend_from_slice(b"}}\n");
        Ok(spill(text, self.out)?)
    }

    fn loss(&mut self, loss: &Loss) -> Result<()> {
        let (since, until) = loss.between.unzip();
        let details = json!({
            "until_ns": until,
            "events_discarded": loss.events_discarded,
            "packets_lost": loss.packets_lost,
        });
        let (since, place) = (Value::from(since), place(&self.origins[loss.stream]));
        writeln!(
            self.text,
            r#"{{"time_ns":{since},{place},"loss":{details}}}"#
        )?;
        Ok(spill(&mut self.text, self.out)?)
    }

    fn finish(self) -> Result<Vec<String>> {
        self.out.write_all(&self.text)?;
        Ok(Vec::new())
    }
}
