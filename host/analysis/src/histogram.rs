//! Percentiles of any number of values, in bounded memory.

use foldhash::HashMap;

/// Up to this many different values are each counted as they are.
const EXACT_VALUES: usize = 1 << 14;

/// Past that, values that differ only in so many low bits of a `double` share a bucket. They then
/// differ by under 0.1%.
const ROUNDED_BITS: u32 = f64::MANTISSA_DIGITS - 11;

/// How often each value came.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    buckets: HashMap<u64, Bucket>,
    /// Values that came already rounded, by the bits of their bounds. These may overlap any others.
    ranges: HashMap<[u64; 2], Bucket>,
    /// How many low bits of a value its bucket ignores.
    dropped_bits: u32,
    count: u64,
}

/// Values that lie close together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket {
    /// How many.
    pub count: u64,
    /// The least of them.
    pub least: f64,
    /// The greatest of them.
    pub greatest: f64,
}

impl Histogram {
    /// Counts a number, and tells whether that took another bucket.
    #[inline(always)]
    pub fn add(&mut self, value: f64) -> bool {
        self.count += 1;
        match (self.dropped_bits == 0)
            .then(|| self.buckets.get_mut(&value.to_bits()))
            .flatten()
        {
            Some(bucket) => bucket.count += 1,
            None => return self.add_rarer(value, 1),
        }
        false
    }

    /// Counts numbers of which only the bounds are known, and tells whether that took another bucket.
    pub fn add_bucket(&mut self, new: Bucket) -> bool {
        self.count += new.count;
        if new.least == new.greatest {
            return self.add_rarer(new.least, new.count);
        }
        let ranges = self.ranges.len();
        self.insert_range([new.least, new.greatest].map(f64::to_bits), new);
        if self.ranges.len() > EXACT_VALUES {
            self.join_ranges();
        }
        self.ranges.len() > ranges
    }

    fn insert_range(&mut self, key: [u64; 2], new: Bucket) {
        let range = self.ranges.entry(key).or_insert(Bucket { count: 0, ..new });
        range.count += new.count;
        range.least = range.least.min(new.least);
        range.greatest = range.greatest.max(new.greatest);
    }

    /// Joins the ranges whose bounds each lie within 3% of the other's.
    #[cold]
    fn join_ranges(&mut self) {
        for range in std::mem::take(&mut self.ranges).into_values() {
            let key =
                [range.least, range.greatest].map(|it| it.to_bits() >> (f64::MANTISSA_DIGITS - 6));
            self.insert_range(key, range);
        }
    }

    fn add_rarer(&mut self, value: f64, count: u64) -> bool {
        let buckets = self.buckets.len();
        self.insert(Bucket {
            count,
            least: value,
            greatest: value,
        });
        let has_grown = self.buckets.len() > buckets;
        if has_grown && self.dropped_bits == 0 && buckets >= EXACT_VALUES {
            self.coarsen();
        }
        has_grown
    }

    #[inline]
    fn insert(&mut self, new: Bucket) {
        let bucket = self.buckets.entry(new.least.to_bits() >> self.dropped_bits);
        let bucket = bucket.or_insert(Bucket { count: 0, ..new });
        bucket.count += new.count;
        if self.dropped_bits > 0 {
            bucket.least = bucket.least.min(new.least);
            bucket.greatest = bucket.greatest.max(new.greatest);
        }
    }

    /// Saves memory, by rounding to 0.1% or, if it does so already, twice as coarsely.
    #[cold]
    pub fn coarsen(&mut self) {
        self.dropped_bits = (self.dropped_bits + 1).clamp(ROUNDED_BITS, u64::BITS - 1);
        let buckets = std::mem::take(&mut self.buckets).into_values();
        buckets.for_each(|bucket| self.insert(bucket));
        self.join_ranges();
    }

    /// By what part of itself a percentile may be too high, if that is more than 0.1%.
    pub fn coarse_error(&self) -> Option<f64> {
        let fraction_bits = f64::MANTISSA_DIGITS as i32 - 1;
        (self.dropped_bits > ROUNDED_BITS)
            .then(|| 2_f64.powi(self.dropped_bits as i32 - fraction_bits))
    }

    /// How many values it has had.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many buckets it has.
    pub fn size(&self) -> usize {
        self.buckets.len() + self.ranges.len()
    }

    /// Whether some of its values came already rounded.
    pub fn has_ranges(&self) -> bool {
        !self.ranges.is_empty()
    }

    /// In rising order of their least values.
    pub fn buckets(&self) -> Vec<Bucket> {
        let mut buckets =
            Vec::from_iter(self.buckets.values().chain(self.ranges.values()).copied());
        buckets.sort_unstable_by(|a, b| {
            (a.least.total_cmp(&b.least)).then(a.greatest.total_cmp(&b.greatest))
        });
        buckets
    }

    /// The bounds of the value at each of these places in rising order, which count from 1.
    pub fn at_ranks<const N: usize>(&self, ranks: [u64; N]) -> [Option<Bucket>; N] {
        let at = |buckets: &[Bucket], rank| {
            let mut seen = 0;
            buckets.iter().copied().find(|bucket| {
                seen += bucket.count;
                seen >= rank
            })
        };
        let mut buckets = self.buckets();
        let lows = ranks.map(|rank| at(&buckets, rank));
        buckets.sort_by(|a, b| a.greatest.total_cmp(&b.greatest));
        std::array::from_fn(|index| {
            let greatest = at(&buckets, ranks[index])?.greatest;
            Some(Bucket {
                greatest,
                ..lows[index]?
            })
        })
    }

    /// The same for the least value that so many millionths of all do not exceed.
    pub fn percentiles<const N: usize>(&self, millionths: [u32; N]) -> [Option<Bucket>; N] {
        self.at_ranks(millionths.map(|millionths| rank(self.count, millionths)))
    }
}

/// The place of a percentile among `count` values in rising order, from 1.
pub fn rank(count: u64, millionths: u32) -> u64 {
    let rank = (u128::from(count) * u128::from(millionths)).div_ceil(1_000_000);
    (rank as u64).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn percentiles_of(mut values: Vec<f64>, check: impl Fn(f64, Bucket)) {
        let mut histogram = Histogram::default();
        values.iter().for_each(|&value| _ = histogram.add(value));
        values.sort_unstable_by(f64::total_cmp);
        let millionths: [u32; 1000] = std::array::from_fn(|index| 1000 * (index as u32 + 1));
        for (index, bucket) in histogram.percentiles(millionths).into_iter().enumerate() {
            check(
                values[(index + 1) * values.len() / 1000 - 1],
                bucket.unwrap(),
            );
        }
    }

    #[test]
    fn percentiles_of_few_different_values_are_exact() {
        let mut random = fastrand::Rng::with_seed(1);
        let values = (0..100_000).map(|_| random.i32(-5_000..5_000) as f64 + 1e9);
        percentiles_of(values.collect(), |truth, bucket| {
            assert_eq!((bucket.least, bucket.greatest), (truth, truth));
        });
    }

    #[test]
    fn a_percentile_of_many_lies_in_a_bucket_no_wider_than_a_thousandth() {
        let mut random = fastrand::Rng::with_seed(1);
        let values = (0..100_000).map(|_| (random.i64(..) >> random.u32(20..64)) as f64);
        percentiles_of(values.collect(), |truth, bucket| {
            assert!((bucket.least..=bucket.greatest).contains(&truth));
            assert!(bucket.greatest - bucket.least <= truth.abs() / 1000.0);
        });
    }
}
