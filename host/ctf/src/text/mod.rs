//! Events as the text that Babeltrace 2.1 prints.
//!
//! Each worker takes a `batch` of merged events from the reader, formats it, and writes it when its
//! `turn` has come. An event becomes its `stamp`, then the `line` worked out for its class, which
//! leaves what is not a plain number or string to `fields`. `scalars` spells the values.

mod batch;
mod fields;
mod line;
mod scalars;
mod stamp;
mod turn;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

pub use stamp::TimeStyle;

use crate::workers::{self, lock};
use crate::{Event, Item, Notice, Reader, TraceError};
use batch::{Batch, Filter, Remark, Source};
use stamp::{StampFormat, Stamper};
use turn::Turns;

/// Writes a line for each event, byte for byte as `babeltrace2` does.
///
/// ```
/// use hwtrace_ctf::{Printer, TimeStyle, Trace};
///
/// let mut reader = Trace::open("examples/trace")?.reader();
/// let mut text = Vec::new();
/// Printer::new(TimeStyle::Utc).print(&mut reader, &mut text, |_| {})?;
/// assert_eq!(
///     String::from_utf8(text)?.lines().nth(2),
///     Some(r#"[12:00:00.000030000] (+0.000010000) fault: { reason = "fan stalled" }"#)
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Printer {
    stamps: StampFormat,
    shows_dates: bool,
    remark: Option<Arc<Remark>>,
    /// The time or the cycles of the last event printed.
    previous: Option<i64>,
}

impl Printer {
    /// A printer that shows after each time how far it lies from the one before.
    pub fn new(style: TimeStyle) -> Self {
        Self {
            stamps: StampFormat {
                style,
                has_deltas: true,
            },
            shows_dates: false,
            remark: None,
            previous: None,
        }
    }

    /// The same with the reader's own times, where those follow [`Dates`](crate::Dates) and not the
    /// metadata's clock.
    #[must_use]
    pub fn with_dates(self) -> Self {
        Self {
            shows_dates: true,
            ..self
        }
    }

    /// The same, but a line ends with `  # ` and the text that `remark` gives for its event, if any.
    #[must_use]
    pub fn with_remarks(
        self,
        remark: impl Fn(&Event) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            remark: Some(Arc::new(remark)),
            ..self
        }
    }

    /// The same, without the differences between times.
    #[must_use]
    pub fn without_deltas(mut self) -> Self {
        self.stamps.has_deltas = false;
        self
    }

    /// A time as the lines show it, but in seconds in place of cycles.
    pub fn time(&self, nanoseconds: i64) -> String {
        let mut text = Vec::new();
        Stamper::new(&self.stamps, None).time(&mut text, nanoseconds);
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Writes all that `reader` has left to `out`, which needs no buffer, using all cores.
    ///
    /// `noted` is called with each notice and each stream's error, once the lines before it have
    /// been written.
    pub fn print(
        &mut self,
        reader: &mut Reader,
        out: impl Write + Send,
        noted: impl FnMut(Result<Notice, TraceError>) + Send,
    ) -> io::Result<()> {
        self.print_source(reader, None, out, noted)
    }

    /// The same for only those events and notices that `wanted` accepts. It sees each, in order.
    pub fn print_if(
        &mut self,
        reader: &mut Reader,
        mut wanted: impl FnMut(&Item) -> bool + Send,
        out: impl Write + Send,
        noted: impl FnMut(Result<Notice, TraceError>) + Send,
    ) -> io::Result<()> {
        self.print_source(reader, Some(&mut wanted), out, noted)
    }

    fn print_source<'r>(
        &mut self,
        reader: &'r mut Reader,
        filter: Option<&'r mut Filter<'r>>,
        mut out: impl Write + Send,
        mut noted: impl FnMut(Result<Notice, TraceError>) + Send,
    ) -> io::Result<()> {
        let counts_cycles = matches!(self.stamps.style, TimeStyle::Cycles);
        let source = Mutex::new(Source::new(
            reader,
            (filter, self.remark.clone()),
            (counts_cycles, self.shows_dates),
            self.previous,
        ));
        let turns = Turns::new(&mut out, &mut noted);
        // One more than there are cores, since one is often waiting for its turn.
        workers::run(workers::cores() + 1, || {
            let (mut batch, mut formatter) = (Batch::default(), batch::Formatter::default());
            while turns.are_open() && lock(&source).fill(&mut batch) {
                formatter.print(&self.stamps, &mut batch, &turns);
            }
        });
        self.previous = lock(&source).previous;
        turns.finish()
    }
}
