//! The times and losses of the packets that stand for an old one in a period. Unless they are
//! called nanoseconds, times are cycles.

use std::ops::RangeInclusive;

use crate::trace::time::TimeBase;

/// An old packet, and what has been taken of it.
#[derive(Clone)]
pub(super) struct Draft {
    pub time_base: TimeBase,
    /// The end of the packet before, and its own bounds.
    pub since: Option<u64>,
    pub begin: Option<u64>,
    pub end: Option<u64>,
    pub lost: u64,
    pub discarded: u64,
    /// Whether its discards came before its first event, as in the proposal.
    pub discards_first: bool,
    /// The earliest and the latest of the events that wait to be written.
    pub events: Option<(u64, u64)>,
    /// Whether some of its events have been written in this period already.
    pub is_continued: bool,
}

/// A packet to write.
#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    pub begin: u64,
    pub end: u64,
    pub lost: u64,
    pub discarded: u64,
    pub has_events: bool,
}

impl Draft {
    pub fn nanoseconds(&self, cycles: Option<u64>) -> Option<i64> {
        self.time_base.nanoseconds(cycles?)
    }

    /// Its lost packets and its discarded events, as far as they touch a period.
    pub fn losses(&self, period: &RangeInclusive<i64>) -> (u64, u64) {
        let until = match self.discards_first {
            true => self.begin,
            false => self.end,
        };
        let within = |count, until| match self.touches(period, until) {
            Some(false) => 0,
            _ => count,
        };
        match (self.is_continued, self.discards_first) {
            (true, true) => (0, 0),
            (true, false) => (0, within(self.discarded, until)),
            (false, _) => (within(self.lost, self.begin), within(self.discarded, until)),
        }
    }

    /// Whether the time from the packet before `until` then touches a period, if that is known.
    fn touches(&self, period: &RangeInclusive<i64>, until: Option<u64>) -> Option<bool> {
        let since = self.since.min(self.begin).or(self.since);
        let (a, b) = self.nanoseconds(since).zip(self.nanoseconds(until))?;
        Some(a.max(b) >= *period.start() && a.min(b) <= *period.end())
    }

    /// The nearest cycle that lies in a period.
    fn clamp(&self, cycle: u64, period: &RangeInclusive<i64>) -> u64 {
        match self.time_base.nanoseconds(cycle) {
            Some(time) if time < *period.start() => self.time_base.cycle_at(*period.start()),
            Some(time) if time > *period.end() => {
                self.time_base.cycle_at(period.end() + 1).max(1) - 1
            }
            _ => cycle,
        }
    }

    /// What to write in a period whose packets reach `written_until`, if it has any.
    pub fn plans(
        &self,
        period: &RangeInclusive<i64>,
        written_until: Option<u64>,
    ) -> [Option<Plan>; 3] {
        let (mut lost, mut discarded) = self.losses(period);
        let has_losses = (lost, discarded) != (0, 0);
        let is_in_period = self.begin.is_some() && self.touches(period, self.end) == Some(true);
        if !(is_in_period || has_losses || self.events.is_some()) {
            return [None; 3];
        }
        // The time between two packets was observed too, and a loss keeps its own times.
        let clamp = |cycle: Option<u64>| Some(self.clamp(cycle?, period));
        let begin = match written_until {
            _ if self.is_continued => None,
            _ if has_losses => self.begin,
            Some(_) => clamp(self.begin),
            None => clamp(self.since.min(self.begin)),
        };
        let end = match discarded > 0 && !self.discards_first {
            true => self.end,
            false => clamp(self.end),
        };
        let (first, last) = self.events.unzip();
        let begin = begin.max(written_until).unwrap_or(0);
        let begin = first.map_or(begin, |first| first.min(begin));
        let empty = |time, (lost, discarded)| Plan {
            begin: time,
            end: time,
            lost,
            discarded,
            has_events: false,
        };
        // Readers count losses from the packet before.
        let since = self.since.map_or(begin, |since| since.min(begin));
        let base = (has_losses && written_until.is_none()).then(|| empty(since, (0, 0)));
        let losses =
            (discarded > 0 && self.discards_first).then(|| empty(begin, (lost, discarded)));
        if losses.is_some() {
            (lost, discarded) = (0, 0);
        }
        let packet = Plan {
            begin,
            end: end.max(last).unwrap_or(0).max(begin),
            lost,
            discarded,
            has_events: true,
        };
        [base, losses, Some(packet)]
    }
}
