//! A plot of each figure of the chip's histograms.

use hwtrace_analysis::{BusTraffic, Summary};

use super::tracks::{Shows, Tracks};
use crate::cell::Cell;

/// Each holds from the start of its period. A percentile is the end of its bucket.
pub fn plot(summary: &Summary, span: &str, tracks: &mut Tracks) {
    let Some((since, _)) = summary.period else {
        return;
    };
    let percentiles = summary
        .histogram()
        .percentiles([500_000, 990_000, 1_000_000]);
    let [p50, p99, max] = percentiles.map(|bucket| Some(bucket?.greatest));
    let traffic = BusTraffic::of(summary);
    let figures = [
        (
            "per_second",
            "/s",
            summary
                .length()
                .rate((summary.measured() + summary.unmeasured) as f64),
        ),
        ("p50", "ns", p50),
        ("p99", "ns", p99),
        ("max", "ns", max),
        ("unmeasured", "", Some(summary.unmeasured as f64)),
        (
            "throughput",
            "B/s",
            traffic.and_then(|it| it.bytes_per_second()),
        ),
        ("stalled", "%", traffic.map(|it| 100.0 * it.stalled())),
        ("outstanding", "", traffic.and_then(|it| it.mean_open())),
    ];
    let parent = tracks.parent(summary.stream, None);
    for (figure, unit, value) in figures {
        if let Some(value) = value {
            let track = tracks.named(
                Some(parent),
                &format!("{span}.{figure}"),
                Shows::Counter(unit),
            );
            tracks.sample(track, since, &Cell::Double(value), |_| {});
        }
    }
}
