//! The spans: the latencies of each, those that are unknown or still open, and a histogram.

use hwtrace_analysis::figures::{count, duration, significant};
use hwtrace_analysis::{Example, Latencies};
use hwtrace_query::SubjectId;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Row, Widget};

use super::parts::{self, or_dash, panel};
use super::plot;
use crate::model::{Account, Model};
use crate::scroll::Scroll;
use crate::statistics::Statistics;

const COLUMNS: [(&str, u16); 8] = [
    ("span", 10),
    ("count", 13),
    ("open", 4),
    ("oldest", 8),
    ("unknown", 7),
    ("p50", 8),
    ("p99", 8),
    ("max", 8),
];

pub fn draw(
    model: &dyn Model,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (statistics, spans) = (model.statistics(), model.statistics().spans());
    if spans.is_empty() {
        let inner = panel("Spans".bold(), parts::caveat(account), area, buffer);
        let words =
            "There is no span. A span is a pair of events, such as NAME_begin and NAME_end.";
        return parts::nothing(words, inner, buffer);
    }
    let room = spans.len().min((area.height / 4).into());
    let [list, chart] = Layout::vertical([Length(room as u16 + 3), Fill(1)]).areas(area);
    let selected = scroll.index(spans.len());
    let title = parts::title("Spans", selected, spans.len());
    let inner = panel(title, parts::caveat(account), list, buffer);
    let seen = &spans[scroll.show(selected, spans.len(), room)];
    let (none, mut columns) = (Latencies::default(), COLUMNS);
    // A count that is cut off would read as another.
    let counts = [Latencies::count, |it: &Latencies| it.open, unknown];
    for (column, number) in [1, 2, 4].into_iter().zip(counts) {
        let most = seen
            .iter()
            .filter_map(|&it| statistics.latencies(it))
            .map(number)
            .max();
        columns[column].1 = count(most.unwrap_or(0)).len().max(columns[column].0.len()) as u16 + 1;
    }
    let rows = seen.iter().map(|&span| table_row(statistics, span));
    parts::table(1, &columns, rows.collect(), inner, buffer);
    parts::select(selected - scroll.top + 1, inner, buffer);

    let span = spans[selected];
    let latencies = statistics.latencies(span).unwrap_or(&none);
    let streams = statistics
        .groups_of(span)
        .map(|it| &*statistics.groups[it].name);
    let streams = format!("  in {}", streams.collect::<Vec<_>>().join(", "));
    let title = Line::from_iter([statistics.name(span).bold(), streams.dim()]);
    let inner = panel(
        title,
        "both scales are logarithmic".dim().into(),
        chart,
        buffer,
    );
    let lines = details(statistics, span, latencies);
    let [text, chart] = Layout::vertical([Length(lines.len() as u16), Fill(1)]).areas(inner);
    for (line, row) in lines.into_iter().zip(text.rows()) {
        parts::clipped(line, row, buffer);
    }
    if chart.height > 1 {
        histogram(latencies, chart, buffer);
    }
}

/// The ends whose begin is not known, the begins whose end is not, and what the chip could not measure.
fn unknown(latencies: &Latencies) -> u64 {
    latencies.unmatched() - latencies.open + latencies.unmeasured()
}

fn table_row(statistics: &Statistics, span: SubjectId) -> Row<'static> {
    let none = Latencies::default();
    let latencies = statistics.latencies(span).unwrap_or(&none);
    let [_, _, p50, _, p99, _, max] = latencies.figures();
    let (style, mark) = match statistics.overdue(span) {
        Some(_) => (Style::new().red().bold(), " !"),
        None => (Style::new(), ""),
    };
    let age = latencies.longest_open.as_ref().map(|it| it.duration_ns);
    let cells = [
        Span::styled(statistics.name(span) + mark, style),
        count(latencies.count()).into(),
        Span::styled(count(latencies.open), style),
        Span::styled(or_dash(age, duration), style),
        match unknown(latencies) {
            0 => "0".into(),
            unknown => count(unknown).yellow(),
        },
    ];
    let times = [p50, p99, max].map(|(_, time)| or_dash(time, duration).into());
    parts::row(1, cells.into_iter().chain(times))
}

/// The spans that a key goes to, the other figures, and why some have no duration.
fn details(statistics: &Statistics, span: SubjectId, latencies: &Latencies) -> Vec<Line<'static>> {
    let example = |key: &'static str, name: &str, example: Option<&Example>| {
        let example = example?;
        let fields = statistics.fields(span, example);
        Some(Line::from_iter([
            key.cyan().bold(),
            format!(" {name} {}", duration(example.duration_ns)).into(),
            format!(" from cycle {} ", count(example.cycle)).dim(),
            fields.into(),
        ]))
    };
    let open = example("o", "open for", statistics.oldest_open(span));
    let open = open.map(|line| match statistics.overdue(span) {
        Some(_) => line.red().bold(),
        None => line,
    });
    let [min, mean, _, p90, _, (_, p999), _] = latencies.figures();
    let figures = [min, mean, p90, ("p99.9", p999)].into_iter();
    let figures = figures.filter_map(|(name, time)| Some(format!("{name} {}", duration(time?))));
    let coarse =
        (latencies.histogram.has_ranges().then_some(0.25)).or(latencies.histogram.coarse_error());
    let coarse = coarse.map(|it| format!("up to {}% too high", significant(100.0 * it, 2)));
    let (least, most) = latencies.error_ns;
    let error = (least != most).then(|| format!("off by {least} to {most:+} ns"));
    let figures: Vec<_> = figures.chain(coarse).chain(error).collect();
    let counts = [
        (latencies.unknown, "with no known begin"),
        (latencies.cut_short, "with no known end"),
        (latencies.stray_ends, "ended while none was open"),
        (latencies.forgotten, "given up for want of memory"),
        (latencies.cancelled, "cancelled"),
        (latencies.unmeasured(), "not measured"),
    ];
    let counts = counts.into_iter().filter(|(number, _)| *number > 0);
    let counts: Vec<_> = counts
        .map(|(it, what)| format!("{} {what}", count(it)))
        .collect();
    vec![
        example("m", "slowest ", statistics.slowest(span)).unwrap_or_default(),
        // It keeps its line, so that the histogram stays still as spans come and go.
        open.unwrap_or_else(|| "  none is open".dim().into()),
        format!("  {}", figures.join(", ")).into(),
        format!("  {}", counts.join(", ")).yellow().into(),
    ]
}

/// On these scales one slow span among a million still shows.
fn histogram(latencies: &Latencies, area: Rect, buffer: &mut Buffer) {
    let [(_, least), _, p50, _, p99, (_, p999), max] = latencies.figures();
    let Some((least, most)) = least.zip(max.1) else {
        return parts::nothing("None has a known duration.", area, buffer);
    };
    let [chart, marks] = Layout::vertical([Fill(1), Length(1)]).areas(area);
    let [(gutter, chart), (_, marks)] = [chart, marks].map(|area| plot::split(area, 8));
    let last = usize::from(chart.width) - 1;
    let logarithm = |value: u64| (value as f64).ln_1p();
    let (low, range) = (logarithm(least), logarithm(most) - logarithm(least));
    let column = |latency| match range {
        0.0 => last / 2,
        _ => ((logarithm(latency) - low) / range * last as f64).round() as usize,
    };
    let mut counts = vec![0; last + 1];
    for bucket in latencies.histogram.buckets() {
        counts[column(bucket.greatest as u64).min(last)] += bucket.count;
    }
    let highest = counts.iter().copied().max().unwrap_or(0);
    let shares = counts
        .iter()
        .map(|&count| logarithm(count) / logarithm(highest));
    plot::bars(shares, Color::Cyan, chart, buffer);
    plot::scale([parts::figure(highest as f64), "0".into()], gutter, buffer);

    let mut free = 0;
    for (name, latency) in [p50, p99, ("p99.9", p999), max] {
        let at = latency.map_or(0, column);
        let (label, start) = match at + name.len() <= last {
            true => (format!("▲{name}"), at),
            false => (format!("{name}▲"), at - name.len()),
        };
        if start >= free {
            free = start + name.len() + 2;
            label
                .yellow()
                .render(plot::split(marks, start as u16).1, buffer);
        }
    }
    let frame = Rect {
        y: marks.bottom(),
        ..marks
    };
    let label = |latency| parts::spaced(duration(latency).dim().into());
    if range > 0.0 {
        parts::ends(label(least), label(most), frame, buffer);
    }
    label((low + range / 2.0).exp_m1().round() as u64)
        .centered()
        .render(frame, buffer);
}
