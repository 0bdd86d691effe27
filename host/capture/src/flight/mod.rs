//! The flight recorder: stands before the store, and lets through the packets around each trigger.
//!
//! A trigger opens a *window*. The history goes to the store, and so does all that follows, until
//! every stream has passed the window's end. Another trigger meanwhile moves that end. Without a
//! history everything is stored, and the window only says when a capture that is to stop is done.

mod history;
mod tripwire;

use std::time::SystemTime;

use hwtrace_analysis::GRACE_NS;

use self::history::{DEFAULT_ROOM_BYTES, History};
use self::tripwire::{Alarms, Tripwire};
use crate::amount::{Amount, Moment, nanoseconds};
use crate::notice::Notice;
use crate::options::Options;
use crate::store::{Dated, Store, StoreError};
use crate::summary::{FlightSummary, Summary};

/// The log takes so many of the triggers that only make a window longer.
const LOGGED_PER_WINDOW: u32 = 100;

pub(crate) struct FlightRecorder {
    tripwires: Vec<Tripwire>,
    history: Option<History>,
    after: Amount,
    window: Option<Window>,
    /// By slot: the end of the stream's last packet in the open run.
    reached: Vec<Moment>,
    /// The latest of all those, and when it arrived.
    latest: Option<(Moment, SystemTime)>,
    /// By row of the summary: the packets and the events that were stored.
    saved: Vec<(u64, u64)>,
    triggers: u64,
    windows: u64,
    stopped_on: Option<String>,
}

struct Window {
    end: Option<Moment>,
    bytes_left: Option<u64>,
    /// How often it has been made longer.
    extensions: u32,
}

impl FlightRecorder {
    /// `None` if the options call for none.
    pub fn new(options: &Options) -> Option<Self> {
        let orders = &options.orders_of_spans;
        let triggers = options
            .triggers
            .iter()
            .map(|it| Tripwire::new(it, false, orders));
        let stops = options
            .stops
            .iter()
            .map(|it| Tripwire::new(it, true, orders));
        let tripwires: Vec<_> = triggers.chain(stops).collect();
        (options.before.is_some() || !tripwires.is_empty()).then(|| Self {
            tripwires,
            history: options.before.map(History::new),
            after: options.after,
            window: None,
            reached: Vec::new(),
            latest: None,
            saved: Vec::new(),
            triggers: 0,
            windows: 0,
            stopped_on: None,
        })
    }

    /// Looks at a packet of the stream in this `row` of the summary, and stores or holds it.
    pub fn pass(&mut self, packet: Dated, row: usize, store: &mut Store) -> Result<(), StoreError> {
        let (entry, end) = (packet.entry, packet.end());
        if entry.previous.is_none() {
            self.reached.resize(entry.slot + 1, end);
        }
        self.reached[entry.slot] = end;
        let now = self.latest.map_or(end, |(latest, _)| latest.max(end));
        self.latest = Some((now, packet.arrival));
        if let Some(left) = self.window.as_mut().and_then(|it| it.bytes_left.as_mut()) {
            *left = left.saturating_sub(entry.packet.bytes.len() as u64);
        }
        self.consult(store, |tripwire| tripwire.see(packet))?;
        match &mut self.history {
            Some(history) if self.window.is_none() => {
                let was_cramped = history.is_cramped;
                history.hold(packet, row);
                store
                    .news
                    .extend((history.is_cramped != was_cramped).then(cramped));
            }
            _ => self.save(packet, row, store)?,
        }
        self.close_if_due(now, store)
    }

    /// Lets the host's time pass while nothing arrives.
    pub fn wait(&mut self, time: SystemTime, store: &mut Store) -> Result<(), StoreError> {
        let Some((latest, arrival)) = self.latest else {
            return Ok(());
        };
        let now = latest + nanoseconds(time.duration_since(arrival).unwrap_or_default());
        self.consult(store, |tripwire| tripwire.wait(now))?;
        self.close_if_due(now, store)
    }

    /// No more packets will come, so no condition waits for one.
    pub fn finish(&mut self, store: &mut Store) -> Result<(), StoreError> {
        self.consult(store, Tripwire::end_run)
    }

    /// Triggers at the latest packet, if there is a history to save.
    pub fn trigger(&mut self, cause: &str, store: &mut Store) -> Result<(), StoreError> {
        let message = match (&self.history, self.latest) {
            (Some(_), Some((latest, _))) => return self.raise(Alarms::one(latest), cause, store),
            (Some(_), None) => format!("{cause} asked for a trigger before any packet had come"),
            (None, _) => return Ok(()),
        };
        store.news.push(Notice::Warning { message });
        Ok(())
    }

    /// Whether a condition has stopped the capture, and its window is complete.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.stopped_on.is_some() && self.window.is_none()
    }

    /// Whether it stores only what lies around a trigger.
    pub fn has_history(&self) -> bool {
        self.history.is_some()
    }

    /// Whether packets are passing by unsaved.
    pub fn is_holding(&self) -> bool {
        self.history.is_some() && self.window.is_none()
    }

    /// Turns a `summary` of what arrived into one of what was stored.
    pub fn restate(&self, summary: &mut Summary) {
        summary.stopped_on.clone_from(&self.stopped_on);
        if self.history.is_none() {
            return;
        }
        let totals = &mut summary.totals.counts;
        summary.flight_recorder = Some(FlightSummary {
            packets_seen: std::mem::take(&mut totals.packets),
            events_seen: std::mem::take(&mut totals.events),
            triggers: self.triggers,
            windows: self.windows,
        });
        for (row, stream) in summary.streams.iter_mut().enumerate() {
            let (packets, events) = self.saved.get(row).copied().unwrap_or_default();
            (stream.counts.packets, stream.counts.events) = (packets, events);
            totals.packets += packets;
            totals.events += events;
        }
    }

    /// Does something to each tripwire, and raises their alarms, the earliest first.
    fn consult(
        &mut self,
        store: &mut Store,
        mut act: impl FnMut(&mut Tripwire),
    ) -> Result<(), StoreError> {
        let mut raised = Vec::new();
        for tripwire in &mut self.tripwires {
            act(tripwire);
            let alarms = tripwire.take_alarms();
            raised.extend(alarms.map(|it| (it, tripwire.query.text().to_owned(), tripwire.stops)));
        }
        raised.sort_by_key(|(alarms, ..)| alarms.first);
        for (alarms, text, stops) in raised {
            if !stops {
                self.raise(alarms, &text, store)?;
            } else if self.stopped_on.is_none() {
                self.raise(Alarms::one(alarms.first), &text, store)?;
                store.news.push(Notice::Stopping {
                    cause: text.clone(),
                    nanoseconds: alarms.first.try_into().ok(),
                });
                self.stopped_on = Some(text);
            }
        }
        Ok(())
    }

    fn raise(&mut self, alarms: Alarms, cause: &str, store: &mut Store) -> Result<(), StoreError> {
        if self.stopped_on.is_some() {
            return Ok(());
        }
        self.triggers += alarms.count;
        let end = self.after.time.map(|time| alarms.last + nanoseconds(time));
        let open = self.window.take();
        let extensions = open
            .as_ref()
            .map_or(0, |window| window.extensions.saturating_add(1));
        let (cause, nanoseconds) = (cause.into(), alarms.first.try_into().unwrap_or(u64::MAX));
        self.window = Some(Window {
            extensions,
            end: end.max(open.as_ref().and_then(|window| window.end)),
            bytes_left: self.after.bytes,
        });
        let Some(history) = self.history.as_mut().filter(|_| open.is_none()) else {
            let is_logged = (1..=LOGGED_PER_WINDOW).contains(&extensions);
            store
                .news
                .extend(is_logged.then_some(Notice::TriggerAgain { cause, nanoseconds }));
            return Ok(());
        };
        self.windows += 1;
        store.news.push(Notice::Trigger { cause, nanoseconds });
        // Where the device has fallen silent, its last words are what is wanted. And a stream that
        // lags may yet bring an earlier trigger, whose history could not be stored after this one.
        let latest = self.latest.map(|(latest, _)| latest);
        let undecided = self.tripwires.iter().filter_map(Tripwire::undecided_from);
        let moment = undecided.chain(latest).fold(alarms.first, Moment::min);
        let mut packets = history.take(moment);
        packets.try_for_each(|held| held.lend(|packet, row| self.save(packet, row, store)))
    }

    fn save(&mut self, packet: Dated, row: usize, store: &mut Store) -> Result<(), StoreError> {
        if self.saved.len() <= row {
            self.saved.resize(row + 1, (0, 0));
        }
        let (packets, events) = &mut self.saved[row];
        *packets += 1;
        *events += packet.entry.packet.facts.scan.events;
        store.append(packet)
    }

    fn close_if_due(&mut self, now: Moment, store: &mut Store) -> Result<(), StoreError> {
        let is_past = |end| {
            end <= now - Moment::from(GRACE_NS)
                || self.reached.iter().all(|&reached| end <= reached)
        };
        let is_due = |window: &mut Window| match (window.end, window.bytes_left) {
            (None, None) | (_, Some(0)) => true,
            (end, _) => end.is_some_and(is_past),
        };
        match self.window.take_if(is_due) {
            Some(_) if self.history.is_some() => store.end_series(),
            _ => Ok(()),
        }
    }
}

fn cramped() -> Notice {
    let message = format!(
        "the history has filled its {} MiB, and is shorter than was asked for; \
         give --before a size too",
        DEFAULT_ROOM_BYTES >> 20
    );
    Notice::Warning { message }
}
