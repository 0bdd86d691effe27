//! The closing summary, for people.

use std::collections::BTreeMap;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use hwtrace_capture::{Counts, Outcome, StreamSummary, Summary, Totals, Trouble};
use hwtrace_dashboard::Links;

use hwtrace_analysis::figures::{bytes, count, known, plural};

use crate::advice;

/// Past this many streams, the table leaves the rest to `capture.json`.
const MOST_ROWS: usize = 20;

const BOLD: Style = Style::new().bold();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Yellow.on_default();

/// What was stored and what was lost, where the trace is, and how to open it.
pub fn closing(summary: &Summary, dir: &Path) -> String {
    let totals = &summary.totals;
    let dir = dir.display().to_string();
    let quoted = shlex::try_quote(&dir).unwrap_or_default();
    let mut text = format!(
        "Captured {BOLD}{}{BOLD:#} in {}, from {}.\n\n{}\n",
        plural(totals.counts.events, "event"),
        plural(totals.counts.packets, "packet"),
        bytes(totals.bytes),
        table(summary),
    );
    let (completeness, counts) = (&summary.completeness, totals.counts);
    if counts
        .events_discarded
        .max(counts.packets_lost)
        .max(Some(totals.packets_corrupt))
        > Some(0)
    {
        text += &format!(
            "{BAD}Loss: {}.{BAD:#} log.jsonl says when.\n",
            losses(totals)
        );
    }
    let style = if completeness.is_complete() {
        GOOD
    } else {
        BAD
    };
    text += &format!("{style}{completeness}{style:#}\n");
    let flawed = summary
        .devices
        .iter()
        .filter(|it| !it.completeness.is_complete());
    text.extend(flawed.map(|it| format!("  {}: {}\n", it.name, it.completeness)));
    text.extend(remarks(summary).map(|remark| remark + "\n"));
    text.extend(retention(summary).map(|remark| remark + "\n"));
    text + &format!(
        "\nThe trace is in {BOLD}{dir}{BOLD:#}. To read it:\n\n    babeltrace2 {quoted}\n"
    )
}

/// For each link that gave no packet: why, what to try, and where its bytes are.
pub fn troubles(links: &Links, outcome: &Outcome) -> Vec<String> {
    let explain = |(link, trouble): &(usize, Trouble)| {
        let about = &links.abouts[*link];
        let unread = outcome.unread.iter().filter(|(it, _)| it == link);
        let unread = unread.map(|(_, path)| {
            format!(
                "\nAll that arrived is in {}; read it with --file.",
                path.display()
            )
        });
        format!(
            "no packet was stored from {}: {}\n{}{}",
            about.name,
            trouble.cause(),
            advice::of_trouble(trouble, about.medium),
            String::from_iter(unread)
        )
    };
    outcome.last.troubles.iter().map(explain).collect()
}

/// The three counts of loss.
pub fn losses(totals: &Totals) -> String {
    let part = |value: Option<u64>, noun, what| match value {
        Some(value) => format!("{} {what}", plural(value, noun)),
        None => format!("{noun}s {what} unknown"),
    };
    let parts = [
        part(totals.counts.events_discarded, "event", "discarded"),
        part(totals.counts.packets_lost, "packet", "lost"),
        format!("{} corrupt", count(totals.packets_corrupt)),
    ];
    parts.join(", ")
}

fn retention(summary: &Summary) -> impl Iterator<Item = String> {
    let flight = summary.flight_recorder.map(|flight| {
        let (triggers, windows) = (
            plural(flight.triggers, "trigger"),
            plural(flight.windows, "window"),
        );
        let seen = plural(flight.events_seen, "event");
        format!("{triggers} saved {windows}, out of {seen}. Losses are counted over all of those.")
    });
    let pieces = summary.pieces.map(|pieces| match pieces.deleted {
        0 => format!("{} written.", plural(pieces.written, "piece")),
        deleted => format!(
            "{} written, and the oldest {} deleted. The counts include those.",
            plural(pieces.written, "piece"),
            count(deleted)
        ),
    });
    let stop = summary
        .stopped_on
        .as_ref()
        .map(|condition| format!("Stopped on {condition}."));
    [flight, pieces, stop].into_iter().flatten()
}

fn remarks(summary: &Summary) -> impl Iterator<Item = String> {
    let totals = &summary.totals;
    let remark =
        |value, noun, what: &str| (value > 0).then(|| format!("{} {what}", plural(value, noun)));
    let unknown = |value: Option<u64>, field| {
        value
            .is_none()
            .then(|| format!("The packets have no `{field}`, so that loss cannot be counted."))
    };
    let remarks = [
        unknown(totals.counts.events_discarded, "events_discarded"),
        unknown(totals.counts.packets_lost, "packet_seq_num"),
        remark(resets(summary), "reset", "began a new run."),
        remark(totals.packets_duplicate, "repeated packet", "left out."),
        remark(
            totals.bytes_skipped,
            "byte",
            "skipped, outside any good packet.",
        ),
        remark(
            totals.overruns,
            "overrun",
            "in the bridge, its driver or this host.",
        ),
    ];
    remarks.into_iter().flatten()
}

fn resets(summary: &Summary) -> u64 {
    let runs: BTreeMap<_, _> = summary
        .streams
        .iter()
        .map(|it| (&it.device, it.id.run))
        .collect();
    runs.into_values().sum()
}

fn table(summary: &Summary) -> String {
    let mut streams: Vec<&StreamSummary> = summary.streams.iter().collect();
    streams.sort_by_key(|&stream| (&stream.device, stream.id));
    let cells = |stream: &&StreamSummary| {
        let Counts {
            packets,
            events,
            events_discarded,
            packets_lost,
        } = stream.counts;
        let label = match resets(summary) {
            0 => stream.label(),
            _ => format!("{} (run {})", stream.label(), stream.id.run),
        };
        [
            label,
            count(events),
            count(packets),
            known(events_discarded),
            known(packets_lost),
        ]
    };
    let mut rows = vec![
        [
            "stream",
            "events",
            "packets",
            "events discarded",
            "packets lost",
        ]
        .map(String::from),
    ];
    rows.extend(streams.iter().take(MOST_ROWS).map(cells));

    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: [usize; 5] = std::array::from_fn(width);
    let mut text = String::new();
    for row in &rows {
        text += &format!("  {:<1$}", row[0], widths[0]);
        text.extend(
            row.iter()
                .zip(widths)
                .skip(1)
                .map(|(cell, width)| format!("   {cell:>width$}")),
        );
        text.push('\n');
    }
    if let more @ 1.. = streams.len().saturating_sub(MOST_ROWS) {
        text += &format!("  and {} more, in capture.json\n", count(more as u64));
    }
    text
}
