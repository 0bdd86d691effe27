//! Takes each of a device's inputs through its stages.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hwtrace_analysis::{Completeness, Flaw};
use hwtrace_query::QueryError;

use super::account::Account;
use super::framing::Framing;
use super::journal::Journal;
use super::rear::Rear;
use super::shared::Shared;
use super::sink::Sink;
use crate::amount::Moment;
use crate::control::{Activity, Commander, Device};
use crate::flight::FlightRecorder;
use crate::framer::Frame;
use crate::input::{Ending, Input};
use crate::notice::{Notice, Remedy};
use crate::options::{DeviceOptions, Options};
use crate::order::Window;
use crate::snapshot::Snapshot;
use crate::store::{Store, StoreError};
use crate::summary::{Summary, Totals};
use crate::trouble::Trouble;

/// About what one stream of one run takes in the summary.
const ROW_BYTES: u64 = 200;

pub(crate) struct Pipeline {
    framing: Framing,
    /// Present once a datagram has come.
    window: Option<Window>,
    rear: Rear,
    /// The bytes of a memory image that its link does not pass on.
    left_out_bytes: u64,
    /// Of a bare stream: the skipped bytes and the undeclared ids that have been logged.
    logged: (u64, BTreeSet<u64>),
    away: Option<String>,
    /// When its link ended.
    ended: Option<Moment>,
}

impl Pipeline {
    /// Makes `dir`, the folder of the `device` at this position in a session.
    pub fn create(
        (device, options): (usize, DeviceOptions),
        dir: &Path,
        session: &Options,
    ) -> Result<Self, StoreError> {
        let sink = Sink {
            device,
            account: Account::new(&options.name),
            journal: Journal::new(&options.name),
            flight: FlightRecorder::new(session),
            store: Store::create(dir, session)?,
            alarms_seen: 0,
        };
        let (framing, mut rear) = (Framing::new(&options), Rear::new(Arc::new(options), sink));
        // Pieces may have been moved away, and must all have the same offset.
        rear.timeline.revises = !session.has_parts();
        rear.timeline.always_records = session.sync.is_some();
        Ok(Self {
            framing,
            window: None,
            rear,
            left_out_bytes: 0,
            logged: Default::default(),
            away: None,
            ended: None,
        })
    }

    pub fn take(
        &mut self,
        input: &Input<&[u8]>,
        time: Moment,
        shared: &mut Shared,
    ) -> Result<(), StoreError> {
        self.rear.sink.journal.now = time;
        match input {
            Input::Bytes(_) | Input::Datagram(..) if self.is_done() => {}
            Input::Bytes(bytes) => self.push(bytes, time, shared)?,
            Input::Datagram(bytes, _) => {
                self.window.get_or_insert_default();
                self.push(bytes, time, shared)?;
            }
            Input::Notice(notice) => self.note(notice, shared)?,
            Input::Tick => self.tick(time, shared)?,
            Input::Trigger(_) => {}
            Input::Order(order) => self.rear.commander.order(order.clone()),
            Input::End(ending) if self.ended.is_none() => {
                self.ended = Some(time);
                self.cut(*ending, shared)?;
                self.rear.settle(shared)?;
            }
            Input::End(_) => {}
        }
        self.rear.sink.write_log(shared)
    }

    /// Ends the open run, since what comes next is another sender's.
    pub fn change_sender(&mut self, shared: &mut Shared) -> Result<(), StoreError> {
        self.cut(Ending::Link, shared)?;
        self.rear.change_sender(shared)
    }

    /// Acts on what other devices or the host's time have caused.
    pub fn catch_up(&mut self, shared: &mut Shared) -> Result<(), StoreError> {
        self.rear.sink.catch_up(&self.rear.timeline, shared)?;
        self.rear.sink.alarms_seen = 0;
        Ok(())
    }

    /// It is one of so many, whose folders are kept within this size together.
    pub fn share(&mut self, pipelines: usize, keep_bytes: Option<u64>) {
        self.rear.timeline.slews = pipelines > 1;
        let store = &mut self.rear.sink.store;
        keep_bytes
            .into_iter()
            .for_each(|bytes| store.keep_within(bytes / pipelines as u64));
    }

    /// Hands all that has gathered to the disk. If it `is_final`, the open piece is finished.
    pub fn flush(&mut self, is_final: bool, shared: &mut Shared) -> Result<(), StoreError> {
        self.log_skips();
        let Rear { timeline, sink, .. } = &mut self.rear;
        timeline
            .run()
            .map_or(Ok(()), |run| sink.store.revise(run, &mut shared.disk))?;
        if is_final {
            sink.account.judge_absence(&mut sink.journal);
            sink.store.end_series(&mut shared.disk)?;
        }
        sink.store.flush(&mut shared.disk)?;
        if let Some(room) = sink.store.summary_room_bytes() {
            let former = &mut sink.account.former;
            former.drain(..former.len().saturating_sub((room / ROW_BYTES) as usize));
        }
        sink.journal.close_flood();
        sink.write_log(shared)?;
        sink.store.flush_log(&mut shared.disk);
        Ok(())
    }

    /// Removes its folder, in which nothing was stored.
    pub fn remove(self) {
        self.rear.sink.store.remove();
    }

    /// It is empty for the only device of a capture.
    pub fn name(&self) -> &str {
        &self.rear.options.name
    }

    pub fn dir(&self) -> &Path {
        &self.rear.sink.store.folder.path
    }

    pub fn commander(&mut self) -> &mut Commander {
        &mut self.rear.commander
    }

    /// The condition that its metadata ruled out, before anything was recorded.
    pub fn refusal(&self) -> Option<&QueryError> {
        self.rear.refusal.as_ref()
    }

    /// Whether it takes no more bytes, because a condition was met or can never be.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.rear.is_done()
    }

    /// Whether it is to end with a single shot, and that is over.
    pub fn is_spent(&self) -> bool {
        let activity = self.rear.commander.device().and_then(Device::activity);
        self.rear.options.ends_when_spent && activity == Some(Activity::Spent)
    }

    /// Whether the framer has found a good packet.
    pub fn has_packets(&self) -> bool {
        self.rear.noise_bytes.is_some()
    }

    /// Why nothing is being stored, if that is so.
    pub fn trouble(&self) -> Option<Trouble> {
        self.framing.trouble(self.has_packets())
    }

    /// Of what was stored, as `capture.json` has it.
    pub fn summary(&self) -> Summary {
        let Sink {
            account,
            store,
            flight,
            ..
        } = &self.rear.sink;
        let mut summary = Summary::new();
        (summary.totals, summary.completeness) = (self.totals(), self.completeness());
        (summary.totals.runs, summary.pieces) = (store.runs, store.pieces);
        summary.streams = account
            .former
            .iter()
            .chain(&account.streams)
            .cloned()
            .collect();
        flight
            .iter()
            .for_each(|flight| flight.restate(&mut summary));
        summary
    }

    /// Adds itself to a `snapshot`, as a device of the `link` at this position.
    pub fn show(&self, link: usize, snapshot: &mut Snapshot) {
        let (
            Sink {
                account, flight, ..
            },
            name,
        ) = (&self.rear.sink, self.name());
        let mut totals = self.totals();
        totals.bytes_skipped -= self.framing.bytes_waiting().min(totals.bytes_skipped);
        snapshot.totals.add(totals);
        snapshot.completeness.merge(&self.completeness());
        snapshot.streams.extend(account.streams.iter().cloned());
        snapshot
            .troubles
            .extend(self.trouble().map(|trouble| (link, trouble)));
        snapshot.away = snapshot.away.take().or(self.away.clone());
        if let Some(device) = self.rear.commander.device() {
            snapshot.device = Some(device.joined(name, snapshot.device.take()));
        }
        snapshot.has_history |= flight.as_ref().is_some_and(FlightRecorder::has_history);
        snapshot.is_holding |= flight.as_ref().is_some_and(FlightRecorder::is_holding);
        if self.rear.sink.device == 0 {
            snapshot.date_shift_ns = self.rear.timeline.date_shift_ns();
        }
    }

    fn totals(&self) -> Totals {
        let (bytes, skipped) = self.framing.bytes(self.is_done());
        Totals {
            bytes: bytes + self.left_out_bytes,
            bytes_skipped: skipped + self.left_out_bytes,
            ..self.rear.sink.account.totals
        }
    }

    fn completeness(&self) -> Completeness {
        let Rear {
            sink, commander, ..
        } = &self.rear;
        // What lies beyond a stop was never looked at.
        let host =
            Some(self.ended.unwrap_or(sink.journal.now)).filter(|_| self.rear.options.is_timed);
        let host = host.filter(|_| !self.is_done());
        let mut completeness = sink.account.completeness(self.framing.noise_bytes(), host);
        completeness.extend(commander.may_lack_a_source().then_some(Flaw::SourceOff));
        completeness.extend((!self.logged.1.is_empty()).then_some(Flaw::UndeclaredEvent));
        completeness
    }

    #[inline]
    fn push(
        &mut self,
        bytes: &[u8],
        arrival: Moment,
        shared: &mut Shared,
    ) -> Result<(), StoreError> {
        self.framing.push(bytes, arrival);
        self.take_frames(shared)?;
        self.empty_window(arrival, shared)
    }

    /// Gives up on what has been waited for since the last tick, where what came meanwhile allows it.
    fn tick(&mut self, time: Moment, shared: &mut Shared) -> Result<(), StoreError> {
        self.framing.tick();
        self.take_frames(shared)?;
        self.empty_window(time, shared)?;
        self.rear.tick(shared)
    }

    /// What comes next does not continue the packet that is under way.
    fn cut(&mut self, ending: Ending, shared: &mut Shared) -> Result<(), StoreError> {
        self.framing.end(ending);
        self.take_frames(shared)?;
        self.empty_window(Moment::MAX, shared)
    }

    fn note(&mut self, notice: &Notice, shared: &mut Shared) -> Result<(), StoreError> {
        self.rear.commander.see_notice(notice);
        if let Notice::Disconnected { cause } = notice {
            self.cut(Ending::Link, shared)?;
            let Rear { timeline, sink, .. } = &mut self.rear;
            timeline.settle(&mut |packet| sink.take(packet, shared))?;
            self.away = Some(cause.clone());
        }
        let Sink {
            account, journal, ..
        } = &mut self.rear.sink;
        match *notice {
            Notice::Overrun { count } => {
                account.totals.overruns = account.totals.overruns.saturating_add(count);
                account.flaws.extend([Flaw::Overrun]);
            }
            Notice::Stall { .. } => {
                account.totals.overruns = account.totals.overruns.saturating_add(1)
            }
            Notice::Disconnected { .. } => account.begin_absence(journal),
            Notice::Reconnected { milliseconds } => {
                account.end_absence(Duration::from_millis(milliseconds));
                self.away = None;
            }
            Notice::Dump {
                bytes_skipped,
                packets_corrupt,
                ..
            } => {
                (self.left_out_bytes, account.totals.packets_corrupt) =
                    (bytes_skipped, packets_corrupt);
            }
            _ => {}
        }
        journal.add(notice.clone());
        Ok(())
    }

    fn take_frames(&mut self, shared: &mut Shared) -> Result<(), StoreError> {
        while !self.rear.is_done()
            && let Some(frame) = self.framing.next()
        {
            let Sink {
                account, journal, ..
            } = &mut self.rear.sink;
            match (frame, &mut self.window) {
                (Frame::Packet(packet), Some(window)) => window.push(packet.into_owned()),
                (Frame::Packet(packet), None) => self.rear.take(packet, shared)?,
                (Frame::Corrupt(damage), _) => {
                    account.totals.packets_corrupt += 1;
                    journal.add_corrupt(damage);
                }
                // Those packets are about to be judged again.
                (Frame::Layout { layout, retried }, _) => {
                    account.totals.packets_corrupt -= retried;
                    journal.withdraw_corrupt(retried);
                    self.empty_window(Moment::MAX, shared)?;
                    self.rear.change_layout(layout, shared)?;
                }
                (Frame::BadMetadata(cause), _) => {
                    let trouble = Trouble::BadMetadata(cause);
                    journal.add_unless_repeated(Notice::advice(
                        trouble.cause(),
                        Remedy::Trouble(trouble),
                    ));
                }
            }
        }
        Ok(())
    }

    /// Passes on the datagrams that are due by `now`.
    #[inline]
    fn empty_window(&mut self, now: Moment, shared: &mut Shared) -> Result<(), StoreError> {
        while let Some(packet) = self.window.as_mut().and_then(|window| window.pop(now)) {
            self.rear.take(packet, shared)?;
        }
        Ok(())
    }

    fn log_skips(&mut self) {
        let (has_packets, journal) = (self.has_packets(), &mut self.rear.sink.journal);
        if let Some(trouble) = self.framing.partial_trouble().filter(|_| has_packets) {
            journal.add_unless_repeated(Notice::warning(format!(
                "packets are being skipped: {}",
                trouble.cause()
            )));
        }
        if let Framing::Bare(framer) = &self.framing {
            let skipped = framer.bytes_skipped();
            if let count @ 1.. = skipped - std::mem::replace(&mut self.logged.0, skipped) {
                journal.add(Notice::BytesSkipped { count });
            }
            let ids = framer
                .undeclared()
                .into_keys()
                .filter(|&id| self.logged.1.insert(id));
            ids.for_each(|id| journal.add(Notice::UndeclaredEvent { id }));
        }
    }
}
