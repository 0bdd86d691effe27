//! Carries on a 64-bit time that falls back to zero with the 32-bit cycle counter that it is made from.
//!
//! Some versions of Zephyr send `floor(cycles * 10^9 / f)` for a frequency `f` that the stream does not
//! give. The times show it: few numbers have that form. So a step back is a rollover, and no reset, if
//! the recent times fit an `f` whose counter ran out just then. The host's clock shows those in a silence.

use std::collections::VecDeque;

use super::pace::Pace;
use super::packer::Event;
use crate::amount::Moment;

/// So many times must fit. At the highest frequency, chance lets them once in a million.
const WITNESSES: usize = 64;

/// A frequency is that of a watch crystal, or a multiple of the step up to the highest.
const WATCH_HZ: u128 = 32_768;
const STEP_HZ: u128 = 100_000;
const HIGHEST_HZ: u128 = 800_000_000;

/// A file has no sign of how long a pause was, so one that is longer hides no rollover there.
const LONGEST_GUESS_NS: u64 = 1_000_000_000;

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
        let step = i128::from(event.time) - i128::from(last);
        let pause = self
            .is_timed
            .then(|| i128::from(event.arrival - self.arrival));
        let steps_back = -step > self.pace.glitch.into();
        if steps_back || pause.is_some_and(|it| it - step > (LAP / HIGHEST_HZ / 2) as i128) {
            let hz = self.hz.or_else(|| self.frequency(last));
            match hz.and_then(|hz| self.laps_in(step, pause, hz)) {
                Some(laps) => (self.hz, self.laps) = (hz, self.laps + laps),
                None if steps_back => *self = Self::new(self.pace, self.is_timed),
                None => {}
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

    /// That of the counter which the recent times are made from, if it has not run out before the `last`.
    fn frequency(&self, last: u64) -> Option<u128> {
        if self.recent.len() < WITNESSES {
            return None;
        }
        let all = (1..=HIGHEST_HZ / STEP_HZ).map(|it| it * STEP_HZ);
        let mut possible = [WATCH_HZ]
            .into_iter()
            .chain(all)
            .take_while(|hz| LAP / hz > last.into());
        possible.find(|&hz| self.fits(hz))
    }

    /// How often that counter has run out within a `step` of the time, if that explains the step.
    fn laps_in(&self, step: i128, pause: Option<i128>, hz: u128) -> Option<u128> {
        let (period, slack) = ((LAP / hz) as i128, i128::from(self.pace.near));
        let Some(pause) = pause else {
            let longest = i128::from(self.longest_pause_ns.min(LONGEST_GUESS_NS));
            return (0..=longest + slack)
                .contains(&(step + period))
                .then_some(1);
        };
        let laps = (pause - step + period / 2) / period;
        (laps > 0 && (step + laps * period - pause).abs() <= slack).then_some(laps as u128)
    }

    /// Whether the recent times are whole cycles of `hz`, and of no slower clock.
    fn fits(&self, hz: u128) -> bool {
        let is_whole = |&time: &u64| cycles(time, hz) * SECOND_NS / hz == time.into();
        let counts = self.recent.iter().map(|&time| cycles(time, hz));
        self.recent.iter().all(is_whole) && counts.fold(0, common_divisor) == 1
    }
}

/// The least count whose time is not before `time_ns`.
fn cycles(time_ns: u64, hz: u128) -> u128 {
    (u128::from(time_ns) * hz).div_ceil(SECOND_NS)
}

fn common_divisor(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
