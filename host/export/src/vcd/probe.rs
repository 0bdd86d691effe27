//! The signals of each type of event, span and stream, and when they are unknown.

use std::ops::Range;

use foldhash::HashSet;
use hwtrace_analysis::{Sight, Stream, StreamId};

use super::dump::{Dump, Signal};
use crate::cell::Cell;

/// A position in [`Probes`].
pub type ProbeId = usize;

#[derive(Default)]
pub struct Probes {
    all: Vec<Probe>,
    /// Those whose last event's cycle may not be over.
    pulsing: Vec<ProbeId>,
    /// That of the last event.
    previous: ProbeId,
}

impl Probes {
    pub fn add(&mut self, valid: Option<Signal>, values: Vec<Signal>) -> ProbeId {
        self.all.push(Probe {
            valid,
            values,
            ..Probe::default()
        });
        self.all.len() - 1
    }

    pub fn get(&mut self, id: ProbeId) -> &mut Probe {
        &mut self.all[id]
    }

    /// Shows an event over these steps, and gives the signals of its values, to be set next.
    #[inline]
    pub fn pulse(&mut self, id: ProbeId, dump: &mut Dump, steps: Range<u64>) -> &[Signal] {
        // Changes are quicker to sort if most are made in their order.
        let previous = std::mem::replace(&mut self.previous, id);
        self.all[previous].end_before(dump, steps.start);
        let probe = &mut self.all[id];
        probe.pulse(dump, steps);
        if !std::mem::replace(&mut probe.is_listed, true) {
            self.pulsing.push(id);
        }
        &probe.values
    }

    /// Ends the cycles that are over before `step`.
    pub fn end_before(&mut self, dump: &mut Dump, step: u64) {
        self.pulsing.retain(|&id| {
            let probe = &mut self.all[id];
            probe.is_listed = !probe.end_before(dump, step);
            probe.is_listed
        });
    }
}

/// An event shows for its whole cycle. After that its values hold until the next one, unless that
/// may be missing.
#[derive(Default)]
pub struct Probe {
    /// High for the cycle of each event. Counters, gauges and states have none.
    valid: Option<Signal>,
    /// One for each column.
    values: Vec<Signal>,
    /// The stream that it shows now, and whether all such events of that are in the trace.
    stream: Option<StreamId>,
    is_observed: bool,
    /// Whether `values` show any, and whether those may be out of date.
    has_values: bool,
    is_stale: bool,
    /// The step of its last change.
    last: u64,
    /// The end of the last event's cycle, until that has been dealt with.
    until: Option<u64>,
    /// Whether it is among [`Probes::pulsing`].
    is_listed: bool,
}

impl Probe {
    #[inline]
    fn pulse(&mut self, dump: &mut Dump, steps: Range<u64>) {
        let start = steps.start.max(self.last);
        self.end_before(dump, start);
        dump.at(start);
        if let (Some(valid), None) = (self.valid, self.until) {
            dump.bit(valid, Some(true));
        }
        (self.last, self.until) = (start, Some(steps.end.max(start.saturating_add(1))));
        (self.has_values, self.is_stale) = (true, !self.is_observed);
    }

    /// Ends the last event's cycle if that is over before `step`. It tells whether none is left.
    #[inline]
    fn end_before(&mut self, dump: &mut Dump, step: u64) -> bool {
        if let Some(until) = self.until.take_if(|until| *until < step) {
            self.settle(dump, until);
        }
        self.until.is_none()
    }

    /// How much can be seen of its events in one of its group's streams changes.
    pub fn see(&mut self, dump: &mut Dump, step: u64, stream: StreamId, sight: Sight) {
        let is_other = self.stream != Some(stream);
        // One run may end just after the next has begun.
        if !(is_other && sight == Sight::Unrecorded) {
            self.end_before(dump, step);
            (self.stream, self.is_observed) = (Some(stream), sight == Sight::Observed);
            self.is_stale |= is_other || !self.is_observed;
            if self.until.is_none() {
                self.settle(dump, step);
            }
        }
    }

    /// Its values are no longer known.
    pub fn forget(&mut self, dump: &mut Dump, step: u64) {
        let is_resting = self.end_before(dump, step);
        self.is_stale = true;
        if is_resting {
            self.settle(dump, step);
        }
    }

    #[inline]
    fn settle(&mut self, dump: &mut Dump, step: u64) {
        self.last = self.last.max(step);
        dump.at(self.last);
        if let Some(valid) = self.valid {
            dump.bit(valid, self.is_observed.then_some(false));
        }
        if self.is_stale && std::mem::take(&mut self.has_values) {
            self.values.iter().for_each(|&value| dump.unknown(value));
        }
    }
}

/// High while a group's stream is losing something.
pub struct LossWire {
    signal: Signal,
    /// The stream that it shows now.
    stream: Option<StreamId>,
    /// The first step at which it may change again.
    free_from: u64,
}

impl LossWire {
    pub fn new(signal: Signal) -> Self {
        Self {
            signal,
            stream: None,
            free_from: 0,
        }
    }

    pub fn see(&mut self, dump: &mut Dump, step: u64, stream: &Stream, sight: Sight) {
        let level = match sight {
            Sight::Observed => stream.counts_losses.then_some(false),
            Sight::Lost => Some(true),
            Sight::Unrecorded if self.stream == Some(stream.id) => None,
            Sight::Unrecorded => return,
        };
        let step = step.max(self.free_from);
        dump.at(step);
        dump.bit(self.signal, level);
        // A loss shows even if it took no time.
        self.free_from = step.saturating_add((sight == Sight::Lost).into());
        self.stream = Some(stream.id);
    }
}

/// How many of one span have been seen to begin and not to end.
pub struct OpenCount {
    signal: Signal,
    /// The ids of their begins.
    pub begins: HashSet<u64>,
    /// The step of its last change.
    last: u64,
}

impl OpenCount {
    pub fn new(signal: Signal) -> Self {
        Self {
            signal,
            begins: HashSet::default(),
            last: 0,
        }
    }

    pub fn show(&mut self, dump: &mut Dump, step: u64, is_known: bool) {
        self.last = self.last.max(step);
        dump.at(self.last);
        match is_known {
            true => dump.set(self.signal, &Cell::Unsigned(self.begins.len() as u64)),
            false => dump.unknown(self.signal),
        }
    }
}
