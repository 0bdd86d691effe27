//! Works out a stream's table, an event at a time.

use super::ops::{self, Op, Read, Source};
use super::plan::StreamPlan;
use super::table::{Entry, Key, Place, Table};
use crate::bits::{self, ByteOrder};
use crate::{Role, StreamClass};

/// An event with more operations, or a variant with more ranges, is not worth working out.
const MOST_STEPS: usize = 64;
const MOST_IDS: u64 = 1 << 16;
/// The largest alignment within an event that the rows provide for.
const WORD_BITS: u32 = 64;

/// A stream's table. It takes its entries out of `room`, and is empty if that is too small.
pub(super) fn table(stream: &StreamClass, plan: &StreamPlan, room: &mut usize) -> Table {
    let start_alignment = plan.event_alignment.max(8);
    let bodies = plan.events.iter().map(|event| &event.body);
    let realigns = bodies
        .chain([&plan.event_header, &plan.event_context])
        .any(|ops| aligns_beyond(ops, start_alignment));
    let rows = if realigns && start_alignment < WORD_BITS {
        WORD_BITS as usize / 8
    } else {
        1
    };
    let ids = stream
        .events
        .iter()
        .filter(|event| event.id < MOST_IDS)
        .map(|event| event.id + 1);
    let ids = ids.max().unwrap_or(0) as usize;
    let Some(left) = room.checked_sub(rows * ids) else {
        return Table::default();
    };
    *room = left;

    let mut entries = vec![Entry::default(); rows * ids];
    let mut strides = vec![0; rows * ids];
    let mut shared_key = None;
    for row in (0..rows).step_by(start_alignment as usize / 8) {
        for (class, event) in stream
            .events
            .iter()
            .enumerate()
            .filter(|(_, event)| event.id < MOST_IDS)
        {
            let rehearsal = Rehearsal::new(
                event.id,
                row as u64 * 8,
                start_alignment.max(rows as u32 * 8),
            );
            if let Some((key, entry, stride)) = rehearsal.event(plan, class)
                && *shared_key.get_or_insert(key) == key
            {
                let column = if key.id_bits == 0 {
                    0
                } else {
                    event.id as usize
                };
                entries[row * ids + column] = entry;
                strides[row * ids + column] = stride;
            }
        }
    }
    shared_key.map_or_else(Table::default, |key| Table {
        key,
        ids,
        row_mask: rows - 1,
        has_varying_bodies: entries.iter().any(|entry| entry.varies),
        entries,
        strides,
    })
}

fn aligns_beyond(ops: &[Op], known: u32) -> bool {
    ops.iter().any(|op| match op {
        Op::Align(alignment) => *alignment > known,
        Op::Switch(switch) => switch.arms.iter().any(|arm| aligns_beyond(arm, known)),
        _ => false,
    })
}

/// A run of an event's operations that knows nothing of the data but the id. It gives up, with
/// `None`, where it would need more.
struct Rehearsal {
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
    fn new(id: u64, start: u64, known_alignment: u32) -> Self {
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
    fn event(mut self, plan: &StreamPlan, class: usize) -> Option<(Key, Entry, u32)> {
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
