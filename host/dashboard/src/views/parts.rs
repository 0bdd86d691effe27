//! What several views are made of.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph, Row, Table, Widget, Wrap};

use crate::log::Health;
use crate::model::Account;
use hwtrace_analysis::figures::{known, rounded, significant};

pub const FAINT: Color = Color::DarkGray;

pub const BAR_CELLS: u16 = 10;

pub fn colour(health: Health) -> Color {
    match health {
        Health::Good => Color::Green,
        Health::Doubtful => Color::Yellow,
        Health::Bad => Color::Red,
    }
}

/// Draws a frame with a title and a note, and gives the room inside it.
pub fn panel<'a>(title: impl Into<Line<'a>>, note: Line, area: Rect, buffer: &mut Buffer) -> Rect {
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(FAINT)
        .padding(Padding::horizontal(1));
    let inner = block.inner(area);
    block.render(area, buffer);
    let top = Rect {
        y: area.y,
        height: area.height.min(1),
        ..inner
    };
    let (title, note) = (spaced(title.into()), spaced(note));
    let fits = title.width() + note.width() < top.width.into();
    ends(
        title,
        if fits { note } else { Line::default() },
        top,
        buffer,
    );
    inner
}

/// Draws a panel for so many columns and rows of text in the middle of `area`, which fades.
pub fn popup(title: Line, size: [usize; 2], area: Rect, buffer: &mut Buffer) -> Rect {
    buffer.set_style(area, Style::reset().fg(FAINT));
    let length = |cells: usize| Constraint::Length(cells.try_into().unwrap_or(u16::MAX));
    let area = area.centered(length(size[0] + 4), length(size[1] + 2));
    Clear.render(area, buffer);
    panel(title, Line::default(), area, buffer)
}

/// A line that stands out from the frame that it is drawn on.
pub fn spaced(line: Line) -> Line {
    let (style, is_empty) = (
        Style::new().fg(Color::Reset).patch(line.style),
        line.width() == 0,
    );
    let spans = [" ".into()]
        .into_iter()
        .chain(line.spans)
        .chain([" ".into()]);
    let styled = |span: Span<'_>| Span::styled(span.content.into_owned(), style.patch(span.style));
    spans.filter(|_| !is_empty).map(styled).collect()
}

/// That of a list, with the place of what is selected.
pub fn title(name: &str, selected: usize, length: usize) -> Line<'_> {
    let place = (length > 0).then(|| format!("  {} of {length}", selected + 1).dim());
    [name.bold()].into_iter().chain(place).collect()
}

/// Draws a line, with a mark where it is cut off.
pub fn clipped(line: Line, row: Rect, buffer: &mut Buffer) {
    let is_cut = line.width() > row.width.into();
    let mark = if is_cut { "…".dim() } else { Span::default() };
    ends(line, mark.into(), row, buffer);
}

/// The note of a panel that shows statistics or plots.
pub fn caveat(account: &Account) -> Line<'_> {
    let notes = [
        account.caveat.as_deref(),
        account.is_paused.then_some("paused"),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    notes.join(", ").yellow().into()
}

/// Draws a line at each end of a row. The left one gives way.
pub fn ends(left: Line, right: Line, area: Rect, buffer: &mut Buffer) {
    let taken = right.width().min(area.width.into()) as u16;
    let width = area.width - taken;
    left.render(Rect { width, ..area }, buffer);
    let (x, width) = (area.x + width, taken);
    right.render(Rect { x, width, ..area }, buffer);
}

/// Says why a panel is empty.
pub fn nothing(words: &str, area: Rect, buffer: &mut Buffer) {
    let words = Paragraph::new(words).wrap(Wrap { trim: true });
    words.dim().render(area, buffer);
}

/// A table's row: so many cells of text, then figures that line up on the right.
pub fn row<'a>(texts: usize, cells: impl IntoIterator<Item = Span<'a>>) -> Row<'a> {
    let cell = |(at, cell): (usize, Span<'a>)| match at < texts {
        true => Line::from(cell),
        false => cell.into_right_aligned_line(),
    };
    Row::new(cells.into_iter().enumerate().map(cell))
}

/// Draws a table whose first `texts` columns hold text. The first takes what room is left, and the
/// last are left out where that would be too little.
pub fn table(
    texts: usize,
    columns: &[(&str, u16)],
    rows: Vec<Row>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let mut taken = 0;
    let fits = |(_, width): &&(&str, u16)| {
        taken += width + 1;
        taken <= area.width + 1
    };
    let columns: Vec<_> = columns.iter().take_while(fits).collect();
    let widths = columns.iter().enumerate().map(|(at, (_, width))| match at {
        0 => Constraint::Fill(1),
        _ => Constraint::Length(*width),
    });
    let header = row(texts, columns.iter().map(|(name, _)| name.dim()));
    Widget::render(Table::new(rows, widths).header(header), area, buffer);
}

/// Marks the selected row of a list whose rows fill `area`.
pub fn select(row: usize, area: Rect, buffer: &mut Buffer) {
    if let Some(row) = area.rows().nth(row) {
        let plain = Style::new().fg(Color::Reset).not_dim().reversed();
        buffer.set_style(row, plain);
    }
}

/// A count that should be 0.
pub fn loss(value: Option<u64>) -> Span<'static> {
    match value {
        Some(0) => "0".green(),
        Some(_) => known(value).red().bold(),
        None => known(value).yellow(),
    }
}

/// `12.3k`, `-0.25`: any number, to three digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 | 0.001..999.5 => significant(value, 3),
        999.5..1e21 if value < 0.0 => format!("-{}", rounded(-value)),
        999.5..1e21 => rounded(value),
        _ => format!("{value:.1e}"),
    }
}

/// A figure, or a dash where it is not known.
pub fn or_dash<T>(figure: Option<T>, show: impl FnOnce(T) -> String) -> String {
    figure.map_or_else(|| "-".into(), show)
}

/// A bar of [`BAR_CELLS`] that is filled to `share`.
pub fn bar(share: f64) -> Span<'static> {
    let halves = (share.clamp(0.0, 1.0) * 2.0 * f64::from(BAR_CELLS)).round() as usize;
    let bar = "━".repeat(halves / 2) + &"╸".repeat(halves % 2);
    format!("{bar:0$}", BAR_CELLS.into()).cyan()
}
