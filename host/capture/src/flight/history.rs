//! The latest packets, held in memory until a trigger wants them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use hwtrace_analysis::GRACE_NS;

use crate::amount::{Amount, Moment, nanoseconds};
use crate::ledger::{Entry, Place};
use crate::packet::{Facts, Packet};
use crate::store::{Dated, Run};

/// The memory for a history that is given as a time alone.
pub const DEFAULT_ROOM_BYTES: u64 = 64 << 20;

pub struct History {
    length: Amount,
    packets: VecDeque<Held>,
    bytes: u64,
    /// Whether a packet has given way for want of [`DEFAULT_ROOM_BYTES`].
    pub is_cramped: bool,
}

/// An [`Entry`] that owns its packet.
pub struct Held {
    packet: Packet<'static>,
    slot: usize,
    place: Place,
    previous: Option<Place>,
    run: Arc<Run>,
    arrival: SystemTime,
    end: Moment,
    /// Its stream's position in the summary.
    row: usize,
}

impl Held {
    /// Lends the packet, with its stream's row, as it was given.
    pub fn lend<T>(&self, borrow: impl FnOnce(Dated, usize) -> T) -> T {
        let entry = Entry {
            packet: &self.packet,
            slot: self.slot,
            place: self.place,
            previous: self.previous,
        };
        let packet = Dated {
            entry: &entry,
            run: &self.run,
            arrival: self.arrival,
        };
        borrow(packet, self.row)
    }
}

impl History {
    pub fn new(length: Amount) -> Self {
        Self {
            length,
            packets: VecDeque::new(),
            bytes: 0,
            is_cramped: false,
        }
    }

    /// Takes a packet, and lets go of those that no trigger can want any more.
    pub fn hold(&mut self, packet: Dated, row: usize) {
        let (entry, end) = (packet.entry, packet.end());
        self.bytes += entry.packet.bytes.len() as u64;
        self.packets.push_back(Held {
            packet: entry.packet.clone().into_owned(),
            slot: entry.slot,
            place: entry.place,
            previous: entry.previous,
            run: Arc::clone(packet.run),
            arrival: packet.arrival,
            end,
            row,
        });
        // A trigger can lie in the past, in a packet that is still on its way.
        let start = self.start_for(end - Moment::from(GRACE_NS));
        while let Some(oldest) = self.packets.front() {
            if oldest.end >= start {
                if !self.is_over_size() {
                    break;
                }
                self.is_cramped |= self.length.bytes.is_none();
            }
            self.bytes -= oldest.packet.bytes.len() as u64;
            self.packets.pop_front();
        }
    }

    /// Empties itself, and gives what leads up to a trigger at `moment`, and what came since.
    pub fn take(&mut self, moment: Moment) -> impl Iterator<Item = Held> + use<> {
        let start = self.start_for(moment);
        self.bytes = 0;
        let packets = std::mem::take(&mut self.packets).into_iter();
        packets.filter(move |held| held.end >= start)
    }

    fn start_for(&self, trigger: Moment) -> Moment {
        let time = self.length.time;
        time.map_or(Moment::MIN, |time| trigger - nanoseconds(time))
    }

    fn is_over_size(&self) -> bool {
        let overhead = (self.packets.len() * size_of::<(Held, Facts)>()) as u64;
        match self.length.bytes {
            Some(most) => self.bytes > most,
            None => self.bytes + overhead > DEFAULT_ROOM_BYTES,
        }
    }
}
