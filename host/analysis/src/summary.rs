//! What a chip's histogram says of one period.

use hwtrace_query::SubjectId;

use crate::coverage::Length;
use crate::histogram::{Bucket, Histogram};
use crate::observer::Duration;
use crate::stream::Stream;
use crate::value::Value;

/// The spans of one name that ended in one period, as the chip has summed them up. Each is in just
/// one of `sent`, `rest`, `unmeasured` and `unknown`.
#[derive(Clone)]
pub struct Summary<'a> {
    /// Where it comes from.
    pub stream: &'a Stream,
    /// The span.
    pub subject: SubjectId,
    /// When the period began and ended. If that is not known, or its histogram is not whole, it has
    /// only `unknown` spans.
    pub period: Option<(i64, i64)>,
    /// That of the cycles in which it counts.
    pub frequency_hz: u64,
    /// Those that were sent in full, and so have each been told as a [`Span`](crate::Span).
    pub sent: Vec<Batch>,
    /// Those that are known only from here.
    pub rest: Vec<Batch>,
    /// The cycles of the `rest` together, if that is known.
    pub rest_cycles: Option<u128>,
    /// The least and the greatest duration of all, if any was measured.
    pub extremes: Option<(u64, u64)>,
    /// Those that the chip counted and could not measure.
    pub unmeasured: u64,
    /// Those of which nothing can be said, if there is a bound.
    pub unknown: Option<u64>,
    /// How many were cancelled.
    pub cancelled: u64,
    /// How many events its stream has dropped in whole periods since the last summary said so. None of
    /// those is missing from a histogram.
    pub made_up_for: u64,
    /// Whether the chip says that something is stuck, of which no event has told.
    pub is_stuck_unseen: bool,
    /// Whether it says that anything is.
    pub is_stuck: bool,
    /// All that a span can be which the chip does not send in full, if there are such.
    pub usual: Option<Batch>,
    /// What a bus did in the period.
    pub load: Option<Load>,
}

/// Some spans that agree in all that is known of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// How many.
    pub count: u64,
    /// None took fewer cycles than this,
    pub least: u64,
    /// or more than this.
    pub most: u64,
    /// The fields that are known, each with its position among the span's.
    pub values: Vec<(usize, Value)>,
}

/// What one direction of a bus did in one period.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// The bytes that it moved.
    pub bytes: u64,
    /// The cycles in which something was offered and not taken.
    pub stalls: u64,
    /// The cycles for which its transactions were open, all together; too few without `most_open`.
    pub busy_cycles: u64,
    /// The most transactions that were open at once, unless the chip could not count them.
    pub most_open: Option<u64>,
}

impl Batch {
    /// The value of one of the span's fields, if that is known.
    pub fn value(&self, field: usize) -> Option<&Value> {
        let mut values = self.values.iter();
        values.find_map(|(position, value)| (*position == field).then_some(value))
    }
}

impl Summary<'_> {
    /// So many of its cycles.
    pub fn duration(&self, cycles: u64) -> Duration {
        Duration {
            cycles,
            frequency_hz: self.frequency_hz,
            error_ns: (0, 0),
        }
    }

    /// Whether more were open than the chip can follow. It then misses those that hang.
    pub fn is_swamped(&self) -> bool {
        self.load.is_some_and(|it| it.most_open.is_none())
    }

    /// Whether a span may be stuck of which no event has told.
    pub fn may_hide_hang(&self) -> bool {
        self.is_stuck_unseen || self.is_swamped()
    }

    /// That of its period.
    pub fn length(&self) -> Length {
        let length = |(since, until)| Length::between(since, until, self.stream.timebase());
        self.period.map(length).unwrap_or_default()
    }

    /// How many spans were measured.
    pub fn measured(&self) -> u64 {
        count(&self.sent) + count(&self.rest)
    }

    /// A batch's durations, in nanoseconds.
    pub fn bucket(&self, batch: &Batch) -> Bucket {
        let [least, greatest] =
            [batch.least, batch.most].map(|it| self.duration(it).nanoseconds() as f64);
        Bucket {
            count: batch.count,
            least,
            greatest,
        }
    }

    /// The durations of all that were measured, in nanoseconds.
    pub fn histogram(&self) -> Histogram {
        let mut histogram = Histogram::default();
        for batch in self.sent.iter().chain(&self.rest_by_duration()) {
            histogram.add_bucket(self.bucket(batch));
        }
        histogram
    }

    /// The `rest`, without their fields. The least and the greatest of all are then each known to the
    /// cycle, even where they could be of several regions.
    pub fn rest_by_duration(&self) -> Vec<Batch> {
        let mut sorted = Vec::from_iter(&self.rest);
        sorted.sort_by_key(|it| (it.least, it.most));
        let joined = |alike: &[&Batch]| Batch {
            count: alike.iter().map(|it| it.count).sum(),
            values: Vec::new(),
            ..*alike[0]
        };
        let alike = sorted.chunk_by(|a, b| (a.least, a.most) == (b.least, b.most));
        let mut rest = alike.map(joined).collect();
        single_out(self.extremes, &self.sent, &mut rest);
        rest
    }

    /// The same of only some spans. `passes` tells whether a batch is of those, if that is known.
    #[must_use]
    pub fn filtered(&self, passes: impl Fn(&Batch) -> Option<bool>) -> Self {
        let only = |batches: &[Batch], outcome| {
            Vec::from_iter(batches.iter().filter(|it| passes(it) == outcome).cloned())
        };
        let (sent, rest) = (only(&self.sent, Some(true)), only(&self.rest, Some(true)));
        let has_all = rest.len() == self.rest.len();
        let undecided = count(&only(&self.rest, None)) + self.unmeasured;
        Self {
            rest_cycles: (self.rest_cycles.filter(|_| has_all)).or_else(|| exact_cycles(&rest)),
            extremes: self
                .extremes
                .filter(|_| has_all && sent.len() == self.sent.len()),
            unknown: self.unknown.map(|it| it + undecided),
            unmeasured: 0,
            cancelled: 0,
            load: None,
            usual: self.usual.clone(),
            sent,
            rest,
            ..*self
        }
    }
}

/// How many spans these are.
pub fn count(batches: &[Batch]) -> u64 {
    batches.iter().map(|batch| batch.count).sum()
}

/// Their cycles together, if each one's are known.
pub fn exact_cycles<'a>(batches: impl IntoIterator<Item = &'a Batch>) -> Option<u128> {
    let cycles =
        |it: &Batch| (it.least == it.most).then(|| u128::from(it.count) * u128::from(it.least));
    batches.into_iter().map(cycles).sum()
}

/// Gives the span with each of the `extremes` a batch of its own, where just one can have had it.
pub fn single_out(extremes: Option<(u64, u64)>, sent: &[Batch], rest: &mut Vec<Batch>) {
    for cycles in extremes.into_iter().flat_map(<[u64; 2]>::from) {
        let has_it = |batch: &Batch| (batch.least..=batch.most).contains(&cycles);
        let mut holders = rest.iter_mut().filter(|it| has_it(it));
        if let (Some(holder), None, false) =
            (holders.next(), holders.next(), sent.iter().any(has_it))
            && holder.least < holder.most
        {
            holder.count -= 1;
            let values = holder.values.clone();
            rest.push(Batch {
                count: 1,
                least: cycles,
                most: cycles,
                values,
            });
            rest.retain(|batch| batch.count > 0);
        }
    }
}
