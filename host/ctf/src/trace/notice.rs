//! What a stream tells beside its events.

use std::fmt;
use std::iter::Sum;
use std::path::PathBuf;

use super::Stream;

/// Something that a reader should know, at its place among the events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Notice {
    /// Where it happened.
    pub stream: Stream,
    /// Which of that stream's files tells of it.
    pub path: PathBuf,
    /// What happened.
    pub kind: NoticeKind,
    /// The times between which it happened, if the stream says. See [`Record::time`](super::Record::time).
    pub between: Option<(i64, i64)>,
}

/// The kinds of [`Notice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoticeKind {
    /// The source dropped this many events.
    EventsDiscarded(u64),
    /// This many packets are missing from the sequence.
    PacketsLost(u64),
    /// The stream's next event is earlier than its last. Both keep their time and their order.
    StepBack,
    /// Given only after [`Reader::tell_coverage`](super::Reader::tell_coverage).
    Coverage(Coverage),
}

/// An edge of the time in which a stream's events are all there. A loss is an edge too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The stream begins, and nothing shows that it had earlier events.
    Starts,
    /// The stream begins at a later packet than its producer's first, or after a seek.
    Joins,
    /// The rest of a file cannot be read.
    Breaks,
    /// The time of a loss or a break is over.
    Resumes,
    /// The stream ends, or the selected time does.
    Ends,
}

impl fmt::Display for NoticeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EventsDiscarded(1) => write!(f, "1 event discarded"),
            Self::EventsDiscarded(count) => write!(f, "{count} events discarded"),
            Self::PacketsLost(1) => write!(f, "1 packet lost"),
            Self::PacketsLost(count) => write!(f, "{count} packets lost"),
            Self::StepBack => write!(f, "time steps back"),
            Self::Coverage(Coverage::Starts | Coverage::Joins) => write!(f, "the stream begins"),
            Self::Coverage(Coverage::Breaks) => write!(f, "the stream breaks off"),
            Self::Coverage(Coverage::Resumes) => write!(f, "the stream resumes"),
            Self::Coverage(Coverage::Ends) => write!(f, "the stream ends"),
        }
    }
}

/// What one stream holds and lacks. Several can be added with [`Iterator::sum`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// Whole packets.
    pub packets: u64,
    /// The events in them.
    pub events: u64,
    /// Events that the source dropped, or `None` if it does not count them. What its counter held
    /// already is left out if the first packet has a sequence count above 0.
    pub events_discarded: Option<u64>,
    /// Gaps in the sequence, or `None` if there is no sequence count.
    pub packets_lost: Option<u64>,
    /// Events that are earlier than the one before them in their stream.
    pub steps_back: u64,
}

impl Totals {
    pub(super) const NONE: Self = Self {
        packets: 0,
        events: 0,
        events_discarded: Some(0),
        packets_lost: Some(0),
        steps_back: 0,
    };

    /// Whether it is known that nothing was lost.
    pub fn is_lossless(&self) -> bool {
        (self.events_discarded, self.packets_lost) == (Some(0), Some(0))
    }

    #[inline]
    pub(super) fn add(&mut self, other: Self) {
        let add = |a: Option<u64>, b| Some(a?.saturating_add(b?));
        self.packets += other.packets;
        self.events += other.events;
        self.events_discarded = add(self.events_discarded, other.events_discarded);
        self.packets_lost = add(self.packets_lost, other.packets_lost);
        self.steps_back += other.steps_back;
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::NONE;
        parts.for_each(|part| total.add(part));
        total
    }
}
