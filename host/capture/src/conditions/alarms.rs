//! Gathers what the tripwires find, for each device's flight recorder.

use std::sync::Arc;

use hwtrace_query::QueryError;

use super::tripwire::{Hits, Tripwire};
use crate::amount::Moment;
use crate::clock::Dated;
use crate::layout::Layout;
use crate::names::Names;
use crate::options::Options;

/// One cause's triggers since the last alarm.
pub(crate) struct Alarm {
    pub cause: String,
    pub first: Moment,
    pub last: Moment,
    pub count: u64,
    /// The history is wanted from before this. A stream that lags may yet bring an earlier trigger,
    /// whose history could not be stored after this one.
    pub reach: Moment,
    /// Whether it ends the capture.
    pub stops: bool,
    /// Whether it is the user's, and no condition's.
    pub is_asked_for: bool,
}

pub(crate) struct Conditions {
    names: Names,
    tripwires: Vec<Tripwire>,
    /// By device: its name and its metadata, once a packet of that has come.
    devices: Vec<Option<(String, Arc<Layout>)>>,
    /// The latest end of any packet, and when the last one arrived.
    latest: Option<(Moment, Moment)>,
    /// The latest time that any device or the host has reached.
    pub now: Option<Moment>,
    /// Those that some flight recorder has yet to see.
    pub alarms: Vec<Alarm>,
}

impl Conditions {
    pub fn new(options: &Options) -> Self {
        let orders = &options.orders_of_spans;
        let triggers = options
            .triggers
            .iter()
            .map(|it| Tripwire::new(it, false, orders));
        let stops = options
            .stops
            .iter()
            .map(|it| Tripwire::new(it, true, orders));
        Self {
            names: options.names(),
            tripwires: triggers.chain(stops).collect(),
            devices: vec![None; options.devices.len()],
            latest: None,
            now: None,
            alarms: Vec::new(),
        }
    }

    /// Takes a device's metadata. Once all have theirs, it gives the names that those rule out.
    #[cold]
    pub fn bind(&mut self, device: usize, name: &str, layout: &Arc<Layout>) -> Vec<QueryError> {
        self.devices
            .resize(self.devices.len().max(device + 1), None);
        self.devices[device] = Some((name.into(), Arc::clone(layout)));
        let known = self.devices.iter().flatten();
        match self.devices.iter().all(Option::is_some) {
            true => self
                .names
                .misfits(known.map(|(name, layout)| (&**name, &**layout))),
            false => Vec::new(),
        }
    }

    pub fn see(&mut self, device: usize, packet: Dated) {
        let end = packet.end().max(self.latest.map_or(Moment::MIN, |it| it.0));
        (self.latest, self.now) = (Some((end, packet.arrival())), Some(end));
        for tripwire in &mut self.tripwires {
            tripwire.see(device, packet, &self.devices);
        }
        self.gather();
    }

    /// Lets the host's time pass while nothing arrives.
    pub fn wait(&mut self, time: Moment) {
        if let Some((latest, arrival)) = self.latest {
            let now = *self
                .now
                .insert(latest.saturating_add((time - arrival).max(0)));
            self.tripwires
                .iter_mut()
                .for_each(|tripwire| tripwire.wait(now));
            self.gather();
        }
    }

    /// No more packets will come, so no condition waits for one.
    pub fn finish(&mut self) {
        self.tripwires.iter_mut().for_each(Tripwire::finish);
        self.gather();
    }

    /// Triggers at the latest packet, and tells whether there has been one.
    pub fn trigger(&mut self, cause: &str) -> bool {
        let alarm = self.latest.map(|(latest, _)| Alarm {
            is_asked_for: true,
            ..self.alarm(cause, Hits::one(latest))
        });
        self.alarms.extend(alarm);
        self.latest.is_some()
    }

    fn gather(&mut self) {
        let start = self.alarms.len();
        for index in 0..self.tripwires.len() {
            let hits = self.tripwires[index].take_hits();
            let Tripwire { query, stops, .. } = &self.tripwires[index];
            let hits = hits.map(|it| if *stops { Hits::one(it.first) } else { it });
            let alarm = hits.map(|hits| Alarm {
                stops: *stops,
                ..self.alarm(query.text(), hits)
            });
            self.alarms.extend(alarm);
        }
        self.alarms[start..].sort_by_key(|alarm| alarm.first);
    }

    fn alarm(&self, cause: &str, Hits { first, last, count }: Hits) -> Alarm {
        let undecided = self.tripwires.iter().filter_map(Tripwire::undecided_from);
        Alarm {
            cause: cause.into(),
            first,
            last,
            count,
            reach: undecided.fold(first, Moment::min),
            stops: false,
            is_asked_for: false,
        }
    }
}
