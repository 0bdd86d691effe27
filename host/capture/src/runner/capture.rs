//! What the caller of a capture holds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{panic, thread};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded, unbounded};

use super::error::CaptureError;
use super::recorder::{Feed, Recorder, Remote, STALL, can_send, lock};
use super::source::Source;
use crate::control::Control;
use crate::session::{Outcome, Session};
use crate::snapshot::Snapshot;

/// A capture under way. Nothing that its owner does or fails to do can slow it.
pub struct Capture {
    shared: Arc<Remote>,
    thread: thread::JoinHandle<Result<Outcome, CaptureError>>,
    /// Never sent to: it disconnects when the recording thread ends.
    running: Receiver<()>,
    control: Option<Control>,
}

impl Capture {
    /// Records a source for each of the `session`'s devices, until all have ended, `duration` has
    /// passed, or `stop` is set.
    pub fn start(
        session: Session,
        sources: Vec<Source>,
        duration: Option<Duration>,
        stop: Arc<AtomicBool>,
    ) -> Self {
        let ((control, orders), count) = (unbounded(), sources.len());
        let control = sources.iter().any(can_send).then_some(Control(control));
        let feeds = sources.into_iter().zip(&session.options().devices);
        let mut feeds = Vec::from_iter(feeds.map(|(source, it)| Feed::start(source, it, count)));
        let shared = Arc::new(Remote {
            started: Instant::now(),
            stop,
            trigger: Mutex::default(),
            orders,
            latest: Mutex::default(),
        });
        let ((alive, running), remote) = (bounded(0), Arc::clone(&shared));
        let thread = thread::spawn(move || {
            let _alive = alive;
            let recorder = Recorder {
                session,
                feeds: &mut feeds,
                remote: &remote,
                failure: None,
            };
            let outcome = recorder.run(duration);
            remote.stop.store(true, Ordering::Relaxed);
            feeds.into_iter().for_each(Feed::close);
            outcome
        });
        Self {
            shared,
            thread,
            running,
            control,
        }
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

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpListener;

    use hwtrace_link::{Link, TcpLink};

    use super::*;
    use crate::{Layout, Options};

    #[test]
    fn another_thread_switches_a_source_which_the_captures_end_undoes() {
        let metadata = include_bytes!("../../../../hdl/tests/fixtures/steered.metadata");
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = TcpLink::open(&server.local_addr().unwrap().to_string()).unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let mut options = Options::new(scratch.path().join("capture"));
        options.devices[0].layout = Some(Layout::parse(metadata).unwrap().into());
        let (session, link) = (
            Session::create(&options, None, None).unwrap(),
            Box::new(link) as Box<dyn Link>,
        );
        let capture = Capture::start(session, vec![link.into()], None, Arc::default());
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
