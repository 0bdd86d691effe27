//! The first screen: is data coming, how full is the link, what is lost where, and what to do.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::parts::{self, FAINT, figure, loss, or_dash, panel};
use super::{log, plot};
use crate::model::{Account, Model, SKIPPED, Tile, Traffic, Verdict};
use crate::plots::series;
use hwtrace_analysis::figures::{bytes, count, duration, known};

const METER_CELLS: usize = 10;

pub fn draw(model: &dyn Model, account: &Account, area: Rect, buffer: &mut Buffer) {
    let Verdict {
        headline, advice, ..
    } = &account.verdict;
    // Words that do not fit a line's end take up to a sixth more.
    let letters = (headline.len() + advice.len() + 3) * 7 / 6;
    let verdict_rows = letters.div_ceil(usize::from(area.width) - 2).clamp(2, 6) as u16;
    let stream_rows = (account.streams.len()).clamp(1, (area.height / 5).into()) as u16;
    let if_taller = |least, rows| Length(if area.height >= least { rows } else { 0 });
    let hang = hang(model);
    let [verdict, warning, traffic, places, streams, log] = Layout::vertical([
        Length(verdict_rows - u16::from(hang.is_some() && letters < area.width.into())),
        Length(hang.is_some().into()),
        Fill(1),
        Length(4),
        if_taller(17, stream_rows + 3),
        if_taller(27, area.height / 5),
    ])
    .areas(area);

    self::verdict(&account.verdict).render(verdict.inner(Margin::new(1, 0)), buffer);
    parts::clipped(
        hang.unwrap_or_default(),
        warning.inner(Margin::new(1, 0)),
        buffer,
    );
    self::traffic(&model.traffic(), traffic, buffer);
    let tiles: [Rect; 3] = Layout::horizontal([Fill(1); 3]).areas(places);
    for (tile, area) in account.places.iter().zip(tiles) {
        self::tile(tile, area, buffer);
    }
    self::streams(account, streams, buffer);
    log::latest(model, log, buffer);
}

/// A span that never ends is the usual sign of a hang.
fn hang(model: &dyn Model) -> Option<Line<'static>> {
    let statistics = model.statistics();
    let (span, oldest) = statistics.most_overdue()?;
    let (name, age) = (statistics.name(span), duration(oldest.duration_ns));
    let others = match statistics.slowest(span) {
        Some(slowest) => format!("the slowest took {}", duration(slowest.duration_ns)),
        None => "none has ended".into(),
    };
    let headline = format!("{name} is still open after {age}").red().bold();
    Some(Line::from_iter([
        headline,
        format!("; {others}. See view 4.").into(),
    ]))
}

pub fn verdict(verdict: &Verdict) -> Paragraph<'_> {
    let headline = format!("{} ", verdict.headline).fg(parts::colour(verdict.health));
    let line = Line::from_iter([headline.bold(), verdict.advice.replace('\n', " ").into()]);
    Paragraph::new(line).wrap(Wrap { trim: true })
}

fn traffic(traffic: &Traffic, area: Rect, buffer: &mut Buffer) {
    let mut title = Line::from_iter([traffic.title.bold(), format!("  {}", traffic.rate).into()]);
    if let Some((share, capacity)) = traffic.load {
        let colour = match share {
            ..0.7 => Color::Green,
            0.7..0.85 => Color::Yellow,
            _ => Color::Red,
        };
        let full = (share * METER_CELLS as f64).round() as usize;
        title.extend([
            format!("  {}", "■".repeat(full)).fg(colour),
            "·".repeat(METER_CELLS - full).fg(FAINT),
            format!(" {:.0}% of {}/s", 100.0 * share, bytes(capacity)).into(),
        ]);
    }
    let inner = panel(title, traffic.total.as_str().dim().into(), area, buffer);
    let [chart, marks] = Layout::vertical([Fill(1), Length(1)]).areas(inner);
    let [(scale, chart), (legend, marks)] = [chart, marks].map(|area| plot::split(area, 10));

    let window = &traffic.lens.window;
    let columns = series::columns(traffic.series.within(window), window, chart.width.into());
    let rates = || columns.iter().map(|bin| bin.map_or(0.0, |bin| bin.mean()));
    let top = round_up(rates().fold(1.0, f64::max));
    plot::bars(rates().map(|rate| rate / top), Color::Cyan, chart, buffer);
    // A rate that is not known stays blank.
    let floor = chart.rows().next_back().unwrap_or_default();
    for (bin, position) in columns.iter().zip(floor.positions()) {
        if bin.is_some_and(|bin| bin.mean() == 0.0) {
            buffer[position].set_char('_').set_fg(FAINT);
        }
    }
    plot::cursor(&traffic.lens, chart, buffer);
    plot::scale([(traffic.label)(top), "0".into()], scale, buffer);
    plot::axis(&traffic.lens, traffic.marks, legend, marks, buffer);
}

/// A round number, so that the scale does not change with each sample.
fn round_up(value: f64) -> f64 {
    let decade = 10_f64.powf(value.log10().floor());
    let mut steps = [1.2, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0].into_iter();
    decade * steps.find(|step| step * decade >= value).unwrap_or(10.0)
}

fn tile((title, counts): &Tile, area: Rect, buffer: &mut Buffer) {
    let inner = panel(title.bold(), Line::default(), area, buffer);
    for (&(value, name), row) in counts.iter().zip(inner.rows()) {
        let value = match name {
            SKIPPED => known(value).into(),
            _ => loss(value),
        };
        let value = Line::from_iter([" ".into(), value]);
        let is_tight = name.len() + value.width() > row.width.into();
        let name = name
            .split_once(' ')
            .filter(|_| is_tight)
            .map_or(name, |(_, verb)| verb);
        parts::ends(name.into(), value, row, buffer);
    }
}

fn streams(account: &Account, area: Rect, buffer: &mut Buffer) {
    let note = match usize::from(area.height.saturating_sub(3)) {
        room if room < account.streams.len() => format!("{room} of {}", account.streams.len()),
        _ => String::new(),
    };
    let inner = panel("Streams".bold(), note.dim().into(), area, buffer);
    let rows = account
        .streams
        .iter()
        .take(inner.height.into())
        .map(|stream| {
            let cells = [
                stream.name.as_str().into(),
                count(stream.events).into(),
                or_dash(stream.per_second, figure).into(),
                loss(stream.events_discarded),
                loss(stream.packets_lost),
            ];
            parts::row(1, cells)
        });
    let columns = [
        ("stream", 10),
        ("events", 17),
        ("events/s", 9),
        ("events discarded", 17),
        ("packets lost", 13),
    ];
    parts::table(1, &columns, rows.collect(), inner, buffer);
}
