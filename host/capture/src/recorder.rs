//! Bytes in, trace folder out: the framer, the ledger and the store, joined on one thread.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hwtrace_query::QueryError;

use crate::bare::Wrapper;
use crate::books::{Books, Page};
use crate::control::{Commander, Device};
use crate::flight::FlightRecorder;
use crate::framer::{Ending, Frame, Framer};
use crate::layout::Layout;
use crate::ledger::Ledger;
use crate::notice::{Notice, Stamped};
use crate::options::Options;
use crate::store::{Store, StoreError};
use crate::summary::{StreamSummary, Summary, Totals};
use crate::trouble::Trouble;

/// So many packets in a row, of unknown metadata or of another key, are not put down to flipped bits.
const PACKETS_TO_WARN: u64 = 8;

/// A capture at one moment, for whoever is watching.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// The counts so far.
    pub totals: Totals,
    /// The streams of the open run.
    pub streams: Vec<StreamSummary>,
    /// The latest notices, oldest first.
    pub notices: Vec<Stamped>,
    /// How many notices there have been, with those that are no longer in `notices`.
    pub noticed: u64,
    /// Why nothing is being stored, if that is so.
    pub trouble: Option<Trouble>,
    /// What became of the device, while the capture waits for it.
    pub away: Option<String>,
    /// The device, if its metadata shows a control channel or a trigger.
    pub device: Option<Device>,
    /// Whether only what lies around a trigger is stored.
    pub has_history: bool,
    /// Whether a flight recorder is waiting for a trigger, and storing nothing.
    pub is_holding: bool,
    /// For how long a write has not come back, once that is seconds. All else is as old.
    pub stalled: Option<Duration>,
}

/// A finished capture.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// As in `capture.json`.
    pub summary: Summary,
    /// The last moment. Where no packet was stored, its `trouble` says why.
    pub last: Snapshot,
    /// The condition that the device's metadata ruled out, before anything was recorded.
    pub refusal: Option<QueryError>,
}

/// Records a link's bytes. It reads no clock, so the same bytes always give the same packets.
pub struct Recorder {
    /// Present if the link carries bare events.
    wrapper: Option<Wrapper>,
    framer: Framer,
    /// Present once the metadata is known.
    ledger: Option<(Arc<Layout>, Ledger)>,
    books: Books,
    pub(crate) commander: Commander,
    /// Whether the conditions have yet to be looked up in the metadata.
    is_unbound: bool,
    refusal: Option<QueryError>,
    /// The bytes of a memory image that its link does not pass on.
    left_out_bytes: u64,
    /// What the framer and the ledger were waiting for at the last tick.
    waited_for: (Option<u64>, Option<u64>),
    /// The last warning, which is not logged twice running.
    warned: Option<String>,
    away: Option<String>,
}

impl Recorder {
    /// Makes the output folder.
    pub fn create(options: &Options) -> Result<Self, StoreError> {
        let layout = options.layout.clone();
        Ok(Self {
            wrapper: Wrapper::new(options),
            framer: Framer::new(layout.clone(), options.unpacker()),
            ledger: layout.map(|layout| (Arc::clone(&layout), Ledger::new(layout))),
            books: Books::create(options)?,
            is_unbound: true,
            refusal: None,
            left_out_bytes: 0,
            commander: Commander::new(options),
            waited_for: (None, None),
            warned: None,
            away: None,
        })
    }

    /// Takes the link's next bytes, which came at `arrival`.
    pub fn receive(&mut self, bytes: &[u8], arrival: SystemTime) -> Result<(), StoreError> {
        self.books.store.append_raw(bytes)?;
        if self.is_done() {
            return Ok(());
        }
        self.books.now = arrival;
        match &mut self.wrapper {
            Some(wrapper) => self.framer.push(&wrapper.push(bytes, arrival)),
            None => self.framer.push(bytes),
        }
        self.take_frames()
    }

    /// Logs something that the link reported.
    pub fn note(&mut self, notice: Notice, time: SystemTime) -> Result<(), StoreError> {
        self.commander.see_notice(&notice);
        match &notice {
            Notice::Overrun { count } => self.books.summary.totals.overruns += count,
            Notice::Stall { .. } => self.books.summary.totals.overruns += 1,
            Notice::Disconnected { cause } => {
                // What comes next does not continue the packet that was cut.
                self.end(Ending::Link)?;
                self.books.begin_absence()?;
                self.away = Some(cause.clone());
            }
            Notice::Reconnected { milliseconds } => {
                self.books.end_absence(Duration::from_millis(*milliseconds));
                self.away = None;
            }
            Notice::Dump {
                bytes_skipped,
                packets_corrupt,
                ..
            } => {
                self.left_out_bytes += bytes_skipped;
                self.books.summary.totals.packets_corrupt += packets_corrupt;
            }
            _ => {}
        }
        self.books.now = time;
        self.books.log(notice)
    }

    /// Writes out what has gathered. What has been waited for since the last tick is given up on,
    /// where the bytes that came meanwhile allow it.
    pub fn tick(&mut self) -> Result<(), StoreError> {
        if let Some(wrapper) = &mut self.wrapper {
            self.framer.push(&wrapper.tick());
            self.take_frames()?;
        }
        let (bytes_at, doubt_at) = self.waiting_for();
        if bytes_at.is_some() && bytes_at == self.waited_for.0 {
            self.framer.lose_patience();
            self.take_frames()?;
        }
        if doubt_at.is_some() && doubt_at == self.waited_for.1 {
            self.with_ledger(|ledger, page| ledger.lose_patience(page))?;
        }
        self.waited_for = self.waiting_for();
        self.flush()
    }

    /// Deals with all that is left. A capture that saw no packet leaves no folder.
    pub fn finish(mut self, ending: Ending) -> Result<Outcome, StoreError> {
        self.end(ending)?;
        self.with_ledger(|ledger, page| ledger.close(page))?;
        self.with_flight(self.books.now, FlightRecorder::finish)?;
        self.books.judge_absence()?;
        self.books.store.end_series()?;
        self.flush()?;
        let (last, summary) = (self.snapshot(), self.books.stored_summary());
        match last.totals.counts.packets {
            0 => self.books.store.remove(),
            _ => self.books.store.finish()?,
        }
        Ok(Outcome {
            summary,
            last,
            refusal: self.refusal,
        })
    }

    /// Begins to sync the files, as they stood at the last tick.
    pub fn sync(&mut self) -> Result<(), StoreError> {
        self.books.store.begin_sync()
    }

    /// Tells the conditions that nothing more has arrived by `time`.
    pub fn pass_time(&mut self, time: SystemTime) -> Result<(), StoreError> {
        self.with_flight(time, |flight, store| flight.wait(time, store))
    }

    /// Has the flight recorder, if there is one, save its history.
    pub fn trigger(&mut self, cause: &str, time: SystemTime) -> Result<(), StoreError> {
        self.with_flight(time, |flight, store| flight.trigger(cause, store))
    }

    /// Whether it takes no more bytes, because a condition was met or can never be.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.refusal.is_some() || (self.books.flight.as_ref()).is_some_and(FlightRecorder::is_done)
    }

    /// Gives the tap the packets that have been copied for it.
    pub fn feed_tap(&mut self) {
        self.books.tap.take_if(|tap| !tap.hand_over());
    }

    /// The capture as it stands.
    pub fn snapshot(&self) -> Snapshot {
        let books = &self.books;
        let mut totals = books.summary.totals;
        totals.bytes_skipped -= self.framer.bytes_waiting().min(totals.bytes_skipped);
        Snapshot {
            totals,
            streams: books.summary.streams[books.run_start..].to_vec(),
            notices: books.recent.iter().cloned().collect(),
            noticed: books.noticed,
            trouble: self.trouble(),
            away: self.away.clone(),
            device: self.commander.device().cloned(),
            has_history: (books.flight.as_ref()).is_some_and(FlightRecorder::has_history),
            is_holding: (books.flight.as_ref()).is_some_and(FlightRecorder::is_holding),
            stalled: None,
        }
    }

    fn trouble(&self) -> Option<Trouble> {
        let sightings = self.framer.sightings();
        let stuck = self.books.summary.totals.counts.packets == 0
            || sightings.foreign_packets.max(sightings.locked_packets) >= PACKETS_TO_WARN;
        stuck.then(|| match self.wrapper {
            Some(Wrapper { bytes, .. }) if bytes > 0 => Trouble::NoEvents { bytes },
            _ => self.framer.trouble(),
        })
    }

    fn waiting_for(&self) -> (Option<u64>, Option<u64>) {
        let totals = &self.books.summary.totals;
        let in_doubt = self
            .ledger
            .as_ref()
            .is_some_and(|(_, ledger)| ledger.is_in_doubt());
        let booked = totals.counts.packets + totals.packets_duplicate;
        (self.framer.waiting_at(), in_doubt.then_some(booked))
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        if self.books.summary.totals.runs > 0
            && let Some(trouble) = self.trouble().or(self.framer.sightings().unproven_key())
        {
            self.warn(format!("packets are being skipped: {}", trouble.cause()))?;
        }
        if let Some(count @ 1..) = self.wrapper.as_mut().map(Wrapper::newly_skipped) {
            self.books.log(Notice::BytesSkipped { count })?;
        }
        self.books.flush()
    }

    fn warn(&mut self, message: String) -> Result<(), StoreError> {
        if self.warned.as_ref() == Some(&message) {
            return Ok(());
        }
        self.warned = Some(message.clone());
        self.books.log(Notice::Warning { message })
    }

    /// Waits for nothing more of what has arrived so far.
    fn end(&mut self, ending: Ending) -> Result<(), StoreError> {
        if let Some(wrapper) = &mut self.wrapper {
            self.framer.push(&wrapper.end());
        }
        self.framer.end(ending);
        self.take_frames()
    }

    fn take_frames(&mut self) -> Result<(), StoreError> {
        while !self.is_done()
            && let Some(frame) = self.framer.next()
        {
            match frame {
                Frame::Packet(packet) => {
                    let (layout, ledger) =
                        self.ledger.as_mut().expect("a layout precedes its packets");
                    let books = &mut self.books;
                    // Until a packet comes, more declarations may be on their way.
                    if std::mem::take(&mut self.is_unbound) {
                        self.refusal = books.bind_conditions(layout)?;
                    }
                    if self.refusal.is_none() {
                        self.commander.see_packet(&packet);
                        match layout.recast(packet) {
                            Ok(packet) => ledger.enter(packet, &mut Page { books, layout })?,
                            Err(damage) => books.corrupt(damage),
                        }
                    }
                }
                Frame::Corrupt(damage) => self.books.corrupt(damage),
                Frame::Layout { layout, retried } => {
                    self.books.acquit(retried);
                    self.change_layout(layout)?;
                }
                Frame::BadMetadata(cause) => self.warn(Trouble::BadMetadata(cause).cause())?,
            }
        }
        // What lies beyond a stop was never looked at, and is not counted.
        let reached = self.framer.waiting_at().filter(|_| self.is_done());
        let totals = &mut self.books.summary.totals;
        (totals.bytes, totals.bytes_skipped) = match &self.wrapper {
            Some(wrapper) => (wrapper.bytes, wrapper.bytes_skipped()),
            None => (
                reached.unwrap_or(self.framer.sightings().bytes) + self.left_out_bytes,
                self.framer.bytes_skipped() + self.left_out_bytes,
            ),
        };
        Ok(())
    }

    fn with_flight(
        &mut self,
        time: SystemTime,
        act: impl FnOnce(&mut FlightRecorder, &mut Store) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let books = &mut self.books;
        if let Some(flight) = &mut books.flight {
            books.now = time;
            act(flight, &mut books.store)?;
        }
        books.log_news()
    }

    fn change_layout(&mut self, new: Arc<Layout>) -> Result<(), StoreError> {
        self.commander.see_layout(&new);
        self.is_unbound = true;
        match &mut self.ledger {
            Some((layout, ledger)) if new.extends(layout) => {
                ledger.extend(Arc::clone(&new));
                *layout = new;
                return self.books.extend(layout);
            }
            // The proposal's metadata is right in either byte order.
            Some(_) if self.books.summary.totals.runs == 0 && !new.is_proposal() => {
                self.warn(
                    "the metadata is not the device's; going by what the device announces".into(),
                )?;
            }
            _ => {}
        }
        self.with_ledger(|ledger, page| ledger.close(page))?;
        self.ledger = Some((Arc::clone(&new), Ledger::new(new)));
        self.books.end_run(|run| Notice::NewMetadata { run })
    }

    fn with_ledger(
        &mut self,
        act: impl FnOnce(&mut Ledger, &mut Page) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        match &mut self.ledger {
            Some((layout, ledger)) => act(
                ledger,
                &mut Page {
                    books: &mut self.books,
                    layout,
                },
            ),
            None => Ok(()),
        }
    }
}
