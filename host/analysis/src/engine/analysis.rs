//! Takes every stream's events and gaps, and tells an observer what they mean.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use hwtrace_ctf::{self as ctf, Dates, DecodeError, Metadata};

use super::follower::Follower;
use super::lane::{Lane, Rows};
use super::memory::Shared;
use super::sight::{Phase, Report};
use super::spans::{Out, Spans};
use crate::catalog::{Catalog, Role, StreamClasses};
use crate::notes;
use crate::observer::{Loss, Mark, MarkKind, Observer};
use crate::stream::{Stream, StreamId};
use crate::value::Value;

/// What our emitter's trigger calls the cause that the host has loaded.
pub const LOADED_CAUSE: &str = "the loaded condition";

/// All that a stream gives but its events.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// It begins. `is_start` tells whether it has had no earlier events.
    Begin {
        is_start: bool,
    },
    /// From now on it may lack events.
    Loss(Loss),
    /// From now on its events are not looked at.
    Skip,
    /// A loss or a skip is over.
    Resume,
    /// Its history's window may have ended, though the trigger's report of that is not in the trace.
    /// Of the trigger's own stream, it means every history.
    WindowEnd,
    /// It has had no further event until now.
    Pass,
    End,
}

/// A stored trace and a live capture both feed this.
pub struct Analysis {
    pub catalog: Catalog,
    streams: Vec<Stream>,
    followers: Vec<Follower>,
    /// The streams that have begun and not ended, which are few of a trace with many runs.
    live: BTreeSet<StreamId>,
    spans: Spans,
    /// How many begins and ends there have been.
    sides: u64,
    /// Whether all streams come in one order of time, so that what one says holds for the others.
    pub is_merged: bool,
    /// The run that each device is in.
    runs: HashMap<String, String>,
    recordings: HashMap<usize, Recording>,
    rows: Rows,
}

/// The streams that were recorded together.
#[derive(Clone, Default)]
struct Recording {
    streams: Vec<StreamId>,
    has_begun: bool,
    /// The count of the last firing of its trigger.
    firing: Option<Value>,
    /// What was last loaded into that.
    condition: Option<String>,
    /// The last switch of each source, in their order, for streams that are still to come.
    switches: VecDeque<(i64, Report)>,
}

/// What an [`Analysis`] has learnt from events, without what the metadata says.
#[derive(Clone)]
pub struct Knowledge {
    followers: Vec<Follower>,
    live: BTreeSet<StreamId>,
    spans: Spans,
    sides: u64,
    runs: HashMap<String, String>,
    recordings: HashMap<usize, Recording>,
}

impl Knowledge {
    /// Roughly its memory.
    pub fn bytes(&self) -> usize {
        self.spans.bytes() + 2 * size_of_val(&self.followers[..])
    }
}

impl Analysis {
    pub fn new(catalog: Catalog, is_merged: bool) -> Self {
        Self {
            catalog,
            streams: Vec::new(),
            followers: Vec::new(),
            live: BTreeSet::new(),
            spans: Spans::default(),
            sides: 0,
            is_merged,
            runs: HashMap::default(),
            recordings: HashMap::default(),
            rows: Vec::new(),
        }
    }

    /// Lets go of all streams, which must have ended. Their numbers are used again.
    pub fn forget_streams(&mut self) {
        (self.streams, self.followers, self.live, self.spans) = Default::default();
        self.recordings.clear();
        self.catalog.forget_metadata();
    }

    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// A stream's dates reach further as it goes on.
    pub fn redate(&mut self, id: StreamId, dates: Option<&Dates>) {
        self.streams[id].dates = dates.cloned();
    }

    /// The events that a stream can have.
    pub fn classes(&self, stream: StreamId) -> &StreamClasses {
        &self.followers[stream].classes
    }

    /// Adds a stream of the class at `index` in `metadata`, and numbers it.
    pub fn add_stream(
        &mut self,
        stream: Stream,
        metadata: &Arc<Metadata>,
        index: usize,
    ) -> StreamId {
        let id = self.streams.len();
        let recording = self.recordings.entry(stream.recording).or_default();
        recording.streams.push(id);
        let classes = Arc::clone(&self.catalog.classes(metadata, &stream.board)[index]);
        let first_of_board = self.streams.iter().position(|it| it.board == stream.board);
        self.streams.push(Stream {
            id,
            is_hardware: classes.facts.is_hardware,
            late_ns: classes.facts.late_ns.unwrap_or_default(),
            first_of_board: first_of_board.unwrap_or(id),
            ..stream
        });
        let mut follower = Follower::new(classes);
        follower.visibility.reports.clone_from(&recording.switches);
        self.followers.push(follower);
        id
    }

    #[inline(always)]
    fn follower<'a, O>(
        &'a mut self,
        id: StreamId,
        observer: &'a mut O,
    ) -> (&'a mut Follower, Shared<'a, O>) {
        let streams = &self.streams;
        let shared = Shared {
            stream: &streams[id],
            spans: &mut self.spans,
            sides: &mut self.sides,
            out: Out { streams, observer },
        };
        (&mut self.followers[id], shared)
    }

    /// All streams that share a span have been given up to `time`.
    #[inline(always)]
    pub fn pass(&mut self, time: i64, observer: &mut impl Observer) {
        let streams = &self.streams;
        self.spans.pass(time, &mut Out { streams, observer });
    }

    pub fn change(
        &mut self,
        id: StreamId,
        time: i64,
        change: Change,
        observer: &mut impl Observer,
    ) {
        if let Change::Begin { .. } = change {
            self.begin_run(id, time, observer);
            self.announce_joins(id, time, observer);
            let noted = notes::chip_filters(&self.followers[id].classes.metadata);
            noted.for_each(|condition| observer.filter(&self.streams[id], condition));
        }
        let (follower, mut shared) = self.follower(id, observer);
        follower.reach(time, &mut shared);
        match change {
            Change::Begin { is_start } => follower.begin(time, is_start, &mut shared),
            Change::Loss(loss) => follower.lose(time, loss, &mut shared),
            Change::Skip => follower.turn(time, Phase::Unrecorded, &mut shared),
            Change::Resume => follower.turn(time, Phase::Observed, &mut shared),
            Change::WindowEnd => follower.obey(time, Report::Draining, &mut shared),
            Change::Pass => {}
            Change::End => follower.turn(time, Phase::After, &mut shared),
        }
        match follower.visibility.packets.is_live() {
            true => self.live.insert(id),
            false => self.live.remove(&id),
        };
        // What was lost may have been the trigger's draining.
        let may_drain = matches!(change, Change::Loss(_) | Change::Skip | Change::WindowEnd);
        if may_drain && self.classes(id).reports_trigger() {
            self.report(id, time, &Report::Draining, observer);
        }
    }

    fn begin_run(&mut self, id: StreamId, time: i64, observer: &mut impl Observer) {
        let Stream { device, run, .. } = &self.streams[id];
        if self
            .runs
            .insert(device.clone(), run.clone())
            .is_some_and(|last| last != *run)
        {
            observer.mark(&self.mark(id, time, MarkKind::Reset));
        }
    }

    /// As the first stream of a recording begins, tells of those that are yet to be joined: its own,
    /// and those of the capture's devices that have not been heard.
    fn announce_joins(&mut self, id: StreamId, time: i64, observer: &mut impl Observer) {
        let own = &self.streams[id];
        let recording = self.recordings.entry(own.recording).or_default();
        if std::mem::replace(&mut recording.has_begun, true) {
            return;
        }
        let mut joined = recording.streams.clone();
        if !own.board.is_empty() && self.runs.len() == 1 {
            let mut first_recordings = HashMap::default();
            let others = self.streams.iter().filter(|it| {
                let first = first_recordings.entry(&it.board).or_insert(it.recording);
                *first == it.recording && !self.runs.contains_key(&it.device)
            });
            joined.extend(others.map(|it| it.id));
        }
        let joined = joined.into_iter().filter(|&it| self.streams[it].is_joined);
        joined.for_each(|it| self.announce_join(it, time, observer));
    }

    /// Tells that a stream has been sending since `time`, though none of that has come.
    pub fn announce_join(&self, id: StreamId, time: i64, observer: &mut impl Observer) {
        for subject in self.classes(id).subjects() {
            observer.unseen(&self.streams[id], subject, time);
        }
    }

    fn mark(&self, id: StreamId, time: i64, kind: MarkKind) -> Mark {
        Mark {
            device: self.streams[id].device.clone(),
            run: self.streams[id].run.clone(),
            time,
            kind,
        }
    }

    /// Takes an event of a stream that has begun.
    pub fn event(
        &mut self,
        id: StreamId,
        (time, serial): (i64, u64),
        raw: &ctf::Event,
        observer: &mut impl Observer,
    ) -> Result<(), DecodeError> {
        if !Arc::ptr_eq(&self.followers[id].classes.metadata, raw.metadata()) {
            self.rebind(id, time, raw, observer);
        }
        let Follower {
            classes,
            visibility,
            ..
        } = &self.followers[id];
        if !visibility.is_steady() || visibility.is_unwatched(&classes.events[raw.class_index()]) {
            let (follower, mut shared) = self.follower(id, observer);
            follower.wake(time, raw.class_index(), &mut shared);
        }
        self.lane(id).event((time, serial), raw, observer)?;
        let classes = &self.followers[id].classes;
        if classes.has_status
            || matches!(classes.events[raw.class_index()].role, Role::Watch { .. })
        {
            self.hear_status(id, time, raw.class_index(), observer);
        }
        Ok(())
    }

    #[inline(always)]
    fn lane(&mut self, id: StreamId) -> Lane<'_> {
        let (subjects, follower) = (self.catalog.subjects(), &mut self.followers[id]);
        if self.rows.len() < subjects.len() {
            self.rows.resize_with(subjects.len(), Default::default);
        }
        Lane {
            stream: &self.streams[id],
            streams: &self.streams,
            subjects,
            classes: &follower.classes,
            memory: &mut follower.memory,
            spans: &mut self.spans,
            sides: &mut self.sides,
            rows: &mut self.rows,
        }
    }

    /// The lane for the rest of the packet of an event, unless each needs [`Analysis::pass`] and
    /// [`Analysis::event`].
    #[inline(always)]
    pub fn clear_lane(&mut self, id: StreamId, raw: &ctf::Event) -> Option<Lane<'_>> {
        let Follower {
            classes,
            visibility,
            ..
        } = &self.followers[id];
        let is_clear = Arc::ptr_eq(&classes.metadata, raw.metadata())
            && visibility.is_steady()
            && !classes.has_status
            && !classes.has_lanes
            && !self.spans.may_wait();
        is_clear.then(|| self.lane(id))
    }

    /// Goes on with the metadata of another of the stream's files, or with more of it.
    #[cold]
    fn rebind(&mut self, id: StreamId, time: i64, raw: &ctf::Event, observer: &mut impl Observer) {
        let index = raw.metadata().streams.element_offset(raw.stream_class());
        let classes = self
            .catalog
            .classes(raw.metadata(), &self.streams[id].board);
        let classes = Arc::clone(&classes[index.unwrap_or(0)]);
        let (follower, mut shared) = self.follower(id, observer);
        follower.rebind(classes, time, &mut shared);
    }

    /// Acts on what the emitter has just said of itself.
    #[cold]
    fn hear_status(&mut self, id: StreamId, time: i64, class: usize, observer: &mut impl Observer) {
        let class = &self.followers[id].classes.events[class];
        let (row, fields) = (
            &self.rows[class.subject].1,
            &self.catalog.subjects()[class.subject].fields,
        );
        let label = |field: usize| row[field].label(&fields[field].ty).unwrap_or_default();
        let text = |field: usize| match &row[field] {
            Value::Text(text) => text.to_string(),
            _ => String::new(),
        };
        let report = match class.role {
            Role::Watch { lane } => {
                let lane = text(lane);
                let (follower, mut shared) = self.follower(id, observer);
                return follower.unwatch(time, &lane, &mut shared);
            }
            Role::Setting { name, text: field } => {
                let (stream, condition) = (&self.streams[id], text(field));
                let recording = self.recordings.entry(stream.recording).or_default();
                match &*text(name) {
                    _ if condition.is_empty() => {}
                    "only" => observer.filter(stream, &condition),
                    "device-trigger" => recording.condition = Some(condition),
                    _ => {}
                }
                return;
            }
            Role::Control { command, source } if matches!(label(command), "enable" | "disable") => {
                Report::Switched {
                    source: Some(label(source)).filter(|&it| it != "*").map(Box::from),
                    is_on: label(command) == "enable",
                }
            }
            Role::Trigger { state, count, .. } if label(state) == "draining" => {
                let recording = self.recordings.entry(self.streams[id].recording);
                recording.or_default().firing = Some(row[count].clone());
                Report::Draining
            }
            Role::Trigger {
                state,
                cause,
                count,
            } if label(state) == "fired" => {
                let recording = self.recordings.entry(self.streams[id].recording);
                let Recording {
                    firing, condition, ..
                } = recording.or_default();
                // The state is said again beside each command.
                if firing.replace(row[count].clone()).as_ref() != Some(&row[count]) {
                    let loaded = condition.clone().filter(|_| label(cause) == LOADED_CAUSE);
                    let cause = loaded.unwrap_or_else(|| label(cause).into());
                    observer.mark(&self.mark(id, time, MarkKind::Trigger(cause)));
                }
                Report::Fired
            }
            // It is armed again after a firing that was not seen, and so has been draining.
            Role::Trigger { count, .. } if row[count].integer() != Some(0) => {
                let recording = self.recordings.entry(self.streams[id].recording);
                let Recording { firing, .. } = recording.or_default();
                if firing.replace(row[count].clone()).as_ref() == Some(&row[count]) {
                    return;
                }
                Report::Draining
            }
            _ => return,
        };
        self.report(id, time, &report, observer);
    }

    /// Passes a report on to the streams that were recorded with this one.
    fn report(&mut self, from: StreamId, time: i64, report: &Report, observer: &mut impl Observer) {
        let is_merged = self.is_merged;
        let recording = self
            .recordings
            .entry(self.streams[from].recording)
            .or_default();
        if let Report::Switched { source, .. } = report {
            let is_replaced = |(_, old): &(i64, Report)| matches!(old, Report::Switched { source: old, .. } if old == source);
            recording.switches.retain(|old| !is_replaced(old));
            recording.switches.push_back((time, report.clone()));
        }
        let others = recording.streams.clone();
        for id in others.into_iter().filter(|&id| id != from) {
            let (follower, mut shared) = self.follower(id, observer);
            follower
                .visibility
                .reports
                .push_back((time, report.clone()));
            if is_merged {
                follower.reach(time, &mut shared);
            }
        }
    }

    /// Tells an observer that has seen nothing so far how things stand at `time`.
    pub fn show(&mut self, time: i64, observer: &mut impl Observer) {
        for id in self.live.clone() {
            let (follower, mut shared) = self.follower(id, observer);
            follower.show(time, &mut shared);
        }
    }

    /// Tells an observer that is to see nothing further that each stream has this `end`.
    pub fn hide(&mut self, end: impl Fn(StreamId) -> Option<i64>, observer: &mut impl Observer) {
        let streams = &self.streams;
        self.spans.tell_cut(&end, &mut Out { streams, observer });
        for (stream, follower) in streams.iter().zip(&self.followers) {
            end(stream.id)
                .inspect(|&time| follower.memory.meters.tell_cut((stream, time), observer));
        }
        self.pause(end, observer);
    }

    /// The same for one that is to see more later. Open spans are told once they are over.
    pub fn pause(&mut self, end: impl Fn(StreamId) -> Option<i64>, observer: &mut impl Observer) {
        for (id, time) in self
            .live
            .clone()
            .into_iter()
            .filter_map(|id| Some((id, end(id)?)))
        {
            let (follower, mut shared) = self.follower(id, observer);
            follower.hide(time, &mut shared);
        }
    }

    /// A copy of all that events have taught it.
    pub fn knowledge(&self) -> Knowledge {
        Knowledge {
            followers: self.followers.clone(),
            live: self.live.clone(),
            spans: self.spans.clone(),
            sides: self.sides,
            runs: self.runs.clone(),
            recordings: self.recordings.clone(),
        }
    }

    /// Goes on from where another analysis of the same streams was.
    pub fn adopt(&mut self, knowledge: Knowledge) {
        Knowledge {
            followers: self.followers,
            live: self.live,
            spans: self.spans,
            sides: self.sides,
            runs: self.runs,
            recordings: self.recordings,
        } = knowledge;
    }

    /// Whether a stream is past a change. After a seek, a reader tells of its edges again.
    pub fn is_past(&self, id: StreamId, change: Change) -> bool {
        match self.followers[id].visibility.packets {
            Phase::Before { .. } => false,
            Phase::After => true,
            _ => matches!(change, Change::Begin { .. }),
        }
    }
}
