//! The events, decoded, and the selected one in full.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::parts::{self, panel};
use crate::list::row::{Row, Sort};
use crate::model::Model;
use crate::state::State;
use hwtrace_analysis::figures::{count, duration};

/// From this width on, each row shows the time since the one before.
const WIDE: u16 = 100;

pub fn draw(model: &dyn Model, state: &mut State, area: Rect, buffer: &mut Buffer) {
    let (listing, rows) = (model.listing(), &model.listing().rows);
    let selected = listing.selected.unwrap_or(rows.len().saturating_sub(1));
    let mut list = area;
    if state.shows_detail && !rows.is_empty() {
        let lines = detail(model, rows, selected);
        let wrapped = |line: &Line| line.width().div_ceil(usize::from(area.width) - 12).max(1);
        let height = lines.iter().map(wrapped).sum::<usize>() + 2;
        let height = height.max(8).min(usize::from(area.height) * 2 / 3) as u16;
        let pane;
        [list, pane] = Layout::vertical([Fill(1), Length(height)]).areas(area);
        let inner = panel(
            rows[selected].name.as_ref().bold(),
            Line::default(),
            pane,
            buffer,
        );
        Paragraph::new(lines)
            .wrap(Wrap { trim: false })
            .render(inner, buffer);
    }

    let mut title = Line::from("Events".bold());
    if !listing.filter.text().is_empty() {
        title.push_span(format!("  /{}", listing.filter.text()).cyan());
    }
    let inner = panel(title, listing.state.as_str().yellow().into(), list, buffer);
    if rows.is_empty() && !listing.state.starts_with("searching") {
        let words = match listing.filter.text() {
            "" => "There is no event.",
            _ => "No event passes the filter. Esc clears it.",
        };
        return parts::nothing(words, inner, buffer);
    }

    // The rows at hand shift as the user scrolls, so the selected one is kept in the middle.
    let (scroll, room) = (state.scroll(), usize::from(inner.height));
    scroll.top = selected.saturating_sub(room / 2);
    let seen = scroll.show(selected, rows.len(), room);
    let shown = &rows[seen.clone()];
    let widest = |name: fn(&Row) -> &str, most: u16| {
        let widths = shown.iter().map(|row| Span::from(name(row)).width());
        widths.max().unwrap_or(0).min(most.into())
    };
    let widths = [
        widest(|r| &r.stream, inner.width / 6),
        widest(|r| &r.name, inner.width / 3),
    ];
    for (at, area) in seen.zip(inner.rows()) {
        let since = (inner.width >= WIDE).then(|| since(rows, at).unwrap_or_default());
        parts::clipped(self::line(model, &rows[at], since, widths), area, buffer);
    }
    if listing.selected.is_some() {
        parts::select(selected - scroll.top, inner, buffer);
    }
}

fn line<'a>(
    model: &dyn Model,
    row: &'a Row,
    since: Option<String>,
    [stream, name]: [usize; 2],
) -> Line<'a> {
    if row.sort == Sort::Remark {
        return Line::from(format!("── {} ──", row.text).yellow()).centered();
    }
    let stamp = row.stamp_ns.map(|time| model.stamp(time) + " ");
    let mut line = Line::from(stamp.unwrap_or_default().dim());
    line.extend(since.map(|since| format!("{since:>9} ").dim()));
    line.push_span(format!("{:stream$} ", row.stream).magenta());
    let name = format!("{:name$}", row.name);
    let colour = match row.sort {
        Sort::Event { .. } => None,
        Sort::Trigger | Sort::Hit => Some(Color::Magenta),
        Sort::Reset => Some(Color::LightBlue),
        _ => Some(Color::Red),
    };
    if let Some(colour) = colour {
        line.extend([
            name.fg(colour).bold(),
            " ".into(),
            row.text.as_str().fg(colour),
        ]);
        return line;
    }
    line.push_span(name.cyan());
    for (name, value) in row.fields() {
        line.extend([" ".into(), name.dim(), "=".dim(), value.into()]);
    }
    line
}

/// The time from the row before the one `at` this index.
fn since(rows: &[Arc<Row>], at: usize) -> Option<String> {
    let gap = rows[at]
        .stamp_ns?
        .checked_sub(rows[at.checked_sub(1)?].stamp_ns?)?;
    Some(format!("+{}", duration(gap.try_into().ok()?)))
}

fn detail<'a>(model: &dyn Model, rows: &'a [Arc<Row>], at: usize) -> Vec<Line<'a>> {
    let row = &rows[at];
    let facts = [
        Some(&row.stream)
            .filter(|name| !name.is_empty())
            .map(|name| format!("stream {name}")),
        row.stamp_ns.map(|time| model.stamp(time)),
        row.cycles.map(|cycles| format!("cycle {}", count(cycles))),
        since(rows, at),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    let mut lines = vec![Line::from(facts.join("   ").dim())];
    if !matches!(row.sort, Sort::Event { .. }) {
        lines.push(row.text.as_str().into());
        return lines;
    }
    let width = row.fields().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, value) in row.fields() {
        let hex = value
            .strip_prefix("0x")
            .map(|digits| u64::from_str_radix(digits, 16));
        let other_base = match (hex, value.parse::<u64>()) {
            (Some(Ok(number)), _) => format!("  {number}"),
            (_, Ok(number @ 10..)) => format!("  {number:#x}"),
            _ => String::new(),
        };
        lines.push(Line::from_iter([
            format!("{name:width$}  ").cyan(),
            value.into(),
            other_base.dim(),
        ]));
    }
    lines
}
