//! Which steps of a clock are believable. Bytes that are out of step show a random time.

use hwtrace_ctf::bits;

const CENTURY_SECONDS: u64 = 100 * 365 * 24 * 3600;

/// Without a clock every step is believable.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The clock's highest value.
    pub mask: u64,
    /// No device has run for longer, and readers could not count it in nanoseconds.
    pub latest: u64,
    pub near: u64,
    close: u64,
    /// An interrupt can come between reading the clock and sending, and so overtake an event.
    early: u64,
    /// A clock that is read as its timer reloads can be a whole period of that too late, and then step back.
    pub glitch: u64,
}

impl Pace {
    pub fn new(time_bits: Option<u32>, frequency_hz: u64) -> Self {
        let mask = time_bits.map_or(0, bits::mask);
        // 250 ms, and on a narrow clock at most a sixteenth of its range.
        let near = (frequency_hz / 4).min(mask / 16);
        Self {
            mask,
            latest: frequency_hz.saturating_mul(CENTURY_SECONDS),
            near,
            close: near / 16,
            early: near / 64,
            glitch: near / 3,
        }
    }

    pub fn forward(self, from: u64, to: u64) -> u64 {
        to.wrapping_sub(from) & self.mask
    }

    /// A step that chance gives once in 16 times, at most.
    pub fn is_near(self, from: u64, to: u64) -> bool {
        self.forward(from, to) <= self.near || self.forward(to, from) <= self.early
    }

    /// A step that chance gives once in 200 times, at most.
    pub fn is_close(self, from: u64, to: u64) -> bool {
        self.forward(from, to) <= self.close || self.forward(to, from) <= self.early
    }

    /// The step as it would be believed: forward, unless it is only a little early. A glitch is believed
    /// only of bytes that have been `in_step`.
    pub fn travel(self, from: u64, to: u64, in_step: bool) -> i128 {
        let most_back = if in_step { self.glitch } else { self.early };
        match self.forward(to, from) {
            back if back <= most_back => -i128::from(back),
            _ => self.forward(from, to).into(),
        }
    }
}
