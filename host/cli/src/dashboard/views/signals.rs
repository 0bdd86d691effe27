//! Counters, gauges, states and numeric fields, one above another over the same time.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::parts::{self, figure, panel};
use super::plot;
use crate::dashboard::digest::series::{self, Bin};
use crate::dashboard::digest::{Digest, Shape, Signal};
use crate::dashboard::state::State;
use crate::dashboard::subject::{Account, Lens, Subject};

const GUTTER: u16 = 13;

/// The least height of a line's plot.
const ROWS: usize = 3;

const COLOURS: [Color; 4] = [Color::Cyan, Color::Green, Color::Magenta, Color::LightBlue];

/// A signal, with its bins in the window.
struct Strip<'a> {
    signal: &'a Signal,
    stream: &'a str,
    bins: Vec<Bin>,
    colour: Color,
}

pub fn draw(
    subject: &dyn Subject,
    account: &Account,
    state: &mut State,
    area: Rect,
    buffer: &mut Buffer,
) {
    let (digest, lens, is_solo) = (subject.digest(), subject.lens(), state.is_solo);
    let (signals, scroll) = (digest.plotted(), state.scroll());
    let selected = scroll.index(signals.len());

    let title = parts::title("Signals", selected, signals.len());
    let inner = panel(title, parts::caveat(account), area, buffer);
    if signals.is_empty() {
        let words = "Counters, gauges, states and the numbers in events are plotted here. None has come yet.";
        return parts::nothing(words, inner, buffer);
    }
    let [body, marks] = Layout::vertical([Fill(1), Length(1)]).areas(inner);
    let strips: Vec<_> = (signals.iter().zip(COLOURS.iter().cycle()))
        .map(|(signal, &colour)| Strip::new(subject, signal, &lens, colour))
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
    let losses = &subject.closeup().unwrap_or(digest).losses;
    plot::axis(&lens, losses, legend, marks, buffer);
}

impl<'a> Strip<'a> {
    /// Takes the closeup's bins where it has some, and the digest's before and after.
    fn new(subject: &'a dyn Subject, signal: &'a Signal, lens: &Lens, colour: Color) -> Self {
        let (digest, stream) = (subject.digest(), subject.digest().name_of(signal.stream));
        let bins_of = |digest: &Digest, signal: &Signal| {
            signal.bins(&lens.window, digest.streams[signal.stream].latest)
        };
        let mut bins = bins_of(digest, signal);
        if let Some(closeup) = subject.closeup() {
            let is_twin =
                |s: &&Signal| (closeup.name_of(s.stream), &s.name) == (stream, &signal.name);
            let twin = closeup.signals.iter().find(is_twin);
            if let Some((twin, covered)) = twin.and_then(|twin| Some((twin, twin.extent()?))) {
                bins.retain(|bin| bin.end <= *covered.start() || bin.begin >= *covered.end());
                bins.extend(bins_of(closeup, twin));
                bins.sort_by_key(|bin| bin.begin);
            }
        }
        bins.retain(|bin| bin.end >= *lens.window.start() && bin.begin <= *lens.window.end());
        Self {
            signal,
            stream,
            bins,
            colour,
        }
    }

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
        let name = self.signal.name.as_ref().fg(self.colour).bold();
        let kind = match self.signal.shape {
            Shape::Counter => "counter",
            Shape::Tally => "handshake",
            Shape::Gauge => "gauge",
            Shape::State => "state",
            Shape::Field => "field",
        };
        let name = Line::from_iter([
            if is_selected { name.reversed() } else { name },
            format!("  {kind} in {}", self.stream).dim(),
        ]);
        parts::ends(name, self.reading(lens).bold().into(), title, buffer);

        let (gutter, chart) = plot::split(rest, GUTTER);
        if self.lanes() == 0 {
            self.line(lens, gutter, chart, buffer);
        } else {
            let columns = series::columns(&self.bins, &lens.window, chart.width.into());
            for (lane, (label, row)) in (0..self.lanes()).zip(gutter.rows().zip(chart.rows())) {
                let name = self
                    .signal
                    .lanes
                    .get(lane)
                    .map_or("other", |(name, _)| name);
                format!("{name:>0$}", label.width.into())
                    .dim()
                    .render(label, buffer);
                plot::lane(&columns, lane, self.colour, row, buffer);
            }
        }
        plot::cursor(lens, chart, buffer);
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
            self.value(most)
        } else {
            String::new()
        };
        plot::scale([top, self.value(least)], gutter, buffer);
    }

    /// The value at the cursor, or else the latest.
    fn reading(&self, lens: &Lens) -> String {
        let bin = match lens.cursor {
            Some(time) => self
                .bins
                .iter()
                .rfind(|bin| (bin.begin..=bin.end).contains(&time)),
            None => self.bins.last(),
        };
        bin.map_or_else(
            || " unknown".into(),
            |bin| {
                let label = self.signal.lanes.get(self.signal.lane(bin.last as i128));
                format!(
                    " {}",
                    label.map_or_else(|| self.value(bin.last), |(name, _)| name.clone())
                )
            },
        )
    }

    fn value(&self, value: f64) -> String {
        match value.abs() {
            _ if self.signal.is_rate() => figure(value) + "/s",
            0.001..1e12 if value.fract() != 0.0 => crate::figures::significant(value, 6),
            ..1e12 if value.fract() == 0.0 => format!("{value}"),
            _ => format!("{value:.4e}"),
        }
    }
}
