//! The buses: the load of each direction, its regions, what is stuck now, and its course over time.

use hwtrace_analysis::figures::{bytes, count, duration, percent, printable, significant};
use hwtrace_analysis::{Latencies, Tally};
use hwtrace_query::SubjectId;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Row, Widget};

use super::parts::{self, or_dash, panel};
use super::plot;
use crate::model::{Account, Lens, Model};
use crate::plots::course::{Course, PLOTTED};
use crate::plots::series::{self, Bin, Series};
use crate::scroll::Scroll;
use crate::statistics::{Statistics, violations_of};

const COLUMNS: [(&str, u16); 8] = [
    ("bus", 12),
    ("per second", 10),
    ("bytes/s", 8),
    ("stalled", 7),
    ("open", 5),
    ("p50", 8),
    ("p99", 8),
    ("max", 8),
];
const GUTTER: u16 = 10;
/// Those of [`PLOTTED`].
const COLOURS: [Color; 3] = [Color::Green, Color::Yellow, Color::Magenta];

pub fn draw(
    model: &dyn Model,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (statistics, spans) = (model.statistics(), model.statistics().buses());
    let selected = scroll.index(spans.len());
    let Some(&span) = spans.get(selected) else {
        return;
    };
    let room = spans.len().min((area.height / 4).into());
    let (first, seen) = {
        let seen = scroll.show(selected, spans.len(), room);
        (seen.start, &spans[seen])
    };
    let mut rows = Vec::from_iter(seen.iter().map(|&span| whole_row(statistics, span)));
    let regions = region_rows(statistics, span)
        .into_iter()
        .take((area.height / 4).into());
    rows.splice(selected - first + 1..selected - first + 1, regions);

    let stuck = spans.iter().filter_map(|&span| stuck_line(model, span));
    let lines = Vec::from_iter(stuck.chain(violations_line(statistics, span)).take(3));
    let [list, chart] =
        Layout::vertical([Length((rows.len() + lines.len()) as u16 + 3), Fill(1)]).areas(area);
    let inner = panel(
        parts::title("Buses", selected, spans.len()),
        parts::caveat(account),
        list,
        buffer,
    );
    let [table, text] = Layout::vertical([Fill(1), Length(lines.len() as u16)]).areas(inner);
    parts::table(1, &COLUMNS, rows, table, buffer);
    parts::select(selected - first + 1, table, buffer);
    for (line, row) in lines.into_iter().zip(text.rows()) {
        parts::clipped(line, row, buffer);
    }
    if chart.height > 5 {
        over_time(model, span, chart, buffer);
    }
}

/// `load` has the cells that only a whole direction has.
fn row(
    statistics: &Statistics,
    span: SubjectId,
    (name, tally): (Span<'static>, &Tally),
    load: [String; 3],
) -> Row<'static> {
    let none = Latencies::default();
    let [_, _, p50, _, p99, _, max] = tally.latencies.as_deref().unwrap_or(&none).figures();
    let rate = statistics
        .stats
        .per_second((span, &statistics.subjects[span]), tally);
    let times = [p50, p99, max].map(|(_, time)| or_dash(time, duration));
    let figures = [or_dash(rate, parts::figure)]
        .into_iter()
        .chain(load)
        .chain(times);
    parts::row(1, [name].into_iter().chain(figures.map(Span::from)))
}

fn whole_row(statistics: &Statistics, span: SubjectId) -> Row<'static> {
    let traffic = statistics
        .latencies(span)
        .and_then(|it| it.periods?.traffic);
    let load = [
        or_dash(traffic.and_then(|it| it.bytes_per_second()), |it| {
            bytes(it as u64)
        }),
        or_dash(traffic, |it| {
            percent((1000.0 * it.stalled()).round() / 1000.0)
        }),
        or_dash(traffic.and_then(|it| it.mean_open()), |it| {
            significant((100.0 * it).round() / 100.0, 2)
        }),
    ];
    row(
        statistics,
        span,
        (statistics.name(span).into(), statistics.stats.tally(span)),
        load,
    )
}

/// The busiest first, if there are several.
fn region_rows(statistics: &Statistics, span: SubjectId) -> Vec<Row<'static>> {
    let mut groups = statistics
        .stats
        .groups(span)
        .map(|it| it.sorted())
        .unwrap_or_default();
    groups.sort_by_key(|(.., tally)| std::cmp::Reverse(tally.count));
    let is_named = |name: &str| groups.len() > 1 || name != "other";
    let rows = groups.iter().filter_map(|&(field, key, tally)| {
        let name = printable(&key.show(&statistics.subjects[span].fields[field].ty));
        is_named(&name).then(|| {
            row(
                statistics,
                span,
                (format!("  {name}").dim(), tally),
                Default::default(),
            )
        })
    });
    rows.collect()
}

fn stuck_line(model: &dyn Model, span: SubjectId) -> Option<Line<'static>> {
    let (statistics, name) = (model.statistics(), model.statistics().name(span));
    let Some(example) = statistics.oldest_open(span) else {
        let is_stuck = statistics.latencies(span)?.periods?.is_stuck_unseen;
        return is_stuck.then(|| {
            format!("{name} is stuck, in no transaction that is known")
                .red()
                .bold()
                .into()
        });
    };
    let channel = model
        .plots()
        .courses
        .get(&span)
        .and_then(|it| it.channel.as_ref());
    let channel = channel.map_or(String::new(), |channel| format!(" on {channel}"));
    Some(Line::from_iter([
        format!(
            "{name} is stuck{channel} for {} ",
            duration(example.duration_ns)
        )
        .red()
        .bold(),
        statistics.fields(span, example).into(),
    ]))
}

fn violations_line(statistics: &Statistics, span: SubjectId) -> Option<Line<'static>> {
    let event = violations_of(&statistics.subjects[span], &statistics.subjects)?;
    let rules = statistics
        .stats
        .groups(event)?
        .sorted()
        .into_iter()
        .map(|(field, key, tally)| {
            format!(
                "{} {}",
                count(tally.count),
                key.show(&statistics.subjects[event].fields[field].ty)
            )
        });
    let rules = printable(&Vec::from_iter(rules).join(", "));
    (!rules.is_empty()).then(|| {
        format!("{}: {rules}", statistics.name(event))
            .yellow()
            .into()
    })
}

/// The throughput above the latencies, whose scale is logarithmic.
fn over_time(model: &dyn Model, span: SubjectId, area: Rect, buffer: &mut Buffer) {
    let names = PLOTTED
        .iter()
        .zip(COLOURS)
        .map(|((name, _), colour)| format!(" {name}").fg(colour));
    let legend = Line::from_iter(["bytes/s".cyan(), " above".dim()].into_iter().chain(names));
    let inner = panel(model.statistics().name(span).bold(), legend, area, buffer);
    let (lens, plots) = (model.lens(), model.closeup().unwrap_or(model.plots()));
    let Some(Course {
        throughput,
        latencies,
        ..
    }) = plots
        .courses
        .get(&span)
        .or(model.plots().courses.get(&span))
    else {
        return parts::nothing("No whole histogram has come yet.", inner, buffer);
    };
    let [upper, lower, marks] = Layout::vertical([Fill(2), Fill(3), Length(1)]).areas(inner);

    let (gutter, chart) = plot::split(upper, GUTTER);
    let rates = columns(throughput, &lens, chart.width.into(), Bin::mean);
    let most = rates.iter().flatten().copied().fold(1.0, f64::max);
    plot::bars(
        rates.iter().map(|rate| rate.unwrap_or(0.0) / most),
        Color::Cyan,
        chart,
        buffer,
    );
    plot::scale([bytes(most as u64), "0".into()], gutter, buffer);

    let (gutter, chart) = plot::split(lower, GUTTER);
    let lines = latencies
        .each_ref()
        .map(|it| columns(it, &lens, 2 * usize::from(chart.width), |bin| bin.most));
    let all = lines.iter().flatten().flatten().map(|&it| (it, it));
    if let Some((least, most)) = all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
        let share = |time: f64| {
            (time.ln_1p() - least.ln_1p()) / (most.ln_1p() - least.ln_1p()).max(f64::EPSILON)
        };
        for (line, colour) in lines.iter().zip(COLOURS) {
            let ranges = Vec::from_iter(
                line.iter()
                    .map(|time| time.map(|it| (share(it), share(it)))),
            );
            plot::line(&ranges, colour, chart, buffer);
        }
        plot::scale([most, least].map(|it| duration(it as u64)), gutter, buffer);
    } else {
        "no transaction in this time".dim().render(chart, buffer);
    }
    plot::cursor(&lens, chart, buffer);
    let (legend, marks) = plot::split(marks, GUTTER);
    plot::axis(&lens, &plots.marks, legend, marks, buffer);
}

/// A figure for each of so many parts of the lens's window.
fn columns(
    series: &Series,
    lens: &Lens,
    count: usize,
    figure: impl Fn(&Bin) -> f64,
) -> Vec<Option<f64>> {
    let bins = series::columns(series.within(&lens.window), &lens.window, count);
    bins.iter().map(|bin| bin.as_ref().map(&figure)).collect()
}
