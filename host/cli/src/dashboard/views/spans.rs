//! The latencies of spans: percentiles of each, and a histogram of the selected one.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::parts::{self, panel};
use super::plot;
use crate::dashboard::digest::Span;
use crate::dashboard::state::Scroll;
use crate::dashboard::subject::{Account, Subject};
use crate::figures::{count, duration};

/// In thousandths.
const QUANTILES: [(&str, u64); 4] = [("p50", 500), ("p99", 990), ("p99.9", 999), ("max", 1000)];

pub fn draw(
    subject: &dyn Subject,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (digest, spans) = (subject.digest(), subject.digest().sorted_spans());
    if spans.is_empty() {
        let inner = panel("Spans".bold(), parts::caveat(account), area, buffer);
        let words = "There is no span. A span is a pair of events, NAME_begin and NAME_end.";
        return parts::nothing(words, inner, buffer);
    }
    let room = spans.len().min((area.height / 4).into());
    let [list, chart] = Layout::vertical([Length(room as u16 + 3), Fill(1)]).areas(area);
    let selected = scroll.index(spans.len());
    let title = parts::title("Spans", selected, spans.len());
    let inner = panel(title, parts::caveat(account), list, buffer);
    let row = |span: &&Span| {
        let latency = |(_, q)| {
            span.latencies
                .quantile(q)
                .map_or("-".into(), duration)
                .into()
        };
        let cells = [
            span.name.to_string().into(),
            count(span.latencies.count).into(),
        ];
        parts::row(1, cells.into_iter().chain(QUANTILES.map(latency)))
    };
    let rows = spans[scroll.show(selected, spans.len(), room)]
        .iter()
        .map(row);
    let columns = [
        &[("span", 12), ("count", 13)],
        &QUANTILES.map(|(name, _)| (name, 9))[..],
    ];
    parts::table(1, &columns.concat(), rows.collect(), inner, buffer);
    parts::select(selected - scroll.top + 1, inner, buffer);

    let span = spans[selected];
    let stream = format!("  in {}", digest.name_of(span.stream));
    let title = Line::from_iter([span.name.as_ref().bold(), stream.dim()]);
    let inner = panel(
        title,
        "both scales are logarithmic".dim().into(),
        chart,
        buffer,
    );
    histogram(span, inner, buffer);
}

/// On these scales one slow span among a million still shows.
fn histogram(span: &Span, area: Rect, buffer: &mut Buffer) {
    let latencies = &span.latencies;
    let Some((least, most)) = latencies.least.zip(latencies.quantile(1000)) else {
        return parts::nothing("None has ended yet.", area, buffer);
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
    for (latency, count) in latencies.buckets() {
        counts[column(latency)] += count;
    }
    let highest = counts.iter().copied().max().unwrap_or(0);
    let shares = counts
        .iter()
        .map(|&count| logarithm(count) / logarithm(highest));
    plot::bars(shares, Color::Cyan, chart, buffer);
    plot::scale([parts::figure(highest as f64), "0".into()], gutter, buffer);

    let mut free = 0;
    for (name, thousandths) in QUANTILES {
        let at = latencies.quantile(thousandths).map_or(0, column);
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
