//! Writes an excerpt of a trace in a format.

use hwtrace_analysis::{Excerpt, StoredTrace};
use hwtrace_ctf::Dialect;

use crate::ctf;
use crate::error::{ExportError, Result};
use crate::feed::{self, Report};
use crate::jsonl::Jsonl;
use crate::output::{Content, Destination};
use crate::perfetto::Perfetto;
use crate::tables::{Csv, Parquet, Tables};
use crate::vcd::Vcd;

/// What is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A file in Perfetto's protocol buffers.
    Perfetto,
    /// A file for a waveform viewer.
    Vcd,
    /// A file with a JSON object on each line.
    Jsonl,
    /// A folder with a table for each type of event and each span.
    Csv,
    /// The same with typed columns.
    Parquet,
    /// A folder with a trace in CTF 2, or else in CTF 1.8.
    Ctf(Dialect),
}

/// A format, and where it goes.
#[derive(Clone, Copy, Debug)]
pub struct Export<'a> {
    trace: &'a StoredTrace,
    format: Format,
    destination: Destination<'a>,
}

impl<'a> Export<'a> {
    /// Refuses at once what would be refused in the end. It reads no events and writes nothing.
    pub fn new(
        trace: &'a StoredTrace,
        format: Format,
        destination: Destination<'a>,
    ) -> Result<Self> {
        let content = match format {
            Format::Perfetto | Format::Vcd | Format::Jsonl => Content::File,
            Format::Csv | Format::Parquet => Content::Tables,
            Format::Ctf(_) => Content::Trace,
        };
        let mut streams = trace.trace().streams().iter();
        if matches!(format, Format::Perfetto | Format::Vcd)
            && let Some(stream) = streams.find(|stream| !stream.has_time())
        {
            return Err(ExportError::NoTimes(stream.path().to_owned()));
        }
        destination.check(trace, content)?;
        Ok(Self {
            trace,
            format,
            destination,
        })
    }

    /// Writes all of `excerpt`, or else leaves the destination as it was.
    pub fn write(self, excerpt: &Excerpt) -> Result<Report> {
        let (trace, to) = (self.trace, self.destination);
        match self.format {
            Format::Perfetto => to.file(trace, |out| {
                feed::run(trace, excerpt, Perfetto::new(trace, excerpt, out))
            }),
            Format::Vcd => to.file(trace, |out| {
                feed::run(trace, excerpt, Vcd::new(trace, excerpt, out))
            }),
            Format::Jsonl => to.file(trace, |out| {
                feed::run(trace, excerpt, Jsonl::new(trace, out))
            }),
            Format::Csv => to.folder(trace, Content::Tables, |folder| {
                feed::run(trace, excerpt, Tables::<Csv>::new(trace, folder))
            }),
            Format::Parquet => to.folder(trace, Content::Tables, |folder| {
                feed::run(trace, excerpt, Tables::<Parquet>::new(trace, folder))
            }),
            Format::Ctf(dialect) => to.folder(trace, Content::Trace, |folder| {
                ctf::save(trace, excerpt, folder, dialect)
            }),
        }
    }
}
