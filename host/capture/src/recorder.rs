//! Bytes in, trace folder out: the framer, the ledger and the store, joined on one thread.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hwtrace_ctf::Clock;

use crate::books::{Books, Page};
use crate::control::{Commander, Device, Order};
use crate::framer::{Ending, Frame, Framer};
use crate::layout::Layout;
use crate::ledger::Ledger;
use crate::notice::{Notice, Stamped};
use crate::store::{Appender, Store, StoreError};
use crate::summary::{StreamSummary, Summary, Totals};
use crate::tap::{Copier, Inlet};
use crate::trouble::Trouble;

/// So many packets of unknown metadata in a row are no longer put down to flipped bits.
const FOREIGN_PACKETS_TO_WARN: u64 = 8;

/// What to record, and where.
#[derive(Clone, Debug)]
pub struct Options {
    /// The output folder, which must be new or empty.
    pub dir: PathBuf,
    /// For a device that does not announce its metadata.
    pub layout: Option<Arc<Layout>>,
    /// The frequency of timestamps whose metadata declares no clock.
    pub assumed_hz: u64,
    /// Larger packets count as corrupt. At most [`Options::MAX_PACKET_CEILING`].
    pub max_packet_bytes: usize,
    /// A new file in which to keep the link's bytes too.
    pub raw: Option<PathBuf>,
    /// What a [`Capture`](crate::Capture) has the device do first. One that it cannot do ends the capture.
    pub orders: Vec<Order>,
    /// Whether a capture that is stopped first has the device send all that it holds.
    pub flush: bool,
    /// Where copies of the packets go.
    pub tap: Option<Inlet>,
}

impl Options {
    /// Sizes are stored in bits, in as few as 32 of them, and our envelope can be the longer.
    pub const MAX_PACKET_CEILING: usize = 500 << 20;

    /// The defaults.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            layout: None,
            assumed_hz: Clock::DEFAULT_HZ,
            max_packet_bytes: 16 << 20,
            raw: None,
            orders: Vec::new(),
            flush: false,
            tap: None,
        }
    }
}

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
}

/// A finished capture.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// As in `capture.json`.
    pub summary: Summary,
    /// The last moment. Where no packet was stored, its `trouble` says why.
    pub last: Snapshot,
}

/// Records a link's bytes. It reads no clock, so the same bytes always give the same packets.
pub struct Recorder {
    framer: Framer,
    /// Present once the metadata is known.
    ledger: Option<(Arc<Layout>, Ledger)>,
    books: Books,
    pub(crate) commander: Commander,
    raw: Option<Appender>,
    /// What the framer and the ledger were waiting for at the last tick.
    waited_for: (Option<u64>, Option<u64>),
    /// The last warning, which is not logged twice running.
    warned: Option<String>,
    away: Option<String>,
}

impl Recorder {
    /// Makes the output folder.
    pub fn create(options: &Options) -> Result<Self, StoreError> {
        let store = Store::create(&options.dir, options.assumed_hz)?;
        let raw = match options.raw.clone().map(Appender::create).transpose() {
            Ok(raw) => raw,
            Err(error) => {
                store.remove_if_unused();
                return Err(error);
            }
        };
        let layout = options.layout.clone();
        let copier = |inlet| Copier::new(inlet, options.assumed_hz);
        Ok(Self {
            framer: Framer::new(layout.clone(), options.max_packet_bytes),
            ledger: layout.map(|layout| (Arc::clone(&layout), Ledger::new(layout))),
            books: Books::new(store, options.tap.clone().map(copier)),
            commander: Commander::new(options),
            raw,
            waited_for: (None, None),
            warned: None,
            away: None,
        })
    }

    /// Takes the link's next bytes, which came at `arrival`.
    pub fn receive(&mut self, bytes: &[u8], arrival: SystemTime) -> Result<(), StoreError> {
        if let Some(raw) = &mut self.raw {
            raw.pending.extend_from_slice(bytes);
            raw.flush()?;
        }
        self.books.now = arrival;
        self.framer.push(bytes);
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
                self.framer.end(Ending::Link);
                self.take_frames()?;
                self.books.begin_absence()?;
                self.away = Some(cause.clone());
            }
            Notice::Reconnected { milliseconds } => {
                self.books.end_absence(Duration::from_millis(*milliseconds));
                self.away = None;
            }
            _ => {}
        }
        self.books.now = time;
        self.books.log(notice)
    }

    /// Writes out what has gathered. What has been waited for since the last tick is given up on,
    /// where the bytes that came meanwhile allow it.
    pub fn tick(&mut self) -> Result<(), StoreError> {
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

    /// Deals with all that is left. A capture that stored no packet leaves no folder.
    pub fn finish(mut self, ending: Ending) -> Result<Outcome, StoreError> {
        self.framer.end(ending);
        self.take_frames()?;
        self.with_ledger(|ledger, page| ledger.close(page))?;
        self.books.judge_absence()?;
        self.flush()?;
        let last = self.snapshot();
        if let Some(raw) = self.raw.filter(Appender::is_empty) {
            raw.remove();
        }
        self.books.store.remove_if_unused();
        Ok(Outcome {
            summary: self.books.summary,
            last,
        })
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
        }
    }

    fn trouble(&self) -> Option<Trouble> {
        let stuck = self.books.summary.totals.counts.packets == 0
            || self.framer.sightings().foreign_packets >= FOREIGN_PACKETS_TO_WARN;
        stuck.then(|| self.framer.trouble())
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
            && let Some(trouble) = self.trouble()
        {
            self.warn(format!("packets are being skipped: {}", trouble.cause()))?;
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

    fn take_frames(&mut self) -> Result<(), StoreError> {
        while let Some(frame) = self.framer.next() {
            match frame {
                Frame::Packet(packet) => {
                    self.commander.see_packet(&packet);
                    let (layout, ledger) =
                        self.ledger.as_mut().expect("a layout precedes its packets");
                    ledger.enter(
                        packet,
                        &mut Page {
                            books: &mut self.books,
                            layout,
                        },
                    )?;
                }
                Frame::Corrupt(damage) => self.books.corrupt(damage),
                Frame::Layout { layout, retried } => {
                    self.books.acquit(retried);
                    self.change_layout(layout)?;
                }
                Frame::BadMetadata(cause) => self.warn(Trouble::BadMetadata(cause).cause())?,
            }
        }
        let totals = &mut self.books.summary.totals;
        (totals.bytes, totals.bytes_skipped) =
            (self.framer.sightings().bytes, self.framer.bytes_skipped());
        Ok(())
    }

    fn change_layout(&mut self, new: Arc<Layout>) -> Result<(), StoreError> {
        self.commander.see_layout(&new);
        match &mut self.ledger {
            Some((layout, ledger)) if new.extends(layout) => {
                ledger.extend(Arc::clone(&new));
                *layout = new;
                return self.books.store.extend(layout);
            }
            Some(_) if self.books.summary.totals.runs == 0 => {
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
