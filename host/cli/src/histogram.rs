//! Percentiles of any number of values, in bounded memory.

use std::collections::BTreeMap;

/// Values that agree in this many leading bits share a bucket, so they differ by under 0.1%.
const BITS: u32 = 11;

#[derive(Clone, Default)]
pub struct Histogram {
    /// By their least possible value.
    buckets: BTreeMap<u64, Bucket>,
    pub count: u64,
    sum: u128,
    pub least: Option<u64>,
}

#[derive(Clone, Default)]
struct Bucket {
    count: u64,
    largest: u64,
}

impl Histogram {
    pub fn add(&mut self, value: u64) {
        let dropped = (u64::BITS - value.leading_zeros()).saturating_sub(BITS);
        let bucket = self.buckets.entry(value >> dropped << dropped).or_default();
        bucket.count += 1;
        bucket.largest = bucket.largest.max(value);
        self.count += 1;
        self.sum += u128::from(value);
        self.least = Some(self.least.map_or(value, |least| least.min(value)));
    }

    pub fn mean(&self) -> Option<u64> {
        Some(self.sum.checked_div(self.count.into())? as u64)
    }

    /// In rising order: a value that occurred, and how many lay close to it.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        self.buckets
            .values()
            .map(|bucket| (bucket.largest, bucket.count))
    }

    /// A value that occurred, and that this many thousandths of all do not exceed.
    pub fn quantile(&self, thousandths: u64) -> Option<u64> {
        let (rank, mut seen) = ((self.count * thousandths).div_ceil(1000), 0);
        self.buckets.values().find_map(|bucket| {
            seen += bucket.count;
            (seen >= rank).then_some(bucket.largest)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_never_below_the_true_one_nor_a_thousandth_above() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut values: Vec<u64> = (0..100_000)
            .map(|_| random.u64(..) >> random.u32(20..64))
            .collect();
        let mut histogram = Histogram::default();
        values.iter().for_each(|&value| histogram.add(value));
        values.sort_unstable();
        for thousandths in 1..=1000 {
            let truth = values[thousandths as usize * 100 - 1];
            assert!(
                (truth..=truth + truth / 1000).contains(&histogram.quantile(thousandths).unwrap())
            );
        }
        assert_eq!(histogram.quantile(1000).as_ref(), values.last());
    }
}
