//! Counters, gauges, states and numeric fields, one above another over the same time.

use hwtrace_analysis::figures::percent;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::parts::{self, panel};
use super::{plot, readings};
use crate::model::{Account, Lens, Model};
use crate::plots::series::{self, Bin};
use crate::plots::{Shape, Signal};
use crate::state::State;
use crate::statistics::Statistics;

/// It has room for a label, and for a state's share of time.
const GUTTER: u16 = 19;

/// The least height of a line's plot.
const ROWS: usize = 3;

const COLOURS: [Color; 4] = [Color::Cyan, Color::Green, Color::Magenta, Color::LightBlue];

/// A signal, with its bins in the window.
struct Strip<'a> {
    signal: &'a Signal,
    statistics: &'a Statistics,
    bins: Vec<Bin>,
    colour: Color,
}

pub fn draw(
    model: &dyn Model,
    account: &Account,
    state: &mut State,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (lens, is_solo) = (model.lens(), state.is_solo);
    let (signals, scroll) = (model.signals(), state.scroll());
    let selected = scroll.index(signals.len());

    let title = parts::title("Signals", selected, signals.len());
    let inner = panel(title, parts::caveat(account), area, buffer);
    if signals.is_empty() {
        let words = "Counters, gauges, states and the numbers in events are plotted here. None has come yet.";
        return parts::nothing(words, inner, buffer);
    }
    let [body, marks] = Layout::vertical([Fill(1), Length(1)]).areas(inner);
    let strips: Vec<_> = (signals.iter().zip(COLOURS.iter().cycle()))
        .map(|(signal, &colour)| Strip {
            signal,
            statistics: model.statistics(),
            bins: model.bins(signal, &lens.window),
            colour,
        })
        .collect();
    let fitting = |heights: &mut dyn Iterator<Item = &Strip>| {
        let mut taken = 0;
        let fits = |strip: &&Strip| {
            taken += strip.height();
            taken <= body.height.into() && !is_solo
        };
        heights.take_while(fits).count().max(1)
    };
    let earliest = selected + 1 - fitting(&mut strips[..=selected].iter().rev());
    let top = scroll.top.clamp(earliest, selected);
    scroll.top = top;
    let seen = scroll.show(selected, strips.len(), fitting(&mut strips[top..].iter()));

    let heights = strips[seen.clone()]
        .iter()
        .map(|strip| match strip.lanes() {
            0 => Fill(1),
            _ => Length(strip.height() as u16),
        });
    for (at, &area) in seen.zip(Layout::vertical(heights).split(body).iter()) {
        strips[at].draw(&lens, at == selected, area, buffer);
    }
    let (legend, marks) = plot::split(marks, GUTTER);
    let plots = model.closeup().unwrap_or(model.plots());
    plot::axis(&lens, &plots.marks, legend, marks, buffer);
}

impl Strip<'_> {
    /// One for each label, and one more if a value had none.
    fn lanes(&self) -> usize {
        let labels = self.signal.lanes.len();
        labels + usize::from(self.bins.iter().any(|bin| bin.lanes >> labels != 0))
    }

    fn height(&self) -> usize {
        1 + Some(self.lanes())
            .filter(|&lanes| lanes > 0)
            .unwrap_or(ROWS)
    }

    fn draw(&self, lens: &Lens, is_selected: bool, area: Rect, buffer: &mut Buffer) {
        let [title, rest] = Layout::vertical([Length(1), Fill(1)]).areas(area);
        let name = self.signal.name.as_str().fg(self.colour).bold();
        let kind = match self.signal.shape {
            Shape::Counter => "counter",
            Shape::Beats | Shape::Stalls => "handshake",
            Shape::Gauge(_) => "gauge",
            Shape::State => "state",
            Shape::Field => "field",
        };
        let stream = &self.statistics.groups[self.signal.group].name;
        let name = Line::from_iter([
            if is_selected { name.reversed() } else { name },
            format!("  {kind} in {stream}  ").dim(),
            readings::summary(self.signal, self.statistics).into(),
        ]);
        let reading = Line::from(format!("  {}", self.reading(lens)).bold());
        let taken = Length(reading.width().min(usize::from(title.width) / 2) as u16);
        let [left, right] = Layout::horizontal([Fill(1), taken]).areas(title);
        parts::clipped(name, left, buffer);
        parts::clipped(reading, right, buffer);

        let (gutter, chart) = plot::split(rest, GUTTER);
        if self.lanes() == 0 {
            self.line(lens, gutter, chart, buffer);
        } else {
            self.draw_lanes(lens, gutter, chart, buffer);
        }
        plot::cursor(lens, chart, buffer);
    }

    /// A state's lanes each show their share of all its observed time.
    fn draw_lanes(&self, lens: &Lens, gutter: Rect, chart: Rect, buffer: &mut Buffer) {
        let columns = series::columns(&self.bins, &lens.window, chart.width.into());
        let (lanes, shares) = (
            &self.signal.lanes,
            readings::shares(self.signal, self.statistics),
        );
        for (lane, (label, row)) in (0..self.lanes()).zip(gutter.rows().zip(chart.rows())) {
            let share = shares.as_ref().map(|shares| {
                let is_here = |name| {
                    lanes
                        .iter()
                        .position(|it| it == name)
                        .unwrap_or(lanes.len())
                        == lane
                };
                let here = shares.listed.iter().filter(|(name, _)| is_here(name));
                let unlisted = if lane == lanes.len() {
                    shares.unlisted
                } else {
                    0.0
                };
                format!(
                    " {:>5}",
                    percent(here.fold(unlisted, |sum, (_, share)| sum + share))
                )
            });
            let share = Line::from(share.unwrap_or_default());
            let [left, right] =
                Layout::horizontal([Fill(1), Length(share.width() as u16)]).areas(label);
            let name = lanes.get(lane).map_or("other", String::as_str);
            parts::clipped(
                format!("{name:>0$}", left.width.into()).dim().into(),
                left,
                buffer,
            );
            share.render(right, buffer);
            plot::lane(&columns, lane, self.colour, row, buffer);
        }
    }

    fn line(&self, lens: &Lens, gutter: Rect, chart: Rect, buffer: &mut Buffer) {
        let is_rate = self.signal.is_rate();
        let columns = series::columns(&self.bins, &lens.window, 2 * usize::from(chart.width));
        let range = |bin: Bin| {
            if is_rate {
                (bin.mean(), bin.mean())
            } else {
                (bin.least, bin.most)
            }
        };
        let ranges: Vec<_> = columns.into_iter().map(|bin| bin.map(range)).collect();
        let whole = ranges
            .iter()
            .flatten()
            .copied()
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let Some((least, most)) = whole else {
            return "no sample in this time".dim().render(chart, buffer);
        };
        let least = if is_rate { 0.0 } else { least };
        let share = |value: f64| match most > least {
            true => (value - least) / (most - least),
            false => 0.0,
        };
        let shares = ranges
            .iter()
            .map(|range| range.map(|(a, b)| (share(a), share(b))));
        plot::line(&shares.collect::<Vec<_>>(), self.colour, chart, buffer);
        let top = if most > least {
            readings::value(self.signal, most)
        } else {
            String::new()
        };
        plot::scale([top, readings::value(self.signal, least)], gutter, buffer);
    }

    /// The value at the cursor, or else the latest.
    fn reading(&self, lens: &Lens) -> String {
        let bin = match lens.cursor {
            Some(time) => self
                .bins
                .iter()
                .rfind(|bin| (bin.begin..=bin.end).contains(&time)),
            None => self.bins.last().filter(|_| self.signal.is_current()),
        };
        bin.map_or_else(|| "unknown".into(), |bin| readings::last(self.signal, bin))
    }
}
