//! A pipeline's first stage. All later ones are the same for packets and for bare events.

use crate::amount::Moment;
use crate::bare::BareFramer;
use crate::framer::{Frame, Framer};
use crate::input::Ending;
use crate::options::DeviceOptions;
use crate::trouble::Trouble;

/// So many packets in a row, of unknown metadata or of another key, are not put down to flipped bits.
const PACKETS_TO_WARN: u64 = 8;

pub enum Framing {
    Packets(Box<Framer>),
    Bare(Box<BareFramer>),
}

impl Framing {
    pub fn new(options: &DeviceOptions) -> Self {
        match options
            .layout
            .as_ref()
            .and_then(|layout| layout.bare.as_ref())
        {
            Some(shape) => Self::Bare(BareFramer::new(shape, options).into()),
            None => Self::Packets(Framer::new(options.layout.clone(), options.unpacker()).into()),
        }
    }

    pub fn push(&mut self, bytes: &[u8], arrival: Moment) {
        match self {
            Self::Packets(framer) => framer.push(bytes, arrival),
            Self::Bare(framer) => framer.push(bytes, arrival),
        }
    }

    pub fn tick(&mut self) {
        match self {
            Self::Packets(framer) => framer.tick(),
            Self::Bare(framer) => framer.tick(),
        }
    }

    /// Waits for nothing more of what has arrived so far.
    pub fn end(&mut self, ending: Ending) {
        match self {
            Self::Packets(framer) => framer.end(ending),
            Self::Bare(framer) => framer.end(),
        }
    }

    #[inline]
    pub fn next(&mut self) -> Option<Frame<'_>> {
        match self {
            Self::Packets(framer) => framer.next(),
            Self::Bare(framer) => framer.next().map(Frame::Packet),
        }
    }

    /// The bytes that have come, and those of them that were skipped. If it `has_stopped`, what it
    /// has not looked at does not count.
    pub fn bytes(&self, has_stopped: bool) -> (u64, u64) {
        match self {
            Self::Packets(framer) => {
                let reached = framer.waiting_at().filter(|_| has_stopped);
                (
                    reached.unwrap_or(framer.sightings().bytes),
                    framer.bytes_skipped(),
                )
            }
            Self::Bare(framer) => (framer.bytes, framer.bytes_skipped()),
        }
    }

    /// The skipped bytes that are kept in the hope of their metadata.
    pub fn bytes_waiting(&self) -> u64 {
        match self {
            Self::Packets(framer) => framer.bytes_waiting(),
            Self::Bare(_) => 0,
        }
    }

    /// The skipped bytes that may have been a packet.
    pub fn noise_bytes(&self) -> u64 {
        match self {
            Self::Packets(framer) => framer.noise_bytes(),
            Self::Bare(_) => 0,
        }
    }

    /// Why no packets are being found, if none has been or if that has stopped.
    pub fn trouble(&self, has_found: bool) -> Option<Trouble> {
        match self {
            Self::Packets(framer) => {
                let seen = framer.sightings();
                let is_stuck = seen.foreign_packets.max(seen.locked_packets) >= PACKETS_TO_WARN;
                (is_stuck || !has_found).then(|| framer.trouble())
            }
            Self::Bare(_) if has_found => None,
            Self::Bare(framer) if framer.bytes == 0 => Some(Trouble::Silence),
            Self::Bare(framer) => Some(Trouble::NoEvents {
                bytes: framer.bytes,
            }),
        }
    }

    /// The same, or what keeps only some from being found.
    pub fn partial_trouble(&self) -> Option<Trouble> {
        match self {
            Self::Packets(framer) => self.trouble(true).or(framer.sightings().unproven_key()),
            Self::Bare(_) => None,
        }
    }
}
