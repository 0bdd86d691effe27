//! Losses, triggers, resets and reconnects, with their times.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::parts::{self, panel};
use crate::log::Entry;
use crate::model::Model;
use crate::scroll::Scroll;

const EMPTY: &str = "No loss, trigger, reset or reconnect.";

pub fn draw(model: &dyn Model, scroll: &mut Scroll, area: Rect, buffer: &mut Buffer) {
    let log = model.log();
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
    if line(model, &log[selected]).width() > list.width.into() && list.height > 8 {
        let whole;
        [list, whole] = Layout::vertical([Fill(1), Length(3)])
            .spacing(1)
            .areas(list);
        let text = Paragraph::new(log[selected].text());
        text.wrap(Wrap { trim: true }).render(whole, buffer);
    }
    let seen = scroll.show(selected, log.len(), list.height.into());
    lines(model, &log[seen], list, buffer);
    parts::select(selected.saturating_sub(scroll.top), list, buffer);
}

/// A panel with as many of the latest entries as fit.
pub fn latest(model: &dyn Model, area: Rect, buffer: &mut Buffer) {
    let inner = panel("Log".bold(), Line::default(), area, buffer);
    match model.log() {
        [] => parts::nothing(EMPTY, inner, buffer),
        log => lines(
            model,
            &log[log.len().saturating_sub(inner.height.into())..],
            inner,
            buffer,
        ),
    }
}

fn lines(model: &dyn Model, entries: &[Entry], area: Rect, buffer: &mut Buffer) {
    for (entry, row) in entries.iter().zip(area.rows()) {
        parts::clipped(line(model, entry), row, buffer);
    }
}

fn line(model: &dyn Model, entry: &Entry) -> Line<'static> {
    let time = Timestamp::from_nanosecond(entry.time.into()).unwrap_or_default();
    let time = model.zone().to_datetime(time);
    Line::from_iter([
        time.strftime("%b %d %T%.3f ").to_string().dim(),
        "● ".fg(parts::colour(entry.health)),
        entry.text().into(),
    ])
}
