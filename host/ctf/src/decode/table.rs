//! The events of a stream whose layout their id decides: each is one look-up and a skip.
//!
//! Padding depends on where an event begins, so the table has a row for each offset within an
//! 8-byte word where that matters. An event that is not in the table is left to the operations.

use super::compile::StreamPlan;
use super::ops::{Op, Read, Source};
use crate::bits::{self, ByteOrder};
use crate::{Role, StreamClass};

/// The entries of all a trace's tables together, which bounds their memory.
pub(super) const MOST_ENTRIES: usize = 1 << 20;
const MOST_IDS: u64 = 1 << 16;
/// An event with more operations, or a variant with more ranges, is not worth working out.
const MOST_STEPS: usize = 64;
/// The largest alignment within an event that the rows provide for.
const WORD_BITS: u32 = 64;

#[derive(Debug, Default)]
pub(super) struct Table {
    key: Key,
    /// The length of a row.
    ids: usize,
    /// The bits of an event's byte offset that choose the row.
    row_mask: usize,
    entries: Vec<Entry>,
    /// For each entry, the bytes to the next event, or 0 if this one is not in the table. Each step
    /// waits for the one before on this load alone, which is quickest from an array of its own.
    strides: Vec<u32>,
}

/// What all the events in a table have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Key {
    big_endian: bool,
    id: Place,
    id_bits: u32,
    time_bits: u32,
}

/// Where a field lies in an event: in the 8-byte word at `byte`, `shift` bits from its low end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Place {
    byte: u16,
    shift: u8,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// To this event's last bit.
    bits: u32,
    class: u32,
    time: Place,
}

/// How far a packet has been read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    /// The end of the last event, in bits.
    pub offset: u64,
    pub clock: u64,
}

impl Table {
    /// Takes its entries out of `room`, and is empty if that is too small.
    pub fn new(stream: &StreamClass, plan: &StreamPlan, room: &mut usize) -> Self {
        let start_alignment = plan.event_alignment.max(8);
        let bodies = plan.events.iter().map(|event| &event.body);
        let realigns = bodies
            .chain([&plan.event_head])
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
            return Self::default();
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
        shared_key.map_or_else(Self::default, |key| Self {
            key,
            ids,
            row_mask: rows - 1,
            entries,
            strides,
        })
    }

    /// Steps over events that end by `end`, from the one at bit `start`, until one is not in the
    /// table or `each`, which is given its class, returns false.
    #[inline(always)]
    pub fn skim(
        &self,
        packet: &[u8],
        start: u64,
        end: u64,
        progress: &mut Progress,
        each: impl FnMut(usize) -> bool,
    ) {
        if !start.is_multiple_of(8) {
            return;
        }
        let byte = (start / 8) as usize;
        match (self.key.big_endian, self.row_mask != 0) {
            (false, false) => self.skim_as::<false, false>(packet, byte, end, progress, each),
            (false, true) => self.skim_as::<false, true>(packet, byte, end, progress, each),
            (true, _) => self.skim_as::<true, true>(packet, byte, end, progress, each),
        }
    }

    #[inline(always)]
    fn skim_as<const BIG_ENDIAN: bool, const ROWS: bool>(
        &self,
        packet: &[u8],
        mut byte: usize,
        end: u64,
        progress: &mut Progress,
        mut each: impl FnMut(usize) -> bool,
    ) {
        let field = |bytes: &[u8], byte: usize, shift: u8| {
            let word = word_at(bytes, byte);
            (if BIG_ENDIAN { word.swap_bytes() } else { word }) >> (shift & 63)
        };
        let from_id = packet.get(self.key.id.byte.into()..).unwrap_or_default();
        let (id_mask, time_mask) = (bits::mask(self.key.id_bits), bits::mask(self.key.time_bits));
        let Progress {
            mut offset,
            mut clock,
        } = *progress;
        while (byte as u64) * 8 < end {
            let first = if ROWS {
                (byte & self.row_mask) * self.ids
            } else {
                0
            };
            let id = field(from_id, byte, self.key.id.shift) & id_mask;
            if id >= self.ids as u64 {
                break;
            }
            let stride = self.strides[first..][id as usize];
            let entry = &self.entries[first + id as usize];
            let event_end = byte as u64 * 8 + u64::from(entry.bits);
            if stride == 0 || event_end > end {
                break;
            }
            let time = field(
                packet,
                byte + usize::from(entry.time.byte),
                entry.time.shift,
            );
            clock = clock.wrapping_add(time.wrapping_sub(clock) & time_mask);
            offset = event_end;
            byte += stride as usize;
            if !each(entry.class as usize) {
                break;
            }
        }
        *progress = Progress { offset, clock };
    }
}

/// The little-endian word at `byte`, with zeros past the end.
#[inline(always)]
fn word_at(packet: &[u8], byte: usize) -> u64 {
    match packet
        .get(byte..byte.wrapping_add(8))
        .and_then(<[u8]>::first_chunk)
    {
        Some(&word) => u64::from_le_bytes(word),
        None => bits::extract_bytewise(packet, byte, 0, 64, ByteOrder::Little),
    }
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

    /// The event's key, entry and stride in bytes.
    fn event(mut self, plan: &StreamPlan, class: usize) -> Option<(Key, Entry, u32)> {
        self.run(&plan.event_head)?;
        self.run(&plan.events[class].body)?;
        let identified = match self.key.id_bits {
            0 => plan.events.len() == 1,
            width => self.id <= bits::mask(width),
        };
        let stride = bits::align(self.offset, plan.event_alignment) - self.start;
        let entry = Entry {
            bits: (self.offset - self.start).try_into().ok()?,
            class: class.try_into().ok()?,
            time: self.time,
        };
        (identified && stride.is_multiple_of(8)).then_some((
            self.key,
            entry,
            u32::try_from(stride).ok()? / 8,
        ))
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
