//! A stretch between resets, and a packet of it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hwtrace_ctf::{Clock, ClockRecord, Dates, Metadata, Uuid};

use crate::amount::Moment;
use crate::layout::Layout;
use crate::ledger::Entry;
use crate::notice::TriggerTime;
use crate::summary::StreamId;

/// A run as far as it is known. Each change makes a new one of the same index.
#[derive(Clone)]
pub struct Run {
    pub index: u64,
    /// Tells it from the runs of all other captures.
    pub id: Uuid,
    pub layout: Arc<Layout>,
    /// As it is stored, but for its UUID.
    pub metadata: Metadata,
    /// By the name of the clock. A piece that is stored late gets the latest.
    pub(super) records: Arc<Mutex<BTreeMap<String, ClockRecord>>>,
}

impl Run {
    /// The clock that a stream class counts in.
    #[inline]
    pub fn clock(&self, stream_index: usize) -> Option<&Clock> {
        Some(&self.metadata.clocks[self.layout.format.clock_index(stream_index)?])
    }

    /// A trigger's `moment`, with the count that a clock with these dates had then.
    pub(super) fn trigger_time(
        &self,
        moment: Moment,
        clock: Option<(&Clock, &Dates)>,
    ) -> TriggerTime {
        let cycle = clock.and_then(|(_, dates)| dates.cycle_near(moment).try_into().ok());
        TriggerTime {
            nanoseconds: Some(moment),
            run: cycle.and(Some(self.index)),
            clock: cycle.and(clock).map(|(clock, _)| clock.name.clone()),
            cycle,
        }
    }

    /// What is known of its clocks' dates.
    pub fn records(&self) -> MutexGuard<'_, BTreeMap<String, ClockRecord>> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A packet on its way into the store.
#[derive(Clone, Copy)]
pub struct Dated<'a> {
    pub entry: Entry<'a>,
    pub run: &'a Arc<Run>,
    /// Those of its clock, as far as they are known by now. Unlike the stored ones they never change
    /// for a cycle that has been seen, so that conditions can go by them.
    pub dates: Option<&'a Dates>,
}

impl Dated<'_> {
    #[inline]
    pub fn arrival(&self) -> Moment {
        self.entry.packet.facts.arrival
    }

    pub fn stream_id(&self) -> StreamId {
        let envelope = &self.entry.packet.facts.envelope;
        StreamId {
            run: self.run.index,
            stream_id: envelope.stream_id,
            stream_instance_id: envelope.instance_id,
        }
    }

    /// A trigger's `moment`, with the count that the packet's clock had then.
    pub fn trigger_time(&self, moment: Moment) -> TriggerTime {
        self.run.trigger_time(
            moment,
            self.run.clock(self.entry.stream_index()).zip(self.dates),
        )
    }

    /// When a cycle of the packet's stream was. Without a clock, all happened on arrival.
    #[inline]
    pub fn moment(&self, cycle: u64) -> Moment {
        self.dates
            .map_or(self.arrival(), |dates| dates.date_of(cycle))
    }

    /// When the packet ended.
    #[inline]
    pub fn end(&self) -> Moment {
        self.moment(self.entry.place.end)
    }
}
