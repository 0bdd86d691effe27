//! The statistics as JSON.

use hwtrace_analysis::{Bucket, Example, Latencies, Place, Thread, ThreadTally};
use hwtrace_query::Kind;
use serde_json::{Map, Value, json};

use super::buses;
use super::report::{Line, Report};
use crate::commands::{stored, values};

pub fn of(report: &Report) -> Value {
    let (trace, stats) = (report.trace.trace(), report.stats);
    let mut json = stored::summary(
        trace.streams(),
        &report.reading.totals,
        &report.reading.errors,
        &report.completeness(),
    );
    let list = |wanted: &dyn Fn(Kind) -> bool, entry: fn(&Report, Line) -> Value| {
        report
            .lines(wanted)
            .map(|line| with_groups(report, line, entry))
            .collect()
    };
    let of_kind = |kind: Kind, entry: fn(&Report, Line) -> Value| {
        report
            .lines(|it| it == kind)
            .map(|line| entry(report, line))
            .collect()
    };
    json["bytes"] = trace.bytes().into();
    json["begin_ns"] = report.period().map(|(begin, _)| begin).into();
    json["duration_ns"] = report
        .period()
        .map(|(begin, end)| end.abs_diff(begin))
        .into();
    json["event_types"] = list(&|kind| kind != Kind::Span, event_type);
    json["spans"] = list(&|kind| kind == Kind::Span, span);
    json["counters"] = of_kind(Kind::Counter, counter);
    json["states"] = of_kind(Kind::State, state);
    json["handshakes"] = of_kind(Kind::Handshake, handshake);
    json["buses"] = buses::json(report);
    if let Some(profile) = &report.profile {
        json["profile"] = profile.json();
    }
    json["threads"] = stats.threads().into_iter().map(thread).collect();
    json["warnings"] = report.warnings().into();
    json
}

fn with_groups(report: &Report, line: Line, entry: fn(&Report, Line) -> Value) -> Value {
    let mut whole = entry(report, line);
    if let Some(groups) = report.groups(line) {
        let group = |line: Line| {
            let mut group = entry(report, line);
            group["key"] = line
                .key
                .map(|(field, key)| values::labelled(key, &field.ty))
                .into();
            group
        };
        whole["groups"] = groups.into_iter().map(group).collect();
        whole["ungrouped"] = report.stats.groups(line.id).map(|it| it.left_out).into();
    }
    whole
}

fn event_type(report: &Report, line: Line) -> Value {
    let fields = line.ranges().map(|(field, (least, mean, most))| {
        let range =
            json!({ "min": values::number(&least), "max": values::number(&most), "mean": mean });
        (field.name.clone(), range)
    });
    json!({
        "name": line.subject.full_name(),
        "kind": line.subject.part_of.map_or(line.subject.kind, |_| Kind::Span).name(),
        "count": line.tally.count,
        "per_second": line.per_second,
        "observed_ns": report.stats.observed(line.id).nanoseconds(),
        "fields": fields.collect::<Map<_, _>>(),
    })
}

fn span(report: &Report, line: Line) -> Value {
    let none = Latencies::default();
    let latencies = line.tally.latencies.as_deref().unwrap_or(&none);
    let example = |example: &Example| {
        let field = |(field, value): &(usize, _)| {
            let field = &line.subject.fields[*field];
            (field.name.clone(), values::labelled(value, &field.ty))
        };
        let stream = &report.trace.streams()[example.stream];
        let place = |(field, value): &(usize, _)| {
            let field = &line.subject.fields[*field];
            let Place {
                symbol,
                offset,
                line,
            } = report.place(field, value)?;
            let (file, line) = line.unzip();
            Some((
                field.name.clone(),
                json!({ "function": symbol, "offset": offset, "file": file, "line": line }),
            ))
        };
        let mut entry = json!({
            "cycle": example.cycle,
            "time_ns": example.time,
            "run": stream.run,
            "stream": stream.name,
            "duration_ns": example.duration_ns,
            "fields": example.values.iter().map(field).collect::<Map<_, _>>(),
        });
        if report.trace.elf().is_some() {
            entry["symbols"] = example
                .values
                .iter()
                .filter_map(place)
                .collect::<Map<_, _>>()
                .into();
        }
        entry
    };
    let mut entry = json!({
        "name": line.subject.full_name(),
        "count": latencies.count(),
        "per_second": line.per_second,
        "unmatched": latencies.unmatched(),
        "unknown": latencies.unknown,
        "cancelled": latencies.cancelled,
        "cut_short": latencies.cut_short,
        "forgotten": latencies.forgotten,
        "open": latencies.open,
        "longest_open_ns": latencies.longest_open.as_ref().map(|it| it.duration_ns),
        "longest_open": latencies.longest_open.as_ref().map(example),
        "error_ns": [latencies.error_ns.0, latencies.error_ns.1],
    });
    for (figure, nanoseconds) in latencies.figures() {
        entry[format!("{figure}_ns")] = nanoseconds.into();
    }
    if line.subject.measured.is_some() {
        entry["unmeasured"] = latencies.unmeasured().into();
        entry["histogram"] = histogram(latencies);
    }
    if report.lists_slowest {
        entry["slowest"] = latencies.slowest().into_iter().map(example).collect();
    }
    entry
}

/// What the chip's histograms say of a span.
fn histogram(latencies: &Latencies) -> Value {
    let periods = latencies.periods.unwrap_or_default();
    let bounds = |it: Bucket| json!([it.least as u64, it.greatest as u64]);
    let figures =
        (latencies.bounds()).map(|(name, bucket)| (name.to_owned(), bucket.map(bounds).into()));
    let bucket = |it: Bucket| json!({ "least_ns": it.least as u64, "greatest_ns": it.greatest as u64, "count": it.count });
    json!({
        "periods": periods.count,
        "observed_ns": periods.length.nanoseconds(),
        "broken": periods.broken,
        "count": periods.measured,
        "sent_in_full": periods.sent,
        "outside": latencies.outside,
        "stuck_unseen": periods.is_stuck_unseen,
        "bounds_ns": Map::from_iter(figures),
        "buckets": Value::from_iter(latencies.histogram.buckets().into_iter().map(bucket)),
    })
}

fn counter(_: &Report, line: Line) -> Value {
    let (total, per_second) = (line.tally.total, line.tally.total_per_second());
    let whole = u64::try_from(total.whole)
        .ok()
        .filter(|_| total.float == 0.0);
    let total = whole.map_or_else(|| json!(total.rounded()), Value::from);
    json!({ "name": line.subject.full_name(), "total": per_second.and(Some(total)), "per_second": per_second })
}

fn state(report: &Report, line: Line) -> Value {
    let shares = report.stats.shares(line.id, &line.subject.fields);
    let listed = shares
        .listed
        .into_iter()
        .map(|(value, share)| (value, share.into()));
    json!({
        "name": line.subject.full_name(),
        "shares": listed.collect::<Map<_, _>>(),
        "unlisted": shares.unlisted,
        "observed_ns": shares.whole.nanoseconds(),
    })
}

fn handshake(_: &Report, line: Line) -> Value {
    let handshake = line.tally.handshake;
    json!({
        "name": line.subject.full_name(),
        "beats": handshake.beats,
        "stalls": handshake.stalls,
        "longest_stall": handshake.longest_stall,
        "per_second": handshake.per_second(),
        "utilisation": handshake.utilisation(),
        "stalled": handshake.stalled(),
    })
}

fn thread((thread, tally): (&Thread, ThreadTally)) -> Value {
    json!({ "name": thread.name, "id": thread.id, "running_ns": tally.running.nanoseconds(), "runs": tally.runs })
}
