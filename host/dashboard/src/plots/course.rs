//! What the chip's histograms say of a span over time.

use hwtrace_analysis::{BusTraffic, Summary};

use super::series::{Bin, Series};

/// The latencies that are plotted: each one's name, and its millionths.
pub const PLOTTED: [(&str, u32); 3] = [("p50", 500_000), ("p99", 990_000), ("max", 1_000_000)];

#[derive(Clone)]
pub struct Course {
    /// Bytes per second.
    pub throughput: Series,
    /// Those of [`PLOTTED`], in nanoseconds.
    pub latencies: [Series; 3],
    /// The channel that it was last said to be stuck on.
    pub channel: Option<String>,
}

impl Course {
    pub fn new(grain_ns: u64) -> Self {
        Self {
            throughput: Series::new(grain_ns),
            latencies: PLOTTED.map(|_| Series::new(grain_ns)),
            channel: None,
        }
    }

    pub fn add(&mut self, summary: &Summary) {
        let Some((since, until)) = summary.period else {
            return;
        };
        if let Some(rate) = BusTraffic::of(summary).and_then(|it| it.bytes_per_second()) {
            self.throughput.push(Bin::new(since..=until, rate));
        }
        let buckets = summary
            .histogram()
            .percentiles(PLOTTED.map(|(_, millionths)| millionths));
        for (series, bucket) in self.latencies.iter_mut().zip(buckets) {
            bucket.inspect(|bucket| series.push(Bin::new(since..=until, bucket.greatest)));
        }
    }
}
