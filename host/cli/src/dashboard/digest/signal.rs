//! What can be plotted of a class of event, and how its samples become a series.

use std::sync::Arc;

use hwtrace_capture::printable;
use hwtrace_ctf::{Base, EventClass, Field, FieldType, Value};

use super::series::{Bin, Series, Window};
use crate::sources::Source;

/// Only so many of an event's first fields are plotted.
pub const FIELDS: usize = 8;

/// An enumeration with more labels is plotted as a number.
const LANES: usize = 12;

/// The numbers in an event's first fields.
pub type Numbers = [Option<Number>; FIELDS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Float(value) => value.is_finite().then_some(Self::Float(value)),
            _ => value.integer().map(Self::Integer),
        }
    }

    fn float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Exact however large a 64-bit total has grown.
    fn since(self, earlier: Self) -> f64 {
        match (self, earlier) {
            (Self::Integer(later), Self::Integer(earlier)) => (later - earlier) as f64,
            _ => self.float() - earlier.float(),
        }
    }
}

/// What a signal's samples mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A running sum, shown as its rate.
    Counter,
    /// A count of the period that has just ended, shown as a rate.
    Tally,
    /// The least, the most and the last of the period that has just ended.
    Gauge,
    /// A value that holds until the next.
    State,
    /// A field of a plain event, drawn as if it held until the next.
    Field,
}

#[derive(Clone, Debug)]
pub struct Signal {
    /// The position of its stream in the digest.
    pub stream: usize,
    pub name: Arc<str>,
    pub shape: Shape,
    /// The labels of an enumeration, with their values.
    pub lanes: Vec<(String, Vec<std::ops::RangeInclusive<i128>>)>,
    field: usize,
    series: Series,
    /// The last sample, unless something was lost since.
    previous: Option<(i64, Number)>,
}

impl Signal {
    /// The signals in events of this `class`.
    pub fn all_of(class: &EventClass, source: &Source, stream: usize, grain_ns: u64) -> Vec<Self> {
        let fields = class.payload.as_ref().map_or(&[][..], |root| root.fields());
        let signal = |field: usize, shape, is_whole: bool| Self {
            stream,
            name: match is_whole {
                true => printable(&class.name).into(),
                false => printable(&format!("{}.{}", class.name, fields[field].name)).into(),
            },
            shape,
            lanes: match shape {
                Shape::State | Shape::Field => lanes(&fields[field]),
                _ => Vec::new(),
            },
            field,
            series: Series::new(grain_ns),
            previous: None,
        };
        match source {
            Source::Counter => vec![signal(0, Shape::Counter, true)],
            Source::Gauge => vec![signal(2, Shape::Gauge, true)],
            Source::State => vec![signal(0, Shape::State, true)],
            Source::Handshake => [0, 1].map(|at| signal(at, Shape::Tally, false)).into(),
            Source::Span(_) => Vec::new(),
            Source::Event => (0..fields.len().min(FIELDS))
                .filter(|&at| is_quantity(&fields[at]))
                .map(|at| signal(at, Shape::Field, false))
                .collect(),
        }
    }

    pub fn is_rate(&self) -> bool {
        matches!(self.shape, Shape::Counter | Shape::Tally)
    }

    pub fn is_empty(&self) -> bool {
        self.series.bins().is_empty()
    }

    /// From its first sample to its last.
    pub fn extent(&self) -> Option<Window> {
        let bins = self.series.bins();
        Some(bins.first()?.begin..=bins.last()?.end)
    }

    #[inline]
    pub fn sample(&mut self, time: i64, numbers: &Numbers) {
        let Some(number) = numbers[self.field] else {
            return self.interrupt(time);
        };
        let previous = self.previous.replace((time, number));
        let previous = previous.filter(|&(then, _)| then <= time);
        let per_second = |count: f64, then: i64| {
            let rate = count * 1e9 / time.abs_diff(then) as f64;
            (count >= 0.0 && rate.is_finite()).then(|| Bin::new(then..=time, rate))
        };
        let bin = match (self.shape, previous) {
            (Shape::Counter, Some((then, total))) => per_second(number.since(total), then),
            (Shape::Tally, Some((then, _))) => per_second(number.float(), then),
            (Shape::Counter | Shape::Tally, None) => None,
            (Shape::Gauge, _) => {
                let [least, most] = [0, 1].map(|at| numbers[at].unwrap_or(number).float());
                let then = previous.map_or(time, |(then, _)| then);
                Some(Bin::new(then..=time, number.float()).ranging(least, most))
            }
            (Shape::State | Shape::Field, _) => {
                if let Some((then, held)) = previous {
                    self.series.push(self.level(then..=time, held));
                }
                Some(self.level(time..=time, number))
            }
        };
        if let Some(bin) = bin {
            self.series.push(bin);
        }
    }

    /// Events went missing from `time` on. Only a running sum can bridge that.
    pub fn interrupt(&mut self, time: i64) {
        if self.shape != Shape::Counter {
            self.end(time);
        }
    }

    /// Its stream ended at `time`.
    pub fn end(&mut self, time: i64) {
        if let Some(bin) = self.held_until(time) {
            self.series.push(bin);
        }
        self.previous = None;
    }

    /// The bins that touch `window`, of a stream that has been heard from until `now`.
    pub fn bins(&self, window: &Window, now: i64) -> Vec<Bin> {
        let bins = self.series.within(window).iter().copied();
        bins.chain(self.held_until(now)).collect()
    }

    fn held_until(&self, time: i64) -> Option<Bin> {
        let (then, held) = self.previous?;
        (self.shape == Shape::State).then(|| self.level(then..=time.max(then), held))
    }

    fn level(&self, time: Window, number: Number) -> Bin {
        let bin = Bin::new(time, number.float());
        match number {
            Number::Integer(value) if !self.lanes.is_empty() => bin.in_lane(self.lane(value)),
            _ => bin,
        }
    }

    /// A value that has no label lies in one more lane.
    pub fn lane(&self, value: i128) -> usize {
        let mut lanes = self.lanes.iter();
        let lane = lanes.position(|(_, ranges)| ranges.iter().any(|range| range.contains(&value)));
        lane.unwrap_or(self.lanes.len())
    }
}

fn lanes(field: &Field) -> Vec<(String, Vec<std::ops::RangeInclusive<i128>>)> {
    match &field.ty {
        FieldType::Enum(labels) if labels.mappings.len() <= LANES => (labels.mappings.iter())
            .map(|mapping| (printable(&mapping.label), mapping.ranges.clone()))
            .collect(),
        _ => Vec::new(),
    }
}

/// What is shown in another base is an address or a pattern, and no amount.
fn is_quantity(field: &Field) -> bool {
    match &field.ty {
        FieldType::Integer(integer) => integer.base == Base::Decimal,
        ty => matches!(ty, FieldType::Float(_) | FieldType::Enum(_)),
    }
}
