//! The statistics as JSON, and as tables.

use hwtrace_ctf::{Totals, Trace};
use serde_json::{Map, Number, Value, json};

use super::Stats;
use super::spans::Span;
use super::tally::{Kind, Range};
use crate::commands::stored;
use crate::figures::{bytes, count, duration, known, plural, rounded, significant};

impl Stats {
    fn duration_ns(&self) -> Option<u64> {
        self.period.map(|(begin, end)| end.abs_diff(begin))
    }

    /// Per second of the whole trace.
    fn rate(&self, events: u64) -> Option<f64> {
        Some(events as f64 * 1e9 / self.duration_ns().filter(|&ns| ns > 0)? as f64)
    }
}

/// The figures of a span's latency, each with its name.
fn latencies(span: &Span) -> [(&'static str, Option<u64>); 7] {
    let all = &span.latencies;
    [
        ("min", all.least),
        ("mean", all.mean()),
        ("p50", all.quantile(500)),
        ("p90", all.quantile(900)),
        ("p99", all.quantile(990)),
        ("p999", all.quantile(999)),
        ("max", all.quantile(1000)),
    ]
}

/// The name, least, greatest and mean value of each field that has had a number.
fn ranges(kind: &Kind) -> impl Iterator<Item = (&str, Value, Value, f64)> {
    let ends = |range: &Range| match (range.integers, range.floats) {
        (Some((least, most)), None) => Some([least, most].map(|end| Number::from_i128(end).into())),
        (integers, floats) => {
            let (least, most) = floats?;
            let (low, high) =
                integers.map_or((least, most), |(low, high)| (low as f64, high as f64));
            Some([least.min(low).into(), most.max(high).into()])
        }
    };
    kind.fields.iter().filter_map(move |(name, range)| {
        let [least, most] = ends(range)?;
        Some((name.as_str(), least, most, range.mean()?))
    })
}

pub fn json(trace: &Trace, stats: &Stats) -> Value {
    let kind = |(name, kind): (&str, &Kind)| {
        let field = |(name, min, max, mean): (&str, Value, Value, f64)| {
            (
                name.to_owned(),
                json!({ "min": min, "max": max, "mean": mean }),
            )
        };
        let fields: Map<_, _> = ranges(kind).map(field).collect();
        json!({ "name": name, "count": kind.count, "per_second": stats.rate(kind.count), "fields": fields })
    };
    let span = |(name, span): (&str, &Span)| {
        let mut entry =
            json!({ "name": name, "count": span.latencies.count, "unmatched": span.unmatched() });
        for (figure, value) in latencies(span) {
            entry[format!("{figure}_ns")] = value.into();
        }
        entry
    };
    let mut report = stored::summary(trace.streams(), &stats.totals, &stats.errors);
    report["bytes"] = trace.bytes().into();
    report["begin_ns"] = stats.period.map(|(begin, _)| begin).into();
    report["duration_ns"] = stats.duration_ns().into();
    report["event_types"] = stats.tally.kinds().map(kind).collect();
    report["spans"] = stats.tally.spans.iter().map(span).collect();
    report
}

pub fn text(trace: &Trace, stats: &Stats) -> String {
    let total: Totals = stats.totals.iter().copied().sum();
    let over = stats
        .duration_ns()
        .map(|ns| format!(" over {}", duration(ns)));
    let headline = format!(
        "{}{} in {} ({}); {}.\n",
        plural(total.events, "event"),
        over.unwrap_or_default(),
        plural(total.packets, "packet"),
        bytes(trace.bytes()),
        stored::losses(&total),
    );
    let streams = trace
        .streams()
        .iter()
        .zip(&stats.totals)
        .map(|(stream, totals)| {
            let counts = [
                Some(totals.packets),
                Some(totals.events),
                totals.events_discarded,
                totals.packets_lost,
            ];
            row(stream.path().display(), counts.map(known))
        });
    let kinds = stats.tally.kinds().map(|(name, kind)| {
        row(
            name,
            [
                count(kind.count),
                stats.rate(kind.count).map_or("-".into(), figure),
            ],
        )
    });
    let fields = stats.tally.kinds().flat_map(|(event, kind)| {
        let end = |end: Value| {
            end.as_f64()
                .filter(|_| end.is_f64())
                .map_or_else(|| end.to_string(), decimal)
        };
        ranges(kind).map(move |(name, least, most, mean)| {
            row(
                format!("{event}.{name}"),
                [end(least), decimal(mean), end(most)],
            )
        })
    });
    let spans = stats.tally.spans.iter().map(|(name, span)| {
        let times = latencies(span).map(|(_, ns)| ns.map_or("-".into(), duration));
        row(
            name,
            [span.latencies.count, span.unmatched()]
                .map(count)
                .into_iter()
                .chain(times),
        )
    });
    [
        headline,
        table(
            &["stream", "packets", "events", "discarded", "packets lost"],
            streams,
        ),
        table(&["event", "count", "per second"], kinds),
        table(&["field", "min", "mean", "max"], fields),
        table(
            &[
                "span",
                "count",
                "unmatched",
                "min",
                "mean",
                "p50",
                "p90",
                "p99",
                "p99.9",
                "max",
            ],
            spans,
        ),
    ]
    .concat()
}

/// A device's names must not steer the terminal.
fn row(name: impl ToString, figures: impl IntoIterator<Item = String>) -> Vec<String> {
    [name.to_string().replace(char::is_control, " ")]
        .into_iter()
        .chain(figures)
        .collect()
}

/// Names on the left and figures on the right, after an empty line; nothing if there are no rows.
fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|&heading| heading.to_owned()).collect();
    let rows: Vec<Vec<String>> = [headings].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return String::new();
    }
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(100)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let figures = row
            .iter()
            .zip(&widths)
            .skip(1)
            .map(|(cell, width)| format!("  {cell:>width$}"));
        format!("{:2$}{}\n", row[0], figures.collect::<String>(), widths[0])
    };
    "\n".to_owned() + &rows.iter().map(line).collect::<String>()
}

/// A rate to three digits, which a rare event needs after the point.
fn figure(rate: f64) -> String {
    if rate < 100.0 {
        significant(rate, 3)
    } else {
        rounded(rate)
    }
}

fn decimal(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-4..1e6 => significant(value, 6),
        1e6..1e15 => format!("{value:.0}"),
        _ => format!("{value:.5e}"),
    }
}
