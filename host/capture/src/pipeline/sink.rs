//! A pipeline's last stages: the flight recorder, if there is one, and the store.

use super::account::Account;
use super::journal::Journal;
use super::shared::Shared;
use crate::clock::{Dated, Timeline};
use crate::flight::{FlightRecorder, Passed};
use crate::notice::TriggerTime;
use crate::store::{Disk, Store, StoreError};

pub struct Sink {
    /// The position of its device in the session.
    pub device: usize,
    pub account: Account,
    pub journal: Journal,
    pub flight: Option<FlightRecorder>,
    pub store: Store,
    /// How many of the session's alarms the flight recorder has seen.
    pub alarms_seen: usize,
}

impl Sink {
    #[inline]
    pub fn take(&mut self, packet: Dated, shared: &mut Shared) -> Result<(), StoreError> {
        if self.is_done() {
            return Ok(());
        }
        let counts = self.account.count(packet, &mut self.journal);
        if let Some(tap) = &mut shared.tap {
            tap.offer(
                self.device,
                packet,
                counts,
                &self.account.streams[packet.entry.slot],
            );
        }
        if let Some(sync) = &mut shared.sync {
            sync.see(self.device, packet);
        }
        match &mut self.flight {
            None => self.store.append(packet, &mut shared.disk)?,
            Some(flight) => {
                flight.see(packet);
                shared.conditions.see(self.device, packet);
                self.hear_alarms(shared, |moment| packet.trigger_time(moment), Some(packet))?;
            }
        }
        match self.journal.is_empty() && self.store.news.is_empty() {
            true => Ok(()),
            false => self.write_log(shared),
        }
    }

    /// Shows the flight recorder what other devices or the host's time have caused.
    pub fn catch_up(&mut self, timeline: &Timeline, shared: &mut Shared) -> Result<(), StoreError> {
        self.hear_alarms(shared, |moment| timeline.trigger_time(moment), None)?;
        self.write_log(shared)
    }

    /// Whether a condition has stopped the capture, and all that was to follow has been stored.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.flight.as_ref().is_some_and(FlightRecorder::is_done)
    }

    #[cold]
    pub fn write_log(&mut self, shared: &mut Shared) -> Result<(), StoreError> {
        self.store
            .news
            .drain(..)
            .for_each(|notice| self.journal.add(notice));
        for stamped in self.journal.take() {
            self.store.log(&stamped, &mut shared.disk)?;
            if !stamped.notice.is_routine() {
                shared.show(stamped);
            }
        }
        Ok(())
    }

    /// Raises the alarms that are new, and only then passes the `packet` that may have caused them.
    fn hear_alarms(
        &mut self,
        shared: &mut Shared,
        time_of: impl Fn(i64) -> TriggerTime,
        packet: Option<Dated>,
    ) -> Result<(), StoreError> {
        let Some(flight) = &mut self.flight else {
            return Ok(());
        };
        let Shared {
            conditions, disk, ..
        } = shared;
        let next = &mut |passed: Passed| store(passed, &mut self.store, disk);
        for alarm in &conditions.alarms[self.alarms_seen..] {
            flight.raise(alarm, time_of(alarm.first), next)?;
        }
        self.alarms_seen = conditions.alarms.len();
        packet.map_or(Ok(()), |packet| flight.pass(packet, next))?;
        conditions
            .now
            .map_or(Ok(()), |now| flight.close_if_due(now, next))
    }
}

fn store(passed: Passed, store: &mut Store, disk: &mut Disk) -> Result<(), StoreError> {
    match passed {
        Passed::Packet(packet) => return store.append(packet, disk),
        Passed::EndOfWindow => return store.end_series(disk),
        Passed::Notice(notice) => store.news.push(notice),
    }
    Ok(())
}
