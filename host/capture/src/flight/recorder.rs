//! Opens and closes the windows.

use std::collections::BTreeMap;

use hwtrace_analysis::GRACE_NS;

use super::history::{DEFAULT_ROOM_BYTES, History};
use crate::amount::{Amount, Moment, nanoseconds};
use crate::clock::Dated;
use crate::conditions::Alarm;
use crate::notice::{Notice, Remedy, TriggerTime};
use crate::options::Options;
use crate::summary::{FlightSummary, StreamId, Summary};

/// The log takes so many of the triggers that only make a window longer.
const LOGGED_PER_WINDOW: u32 = 100;

/// What comes out.
pub(crate) enum Passed<'a> {
    Packet(Dated<'a>),
    /// What is stored next does not follow on.
    EndOfWindow,
    Notice(Notice),
}

pub(crate) struct FlightRecorder {
    history: Option<History>,
    after: Amount,
    window: Option<Window>,
    /// By slot: the end of the stream's last packet in the open run.
    reached: Vec<Moment>,
    /// So many streams are waited for even if nothing has come of them, since a history sends late.
    pub awaited_streams: usize,
    /// The latest of those ends, in any run.
    latest: Option<Moment>,
    /// The packets and the events that were stored.
    saved: BTreeMap<StreamId, (u64, u64)>,
    triggers: u64,
    windows: u64,
    stopped_on: Option<String>,
}

struct Window {
    end: Option<Moment>,
    /// The time that had been reached when a packet from before that end last came.
    lagged_at: Option<Moment>,
    bytes_left: Option<u64>,
    /// How often it has been made longer.
    extensions: u32,
}

impl FlightRecorder {
    /// `None` if the options call for none.
    pub fn new(options: &Options) -> Option<Self> {
        let has_conditions = !options.triggers.is_empty() || !options.stops.is_empty();
        (options.before.is_some() || has_conditions).then(|| Self {
            history: options.before.map(History::new),
            after: options.after,
            window: None,
            reached: Vec::new(),
            awaited_streams: 0,
            latest: None,
            saved: BTreeMap::new(),
            triggers: 0,
            windows: 0,
            stopped_on: None,
        })
    }

    /// Takes note of a packet, before any alarm that it causes is raised.
    pub fn see(&mut self, packet: Dated) {
        let (entry, end) = (packet.entry, packet.end());
        if entry.previous.is_none() {
            self.reached.resize(entry.slot + 1, end);
        }
        self.reached[entry.slot] = end;
        self.latest = self.latest.max(Some(end));
        let Some(window) = &mut self.window else {
            return;
        };
        if window.end > Some(end) {
            window.lagged_at = self.latest;
        }
        if let Some(left) = &mut window.bytes_left {
            *left = left.saturating_sub(entry.packet.bytes.len() as u64);
        }
    }

    /// Passes that packet on, or holds it.
    pub fn pass<E>(
        &mut self,
        packet: Dated,
        next: &mut impl FnMut(Passed) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(history) = self.history.as_mut().filter(|_| self.window.is_none()) else {
            return self.save(packet, next);
        };
        let was_cramped = history.is_cramped;
        history.hold(packet);
        match history.is_cramped == was_cramped {
            true => Ok(()),
            false => next(Passed::Notice(cramped())),
        }
    }

    /// Opens a window or makes it longer. `time` is the alarm's first.
    pub fn raise<E>(
        &mut self,
        alarm: &Alarm,
        time: TriggerTime,
        next: &mut impl FnMut(Passed) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.stopped_on.is_some() || alarm.is_asked_for && self.history.is_none() {
            return Ok(());
        }
        self.open(alarm, time.clone(), next)?;
        if !alarm.stops {
            return Ok(());
        }
        let cause = self.stopped_on.insert(alarm.cause.clone()).clone();
        next(Passed::Notice(Notice::Stopping { cause, time }))
    }

    /// Closes the window if it is over by `now`, which some device has reached.
    pub fn close_if_due<E>(
        &mut self,
        now: Moment,
        next: &mut impl FnMut(Passed) -> Result<(), E>,
    ) -> Result<(), E> {
        let have_reached = |end| {
            self.reached.len() >= self.awaited_streams && self.reached.iter().all(|&it| end <= it)
        };
        let is_due = |window: &mut Window| match (window.end, window.bytes_left) {
            (None, None) | (_, Some(0)) => true,
            (None, _) => false,
            (Some(end), _) => {
                have_reached(end)
                    || window.end.max(window.lagged_at) <= Some(now.saturating_sub(GRACE_NS))
            }
        };
        match self.window.take_if(is_due) {
            Some(_) if self.history.is_some() => next(Passed::EndOfWindow),
            _ => Ok(()),
        }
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
            packets_seen: totals.packets,
            events_seen: totals.events,
            triggers: self.triggers,
            windows: self.windows,
        });
        let sum = |a: (u64, u64), b: &(u64, u64)| (a.0 + b.0, a.1 + b.1);
        (totals.packets, totals.events) = self.saved.values().fold((0, 0), sum);
        for stream in &mut summary.streams {
            let saved = self.saved.get(&stream.id).copied().unwrap_or_default();
            (stream.counts.packets, stream.counts.events) = saved;
        }
    }

    fn open<E>(
        &mut self,
        alarm: &Alarm,
        time: TriggerTime,
        next: &mut impl FnMut(Passed) -> Result<(), E>,
    ) -> Result<(), E> {
        self.triggers += alarm.count;
        let end = (self.after.time).map(|time| alarm.last.saturating_add(nanoseconds(time)));
        let (open, cause) = (self.window.take(), alarm.cause.clone());
        let extensions = open
            .as_ref()
            .map_or(0, |it| it.extensions.saturating_add(1));
        self.window = Some(Window {
            extensions,
            end: end.max(open.as_ref().and_then(|window| window.end)),
            lagged_at: open.as_ref().and_then(|window| window.lagged_at),
            bytes_left: self.after.bytes,
        });
        let Some(history) = self.history.as_mut().filter(|_| open.is_none()) else {
            return match extensions {
                1..=LOGGED_PER_WINDOW => next(Passed::Notice(Notice::TriggerAgain { cause, time })),
                _ => Ok(()),
            };
        };
        self.windows += 1;
        next(Passed::Notice(Notice::Trigger { cause, time }))?;
        // Where the device has fallen silent, its last words are what is wanted.
        let moment = self
            .latest
            .map_or(alarm.reach, |latest| latest.min(alarm.reach));
        history
            .take(moment)
            .try_for_each(|held| self.save(held.dated(), next))
    }

    fn save<E>(
        &mut self,
        packet: Dated,
        next: &mut impl FnMut(Passed) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.history.is_some() {
            let (packets, events) = self.saved.entry(packet.stream_id()).or_default();
            *packets += 1;
            *events += packet.entry.packet.facts.scan.events;
        }
        next(Passed::Packet(packet))
    }
}

fn cramped() -> Notice {
    let room = DEFAULT_ROOM_BYTES >> 20;
    let message =
        format!("the history has filled its {room} MiB, and is shorter than was asked for");
    Notice::advice(message, Remedy::SizeHistory)
}
