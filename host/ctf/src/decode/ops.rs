//! The operations that step over fields, reading only those that decide the layout or have a role.

use std::ops::RangeInclusive;

use crate::bits::{self, ByteOrder};
use crate::{Integer, Role};

#[derive(Debug)]
#[repr(u8)]
pub(super) enum Op {
    Align(u32),
    Skip(u64),
    Read(Read),
    /// Reads an integer of variable length, or with its bits reversed.
    ReadCoded(Box<(Read, Integer)>),
    /// Steps over an array of bytes that has a role.
    Bytes {
        role: Role,
        bits: u64,
    },
    /// Steps past the next zero byte.
    String,
    /// Steps past the next code unit of zero.
    WideString {
        unit_bytes: usize,
    },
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

/// Whether `ops` read no field with a role, and need no slot below `first_slot`.
pub(super) fn stand_alone(ops: &[Op], first_slot: u32) -> bool {
    let own = |count: &Count| !matches!(*count, Count::Slot(slot) if slot < first_slot);
    ops.iter().all(|op| match op {
        Op::Align(_) | Op::Skip(_) | Op::String | Op::WideString { .. } => true,
        Op::Read(read) => read.role.is_none(),
        Op::ReadCoded(coded) => coded.0.role.is_none(),
        Op::Bytes { .. } => false,
        Op::Elements { count, .. } => own(count),
        Op::Repeat { count, body } => own(count) && stand_alone(body, first_slot),
        Op::Switch(switch) => {
            switch.selector.slot >= first_slot
                && switch.arms.iter().all(|arm| stand_alone(arm, first_slot))
        }
    })
}
