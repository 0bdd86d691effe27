//! Turns a link's bytes into packets of bare events.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::pace::Pace;
use super::packer::Packer;
use super::splitter::{Patience, Splitter, UNDECLARED_TIMES};
use crate::amount::Moment;
use crate::layout::BareShape;
use crate::options::DeviceOptions;
use crate::packet::Packet;

pub(crate) struct BareFramer {
    splitter: Splitter,
    packer: Packer,
    is_timed: bool,
    /// The bytes that it has been given, and how many that was at the last tick.
    pub bytes: u64,
    bytes_at_tick: u64,
}

impl BareFramer {
    pub fn new(shape: &Arc<BareShape>, options: &DeviceOptions) -> Self {
        let pace = Pace::new(shape.time_bits, options.true_hz(shape.frequency_hz));
        Self {
            splitter: Splitter::new(Arc::clone(shape), pace),
            packer: Packer::new(Arc::clone(shape), pace, options.is_timed),
            is_timed: options.is_timed,
            bytes: 0,
            bytes_at_tick: 0,
        }
    }

    /// Takes the link's next bytes.
    pub fn push(&mut self, bytes: &[u8], arrival: Moment) {
        self.bytes += bytes.len() as u64;
        self.splitter.push(bytes, arrival);
        self.splitter.split(Patience::Wait, &mut self.packer);
    }

    /// Closes what a device has sent so far. A plain recording's packets depend on its bytes alone.
    pub fn tick(&mut self) {
        if self.is_timed {
            let is_idle = std::mem::replace(&mut self.bytes_at_tick, self.bytes) == self.bytes;
            let patience = match is_idle {
                true => Patience::Idle,
                false => Patience::Brisk,
            };
            self.splitter.split(patience, &mut self.packer);
            self.packer.close(!is_idle);
        }
    }

    /// Closes all that is left. What comes next does not follow on from it.
    pub fn end(&mut self) {
        self.splitter.split(Patience::End, &mut self.packer);
        self.packer.close(false);
        self.packer.mark_gap();
    }

    /// The next packet that is closed.
    pub fn next(&mut self) -> Option<Packet<'static>> {
        self.packer.closed.pop_front()
    }

    /// The bytes that were no believable event.
    pub fn bytes_skipped(&self) -> u64 {
        self.splitter.skipped
    }

    /// How often each id has come that the metadata lacks.
    pub fn undeclared(&self) -> BTreeMap<u64, u64> {
        let ids = self
            .splitter
            .undeclared
            .iter()
            .map(|(&id, &count)| (id, count));
        ids.filter(|&(_, count)| count >= UNDECLARED_TIMES)
            .collect()
    }
}
