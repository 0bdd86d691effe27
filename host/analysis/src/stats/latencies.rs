//! The figures of a span.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::periods::Periods;
use crate::histogram::{Bucket, Histogram};
use crate::observer::{Cut, Duration, Outcome, Side, Span};
use crate::stream::StreamId;
use crate::summary::{self, Batch, Summary};
use crate::value::Value;

/// The percentiles that reports show: each one's name, and its millionths.
pub const PERCENTILES: [(&str, u32); 4] = [
    ("p50", 500_000),
    ("p90", 900_000),
    ("p99", 990_000),
    ("p999", 999_000),
];

/// What became of the spans of one name.
#[derive(Clone, Debug, Default)]
pub struct Latencies {
    /// The durations of those that have both ends, in nanoseconds.
    pub histogram: Histogram,
    /// Those that were cancelled.
    pub cancelled: u64,
    /// Those that ended, and whose begin is not known.
    pub unknown: u64,
    /// The ends that came while none was open.
    pub stray_ends: u64,
    /// Those that were still open when their stream or the chosen time ended.
    pub open: u64,
    /// Those that were open as a loss began, or when an end came that may have been another's.
    pub cut_short: u64,
    /// Those that were given up because too many were open.
    pub forgotten: u64,
    /// Of the `open` ones, the one that had been so for longest.
    pub longest_open: Option<Example>,
    /// The least and the most by which a duration may overstate the truth.
    pub error_ns: (i64, i64),
    /// What the chip's histograms cover, once one has come.
    pub periods: Option<Periods>,
    /// How many were sent in full outside those periods. Without the usual ones of their time they would
    /// tilt the other figures, so they count only for the maximum.
    pub outside: u64,
    longest_unusual_ns: Option<u64>,
    slowest: BinaryHeap<Reverse<Example>>,
    /// Of the durations before they were rounded.
    sum_ns: f64,
    /// Whether some are known only by their buckets, and not by their sum.
    lacks_sum: bool,
}

/// One span.
#[derive(Clone, Debug)]
pub struct Example {
    /// How long it took, or had been open.
    pub duration_ns: u64,
    /// When it began.
    pub time: i64,
    /// The same by the device's count.
    pub cycle: u64,
    /// Where it began.
    pub stream: StreamId,
    /// Each with its position among the span's fields, in that order.
    pub values: Vec<(usize, Value)>,
}

impl Example {
    #[cold]
    fn new(span: &Span, begin: &Side, duration_ns: u64) -> Self {
        let sides = [begin].into_iter().chain(span.end);
        let mut values: Vec<_> = sides.flat_map(|side| side.values.iter().cloned()).collect();
        values.sort_by_key(|(field, _)| *field);
        values.dedup_by_key(|(field, _)| *field);
        Self {
            duration_ns,
            time: begin.time,
            cycle: begin.cycle,
            stream: begin.stream,
            values,
        }
    }
}

/// The slower is the greater, and of equally slow ones the earlier.
impl Ord for Example {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.duration_ns, Reverse(self.time)).cmp(&(other.duration_ns, Reverse(other.time)))
    }
}

impl PartialOrd for Example {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Example {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Example {}

impl Latencies {
    /// Keeps up to `slowest` examples, and tells whether the histogram has grown.
    #[inline(always)]
    pub(super) fn add(&mut self, span: &Span, slowest: usize) -> bool {
        match (span.outcome, span.begin) {
            (Outcome::Ended(duration), Some(begin)) => {
                let nanoseconds = duration.nanoseconds();
                let is_slow = |least: &Reverse<Example>| nanoseconds > least.0.duration_ns;
                if self.slowest.len() < slowest || self.slowest.peek().is_some_and(is_slow) {
                    self.slowest
                        .push(Reverse(Example::new(span, begin, nanoseconds)));
                    if self.slowest.len() > slowest {
                        self.slowest.pop();
                    }
                }
                self.error_ns = (
                    self.error_ns.0.min(duration.error_ns.0),
                    self.error_ns.1.max(duration.error_ns.1),
                );
                if !span.is_unusual() {
                    return self.add_duration(duration);
                }
                self.outside += 1;
                self.longest_unusual_ns = self.longest_unusual_ns.max(Some(nanoseconds));
            }
            (Outcome::Cut(Cut::End), Some(begin)) => {
                self.open += 1;
                let nanoseconds = span.time.abs_diff(begin.time);
                if self
                    .longest_open
                    .as_ref()
                    .is_none_or(|it| nanoseconds > it.duration_ns)
                {
                    self.longest_open = Some(Example::new(span, begin, nanoseconds));
                }
            }
            (Outcome::Cut(Cut::NoRoom), _) => self.forgotten += 1,
            (Outcome::Cut(Cut::Unmeasured), _) => {}
            (Outcome::Cut(_), _) => self.cut_short += 1,
            (Outcome::Cancelled, _) => self.cancelled += 1,
            (Outcome::Unmatched, _) => self.stray_ends += 1,
            _ => self.unknown += 1,
        }
        false
    }

    #[inline(always)]
    fn add_duration(&mut self, duration: Duration) -> bool {
        self.sum_ns += duration.unrounded_ns();
        self.histogram.add(duration.nanoseconds() as f64)
    }

    /// One that was `outside` has turned out to lie in a whole period. Tells whether the histogram has grown.
    pub(super) fn admit(&mut self, duration: Duration) -> bool {
        self.outside = self.outside.saturating_sub(1);
        self.add_duration(duration)
    }

    /// Takes some of a summary's `rest`, with their cycles together if those are known. Returns by how
    /// many buckets the histogram has grown.
    pub(super) fn add_rest(
        &mut self,
        summary: &Summary,
        rest: &[Batch],
        cycles: Option<u128>,
    ) -> usize {
        self.periods.get_or_insert_default().measured += summary::count(rest);
        self.lacks_sum |= cycles.is_none();
        self.sum_ns += cycles.unwrap_or(0) as f64 * (1e9 / summary.frequency_hz as f64);
        let grows = |batch: &&Batch| self.histogram.add_bucket(summary.bucket(batch));
        rest.iter().filter(grows).count()
    }

    /// The spans that the chip counted and could not measure.
    pub fn unmeasured(&self) -> u64 {
        self.periods.map_or(0, |it| it.unmeasured)
    }

    /// How many have both ends.
    pub fn count(&self) -> u64 {
        self.histogram.count() + self.outside
    }

    /// The begins and ends that found no partner, for whatever reason.
    pub fn unmatched(&self) -> u64 {
        self.unknown + self.stray_ends + self.open + self.cut_short + self.forgotten
    }

    /// The bounds of `min`, the [`PERCENTILES`] and `max`, in nanoseconds.
    pub fn bounds(&self) -> [(&'static str, Option<Bucket>); 6] {
        let [p50, p90, p99, p999] = PERCENTILES;
        let all = [("min", 0), p50, p90, p99, p999, ("max", 1_000_000)];
        let mut buckets = (self.histogram).percentiles(all.map(|(_, millionths)| millionths));
        let [.., max] = &mut buckets;
        if let Some(longest) = self.longest_unusual_ns.map(|it| it as f64) {
            let (least, greatest) = max.map_or((0.0, 0.0), |it| (it.least, it.greatest));
            *max = Some(Bucket {
                count: 1,
                least: least.max(longest),
                greatest: greatest.max(longest),
            });
        }
        std::array::from_fn(|index| (all[index].0, buckets[index]))
    }

    /// `min`, `mean`, the [`PERCENTILES`] and `max`, in nanoseconds. A percentile is never less than
    /// the true one. It is a duration that occurred, or the end of one of the chip's buckets.
    pub fn figures(&self) -> [(&'static str, Option<u64>); 7] {
        let bounds = self.bounds();
        let figure = |index: usize| {
            (
                bounds[index].0,
                bounds[index].1.map(|it| it.greatest as u64),
            )
        };
        let count = self.histogram.count();
        let mean =
            (count > 0 && !self.lacks_sum).then(|| (self.sum_ns / count as f64).round() as u64);
        let min = ("min", bounds[0].1.map(|bucket| bucket.least as u64));
        [
            min,
            ("mean", mean),
            figure(1),
            figure(2),
            figure(3),
            figure(4),
            figure(5),
        ]
    }

    /// The slowest first.
    pub fn slowest(&self) -> Vec<&Example> {
        let mut slowest: Vec<_> = self.slowest.iter().map(|example| &example.0).collect();
        slowest.sort_by(|a, b| b.cmp(a));
        slowest
    }
}
