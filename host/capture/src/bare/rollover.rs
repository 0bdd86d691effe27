//! Carries on a 64-bit time that falls back to zero with the 32-bit cycle counter that it is made from.
//!
//! Some versions of Zephyr send `floor(cycles * 10^9 / f)` for a frequency `f` that the stream does not
//! give. The times show it: few numbers have that form. So a step back is a rollover, and no reset, if
//! the recent times fit an `f` whose counter ran out just then.

use std::collections::VecDeque;

use super::pace::Pace;
use super::packer::Event;
use crate::amount::Moment;

/// So many times must fit. At the highest frequency, chance lets them once in a million.
const WITNESSES: usize = 64;

/// A frequency is a multiple of the step, up to the highest.
const STEP_HZ: u128 = 100_000;
const HIGHEST_HZ: u128 = 800_000_000;

const SECOND_NS: u128 = 1_000_000_000;
/// A period in nanoseconds, times its frequency.
const LAP: u128 = SECOND_NS << 32;

pub struct Rollover {
    pace: Pace,
    /// Whether arrivals tell how much time has passed on the device.
    is_timed: bool,
    /// The last times as they were sent, and when the very last arrived.
    recent: VecDeque<u64>,
    arrival: Moment,
    longest_pause_ns: u64,
    /// The counter's, once it has rolled over, and how often it has.
    hz: Option<u128>,
    laps: u128,
}

impl Rollover {
    pub fn new(pace: Pace, is_timed: bool) -> Self {
        Self {
            pace,
            is_timed,
            recent: VecDeque::new(),
            arrival: 0,
            longest_pause_ns: 0,
            hz: None,
            laps: 0,
        }
    }

    /// The event's time as a counter of 64 bits would have given it.
    pub fn full_time(&mut self, event: Event) -> u64 {
        let last = self.recent.back().copied().unwrap_or(event.time);
        if last.saturating_sub(event.time) > self.pace.glitch {
            match self.rolled_over(last, event) {
                Some(hz) => (self.hz, self.laps) = (Some(hz), self.laps + 1),
                None => *self = Self::new(self.pace, self.is_timed),
            }
        }
        self.longest_pause_ns = self.longest_pause_ns.max(event.time.saturating_sub(last));
        if self.recent.len() == WITNESSES {
            self.recent.pop_front();
        }
        self.recent.push_back(event.time);
        self.arrival = event.arrival;
        let full = |hz| ((self.laps << 32) + cycles(event.time, hz)) * SECOND_NS / hz;
        self.hz.map_or(event.time, |hz| full(hz) as u64)
    }

    /// The frequency of a counter that would have rolled over between `last` and `event`.
    fn rolled_over(&self, last: u64, event: Event) -> Option<u128> {
        let pause = match self.is_timed {
            true => u64::try_from(event.arrival - self.arrival).unwrap_or(0),
            false => self.longest_pause_ns,
        };
        let longest = pause
            .saturating_add(self.pace.near)
            .checked_sub(event.time)?;
        let steps = |period_ns: u64| LAP / u128::from(period_ns) / STEP_HZ;
        let (least, most) = (steps(last.saturating_add(longest)), steps(last));
        let candidates = (least.max(1)..=most.min(HIGHEST_HZ / STEP_HZ)).map(|it| it * STEP_HZ);
        let mut in_time =
            candidates.filter(|hz| LAP / hz <= u128::from(last) + u128::from(longest));
        in_time.find(|&hz| self.hz.map_or_else(|| self.fits(hz), |known| known == hz))
    }

    /// Whether the recent times are whole cycles of `hz`, and of no slower clock.
    fn fits(&self, hz: u128) -> bool {
        let is_whole = |&time: &u64| cycles(time, hz) * SECOND_NS / hz == time.into();
        let counts = self.recent.iter().map(|&time| cycles(time, hz));
        self.recent.len() == WITNESSES
            && self.recent.iter().all(is_whole)
            && counts.fold(0, common_divisor) == 1
    }
}

/// The least count whose time is not before `time_ns`.
fn cycles(time_ns: u64, hz: u128) -> u128 {
    (u128::from(time_ns) * hz).div_ceil(SECOND_NS)
}

fn common_divisor(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
