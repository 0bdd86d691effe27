//! A position in a packet, which reads single fields and runs operations.

use super::Cause;
use super::ops::{Count, Op, Read};
use crate::bits::{self, ByteOrder};
use crate::{Integer, Role};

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
pub(crate) struct Cursor<'a> {
    pub bytes: &'a [u8],
    /// In bits; never past `end`.
    pub offset: u64,
    /// In bits; never past the end of `bytes`.
    pub end: u64,
    /// Where the last field that ran past `end` would have ended, if that is known.
    pub(super) wanted: u64,
    pub(super) slots: Slots,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            offset: 0,
            end: bytes.len() as u64 * 8,
            wanted: 0,
            slots: Slots::default(),
        }
    }

    #[inline]
    fn move_to(&mut self, offset: u64) -> Result<(), Cause> {
        if offset > self.end {
            self.wanted = offset;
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

    /// The bits and the width of an integer that is stored in any way. One of variable length
    /// comes with its sign extended.
    #[inline]
    pub fn coded(&mut self, integer: &Integer, order: ByteOrder) -> Result<(u64, u32), Cause> {
        if integer.variable_length {
            return self.leb128(integer.signed);
        }
        let raw = self.integer(integer.bits, order)?;
        Ok((
            if integer.reversed_bits {
                mirror(raw, integer.bits)
            } else {
                raw
            },
            integer.bits,
        ))
    }

    fn leb128(&mut self, signed: bool) -> Result<(u64, u32), Cause> {
        // Ten bytes hold 70 bits. Any more may only repeat the sign.
        let (mut value, mut width) = (0_i128, 0);
        loop {
            let byte = self.integer(8, ByteOrder::Little)?;
            let digit = i128::from(byte & 0x7F);
            if width < 70 {
                value |= digit << width;
                width += 7;
            } else if digit != 0x7F * (value >> 69) {
                return Err(Cause::LongInteger);
            }
            if byte < 0x80 {
                break;
            }
        }
        let raw = if signed {
            i64::try_from(value << (128 - width) >> (128 - width)).map(i64::cast_unsigned)
        } else {
            u64::try_from(value)
        };
        Ok((raw.map_err(|_| Cause::LongInteger)?, width.min(64)))
    }

    /// The text from this byte boundary to the next zero, which is passed too.
    #[inline(always)]
    pub fn string(&mut self) -> Result<&'a [u8], Cause> {
        let rest = &self.bytes[(self.offset / 8) as usize..];
        let text = &rest[..first_zero(rest).ok_or(Cause::Overrun)?];
        self.skip((text.len() as u64 + 1) * 8).map(|()| text)
    }

    /// [`Cursor::string`] for code units of any size.
    pub fn wide_string(&mut self, unit_bytes: usize) -> Result<&'a [u8], Cause> {
        let rest = &self.bytes[(self.offset / 8) as usize..];
        let text = &rest[..first_zero_unit(rest, unit_bytes).ok_or(Cause::Overrun)?];
        self.skip((text.len() + unit_bytes) as u64 * 8)
            .map(|()| text)
    }

    /// The next `count` bytes from this byte boundary.
    #[inline]
    pub fn take_bytes(&mut self, count: u64) -> Result<&'a [u8], Cause> {
        let first = (self.offset / 8) as usize;
        self.skip(count.saturating_mul(8))?;
        Ok(&self.bytes[first..(self.offset / 8) as usize])
    }

    #[inline]
    fn count(&self, count: Count) -> u64 {
        match count {
            Count::Fixed(count) => count,
            Count::Slot(slot) => self.slots.get(slot),
        }
    }

    #[inline(always)]
    pub(super) fn run(&mut self, ops: &[Op], roles: &mut impl Roles) -> Result<(), Cause> {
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
                Op::ReadCoded(coded) => self.read_coded(&coded.0, &coded.1, roles)?,
                Op::Bytes { role, bits } => {
                    self.skip(*bits)?;
                    roles.bytes(*role, *bits, start);
                }
                Op::String => _ = self.string()?,
                Op::WideString { unit_bytes } => _ = self.wide_string(*unit_bytes)?,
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
    fn read_coded(
        &mut self,
        read: &Read,
        integer: &Integer,
        roles: &mut impl Roles,
    ) -> Result<(), Cause> {
        let start = self.offset;
        let (raw, width) = self.coded(integer, read.order)?;
        if let Some(source) = read.keep {
            self.slots.set(source.slot, source.kept(raw, width));
        }
        if let Some(role) = read.role {
            roles.integer(role, raw, width, start);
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

/// The low `width` bits of `raw`, in reverse.
pub(super) fn mirror(raw: u64, width: u32) -> u64 {
    raw.reverse_bits() >> (64 - width)
}

/// Most strings end within a few words, before a call to `memchr` would pay.
#[inline(always)]
pub(super) fn first_zero(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xFF;
    for (index, &word) in bytes.as_chunks().0.iter().take(4).enumerate() {
        let word = u64::from_le_bytes(word);
        let zeros = word.wrapping_sub(ONES) & !word & ONES << 7;
        if zeros != 0 {
            return Some(8 * index + zeros.trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr(0, bytes)
}

/// The byte offset of the first code unit of zero.
pub(super) fn first_zero_unit(bytes: &[u8], unit_bytes: usize) -> Option<usize> {
    let mut units = bytes.chunks_exact(unit_bytes);
    Some(unit_bytes * units.position(|unit| unit.iter().all(|&byte| byte == 0))?)
}
