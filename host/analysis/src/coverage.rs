//! For how long each subject was observed, and what it may have lost.

use std::ops::{Add, AddAssign};

use foldhash::HashMap;
use hwtrace_ctf::Dates;
use hwtrace_query::SubjectId;

use crate::observer::{Loss, Missing, Sight, SightChange};
use crate::stream::{Stream, StreamId};
use crate::summary::Summary;
use crate::timebase::Timebase;

/// A length of time that was counted in cycles. Lengths on one clock keep their exact ratio.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Length {
    attoseconds: u128,
}

impl Length {
    /// From one time to a later one.
    #[inline]
    pub fn between(earlier: i64, later: i64, timebase: Timebase) -> Self {
        let (cycle, cycles) = (
            1_000_000_000_000_000_000 / timebase.hz.max(1),
            timebase.cycles_between(earlier, later),
        );
        Self {
            attoseconds: u128::from(cycles) * u128::from(cycle),
        }
    }

    /// Rounded to the nearest.
    pub fn nanoseconds(self) -> u64 {
        let nanoseconds = (self.attoseconds + 500_000_000) / 1_000_000_000;
        nanoseconds.try_into().unwrap_or(u64::MAX)
    }

    /// `amount` per second of it, unless it is no time at all.
    pub fn rate(self, amount: f64) -> Option<f64> {
        (self.attoseconds > 0).then(|| amount * 1e18 / self.attoseconds as f64)
    }

    /// What part of `whole` it is, unless that is no time at all.
    pub fn share_of(self, whole: Self) -> Option<f64> {
        (whole.attoseconds > 0).then(|| self.attoseconds as f64 / whole.attoseconds as f64)
    }

    /// What is left of it without `other`.
    #[must_use]
    pub fn less(self, other: Self) -> Self {
        Self {
            attoseconds: self.attoseconds.saturating_sub(other.attoseconds),
        }
    }
}

impl Add for Length {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            attoseconds: self.attoseconds.saturating_add(other.attoseconds),
        }
    }
}

impl AddAssign for Length {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Keeps count of what an [`Observer`](crate::Observer) is told of sights and losses.
///
/// A subject is observed while one of its streams is, and none of them is losing events.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    subjects: Vec<Tally>,
    /// By stream, what it lacks.
    streams: HashMap<StreamId, Lack>,
}

#[derive(Clone, Debug, Default)]
struct Tally {
    /// In how many streams it is observed now, and in how many it is lost.
    seeing: u32,
    losing: u32,
    /// Since when that has been so, and on what clock.
    since: Option<(i64, u64)>,
    dates: Option<Dates>,
    observed: Length,
    lost: Length,
    /// The streams that it has been in.
    streams: Vec<StreamId>,
    /// By stream, the dropped events that its histograms have made up for.
    made_up_for: HashMap<StreamId, u64>,
}

/// What some streams lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lack {
    /// At most so many events, if there is a bound.
    pub events: Option<u64>,
    /// Whether a loss is known.
    pub has_loss: bool,
    /// Whether they could lose events without showing it.
    pub is_uncounted: bool,
    /// Whether their events have no times.
    pub is_timeless: bool,
}

impl Default for Lack {
    fn default() -> Self {
        Self {
            events: Some(0),
            has_loss: false,
            is_uncounted: false,
            is_timeless: false,
        }
    }
}

impl Add for Lack {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            events: self
                .events
                .zip(other.events)
                .map(|(a, b)| a.saturating_add(b)),
            has_loss: self.has_loss || other.has_loss,
            is_uncounted: self.is_uncounted || other.is_uncounted,
            is_timeless: self.is_timeless || other.is_timeless,
        }
    }
}

impl Tally {
    fn is_in_gap(&self) -> bool {
        self.losing > 0 || self.since.is_some() && self.seeing == 0
    }

    /// The time that it was observed, and the time that it was lost, up to `now`.
    fn lengths(&self, now: i64) -> (Length, Length) {
        let length = self.since.map(|(since, hz)| {
            Length::between(
                since,
                now,
                Timebase {
                    hz,
                    dates: self.dates.as_ref(),
                },
            )
        });
        match (self.seeing, self.losing, length.unwrap_or_default()) {
            (0, 0, _) => (self.observed, self.lost),
            (_, 0, length) => (self.observed + length, self.lost),
            (_, _, length) => (self.observed, self.lost + length),
        }
    }
}

impl Coverage {
    /// As [`Observer::sight`](crate::Observer::sight).
    pub fn sight(&mut self, change: &SightChange) {
        let SightChange {
            stream,
            subject,
            time,
            from,
            to,
            ..
        } = *change;
        if self.subjects.len() <= subject {
            self.subjects.resize_with(subject + 1, Tally::default);
        }
        let tally = &mut self.subjects[subject];
        tally.dates.clone_from(&stream.dates);
        (tally.observed, tally.lost) = tally.lengths(time);
        tally.since = Some((
            tally.since.map_or(time, |(since, _)| since.max(time)),
            stream.hz(),
        ));
        let step = |count: u32, sight| {
            (count + u32::from(to == sight)).saturating_sub((from == sight).into())
        };
        (tally.seeing, tally.losing) = (
            step(tally.seeing, Sight::Observed),
            step(tally.losing, Sight::Lost),
        );
        if let Err(place) = tally.streams.binary_search(&stream.id) {
            tally.streams.insert(place, stream.id);
        }
        let lack = self.streams.entry(stream.id).or_default();
        lack.is_uncounted = !stream.counts_losses;
        lack.is_timeless = stream.frequency_hz.is_none();
        // Only an excerpt that was filtered is lost with no loss to count.
        if to == Sight::Lost && !std::mem::replace(&mut lack.has_loss, true) {
            lack.events = None;
        }
    }

    /// As [`Observer::stream`](crate::Observer::stream).
    pub(crate) fn stream(&mut self, stream: &Stream) {
        self.streams.entry(stream.id).or_default();
    }

    /// As [`Observer::loss`](crate::Observer::loss).
    pub fn loss(&mut self, stream: &Stream, loss: &Loss) {
        let lack = self.streams.entry(stream.id).or_default();
        lack.has_loss = true;
        lack.events = match loss.missing {
            Missing::Events(count) => lack.events.map(|events| events.saturating_add(count)),
            Missing::Packets(_) | Missing::Unreadable => None,
        };
    }

    /// As [`Observer::summary`](crate::Observer::summary).
    pub fn summary(&mut self, summary: &Summary) {
        if let Some(tally) = self.subjects.get_mut(summary.subject) {
            let count = tally.made_up_for.entry(summary.stream.id).or_default();
            *count = count.saturating_add(summary.made_up_for);
        }
    }

    /// Takes what `other` has been told of a subject's histograms.
    pub(crate) fn adopt_summaries(&mut self, other: &Self, subject: SubjectId) {
        if let Some((own, other)) = self
            .subjects
            .get_mut(subject)
            .zip(other.subjects.get(subject))
        {
            own.made_up_for.clone_from(&other.made_up_for);
        }
    }

    /// Whether an event of this subject lies in its observed time now.
    #[inline]
    pub fn is_observed(&self, subject: SubjectId) -> bool {
        self.subjects
            .get(subject)
            .is_some_and(|tally| tally.seeing > 0 && tally.losing == 0)
    }

    /// Whether a subject has been seen, and is now lost or not recorded.
    pub(crate) fn is_in_gap(&self, subject: SubjectId) -> bool {
        self.subjects.get(subject).is_some_and(Tally::is_in_gap)
    }

    /// Since when a subject has been as much in sight as it is now.
    pub(crate) fn since(&self, subject: SubjectId) -> Option<i64> {
        Some(self.subjects.get(subject)?.since?.0)
    }

    /// Whether a subject's streams have sent nothing at all, while others have.
    pub(crate) fn is_quiet(&self, subject: SubjectId) -> bool {
        self.since(subject).is_none() && !self.streams.is_empty()
    }

    /// For how long a subject has been observed, up to `now`.
    pub fn observed(&self, subject: SubjectId, now: i64) -> Length {
        self.subjects
            .get(subject)
            .map(|it| it.lengths(now).0)
            .unwrap_or_default()
    }

    /// For how long its events may have been lost.
    pub fn lost(&self, subject: SubjectId, now: i64) -> Length {
        self.subjects
            .get(subject)
            .map(|it| it.lengths(now).1)
            .unwrap_or_default()
    }

    /// What the streams of these subjects lack.
    pub fn lack(&self, subjects: impl IntoIterator<Item = SubjectId>) -> Lack {
        let tallies = subjects
            .into_iter()
            .filter_map(|subject| self.subjects.get(subject));
        let made_up = |tally: &Tally, id| tally.made_up_for.get(&id).copied().unwrap_or(0);
        let streams = tallies.flat_map(|tally| {
            tally
                .streams
                .iter()
                .map(move |&id| (id, made_up(tally, id)))
        });
        let mut streams = Vec::from_iter(streams);
        streams.sort_unstable();
        streams.dedup_by_key(|(id, _)| *id);
        let lacks = streams.into_iter().map(|(id, made_up_for)| {
            let lack = self.streams[&id];
            let events = lack.events.map(|events| events.saturating_sub(made_up_for));
            let has_loss = lack.has_loss && (made_up_for == 0 || events != Some(0));
            Lack {
                events,
                has_loss,
                ..lack
            }
        });
        lacks.fold(Lack::default(), Lack::add)
    }
}
