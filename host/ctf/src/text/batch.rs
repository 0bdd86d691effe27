//! A stretch of merged events, which one worker formats with no help from the others.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use super::fields::MOST_TEXT_BYTES;
use super::line::{Lines, PacketText};
use super::stamp::{StampFormat, Stamper};
use super::turn::Turns;
use crate::decode::Found;
use crate::trace::{Block, Note, Ready};
use crate::{Event, Item, Reader};

/// A batch is full at this many events, notes, or bytes of events.
const EVENTS: usize = 4096;
const NOTES: usize = 256;
const EVENT_BYTES: u64 = 256 << 10;
/// It is also full once it holds blocks of this size that the batches before it did not.
const BLOCK_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Batch {
    serial: u64,
    /// The time or the cycles of the last event before it.
    previous: Option<i64>,
    /// Each is a block and an index into it.
    packets: Vec<(Arc<Block>, usize)>,
    events: Vec<Entry>,
    /// Each comes with the number of events before it.
    notes: Vec<(usize, Note)>,
    remarks: Vec<(usize, String)>,
}

struct Entry {
    /// An index into [`Batch::packets`].
    packet: usize,
    found: Found,
    /// Its time or its cycles, whichever is shown.
    stamp: i64,
}

/// Tells whether an item is printed.
pub(super) type Filter<'f> = dyn FnMut(&Item) -> bool + Send + 'f;

/// Gives the text that ends an event's line, if any does.
pub(super) type Remark = dyn Fn(&Event) -> Option<String> + Send + Sync;

/// Cuts a reader's items into batches.
pub(super) struct Source<'r> {
    reader: &'r mut Reader,
    filter: Option<&'r mut Filter<'r>>,
    remark: Option<Arc<Remark>>,
    counts_cycles: bool,
    shows_dates: bool,
    serial: u64,
    pub previous: Option<i64>,
    /// For each track, its last packet in a batch.
    latest: Vec<Option<Latest>>,
}

#[derive(Clone, Copy)]
struct Latest {
    /// The serial numbers of the batch and of the packet.
    serials: (u64, u64),
    block_serial: u64,
    /// Its index in [`Batch::packets`].
    index: usize,
}

impl<'r> Source<'r> {
    pub fn new(
        reader: &'r mut Reader,
        (filter, remark): (Option<&'r mut Filter<'r>>, Option<Arc<Remark>>),
        (counts_cycles, shows_dates): (bool, bool),
        previous: Option<i64>,
    ) -> Self {
        let latest = vec![None; reader.trace().streams().len()];
        Self {
            reader,
            filter,
            remark,
            counts_cycles,
            shows_dates,
            serial: 0,
            previous,
            latest,
        }
    }

    /// Makes `batch` the next one, and tells whether there was any.
    pub fn fill(&mut self, batch: &mut Batch) -> bool {
        (batch.serial, batch.previous) = (self.serial, self.previous);
        batch.packets.clear();
        batch.events.clear();
        batch.remarks.clear();
        let (mut event_bits, mut block_bytes) = (0, 0);
        while batch.events.len() < EVENTS
            && batch.notes.len() < NOTES
            && event_bits < 8 * EVENT_BYTES
            && block_bytes < BLOCK_BYTES
        {
            let Some(index) = self.reader.advance() else {
                let errors = std::iter::from_fn(|| self.reader.unread_error());
                batch
                    .notes
                    .extend(errors.map(|error| (batch.events.len(), Err(error))));
                break;
            };
            if self.filter.is_some() && !self.is_wanted(index) {
                continue;
            }
            if let Some(remark) = &self.remark
                && self.reader.track(index).note.is_none()
                && let Some(text) = self.reader.record(index).and_then(|it| remark(&it.event))
            {
                batch.remarks.push((batch.events.len(), text));
            }
            let track = self.reader.track(index);
            if track.note.is_some() {
                batch
                    .notes
                    .extend(track.note.take().map(|note| (batch.events.len(), note)));
            } else if let Some((block, packet, &Ready { found, time, .. })) = track.event() {
                let serials = (self.serial, track.packet_serial);
                let latest = self.latest[index].filter(|latest| latest.serials == serials);
                let packet = latest.map(|latest| latest.index).unwrap_or_else(|| {
                    let before = self.latest[index].replace(Latest {
                        serials,
                        block_serial: track.block_serial,
                        index: batch.packets.len(),
                    });
                    if before.is_none_or(|before| before.block_serial != track.block_serial) {
                        block_bytes += block.size_bytes();
                    }
                    batch.packets.push((Arc::clone(block), packet));
                    batch.packets.len() - 1
                });
                let stamp = if self.counts_cycles {
                    found.clock.cast_signed()
                } else if self.shows_dates {
                    time
                } else {
                    block.declared_time(found.clock, time)
                };
                if block.has_time() {
                    self.previous = Some(stamp);
                }
                event_bits += found.end - found.start;
                batch.events.push(Entry {
                    packet,
                    found,
                    stamp,
                });
            }
        }
        let is_any = !batch.events.is_empty() || !batch.notes.is_empty();
        self.serial += u64::from(is_any);
        is_any
    }

    /// Asks the filter about a track's item, and drops a notice that it refuses.
    #[inline]
    fn is_wanted(&mut self, index: usize) -> bool {
        let Some(filter) = &mut self.filter else {
            return true;
        };
        let note = &mut self.reader.track(index).note;
        match note {
            Some(Ok(notice)) if !filter(&Item::Notice(notice.clone())) => note.take().is_none(),
            Some(_) => true,
            None => (self.reader.record(index)).is_some_and(|record| filter(&Item::Event(record))),
        }
    }
}

/// What a worker keeps from batch to batch.
#[derive(Default)]
pub(super) struct Formatter {
    /// By the address of the stream class, which the reader keeps alive.
    lines: HashMap<usize, Lines>,
    text: Vec<u8>,
}

impl Formatter {
    pub fn print(&mut self, format: &StampFormat, batch: &mut Batch, turns: &Turns) {
        let turn = turns.of(batch.serial);
        let key = |(block, index): &(Arc<Block>, usize)| {
            std::ptr::from_ref(block.content(*index).class()).addr()
        };
        for packets in batch.packets.chunk_by(|a, b| key(a) == key(b)) {
            let (block, index) = &packets[0];
            self.lines
                .entry(key(&packets[0]))
                .or_insert_with(|| Lines::new(block.content(*index).class()));
        }
        let mut packets = Vec::with_capacity(batch.packets.len());
        for alike in batch.packets.chunk_by(|a, b| key(a) == key(b)) {
            let lines = &self.lines[&key(&alike[0])];
            packets.extend(alike.iter().map(|(block, index)| {
                (
                    PacketText::new(block.content(*index), lines),
                    block.has_time(),
                )
            }));
        }

        let (text, mut stamper) = (&mut self.text, Stamper::new(format, batch.previous));
        let (mut done, line_start) = (0, Cell::new(None));
        let spill = |text: &mut Vec<u8>| {
            turn.write(text, None);
            line_start.set(None);
        };
        let mut remarks = batch.remarks.iter().peekable();
        let notes = batch
            .notes
            .drain(..)
            .map(|(before, note)| (before, Some(note)));
        for (before, note) in notes.chain([(batch.events.len(), None)]) {
            for (index, entry) in (done..).zip(&batch.events[done..before]) {
                let remark = remarks.next_if(|(at, _)| *at == index);
                let (packet, has_time) = &mut packets[entry.packet];
                line_start.set(Some(text.len()));
                if *has_time {
                    stamper.stamp(text, entry.stamp);
                }
                if let Err(cause) = packet.event(text, &entry.found, &spill) {
                    let (block, index) = &batch.packets[entry.packet];
                    match line_start.get() {
                        Some(start) => text.truncate(start),
                        None => text.push(b'\n'),
                    }
                    turn.write(
                        text,
                        Some(Err(block.locate(*index, cause.at(entry.found.start)))),
                    );
                    continue;
                }
                if let Some((_, remark)) = remark {
                    text.pop();
                    text.extend(["  # ", remark, "\n"].concat().bytes());
                }
                if text.len() > MOST_TEXT_BYTES {
                    turn.write(text, None);
                }
            }
            turn.write(text, note);
            done = before;
        }
    }
}
