//! Bare event streams, such as Zephyr's: no packets, no magic number, no checksum.
//!
//! They are wrapped into packets before the framer, so that all after it is as for any producer.
//!
//! | Module | Its job |
//! |---|---|
//! | `shape` | the events' metadata, and that of the packets around them |
//! | `pace` | which steps of the clock are believable |
//! | `splitter` | finds where events begin |
//! | `packer` | widens their times, and makes the packets |

mod pace;
mod packer;
mod shape;
mod splitter;

use std::sync::Arc;
use std::time::SystemTime;

use self::pace::Pace;
use self::packer::Packer;
pub(crate) use self::shape::Shape;
use self::splitter::{Patience, Splitter};
use crate::options::Options;

/// Turns a link's bytes into packets.
pub(crate) struct Wrapper {
    splitter: Splitter,
    packer: Packer,
    is_live: bool,
    /// The bytes that it has been given, and how many that was at the last tick.
    pub bytes: u64,
    bytes_at_tick: u64,
    skipped_told: u64,
}

impl Wrapper {
    /// `None` unless the given metadata is that of a bare stream.
    pub fn new(options: &Options) -> Option<Self> {
        let shape = options.layout.as_ref()?.bare.as_ref()?;
        let pace = Pace::new(
            shape.time_bits,
            shape.frequency_hz.unwrap_or(options.assumed_hz),
        );
        Some(Self {
            splitter: Splitter::new(Arc::clone(shape), pace),
            packer: Packer::new(Arc::clone(shape), pace, options.is_live),
            is_live: options.is_live,
            bytes: 0,
            bytes_at_tick: 0,
            skipped_told: 0,
        })
    }

    /// Takes the link's next bytes, and gives the packets that they complete.
    pub fn push(&mut self, bytes: &[u8], arrival: SystemTime) -> Vec<u8> {
        self.bytes += bytes.len() as u64;
        self.splitter.push(bytes, arrival);
        self.splitter.split(Patience::Wait, &mut self.packer);
        self.packer.take()
    }

    /// Gives what a live link has brought so far. A recording's packets depend on its bytes alone.
    pub fn tick(&mut self) -> Vec<u8> {
        if self.is_live {
            let is_idle = std::mem::replace(&mut self.bytes_at_tick, self.bytes) == self.bytes;
            if is_idle {
                self.splitter.split(Patience::Idle, &mut self.packer);
            } else {
                self.splitter.split(Patience::Brisk, &mut self.packer);
            }
            self.packer.close(!is_idle);
        }
        self.packer.take()
    }

    /// Gives all that is left. What comes next does not follow on from it.
    pub fn end(&mut self) -> Vec<u8> {
        self.splitter.split(Patience::End, &mut self.packer);
        self.packer.close(false);
        self.packer.take()
    }

    /// The bytes that were no believable event.
    pub fn bytes_skipped(&self) -> u64 {
        self.splitter.skipped
    }

    /// Those since this was last asked.
    pub fn newly_skipped(&mut self) -> u64 {
        self.splitter.skipped - std::mem::replace(&mut self.skipped_told, self.splitter.skipped)
    }
}
