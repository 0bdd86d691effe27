//! Steps over events by a stream's table.

use super::cursor::Cursor;
use super::plan::StreamPlan;
use super::table::{Place, Table};
use crate::bits::{self, ByteOrder};

/// How far a packet has been read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The end of the last event, in bits.
    pub offset: u64,
    pub clock: u64,
}

/// What stepping over an event shows of it. Offsets are in bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Found {
    pub class: usize,
    pub clock: u64,
    pub start: u64,
    pub header_end: u64,
    pub end: u64,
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
        let id_mask = bits::mask(table.key.id_bits);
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
            clock = bits::widen(clock, time, entry.time_bits.into());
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
            clock = bits::widen(clock, time, entry.time_bits.into());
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
