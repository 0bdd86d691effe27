//! What each direction of each bus did.

use hwtrace_analysis::BusTraffic;
use hwtrace_analysis::figures::{bytes, count, percent, significant};
use hwtrace_query::Kind;
use serde_json::{Value, json};

use super::report::{Line, Report};
use crate::table::{Table, or_dash};

/// Each with its bus, and with its traffic if a whole histogram has come.
fn directions<'a>(
    report: &Report<'a>,
) -> impl Iterator<Item = (Line<'a>, &'a str, Option<BusTraffic>)> {
    report.lines(|kind| kind == Kind::Span).filter_map(|line| {
        let bus = line.subject.measured.as_ref()?.bus.as_deref()?;
        let traffic = line
            .tally
            .latencies
            .as_ref()
            .and_then(|it| it.periods?.traffic);
        Some((line, bus, traffic))
    })
}

pub fn json(report: &Report) -> Value {
    let entry = |(line, bus, traffic): (Line, &str, Option<BusTraffic>)| {
        json!({
            "name": line.subject.full_name(),
            "bus": bus,
            "bytes": traffic.map(|it| it.load.bytes),
            "bytes_per_second": traffic.and_then(|it| it.bytes_per_second()),
            "stalls": traffic.map(|it| it.load.stalls),
            "stalled": traffic.map(|it| it.stalled()),
            "mean_outstanding": traffic.and_then(|it| it.mean_open()),
            "max_outstanding": traffic.and_then(|it| it.load.most_open),
        })
    };
    directions(report).map(entry).collect()
}

pub fn table(report: &Report) -> Table {
    let mut table = Table::new([
        "bus",
        "bytes",
        "per second",
        "stalled",
        "outstanding",
        "at most",
    ]);
    for (line, _, traffic) in directions(report) {
        let Some(traffic) = traffic else { continue };
        let cells = [
            count(traffic.load.bytes),
            or_dash(traffic.bytes_per_second(), |it| bytes(it.round() as u64)),
            percent(traffic.stalled()),
            or_dash(traffic.mean_open(), |it| significant(it, 3)),
            or_dash(traffic.load.most_open, count),
        ];
        table.row(line.subject.full_name(), cells);
    }
    table
}
