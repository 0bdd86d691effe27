//! A running capture: one thread reads, one records, and the caller's watches.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use crate::framer::Ending;
use crate::link::{Link, LinkError};
use crate::reader::{Message, Reader};
use crate::recorder::{Options, Outcome, Recorder, Snapshot};
use crate::store::StoreError;

/// How often a snapshot is published.
const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(50);

/// How often the files are brought up to date.
const TICK_INTERVAL: Duration = Duration::from_millis(250);

/// Why a capture ended before its time. What it had stored is a whole trace.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum CaptureError {
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A capture under way. Nothing that its owner does or fails to do can slow it.
pub struct Capture {
    shared: Arc<Shared>,
    thread: thread::JoinHandle<Result<Outcome, CaptureError>>,
    /// Never sent to: it disconnects when the recording thread ends.
    running: Receiver<()>,
    to_device: Sender<Vec<u8>>,
}

struct Shared {
    stop: Arc<AtomicBool>,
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
        let reader = Reader::start(link, Arc::clone(&stop));
        let to_device = reader.to_device.clone();
        let shared = Arc::new(Shared {
            stop,
            latest: Mutex::default(),
        });
        let (alive, running) = bounded(0);
        let thread = thread::spawn({
            let shared = Arc::clone(&shared);
            move || {
                let _alive = alive;
                let outcome = record(recorder, &reader, &shared, duration);
                shared.stop.store(true, Ordering::Relaxed);
                reader.close();
                outcome
            }
        });
        Ok(Self {
            shared,
            thread,
            running,
            to_device,
        })
    }

    /// How long the capture had run at its latest snapshot, and that snapshot.
    pub fn snapshot(&self) -> (Duration, Arc<Snapshot>) {
        self.shared
            .latest
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// Has `bytes` written to the device after the read under way. If that fails, as it does while
    /// the device is away, the log gets a warning and the bytes are dropped.
    pub fn send(&self, bytes: Vec<u8>) {
        let _ = self.to_device.send(bytes);
    }

    /// Asks the capture to end cleanly.
    pub fn stop(&self) {
        self.shared.stop.store(true, Ordering::Release);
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
) -> Result<Outcome, CaptureError> {
    let started = Instant::now();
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
        let elapsed = started.elapsed();
        if duration.is_some_and(|duration| elapsed >= duration) {
            shared.stop.store(true, Ordering::Relaxed);
        }
        if elapsed >= next_tick {
            recorder.tick()?;
            next_tick = started.elapsed() + TICK_INTERVAL;
        }
        if elapsed >= next_snapshot {
            recorder.feed_tap();
            let snapshot = (elapsed, Arc::new(recorder.snapshot()));
            *shared.latest.lock().unwrap_or_else(PoisonError::into_inner) = snapshot;
            next_snapshot = elapsed + SNAPSHOT_INTERVAL;
        }
    };
    let outcome = recorder.finish(*end.as_ref().unwrap_or(&Ending::Link))?;
    end?;
    Ok(outcome)
}
