//! Reads a backlog, and finds what a condition holds for.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::time::Instant;

use hwtrace_analysis::{Both, Live, Observer, Orders, Packet, Stream, StreamId, Watch};
use hwtrace_ctf::Metadata;
use hwtrace_query::{Condition, Kind, Query, QueryError};

use super::backlog::{Backlog, Slot};
use super::notes::{Heard, Notes};
use crate::summary;
use crate::tap::{Batch, TappedPacket};

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
pub enum ListenError {
    /// The condition does not fit the devices' metadata.
    #[error(transparent)]
    Query(#[from] QueryError),
    /// Some packets were not seen. They are in the trace all the same.
    #[error("events came faster than they were asked for, and some are no longer at hand")]
    FellBehind,
}

/// What a [`Listener`] has for now.
pub enum Next {
    /// The condition holds.
    Heard(Heard),
    /// The device or the link has lost events, for which it might have.
    Loss,
    /// Nothing in the packets that it has just read. More are waiting.
    Busy,
    /// Nothing, and it has read all that has come.
    Idle,
    /// The capture has ended.
    End,
}

/// Gives the moments at which a condition holds or, with none, every event.
pub struct Listener {
    backlog: Backlog,
    query: Option<Query>,
    since: i64,
    orders: Orders,
    /// How many devices the capture has, and the metadata of those that have sent a packet.
    devices: usize,
    metadata: HashMap<String, Arc<Metadata>>,
    /// The number of the next batch, and of the next packet in that.
    place: (usize, usize),
    /// Where it began to wait for the metadata of other devices, and so must go back to.
    waits_from: Option<(usize, usize)>,
    /// The latest end of any packet, and when the last one came.
    latest: Option<(i64, Instant)>,
    live: Live,
    /// By device: the streams of its latest run.
    streams: HashMap<(usize, summary::StreamId), StreamId>,
    /// Present once the metadata has all that the query names.
    ears: Option<Ears>,
    heard: VecDeque<Next>,
}

enum Ears {
    ForAll(Notes),
    For(Condition, Box<Both<Watch, Notes>>),
}

enum Step<'a> {
    Packet(StreamId, Packet<'a>),
    Wait(i64),
    EndStreams(Vec<StreamId>),
    End,
}

impl Step<'_> {
    fn apply(self, live: &mut Live, observer: &mut impl Observer) {
        match self {
            Self::Packet(id, packet) => live.packet(id, &packet, observer),
            Self::Wait(now) => live.wait(now, observer),
            Self::EndStreams(ids) => live.end_streams(ids, observer),
            Self::End => live.end_run(observer),
        }
    }
}

impl Listener {
    /// One for what happens from the time `since` on, in a capture of so many `devices`.
    pub fn new(
        backlog: &Backlog,
        query: Option<Query>,
        since: i64,
        (devices, orders): (usize, Orders),
    ) -> Result<Self, ListenError> {
        Ok(Self {
            place: (backlog.start_for(since).ok_or(ListenError::FellBehind)?, 0),
            backlog: backlog.clone(),
            live: Live::new(orders.clone()),
            metadata: HashMap::new(),
            streams: HashMap::new(),
            heard: VecDeque::new(),
            waits_from: None,
            latest: None,
            ears: None,
            query,
            since,
            orders,
            devices,
        })
    }

    /// Reads on, for one batch at most. It never waits.
    pub fn poll(&mut self) -> Result<Next, ListenError> {
        let otherwise = match self.backlog.get(self.place.0) {
            _ if !self.heard.is_empty() => Next::Busy,
            Slot::Dropped => return Err(ListenError::FellBehind),
            Slot::Batch(batch, came) => self.read(&batch, came).map(|()| Next::Busy)?,
            Slot::ToCome => {
                let now = self
                    .latest
                    .map(|(end, came)| end.saturating_add(came.elapsed().as_nanos() as i64));
                now.into_iter().for_each(|now| self.step(Step::Wait(now)));
                Next::Idle
            }
            Slot::End => {
                if let Some(query) = self.query.as_ref().filter(|_| self.waits_from.is_some()) {
                    query.check(self.live.subjects())?;
                }
                self.step(Step::End);
                Next::End
            }
        };
        Ok(self.heard.pop_front().unwrap_or(otherwise))
    }

    fn read(&mut self, batch: &Batch, came: Instant) -> Result<(), ListenError> {
        while self.heard.is_empty() {
            let Some(packet) = batch.packets().get(self.place.1) else {
                if batch.skipped_events() > 0 && batch.end_ns() >= self.since {
                    return Err(ListenError::FellBehind);
                }
                self.place = (self.place.0 + 1, 0);
                break;
            };
            if packet.follows_skip && packet.end_ns >= self.since {
                return Err(ListenError::FellBehind);
            }
            let Some(id) = self.follow(packet)? else {
                self.waits_from.get_or_insert(self.place);
                self.place.1 += 1;
                continue;
            };
            if let Some(place) = self.waits_from.take() {
                self.place = place;
                break;
            }
            self.place.1 += 1;
            let latest = self.latest.map_or(i64::MIN, |it| it.0);
            self.latest = Some((latest.max(packet.end_ns), came));
            self.step(Step::Packet(id, batch.open(packet)));
        }
        Ok(())
    }

    /// Gets ready for a packet, and gives the number of its stream, unless the query must wait for other devices.
    fn follow(&mut self, packet: &TappedPacket) -> Result<Option<StreamId>, QueryError> {
        let (tapped, id) = (&packet.stream, packet.stream.summary.id);
        let (name, metadata) = (&tapped.summary.device, tapped.decoder().metadata());
        let is_over = |key: &(usize, summary::StreamId), _: &mut _| {
            key.0 == tapped.device && key.1.run != id.run
        };
        let over = Vec::from_iter(self.streams.extract_if(is_over).map(|(_, id)| id));
        if !over.is_empty() {
            self.step(Step::EndStreams(over));
            if self.live.is_spent() {
                self.step(Step::End);
            }
        }
        if self
            .metadata
            .get(name)
            .is_none_or(|it| !Arc::ptr_eq(it, metadata))
            || self.ears.is_none()
        {
            self.metadata.insert(name.clone(), Arc::clone(metadata));
            self.learn()?;
        }
        let add = || {
            let stream = Stream {
                board: name.clone(),
                ..Stream::default()
            };
            let class = (metadata, tapped.class_index);
            (self.live).add_stream(
                stream,
                class,
                tapped.dates.as_ref(),
                (tapped.device, id.run),
            )
        };
        Ok(self
            .ears
            .is_some()
            .then(|| *self.streams.entry((tapped.device, id)).or_insert_with(add)))
    }

    /// Takes in new metadata. It begins afresh if that gives the query another meaning.
    fn learn(&mut self) -> Result<(), QueryError> {
        let learn = |live: &mut Live, all: &HashMap<String, _>| {
            all.iter().for_each(|(name, it)| live.learn(it, name))
        };
        learn(&mut self.live, &self.metadata);
        let condition = self.query.as_ref().map(|it| it.check(self.live.subjects()));
        let condition = match condition.transpose() {
            Err(_) if self.metadata.len() < self.devices => return Ok(()),
            other => other?,
        };
        let subjects = self.live.subjects();
        let events = (0..subjects.len()).filter(|&id| subjects[id].kind != Kind::Span);
        match (&mut self.ears, condition) {
            (Some(Ears::For(known, _)), Some(condition)) if *known == condition => {}
            (_, None) => self.ears = Some(Ears::ForAll(Notes::new(subjects, events, self.since))),
            (Some(_), Some(_)) => {
                self.step(Step::End);
                self.learn()?;
            }
            (None, Some(condition)) => {
                let mut watch = Watch::new(&condition, subjects);
                watch.begin_after(self.since);
                let notes = Notes::new(subjects, watch.subjects(), self.since);
                self.live.focus(&watch);
                self.ears = Some(Ears::For(condition, Both(watch, notes).into()));
            }
        }
        Ok(())
    }

    fn step(&mut self, step: Step) {
        let is_end = matches!(step, Step::End);
        let (heard, notes) = match &mut self.ears {
            None => return,
            Some(Ears::ForAll(notes)) => {
                step.apply(&mut self.live, notes);
                (
                    Vec::from_iter(notes.noted.drain(..).map(|(_, it)| it)),
                    notes,
                )
            }
            Some(Ears::For(_, both)) => {
                step.apply(&mut self.live, &mut **both);
                let Both(watch, notes) = &mut **both;
                if is_end {
                    watch.finish();
                }
                let hits = watch.take_hits().collect();
                (notes.settle(hits, watch.undecided_from()), notes)
            }
        };
        (self.heard).extend(mem::take(&mut notes.has_loss).then_some(Next::Loss));
        self.heard.extend(heard.into_iter().map(Next::Heard));
        if is_end {
            (self.live, self.ears) = (Live::new(self.orders.clone()), None);
            self.streams.clear();
        }
    }
}
