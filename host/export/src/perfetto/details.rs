//! The name and the arguments of a slice, an instant or a sample.

use super::proto::{Encoder, annotation, event};
use crate::cell::Cell;
use crate::json;

/// The arguments that are ours. A field of such a name gains a number.
pub const OWN: [&str; 3] = ["cycle", "end_cycle", CUT_SHORT_BY];

/// The numbers of the first two names, which are interned first.
pub const CYCLE: u64 = 1;
pub const END_CYCLE: u64 = 2;

const CUT_SHORT_BY: &str = "cut_short_by";

/// Why the real end of a slice is not known.
pub const A_LOSS: &str = "a loss";
pub const THE_END: &str = "the end of what was observed";

/// The rest of a track's event.
pub struct Details<'a>(pub &'a mut Encoder);

impl Details<'_> {
    /// A name that has been interned.
    #[inline]
    pub fn name(&mut self, id: u64) {
        self.0.number(event::NAME_IID, id);
    }

    /// A name that is not worth remembering.
    pub fn spell_name(&mut self, name: &str) {
        self.0.string(event::NAME, name);
    }

    /// `name` has been interned.
    #[inline(always)]
    pub fn argument(&mut self, name: u64, cell: &Cell) {
        if !matches!(cell, Cell::Null) {
            self.0.message(event::DEBUG_ANNOTATIONS, |out| {
                out.number(annotation::NAME_IID, name);
                value(out, cell);
            });
        }
    }

    #[inline(always)]
    pub fn cycle(&mut self, cycle: u64) {
        self.argument(CYCLE, &Cell::Unsigned(cycle));
    }

    pub fn cut_short_by(&mut self, cause: &str) {
        self.spell_argument(CUT_SHORT_BY, cause);
    }

    /// What an ELF file says of it, if anything.
    #[inline]
    pub fn text(&mut self, text: Option<String>) {
        text.inspect(|text| self.spell_argument("hwtrace_text", text));
    }

    fn spell_argument(&mut self, name: &str, text: &str) {
        self.0.message(event::DEBUG_ANNOTATIONS, |out| {
            out.string(annotation::NAME, name);
            out.string(annotation::STRING_VALUE, text);
        });
    }
}

/// Perfetto keeps every integer as a signed one, so those of 2^63 and more are given as text.
#[inline]
fn value(out: &mut Encoder, cell: &Cell) {
    const MOST: u64 = i64::MAX as u64;
    match *cell {
        Cell::Unsigned(number @ ..=MOST) => out.number(annotation::UINT_VALUE, number),
        Cell::Address(number @ ..=MOST) => out.number(annotation::POINTER_VALUE, number),
        Cell::Signed(number) => out.number(annotation::INT_VALUE, number.cast_unsigned()),
        _ => rarer_value(out, cell),
    }
}

fn rarer_value(out: &mut Encoder, cell: &Cell) {
    match *cell {
        Cell::Null | Cell::Signed(_) => {}
        Cell::Unsigned(number) => out.string(annotation::STRING_VALUE, number.to_string()),
        Cell::Address(number) => out.string(annotation::STRING_VALUE, format!("{number:#x}")),
        Cell::Boolean(truth) => out.number(annotation::BOOL_VALUE, truth.into()),
        Cell::Single(number) => out.double(annotation::DOUBLE_VALUE, number.into()),
        Cell::Double(number) => out.double(annotation::DOUBLE_VALUE, number),
        Cell::Text(ref text) => out.string(annotation::STRING_VALUE, text.as_bytes()),
        Cell::Blob(_) | Cell::Wide(..) => out.message(annotation::STRING_VALUE, |out| {
            json::hexadecimal(&mut out.0, cell);
        }),
        Cell::List(elements, ty) => {
            for element in elements {
                out.message(annotation::ARRAY_VALUES, |out| {
                    value(out, &Cell::kept(element, ty))
                });
            }
        }
        Cell::Nested(parts) => {
            for element in parts.elements().into_iter().flatten() {
                out.message(annotation::ARRAY_VALUES, |out| value(out, &element));
            }
            for (name, member) in parts.members() {
                out.message(annotation::DICT_ENTRIES, |out| {
                    out.string(annotation::NAME, name);
                    value(out, &member);
                });
            }
        }
    }
}
