//! A running capture: one thread reads, one records, and the caller's watches.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{mem, panic, thread};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded, unbounded};

use crate::control::{Control, Order, Refusal};
use crate::framer::Ending;
use crate::link::{Link, LinkError, Medium};
use crate::notice::Notice;
use crate::options::Options;
use crate::reader::{Message, Reader};
use crate::recorder::{Outcome, Recorder, Snapshot};
use crate::store::StoreError;

/// How often a snapshot is published.
const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(50);

/// How often the files are brought up to date.
const TICK_INTERVAL: Duration = Duration::from_millis(250);

/// How often they are synced.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);

/// Storing that stands still for this long is reported.
const STALL: Duration = Duration::from_secs(2);

/// Why a capture ended before its time. What it had stored is a whole trace.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum CaptureError {
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Control(#[from] Refusal),
}

/// A capture under way. Nothing that its owner does or fails to do can slow it.
pub struct Capture {
    shared: Arc<Shared>,
    thread: thread::JoinHandle<Result<Outcome, CaptureError>>,
    /// Never sent to: it disconnects when the recording thread ends.
    running: Receiver<()>,
    control: Option<Control>,
}

struct Shared {
    started: Instant,
    /// What has asked for a trigger that is yet to be passed on.
    trigger: Mutex<Option<&'static str>>,
    stop: Arc<AtomicBool>,
    /// Follows `stop`, once the device has had its last commands.
    stop_reading: Arc<AtomicBool>,
    orders: Receiver<Order>,
    /// The latest snapshot, and how long the capture had run by then.
    latest: Mutex<(Duration, Arc<Snapshot>)>,
}

impl Capture {
    /// Records `link` until it ends, `duration` has passed, or `stop` is set.
    pub fn start(
        link: Box<dyn Link>,
        options: &Options,
        duration: Option<Duration>,
        stop: Arc<AtomicBool>,
    ) -> Result<Self, StoreError> {
        let recorder = Recorder::create(options)?;
        let (control, orders) = unbounded();
        let medium = link.about().medium;
        let can_send = matches!(medium, Medium::Uart { .. } | Medium::Usb(_) | Medium::Tcp);
        let stop_reading = if can_send {
            Arc::default()
        } else {
            Arc::clone(&stop)
        };
        let reader = Reader::start(link, Arc::clone(&stop_reading));
        let shared = Arc::new(Shared {
            started: Instant::now(),
            trigger: Mutex::default(),
            stop,
            stop_reading,
            orders,
            latest: Mutex::default(),
        });
        let ((alive, running), is_live) = (bounded(0), options.is_live);
        let thread = thread::spawn({
            let shared = Arc::clone(&shared);
            move || {
                let _alive = alive;
                let outcome = record(recorder, &reader, &shared, duration, is_live);
                shared.stop.store(true, Ordering::Relaxed);
                shared.stop_reading.store(true, Ordering::Relaxed);
                reader.close();
                outcome
            }
        });
        Ok(Self {
            shared,
            thread,
            running,
            control: can_send.then_some(Control(control)),
        })
    }

    /// How long the capture had run at its latest snapshot, and that snapshot.
    pub fn snapshot(&self) -> (Duration, Arc<Snapshot>) {
        let (elapsed, mut snapshot) = lock(&self.shared.latest).clone();
        let age = self.shared.started.elapsed().saturating_sub(elapsed);
        if age >= STALL {
            Arc::make_mut(&mut snapshot).stalled = Some(age);
        }
        (elapsed, snapshot)
    }

    /// Has the flight recorder, if there is one, save its history.
    pub fn trigger(&self, cause: &'static str) {
        *lock(&self.shared.trigger) = Some(cause);
    }

    /// The same as [`Capture::trigger`], for another thread.
    pub fn triggerer(&self) -> impl Fn(&'static str) + Send + use<> {
        let shared = Arc::clone(&self.shared);
        move |cause| *lock(&shared.trigger) = Some(cause)
    }

    /// What steers the device, if the link leads to it as well as from it.
    /// [`Snapshot::device`] tells whether the device listens.
    pub fn control(&self) -> Option<Control> {
        self.control.clone()
    }

    /// Asks the capture to end cleanly.
    pub fn stop(&self) {
        self.shared.stop.store(true, Ordering::Relaxed);
    }

    /// Waits up to `timeout` for the capture to end, and tells whether it has.
    pub fn ends_within(&self, timeout: Duration) -> bool {
        self.running.recv_timeout(timeout) == Err(RecvTimeoutError::Disconnected)
    }

    /// Waits for the capture to end.
    pub fn finish(self) -> Result<Outcome, CaptureError> {
        self.thread
            .join()
            .unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

fn record(
    mut recorder: Recorder,
    reader: &Reader,
    shared: &Shared,
    duration: Option<Duration>,
    is_live: bool,
) -> Result<Outcome, CaptureError> {
    let (started, mut elapsed, mut next_sync) = (shared.started, Duration::ZERO, SYNC_INTERVAL);
    let (mut next_snapshot, mut next_tick) = (Duration::ZERO, TICK_INTERVAL);
    let end = loop {
        match reader.messages.recv_timeout(SNAPSHOT_INTERVAL) {
            Ok(Message::Bytes {
                buffer,
                length,
                arrival,
            }) => {
                recorder.receive(&buffer[..length], arrival)?;
                reader.give_back(buffer);
            }
            Ok(Message::News(notice, time)) => recorder.note(notice, time)?,
            Ok(Message::End(end)) => break end,
            Err(RecvTimeoutError::Timeout)
                if reader.will_stop() || !shared.stop.load(Ordering::Relaxed) => {}
            Err(_) => break Ok(Ending::Stopped),
        }
        let last = mem::replace(&mut elapsed, started.elapsed());
        if elapsed - last >= STALL {
            let message = format!("storing stood still for {:.1?}", elapsed - last);
            recorder.note(Notice::Warning { message }, SystemTime::now())?;
        } else if is_live && reader.messages.is_empty() {
            recorder.pass_time(SystemTime::now())?;
        }
        pass_trigger(&mut recorder, shared)?;
        if recorder.is_done() || duration.is_some_and(|duration| elapsed >= duration) {
            shared.stop.store(true, Ordering::Relaxed);
        }
        if !shared.stop_reading.load(Ordering::Relaxed) {
            command(&mut recorder, reader, shared, elapsed)?;
        }
        if elapsed >= next_tick {
            recorder.tick()?;
            next_tick = started.elapsed() + TICK_INTERVAL;
        }
        if elapsed >= next_sync {
            recorder.sync()?;
            next_sync = elapsed + SYNC_INTERVAL;
        }
        if elapsed >= next_snapshot {
            recorder.feed_tap();
            let snapshot = (elapsed, Arc::new(recorder.snapshot()));
            *lock(&shared.latest) = snapshot;
            next_snapshot = elapsed + SNAPSHOT_INTERVAL;
        }
    };
    // A script that finds its device hung triggers and stops in one breath.
    pass_trigger(&mut recorder, shared)?;
    let refusal = recorder.commander.refusal().cloned();
    let outcome = recorder.finish(*end.as_ref().unwrap_or(&Ending::Link))?;
    end?;
    refusal.map_or(Ok(outcome), |refusal| Err(refusal.into()))
}

fn pass_trigger(recorder: &mut Recorder, shared: &Shared) -> Result<(), StoreError> {
    let trigger = lock(&shared.trigger).take();
    trigger.map_or(Ok(()), |cause| recorder.trigger(cause, SystemTime::now()))
}

/// Sends the device what is due, and passes a stop on to the reader when nothing more is.
fn command(
    recorder: &mut Recorder,
    reader: &Reader,
    shared: &Shared,
    elapsed: Duration,
) -> Result<(), StoreError> {
    let commander = &mut recorder.commander;
    commander.order(shared.orders.try_iter());
    let step = commander.step(elapsed, shared.stop.load(Ordering::Relaxed));
    if !step.send.is_empty() {
        let _ = reader.to_device.send(step.send);
    }
    if step.is_done {
        shared.stop_reading.store(true, Ordering::Release);
    }
    let mut notices = step.notices.into_iter();
    notices.try_for_each(|notice| recorder.note(notice, SystemTime::now()))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpListener;

    use super::*;
    use crate::Layout;
    use crate::link::TcpLink;

    #[test]
    fn another_thread_switches_a_source_which_the_captures_end_undoes() {
        let metadata = include_bytes!("../../../hdl/tests/fixtures/steered.metadata");
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = TcpLink::open(&server.local_addr().unwrap().to_string()).unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let options = Options {
            layout: Some(Layout::parse(metadata).unwrap().into()),
            ..Options::new(scratch.path().join("capture"))
        };
        let capture = Capture::start(Box::new(link), &options, None, Arc::default()).unwrap();
        let control = capture.control().unwrap();
        thread::spawn(move || control.switch("bus", false));

        let (mut line, _) = server.accept().unwrap();
        let mut first = [0; 13];
        line.read_exact(&mut first).unwrap();
        assert_eq!(first, *b"\xC0\x02\x02\0\0\0\0\0\x81\x1D\xFB\xE1\xC0");
        capture.stop();
        let device = capture.finish().unwrap().last.device.unwrap();
        assert!(device.takes_orders() && device.has_trigger);
        assert!(device.sources[1].on, "no answer has come");
        let mut rest = Vec::new();
        line.read_to_end(&mut rest).unwrap();
        assert!(rest.ends_with(b"\xC0\x01\0\0\0\0\0\0\x17\xA6\xDB\xDD\x9D\xC0"));
    }
}
