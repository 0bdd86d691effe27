//! The figures of one type of event or one span, or of a group of those.

use super::latencies::Latencies;
use crate::coverage::Length;
use crate::observer::{Amount, Event, Increase, Meaning, Traffic};
use crate::value::Value;

/// The figures of some events of one type, or of some spans of one name.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// How many events there were, or how many spans ended.
    pub count: u64,
    /// How many of those lay in observed time.
    pub observed: u64,
    /// By the position of the field, as far as any has had a number.
    pub ranges: Vec<Range>,
    /// What a counter has added, between the samples that are known.
    pub total: Amount,
    /// For each [`Stream::group`](crate::Stream::group): that amount, and the time that it took.
    gains: Vec<(usize, f64, Length)>,
    /// What a handshake did.
    pub handshake: Handshake,
    /// What became of a span, once one is over.
    pub latencies: Option<Box<Latencies>>,
}

/// What a handshake did. Its counts are cycles of its own clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Handshake {
    /// With both `valid` and `ready`.
    pub beats: u64,
    /// With `valid` alone.
    pub stalls: u64,
    /// The longest row of those.
    pub longest_stall: u64,
    /// The beats, the stalls and the cycles of the periods whose cycles are known.
    measured: [u64; 3],
    /// The beats of the periods whose beginning is known, and their length.
    timed: (u64, Length),
}

/// The numbers that a field has had, or all of a list's elements.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    integers: (i128, i128),
    integer_sum: i128,
    /// Of the finite ones.
    floats: (f64, f64),
    float_sum: f64,
    count: u64,
}

impl Default for Range {
    fn default() -> Self {
        Self {
            integers: (i128::MAX, i128::MIN),
            integer_sum: 0,
            floats: (f64::INFINITY, f64::NEG_INFINITY),
            float_sum: 0.0,
            count: 0,
        }
    }
}

impl Range {
    #[inline(always)]
    fn add(&mut self, value: &Value) {
        match (value.integer(), value) {
            (Some(number), _) => {
                self.integers = (self.integers.0.min(number), self.integers.1.max(number));
                self.integer_sum = self.integer_sum.wrapping_add(number);
            }
            (_, &Value::Float(number)) if number.is_finite() => {
                self.floats = (self.floats.0.min(number), self.floats.1.max(number));
                self.float_sum += number;
            }
            _ => return,
        }
        self.count += 1;
    }

    /// The least, the mean and the greatest, if it has had a number.
    pub fn figures(&self) -> Option<(Value, f64, Value)> {
        let integer =
            |it: i128| u64::try_from(it).map_or(Value::Signed(it as i64), Value::Unsigned);
        let (least, most) = match self.integers {
            (least, most) if least <= most => (integer(least), integer(most)),
            _ => (Value::Float(self.floats.0), Value::Float(self.floats.1)),
        };
        let sum = self.integer_sum as f64 + self.float_sum;
        (self.count > 0).then(|| (least, sum / self.count as f64, most))
    }
}

impl Handshake {
    fn add(&mut self, traffic: Traffic, event: &Event) {
        self.beats = self.beats.saturating_add(traffic.beats);
        self.stalls = self.stalls.saturating_add(traffic.stalls);
        self.longest_stall = self.longest_stall.max(traffic.longest_stall);
        if let Some(cycles) = traffic.cycles {
            let more = [traffic.beats, traffic.stalls, cycles];
            self.measured = std::array::from_fn(|it| self.measured[it].saturating_add(more[it]));
        }
        if let Some(since) = traffic.since {
            self.timed.0 = self.timed.0.saturating_add(traffic.beats);
            self.timed.1 += Length::between(since, event.time, event.stream.hz());
        }
    }

    /// The part of its cycles that were beats.
    pub fn utilisation(&self) -> Option<f64> {
        let [beats, _, cycles] = self.measured;
        (cycles > 0).then(|| beats as f64 / cycles as f64)
    }

    /// The part of its cycles that were stalls.
    pub fn stalled(&self) -> Option<f64> {
        let [_, stalls, cycles] = self.measured;
        (cycles > 0).then(|| stalls as f64 / cycles as f64)
    }

    /// Its beats per second.
    pub fn per_second(&self) -> Option<f64> {
        self.timed.1.rate(self.timed.0 as f64)
    }
}

impl Tally {
    #[inline(always)]
    pub(crate) fn add_event(&mut self, event: &Event, is_observed: bool) {
        self.count += 1;
        self.observed += u64::from(is_observed);
        if self.ranges.len() < event.values.len() {
            self.ranges.resize(event.values.len(), Range::default());
        }
        for (range, value) in self.ranges.iter_mut().zip(event.values) {
            range.add(value);
        }
        event.elements(|field, value| self.ranges[field].add(value));
        match event.meaning {
            Meaning::Counter(Some(increase)) => self.add_increase(increase, event),
            Meaning::Handshake(traffic) => self.handshake.add(traffic, event),
            _ => {}
        }
    }

    fn add_increase(&mut self, Increase { since, amount }: Increase, event: &Event) {
        self.total.whole += amount.whole;
        self.total.float += amount.float;
        let group = event.stream.group;
        let index = self.gains.iter().position(|gain| gain.0 == group);
        let index = index.unwrap_or_else(|| {
            self.gains.push((group, 0.0, Length::default()));
            self.gains.len() - 1
        });
        let (_, sum, length) = &mut self.gains[index];
        *sum += amount.rounded();
        *length += Length::between(since, event.time, event.stream.hz());
    }

    /// What a counter adds per second, in all its streams together.
    pub fn total_per_second(&self) -> Option<f64> {
        let rates = self
            .gains
            .iter()
            .filter_map(|&(_, sum, length)| length.rate(sum));
        rates.reduce(|a, b| a + b)
    }
}
