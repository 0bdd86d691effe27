//! Values over time, in blocks and Braille dots.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::parts::{self, FAINT};
use crate::model::Lens;
use crate::plots::Marks;
use crate::plots::series::{self, Bin};

/// The bit of each dot in a Braille cell, by its column and then from the top.
const DOTS: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];

const EIGHTHS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Cuts a gutter of `width` cells off the left of `area`.
pub fn split(area: Rect, width: u16) -> (Rect, Rect) {
    let taken = width.min(area.width);
    let gutter = Rect {
        width: taken.saturating_sub(1),
        ..area
    };
    let (x, width) = (area.x + taken, area.width - taken);
    (gutter, Rect { x, width, ..area })
}

/// Writes the scale's top and bottom into a gutter.
pub fn scale([top, bottom]: [String; 2], gutter: Rect, buffer: &mut Buffer) {
    for (label, row) in [
        (bottom, gutter.rows().next_back()),
        (top, gutter.rows().next()),
    ] {
        let label = format!("{label:>0$}", gutter.width.into());
        label.dim().render(row.unwrap_or_default(), buffer);
    }
}

/// Draws a bar in each column, up to its share of the height. Any share above 0 shows.
pub fn bars(shares: impl Iterator<Item = f64>, colour: Color, area: Rect, buffer: &mut Buffer) {
    for (share, column) in shares.zip(area.columns()) {
        let mut eighths = (share * f64::from(area.height) * 8.0).ceil() as usize;
        for cell in column.rows().rev() {
            if eighths > 0 {
                buffer[(cell.x, cell.y)]
                    .set_char(EIGHTHS[eighths.min(8) - 1])
                    .set_fg(colour);
            }
            eighths = eighths.saturating_sub(8);
        }
    }
}

/// Draws a line through two `ranges` for each column, which are shares of the height.
pub fn line(ranges: &[Option<(f64, f64)>], colour: Color, area: Rect, buffer: &mut Buffer) {
    let Some(top) = (usize::from(area.height) * 4).checked_sub(1) else {
        return;
    };
    let dot = |share: f64| ((1.0 - share.clamp(0.0, 1.0)) * top as f64).round() as usize;
    let mut cells = vec![0_u8; area.area() as usize];
    let mut before = None;
    for (x, range) in ranges.iter().enumerate().take(usize::from(area.width) * 2) {
        let here = range.map(|(least, most)| (dot(most), dot(least)));
        if let Some((high, low)) = here {
            // It reaches up or down to the column before, so that a step shows as a line.
            let (high_before, low_before) = before.unwrap_or((high, low));
            for y in high.min(low_before + 1)..=low.max(high_before.saturating_sub(1)) {
                cells[y / 4 * usize::from(area.width) + x / 2] |= DOTS[x % 2][y % 4];
            }
        }
        before = here;
    }
    for (position, dots) in area.positions().zip(cells).filter(|(_, dots)| *dots != 0) {
        let symbol = char::from_u32(0x2800 + u32::from(dots)).expect("it is a Braille pattern");
        buffer[position].set_char(symbol).set_fg(colour);
    }
}

/// Draws a state's lane in one row.
pub fn lane(columns: &[Option<Bin>], lane: usize, colour: Color, row: Rect, buffer: &mut Buffer) {
    for (bin, position) in columns.iter().zip(row.positions()) {
        match bin {
            Some(bin) if bin.lanes >> lane & 1 == 1 => {
                buffer[position].set_char('━').set_fg(colour)
            }
            Some(_) => buffer[position].set_char('·').set_fg(FAINT),
            None => continue,
        };
    }
}

/// Draws the cursor down the empty cells of a plot.
pub fn cursor(lens: &Lens, area: Rect, buffer: &mut Buffer) {
    let column = lens
        .cursor
        .map(|time| series::column(&lens.window, area.width.into(), time));
    for position in column
        .and_then(|at| area.columns().nth(at))
        .unwrap_or_default()
        .positions()
    {
        if matches!(buffer[position].symbol(), " " | "·") {
            buffer[position].set_char('│').set_fg(Color::Yellow);
        }
    }
}

/// Draws the marks in `row`, and labels the time on the frame beneath it.
pub fn axis(lens: &Lens, marks: &Marks, gutter: Rect, row: Rect, buffer: &mut Buffer) {
    let mut legend = Vec::new();
    for (series, name, sign, colour) in [
        (&marks.losses, "loss", '▲', Color::Red),
        (&marks.triggers, "Trigger", 'T', Color::Magenta),
        (&marks.resets, "Reset", 'R', Color::LightBlue),
    ] {
        let bins = series.within(&lens.window);
        legend.extend((!bins.is_empty()).then_some((name, sign, colour)));
        let columns = series::columns(bins, &lens.window, row.width.into());
        for (_, position) in (columns.iter().zip(row.positions())).filter(|(it, _)| it.is_some()) {
            buffer[position].set_char(sign).set_fg(colour);
        }
    }
    let letters: usize = legend.iter().map(|(name, ..)| name.len() + 1).sum();
    let entry = |(name, sign, colour): (&str, char, Color)| match letters
        <= usize::from(gutter.width) + 1
        || name == "loss"
    {
        true => format!(" {name}").fg(colour),
        false => format!(" {sign}").fg(colour),
    };
    let legend = Line::from_iter(legend.into_iter().map(entry));
    legend.right_aligned().render(gutter, buffer);
    cursor(lens, row, buffer);

    let frame = Rect {
        y: row.bottom(),
        ..row
    }
    .intersection(buffer.area);
    let [start, middle, end] = lens.labels.each_ref().map(|label| label.as_str());
    let middle = parts::spaced(match lens.cursor {
        Some(_) => Line::from(format!("cursor {middle}").yellow()),
        None => middle.dim().into(),
    });
    // Where room is short, the cursor's label has the hour and the minute for all three.
    let seconds = [start, end].map(|label| &label[label.rfind(':').unwrap_or(0)..]);
    let is_one_minute = start.strip_suffix(seconds[0]) == end.strip_suffix(seconds[1]);
    let choices = [[start, end]]
        .into_iter()
        .chain(is_one_minute.then_some(seconds));
    let fitting = choices
        .map(|labels| labels.map(|label| parts::spaced(label.dim().into())))
        .find(|[a, b]| 2 * a.width().max(b.width()) + middle.width() <= frame.width.into());
    if let Some([start, end]) = fitting {
        parts::ends(start, end, frame, buffer);
    }
    middle.centered().render(frame, buffer);
}
