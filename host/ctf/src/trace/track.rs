//! One stream's events and notices, one at a time, each with the time by which it is merged.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use super::block::{Arrival, Block};
use super::packets::Packets;
use super::run::{Ready, Run};
use super::time::TimeBase;
use super::{Coverage, Notice, NoticeKind, Totals, TraceError};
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
    /// Whether the edges of each stream's [`Coverage`] are.
    pub coverage: bool,
}

type ClassFilter = dyn Fn(&EventClass) -> bool + Send + Sync;

impl Selection {
    pub const ALL: Self = Self {
        begin: i64::MIN,
        end: i64::MAX,
        classes: None,
        coverage: false,
    };
}

/// Where a track stands among the edges of its [`Coverage`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    Before,
    Whole,
    /// Events were discarded somewhere in the packet that is being read.
    Doubtful,
    Broken,
    After,
}

pub(crate) struct Track {
    pub(super) packets: Packets,
    pub(super) totals: Totals,
    /// What [`Track::advance`] came to, unless that was an event.
    pub note: Option<Note>,
    /// The time of the last event that was sifted.
    time: i64,
    /// How many events there have been, even outside the selection.
    decoded: u64,
    /// The block and the index of the packet that is being read.
    block: Option<Arc<Block>>,
    packet: usize,
    /// These differ from block to block, and from packet to packet.
    pub block_serial: u64,
    pub packet_serial: u64,
    progress: Progress,
    /// The clock at that packet's end, if it tells.
    end_clock: Option<u64>,
    /// Events of that packet, of which `sifted` have been looked at.
    found: Vec<Found>,
    sifted: usize,
    /// Those that are selected, of which `taken` have been given.
    ready: Vec<Ready>,
    taken: usize,
    /// These come before the events in `found`, and `failure` comes after.
    notes: VecDeque<(i64, Note)>,
    failure: Option<TraceError>,
    /// The file of the last error, of which nothing more is given.
    failed: Option<PathBuf>,
    has_ended: bool,
    /// Whether the packet began after the selection, and has had no event within it so far.
    is_past_end: bool,
    sight: Sight,
    time_base: TimeBase,
    /// When the last packet ended.
    packet_end: Option<i64>,
    /// The same for the last one that was read to its end.
    whole_until: Option<i64>,
    /// What the selection has said of each class of event, in the metadata of `block`.
    wanted: Vec<bool>,
}

impl Track {
    pub(super) fn new(packets: Packets) -> Self {
        Self {
            packets,
            totals: Totals::NONE,
            note: None,
            time: i64::MIN,
            decoded: 0,
            block: None,
            packet: 0,
            block_serial: 0,
            packet_serial: 0,
            progress: Progress::default(),
            end_clock: None,
            found: Vec::new(),
            sifted: 0,
            ready: Vec::new(),
            taken: 0,
            notes: VecDeque::new(),
            failure: None,
            failed: None,
            has_ended: false,
            is_past_end: false,
            sight: Sight::Before,
            time_base: TimeBase::NONE,
            packet_end: None,
            whole_until: None,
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
        let time_base = file.time.clone()?;
        let begin = (file.first.timestamp_begin).and_then(|begin| time_base.nanoseconds(begin.raw));
        begin.or_else(|| {
            while self.advance(&Selection::ALL).is_some() && self.note.take().is_some() {}
            Some(self.event()?.2.time)
        })
    }

    pub(super) fn last_time(mut self) -> Option<i64> {
        self.packets.file().time.as_ref()?;
        self.seek(i64::MAX);
        while self.advance(&Selection::ALL).is_some() {}
        self.packet_end
            .max((self.totals.events > 0).then_some(self.time))
    }

    /// Whether it has read an event or a packet that ends after `time`.
    pub(super) fn has_passed(&self, time: i64) -> bool {
        self.time > time || self.packet_end > Some(time)
    }

    pub(super) fn forget_selection(&mut self) {
        self.wanted.clear();
    }

    /// The block, the packet and the event that [`Track::advance`] came to.
    #[inline(always)]
    pub fn event(&self) -> Option<(&Arc<Block>, usize, &Ready)> {
        let event = self.ready.get(self.taken.wrapping_sub(1))?;
        Some((self.block.as_ref()?, self.packet, event))
    }

    /// That event, and those after it that are ready and whose time `is_next`. It moves to the last.
    #[inline(always)]
    pub(super) fn run(&mut self, is_next: impl Fn(i64) -> bool) -> Option<Run<'_>> {
        let (block, first) = (self.block.as_ref()?, self.taken.checked_sub(1)?);
        self.taken += match self.ready.last() {
            Some(last) if is_next(last.time) => self.ready.len() - self.taken,
            _ => self.ready[self.taken..]
                .iter()
                .take_while(|it| is_next(it.time))
                .count(),
        };
        Some(Run {
            stream: &self.packets.stream,
            content: block.content(self.packet),
            has_time: block.has_time(),
            events: &self.ready[first..self.taken],
        })
    }

    /// Moves to the next event or note, and returns its time.
    #[inline(always)]
    pub(super) fn advance(&mut self, selection: &Selection) -> Option<i64> {
        match self.ready.get(self.taken) {
            Some(event) => {
                self.taken += 1;
                Some(event.time)
            }
            None => self.advance_further(selection),
        }
    }

    /// The same once no event is ready.
    #[inline(never)]
    fn advance_further(&mut self, selection: &Selection) -> Option<i64> {
        self.ready.clear();
        self.taken = 0;
        loop {
            if !self.notes.is_empty() {
                match self.take_note(selection) {
                    Some(time) => return Some(time),
                    None => continue,
                }
            }
            if self.sifted == self.found.len() {
                self.find_more(selection)?;
                continue;
            }
            self.sift(selection);
            if let Some(first) = self.ready.first() {
                self.taken = 1;
                return Some(first.time);
            }
        }
    }

    /// Makes ready the selected events of the next run: events whose time does not step back, and that
    /// lie on one side of each end of the selection. So only its first and last need a close look.
    fn sift(&mut self, selection: &Selection) {
        let (rest, time_base) = (&self.found[self.sifted..], &self.time_base);
        let first = match time_base.nanoseconds(rest[0].clock) {
            Some(time) if time >= self.time => time,
            odd => return self.meet_odd_time(odd),
        };
        let side = |time| (time < selection.begin, time > selection.end);
        let rising = rest
            .windows(2)
            .take_while(|it| it[0].clock <= it[1].clock)
            .count()
            + 1;
        let is_alike = |it: &Found| time_base.nanoseconds(it.clock).map(side) == Some(side(first));
        let run = match is_alike(&rest[rising - 1]) {
            true => &rest[..rising],
            false => &rest[..rest[..rising].partition_point(is_alike)],
        };
        let last_clock = run[run.len() - 1].clock;
        let quick = time_base.between(run[0].clock, last_clock);
        let time = |found: &Found| match quick {
            Some(quick) => quick.nanoseconds(found.clock),
            None => time_base.nanoseconds(found.clock).unwrap_or(first),
        };
        let serials = self.decoded..;
        self.time = time(&run[run.len() - 1]);
        (self.sifted, self.decoded) = (self.sifted + run.len(), self.decoded + run.len() as u64);
        // Time may step back into the selection, so a later event does not end the stream.
        if first > selection.end {
            return;
        }
        (self.totals.events, self.is_past_end) = (self.totals.events + run.len() as u64, false);
        let Some(block) = self.block.as_ref().filter(|_| first >= selection.begin) else {
            return;
        };
        let ready = |(found, serial): (&Found, u64)| Ready {
            found: *found,
            time: time(found),
            serial,
        };
        if selection.classes.is_none() {
            return self.ready.extend(run.iter().zip(serials).map(ready));
        }
        let classes = &block.content(self.packet).class().events;
        if self.wanted.len() != classes.len() {
            let wants = |class| selection.classes.as_ref().is_none_or(|wants| wants(class));
            self.wanted = classes.iter().map(wants).collect();
        }
        // A branch for each event would be mispredicted, so each is written and some are kept.
        let (mut kept, mut count) = ([0; EVENTS_AHEAD], 0);
        for (index, found) in run.iter().enumerate() {
            kept[count] = index;
            count += usize::from(self.wanted[found.class]);
        }
        let kept = kept[..count]
            .iter()
            .map(|&index| (&run[index], serials.start + index as u64));
        self.ready.extend(kept.map(ready));
    }

    fn take_note(&mut self, selection: &Selection) -> Option<i64> {
        let (time, note) = self.notes.pop_front()?;
        let notice = note.as_ref().ok();
        let notice = notice.filter(|it| !matches!(it.kind, NoticeKind::Coverage(_)));
        let between = notice.and_then(|notice| notice.between);
        let is_outside =
            between.is_some_and(|(a, b)| a.max(b) < selection.begin || a.min(b) > selection.end);
        self.note = (!is_outside).then_some(note);
        (!is_outside).then_some(time)
    }

    /// Deals with an event whose time is out of range, or before the last.
    #[cold]
    fn meet_odd_time(&mut self, time: Option<i64>) {
        if let Some(time) = time {
            self.notice(time, NoticeKind::StepBack, Some((self.time, time)));
            self.totals.steps_back += 1;
            self.time = time;
        } else {
            let error = Cause::TimeOutOfRange.at(self.found[self.sifted].start);
            self.failure = (self.block.as_ref()).map(|block| block.locate(self.packet, error));
            self.found.clear();
            self.sifted = 0;
        }
    }

    /// Comes to an edge at `time`, or else at the last event.
    fn cover(&mut self, edge: Coverage, time: Option<i64>, selection: &Selection) {
        self.sight = match edge {
            Coverage::Starts | Coverage::Joins | Coverage::Resumes => Sight::Whole,
            Coverage::Breaks => Sight::Broken,
            Coverage::Ends => Sight::After,
        };
        if selection.coverage {
            let time = time.unwrap_or(i64::MIN).max(self.time).max(selection.begin);
            let between = self.packets.stream.has_time().then_some((time, time));
            self.notice(time, NoticeKind::Coverage(edge), between);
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
    fn find_more(&mut self, selection: &Selection) -> Option<()> {
        let packet_goes_on = self.found.len() == EVENTS_AHEAD;
        self.found.clear();
        self.sifted = 0;
        if let Some(error) = self.failure.take() {
            (self.failed, self.block) = (Some(error.path().to_owned()), None);
            self.cover(Coverage::Breaks, self.whole_until, selection);
            self.notes.push_back((self.time, Err(error)));
            return Some(());
        }
        if !packet_goes_on && self.sight == Sight::Doubtful {
            self.cover(Coverage::Resumes, self.packet_end, selection);
        }
        self.has_ended |= !packet_goes_on && self.is_past_end;
        let outcome = match (self.has_ended, packet_goes_on) {
            (true, _) => Ok(false),
            (_, true) => self.find_events().map(|()| true),
            _ => self.next_packet(selection),
        };
        let is_final = self.has_ended || !self.packets.is_growing;
        match outcome {
            Ok(true) => {}
            Ok(false) if is_final && !matches!(self.sight, Sight::Before | Sight::After) => {
                self.cover(Coverage::Ends, self.packet_end, selection);
            }
            Ok(false) if self.notes.is_empty() => return None,
            Ok(false) => {}
            Err(error) => self.failure = Some(error),
        }
        Some(())
    }

    fn find_events(&mut self) -> Result<(), TraceError> {
        let Some(block) = &self.block else {
            return Ok(());
        };
        let locate = |error| block.locate(self.packet, error);
        let mut events = block
            .content(self.packet)
            .events(self.progress)
            .map_err(locate)?;
        // As a local, its length stays in a register.
        let mut found = std::mem::take(&mut self.found);
        let outcome = events.find(|event| {
            found.push(event);
            found.len() < EVENTS_AHEAD
        });
        (self.found, self.progress) = (found, events.progress);
        outcome.map_err(locate)
    }

    /// Begins the next packet, if there is one.
    fn next_packet(&mut self, selection: &Selection) -> Result<bool, TraceError> {
        self.whole_until = self.packet_end;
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
        let (arrival, dialect) = (packet.arrival, block.file.metadata().dialect);
        if let Some(arrival) = arrival {
            self.progress.clock = arrival.start_clock(self.progress.clock, self.end_clock);
        }
        let clock_at_start = self.progress.clock;
        let outcome = self.find_events();
        if let Some(arrival) = arrival {
            let begin = arrival.begin.and(Some(clock_at_start));
            self.end_clock = arrival.end.map(|end| end.widen(clock_at_start));
            self.arrive(arrival, [begin, self.end_clock], dialect, selection);
        }
        outcome.map(|()| true)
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
            self.time_base = block.file.time.clone().unwrap_or(TimeBase::NONE);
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

    /// Tells of the losses before and in a packet that lasts between these `cycles`.
    fn arrive(
        &mut self,
        arrival: Arrival,
        cycles: [Option<u64>; 2],
        dialect: Dialect,
        selection: &Selection,
    ) {
        let [begin, end] = cycles.map(|cycles| self.time_base.nanoseconds(cycles?));
        let since = std::mem::replace(&mut self.packet_end, end).or(begin);
        self.is_past_end = begin > Some(selection.end);
        if since.min(begin) <= Some(selection.end) {
            self.totals.add(arrival.totals());
        }
        let first_event = self.found.first().map(|found| found.clock);
        let start = begin.or_else(|| self.time_base.nanoseconds(first_event?));
        if self.sight == Sight::Before {
            let is_whole = arrival.is_first && start.is_none_or(|start| start >= selection.begin);
            let edge = match is_whole {
                true => Coverage::Starts,
                false => Coverage::Joins,
            };
            // A producer reports a gap in an empty packet, and only the packet before it shows that.
            let may_be_gap = !arrival.is_first && self.found.is_empty();
            let gap_end = end.filter(|_| may_be_gap && start >= Some(selection.begin));
            self.cover(edge, gap_end.or(since.min(start)).or(start), selection);
        }
        let time = since.min(begin).unwrap_or(self.time);
        if let Some(count @ 1..) = arrival.packets_lost {
            self.notice(time, NoticeKind::PacketsLost(count), since.zip(begin));
            self.sight = Sight::Broken;
        }
        if let Some(count @ 1..) = arrival.events_discarded {
            let (until, sight) = match dialect {
                Dialect::Proposal => (begin, Sight::Broken),
                _ => (end, Sight::Doubtful),
            };
            self.notice(time, NoticeKind::EventsDiscarded(count), since.zip(until));
            self.sight = sight;
        }
        if self.sight == Sight::Broken {
            self.cover(Coverage::Resumes, start, selection);
        }
    }
}
