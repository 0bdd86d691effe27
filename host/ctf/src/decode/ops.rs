//! The operations that step over fields, reading only those that decide the layout or have a role.

use std::ops::RangeInclusive;

use super::Cause;
use crate::Role;
use crate::bits::{self, ByteOrder};

#[derive(Debug)]
#[repr(u8)]
pub(super) enum Op {
    Align(u32),
    Skip(u64),
    Read(Read),
    /// Steps over an array of bytes that has a role.
    Bytes {
        role: Role,
        bits: u64,
    },
    /// Steps past the next zero byte.
    String,
    /// Steps over elements of one size that hold nothing to read.
    Elements {
        count: Count,
        stride_bits: u64,
        last_bits: u64,
    },
    /// Runs `body` for each element.
    Repeat {
        count: Count,
        body: Box<[Op]>,
    },
    Switch(Box<Switch>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub bits: u32,
    pub order: ByteOrder,
    pub role: Option<Role>,
    pub keep: Option<Source>,
}

/// An integer that a length or a selector refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Source {
    pub slot: u32,
    pub signed: bool,
}

impl Source {
    /// What the slot holds for a field of these bits.
    #[inline]
    pub fn kept(self, raw: u64, width: u32) -> u64 {
        if self.signed {
            bits::sign_extend(raw, width) as u64
        } else {
            raw
        }
    }

    /// The number that the slot's content stands for.
    #[inline]
    pub fn value(self, kept: u64) -> i128 {
        if self.signed {
            (kept as i64).into()
        } else {
            kept.into()
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Count {
    Fixed(u64),
    Slot(u32),
}

#[derive(Debug)]
pub(super) struct Switch {
    pub selector: Source,
    /// Each range, and the index of the arm that it chooses.
    pub ranges: Vec<(RangeInclusive<i128>, usize)>,
    pub arms: Vec<Box<[Op]>>,
}

impl Switch {
    #[inline]
    pub fn arm(&self, kept: u64) -> Option<&[Op]> {
        let value = self.selector.value(kept);
        let (_, index) = self
            .ranges
            .iter()
            .find(|(range, _)| range.contains(&value))?;
        Some(&self.arms[*index])
    }
}

/// The values of the sources read so far. Only a layout with dozens of them uses the heap.
#[derive(Clone, Debug, Default)]
pub(super) struct Slots {
    first: [u64; Self::INLINE],
    rest: Vec<u64>,
}

impl Slots {
    const INLINE: usize = 24;

    #[inline]
    pub fn get(&self, slot: u32) -> u64 {
        let slot = slot as usize;
        self.first
            .get(slot)
            .or_else(|| self.rest.get(slot - Self::INLINE))
            .copied()
            .unwrap_or(0)
    }

    #[inline]
    pub fn set(&mut self, slot: u32, value: u64) {
        match self.first.get_mut(slot as usize) {
            Some(place) => *place = value,
            None => self.spill(slot as usize - Self::INLINE, value),
        }
    }

    #[cold]
    fn spill(&mut self, index: usize, value: u64) {
        self.rest.resize(self.rest.len().max(index + 1), 0);
        self.rest[index] = value;
    }
}

/// Takes the fields that have a role.
pub(super) trait Roles {
    /// The integer of `width` bits at `offset` holds `raw`.
    fn integer(&mut self, role: Role, raw: u64, width: u32, offset: u64);

    /// An array of bytes lies at `offset`.
    fn bytes(&mut self, _role: Role, _bits: u64, _offset: u64) {}
}

/// Ignores them.
impl Roles for () {
    fn integer(&mut self, _: Role, _: u64, _: u32, _: u64) {}
}

/// A position in a packet.
#[derive(Clone, Debug)]
pub(super) struct Cursor<'a> {
    pub bytes: &'a [u8],
    /// In bits; never past `end`.
    pub offset: u64,
    /// In bits; never past the end of `bytes`.
    pub end: u64,
    pub slots: Slots,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            offset: 0,
            end: bytes.len() as u64 * 8,
            slots: Slots::default(),
        }
    }

    #[inline]
    fn move_to(&mut self, offset: u64) -> Result<(), Cause> {
        if offset > self.end {
            return Err(Cause::Overrun);
        }
        self.offset = offset;
        Ok(())
    }

    #[inline]
    pub fn align(&mut self, alignment: u32) -> Result<(), Cause> {
        self.move_to(bits::align(self.offset, alignment))
    }

    #[inline]
    pub fn skip(&mut self, bits: u64) -> Result<(), Cause> {
        self.move_to(self.offset.saturating_add(bits))
    }

    #[inline(always)]
    pub fn integer(&mut self, width: u32, order: ByteOrder) -> Result<u64, Cause> {
        let start = self.offset;
        self.move_to(start + u64::from(width))?;
        Ok(bits::extract(self.bytes, start, width, order))
    }

    /// The text from this byte boundary to the next zero, which is passed too.
    #[inline]
    pub fn string(&mut self) -> Result<&'a [u8], Cause> {
        let rest = &self.bytes[(self.offset / 8) as usize..];
        let text = &rest[..memchr::memchr(0, rest).ok_or(Cause::Overrun)?];
        self.skip((text.len() as u64 + 1) * 8).map(|()| text)
    }

    #[inline]
    fn count(&self, count: Count) -> u64 {
        match count {
            Count::Fixed(count) => count,
            Count::Slot(slot) => self.slots.get(slot),
        }
    }

    #[inline(always)]
    pub fn run(&mut self, ops: &[Op], roles: &mut impl Roles) -> Result<(), Cause> {
        for op in ops {
            let start = self.offset;
            match op {
                Op::Align(alignment) => self.align(*alignment)?,
                Op::Skip(bits) => self.skip(*bits)?,
                Op::Read(read) => {
                    let raw = self.integer(read.bits, read.order)?;
                    if let Some(source) = read.keep {
                        self.slots.set(source.slot, source.kept(raw, read.bits));
                    }
                    if let Some(role) = read.role {
                        roles.integer(role, raw, read.bits, start);
                    }
                }
                Op::Bytes { role, bits } => {
                    self.skip(*bits)?;
                    roles.bytes(*role, *bits, start);
                }
                Op::String => _ = self.string()?,
                Op::Elements {
                    count,
                    stride_bits,
                    last_bits,
                } => {
                    if let Some(before_last) = self.count(*count).checked_sub(1) {
                        self.skip(
                            stride_bits
                                .saturating_mul(before_last)
                                .saturating_add(*last_bits),
                        )?;
                    }
                }
                Op::Repeat { count, body } => self.repeat(self.count(*count), body, roles)?,
                Op::Switch(switch) => {
                    let kept = self.slots.get(switch.selector.slot);
                    self.repeat(1, switch.arm(kept).ok_or(Cause::NoChoice(kept))?, roles)?;
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn repeat(&mut self, count: u64, body: &[Op], roles: &mut impl Roles) -> Result<(), Cause> {
        for _ in 0..count {
            let start = self.offset;
            self.run(body, roles)?;
            // An element that took no space read nothing, so all the others are like it.
            if self.offset == start {
                break;
            }
        }
        Ok(())
    }
}
