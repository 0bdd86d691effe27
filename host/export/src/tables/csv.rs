//! A table as comma-separated values, in which no cell is a formula.

use std::mem;
use std::path::PathBuf;

use super::table::{Row, Table, append};
use crate::cell::Cell;
use crate::columns::Column;
use crate::error::Result;
use crate::json;

pub struct Csv {
    path: PathBuf,
    text: Vec<u8>,
}

impl Row for Csv {
    #[inline(always)]
    fn push(&mut self, column: usize, cell: Cell) {
        if column > 0 {
            self.text.push(b',');
        }
        match &cell {
            Cell::Text(text) => write_text(&mut self.text, text),
            &(Cell::Unsigned(number) | Cell::Address(number)) => {
                json::integer(&mut self.text, number);
            }
            &Cell::Signed(number) => json::integer(&mut self.text, number),
            _ => write_rarer(&mut self.text, &cell),
        }
    }
}

impl Table for Csv {
    const BATCH_BYTES: usize = 120 << 10;

    fn create(path: PathBuf, columns: &[Column]) -> Result<Self> {
        let mut table = Self {
            path: path.with_extension("csv"),
            text: Vec::new(),
        };
        for (index, column) in columns.iter().enumerate() {
            table.push(index, Cell::text(&column.name));
        }
        table.end_row();
        Ok(table)
    }

    #[inline]
    fn end_row(&mut self) {
        self.text.push(b'\n');
    }

    #[inline]
    fn waiting_bytes(&self) -> usize {
        self.text.len()
    }

    fn flush(&mut self, _: usize) -> Result<()> {
        Ok(append(&self.path, &mem::take(&mut self.text))?)
    }
}

fn write_rarer(out: &mut Vec<u8>, cell: &Cell) {
    match (cell, cell.float()) {
        (Cell::Null, _) => {}
        // A spreadsheet would take `-inf` for a formula.
        (_, Some(f64::INFINITY)) => out.extend_from_slice(b"1e999"),
        (_, Some(f64::NEG_INFINITY)) => out.extend_from_slice(b"-1e999"),
        (_, Some(number)) if number.is_nan() => out.extend_from_slice(b"NaN"),
        (Cell::Blob(_) | Cell::Wide(..), _) => json::hexadecimal(out, cell),
        (Cell::Nested(_) | Cell::List(..), _) => {
            let mut text = Vec::new();
            json::cell(&mut text, cell);
            write_text(out, &String::from_utf8_lossy(&text));
        }
        _ => json::cell(out, cell),
    }
}

#[inline]
fn write_text(out: &mut Vec<u8>, text: &str) {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_./".contains(&byte);
    let mut bytes = text.bytes();
    if bytes.next().is_some_and(is_plain) && bytes.all(|byte| is_plain(byte) || byte == b'-') {
        out.extend_from_slice(text.as_bytes());
    } else {
        write_quoted(out, text);
    }
}

/// An apostrophe goes before what could begin a formula, and before an apostrophe, so that taking
/// one away always gives the text back.
fn write_quoted(out: &mut Vec<u8>, text: &str) {
    const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    out.push(b'"');
    if text.trim_start().starts_with(FORMULA) || text.starts_with(['\'', '\t', '\r', '\n']) {
        out.push(b'\'');
    }
    for byte in text.bytes() {
        out.extend((byte == b'"').then_some(b'"'));
        out.push(byte);
    }
    out.push(b'"');
}
