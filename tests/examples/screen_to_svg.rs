//! Turns the output of `tmux capture-pane -e -p` into a picture. `docs/screenshot` uses it.
//!
//! Frames, blocks and Braille dots become shapes, since few fonts make them meet.

use std::collections::BTreeMap;
use std::io;

/// A cell's size, and the margin.
const WIDTH: f32 = 9.0;
const HEIGHT: f32 = 19.0;
const MARGIN: f32 = 12.0;

const PAPER: &str = "#14171c";
const INK: &str = "#d8dde6";
const COLOURS: [&str; 16] = [
    "#14171c", "#f0616d", "#6fcf7c", "#e8c15a", "#5b9df0", "#cf8ae8", "#4cc5d6", "#d8dde6",
    "#555e6e", "#ff8790", "#92e69d", "#f7d983", "#82b8ff", "#e3a9f7", "#7adfed", "#ffffff",
];

#[derive(Clone, Copy, Default, PartialEq)]
struct Pen {
    colour: Option<usize>,
    is_bold: bool,
    is_dim: bool,
    is_reversed: bool,
}

impl Pen {
    /// Follows the parameters of one SGR sequence.
    fn change(&mut self, parameters: &str) {
        let mut codes = parameters.split(';').map(|code| code.parse().unwrap_or(0));
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                1 => self.is_bold = true,
                2 => self.is_dim = true,
                7 => self.is_reversed = true,
                30..38 => self.colour = Some(code - 30),
                38 => self.colour = codes.nth(1),
                39 => self.colour = None,
                90..98 => self.colour = Some(code - 82),
                _ => {}
            }
        }
    }

    fn colour(self) -> &'static str {
        self.colour.map_or(INK, |index| COLOURS[index])
    }
}

fn main() -> io::Result<()> {
    let (screen, mut pen) = (io::read_to_string(io::stdin())?, Pen::default());
    // By colour, the outlines to fill and the lines to stroke.
    let (mut fills, mut strokes) = (BTreeMap::<_, String>::new(), BTreeMap::<_, String>::new());
    let (mut texts, mut columns) = (String::new(), 0);
    for (row, line) in screen.lines().enumerate() {
        let (cells, y) = (cells(line, &mut pen), row as f32 * HEIGHT);
        let mut letters = Vec::new();
        columns = columns.max(cells.len());
        for (column, (symbol, pen)) in cells.into_iter().enumerate() {
            let x = column as f32 * WIDTH;
            let fill = fills.entry(pen.colour()).or_default();
            if pen.is_reversed {
                *fill += &rectangle(x, y, WIDTH, HEIGHT);
            }
            match (solid(symbol, x, y), frame(symbol, x, y)) {
                (Some(outline), _) if !pen.is_reversed => *fill += &outline,
                (_, Some(line)) => *strokes.entry(pen.colour()).or_default() += &line,
                _ => letters.extend((symbol != ' ').then_some((x, symbol, pen))),
            }
        }
        texts.extend(
            letters
                .chunk_by(|a, b| a.2 == b.2 && b.0 - a.0 == WIDTH)
                .map(|word| text(word, y)),
        );
    }
    let [width, height] = [
        columns as f32 * WIDTH,
        screen.lines().count() as f32 * HEIGHT,
    ]
    .map(|size| size + 2.0 * MARGIN);
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>
<g transform="translate({MARGIN} {MARGIN})" font-family="'DejaVu Sans Mono', Menlo, 'Liberation Mono', 'Courier New', monospace" font-size="15">"#
    );
    for (colour, path) in fills.iter().filter(|(_, path)| !path.is_empty()) {
        println!(r#"<path fill="{colour}" d="{path}"/>"#);
    }
    for (colour, path) in strokes {
        println!(r#"<path fill="none" stroke="{colour}" d="{path}"/>"#);
    }
    println!("{texts}</g>\n</svg>");
    Ok(())
}

fn cells(line: &str, pen: &mut Pen) -> Vec<(char, Pen)> {
    let mut cells = Vec::new();
    for (index, part) in line.split("\x1b[").enumerate() {
        let sequence = part.split_once('m').filter(|_| index > 0);
        sequence.inspect(|(parameters, _)| pen.change(parameters));
        let symbols = sequence.map_or(part, |(_, rest)| rest).chars();
        cells.extend(symbols.map(|symbol| (symbol, *pen)));
    }
    cells
}

fn text(word: &[(f32, char, Pen)], y: f32) -> String {
    let (x, _, pen) = word[0];
    let letters: String = word.iter().map(|letter| letter.1).collect();
    format!(
        "<text x=\"{x}\" y=\"{}\" fill=\"{}\"{}{}>{}</text>\n",
        y + 14.5,
        if pen.is_reversed { PAPER } else { pen.colour() },
        if pen.is_bold {
            " font-weight=\"bold\""
        } else {
            ""
        },
        if pen.is_dim { " opacity=\".6\"" } else { "" },
        letters.replace('&', "&amp;").replace('<', "&lt;"),
    )
}

fn rectangle(x: f32, y: f32, width: f32, height: f32) -> String {
    format!("M{x} {y}h{width}v{height}h-{width}z")
}

fn solid(symbol: char, x: f32, y: f32) -> Option<String> {
    Some(match symbol {
        '━' => rectangle(x, y + 8.0, WIDTH, 3.0),
        '╸' => rectangle(x, y + 8.0, WIDTH / 2.0, 3.0),
        '▁'..='█' => {
            let height = (symbol as u32 - 0x2580) as f32 * HEIGHT / 8.0;
            rectangle(x, y + HEIGHT - height, WIDTH, height)
        }
        '⠀'..='⣿' => {
            let places = [
                (0, 0),
                (0, 1),
                (0, 2),
                (1, 0),
                (1, 1),
                (1, 2),
                (0, 3),
                (1, 3),
            ];
            let dots = (0..)
                .zip(places)
                .filter(|(bit, _)| symbol as u32 >> bit & 1 == 1);
            let dot = |(_, (column, row)): (u32, (u8, u8))| {
                let (right, down) = (
                    f32::from(column) * WIDTH / 2.0,
                    f32::from(row) * HEIGHT / 4.0,
                );
                rectangle(x + 1.0 + right, y + 1.0 + down, 2.5, 2.5)
            };
            dots.map(dot).collect()
        }
        _ => return None,
    })
}

fn frame(symbol: char, x: f32, y: f32) -> Option<String> {
    let (centre, middle) = (x + WIDTH / 2.0, y + HEIGHT / 2.0);
    let (side, end) = match symbol {
        '─' => return Some(format!("M{x} {middle}h{WIDTH}")),
        '│' => return Some(format!("M{centre} {y}v{HEIGHT}")),
        '╭' => (x + WIDTH, y + HEIGHT),
        '╮' => (x, y + HEIGHT),
        '╰' => (x + WIDTH, y),
        '╯' => (x, y),
        _ => return None,
    };
    Some(format!("M{side} {middle}Q{centre} {middle} {centre} {end}"))
}
