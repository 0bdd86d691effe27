//! Works out an event's entry in the table.

use super::compile::StreamPlan;
use super::ops::{self, Op, Read, Source};
use super::table::{Entry, Key, Place};
use crate::Role;
use crate::bits::{self, ByteOrder};

/// An event with more operations, or a variant with more ranges, is not worth working out.
const MOST_STEPS: usize = 64;

/// A run of an event's operations that knows nothing of the data but the id. It gives up, with
/// `None`, where it would need more.
pub(super) struct Rehearsal {
    id: u64,
    start: u64,
    offset: u64,
    /// `offset` is right modulo this.
    known_alignment: u32,
    steps: usize,
    order: Option<ByteOrder>,
    key: Key,
    id_source: Option<Source>,
    time: Place,
}

impl Rehearsal {
    pub fn new(id: u64, start: u64, known_alignment: u32) -> Self {
        Self {
            id,
            start,
            offset: start,
            known_alignment,
            steps: 0,
            order: None,
            key: Key::default(),
            id_source: None,
            time: Place::default(),
        }
    }

    /// The event's key, entry and stride in bytes, which is 0 if its body varies.
    pub fn event(mut self, plan: &StreamPlan, class: usize) -> Option<(Key, Entry, u32)> {
        self.run(&plan.event_header)?;
        let header_bits = (self.offset - self.start).try_into().ok()?;
        self.run(&plan.event_context)?;
        let body = &plan.events[class].body;
        let (body_start, key) = (self.offset, self.key);
        let varies = self.run(body).is_none();
        if varies {
            (self.offset, self.key) = (body_start, key);
        }
        let identified = match self.key.id_bits {
            0 => plan.events.len() == 1,
            width => self.id <= bits::mask(width),
        };
        let entry = Entry {
            bits: (self.offset - self.start).try_into().ok()?,
            class: class.try_into().ok()?,
            header_bits,
            time: self.time,
            varies,
        };
        let stride = bits::align(self.offset, plan.event_alignment) - self.start;
        let stride = match varies {
            true => ops::stand_alone(body, plan.shared_slots).then_some(0)?,
            false => stride
                .is_multiple_of(8)
                .then_some(u32::try_from(stride).ok()? / 8)?,
        };
        identified.then_some((self.key, entry, stride))
    }

    fn run(&mut self, ops: &[Op]) -> Option<()> {
        for op in ops {
            self.steps += 1;
            match op {
                _ if self.steps > MOST_STEPS || self.offset > u32::MAX.into() => return None,
                Op::Align(alignment) if *alignment <= self.known_alignment => {
                    self.offset = bits::align(self.offset, *alignment);
                }
                Op::Skip(bits) => self.offset += u64::from(u32::try_from(*bits).ok()?),
                Op::Read(read) => self.read(read)?,
                Op::Switch(switch)
                    if Some(switch.selector) == self.id_source
                        && switch.ranges.len() <= MOST_STEPS =>
                {
                    self.run(switch.arm(switch.selector.kept(self.id, self.key.id_bits))?)?;
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn read(&mut self, read: &Read) -> Option<()> {
        match read.role {
            Some(Role::EventId) if self.key.id_bits == 0 => {
                (self.key.id, self.key.id_bits) = (self.place(read)?, read.bits);
                self.id_source = read.keep;
            }
            Some(Role::Timestamp) if self.key.time_bits == 0 => {
                (self.time, self.key.time_bits) = (self.place(read)?, read.bits);
            }
            Some(_) => return None,
            None => {}
        }
        self.offset += u64::from(read.bits);
        Some(())
    }

    fn place(&mut self, read: &Read) -> Option<Place> {
        let lead = (self.offset % 8) as u32;
        let spare = 64_u32.checked_sub(lead + read.bits)?;
        self.key.big_endian = read.order == ByteOrder::Big;
        let place = Place {
            byte: ((self.offset - self.start) / 8).try_into().ok()?,
            shift: if self.key.big_endian { spare } else { lead } as u8,
        };
        (*self.order.get_or_insert(read.order) == read.order).then_some(place)
    }
}
