//! The signals of waves, one in each row, as a logic analyser draws them.

use hwtrace_query::Type;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::parts::{self, panel};
use super::{plot, readings};
use crate::model::{Account, Lens, Model};
use crate::plots::Signal;
use crate::plots::series::{self, Bin, Window};
use crate::scroll::Scroll;

/// The room for a value beside its signal's name.
const READING: u16 = 11;

/// What a signal did during one column.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cell<'a> {
    Unknown,
    Steady(&'a Bin),
    /// One change, to this.
    Edge(&'a Bin),
    /// More than a column can show.
    Busy,
}

pub fn draw(
    model: &dyn Model,
    account: &Account,
    scroll: &mut Scroll,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (lens, waves) = (model.lens(), model.waves());
    let selected = scroll.index(waves.len());
    let title = parts::title("Waves", selected, waves.len());
    let inner = panel(title, parts::caveat(account), area, buffer);
    if waves.is_empty() {
        return parts::nothing("No signal of a wave has come yet.", inner, buffer);
    }
    let longest = waves.iter().map(|it| it.name.len()).max().unwrap_or(0);
    let gutter = longest.min(usize::from(inner.width) / 3) as u16 + READING + 2;
    let [body, marks] = Layout::vertical([Fill(1), Length(1)]).areas(inner);
    // While there is room, a blank row keeps one signal's low from the next one's high.
    let pitch = 1 + usize::from(2 * waves.len() <= body.height.into());
    let seen = scroll.show(selected, waves.len(), usize::from(body.height) / pitch);
    for (at, row) in seen.zip(body.rows().step_by(pitch)) {
        let (signal, (label, chart)) = (waves[at], plot::split(row, gutter));
        let bins = model.bins(signal, &lens.window);
        let [left, right] = Layout::horizontal([Fill(1), Length(READING + 1)]).areas(label);
        let name = Line::from(tail(&signal.name, left.width.into()));
        let name = if at == selected {
            name.reversed()
        } else {
            name
        };
        name.render(left, buffer);
        let reading = format!(" {:>1$}", reading(signal, &bins, &lens), READING.into());
        parts::clipped(reading.bold().into(), right, buffer);
        let cells = cells(&bins, &lens.window, chart.width.into());
        let runs = cells.chunk_by(|a, b| matches!((a, b), (Cell::Steady(_), Cell::Steady(_))));
        Line::from_iter(runs.map(|run| trace(signal, run))).render(chart, buffer);
    }
    plot::cursor(&lens, plot::split(body, gutter).1, buffer);
    let (legend, marks) = plot::split(marks, gutter);
    let plots = model.closeup().unwrap_or(model.plots());
    plot::axis(&lens, &plots.marks, legend, marks, buffer);
}

/// A path's end says the most.
fn tail(path: &str, width: usize) -> String {
    match path.chars().count().saturating_sub(width) {
        0 => path.into(),
        over => "…".chars().chain(path.chars().skip(over + 1)).collect(),
    }
}

/// The value at the cursor, or else the latest.
fn reading(signal: &Signal, bins: &[Bin], lens: &Lens) -> String {
    let bin = match lens.cursor {
        Some(time) => bins.iter().rfind(|it| (it.begin..=it.end).contains(&time)),
        None => bins.last().filter(|_| signal.is_current()),
    };
    match bin {
        None => "unknown".into(),
        Some(bin) if bin.is_mixed => "zoom in".into(),
        Some(bin) => readings::last(signal, bin),
    }
}

fn cells<'a>(bins: &'a [Bin], window: &Window, count: usize) -> Vec<Cell<'a>> {
    let mut cells = vec![Cell::Unknown; count];
    let mut before: Option<&Bin> = None;
    for bin in bins.iter().filter(|_| count > 0) {
        let [first, last] = [bin.begin, bin.end].map(|it| series::column(window, count, it));
        let (head, rest) = (cells[first..=last].split_first_mut()).expect("it has a column");
        let is_new = before.is_none_or(|it| !it.runs_into(bin)) && bin.begin > *window.start();
        *head = match *head {
            _ if bin.is_mixed => Cell::Busy,
            Cell::Edge(_) if is_new => Cell::Busy,
            Cell::Steady(_) if is_new && before.is_some_and(|it| it.end < bin.begin) => Cell::Busy,
            Cell::Steady(_) if is_new => Cell::Edge(bin),
            Cell::Unknown | Cell::Steady(_) => Cell::Steady(bin),
            kept @ (Cell::Edge(_) | Cell::Busy) => kept,
        };
        rest.fill(if bin.is_mixed {
            Cell::Busy
        } else {
            Cell::Steady(bin)
        });
        before = Some(bin);
    }
    cells
}

/// One cell, or a run of steady ones. A value is written only where all of it fits.
fn trace(signal: &Signal, run: &[Cell]) -> Span<'static> {
    let is_bit = matches!(signal.ty, Type::Integer { bits: 1, .. });
    let text = match (run[0], is_bit) {
        (Cell::Unknown, _) => return "x".fg(Color::Red).dim(),
        (Cell::Busy, _) => "▒".into(),
        (Cell::Edge(bin), true) => if bin.exact == 0 { "╲" } else { "╱" }.into(),
        (Cell::Steady(bin), true) => if bin.exact == 0 { "▁" } else { "▔" }.repeat(run.len()),
        (Cell::Edge(_), false) => "╳".into(),
        (Cell::Steady(bin), false) => {
            let value = Some(readings::last(signal, bin)).filter(|it| it.len() <= run.len());
            format!("{:═<1$}", value.unwrap_or_default(), run.len())
        }
    };
    text.fg(Color::Green)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plots::series::{Level, Series};

    /// In ten columns of 10 ns.
    fn drawn(grain_ns: u64, levels: &[(Window, u64)]) -> String {
        let mut series = Series::new(grain_ns);
        for (time, exact) in levels.iter().cloned() {
            let level = Level {
                time: *time.start(),
                value: exact as f64,
                exact,
                lane: None,
            };
            series.push(level.over(time));
        }
        let letter = |cell| match cell {
            Cell::Unknown => 'x',
            Cell::Steady(bin) => char::from(b'0' + bin.exact as u8),
            Cell::Edge(_) => '/',
            Cell::Busy => '#',
        };
        let cells = cells(series.bins(), &(0..=100), 10);
        cells.into_iter().map(letter).collect()
    }

    #[test]
    fn a_column_shows_one_change_and_never_hides_a_second_or_a_gap() {
        assert_eq!(drawn(0, &[(0..=35, 1), (35..=100, 2)]), "111/222222");
        assert_eq!(drawn(0, &[(0..=35, 1), (35..=100, 1)]), "1111111111");
        let glitch = [(0..=35, 1), (35..=36, 2), (36..=100, 1)];
        assert_eq!(drawn(0, &glitch), "111#111111");
        assert_eq!(drawn(0, &[(0..=15, 1), (55..=100, 2)]), "11xxx22222");
        assert_eq!(drawn(0, &[(0..=52, 1), (55..=100, 1)]), "11111#1111");
    }

    #[test]
    fn values_that_no_float_tells_apart_are_still_a_change() {
        let (a, b) = (1 << 60, (1 << 60) + 1);
        let levels = [(0..=12, a), (12..=18, b), (18..=100, b)];
        assert_eq!(drawn(20, &levels), "##11111111");
    }
}
