//! From the bounds of a measure to a verdict.

use std::cmp::Ordering;

use hwtrace_query::{Limit, Type};
use num_traits::ToPrimitive;

use crate::value::Value;

/// Rates and shares that agree this closely are equal, since a cycle's length is rounded.
const RELATIVE_TOLERANCE: f64 = 1e-9;

/// What a trace says of a requirement.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// Whether it is met, or else why that is not known.
    pub is_met: Result<bool, Doubt>,
    /// The measure, of what was observed.
    pub value: Option<Measured>,
    /// How many spans that never ended are in it, because they had outlasted the limit already.
    pub unended: u64,
    /// For how long the chip's histograms speak, if it rests on those.
    pub summed_ns: Option<u64>,
    /// Whether any of what it names was observed at all.
    pub was_observed: bool,
}

/// The value of a measure.
#[derive(Clone, Debug, PartialEq)]
pub enum Measured {
    /// How many.
    Count(u64),
    /// How many per second.
    Rate(f64),
    /// A part of the time, from 0 to 1.
    Share(f64),
    /// A duration in nanoseconds.
    Duration(f64),
    /// A value that a field of this type had, or a mean of those.
    Field(Value, Type),
}

/// Why a verdict is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// What was lost could decide it.
    Loss,
    /// The events that the chip was told to drop could decide it.
    Filtered,
    /// It needs a signal that the wave did not watch, or not until the end.
    Unwatched,
    /// Its streams do not count what they lose.
    UncountedLoss,
    /// Spans that could not be paired, or states whose value is not known, could decide it.
    Unpaired,
    /// It lies within the error of stamps from another clock, or of another device's dates.
    ClockError,
    /// It lies within a bucket of the chip's histogram.
    Bucket,
    /// Spans that the chip could not measure, or of which it sent no more than the duration, could decide it.
    Unmeasured,
    /// What lies outside the periods of whole histograms could decide it.
    NoHistogram,
    /// The chip says that something is stuck, and no event of the trace has told of that.
    Stuck,
    /// Some values are floats that are not a number.
    NotANumber,
    /// There is nothing to measure.
    NoValue,
}

/// How the least and the greatest that a measure can be compare with its limit.
pub type Bounds = (Ordering, Ordering);

pub const UNBOUNDED: Bounds = (Ordering::Less, Ordering::Greater);

/// How a rate or a share compares with its limit.
pub fn order_of_ratio(ratio: f64, limit: &Limit) -> Ordering {
    let limit = number(limit);
    match (ratio - limit).abs() <= RELATIVE_TOLERANCE * limit.abs() {
        true => Ordering::Equal,
        false => ratio.total_cmp(&limit),
    }
}

/// How a number compares with its limit, exactly unless one is a float.
#[inline]
pub fn order_of_value(value: &Value, limit: &Limit) -> Option<Ordering> {
    match (value, value.integer(), limit) {
        (_, Some(value), Limit::Integer(limit)) if let Some(limit) = limit.to_i128() => {
            Some(value.cmp(&limit))
        }
        (Value::Float(_), ..) | (_, _, Limit::Number(_)) => {
            value.float()?.partial_cmp(&number(limit))
        }
        (_, _, Limit::Integer(limit)) => Some(value.big_integer()?.cmp(limit)),
        (_, _, Limit::Time(_)) => None,
    }
}

pub fn number(limit: &Limit) -> f64 {
    match limit {
        Limit::Integer(limit) => limit.to_f64().unwrap_or(f64::NAN),
        Limit::Number(limit) => *limit,
        Limit::Time(_) => f64::NAN,
    }
}
