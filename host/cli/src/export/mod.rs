//! Writes a trace in the formats of other tools.
//!
//! A [`Job`] reads the trace once and gives each event and loss to a [`Sink`], with the `origin` of
//! its stream. `columns` flattens an event's fields in the same way for all formats, and `names`
//! makes a device's names fit them.
//!
//! | Sink | Formats |
//! |---|---|
//! | `jsonl` | a line of `json` for each event |
//! | `tables` | a `csv` or `parquet` table for each type of event |
//! | `timeline` | the tracks of `perfetto`, and the signals of `vcd` |
//!
//! CTF itself is written by [`Reader::save`]. `output` makes the file or the folder.

mod columns;
mod csv;
mod json;
mod jsonl;
mod names;
mod origin;
pub mod output;
mod parquet;
mod perfetto;
mod tables;
mod timeline;
mod vcd;

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use hwtrace_ctf::{Dialect, Item, NoticeKind, Reader, Record, Totals, Trace, TraceError};

use origin::Origin;
use tables::Tables;
use timeline::Timeline;

/// What is to be exported.
pub struct Job<'a> {
    pub trace: &'a Trace,
    /// The folder that the trace was opened by.
    pub root: &'a Path,
    /// Gives the events that lie in `period` and whose names are `wanted`.
    pub reader: Reader,
    pub period: RangeInclusive<i64>,
    pub wanted: &'a dyn Fn(&str) -> bool,
}

/// What has been exported.
pub struct Outcome {
    /// The events that were written, and the losses in the period.
    pub totals: Totals,
    /// Of the files that could not be read to their end.
    pub errors: Vec<TraceError>,
    pub warnings: Vec<String>,
}

/// Events or packets that one stream lacks.
struct Loss {
    stream: usize,
    events_discarded: Option<u64>,
    packets_lost: Option<u64>,
    /// The times between which it happened, if the stream says.
    between: Option<(i64, i64)>,
}

/// A format. It is given events and losses in the order of time.
trait Sink {
    fn event(&mut self, record: &Record) -> Result<()>;

    fn loss(&mut self, loss: &Loss) -> Result<()>;

    /// The rest of one of a stream's files cannot be read.
    fn damage(&mut self, _stream: usize) -> Result<()> {
        Ok(())
    }

    /// Writes what is left, and gives the warnings.
    fn finish(self) -> Result<Vec<String>>;
}

impl Job<'_> {
    pub fn perfetto(self, out: &mut dyn Write) -> Result<Outcome> {
        let origins = self.origins();
        let view = perfetto::Perfetto::new(&self, &origins, out);
        let sink = Timeline::new(&self, &origins, view)?;
        self.feed(sink)
    }

    pub fn vcd(self, out: &mut dyn Write) -> Result<Outcome> {
        let origins = self.origins();
        let view = vcd::Vcd::new(&self, &origins, out)?;
        let sink = Timeline::new(&self, &origins, view)?;
        self.feed(sink)
    }

    pub fn jsonl(self, out: &mut dyn Write) -> Result<Outcome> {
        let origins = self.origins();
        self.feed(jsonl::Jsonl::new(&origins, out))
    }

    pub fn csv(self, folder: &Path) -> Result<Outcome> {
        let origins = self.origins();
        self.feed(Tables::<csv::Csv>::new(&origins, folder))
    }

    pub fn parquet(self, folder: &Path) -> Result<Outcome> {
        let origins = self.origins();
        self.feed(Tables::<parquet::Parquet>::new(&origins, folder))
    }

    pub fn ctf(self, folder: &Path, dialect: Dialect) -> Result<Outcome> {
        let saved = self.reader.save(folder, dialect)?;
        Ok(Outcome {
            totals: saved.streams.into_iter().sum(),
            errors: saved.errors,
            warnings: Vec::new(),
        })
    }

    fn origins(&self) -> Vec<Origin> {
        origin::of_streams(self.trace, self.root)
    }

    fn feed(mut self, mut sink: impl Sink) -> Result<Outcome> {
        let (mut events, mut discarded, mut lost) = (0, 0_u64, 0_u64);
        let (mut errors, mut failed) = (Vec::new(), HashSet::new());
        loop {
            match self.reader.read() {
                Ok(None) => break,
                Ok(Some(Item::Event(ref record))) => {
                    events += 1;
                    sink.event(record)?;
                }
                Ok(Some(Item::Notice(notice))) => {
                    let (events_discarded, packets_lost) = match notice.kind {
                        NoticeKind::EventsDiscarded(count) => (Some(count), None),
                        NoticeKind::PacketsLost(count) => (None, Some(count)),
                        _ => continue,
                    };
                    discarded = discarded.saturating_add(events_discarded.unwrap_or(0));
                    lost = lost.saturating_add(packets_lost.unwrap_or(0));
                    sink.loss(&Loss {
                        stream: notice.stream.index(),
                        events_discarded,
                        packets_lost,
                        between: notice.between.map(|(a, b)| (a.min(b), a.max(b))),
                    })?;
                }
                Err(error) if !failed.insert(error.path().to_owned()) => {}
                Err(error) => {
                    let mut streams = self.trace.streams().iter();
                    if let Some(stream) = streams.find(|it| it.paths().any(|it| it == error.path()))
                    {
                        sink.damage(stream.index())?;
                    }
                    errors.push(error);
                }
            }
        }
        // The reader has also counted what it passed over.
        let mut totals: Totals = self.reader.totals().sum();
        totals.events = events;
        totals.events_discarded = totals.events_discarded.and(Some(discarded));
        totals.packets_lost = totals.packets_lost.and(Some(lost));
        Ok(Outcome {
            totals,
            errors,
            warnings: sink.finish()?,
        })
    }
}

/// What a sink has worked out for each class of event in each stream. A look-up hashes nothing.
struct PerClass<T>(Vec<Vec<Option<ForClass<T>>>>);

/// The address of a class, and what was worked out for it.
type ForClass<T> = (usize, Box<T>);

impl<T> PerClass<T> {
    fn new(streams: usize) -> Self {
        Self((0..streams).map(|_| Vec::new()).collect())
    }

    #[inline]
    fn get(&mut self, record: &Record, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let (classes, index) = (
            &mut self.0[record.stream.index()],
            record.event.class_index(),
        );
        if classes.len() <= index {
            classes.resize_with(index + 1, || None);
        }
        // Each of a stream's files may have its own metadata, which the trace keeps alive.
        let address = std::ptr::from_ref(record.event.class()).addr();
        let entry = &mut classes[index];
        entry.take_if(|(known, _)| *known != address);
        Ok(match entry {
            Some((_, value)) => value,
            None => &entry.insert((address, Box::new(make()?))).1,
        })
    }
}

/// Writes and clears `bytes` once there are enough to be worth a system call.
#[inline]
fn spill(bytes: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
    if bytes.len() >= 128 << 10 {
        out.write_all(bytes)?;
        bytes.clear();
    }
    Ok(())
}
