//! What can be plotted of a type of event, and how its samples become a series.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hwtrace_analysis::figures::printable;
use hwtrace_analysis::{Event, Meaning, Value};
use hwtrace_query::{Field, Kind, Subject, SubjectId, Type};

use super::series::{Bin, Level, Series, Window};

/// Only so many of a plain event's first fields are plotted.
const FIELDS: usize = 8;

/// A field with more labels is plotted as a number.
const LANES: usize = 12;

/// What a signal's samples mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A running sum, shown as its rate.
    Counter,
    /// A handshake's counts, shown as rates.
    Beats,
    Stalls,
    /// With the positions of the fields `min` and `max`.
    Gauge([usize; 2]),
    /// A value that holds until the next.
    State,
    /// A field of a plain event, drawn as if it held until the next.
    Field,
}

#[derive(Clone, Debug)]
pub struct Signal {
    /// As [`Stream::group`](hwtrace_analysis::Stream::group).
    pub group: usize,
    pub subject: SubjectId,
    pub field: usize,
    pub name: String,
    pub shape: Shape,
    pub ty: Type,
    /// Its labels or, where its values are no amounts, the first few of those.
    pub lanes: Vec<String>,
    /// For a state, the shortest time that a value has lasted.
    pub shortest_ns: u64,
    series: Series,
    /// The last sample, unless there was a gap since.
    held: Option<Level>,
    /// Since when it has been observed, if it is now.
    seen_since: Option<i64>,
    /// The first observed time that a gap has ended since the last sample.
    seen_before: Option<Window>,
}

impl Signal {
    /// The signal in one field of a subject, if that is plotted.
    pub fn new(
        group: usize,
        (subject, about): (SubjectId, &Subject),
        field: usize,
        grain_ns: u64,
    ) -> Option<Self> {
        let it = Some(&about.fields[field]).filter(|it| !it.is_context)?;
        let find = |name| about.fields.iter().rposition(|it| it.name == name);
        let shape = match (about.kind, it.name.as_str()) {
            _ if about.part_of.is_some() => return None,
            (Kind::Counter, "total") => Shape::Counter,
            (Kind::Handshake, "beats") => Shape::Beats,
            (Kind::Handshake, "stalls") => Shape::Stalls,
            (Kind::Gauge, "last") => Shape::Gauge([find("min")?, find("max")?]),
            (Kind::State, "value") => Shape::State,
            (Kind::Plain, _) if field < FIELDS && is_amount(it) => Shape::Field,
            _ => return None,
        };
        Some(Self {
            group,
            subject,
            field,
            name: printable(&match shape {
                Shape::Counter | Shape::Gauge(_) | Shape::State => about.name.clone(),
                _ => format!("{}.{}", about.name, it.name),
            }),
            shape,
            ty: it.ty.clone(),
            lanes: match (shape, &it.ty) {
                (Shape::State | Shape::Field, Type::Integer { labels, .. }) => {
                    let labels = labels.iter().filter(|_| labels.len() <= LANES);
                    labels.map(|label| printable(&label.name)).collect()
                }
                _ => Vec::new(),
            },
            shortest_ns: u64::MAX,
            series: Series::new(grain_ns),
            held: None,
            seen_since: None,
            seen_before: None,
        })
    }

    /// The last value in a bin, as text, if it is an integer that a bin holds exactly.
    pub fn last_integer(&self, bin: &Bin) -> Option<String> {
        let value = match self.ty {
            Type::Integer { bits: 65.., .. } => return None,
            Type::Integer { signed: true, .. } => Value::Signed(bin.exact.cast_signed()),
            Type::Integer { .. } => Value::Unsigned(bin.exact),
            _ => return None,
        };
        Some(printable(&value.show(&self.ty)))
    }

    pub fn is_rate(&self) -> bool {
        matches!(self.shape, Shape::Counter | Shape::Beats | Shape::Stalls)
    }

    pub fn is_empty(&self) -> bool {
        self.extent().is_none() && self.held.is_none()
    }

    /// Whether its last sample is still the latest word, with no gap since.
    pub fn is_current(&self) -> bool {
        match self.is_rate() {
            true => self.seen_since.is_some() && self.seen_before.is_none(),
            false => self.held.is_some(),
        }
    }

    /// From its first sample to its last.
    #[inline]
    pub fn extent(&self) -> Option<Window> {
        let bins = self.series.bins();
        Some(bins.first()?.begin..=bins.last()?.end)
    }

    /// When it was at its highest, if it is a line.
    pub fn peak(&self) -> Option<i64> {
        let (_, time) = self.series.peak().filter(|_| self.lanes.is_empty())?;
        Some(time)
    }

    /// Whether it is observed from now on.
    pub fn see(&mut self, time: i64, is_observed: bool) {
        if let Some(since) = self.seen_since.take() {
            self.seen_before.get_or_insert(since..=time);
        }
        self.seen_since = is_observed.then_some(time);
        if self.shape != Shape::State {
            self.held = None;
        }
    }

    /// Takes an event of its subject. A state goes by [`Signal::enter`].
    #[inline(always)]
    pub fn sample(&mut self, event: &Event) {
        let (time, value) = (event.time, event.value(self.field));
        match (self.shape, event.meaning) {
            (Shape::State, _) => {}
            _ if matches!(value, Value::Absent) => self.held = None,
            (Shape::Counter, Meaning::Counter(increase)) => {
                self.add_rate(increase.map(|it| (it.since, it.amount.rounded())), time);
            }
            (Shape::Beats | Shape::Stalls, Meaning::Handshake(traffic)) => {
                self.add_rate(traffic.since.zip(value.float()), time);
            }
            _ => self.add_level(event),
        }
    }

    /// An amount that was added since some time. Its rate is drawn only over observed time.
    fn add_rate(&mut self, gain: Option<(i64, f64)>, time: i64) {
        let seen = [self.seen_before.take(), self.seen_since.map(|it| it..=time)];
        let Some((since, amount)) = gain.filter(|&(since, _)| since < time) else {
            return;
        };
        let rate = amount * 1e9 / time.abs_diff(since) as f64;
        for (begin, end) in seen.into_iter().flatten().map(Window::into_inner) {
            if since < end && rate.is_finite() {
                self.series.push(Bin::new(begin.max(since)..=end, rate));
            }
        }
    }

    #[inline]
    fn add_level(&mut self, event: &Event) {
        let (time, before) = (event.time, self.held.take());
        let Some(level) = self.level(time, event.value(self.field)) else {
            return;
        };
        self.held = self.seen_since.map(|_| level);
        let before = before.filter(|before| before.time <= time);
        if let Shape::Gauge(ends) = self.shape {
            let [least, most] = ends.map(|at| finite(event.value(at)).unwrap_or(level.value));
            let since = before.map_or(time, |before| before.time);
            return self
                .series
                .push(level.over(since..=time).ranging(least, most));
        }
        if let Some(before) = before {
            self.series.push(before.over(before.time..=time));
        }
        self.series.push(level.over(time..=time));
    }

    /// A state has another value from now on, or an unknown one.
    #[inline]
    pub fn enter(&mut self, time: i64, value: Option<&Value>) {
        if let Some(bin) = self.held_until(time) {
            if bin.end > bin.begin {
                self.shortest_ns = self.shortest_ns.min(bin.end.abs_diff(bin.begin));
            }
            self.series.push(bin);
        }
        self.held = value.and_then(|value| self.level(time, value));
    }

    /// The bins that touch `window`, of a stream that has been heard from until `now`.
    pub fn bins(&self, window: &Window, now: i64) -> Vec<Bin> {
        let bins = self.series.within(window).iter().copied();
        bins.chain(self.held_until(now)).collect()
    }

    #[inline(always)]
    fn held_until(&self, time: i64) -> Option<Bin> {
        let held = self.held.filter(|_| self.shape == Shape::State)?;
        Some(held.over(held.time..=time.max(held.time)))
    }

    #[inline(always)]
    fn level(&mut self, time: i64, value: &Value) -> Option<Level> {
        let lane = match &self.ty {
            Type::Float { .. } => None,
            Type::Integer { bits: ..=64, .. } if self.lanes.is_empty() => None,
            _ => Some(self.lane(value) as u8),
        };
        Some(Level {
            time,
            value: finite(value).or(lane.map(|_| 0.0))?,
            exact: match &self.ty {
                Type::Float { .. } | Type::Integer { bits: ..=64, .. } => {
                    value.integer().unwrap_or(0) as u64
                }
                ty => BuildHasherDefault::<DefaultHasher>::new().hash_one(value.show(ty)),
            },
            lane,
        })
    }

    /// Values that have no lane of their own share one more.
    fn lane(&mut self, value: &Value) -> usize {
        if let (Type::Integer { labels, .. }, Some(number)) = (&self.ty, value.integer())
            && !labels.is_empty()
        {
            let mut values = labels.iter().map(|label| &label.values);
            let lane = values.position(|it| it.iter().any(|range| range.contains(&number)));
            return lane.unwrap_or(labels.len());
        }
        let name = printable(&value.show(&self.ty));
        let known = self.lanes.iter().position(|lane| *lane == name);
        known.unwrap_or_else(|| {
            let lane = self.lanes.len();
            self.lanes.extend((lane < LANES).then_some(name));
            lane
        })
    }
}

#[inline]
fn finite(value: &Value) -> Option<f64> {
    value.float().filter(|number| number.is_finite())
}

/// What is shown in another base is an address or a pattern.
fn is_amount(field: &Field) -> bool {
    match &field.ty {
        _ if field.is_list => false,
        Type::Integer { radix, labels, .. } => *radix == 10 || !labels.is_empty(),
        ty => matches!(ty, Type::Float { .. }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_that_bridges_a_gap_is_drawn_only_where_it_was_observed() {
        let total = Field {
            name: "total".into(),
            ty: Type::Float { bits: 64 },
            is_list: false,
            is_context: false,
            lookup: None,
        };
        let counter = Subject {
            device: String::new(),
            name: "bytes".into(),
            kind: Kind::Counter,
            fields: vec![total],
            part_of: None,
            is_begin: false,
            is_wave: false,
            measured: None,
        };
        let mut signal = Signal::new(0, (0, &counter), 0, 0).unwrap();
        signal.see(0, true);
        signal.add_rate(Some((0, 10.0)), 10);
        signal.see(15, false);
        assert!(!signal.is_current());
        signal.see(45, true);
        signal.add_rate(Some((10, 80.0)), 50);
        assert!(signal.is_current());

        let bins = signal.bins(&(0..=50), 50).into_iter();
        let drawn: Vec<_> = bins.map(|it| (it.begin..=it.end, it.mean())).collect();
        assert_eq!(drawn, [(0..=10, 1e9), (10..=15, 2e9), (45..=50, 2e9)]);
    }
}
