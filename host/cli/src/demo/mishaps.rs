//! What goes wrong in the lossy demo: each kind in the first second, then every few seconds.

use std::ops::Range;

use fastrand::Rng;
use hwtrace_ctf::PACKET_MAGIC;

use super::{SEED, TICKS_PER_MS};

/// A flip in a packet's magic number or UUID would hide that it was a packet at all.
const RECOGNISED_BY_BYTES: usize = 20;

pub struct Mishaps {
    /// Apart from the workload's, which is therefore the same in both demos.
    random: Rng,
    storm_ticks: Range<u64>,
    vanish_tick: u64,
    flip_tick: u64,
}

impl Mishaps {
    pub fn new() -> Self {
        Self {
            random: Rng::with_seed(!SEED),
            storm_ticks: 250 * TICKS_PER_MS..290 * TICKS_PER_MS,
            vanish_tick: 500 * TICKS_PER_MS,
            flip_tick: 700 * TICKS_PER_MS,
        }
    }

    /// How many times a loose Hall sensor interrupts in this tick: in a storm, too many for the link.
    pub fn sensor_glitches(&mut self, tick: u64) -> u64 {
        if tick == self.storm_ticks.end {
            let start = self.a_while_after(tick);
            self.storm_ticks = start..start + self.random.u64(30..120) * TICKS_PER_MS;
        }
        if self.storm_ticks.contains(&tick) {
            self.random.u64(20..40)
        } else {
            0
        }
    }

    /// Now and then empties a data packet that is about to be sent, or flips one of its bits.
    pub fn damage(&mut self, tick: u64, packet: &mut Vec<u8>) {
        if !packet.starts_with(&PACKET_MAGIC.to_le_bytes()) {
            return;
        }
        if tick >= self.vanish_tick {
            self.vanish_tick = self.a_while_after(tick);
            packet.clear();
        } else if tick >= self.flip_tick {
            self.flip_tick = self.a_while_after(tick);
            let byte = self
                .random
                .u32(RECOGNISED_BY_BYTES as u32..packet.len() as u32);
            packet[byte as usize] ^= 1 << self.random.u8(..8);
        }
    }

    fn a_while_after(&mut self, tick: u64) -> u64 {
        tick + self.random.u64(1500..4000) * TICKS_PER_MS
    }
}
