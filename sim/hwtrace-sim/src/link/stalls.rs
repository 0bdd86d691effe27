//! Random back-pressure.

use fastrand::Rng;

/// How a link refuses data. A UART never does.
#[derive(Clone, Copy, Debug)]
pub struct Stalls {
    /// The chance that a stall begins, in each cycle outside one.
    pub chance: f32,
    /// A stall lasts from one cycle to this many.
    pub longest_cycles: u32,
}

impl Stalls {
    /// The link is always ready.
    pub const NEVER: Self = Self {
        chance: 0.0,
        longest_cycles: 1,
    };
}

/// Plays out [`Stalls`].
pub struct Staller {
    stalls: Stalls,
    random: Rng,
    cycles_left: u32,
}

impl Staller {
    pub fn new(stalls: Stalls, random: Rng) -> Self {
        Self {
            stalls,
            random,
            cycles_left: 0,
        }
    }

    /// Moves on a cycle, and tells whether the link takes data in it.
    pub fn next_is_ready(&mut self) -> bool {
        self.cycles_left = self.cycles_left.saturating_sub(1);
        if self.cycles_left == 0 && self.random.f32() < self.stalls.chance {
            self.cycles_left = self.random.u32(1..=self.stalls.longest_cycles);
        }
        self.cycles_left == 0
    }
}
