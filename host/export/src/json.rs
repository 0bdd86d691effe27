//! Cells as JSON.

use crate::cell::{Cell, Nested, WideForm};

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

/// Appends a BLOB or a wide integer as `0x`, which keeps a spreadsheet from seeing a decimal number,
/// and a digit for each 4 bits. A negative integer is `-` and its absolute value.
pub fn hexadecimal(out: &mut Vec<u8>, cell: &Cell) {
    let digit = |nibble: u32| b"0123456789abcdef"[nibble as usize & 15];
    match cell {
        Cell::Blob(bytes) => {
            out.extend_from_slice(b"0x");
            let nibbles = bytes.iter().flat_map(|&byte| [byte >> 4, byte]);
            out.extend(nibbles.map(u32::from).map(digit));
        }
        &Cell::Wide(WideForm { bits, is_negative }, ref words) => {
            out.extend(is_negative.then_some(b'-'));
            out.extend_from_slice(b"0x");
            let negated = is_negative.then(|| negate(words, bits));
            let words = negated.as_deref().unwrap_or(words);
            let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
            let nibbles = (0..bits.div_ceil(4)).rev();
            out.extend(nibbles.map(|at| digit(word(at / 8) >> (at % 8 * 4))));
        }
        _ => {}
    }
}

/// The absolute value of a negative integer, from its two's complement in so many `bits`.
fn negate(words: &[u32], bits: u32) -> Vec<u32> {
    let mut carry = true;
    let negate = |(&word, low): (&u32, u32)| {
        let (sum, carries) = (!word).overflowing_add(carry.into());
        carry = carries;
        sum & hwtrace_ctf::bits::mask(bits - low) as u32
    };
    words
        .iter()
        .zip((0..bits).step_by(32))
        .map(negate)
        .collect()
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
        (Cell::Blob(_) | Cell::Wide(..), _) => {
            out.push(b'"');
            hexadecimal(out, cell);
            out.push(b'"');
        }
        (&Cell::Nested(parts), _) => nested(out, parts),
        (&Cell::List(elements, ty), _) => list(out, elements.iter().map(|it| Cell::kept(it, ty))),
        _ => out.extend_from_slice(b"null"),
    }
}

fn list<'a>(out: &mut Vec<u8>, elements: impl Iterator<Item = Cell<'a>>) {
    out.push(b'[');
    for (index, element) in elements.enumerate() {
        out.extend((index > 0).then_some(b','));
        cell(out, &element);
    }
    out.push(b']');
}

fn nested(out: &mut Vec<u8>, parts: Nested) {
    if let Some(elements) = parts.elements() {
        list(out, elements);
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
