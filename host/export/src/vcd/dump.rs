//! The text of a value change dump (IEEE 1364), with GTKWave's strings.
//!
//! Changes may come a little out of order: streams are merged by nanoseconds, and a step may be
//! shorter. They wait here until no earlier one can come.

use std::io::{self, Write};
use std::ops::Range;

use crate::cell::{Cell, Kind};
use crate::columns::{Column, Shape};
use crate::json;

/// A declared variable.
#[derive(Clone, Copy)]
pub struct Signal {
    /// Its identifier code and a line feed, in the first `length` bytes.
    code: [u8; 8],
    length: u8,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Unsigned(u32),
    Signed(u32),
    Real,
    Text,
}

impl Form {
    pub const BIT: Self = Self::Unsigned(1);

    pub fn of(column: &Column) -> Self {
        match column.kind {
            _ if column.shape == Shape::List => Self::Text,
            Kind::Integer { bits: 1, .. } | Kind::Boolean => Self::BIT,
            Kind::Integer { bits, signed: true } | Kind::Wide { bits, signed: true } => {
                Self::Signed(bits)
            }
            Kind::Integer { bits, .. } | Kind::Wide { bits, .. } => Self::Unsigned(bits),
            Kind::Single | Kind::Double => Self::Real,
            Kind::Text | Kind::Blob | Kind::Nested => Self::Text,
        }
    }
}

/// The digits of each byte.
const BINARY: [[u8; 8]; 256] = {
    let (mut table, mut bit) = ([[b'0'; 8]; 256], 0);
    while bit < 256 * 8 {
        table[bit / 8][bit % 8] += (bit / 8) as u8 >> (7 - bit % 8) & 1;
        bit += 1;
    }
    table
};

#[derive(Default)]
pub struct Dump {
    /// What waits to be written.
    text: Vec<u8>,
    /// The step of each part of that, and where it lies. The last reaches to the end.
    parts: Vec<(u64, Range<usize>)>,
    /// Room for putting them in order.
    sorted: Vec<u8>,
    /// The step of the last change that has been written.
    written: u64,
    signals: Vec<Signal>,
}

impl Dump {
    #[inline]
    pub fn waiting_bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.parts)
    }

    /// The changes that follow are made at this step, or as soon after it as is still possible.
    #[inline]
    pub fn at(&mut self, step: u64) {
        let end = self.text.len();
        match self.parts.last_mut() {
            Some((last, _)) if *last == step => return,
            Some((last, part)) if part.start == end => return *last = step,
            Some((_, part)) => part.end = end,
            None => {}
        }
        self.parts.push((step, end..end));
    }

    /// Writes the changes up to this step, in their order.
    pub fn write(&mut self, until: u64, out: &mut dyn Write) -> io::Result<()> {
        if let Some((_, last)) = self.parts.last_mut() {
            last.end = self.text.len();
        }
        self.parts.sort_by_key(|&(step, _)| step);
        let due = self.parts.partition_point(|&(step, _)| step <= until);
        self.sorted.clear();
        for (step, part) in self.parts.drain(..due).filter(|(_, it)| !it.is_empty()) {
            if step > self.written {
                self.written = step;
                self.sorted.push(b'#');
                json::integer(&mut self.sorted, step);
                self.sorted.push(b'\n');
            }
            self.sorted.extend_from_slice(&self.text[part]);
        }
        out.write_all(&self.sorted)?;
        self.sorted.clear();
        for (_, part) in &mut self.parts {
            let start = self.sorted.len();
            self.sorted.extend_from_slice(&self.text[part.clone()]);
            *part = start..self.sorted.len();
        }
        std::mem::swap(&mut self.text, &mut self.sorted);
        Ok(())
    }

    pub fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").expect("writing to memory does not fail");
    }

    /// `name` is an identifier.
    /// Without a `range` that fits it, its bits count down to 0.
    pub fn declare(&mut self, name: &str, form: Form, range: Option<(i64, i64)>) -> Signal {
        // Codes count in letters, which no reader takes for a keyword or a time.
        const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        let (mut code, mut length, mut rest) = ([b'\n'; 8], 0, self.signals.len());
        while length == 0 || rest > 0 {
            code[length] = LETTERS[rest % LETTERS.len()];
            (length, rest) = (length + 1, rest / LETTERS.len());
        }
        let (kind, bits) = match form {
            Form::Unsigned(bits) => ("wire", bits),
            Form::Signed(bits) => ("integer", bits),
            Form::Real => ("real", 64),
            Form::Text => ("string", 1),
        };
        let highest = bits - 1;
        let range = match range.filter(|(left, right)| left.abs_diff(*right) == u64::from(highest))
        {
            Some((left, right)) => format!(" [{left}:{right}]"),
            None if matches!(form, Form::BIT | Form::Real | Form::Text) => String::new(),
            None => format!(" [{highest}:0]"),
        };
        let letters = code[..length].escape_ascii();
        self.line(format_args!(
            "$var {kind} {bits} {letters} {name}{range} $end"
        ));
        let signal = Signal {
            code,
            length: length as u8 + 1,
            form,
        };
        self.signals.push(signal);
        signal
    }

    /// Ends the declarations. All is unknown at first.
    pub fn start(&mut self) {
        self.line("$enddefinitions $end\n#0\n$dumpvars");
        for signal in std::mem::take(&mut self.signals) {
            self.unknown(signal);
        }
        self.line("$end");
    }

    pub fn unknown(&mut self, signal: Signal) {
        self.text.extend_from_slice(match signal.form {
            Form::BIT => b"x",
            Form::Unsigned(_) | Form::Signed(_) => b"bx ",
            Form::Real => b"rnan ",
            Form::Text => b"sx ",
        });
        self.name(signal);
    }

    #[inline]
    pub fn bit(&mut self, signal: Signal, level: Option<bool>) {
        (self.text).push(level.map_or(b'x', |level| b'0' + u8::from(level)));
        self.name(signal);
    }

    #[inline]
    pub fn set(&mut self, signal: Signal, cell: &Cell) {
        let number = cell.integer().unwrap_or(0) as u64;
        match (signal.form, cell) {
            (Form::BIT, _) => self.text.push(b'0' + (number & 1) as u8),
            (Form::Unsigned(bits) | Form::Signed(bits), Cell::Wide(_, words)) => {
                self.wide(bits, words)
            }
            (Form::Unsigned(bits) | Form::Signed(bits), _) => {
                self.binary(number & hwtrace_ctf::bits::mask(bits.min(64)));
            }
            (Form::Real, _) => self.real(cell),
            (Form::Text, _) => self.string(cell),
        }
        self.name(signal);
    }

    #[inline]
    fn name(&mut self, signal: Signal) {
        let end = self.text.len() + usize::from(signal.length);
        self.text.extend_from_slice(&signal.code);
        self.text.truncate(end);
    }

    /// Readers fill in the leading zeros.
    #[inline]
    fn binary(&mut self, number: u64) {
        let digits = 64 - (number | 1).leading_zeros() as usize;
        self.text.push(b'b');
        let (end, mut rest) = (self.text.len() + digits, number << (64 - digits));
        while self.text.len() < end {
            self.text.extend_from_slice(&BINARY[(rest >> 56) as usize]);
            rest <<= 8;
        }
        self.text.truncate(end);
        self.text.push(b' ');
    }

    fn wide(&mut self, bits: u32, words: &[u32]) {
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
        let digits = (0..bits).rev().map(|bit| word(bit / 32) >> (bit % 32) & 1);
        self.text.push(b'b');
        self.text.extend(digits.map(|digit| b'0' + digit as u8));
        self.text.push(b' ');
    }

    fn real(&mut self, cell: &Cell) {
        self.text.push(b'r');
        match cell.float() {
            Some(number) if number.is_finite() => json::cell(&mut self.text, cell),
            Some(f64::INFINITY) => self.text.extend_from_slice(b"inf"),
            Some(f64::NEG_INFINITY) => self.text.extend_from_slice(b"-inf"),
            _ => self.text.extend_from_slice(b"nan"),
        }
        self.text.push(b' ');
    }

    /// A value is one word, so a space is escaped, and stands for the empty text too.
    fn string(&mut self, cell: &Cell) {
        let mut spelled = Vec::new();
        match cell {
            Cell::Text(_) | Cell::Null => {}
            Cell::Blob(_) => json::hexadecimal(&mut spelled, cell),
            _ => json::cell(&mut spelled, cell),
        }
        let bytes = match cell {
            Cell::Text(text) => text.as_bytes(),
            _ => &spelled,
        };
        self.text.push(b's');
        for &byte in if bytes.is_empty() { b" " } else { bytes } {
            if byte.is_ascii_graphic() && byte != b'\\' {
                self.text.push(byte);
            } else {
                let [high, middle, low] = [6, 3, 0].map(|shift| b'0' + (byte >> shift & 7));
                self.text.extend_from_slice(&[b'\\', high, middle, low]);
            }
        }
        self.text.push(b' ');
    }
}
