//! Figures in columns.

use std::fmt::{self, Display};

use hwtrace_analysis::figures::{printable, rounded, significant};

/// A wider cell does not make its column wider.
const COLUMN_CHARACTERS: usize = 100;

/// Displayed after an empty line, or not at all if it has no rows.
pub struct Table {
    /// For each column, whether it holds words, which stand on the left.
    holds_words: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// The first column holds words, and so does any whose heading begins with `<`.
    pub fn new<'h>(headings: impl IntoIterator<Item = &'h str>) -> Self {
        let column = |(index, heading): (usize, &str)| {
            let words = heading.strip_prefix('<');
            (
                index == 0 || words.is_some(),
                printable(words.unwrap_or(heading)),
            )
        };
        let (holds_words, headings) = headings.into_iter().enumerate().map(column).unzip();
        Self {
            holds_words,
            rows: vec![headings],
        }
    }

    /// Cells may hold a device's text.
    pub fn row(&mut self, name: impl Display, cells: impl IntoIterator<Item = String>) {
        let cells = [name.to_string()].into_iter().chain(cells);
        self.rows.push(cells.map(|cell| printable(&cell)).collect());
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.len() == 1 {
            return Ok(());
        }
        let width = |column: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            cells
                .map(|cell| cell.chars().count())
                .max()
                .unwrap_or(0)
                .min(COLUMN_CHARACTERS)
        };
        let widths: Vec<usize> = (0..self.holds_words.len()).map(width).collect();
        writeln!(f)?;
        self.rows.iter().try_for_each(|row| {
            let cell = |((cell, &width), &is_words): ((&String, &usize), &bool)| match is_words {
                true => format!("{cell:width$}"),
                false => format!("{cell:>width$}"),
            };
            let cells: Vec<_> = row
                .iter()
                .zip(&widths)
                .zip(&self.holds_words)
                .map(cell)
                .collect();
            writeln!(f, "{}", cells.join("  ").trim_end())
        })
    }
}

/// A figure, or a dash where there is none.
pub fn or_dash<T>(figure: Option<T>, show: impl FnOnce(T) -> String) -> String {
    figure.map_or_else(|| "-".into(), show)
}

/// A rate to three digits, which a rare event needs after the point.
pub fn rate(per_second: f64) -> String {
    if per_second < 100.0 {
        significant(per_second, 3)
    } else {
        rounded(per_second)
    }
}

/// A number to six digits.
pub fn decimal(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-4..1e6 => significant(value, 6),
        1e6..1e15 => format!("{value:.0}"),
        _ => format!("{value:.5e}"),
    }
}
