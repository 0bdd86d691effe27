//! One clock of a run, or several whose distance the producer declares.

use hwtrace_ctf::{Clock, Dates, Knot};

use super::fit::{Fit, Solution, TOLERANCE};
use crate::amount::{MILLISECOND, Moment, SECOND, cycles_ns};

/// Dates closer than this would not tell all cycles apart.
const LEAST_CYCLE_NS: f64 = 2.0;

/// The dates that conditions go by are steered once they are this far from the fit.
const SLEW_FROM_NS: i64 = MILLISECOND / 5;

/// So many of their knots are kept, for streams that lag.
const SLEW_KNOTS: usize = 64;

/// One clock on a [`Dial`].
pub struct Hand {
    /// Its position in the metadata.
    pub clock: usize,
    pub frequency_hz: u64,
    /// The dial's time at its count of 0.
    pub zero_ns: i64,
    /// Its earliest count and its latest.
    pub span: (u64, u64),
    /// See [`Dated::dates`](super::Dated::dates).
    pub dates: Dates,
}

/// Its time is that of its first clock, in nanoseconds from that one's count of 0.
pub struct Dial {
    pub hands: Vec<Hand>,
    /// The date of its time 0, as the metadata has it.
    pub offset: Moment,
    pub fit: Fit,
    pub solution: Solution,
}

impl Hand {
    #[inline]
    pub fn time(&self, cycle: u64) -> i64 {
        self.zero_ns
            .saturating_add(cycles_ns(cycle, self.frequency_hz))
    }

    fn cycle(&self, time: i64) -> u64 {
        (time.saturating_sub(self.zero_ns) as f64 * self.frequency_hz as f64 / 1e9).round() as u64
    }
}

impl Dial {
    pub fn new(offset: Moment) -> Self {
        Self {
            hands: Vec::new(),
            offset,
            fit: Fit::default(),
            solution: Solution::default(),
        }
    }

    pub fn add_hand(&mut self, clock: usize, frequency_hz: u64, zero_ns: i64) {
        self.hands.push(Hand {
            clock,
            frequency_hz,
            zero_ns,
            span: (u64::MAX, 0),
            dates: steady(frequency_hz, self.offset.saturating_add(zero_ns)),
        });
    }

    /// Its earliest time and its latest.
    pub fn span(&self) -> (i64, i64) {
        let spans = self
            .hands
            .iter()
            .map(|it| (it.time(it.span.0), it.time(it.span.1)));
        spans.fold((i64::MAX, i64::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// By what factor its clock is faster than declared, if no crystal could be.
    pub fn wrong_factor(&self) -> Option<f64> {
        (self.solution.drift.abs() > TOLERANCE).then(|| 1.0 / (1.0 + self.solution.drift))
    }

    /// When a time of it was by the fit, if no packet of it was earlier than `not_before`.
    pub fn date(&self, time: i64, not_before: Moment) -> Moment {
        let date = |time: i64| {
            let lag = self.solution.lag_at(time).filter(|_| self.is_followed());
            time.saturating_add(lag.unwrap_or(self.offset))
        };
        date(time).saturating_add(not_before.saturating_sub(date(self.span().0)).max(0))
    }

    fn is_followed(&self) -> bool {
        let cycle_ns = |it: &Hand, factor| 1e9 / (it.frequency_hz as f64 * factor);
        let is_legible = |factor| {
            self.hands
                .iter()
                .all(|it| cycle_ns(it, factor) >= LEAST_CYCLE_NS)
        };
        self.wrong_factor()
            .is_none_or(|factor| factor < 1.0 || is_legible(factor))
    }

    /// The knots of one of its clocks. There is at least one.
    pub fn knots(&self, hand: &Hand, not_before: Moment) -> Vec<Knot> {
        let fitted = self.solution.knots.iter().map(|knot| hand.cycle(knot.0));
        let has_ends = self.solution.drift != 0.0 || self.solution.knots.is_empty();
        let ends = [hand.span.0, hand.span.1].into_iter().filter(|_| has_ends);
        let mut cycles = Vec::from_iter(fitted.chain(ends));
        cycles.sort_unstable();
        cycles.dedup();
        let knot = |cycle| (cycle, self.date(hand.time(cycle), not_before));
        cycles.into_iter().map(knot).collect()
    }

    /// Steers each clock's dates so that they meet the fit a second after its latest count.
    pub fn slew(&mut self, not_before: Moment) {
        for index in 0..self.hands.len() {
            let hand = &self.hands[index];
            let (now, soon) = (hand.span.1, hand.span.1.saturating_add(hand.frequency_hz));
            let (date, target) = (
                hand.dates.date_of(now),
                self.date(hand.time(soon), not_before),
            );
            if hand
                .dates
                .date_of(soon)
                .saturating_sub(target)
                .saturating_abs()
                > SLEW_FROM_NS
            {
                let past = hand.dates.knots().iter().rev().filter(|knot| knot.0 < now);
                let gain = target.saturating_sub(date).clamp(SECOND / 2, 2 * SECOND);
                let more = [(now, date), (soon, date.saturating_add(gain))];
                let dates = Dates::new(
                    hand.frequency_hz,
                    past.take(SLEW_KNOTS).copied().chain(more),
                );
                self.hands[index].dates = dates.expect("it has knots");
            }
        }
    }
}

/// The dates of a clock that was 0 at this moment, which is rounded as in the metadata.
pub fn steady(frequency_hz: u64, zero: Moment) -> Dates {
    let mut clock = Clock::new("", frequency_hz);
    clock.set_origin(zero.into());
    Dates::steady(
        frequency_hz,
        (0, clock.nanoseconds(0).try_into().unwrap_or(zero)),
    )
}
