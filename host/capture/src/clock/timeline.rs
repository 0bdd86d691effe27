//! All of a device's clocks, run after run.
//!
//! A device may first send what it has held for a long time. So a run's first packets wait until
//! their lag has stopped falling, and the run has its date before anything is stored.

use std::sync::Arc;

use hwtrace_analysis::UNDATED_KEY;
use hwtrace_ctf::{Metadata, Uuid};

use super::dial::{Dial, steady};
use super::run::{Dated, Run};
use crate::amount::{MILLISECOND, Moment, SECOND, cycles_ns};
use crate::layout::Layout;
use crate::ledger::{Entry, OwnedEntry};
use crate::notice::TriggerTime;
use crate::options::DeviceOptions;

/// How much earlier than a run's first packet another stream's may begin.
const STREAM_SKEW_NS: i64 = 10 * SECOND;

/// The first packets wait for a tick that finds their date no earlier by more than this.
const SETTLED_NS: i64 = 20 * MILLISECOND;
/// They wait for no more ticks and bytes than this.
const WAITING: (u32, usize) = (8, 8 << 20);

/// The metadata's offset is corrected once the fit is further from it.
const REVISE_FROM_NS: i64 = MILLISECOND;

pub struct Timeline {
    options: Arc<DeviceOptions>,
    /// Whether the metadata may be corrected after it has been written.
    pub revises: bool,
    /// Whether the dates that conditions go by must keep up with other devices'.
    pub slews: bool,
    /// Whether dates are recorded even where no arrivals are known.
    pub always_records: bool,
    run: Option<Arc<Run>>,
    runs: u64,
    /// When the last run ended by its metadata, and by its dates.
    not_before: (Moment, Moment),
    dials: Vec<Dial>,
    /// By slot: the positions of the stream's dial and hand.
    slots: Vec<Option<(usize, usize)>>,
    waiting: Option<Waiting>,
    has_told_of_factor: bool,
}

#[derive(Default)]
struct Waiting {
    entries: Vec<OwnedEntry>,
    bytes: usize,
    ticks: u32,
    offsets: Vec<Moment>,
}

/// A clock runs so many times as fast as its declared frequency.
pub struct WrongClock {
    pub declared_hz: u64,
    pub factor: f64,
}

impl Timeline {
    pub fn new(options: Arc<DeviceOptions>) -> Self {
        Self {
            options,
            revises: false,
            slews: false,
            always_records: false,
            run: None,
            runs: 0,
            not_before: (0, 0),
            dials: Vec::new(),
            slots: Vec::new(),
            waiting: None,
            has_told_of_factor: false,
        }
    }

    /// The open run, once it has its date.
    pub fn run(&self) -> Option<&Arc<Run>> {
        self.run.as_ref().filter(|_| self.waiting.is_none())
    }

    /// How many runs have begun.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Takes a packet of this `layout`, in a new run if none is open, and gives `next` all that have
    /// their dates.
    #[inline]
    pub fn enter<E>(
        &mut self,
        layout: &Arc<Layout>,
        entry: Entry,
        next: &mut impl FnMut(Dated) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_new = entry.slot == self.slots.len();
        if is_new {
            self.begin_stream(layout, &entry);
        }
        if let Some((dial, hand)) = self.slots[entry.slot] {
            let (dial, place) = (&mut self.dials[dial], entry.place);
            let hand = &mut dial.hands[hand];
            hand.span = (hand.span.0.min(place.begin), hand.span.1.max(place.end));
            if self.options.is_timed {
                dial.fit
                    .add(hand.time(place.end), entry.packet.facts.arrival);
            } else if is_new {
                // A file can fill a piece before the first tick.
                self.refit();
            }
        }
        let Some(waiting) = &mut self.waiting else {
            return next(self.dated(entry));
        };
        waiting.bytes += entry.packet.bytes.len() + size_of::<OwnedEntry>();
        waiting.entries.push(entry.keep());
        match waiting.bytes >= WAITING.1 {
            true => self.release(next),
            false => Ok(()),
        }
    }

    /// Fits the clocks anew, and tells of one that is found to be declared wrongly.
    pub fn tick<E>(
        &mut self,
        next: &mut impl FnMut(Dated) -> Result<(), E>,
    ) -> Result<Option<WrongClock>, E> {
        self.refit();
        let offsets = Vec::from_iter(self.dials.iter().map(|dial| self.fitted_offset(dial)));
        if let Some(waiting) = &mut self.waiting {
            let is_settled =
                |(old, new): (&Moment, &Moment)| old.saturating_sub(*new) <= SETTLED_NS;
            waiting.ticks += 1;
            let is_over = waiting.ticks >= WAITING.0
                || waiting.ticks > 1 && waiting.offsets.iter().zip(&offsets).all(is_settled);
            waiting.offsets = offsets;
            return match is_over {
                true => self.release(next).map(|()| None),
                false => Ok(None),
            };
        }
        if self.slews && self.options.is_timed {
            self.dials
                .iter_mut()
                .for_each(|dial| dial.slew(self.not_before.1));
        }
        let wrong = self.dials.iter().find_map(|dial| {
            Some(WrongClock {
                declared_hz: dial.hands[0].frequency_hz,
                factor: dial.wrong_factor()?,
            })
        });
        Ok(wrong.filter(|_| !std::mem::replace(&mut self.has_told_of_factor, true)))
    }

    /// Goes on with metadata that has had declarations appended.
    pub fn extend(&mut self, layout: &Arc<Layout>) {
        if let Some(run) = &mut self.run {
            let run = Arc::make_mut(run);
            (run.layout, run.metadata) = (Arc::clone(layout), stored(layout, &self.options));
            self.write_offsets();
        }
    }

    /// Gives `next` all that waits, and settles the open run's dates.
    pub fn settle<E>(&mut self, next: &mut impl FnMut(Dated) -> Result<(), E>) -> Result<(), E> {
        self.release(next)?;
        self.refit();
        Ok(())
    }

    /// Ends the open run, which has been [settled](Self::settle), and tells whether there was one.
    pub fn end_run(&mut self) -> bool {
        let dated = self.not_before.1;
        for dial in self.dials.drain(..) {
            let (end, limits) = (dial.span().1, &mut self.not_before);
            limits.0 = limits.0.max(dial.offset.saturating_add(end));
            limits.1 = limits.1.max(dial.date(end, dated).saturating_add(1));
        }
        self.slots.clear();
        self.has_told_of_factor = false;
        self.run.take().is_some()
    }

    /// What the fit adds to the latest of the dates that conditions go by.
    pub fn date_shift_ns(&self) -> i64 {
        let shift = |dial: &Dial| {
            let hand = &dial.hands[0];
            let date = dial.date(hand.time(hand.span.1), self.not_before.1);
            date.saturating_sub(hand.dates.date_of(hand.span.1))
        };
        self.dials
            .first()
            .filter(|_| self.options.is_timed)
            .map_or(0, shift)
    }

    /// A trigger's `moment`, with the count that the open run's first clock had then.
    pub fn trigger_time(&self, moment: Moment) -> TriggerTime {
        let Some(run) = &self.run else {
            return TriggerTime {
                nanoseconds: Some(moment),
                ..TriggerTime::default()
            };
        };
        let hand = self.dials.first().map(|dial| &dial.hands[0]);
        run.trigger_time(
            moment,
            hand.map(|it| (&run.metadata.clocks[it.clock], &it.dates)),
        )
    }

    #[inline]
    fn dated<'a>(&'a self, entry: Entry<'a>) -> Dated<'a> {
        Dated {
            entry,
            run: self.run.as_ref().expect("a packet has begun a run"),
            dates: self.slots[entry.slot].map(|(dial, hand)| &self.dials[dial].hands[hand].dates),
        }
    }

    #[cold]
    fn release<E>(&mut self, next: &mut impl FnMut(Dated) -> Result<(), E>) -> Result<(), E> {
        if self.waiting.is_none() {
            return Ok(());
        }
        self.refit();
        let entries = self.waiting.take().map(|it| it.entries).unwrap_or_default();
        entries
            .iter()
            .try_for_each(|it| next(self.dated(it.entry())))
    }

    /// Solves each fit, corrects the offsets if that can still be done, and records the dates.
    fn refit(&mut self) {
        let mut has_moved = false;
        for index in (0..self.dials.len()).filter(|_| self.options.is_timed) {
            self.dials[index].solution = self.dials[index].fit.solve();
            let (offset, dial) = (
                self.fitted_offset(&self.dials[index]),
                &mut self.dials[index],
            );
            let is_far = offset.saturating_sub(dial.offset).saturating_abs() > REVISE_FROM_NS;
            if self.waiting.is_some() || self.revises && is_far {
                (dial.offset, has_moved) = (offset, true);
            }
            for hand in dial.hands.iter_mut().filter(|_| self.waiting.is_some()) {
                let zero = offset.saturating_add(hand.zero_ns);
                hand.dates = steady(hand.frequency_hz, zero);
            }
        }
        if has_moved {
            self.write_offsets();
        }
        let Some(run) =
            (self.run.as_ref()).filter(|_| self.options.is_timed || self.always_records)
        else {
            return;
        };
        let mut records = run.records();
        for (dial, hand) in self
            .dials
            .iter()
            .flat_map(|it| it.hands.iter().map(move |hand| (it, hand)))
        {
            let record = records
                .entry(run.metadata.clocks[hand.clock].name.clone())
                .or_default();
            record.dates = dial.knots(hand, self.not_before.1);
            record.measured_hz =
                (hand.frequency_hz as f64 / (1.0 + dial.solution.drift)).round() as u64;
        }
    }

    /// The offset that gives a dial's first packet its date.
    fn fitted_offset(&self, dial: &Dial) -> Moment {
        let begin = dial.span().0;
        let date = dial
            .date(begin, self.not_before.1)
            .max(self.not_before.0.saturating_add(1));
        let least_zero = dial.hands.iter().map(|it| it.zero_ns).min().unwrap_or(0);
        // Babeltrace 1.5 refuses an offset below zero.
        date.saturating_sub(begin).max(least_zero.saturating_neg())
    }

    fn write_offsets(&mut self) {
        let Some(run) = self.run.as_mut().map(Arc::make_mut) else {
            return;
        };
        for dial in &self.dials {
            for hand in &dial.hands {
                let origin = dial.offset.saturating_add(hand.zero_ns);
                run.metadata.clocks[hand.clock].set_origin(origin.into());
            }
        }
    }

    #[cold]
    fn begin_stream(&mut self, layout: &Arc<Layout>, entry: &Entry) {
        if self.run.is_none() {
            self.waiting = self.options.is_timed.then(Waiting::default);
            self.run = Some(Arc::new(Run {
                index: self.runs,
                id: Uuid::new_v4(),
                layout: Arc::clone(layout),
                metadata: stored(layout, &self.options),
                records: Arc::default(),
            }));
            self.runs += 1;
        }
        let place = layout
            .format
            .clock_index(entry.stream_index())
            .map(|clock| {
                let hand = |(at, dial): (usize, &Dial)| {
                    Some((at, dial.hands.iter().position(|it| it.clock == clock)?))
                };
                let known = self.dials.iter().enumerate().find_map(hand);
                known.unwrap_or_else(|| self.add_clock(layout, clock, entry))
            });
        self.slots.push(place);
    }

    /// Puts the end of a clock's first packet at its arrival, or the run after the one before.
    fn add_clock(&mut self, layout: &Layout, clock: usize, first: &Entry) -> (usize, usize) {
        let declared = |clock: usize| layout.metadata().clocks.get(clock);
        let frequency_hz = self
            .options
            .true_hz(declared(clock).map(|it| it.frequency_hz));
        let [begin, end] =
            [first.place.begin, first.place.end].map(|it| cycles_ns(it, frequency_hz));
        let arrival = first.packet.facts.arrival;
        // Clocks keep the distance that their producer declares, unless it plainly means nothing.
        let related = self.dials.first().and_then(|dial| {
            let distance =
                declared(clock)?.nanoseconds(0) - declared(dial.hands[0].clock)?.nanoseconds(0);
            let zero_ns = i64::try_from(distance).ok()?;
            let origin = dial.offset.checked_add(zero_ns).filter(|&it| it >= 0)?;
            let is_near =
                |now: Moment| origin.saturating_add(end).abs_diff(now) <= STREAM_SKEW_NS as u64;
            (is_near(dial.offset.saturating_add(dial.span().1)) || is_near(arrival))
                .then_some(zero_ns)
        });
        if related.is_none() {
            let earliest = (begin - STREAM_SKEW_NS).max(0);
            let offset = (arrival - end).max(self.not_before.0.saturating_add(1) - earliest);
            self.dials.push(Dial::new(offset.max(0)));
        }
        let index = related.map_or(self.dials.len() - 1, |_| 0);
        self.dials[index].add_hand(clock, frequency_hz, related.unwrap_or(0));
        self.write_offsets();
        (index, self.dials[index].hands.len() - 1)
    }
}

/// A run's metadata, still without its clocks' offsets.
fn stored(layout: &Layout, options: &DeviceOptions) -> Metadata {
    let mut metadata = layout.format.metadata(options.frequency_hz, &options.name);
    if !options.is_timed && !options.name.is_empty() {
        metadata.env.push((UNDATED_KEY.into(), 1.into()));
    }
    metadata
}
