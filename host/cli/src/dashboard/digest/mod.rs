//! All that the views show of a flow of events, in memory that does not grow with its length.
//!
//! The `digester` makes it. Each `signal` keeps a `series`, and each `span` a histogram. Times are
//! nanoseconds on any one axis.

mod digester;
pub mod series;
mod signal;
mod span;

use std::sync::Arc;

pub use digester::{Digester, Origin};
use series::Series;
pub use signal::{Shape, Signal};
pub use span::Span;

#[derive(Clone)]
pub struct Digest {
    pub streams: Vec<Stream>,
    pub kinds: Vec<Kind>,
    pub signals: Vec<Signal>,
    pub spans: Vec<Span>,
    /// Has a bin wherever something was lost.
    pub losses: Series,
}

/// The streams of one name, over all runs.
#[derive(Clone)]
pub struct Stream {
    pub name: Arc<str>,
    /// Until when it has been heard from.
    pub latest: i64,
}

/// A class of event in one stream.
#[derive(Clone)]
pub struct Kind {
    /// Its stream's position in the digest.
    pub stream: usize,
    pub name: Arc<str>,
    /// What it is the sign of: `counter`, `span`.
    pub role: &'static str,
    pub count: u64,
}

impl Digest {
    pub fn new(grain_ns: u64) -> Self {
        Self {
            streams: Vec::new(),
            kinds: Vec::new(),
            signals: Vec::new(),
            spans: Vec::new(),
            losses: Series::new(grain_ns),
        }
    }

    /// The signals that have a sample: the declared sources, then the fields of plain events.
    pub fn plotted(&self) -> Vec<&Signal> {
        let mut signals: Vec<_> = self.signals.iter().filter(|s| !s.is_empty()).collect();
        signals.sort_by_key(|signal| (signal.shape == Shape::Field, self.name_of(signal.stream)));
        signals
    }

    /// By stream and name.
    pub fn sorted_spans(&self) -> Vec<&Span> {
        let mut spans: Vec<_> = self.spans.iter().collect();
        spans.sort_by_key(|span| (self.name_of(span.stream), &span.name));
        spans
    }

    pub fn name_of(&self, stream: usize) -> &Arc<str> {
        &self.streams[stream].name
    }
}
