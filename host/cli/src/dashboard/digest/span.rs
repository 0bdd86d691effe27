//! The latencies of the spans of one name.

use std::sync::Arc;

use crate::histogram::Histogram;

#[derive(Clone, Default)]
pub struct Span {
    /// The position of its stream in the digest.
    pub stream: usize,
    pub name: Arc<str>,
    /// In nanoseconds.
    pub latencies: Histogram,
    /// The latency of the longest, and when that began.
    pub longest: Option<(u64, i64)>,
}

impl Span {
    pub fn add(&mut self, begin: i64, end: i64) {
        if begin <= end {
            let latency = end.abs_diff(begin);
            self.latencies.add(latency);
            if self.longest.is_none_or(|(longest, _)| latency > longest) {
                self.longest = Some((latency, begin));
            }
        }
    }
}
