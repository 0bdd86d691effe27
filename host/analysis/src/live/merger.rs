//! Holds back the streams that must be seen together, and gives all on to the engine.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use hwtrace_ctf::{Dates, Decoder, Metadata};
use hwtrace_query::{Subject, SubjectId};

use super::feed::{Events, Feed, Item, Treatment, time_of};
use super::packet::Packet;
use crate::catalog::{Catalog, Class, Orders, Role};
use crate::engine::{Analysis, Change, Turn};
use crate::observer::{Loss, Missing, Observer};
use crate::stream::{GRACE_NS, Stream, StreamId};
use crate::watch::Watch;

/// No stream is waited for while this much is held back.
const HELD_BYTES: usize = 32 << 20;

/// Each stream that has ended slows the others a little. So many are kept.
const ENDED_STREAMS: usize = 256;

/// The analysis of a running capture, with all its devices.
pub struct Live {
    analysis: Analysis,
    /// The only subjects that the observer needs.
    focus: Option<Vec<SubjectId>>,
    /// The subjects that it needs in one order of time for now, though it takes all.
    ordered: Vec<SubjectId>,
    feeds: Vec<Feed>,
    /// Each device's latest metadata, by its name.
    boards: BTreeMap<String, Arc<Metadata>>,
    /// The devices' classes of stream that are to be merged, and have not sent a packet yet.
    awaited: Vec<(String, usize)>,
    /// When the first packet began since the latest run did.
    began: i64,
    held_bytes: usize,
    /// No stream is waited for before this.
    patience: i64,
}

impl Live {
    /// One that has no stream yet.
    pub fn new(orders: Orders) -> Self {
        Self {
            analysis: Analysis::new(Catalog::new(orders), false),
            focus: None,
            ordered: Vec::new(),
            feeds: Vec::new(),
            boards: BTreeMap::new(),
            awaited: Vec::new(),
            began: i64::MAX,
            held_bytes: 0,
            patience: i64::MIN,
        }
    }

    /// All the subjects of the metadata so far, over all runs.
    pub fn subjects(&self) -> &[Subject] {
        self.analysis.catalog.subjects()
    }

    /// Takes in the subjects of a device's `metadata`, before any stream of it has come. Only one of
    /// several devices has a name.
    pub fn learn(&mut self, metadata: &Arc<Metadata>, board: &str) {
        self.analysis.catalog.learn(metadata, board);
        self.boards.insert(board.into(), Arc::clone(metadata));
    }

    /// Gives only the streams that `watch` needs, in one order of time if it needs that. It applies
    /// to the streams that are added from now on.
    pub fn focus(&mut self, watch: &Watch) {
        self.analysis.is_merged = !watch.is_simple();
        self.focus = Some(watch.subjects().collect());
    }

    /// From now on, gives the streams that have these subjects in one order of time. It replaces the
    /// last such wish, and tells `observer` what was held back only for that.
    pub fn merge(&mut self, subjects: Vec<SubjectId>, observer: &mut impl Observer) {
        self.ordered = subjects;
        for id in 0..self.feeds.len() {
            let (metadata, index) = self.feeds[id].class.clone();
            let board = self.streams()[id].board.clone();
            self.feeds[id].treatment = self.treatment(&board, &metadata, index);
            while self.feeds[id].treatment != Treatment::Merged
                && let Some((time, mut item)) = self.feeds[id].held.pop_front()
            {
                self.give(id, time, &mut item, i64::MAX, observer);
                self.held_bytes -= item.bytes();
            }
        }
    }

    /// All that were added since the last [`end_run`](Self::end_run).
    pub fn streams(&self) -> &[Stream] {
        self.analysis.streams()
    }

    /// The events and spans that one of those can have.
    pub fn subjects_of(&self, stream: StreamId) -> Vec<SubjectId> {
        self.analysis.classes(stream).subjects()
    }

    /// Adds a stream of the class at `index` in `metadata`. `run` has the position of its device, and
    /// the number of its run.
    pub fn add_stream(
        &mut self,
        stream: Stream,
        (metadata, index): (&Arc<Metadata>, usize),
        dates: Option<&Dates>,
        run: (usize, u64),
    ) -> StreamId {
        let first_of_run = self.feeds.iter().position(|it| it.run == run);
        if first_of_run.is_none() {
            self.learn(metadata, &stream.board);
            self.await_idle_devices();
        }
        self.awaited
            .retain(|(board, class)| (board, *class) != (&stream.board, index));
        let stream = Stream {
            recording: first_of_run.unwrap_or(self.feeds.len()),
            frequency_hz: dates.map(Dates::frequency_hz),
            dates: dates.cloned(),
            ..stream
        };
        let treatment = self.treatment(&stream.board, metadata, index);
        self.feeds.push(Feed {
            class: (Arc::clone(metadata), index),
            treatment,
            events: 0,
            run,
            is_over: false,
            may_follow_window: false,
            reached: None,
            held: VecDeque::new(),
        });
        self.analysis.add_stream(stream, metadata, index)
    }

    /// Waits for the first packets of the devices that have no stream going.
    fn await_idle_devices(&mut self) {
        for (board, metadata) in self.boards.clone() {
            let mut streams = self.streams().iter();
            if streams.any(|it| it.board == board && !self.feeds[it.id].is_over) {
                continue;
            }
            for class in 0..metadata.streams.len() {
                if self.treatment(&board, &metadata, class) == Treatment::Merged {
                    self.awaited.push((board.clone(), class));
                }
            }
        }
        self.began = i64::MAX;
    }

    fn treatment(&mut self, board: &str, metadata: &Arc<Metadata>, index: usize) -> Treatment {
        let is_ordered = self.analysis.is_merged;
        let classes = &self.analysis.catalog.classes(metadata, board)[index];
        let is_needed = |class: &&Class| match (&self.focus, &class.role) {
            (Some(focus), Role::Span(part)) if focus.contains(&part.rule.subject) => true,
            (Some(focus), Role::Measured(report)) if report.tells_of(|it| focus.contains(it)) => {
                true
            }
            // These tell when the others were recorded.
            (_, Role::Control { .. } | Role::Trigger { .. }) if is_ordered => true,
            (Some(focus), _) => focus.contains(&class.subject),
            (None, _) => true,
        };
        let is_merged = |class: &Class| match &class.role {
            Role::Span(part) if part.rule.is_split || class.cpu.is_some() => true,
            Role::Span(part) if self.ordered.contains(&part.rule.subject) => true,
            Role::Measured(report) if report.tells_of(|it| self.ordered.contains(it)) => true,
            Role::Control { .. } | Role::Trigger { .. } if !self.ordered.is_empty() => true,
            _ => is_ordered || self.ordered.contains(&class.subject),
        };

        let mut needed = classes.events.iter().filter(is_needed);
        match () {
            () if needed.clone().any(is_merged) => Treatment::Merged,
            () if self.focus.is_none() || needed.next().is_some() => Treatment::Direct,
            () if classes.has_status => Treatment::Background,
            () => Treatment::Ignored,
        }
    }

    /// Takes a stream's next packet.
    pub fn packet(&mut self, id: StreamId, packet: &Packet, observer: &mut impl Observer) {
        self.analysis.redate(id, packet.dates);
        let feed = &mut self.feeds[id];
        let [begin, end] = [packet.cycles.start, packet.cycles.end]
            .map(|it| time_of(it, packet.dates, packet.arrival));
        let last = feed.reached.replace(end);
        let envelope = packet.envelope;
        let is_start = envelope.packet_seq_num.is_none_or(|count| count.raw == 0);
        // A producer reports a gap in an empty packet, and only the packet before it shows that.
        let is_empty = envelope.content_bits == Some(envelope.events_offset);
        let may_be_gap = last.is_none() && !is_start && is_empty;
        let begin = if may_be_gap { end } else { begin };
        let since = last.map_or(begin, |last| last.min(begin));
        self.began = self.began.min(begin);
        if last.is_none() && !is_start {
            self.analysis.announce_join(id, self.began, observer);
        }
        let loss = |missing, until| {
            let between = Some((since, until));
            Change::Loss(Loss { missing, between })
        };
        let (lost, discarded) = (packet.packets_lost, packet.events_discarded);
        let follows_gap =
            (last.is_none() && !is_start) || packet.follows_skip || lost > 0 || discarded > 0;
        let is_trigger = follows_gap && self.analysis.classes(id).reports_trigger();
        if is_trigger || self.feeds[id].may_follow_window {
            self.end_unreported_window(id, packet, observer);
        }
        let resumes = (packet.follows_skip || lost > 0) && discarded == 0;
        let before = [
            last.is_none()
                .then_some((since, Change::Begin { is_start })),
            packet.follows_skip.then_some((since, Change::Skip)),
            (lost > 0).then(|| (since, loss(Missing::Packets(lost), begin))),
            (discarded > 0).then(|| (since, loss(Missing::Events(discarded), end))),
            resumes.then_some((begin, Change::Resume)),
            // Whole windows may lie in what was lost, and their events cannot wait for the answer.
            (is_trigger && lost > 0).then_some((begin, Change::WindowEnd)),
        ];
        for (time, change) in before.into_iter().flatten() {
            self.take(id, time, Item::Change(change), observer);
        }
        if self.feeds[id].treatment != Treatment::Ignored {
            let events = Events {
                decoder: Arc::clone(packet.decoder),
                bytes: packet.bytes.into(),
                envelope: *packet.envelope,
                begin_cycle: packet.cycles.start,
                dates: packet.dates.cloned(),
                arrival: packet.arrival,
                next: None,
            };
            self.take(id, begin, Item::Events(events.into()), observer);
        }
        // Discarded events may lie anywhere in the packet.
        let after = if discarded > 0 {
            Change::Resume
        } else {
            Change::Pass
        };
        self.take(id, end, Item::Change(after), observer);
        self.wait(end, observer);
    }

    /// By the time that the trigger is armed again, all of its last window has come.
    #[cold]
    fn end_unreported_window(
        &mut self,
        own: StreamId,
        packet: &Packet,
        observer: &mut impl Observer,
    ) {
        let decoder: &Decoder = (**packet.decoder).as_ref();
        let events = decoder.events(packet.bytes, packet.envelope, packet.cycles.start);
        let turn = (events.into_iter().flatten().flatten()).find_map(|it| Turn::of(&it));
        let answer = turn.map(Turn::follows_window);
        self.feeds[own].may_follow_window = answer.is_none();
        for id in (0..self.feeds.len()).filter(|_| answer == Some(true)) {
            let feed = &self.feeds[id];
            if let Some(end) = feed.reached.filter(|_| feed.run == self.feeds[own].run)
                && self.analysis.classes(id).facts.has_history
            {
                self.take(id, end, Item::Change(Change::WindowEnd), observer);
            }
        }
    }

    fn take(&mut self, id: StreamId, time: i64, mut item: Item, observer: &mut impl Observer) {
        if self.feeds[id].treatment != Treatment::Merged {
            self.give(id, time, &mut item, i64::MAX, observer);
            return;
        }
        let item = match item {
            Item::Change(change) => Item::Change(change),
            Item::Events(events) => {
                let bytes = events.bytes.into_owned().into();
                Item::Events(Events { bytes, ..*events }.into())
            }
        };
        self.held_bytes += item.bytes();
        self.feeds[id].held.push_back((time, item));
    }

    /// Gives an item as far as the time `until`, and tells the time of what is left of it.
    fn give(
        &mut self,
        id: StreamId,
        time: i64,
        item: &mut Item,
        until: i64,
        observer: &mut impl Observer,
    ) -> Option<i64> {
        let (analysis, feed) = (&mut self.analysis, &mut self.feeds[id]);
        let is_merged = feed.treatment == Treatment::Merged;
        let packet = match item {
            Item::Events(packet) => packet,
            Item::Change(change) => {
                if is_merged {
                    analysis.pass(time, observer);
                }
                analysis.change(id, time, *change, observer);
                return None;
            }
        };
        let decoder: &Decoder = (*packet.decoder).as_ref();
        let mut events = decoder
            .events(&packet.bytes, &packet.envelope, packet.begin_cycle)
            .ok()?;
        packet.next.into_iter().for_each(|next| events.resume(next));
        loop {
            packet.next = Some(events.bookmark());
            let event = events.next()?.ok()?;
            let time = time_of(event.clock(), packet.dates.as_ref(), packet.arrival);
            if time > until {
                return Some(time);
            }
            if is_merged {
                analysis.pass(time, observer);
            }
            // An event whose fields are past a limit is left out.
            let _ = analysis.event(id, (time, feed.events), &event, observer);
            feed.events += 1;
        }
    }

    /// The time that all the streams with such a treatment have reached, or need not be waited for.
    fn caught_up(&self, treatments: &[Treatment]) -> Option<i64> {
        let feeds = self
            .feeds
            .iter()
            .filter(|feed| treatments.contains(&feed.treatment) && !feed.is_over);
        let awaited = self.awaited.first().map(|_| self.began);
        let caught_up = feeds.filter_map(|feed| feed.reached).chain(awaited).min();
        Some(caught_up?.max(self.patience))
    }

    /// The time from which a packet that is still on its way may yet change what is told.
    pub fn undecided_from(&self) -> Option<i64> {
        self.caught_up(&[Treatment::Merged, Treatment::Direct])
    }

    /// It is `now` by some stream's time or by the host's, so the others have had until then.
    pub fn wait(&mut self, now: i64, observer: &mut impl Observer) {
        self.patience = self.patience.max(now.saturating_sub(GRACE_NS));
        let until = self.caught_up(&[Treatment::Merged]);
        // A class of stream that has sent nothing in all that time is not waited for again.
        if self.patience > self.began
            && self
                .feeds
                .iter()
                .any(|it| it.treatment == Treatment::Merged)
        {
            self.awaited.clear();
        }
        if let Some(until) = until {
            let until = if self.held_bytes > HELD_BYTES {
                until.max(now)
            } else {
                until
            };
            self.release(until, observer);
            self.analysis.pass(until, observer);
            observer.pass(until);
        }
    }

    /// Gives what is held back as far as `until`, in the order of time.
    fn release(&mut self, until: i64, observer: &mut impl Observer) {
        loop {
            let heads = self.feeds.iter().enumerate();
            let heads = heads.filter_map(|(id, feed)| Some((feed.held.front()?.0, id)));
            let Some((time, id)) = heads.clone().min().filter(|&(time, _)| time <= until) else {
                return;
            };
            let others = heads
                .filter(|&(_, other)| other != id)
                .map(|(time, _)| time);
            let until = others.fold(until, i64::min);
            let Some((_, mut item)) = self.feeds[id].held.pop_front() else {
                return;
            };
            match self.give(id, time, &mut item, until, observer) {
                Some(next) => self.feeds[id].held.push_front((next, item)),
                None => self.held_bytes -= item.bytes(),
            }
        }
    }

    /// Ends the streams of one device's run, while the other devices go on.
    pub fn end_streams(
        &mut self,
        ids: impl IntoIterator<Item = StreamId>,
        observer: &mut impl Observer,
    ) {
        for id in ids {
            let feed = &mut self.feeds[id];
            if let (false, Some(end)) = (std::mem::replace(&mut feed.is_over, true), feed.reached) {
                self.take(id, end, Item::Change(Change::End), observer);
            }
        }
        let is_waited_for = |it: &Feed| it.treatment == Treatment::Merged && !it.is_over;
        if !self.feeds.iter().any(is_waited_for) {
            self.release(i64::MAX, observer);
        }
    }

    /// Whether it is time for [`end_run`](Self::end_run): all streams have ended, or very many.
    pub fn is_spent(&self) -> bool {
        self.feeds.iter().filter(|it| it.is_over).count() >= self.feeds.len().min(ENDED_STREAMS)
    }

    /// Ends all streams. The next that is added is number 0 again.
    pub fn end_run(&mut self, observer: &mut impl Observer) {
        self.end_streams(0..self.feeds.len(), observer);
        self.analysis.forget_streams();
        (self.feeds, self.awaited) = Default::default();
        (self.began, self.patience) = (i64::MAX, i64::MIN);
    }

    /// Tells an observer that has seen nothing so far how things stand at `time`.
    pub fn tell_state(&mut self, time: i64, observer: &mut impl Observer) {
        self.analysis.show(time, observer);
    }

    /// Tells what it would if each stream ended where it has come to, and lets all go on.
    pub fn tell_as_if_ended(&mut self, observer: &mut impl Observer) {
        let feeds = &self.feeds;
        self.analysis.hide(|id| feeds[id].told(), observer);
    }
}
