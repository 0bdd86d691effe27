//! Gives each run's clocks the offsets that make their cycles a time of day.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hwtrace_ctf::{Clock, Metadata};

use crate::amount::{Moment, nanoseconds};
use crate::layout::Layout;
use crate::ledger::{Entry, Place};

/// How much earlier than a run's first packet another stream's may begin.
const STREAM_SKEW: Duration = Duration::from_secs(10);

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// A stretch between resets, as far as it is known. Each change makes a new one of the same index.
#[derive(Clone)]
pub struct Run {
    pub index: u64,
    pub layout: Arc<Layout>,
    /// As it is stored, but for its UUID.
    pub(super) metadata: Metadata,
    /// The clocks that have been given their offsets, in that order.
    pub(super) placed: Vec<usize>,
}

impl Run {
    /// The clock that a stream class counts in.
    pub fn clock(&self, stream_index: usize) -> Option<&Clock> {
        Some(&self.metadata.clocks[self.layout.format.clock_index(stream_index)?])
    }
}

/// A packet on its way into the store.
#[derive(Clone, Copy)]
pub struct Dated<'a> {
    pub entry: &'a Entry<'a>,
    pub run: &'a Arc<Run>,
    pub arrival: SystemTime,
}

impl Dated<'_> {
    /// When a cycle of the packet's stream was. Without a clock, all happened on arrival.
    pub fn moment(&self, cycle: u64) -> Moment {
        let stream_index = self.entry.packet.facts.envelope.stream_index;
        let clock = self.run.clock(stream_index);
        clock.map_or_else(|| moment(self.arrival), |clock| clock.nanoseconds(cycle))
    }

    /// When the packet ended.
    pub fn end(&self) -> Moment {
        self.moment(self.entry.place.end)
    }
}

fn moment(time: SystemTime) -> Moment {
    nanoseconds(time.duration_since(UNIX_EPOCH).unwrap_or_default())
}

pub struct Timeline {
    assumed_hz: u64,
    run: Option<Arc<Run>>,
    runs: u64,
    /// When the last finished run ended.
    not_before: Moment,
    /// By slot: the stream's clock, and the end of its last packet.
    ends: Vec<(Option<usize>, u64)>,
}

impl Timeline {
    pub fn new(assumed_hz: u64) -> Self {
        Self {
            assumed_hz,
            run: None,
            runs: 0,
            not_before: 0,
            ends: Vec::new(),
        }
    }

    /// The open run.
    #[inline]
    pub fn run(&self) -> Option<&Arc<Run>> {
        self.run.as_ref()
    }

    /// The clock that a stream class counts in, in the open run.
    pub fn clock(&self, stream_index: usize) -> Option<&Clock> {
        self.run()?.clock(stream_index)
    }

    /// How many runs have begun.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Takes a packet of this `layout`, in a new run if none is open.
    #[inline]
    pub fn enter(&mut self, layout: &Arc<Layout>, entry: &Entry, arrival: SystemTime) {
        match self.ends.get_mut(entry.slot) {
            Some((_, end)) => *end = entry.place.end,
            None => self.begin_stream(layout, entry, moment(arrival)),
        }
    }

    /// Goes on with metadata that has had declarations appended.
    pub fn extend(&mut self, layout: &Arc<Layout>) {
        if let Some(run) = &mut self.run {
            let mut metadata = layout.format.metadata(self.assumed_hz);
            for (new, old) in metadata.clocks.iter_mut().zip(&run.metadata.clocks) {
                (new.offset_seconds, new.offset_cycles) = (old.offset_seconds, old.offset_cycles);
            }
            *run = Arc::new(Run {
                index: run.index,
                layout: Arc::clone(layout),
                metadata,
                placed: run.placed.clone(),
            });
        }
    }

    /// Ends the open run, and tells whether there was one.
    pub fn end_run(&mut self) -> bool {
        let Some(run) = self.run.take() else {
            return false;
        };
        self.not_before = self.end_of(&run);
        self.ends.clear();
        true
    }

    fn end_of(&self, run: &Run) -> Moment {
        let end = |&(clock, end): &(Option<usize>, u64)| {
            Some(run.metadata.clocks[clock?].nanoseconds(end))
        };
        let ends = self.ends.iter().filter_map(end);
        ends.fold(self.not_before, Moment::max)
    }

    #[cold]
    fn begin_stream(&mut self, layout: &Arc<Layout>, entry: &Entry, arrival: Moment) {
        let mut run = self.run.take().unwrap_or_else(|| {
            self.runs += 1;
            Arc::new(Run {
                index: self.runs - 1,
                layout: Arc::clone(layout),
                metadata: layout.format.metadata(self.assumed_hz),
                placed: Vec::new(),
            })
        });
        let stream_index = entry.packet.facts.envelope.stream_index;
        let clock = layout.format.clock_index(stream_index);
        if let Some(index) = clock.filter(|index| !run.placed.contains(index)) {
            let offset = self.offset(&run, index, entry.place, arrival);
            let run = Arc::make_mut(&mut run);
            set_offset(&mut run.metadata.clocks[index], offset);
            run.placed.push(index);
        }
        self.ends.push((clock, entry.place.end));
        self.run = Some(run);
    }

    /// Puts the end of a clock's `first` packet at its arrival, or the run after the one before.
    fn offset(&self, run: &Run, index: usize, first: Place, arrival: Moment) -> Moment {
        let clock = &run.metadata.clocks[index];
        let (skew, end) = (nanoseconds(STREAM_SKEW), clock.nanoseconds(first.end));
        // Clocks keep the distance that their producer declares, unless it plainly means nothing.
        let is_near = |offset: &Moment| {
            let is_near = |now: Moment| (offset + end - now).abs() <= skew;
            is_near(self.end_of(run)) || is_near(arrival)
        };
        let declared = declared_offset(run, index).filter(is_near);
        let earliest = (clock.nanoseconds(first.begin) - skew).max(0);
        let offset = declared.unwrap_or(arrival - end);
        // Babeltrace 1.5 refuses an offset below zero.
        offset.max(self.not_before + 1 - earliest).max(0)
    }
}

/// The offset that keeps a clock where the producer has it, beside the run's first clock.
fn declared_offset(run: &Run, index: usize) -> Option<Moment> {
    let first = *run.placed.first()?;
    let declared = |index: usize| Some(run.layout.metadata().clocks.get(index)?.nanoseconds(0));
    Some(run.metadata.clocks[first].nanoseconds(0) + declared(index)? - declared(first)?)
}

fn set_offset(clock: &mut Clock, offset: Moment) {
    let fraction = (offset % NANOS_PER_SECOND) as u128 * u128::from(clock.frequency_hz);
    clock.offset_seconds = i64::try_from(offset / NANOS_PER_SECOND).unwrap_or(i64::MAX);
    clock.offset_cycles = fraction.div_ceil(NANOS_PER_SECOND as u128) as u64;
}
