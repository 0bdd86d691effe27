//! Cells as JSON.

use std::io::Write;

use super::columns::{Cell, Nested};

/// Appends a cell. Integers keep all their digits, and what JSON has no number for is a string.
#[inline]
pub fn cell(out: &mut Vec<u8>, cell: &Cell) {
    match *cell {
        Cell::Unsigned(number) | Cell::Address(number) => integer(out, number),
        Cell::Signed(number) => integer(out, number),
        _ => rarer(out, cell),
    }
}

#[inline]
pub fn integer(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

pub fn string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect(IN_MEMORY);
}

/// `0x`, which keeps a spreadsheet from seeing a decimal number, and two digits for each byte.
pub fn hexadecimal(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(b"0x");
    for byte in bytes {
        write!(out, "{byte:02x}").expect(IN_MEMORY);
    }
}

const IN_MEMORY: &str = "writing to memory does not fail";

fn rarer(out: &mut Vec<u8>, cell: &Cell) {
    match (cell, cell.float()) {
        (Cell::Text(text), _) => string(out, text),
        (_, Some(f64::INFINITY)) => string(out, "Infinity"),
        (_, Some(f64::NEG_INFINITY)) => string(out, "-Infinity"),
        (_, Some(number)) if number.is_nan() => string(out, "NaN"),
        (Cell::Single(number), _) => serde_json::to_writer(out, number).expect(IN_MEMORY),
        (Cell::Double(number), _) => serde_json::to_writer(out, number).expect(IN_MEMORY),
        (Cell::Boolean(truth), _) => serde_json::to_writer(out, truth).expect(IN_MEMORY),
        (Cell::Blob(bytes), _) => {
            out.push(b'"');
            hexadecimal(out, bytes);
            out.push(b'"');
        }
        (&Cell::Nested(parts), _) => nested(out, parts),
        _ => out.extend_from_slice(b"null"),
    }
}

fn nested(out: &mut Vec<u8>, parts: Nested) {
    if let Some(elements) = parts.elements() {
        out.push(b'[');
        for (index, element) in elements.enumerate() {
            out.extend((index > 0).then_some(b','));
            cell(out, &element);
        }
        out.push(b']');
    } else {
        out.push(b'{');
        for (index, (name, member)) in parts.members().enumerate() {
            out.extend((index > 0).then_some(b','));
            string(out, name);
            out.push(b':');
            cell(out, &member);
        }
        out.push(b'}');
    }
}
