//! The screen: the verdict, the link, the streams and the latest notices.

use std::path::Path;
use std::time::Duration;

use hwtrace_capture::link::About;
use hwtrace_capture::{Snapshot, Stamped, StreamSummary};
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length, Max};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{
    Block, BorderType, Padding, Paragraph, Row, Sparkline, Table, Widget, Wrap,
};

use super::history::History;
use super::verdict::Verdict;
use crate::figures::{bytes, clock, count, known, rounded};

pub struct Overview<'a> {
    pub about: &'a About,
    pub dir: &'a Path,
    pub elapsed: Duration,
    pub snapshot: &'a Snapshot,
    pub history: &'a History,
}

impl Widget for Overview<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let stream_rows = self
            .snapshot
            .streams
            .len()
            .clamp(1, usize::from(area.height / 3).max(1)) as u16;
        let rows = [
            Length(1),
            Length(3),
            Fill(1),
            Length(stream_rows + 3),
            Max(6),
            Length(1),
        ];
        let [title, verdict, link, streams, log, keys] = Layout::vertical(rows).areas(area);
        self.title(title, buffer);
        self.verdict(verdict, buffer);
        self.link(link, buffer);
        self.streams(streams, buffer);
        self.log(log, buffer);
        Line::from_iter([" q".bold(), " stop and save".into()]).render(keys, buffer);
    }
}

impl Overview<'_> {
    /// How much of the link's capacity is in use, where that is known.
    pub fn link_share(&self) -> Option<f64> {
        let capacity = self.about.bytes_per_second?;
        Some((self.history.bytes_per_second() / capacity as f64).min(1.0))
    }

    fn title(&self, area: Rect, buffer: &mut Buffer) {
        let run = self.snapshot.totals.runs.saturating_sub(1);
        let time = Line::from(format!(" run {run}  {} ", clock(self.elapsed)));
        let [left, right] = Layout::horizontal([Fill(1), Length(time.width() as u16)]).areas(area);
        let route = format!("  {} → {}", self.about.name, self.dir.display());
        Line::from_iter([" hwtrace".bold(), route.into()]).render(left, buffer);
        time.render(right, buffer);
    }

    fn verdict(&self, area: Rect, buffer: &mut Buffer) {
        let Verdict {
            colour,
            headline,
            advice,
        } = Verdict::of(self);
        let line = Line::from_iter([format!("● {headline} ").fg(colour).bold(), advice.into()]);
        let block = Block::new().padding(Padding::horizontal(1));
        Paragraph::new(line)
            .wrap(Wrap { trim: true })
            .block(block)
            .render(area, buffer);
    }

    fn link(&self, area: Rect, buffer: &mut Buffer) {
        let inner = panel("Link", area, buffer);
        let [rate, faults, plot] = Layout::vertical([Length(1), Length(1), Fill(1)]).areas(inner);
        let totals = &self.snapshot.totals;
        let mut line =
            Line::from(format!("{}/s", bytes(self.history.bytes_per_second() as u64)).bold());
        if let Some((share, capacity)) = self.link_share().zip(self.about.bytes_per_second) {
            line.push_span(format!("   {:.0}% of {}/s", 100.0 * share, bytes(capacity)));
        }
        line.push_span(format!("   {} received", bytes(totals.bytes)));
        line.render(rate, buffer);

        let counts = [
            ("corrupt packets ", totals.packets_corrupt),
            ("   repeated ", totals.packets_duplicate),
            ("   bytes skipped ", totals.bytes_skipped),
            ("   overruns ", totals.overruns),
        ];
        let spans = counts.map(|(name, value)| [name.dim(), loss(Some(value))]);
        Line::from_iter(spans.into_iter().flatten()).render(faults, buffer);
        let rates = self.history.link_rates(plot.width.into());
        Sparkline::default().data(rates).cyan().render(plot, buffer);
    }

    fn streams(&self, area: Rect, buffer: &mut Buffer) {
        let shown = usize::from(area.height.saturating_sub(3));
        let title = match self.snapshot.streams.len() {
            all if all > shown => format!("Streams ({shown} of {all})"),
            _ => "Streams".into(),
        };
        let inner = panel(&title, area, buffer);
        let mut streams: Vec<&StreamSummary> = self.snapshot.streams.iter().collect();
        streams.sort_by_key(|stream| stream.id);
        let rows = streams.into_iter().take(shown).map(|stream| {
            row([
                stream.label().into(),
                count(stream.counts.events).into(),
                rounded(self.history.events_per_second(stream)).into(),
                loss(stream.counts.events_discarded),
                loss(stream.counts.packets_lost),
            ])
        });
        let header = row([
            "stream",
            "events",
            "events/s",
            "events discarded",
            "packets lost",
        ]
        .map(Stylize::dim));
        let widths = [Fill(1), Length(17), Length(9), Length(17), Length(13)];
        Widget::render(Table::new(rows, widths).header(header), inner, buffer);
    }

    fn log(&self, area: Rect, buffer: &mut Buffer) {
        let inner = panel("Log", area, buffer);
        let notices = &self.snapshot.notices;
        let latest = &notices[notices.len().saturating_sub(inner.height.into())..];
        match latest {
            [] => "No losses or resets.".dim().render(inner, buffer),
            _ => Paragraph::new(latest.iter().map(log_line).collect::<Vec<_>>())
                .render(inner, buffer),
        }
    }
}

/// Draws a titled frame, and gives the room inside it.
fn panel(title: &str, area: Rect, buffer: &mut Buffer) -> Rect {
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Color::DarkGray)
        .title(format!(" {title} ").fg(Color::Reset).bold())
        .padding(Padding::horizontal(1));
    let inner = block.inner(area);
    block.render(area, buffer);
    inner
}

/// A name, then figures that line up on the right.
fn row<'a>([name, figures @ ..]: [Span<'a>; 5]) -> Row<'a> {
    let figures = figures.map(Span::into_right_aligned_line);
    Row::new([Line::from(name)].into_iter().chain(figures))
}

fn loss(value: Option<u64>) -> Span<'static> {
    match value {
        Some(0) => "0".into(),
        Some(_) => known(value).red().bold(),
        None => known(value).yellow(),
    }
}

fn log_line(stamped: &Stamped) -> Line<'static> {
    let time =
        jiff::ZonedDateTime::try_from(stamped.time).map(|time| time.strftime("%T  ").to_string());
    Line::from_iter([
        time.unwrap_or_default().dim(),
        stamped.notice.to_string().into(),
    ])
}
