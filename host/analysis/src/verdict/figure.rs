//! Minima, means, maxima and percentiles.
//!
//! Whether the 99th percentile is under a limit is a matter of how many values are. So each value is
//! compared with the limit exactly, and no verdict rests on a rounded one. Where the chip has already put
//! values into a bucket, each counts once at that bucket's least and once at its greatest.

use std::cmp::Ordering;

use foldhash::HashMap;
use hwtrace_query::{BigInt, Figure, Limit, Time, Type};
use num_traits::ToPrimitive;

use super::outcome::{Bounds, Measured, UNBOUNDED, number, order_of_value};
use crate::histogram::{self, Bucket, Histogram};
use crate::observer::Duration;
use crate::summary::{self, Batch, Summary};
use crate::value::Value;
use crate::watch::order_of_cycles;

/// More values than any trace has.
const COUNTLESS: u64 = 1 << 60;

/// A float holds every integer up to this.
const EXACT_FLOATS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The values so far, by how they compare with the limit: less, equal, greater.
pub struct Values {
    figure: Figure,
    limit: Limit,
    sides: [Histogram; 3],
    /// How many would be on each side if each were the least that it can be, and the greatest.
    low: [u64; 3],
    high: [u64; 3],
    /// The least and the greatest of a field.
    extremes: Option<(Value, Value)>,
    integer_sum: BigInt,
    /// How many were floats that are not a number.
    pub not_numbers: u64,
    float_sum: f64,
    /// By a clock's frequency: how many durations there were on it, and their cycles.
    cycle_sums: HashMap<u64, (u64, u128)>,
    /// The least and the most by which the durations together overstate the truth.
    error_sums_ns: (f64, f64),
    /// Whether any came in a bucket that has the limit in it.
    pub straddles: bool,
}

fn side(order: Ordering) -> usize {
    (order as i8 + 1) as usize
}

impl Values {
    pub fn new(figure: Figure, limit: Limit) -> Self {
        Self {
            figure,
            limit,
            sides: Default::default(),
            low: [0; 3],
            high: [0; 3],
            extremes: None,
            integer_sum: BigInt::ZERO,
            not_numbers: 0,
            float_sum: 0.0,
            cycle_sums: HashMap::default(),
            error_sums_ns: (0.0, 0.0),
            straddles: false,
        }
    }

    #[inline]
    fn count(&mut self, value: f64, order: Ordering, (low, high): Bounds) {
        self.sides[side(order)].add(value);
        self.low[side(low)] += 1;
        self.high[side(high)] += 1;
    }

    /// Takes the durations in some of a summary's batches, which have so many `cycles` together.
    pub fn add_durations(&mut self, summary: &Summary, batches: &[Batch], cycles: u128) {
        for batch in batches {
            let [least, most] = [batch.least, batch.most].map(|it| summary.duration(it));
            let Some(((low, _), (high, _))) = self.compare(least).zip(self.compare(most)) else {
                return;
            };
            let [least, greatest] =
                [batch.least, batch.most].map(|it| exact_ns(it.into(), summary.frequency_hz));
            self.sides[side(high)].add_bucket(Bucket {
                count: batch.count,
                least,
                greatest,
            });
            self.low[side(low)] += batch.count;
            self.high[side(high)] += batch.count;
            self.straddles |= low != high;
        }
        let sums = self.cycle_sums.entry(summary.frequency_hz).or_default();
        *sums = (sums.0 + summary::count(batches), sums.1 + cycles);
    }

    #[inline]
    pub fn add_value(&mut self, value: &Value) {
        let Some((order, rounded)) = order_of_value(value, &self.limit).zip(value.float()) else {
            return self.not_numbers += u64::from(matches!(value, Value::Float(_)));
        };
        self.count(rounded, order, (order, order));
        match (self.figure, value) {
            (Figure::Percentile(_), _) => {}
            (Figure::Mean, Value::Float(number)) => self.float_sum += number,
            (Figure::Mean, Value::Wide(number)) => self.integer_sum += &**number,
            (Figure::Mean, _) => self.integer_sum += value.integer().unwrap_or(0),
            (Figure::Min | Figure::Max, _) => match &mut self.extremes {
                Some((least, _)) if value < least => least.clone_from(value),
                Some((_, greatest)) if value > greatest => greatest.clone_from(value),
                Some(_) => {}
                None => self.extremes = Some((value.clone(), value.clone())),
            },
        }
    }

    /// How a duration compares with the limit, and how the truth may.
    #[inline]
    fn compare(&self, duration: Duration) -> Option<(Ordering, Bounds)> {
        let Limit::Time(limit) = self.limit else {
            return None;
        };
        let order = order_of_cycles(duration.cycles, duration.frequency_hz, limit);
        if duration.error_ns == (0, 0) {
            return Some((order, (order, order)));
        }
        let excess_ns = exact_ns(duration.cycles.into(), duration.frequency_hz)
            - limit_ns(limit, duration.frequency_hz);
        let without = |error_ns: i64| excess_ns.total_cmp(&(error_ns as f64));
        Some((
            order,
            (without(duration.error_ns.1), without(duration.error_ns.0)),
        ))
    }

    #[inline]
    pub fn add_duration(&mut self, duration: Duration) {
        let Some((order, bounds)) = self.compare(duration) else {
            return;
        };
        self.count(
            exact_ns(duration.cycles.into(), duration.frequency_hz),
            order,
            bounds,
        );
        if self.figure == Figure::Mean {
            let (count, cycles) = self.cycle_sums.entry(duration.frequency_hz).or_default();
            (*count, *cycles) = (*count + 1, *cycles + u128::from(duration.cycles));
            self.error_sums_ns.0 += duration.error_ns.0 as f64;
            self.error_sums_ns.1 += duration.error_ns.1 as f64;
        }
    }

    /// Whether a span that has lasted at least so long has reached the limit.
    pub fn is_past(&self, so_far: Duration) -> bool {
        self.compare(so_far)
            .is_some_and(|(_, (low, _))| low.is_ge())
    }

    pub fn total(&self) -> u64 {
        self.low.iter().sum()
    }

    /// The place of the figure among so many values in rising order.
    fn rank(&self, count: u64) -> u64 {
        match self.figure {
            Figure::Min => 1,
            Figure::Percentile(millionths) => histogram::rank(count, millionths),
            Figure::Mean | Figure::Max => count,
        }
    }

    /// Where the figure lies if up to so many values are `missing`, or any number.
    pub fn bounds(&self, missing: Option<u64>) -> Bounds {
        let missing = missing.unwrap_or(COUNTLESS).min(COUNTLESS) + self.not_numbers;
        if self.figure == Figure::Mean {
            return if missing == 0 && !self.float_sum.is_nan() {
                self.bounds_of_mean()
            } else {
                UNBOUNDED
            };
        }
        let order = |[less, equal, greater]: [u64; 3]| match self.rank(less + equal + greater) {
            rank if rank <= less => Ordering::Less,
            rank if rank <= less + equal => Ordering::Equal,
            _ => Ordering::Greater,
        };
        let ([less, equal, greater], high) = (self.low, self.high);
        (
            order([less + missing, equal, greater]),
            order([high[0], high[1], high[2] + missing]),
        )
    }

    fn bounds_of_mean(&self) -> Bounds {
        let order = match &self.limit {
            Limit::Time(limit) => {
                let excess = |(&hz, &(count, cycles)): (&u64, &(u64, u128))| {
                    let (sum, each) = match *limit {
                        Time::Cycles(each) => (BigInt::from(cycles), BigInt::from(each)),
                        Time::Femtoseconds(each) => (
                            BigInt::from(cycles) * 10_u64.pow(15),
                            BigInt::from(each) * hz,
                        ),
                    };
                    let unit_ns = if matches!(limit, Time::Cycles(_)) {
                        1e9
                    } else {
                        1e-6
                    };
                    (sum - each * count).to_f64().unwrap_or(0.0) * unit_ns / hz as f64
                };
                let excess_ns: f64 = self.cycle_sums.iter().map(excess).sum();
                let without =
                    |error_ns| excess_ns.partial_cmp(&error_ns).unwrap_or(Ordering::Equal);
                return (without(self.error_sums_ns.1), without(self.error_sums_ns.0));
            }
            Limit::Integer(limit) if self.float_sum == 0.0 => {
                self.integer_sum.cmp(&(limit * self.total()))
            }
            limit => self
                .mean()
                .partial_cmp(&number(limit))
                .unwrap_or(Ordering::Equal),
        };
        (order, order)
    }

    fn mean(&self) -> f64 {
        let durations = self
            .cycle_sums
            .iter()
            .map(|(&hz, &(_, cycles))| exact_ns(cycles, hz));
        let sum =
            self.integer_sum.to_f64().unwrap_or(0.0) + self.float_sum + durations.sum::<f64>();
        sum / self.total() as f64
    }

    /// The figure of the values so far, which lies on the side of the limit that the verdict says.
    pub fn value(&self, ty: &Type) -> Option<Measured> {
        let mut rank = self.rank(Some(self.total()).filter(|&total| total > 0)?);
        let side = self.sides.iter().find(|side| {
            let is_here = rank <= side.count();
            rank -= if is_here { 0 } else { side.count() };
            is_here
        })?;
        let [bucket] = side.at_ranks([rank]);
        let rounded = match self.figure {
            Figure::Min => bucket?.least,
            Figure::Mean => self.mean(),
            _ => bucket?.greatest,
        };
        let value = match (ty, self.figure, self.extremes.clone()) {
            (Type::Duration, ..) => return Some(Measured::Duration(rounded)),
            (_, Figure::Min, Some((least, _))) => least,
            (_, Figure::Max, Some((_, greatest))) => greatest,
            _ if rounded.abs() > EXACT_FLOATS => Value::Float(rounded),
            (Type::Integer { bits: ..=64, .. }, Figure::Percentile(_), _) if rounded < 0.0 => {
                Value::Signed(rounded as i64)
            }
            (Type::Integer { bits: ..=64, .. }, Figure::Percentile(_), _) => {
                Value::Unsigned(rounded as u64)
            }
            _ => Value::Float(rounded),
        };
        Some(Measured::Field(value, ty.clone()))
    }
}

#[inline]
fn exact_ns(cycles: u128, frequency_hz: u64) -> f64 {
    let cycles = u64::try_from(cycles).map_or(cycles as f64, |cycles| cycles as f64);
    cycles * 1e9 / frequency_hz as f64
}

fn limit_ns(limit: Time, frequency_hz: u64) -> f64 {
    match limit {
        Time::Cycles(cycles) => exact_ns(cycles.into(), frequency_hz),
        Time::Femtoseconds(length) => length as f64 / 1e6,
    }
}
