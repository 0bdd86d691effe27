//! Losses, resets and reconnects, with their times.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::parts::{self, panel};
use crate::dashboard::log::Entry;
use crate::dashboard::state::Scroll;
use crate::dashboard::subject::Subject;

const EMPTY: &str = "No loss, reset or reconnect.";

pub fn draw(subject: &dyn Subject, scroll: &mut Scroll, area: Rect, buffer: &mut Buffer) {
    let log = subject.log();
    let Some(last) = log.len().checked_sub(1) else {
        let inner = panel("Log".bold(), Line::default(), area, buffer);
        return parts::nothing(EMPTY, inner, buffer);
    };
    let selected = scroll.selected.unwrap_or(last).min(last);

    let mut list = panel(
        parts::title("Log", selected, log.len()),
        Line::default(),
        area,
        buffer,
    );
    if line(subject, &log[selected]).width() > list.width.into() && list.height > 8 {
        let whole;
        [list, whole] = Layout::vertical([Fill(1), Length(3)])
            .spacing(1)
            .areas(list);
        let text = Paragraph::new(log[selected].text());
        text.wrap(Wrap { trim: true }).render(whole, buffer);
    }
    let seen = scroll.show(selected, log.len(), list.height.into());
    lines(subject, &log[seen], list, buffer);
    parts::select(selected.saturating_sub(scroll.top), list, buffer);
}

/// A panel with as many of the latest entries as fit.
pub fn latest(subject: &dyn Subject, area: Rect, buffer: &mut Buffer) {
    let inner = panel("Log".bold(), Line::default(), area, buffer);
    match subject.log() {
        [] => parts::nothing(EMPTY, inner, buffer),
        log => lines(
            subject,
            &log[log.len().saturating_sub(inner.height.into())..],
            inner,
            buffer,
        ),
    }
}

fn lines(subject: &dyn Subject, entries: &[Entry], area: Rect, buffer: &mut Buffer) {
    for (entry, row) in entries.iter().zip(area.rows()) {
        parts::clipped(line(subject, entry), row, buffer);
    }
}

fn line(subject: &dyn Subject, entry: &Entry) -> Line<'static> {
    let time = Timestamp::from_nanosecond(entry.time.into()).unwrap_or_default();
    let time = subject.zone().to_datetime(time);
    Line::from_iter([
        time.strftime("%b %d %T%.3f ").to_string().dim(),
        "● ".fg(parts::colour(entry.health)),
        entry.text().into(),
    ])
}
