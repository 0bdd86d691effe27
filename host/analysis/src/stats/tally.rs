//! The figures of one type of event or one span, or of a group of those.

use super::latencies::Latencies;
use crate::coverage::Length;
use crate::observer::{Amount, Event, Increase, Meaning, Span, Traffic};
use crate::stream::Stream;
use crate::summary::{self, Batch, Summary};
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
    /// The least and the greatest unsigned number, and their sum. Most fields have only these.
    unsigned: (u64, u64, u128),
    signed: (i64, i64, i128),
    /// Of those that are a number.
    floats: (f64, f64, f64),
    count: u64,
}

impl Default for Range {
    fn default() -> Self {
        Self {
            unsigned: (u64::MAX, 0, 0),
            signed: (i64::MAX, i64::MIN, 0),
            floats: (f64::INFINITY, f64::NEG_INFINITY, 0.0),
            count: 0,
        }
    }
}

impl Range {
    #[inline(always)]
    fn add(&mut self, value: &Value) {
        let &Value::Unsigned(number) = value else {
            return self.add_rarer(value);
        };
        let (least, most, sum) = self.unsigned;
        self.unsigned = (
            least.min(number),
            most.max(number),
            sum + u128::from(number),
        );
        self.count += 1;
    }

    fn add_rarer(&mut self, value: &Value) {
        match (value, self.signed, self.floats) {
            (&Value::Signed(number), (least, most, sum), _) => {
                self.signed = (
                    least.min(number),
                    most.max(number),
                    sum + i128::from(number),
                );
            }
            (&Value::Float(number), _, (least, most, sum)) if !number.is_nan() => {
                self.floats = (least.min(number), most.max(number), sum + number);
            }
            _ => return,
        }
        self.count += 1;
    }

    /// The least, the mean and the greatest, if it has had a number. A field has only one type.
    pub fn figures(&self) -> Option<(Value, f64, Value)> {
        let (least, sum, most) = match (self.unsigned, self.signed, self.floats) {
            ((least, most, sum), ..) if least <= most => {
                (Value::Unsigned(least), sum as f64, Value::Unsigned(most))
            }
            (_, (least, most, sum), _) if least <= most => {
                (Value::Signed(least), sum as f64, Value::Signed(most))
            }
            (.., (least, most, sum)) => (Value::Float(least), sum, Value::Float(most)),
        };
        (self.count > 0).then(|| (least, sum / self.count as f64, most))
    }
}

impl Handshake {
    fn add(&mut self, traffic: Traffic, stream: &Stream, time: i64) {
        self.beats = self.beats.saturating_add(traffic.beats);
        self.stalls = self.stalls.saturating_add(traffic.stalls);
        self.longest_stall = self.longest_stall.max(traffic.longest_stall);
        if let Some(cycles) = traffic.cycles {
            let more = [traffic.beats, traffic.stalls, cycles];
            self.measured = std::array::from_fn(|it| self.measured[it].saturating_add(more[it]));
        }
        if let Some(since) = traffic.since {
            self.timed.0 = self.timed.0.saturating_add(traffic.beats);
            self.timed.1 += Length::between(since, time, stream.timebase());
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
            Meaning::Counter(Some(increase)) => {
                self.add_increase(increase, event.stream, event.time)
            }
            Meaning::Handshake(traffic) => self.handshake.add(traffic, event.stream, event.time),
            _ => {}
        }
    }

    /// Keeps up to `slowest` examples, and tells whether its histogram has grown.
    #[inline(always)]
    pub(super) fn add_span(
        &mut self,
        span: &Span,
        (has_ended, is_observed): (bool, bool),
        slowest: usize,
    ) -> bool {
        self.count += u64::from(has_ended);
        self.observed += u64::from(is_observed);
        self.latencies.get_or_insert_default().add(span, slowest)
    }

    /// Takes all of a summary, and returns by how many buckets its histogram has grown.
    pub(super) fn add_summary(&mut self, summary: &Summary) -> usize {
        let latencies = self.latencies.get_or_insert_default();
        latencies.periods.get_or_insert_default().add(summary);
        latencies.unknown += summary.unknown.unwrap_or(0);
        latencies.cancelled += summary.cancelled;
        self.add_sent(summary::count(&summary.sent));
        self.add_rest(summary, &summary.rest_by_duration(), summary.rest_cycles)
    }

    /// So many of the spans that it has had lie in a whole period.
    pub(super) fn add_sent(&mut self, count: u64) {
        let periods = self
            .latencies
            .get_or_insert_default()
            .periods
            .get_or_insert_default();
        (periods.measured, periods.sent) = (periods.measured + count, periods.sent + count);
    }

    /// As [`Latencies::add_rest`].
    pub(super) fn add_rest(
        &mut self,
        summary: &Summary,
        rest: &[Batch],
        cycles: Option<u128>,
    ) -> usize {
        self.count += summary::count(rest);
        self.latencies
            .get_or_insert_default()
            .add_rest(summary, rest, cycles)
    }

    fn add_increase(&mut self, Increase { since, amount }: Increase, stream: &Stream, time: i64) {
        self.total.whole += amount.whole;
        self.total.float += amount.float;
        let group = stream.group;
        let index = self.gains.iter().position(|gain| gain.0 == group);
        let index = index.unwrap_or_else(|| {
            self.gains.push((group, 0.0, Length::default()));
            self.gains.len() - 1
        });
        let (_, sum, length) = &mut self.gains[index];
        *sum += amount.rounded();
        *length += Length::between(since, time, stream.timebase());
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
