//! The events of a stream whose layout their id decides: each is one look-up and a skip. Where
//! the id decides all but the body, the look-up still saves running the header's operations.
//!
//! Padding depends on where an event begins, so the table has a row for each offset within an
//! 8-byte word where that matters. An event that is not in the table is left to the operations.

use super::compile::StreamPlan;
use super::cursor::Cursor;
use super::events::Found;
use super::ops::Op;
use super::rehearsal::Rehearsal;
use crate::StreamClass;
use crate::bits::{self, ByteOrder};

/// The entries of all a trace's tables together, which bounds their memory.
pub(super) const MOST_ENTRIES: usize = 1 << 20;
const MOST_IDS: u64 = 1 << 16;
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
    /// For each entry, the bytes to the next event, or 0 if the id does not decide them. Each step
    /// waits for the one before on this load alone, which is quickest from an array of its own.
    strides: Vec<u32>,
    has_varying_bodies: bool,
}

/// What all the events in a table have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Key {
    pub big_endian: bool,
    pub id: Place,
    pub id_bits: u32,
    pub time_bits: u32,
}

/// Where a field lies in an event: in the 8-byte word at `byte`, `shift` bits from its low end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Place {
    pub byte: u16,
    pub shift: u8,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    /// To this event's last bit, or to its body if that `varies`.
    pub bits: u32,
    pub class: u32,
    pub time: Place,
    pub header_bits: u16,
    pub varies: bool,
}

/// How far a packet has been read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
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
            has_varying_bodies: entries.iter().any(|entry| entry.varies),
            entries,
            strides,
        })
    }
}

impl StreamPlan {
    /// Steps over the events from `progress` on, until one is not in the table, does not decode, or
    /// has `each` return false. `cursor` lends its bytes, its end and its slots.
    #[inline(always)]
    pub fn skim(
        &self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        each: impl FnMut(Found) -> bool,
    ) {
        let table = &self.table;
        match (
            table.key.big_endian,
            table.row_mask != 0,
            table.has_varying_bodies,
        ) {
            (false, false, false) => self.skim_as::<false, false, false>(cursor, progress, each),
            (false, true, false) => self.skim_as::<false, true, false>(cursor, progress, each),
            (false, _, true) => self.skim_as::<false, true, true>(cursor, progress, each),
            (true, _, false) => self.skim_as::<true, true, false>(cursor, progress, each),
            (true, _, true) => self.skim_as::<true, true, true>(cursor, progress, each),
        }
    }

    #[inline(always)]
    fn skim_as<const BIG_ENDIAN: bool, const ROWS: bool, const BODIES: bool>(
        &self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        mut each: impl FnMut(Found) -> bool,
    ) {
        let (table, packet, end) = (&self.table, cursor.bytes, cursor.end);
        let field = |bytes: &[u8], byte: usize, shift: u8| {
            let word = word_at(bytes, byte);
            (if BIG_ENDIAN { word.swap_bytes() } else { word }) >> (shift & 63)
        };
        let byte_after = |offset| {
            let start = bits::align(offset, self.event_alignment);
            (if start.is_multiple_of(8) {
                start / 8
            } else {
                end
            }) as usize
        };
        let from_id = packet.get(table.key.id.byte.into()..).unwrap_or_default();
        let (id_mask, time_mask) = (
            bits::mask(table.key.id_bits),
            bits::mask(table.key.time_bits),
        );
        let Progress {
            mut offset,
            mut clock,
        } = *progress;
        let mut byte = byte_after(offset);
        while (byte as u64) * 8 < end {
            let start = byte as u64 * 8;
            let first = if ROWS {
                (byte & table.row_mask) * table.ids
            } else {
                0
            };
            let id = field(from_id, byte, table.key.id.shift) & id_mask;
            if id >= table.ids as u64 {
                break;
            }
            let stride = table.strides[first..][id as usize];
            let entry = &table.entries[first + id as usize];
            let known_end = start + u64::from(entry.bits);
            if known_end > end {
                break;
            }
            let time = field(
                packet,
                byte + usize::from(entry.time.byte),
                entry.time.shift,
            );
            if stride != 0 {
                (offset, byte) = (known_end, byte + stride as usize);
            } else if BODIES && entry.varies {
                cursor.offset = known_end;
                let body = &self.events[entry.class as usize].body;
                if cursor.run(body, &mut ()).is_err() || cursor.offset == offset {
                    break;
                }
                (offset, byte) = (cursor.offset, byte_after(cursor.offset));
            } else {
                break;
            }
            clock = clock.wrapping_add(time.wrapping_sub(clock) & time_mask);
            let found = Found {
                class: entry.class as usize,
                clock,
                start,
                header_end: start + u64::from(entry.header_bits),
                end: offset,
            };
            if !each(found) {
                break;
            }
        }
        *progress = Progress { offset, clock };
    }
}

/// A row of events that are all of one class.
pub(super) struct Run {
    pub class: usize,
    pub events: u64,
}

impl StreamPlan {
    /// Steps over the events from `progress` on that have the first one's id and size, short of the
    /// packet's last few bytes. No step waits for a look-up, so it takes a third of the time.
    #[inline(never)]
    pub fn skim_run(&self, cursor: &Cursor, progress: &mut Progress) -> Option<Run> {
        let Table { key, .. } = self.table;
        let start = bits::align(progress.offset, self.event_alignment);
        let byte = start.is_multiple_of(8).then_some(start as usize / 8)?;
        let field = |event: &[u8], place: Place, width| {
            let word = u64::from_le_bytes(*event.get(place.byte.into()..)?.first_chunk()?);
            let word = if key.big_endian {
                word.swap_bytes()
            } else {
                word
            };
            Some(word >> (place.shift & 63) & bits::mask(width))
        };
        let rest = cursor.bytes.get(byte..)?;
        let id = field(rest, key.id, key.id_bits).filter(|&id| id < self.table.ids as u64)?;
        let index = (byte & self.table.row_mask) * self.table.ids + id as usize;
        let (entry, stride) = (
            self.table.entries[index],
            self.table.strides[index] as usize,
        );
        if stride == 0 || stride & self.table.row_mask != 0 {
            return None;
        }
        let room = cursor.end.checked_sub(start + u64::from(entry.bits))? as usize / 8;
        let reach = usize::from(key.id.byte.max(entry.time.byte)) + 8;
        let (mut events, mut clock) = (0, progress.clock);
        for event in rest[..rest.len().min(room + reach)]
            .windows(reach)
            .step_by(stride)
        {
            if field(event, key.id, key.id_bits)? != id {
                break;
            }
            let time = field(event, entry.time, 64)?;
            clock = clock.wrapping_add(time.wrapping_sub(clock) & bits::mask(key.time_bits));
            events += 1;
        }
        let last_start = start + 8 * stride as u64 * u64::checked_sub(events, 1)?;
        let (offset, class) = (last_start + u64::from(entry.bits), entry.class as usize);
        *progress = Progress { offset, clock };
        Some(Run { class, events })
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
