//! The latest packets, held in memory until a trigger wants them.

use std::collections::VecDeque;
use std::sync::Arc;

use hwtrace_analysis::GRACE_NS;
use hwtrace_ctf::Dates;

use crate::amount::{Amount, Moment, nanoseconds};
use crate::clock::{Dated, Run};
use crate::ledger::OwnedEntry;
use crate::packet::Facts;

/// The memory for a history that is given as a time alone.
pub const DEFAULT_ROOM_BYTES: u64 = 64 << 20;

pub struct History {
    length: Amount,
    packets: VecDeque<Held>,
    bytes: u64,
    /// Whether a packet has given way for want of [`DEFAULT_ROOM_BYTES`].
    pub is_cramped: bool,
}

/// A [`Dated`] packet that can be kept.
pub struct Held {
    entry: OwnedEntry,
    run: Arc<Run>,
    dates: Option<Dates>,
    end: Moment,
}

impl Held {
    pub fn dated(&self) -> Dated<'_> {
        Dated {
            entry: self.entry.entry(),
            run: &self.run,
            dates: self.dates.as_ref(),
        }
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
    pub fn hold(&mut self, packet: Dated) {
        let end = packet.end();
        self.bytes += packet.entry.packet.bytes.len() as u64;
        self.packets.push_back(Held {
            entry: packet.entry.keep(),
            run: Arc::clone(packet.run),
            dates: packet.dates.cloned(),
            end,
        });
        // A trigger can lie in the past, in a packet that is still on its way.
        let start = self.start_for(end.saturating_sub(GRACE_NS));
        while let Some(oldest) = self.packets.front() {
            if oldest.end >= start {
                if !self.is_over_size() {
                    break;
                }
                self.is_cramped |= self.length.bytes.is_none();
            }
            self.bytes -= oldest.entry.entry().packet.bytes.len() as u64;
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
        time.map_or(Moment::MIN, |time| {
            trigger.saturating_sub(nanoseconds(time))
        })
    }

    fn is_over_size(&self) -> bool {
        let overhead = (self.packets.len() * size_of::<(Held, Facts)>()) as u64;
        match self.length.bytes {
            Some(most) => self.bytes > most,
            None => self.bytes + overhead > DEFAULT_ROOM_BYTES,
        }
    }
}
