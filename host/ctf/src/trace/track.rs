//! One stream's events and notices, one at a time, each with the time by which it is merged.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use super::block::{Arrival, Block};
use super::packets::Packets;
use super::time::TimeBase;
use super::{Notice, NoticeKind, Totals, TraceError};
use crate::decode::{Found, Progress};
use crate::{Cause, Dialect, EventClass};

/// How many events are found at once.
const EVENTS_AHEAD: usize = 128;

/// All that a stream gives but its events.
pub(crate) type Note = Result<Notice, TraceError>;

/// Which events are wanted.
#[derive(Clone)]
pub(super) struct Selection {
    pub begin: i64,
    pub end: i64,
    pub classes: Option<Arc<ClassFilter>>,
}

type ClassFilter = dyn Fn(&EventClass) -> bool + Send + Sync;

impl Selection {
    pub const ALL: Self = Self {
        begin: i64::MIN,
        end: i64::MAX,
        classes: None,
    };
}

pub(crate) struct Track {
    pub(super) packets: Packets,
    pub(super) totals: Totals,
    /// What [`Track::advance`] came to, unless that was an event.
    pub note: Option<Note>,
    /// The time of the last event.
    pub time: i64,
    /// The block and the index of the packet that is being read.
    block: Option<Arc<Block>>,
    packet: usize,
    /// These differ from block to block, and from packet to packet.
    pub block_serial: u64,
    pub packet_serial: u64,
    progress: Progress,
    /// Events of that packet, of which `taken` have been.
    found: Vec<Found>,
    taken: usize,
    /// These come before the events in `found`, and `failure` comes after.
    notes: VecDeque<(i64, Note)>,
    failure: Option<TraceError>,
    /// The file of the last error, of which nothing more is given.
    failed: Option<PathBuf>,
    has_ended: bool,
    time_base: TimeBase,
    /// When the last packet ended.
    packet_end: Option<i64>,
    /// What the selection has said of each class of event, in the metadata of `block`.
    wanted: Vec<Option<bool>>,
}

impl Track {
    pub(super) fn new(packets: Packets) -> Self {
        Self {
            packets,
            totals: Totals::NONE,
            note: None,
            time: i64::MIN,
            block: None,
            packet: 0,
            block_serial: 0,
            packet_serial: 0,
            progress: Progress::default(),
            found: Vec::new(),
            taken: 0,
            notes: VecDeque::new(),
            failure: None,
            failed: None,
            has_ended: false,
            time_base: TimeBase::NONE,
            packet_end: None,
            wanted: Vec::new(),
        }
    }

    /// Moves from the start to the packet where `time` begins.
    pub(super) fn seek(&mut self, time: i64) {
        let before = self.packets.seek(time);
        self.packet_end =
            before.and_then(|before| self.packets.file().time_of(before.timestamp_end));
    }

    pub(super) fn first_time(mut self) -> Option<i64> {
        let file = self.packets.file();
        let time_base = file.time?;
        let begin = (file.first.timestamp_begin).and_then(|begin| time_base.nanoseconds(begin.raw));
        begin.or_else(|| {
            while self.advance(&Selection::ALL).is_some() && self.note.is_some() {}
            (self.totals.events > 0).then_some(self.time)
        })
    }

    pub(super) fn last_time(mut self) -> Option<i64> {
        self.packets.file().time?;
        self.seek(i64::MAX);
        while self.advance(&Selection::ALL).is_some() {}
        self.packet_end
            .max((self.totals.events > 0).then_some(self.time))
    }

    pub(super) fn forget_selection(&mut self) {
        self.wanted.clear();
    }

    /// The block, the packet and the event that [`Track::advance`] came to.
    #[inline]
    pub fn event(&self) -> Option<(&Arc<Block>, usize, &Found)> {
        Some((
            self.block.as_ref()?,
            self.packet,
            self.found.get(self.taken.checked_sub(1)?)?,
        ))
    }

    /// Moves to the next event or note, and returns its time.
    #[inline(always)]
    pub(super) fn advance(&mut self, selection: &Selection) -> Option<i64> {
        loop {
            if !self.notes.is_empty() {
                match self.take_note(selection) {
                    Some(time) => return Some(time),
                    None => continue,
                }
            }
            let Some(&Found { class, clock, .. }) = self.found.get(self.taken) else {
                self.find_more()?;
                continue;
            };
            let time = match self.time_base.nanoseconds(clock) {
                Some(time) if time >= self.time && time <= selection.end => time,
                odd => {
                    self.meet_odd_time(odd, selection);
                    continue;
                }
            };
            (self.time, self.taken) = (time, self.taken + 1);
            self.totals.events += 1;
            if time >= selection.begin
                && (selection.classes.as_ref()).is_none_or(|filter| self.wants(class, &**filter))
            {
                return Some(time);
            }
        }
    }

    fn take_note(&mut self, selection: &Selection) -> Option<i64> {
        let (time, note) = self.notes.pop_front()?;
        let between = note.as_ref().ok().and_then(|notice| notice.between);
        let is_outside =
            between.is_some_and(|(a, b)| a.max(b) < selection.begin || a.min(b) > selection.end);
        self.note = (!is_outside).then_some(note);
        (!is_outside).then_some(time)
    }

    fn wants(&mut self, class: usize, filter: &ClassFilter) -> bool {
        let Some(block) = &self.block else {
            return false;
        };
        let classes = &block.content(self.packet).class().events;
        self.wanted.resize(classes.len(), None);
        *self.wanted[class].get_or_insert_with(|| filter(&classes[class]))
    }

    /// Deals with an event whose time is out of range, past the selection, or before the last.
    #[cold]
    fn meet_odd_time(&mut self, time: Option<i64>, selection: &Selection) {
        match time {
            Some(time) if time <= selection.end => {
                self.notice(time, NoticeKind::StepBack, Some((self.time, time)));
                self.totals.steps_back += 1;
                self.time = time;
            }
            _ => {
                let error = Cause::TimeOutOfRange.at(self.found[self.taken].start);
                let block = self.block.as_ref().filter(|_| time.is_none());
                self.failure = block.map(|block| block.locate(self.packet, error));
                self.found.clear();
                self.has_ended = self.failure.is_none();
            }
        }
    }

    fn notice(&mut self, time: i64, kind: NoticeKind, between: Option<(i64, i64)>) {
        let notice = Notice {
            stream: self.packets.stream.clone(),
            path: self.packets.file().path.clone(),
            kind,
            between,
        };
        self.notes.push_back((time, Ok(notice)));
    }

    /// Finds more events or notes, or at least comes closer to some. `None` is the end.
    #[inline(never)]
    fn find_more(&mut self) -> Option<()> {
        let packet_goes_on = self.found.len() == EVENTS_AHEAD;
        self.found.clear();
        self.taken = 0;
        if let Some(error) = self.failure.take() {
            (self.failed, self.block) = (Some(error.path().to_owned()), None);
            self.notes.push_back((self.time, Err(error)));
            return Some(());
        }
        if self.has_ended {
            return None;
        }
        let outcome = if packet_goes_on {
            self.find_events().map(|()| true)
        } else {
            self.next_packet()
        };
        outcome
            .unwrap_or_else(|error| {
                self.failure = Some(error);
                true
            })
            .then_some(())
    }

    fn find_events(&mut self) -> Result<(), TraceError> {
        let Some(block) = &self.block else {
            return Ok(());
        };
        let (found, locate) = (&mut self.found, |error| block.locate(self.packet, error));
        let mut events = block
            .content(self.packet)
            .events(self.progress)
            .map_err(locate)?;
        let outcome = events.find(|event| {
            found.push(event);
            found.len() < EVENTS_AHEAD
        });
        self.progress = events.progress;
        outcome.map_err(locate)
    }

    /// Begins the next packet, if there is one.
    fn next_packet(&mut self) -> Result<bool, TraceError> {
        self.packet += 1;
        self.packet_serial += 1;
        if self
            .block
            .as_ref()
            .is_none_or(|block| self.packet == block.packets.len())
        {
            self.next_block()?;
        }
        let Some(block) = &self.block else {
            return Ok(false);
        };
        block.verify(self.packet)?;
        let packet = &block.packets[self.packet];
        self.progress.offset = packet.extent.start;
        if let Some(arrival) = packet.arrival {
            self.arrive(arrival, block.file.metadata().dialect);
        }
        self.find_events().map(|()| true)
    }

    fn next_block(&mut self) -> Result<(), TraceError> {
        let folder = self
            .block
            .as_ref()
            .map(|block| Arc::clone(&block.file.folder));
        let spare = self.block.take().and_then(Arc::into_inner);
        if let Some(block) = self.read_block(spare)? {
            if folder.is_none_or(|folder| !Arc::ptr_eq(&folder, &block.file.folder)) {
                self.forget_selection();
            }
            self.time_base = block.file.time.unwrap_or(TimeBase::NONE);
            (self.block, self.packet) = (Some(Arc::new(block)), 0);
            self.block_serial += 1;
        }
        Ok(())
    }

    /// The rest of a failed file is passed over, but the next file's losses still count from it.
    fn read_block(&mut self, mut spare: Option<Block>) -> Result<Option<Block>, TraceError> {
        loop {
            let outcome = self.packets.read(spare.take());
            let has_failed = self.failed.as_ref() == Some(&self.packets.file().path);
            if !has_failed || matches!(outcome, Ok(None)) {
                return outcome;
            }
        }
    }

    /// Sets the clock by a packet's envelope, and tells of its losses.
    fn arrive(&mut self, arrival: Arrival, dialect: Dialect) {
        self.totals.add(arrival.totals());
        let begin = arrival.begin.map(|begin| begin.widen(self.progress.clock));
        self.progress.clock = begin.unwrap_or(self.progress.clock);
        let end = arrival.end.map(|end| end.widen(self.progress.clock));
        let [begin, end] = [begin, end].map(|cycles| self.time_base.nanoseconds(cycles?));
        let since = std::mem::replace(&mut self.packet_end, end).or(begin);
        let time = since.min(begin).unwrap_or(self.time);
        if let Some(count @ 1..) = arrival.packets_lost {
            self.notice(time, NoticeKind::PacketsLost(count), since.zip(begin));
        }
        if let Some(count @ 1..) = arrival.events_discarded {
            let until = if dialect == Dialect::Proposal {
                begin
            } else {
                end
            };
            self.notice(time, NoticeKind::EventsDiscarded(count), since.zip(until));
        }
    }
}
