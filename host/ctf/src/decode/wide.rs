//! The value of an integer of over 64 bits.

use std::fmt;

use super::cursor::mirror;
use crate::{ByteOrder, Integer, bits};

/// An integer of over 64 bits. It is borrowed from the packet, and displays in decimal.
#[derive(Clone, Copy)]
pub struct WideInteger<'a> {
    /// It begins `lead` bits into these.
    bytes: &'a [u8],
    lead: u8,
    bits: u32,
    order: ByteOrder,
    signed: bool,
    reversed_bits: bool,
}

impl<'a> WideInteger<'a> {
    /// The `integer` at bit `offset` of a packet that holds all of it.
    pub(super) fn new(packet: &'a [u8], offset: u64, integer: &Integer, order: ByteOrder) -> Self {
        Self {
            bytes: &packet[(offset / 8) as usize..],
            lead: (offset % 8) as u8,
            bits: integer.bits,
            order,
            signed: integer.signed,
            reversed_bits: integer.reversed_bits,
        }
    }

    /// The width of its field.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// Whether it is signed and below zero.
    pub fn is_negative(self) -> bool {
        self.signed && self.part(self.bits - 1, 1) == 1
    }

    /// Its two's complement in as many words as its width needs, the lowest first. The sign fills
    /// the rest of the last.
    pub fn words(self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
        (0..self.bits.div_ceil(32)).map(move |index| {
            let width = (self.bits - 32 * index).min(32);
            match self.part(32 * index, width) {
                raw if self.signed => bits::sign_extend(raw, width) as u32,
                raw => raw as u32,
            }
        })
    }

    /// Its absolute value, in as many words.
    fn magnitude(self) -> impl Iterator<Item = u32> {
        let is_negative = self.is_negative();
        let mut carry = true;
        self.words().map(move |mut word| {
            if is_negative {
                (word, carry) = (!word).overflowing_add(carry.into());
            }
            word
        })
    }

    /// `width` bits of the value, from bit `low` up.
    fn part(self, low: u32, width: u32) -> u64 {
        let offset = match (self.order == ByteOrder::Little) != self.reversed_bits {
            true => low,
            false => self.bits - low - width,
        };
        let offset = u64::from(self.lead) + u64::from(offset);
        match bits::extract(self.bytes, offset, width, self.order) {
            raw if self.reversed_bits => mirror(raw, width),
            raw => raw,
        }
    }
}

impl fmt::Display for WideInteger<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const BILLION: u64 = 1_000_000_000;
        // Each long division gives nine digits, the lowest first.
        let (mut words, mut groups) = (self.magnitude().collect::<Vec<_>>(), Vec::new());
        while let Some(top) = words.iter().rposition(|&word| word != 0) {
            words.truncate(top + 1);
            groups.push(words.iter_mut().rfold(0, |rest, word| {
                let dividend = rest << 32 | u64::from(*word);
                *word = (dividend / BILLION) as u32;
                dividend % BILLION
            }));
        }
        let mut digits = groups.pop().unwrap_or(0).to_string();
        digits.extend(groups.iter().rev().map(|group| format!("{group:09}")));
        f.pad_integral(!self.is_negative(), "", &digits)
    }
}

impl fmt::Debug for WideInteger<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The same number in the same width, however it is stored.
impl PartialEq for WideInteger<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.bits, self.is_negative()) == (other.bits, other.is_negative())
            && self.words().eq(other.words())
    }
}
