//! Puts one of the chip's histograms together, and takes from it the spans that were sent in full.

use std::collections::BTreeMap;

use crate::summary::{self, Batch};
use crate::value::Value;

/// The bucket of the spans that were not measured.
const UNMEASURED: u64 = 127;
/// From this one on, all regions share their buckets.
const FIRST_SHARED: u64 = 64;
/// The durations in a period add up to no more than its length for each open span, so only damage
/// makes so many different ones.
const MOST_DURATIONS: usize = 1 << 18;

/// A bucket's number, and its region if it has one.
type Key = (u64, Option<u64>);

/// Below 8, each duration has its own bucket. From there on, each power of two has four.
fn bucket_of(cycles: u64) -> u64 {
    let shift = cycles.max(4).ilog2() - 2;
    4 * u64::from(shift) + (cycles >> shift)
}

/// The least and the greatest duration in a bucket.
fn bounds(bucket: u64) -> (u64, u64) {
    let shift = (bucket / 4).saturating_sub(1);
    let least = (bucket - 4 * shift) << shift;
    (least, least + (1 << shift) - 1)
}

/// The spans of one period that were sent in full.
#[derive(Clone, Default)]
pub struct Sent {
    /// By their cycles, their region and their response.
    counts: BTreeMap<(u64, Option<u64>, Option<u64>), u64>,
    has_overflowed: bool,
}

impl Sent {
    pub fn add(&mut self, cycles: u64, region: Option<u64>, response: Option<u64>) {
        self.has_overflowed |= self.counts.len() >= MOST_DURATIONS;
        if !self.has_overflowed {
            *self.counts.entry((cycles, region, response)).or_default() += 1;
        }
    }

    pub fn count(&self) -> u64 {
        self.counts.values().sum()
    }
}

/// The positions of `region` and `response` among a span's fields, if it is a bus's.
#[derive(Clone, Copy, Default)]
pub struct Known {
    pub region: Option<usize>,
    pub response: Option<usize>,
}

impl Known {
    /// What is known of any span that is not sent in full.
    pub fn usual(self, slow_cycles: u64) -> Option<Batch> {
        Some(Batch {
            count: 1,
            least: 0,
            most: slow_cycles.checked_sub(1)?,
            values: self.values(None, Some(0)),
        })
    }

    fn values(self, region: Option<u64>, response: Option<u64>) -> Vec<(usize, Value)> {
        let pairs = [self.region.zip(region), self.response.zip(response)]
            .into_iter()
            .flatten();
        pairs
            .map(|(field, value)| (field, Value::Unsigned(value)))
            .collect()
    }
}

/// A histogram whose buckets are coming.
#[derive(Clone)]
pub struct Buckets {
    /// What its summary says.
    pub count: u64,
    pub sum: u64,
    pub extremes: (u64, u64),
    pub sent: Sent,
    /// A span that was not sent in full is shorter than this and no error, unless events were dropped.
    pub slow_cycles: Option<u64>,
    pub counts: BTreeMap<Key, u64>,
    pub so_far: u64,
}

/// A whole histogram, as a [`Summary`](crate::Summary) has it.
pub struct Whole {
    pub sent: Vec<Batch>,
    pub rest: Vec<Batch>,
    pub rest_cycles: u128,
    pub extremes: Option<(u64, u64)>,
    pub unmeasured: u64,
}

impl Buckets {
    pub fn add(&mut self, bucket: u64, region: Option<u64>, count: u64) {
        let key = (
            bucket.min(UNMEASURED),
            region.filter(|_| bucket < FIRST_SHARED),
        );
        let sum = self.counts.entry(key).or_default();
        (*sum, self.so_far) = (sum.saturating_add(count), self.so_far.saturating_add(count));
    }

    /// `None` if its parts contradict one another.
    pub fn whole(&self, known: Known) -> Option<Whole> {
        if self.so_far != self.count || self.sent.has_overflowed {
            return None;
        }
        let mut counts = self.counts.clone();
        let unmeasured = counts.remove(&(UNMEASURED, None)).unwrap_or(0);
        let has_regions = counts.keys().any(|(_, region)| region.is_some());
        let mut sent = Vec::new();
        for (&(cycles, region, response), &count) in &self.sent.counts {
            let bucket = bucket_of(cycles);
            let left = counts.get_mut(&(
                bucket,
                region.filter(|_| has_regions && bucket < FIRST_SHARED),
            ))?;
            *left = left.checked_sub(count)?;
            let values = known.values(region, response);
            sent.push(Batch {
                count,
                least: cycles,
                most: cycles,
                values,
            });
        }
        counts.retain(|_, count| *count > 0);

        let (least, most) = self.extremes;
        let is_usual = |slow: &u64| {
            counts
                .keys()
                .all(|&(bucket, _)| bounds(bucket).0.max(least) < *slow)
        };
        let slow = self.slow_cycles.filter(is_usual);
        let batch = |(&(bucket, region), &count): (&Key, &u64)| {
            let (low, high) = bounds(bucket);
            let (least, most) = (
                low.max(least),
                high.min(most).min(slow.map_or(most, |it| it - 1)),
            );
            // Without named regions, all addresses are in the same.
            let region = region.or((!has_regions && bucket < FIRST_SHARED).then_some(0));
            let values = known.values(region, slow.map(|_| 0));
            (least <= most).then_some(Batch {
                count,
                least,
                most,
                values,
            })
        };
        let mut rest: Vec<Batch> = counts.iter().map(batch).collect::<Option<_>>()?;
        let extremes = (self.count > unmeasured).then_some(self.extremes);
        summary::single_out(extremes, &sent, &mut rest);

        let rest_cycles = u128::from(self.sum).checked_sub(summary::exact_cycles(&sent)?)?;
        let sum = |of: fn(&Batch) -> u64| {
            rest.iter()
                .map(|it| u128::from(it.count) * u128::from(of(it)))
                .sum()
        };
        (sum(|it| it.least)..=sum(|it| it.most))
            .contains(&rest_cycles)
            .then_some(Whole {
                sent,
                rest,
                rest_cycles,
                extremes,
                unmeasured,
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_cover_every_duration_and_are_at_most_a_quarter_wide() {
        let mut next = 0;
        for bucket in 0..=bucket_of(u32::MAX.into()) {
            let (least, most) = bounds(bucket);
            assert_eq!(
                (least, bucket_of(least), bucket_of(most)),
                (next, bucket, bucket)
            );
            assert!(4 * (most - least) <= least);
            next = most + 1;
        }
        assert!(next == 1 << 32 && bucket_of(u32::MAX.into()) < UNMEASURED);
    }
}
