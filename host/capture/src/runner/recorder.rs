//! The thread that feeds the session with what the readers bring, and with the passing of time.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crossbeam_channel::{Receiver, Select};
use hwtrace_link::Medium;

use super::error::CaptureError;
use super::reader::{Batch, Reader};
use super::source::Source;
use crate::control::Order;
use crate::input::{Ending, Input};
use crate::notice::{Notice, Remedy};
use crate::options::DeviceOptions;
use crate::session::{Outcome, Session};
use crate::snapshot::Snapshot;
use crate::store::StoreError;

/// How often a snapshot is published.
const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(50);

/// How often a live link gets an [`Input::Tick`], and the files are brought up to date.
const TICK_INTERVAL: Duration = Duration::from_millis(250);

/// How often they are synced.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);

/// Storing that stands still for this long is reported.
pub const STALL: Duration = Duration::from_secs(2);

/// What the caller's threads and this one share.
pub struct Remote {
    pub started: Instant,
    pub stop: Arc<AtomicBool>,
    /// What has asked for a trigger that is yet to be passed on.
    pub trigger: Mutex<Option<&'static str>>,
    pub orders: Receiver<Order>,
    /// The latest snapshot, and how long the capture had run by then.
    pub latest: Mutex<(Duration, Arc<Snapshot>)>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a link leads to the device as well as from it.
pub fn can_send(source: &Source) -> bool {
    matches!(
        source.about().medium,
        Medium::Uart { .. } | Medium::Usb(_) | Medium::Jtag | Medium::Ethernet | Medium::Tcp
    )
}

/// One link, as this thread sees it.
pub struct Feed {
    reader: Reader,
    options: DeviceOptions,
    can_send: bool,
    /// The time of its last input, and of its last tick.
    time: SystemTime,
    ticked: SystemTime,
    has_ended: bool,
}

pub struct Recorder<'a> {
    pub session: Session,
    pub feeds: &'a mut [Feed],
    pub remote: &'a Remote,
    /// The first failure of a link. The others go on meanwhile.
    pub failure: Option<CaptureError>,
}

impl Feed {
    pub fn start(source: Source, options: &DeviceOptions, sources: usize) -> Self {
        Self {
            can_send: can_send(&source),
            reader: Reader::start(source, sources),
            options: options.clone(),
            time: UNIX_EPOCH,
            ticked: SystemTime::now(),
            has_ended: false,
        }
    }

    pub fn close(self) {
        self.reader.close();
    }

    /// The time at which something that does not come from the link is taken to happen.
    fn now(&self) -> SystemTime {
        match self.options.is_live || self.time == UNIX_EPOCH {
            true => SystemTime::now(),
            false => self.time,
        }
    }

    /// The host's clock may have been set back.
    fn is_tick_due(&self, time: SystemTime) -> bool {
        let since = time.duration_since(self.ticked);
        self.options.is_live
            && since.map_or_else(|it| it.duration() > STALL, |it| it >= TICK_INTERVAL)
    }
}

impl Recorder<'_> {
    /// Records until all links have ended, `duration` has passed, or it is stopped.
    pub fn run(mut self, duration: Option<Duration>) -> Result<Outcome, CaptureError> {
        let (started, mut elapsed, mut next_sync) =
            (self.remote.started, Duration::ZERO, SYNC_INTERVAL);
        let (mut next_snapshot, mut next_flush) = (Duration::ZERO, TICK_INTERVAL);
        for link in 0..self.feeds.len() {
            let mut orders = self.feeds[link].options.orders.clone().into_iter();
            orders.try_for_each(|order| self.tell(link, Input::Order(order)))?;
        }
        while self.feeds.iter().any(|feed| !feed.has_ended) {
            self.receive()?;
            let last = mem::replace(&mut elapsed, started.elapsed());
            if elapsed - last >= STALL {
                let message = format!("storing stood still for {:.1?}", elapsed - last);
                self.tell(0, Input::Notice(Notice::warning(message)))?;
            }
            self.pass_requests()?;
            let is_refused = self.session.order_refusal().is_some();
            if is_refused
                || self.session.is_done()
                || self.session.is_spent()
                || duration.is_some_and(|it| elapsed >= it)
            {
                self.remote.stop.store(true, Ordering::Relaxed);
            }
            (0..self.feeds.len()).try_for_each(|link| self.command(link, elapsed))?;
            if elapsed >= next_flush {
                self.session.flush()?;
                next_flush = started.elapsed() + TICK_INTERVAL;
            }
            if elapsed >= next_sync {
                self.session.sync()?;
                next_sync = elapsed + SYNC_INTERVAL;
            }
            if elapsed >= next_snapshot {
                self.session.feed_tap();
                let snapshot = (elapsed, Arc::new(self.session.snapshot()));
                *lock(&self.remote.latest) = snapshot;
                next_snapshot = elapsed + SNAPSHOT_INTERVAL;
            }
        }
        // A script that finds its device hung triggers and stops in one breath.
        self.pass_requests()?;
        let refusal = self.session.order_refusal().map(CaptureError::from);
        let outcome = self.session.finish()?;
        self.failure.or(refusal).map_or(Ok(outcome), Err)
    }

    /// Waits a moment for input, and takes a batch of each link that has one. Recordings take turns,
    /// the one that is furthest behind first.
    fn receive(&mut self) -> Result<(), StoreError> {
        let open = || {
            self.feeds
                .iter()
                .enumerate()
                .filter(|(_, feed)| !feed.has_ended)
        };
        let behind = open()
            .filter(|(_, feed)| !feed.options.is_live)
            .min_by_key(|(_, it)| it.time);
        let links = Vec::from_iter(
            open()
                .filter(|(_, it)| it.options.is_live)
                .chain(behind)
                .map(|it| it.0),
        );
        let mut select = Select::new();
        links
            .iter()
            .for_each(|&link| _ = select.recv(&self.feeds[link].reader.batches));
        let is_quiet = select.ready_timeout(SNAPSHOT_INTERVAL).is_err();
        for link in links {
            let reader = &self.feeds[link].reader;
            match reader.batches.try_recv() {
                Ok(batch) => self.take(link, batch)?,
                Err(error)
                    if error.is_disconnected()
                        || is_quiet && reader.is_stopping() && !reader.will_stop =>
                {
                    self.tell(link, Input::End(Ending::Stopped))?;
                }
                Err(_) => self.tick(link, SystemTime::now())?,
            }
        }
        Ok(())
    }

    fn take(&mut self, link: usize, mut batch: Batch) -> Result<(), StoreError> {
        if let Some(error) = batch.error.take() {
            if let (CaptureError::Link(cause), 2..) = (&error, self.feeds.len()) {
                let warning = Notice::advice(cause.to_string(), Remedy::Link(cause.clone()));
                self.tell(link, Input::Notice(warning))?;
            }
            self.failure.get_or_insert(error);
        }
        let mut rest = &batch.bytes[..];
        for (time, input) in &batch.inputs {
            self.tick(link, *time)?;
            self.give(
                link,
                &input.map(|&length| rest.split_off(..length).unwrap_or_default()),
                *time,
            )?;
        }
        self.feeds[link].reader.give_back(batch);
        Ok(())
    }

    fn tick(&mut self, link: usize, time: SystemTime) -> Result<(), StoreError> {
        if !self.feeds[link].is_tick_due(time) {
            return Ok(());
        }
        self.feeds[link].ticked = time;
        self.give(link, &Input::Tick, time)
    }

    fn tell(&mut self, link: usize, input: Input<&[u8]>) -> Result<(), StoreError> {
        self.give(link, &input, self.feeds[link].now())
    }

    fn give(
        &mut self,
        link: usize,
        input: &Input<&[u8]>,
        time: SystemTime,
    ) -> Result<(), StoreError> {
        self.feeds[link].time = time;
        self.feeds[link].has_ended |= matches!(input, Input::End(_));
        self.session.take(link, input, time)
    }

    /// Passes on what the caller has asked for.
    fn pass_requests(&mut self) -> Result<(), StoreError> {
        let trigger = lock(&self.remote.trigger).take();
        trigger.map_or(Ok(()), |cause| self.tell(0, Input::Trigger(cause.into())))?;
        for order in self.remote.orders.try_iter() {
            for link in 0..self.feeds.len() {
                let Feed {
                    options, can_send, ..
                } = &self.feeds[link];
                let own = order.for_device(&options.name).filter(|_| *can_send);
                own.map_or(Ok(()), |order| self.tell(link, Input::Order(order)))?;
            }
        }
        Ok(())
    }

    /// Sends a device what is due, and passes a stop on to its reader when nothing more is.
    fn command(&mut self, link: usize, elapsed: Duration) -> Result<(), StoreError> {
        let (feed, is_stopping) = (&self.feeds[link], self.remote.stop.load(Ordering::Relaxed));
        if !feed.can_send && is_stopping {
            feed.reader.stop();
        }
        if !feed.can_send || feed.reader.is_stopping() {
            return Ok(());
        }
        let step = self.session.command(link, elapsed, is_stopping);
        if !step.send.is_empty() {
            let _ = feed.reader.to_device.send(step.send);
        }
        if step.is_done {
            feed.reader.stop();
        }
        step.notices
            .into_iter()
            .try_for_each(|notice| self.tell(link, Input::Notice(notice)))
    }
}
