//! The thread that owns a link: it reads into large, reused buffers, and writes between two reads.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use hwtrace_link::READ_BYTES;

use super::error::CaptureError;
use super::source::Source;
use crate::input::{Ending, Input};
use crate::notice::{Notice, Remedy};

const BUFFER_BYTES: usize = 256 << 10;

/// Live links together can be 32 MiB ahead of the store, which is most of a second of USB 2. Each has
/// at least the second number of buffers.
const LIVE_BUFFERS: (usize, usize) = (128, 16);

/// A file can wait, and a few buffers stay in the processor's cache.
const FILE_BUFFERS: usize = 4;

/// A batch has no more inputs than this.
const BATCH_INPUTS: usize = 4096;

/// One of a replay covers no more time than this, so that several replays keep in step.
const BATCH_TIME: Duration = Duration::from_millis(100);

/// Some inputs, each with its time. It is to be given back.
#[derive(Default)]
pub struct Batch {
    /// Theirs, one after the other.
    pub bytes: Vec<u8>,
    pub inputs: Vec<(SystemTime, Input<usize>)>,
    /// Why the last of them is the end.
    pub error: Option<CaptureError>,
}

/// The receiving end of the reading thread.
pub struct Reader {
    pub batches: Receiver<Batch>,
    /// What is put here is written to the device. A write that fails comes back as a warning.
    pub to_device: Sender<Vec<u8>>,
    stop: Arc<AtomicBool>,
    spent: Sender<Vec<u8>>,
    thread: JoinHandle<()>,
    /// Whether the thread is sure to notice a stop. A pipe can keep it waiting for ever.
    pub will_stop: bool,
}

impl Reader {
    /// Reads one of so many `sources` until it ends, or is stopped.
    pub fn start(source: Source, sources: usize) -> Self {
        let (is_live, stop) = (
            source.about().medium.is_live(),
            Arc::<AtomicBool>::default(),
        );
        let buffers = match is_live {
            true => (LIVE_BUFFERS.0 / sources).max(LIVE_BUFFERS.1),
            false => FILE_BUFFERS,
        };
        let ((outbox, batches), (spent, free)) = (bounded(buffers), bounded(buffers));
        let (to_device, unsent) = unbounded();
        let pump = Pump {
            source,
            is_live,
            stop: Arc::clone(&stop),
            unsent,
            outbox,
            free,
            unmade: buffers - 1,
            batch: Batch {
                bytes: vec![0; BUFFER_BYTES],
                ..Batch::default()
            },
            length: 0,
        };
        Self {
            batches,
            to_device,
            stop,
            spent,
            thread: thread::spawn(move || _ = pump.run()),
            will_stop: is_live,
        }
    }

    pub fn give_back(&self, batch: Batch) {
        let _ = self.spent.send(batch.bytes);
    }

    /// Has it wind the link down, once what is to be sent has gone.
    pub fn stop(&self) {
        self.stop.store(true, Ordering::Release);
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Waits until a live link is closed, so that the device is left as it was found.
    pub fn close(self) {
        self.stop();
        drop((self.batches, self.spent));
        if self.will_stop {
            let _ = self.thread.join();
        }
    }
}

struct Pump {
    source: Source,
    is_live: bool,
    stop: Arc<AtomicBool>,
    unsent: Receiver<Vec<u8>>,
    outbox: Sender<Batch>,
    free: Receiver<Vec<u8>>,
    /// How many more buffers may be allocated.
    unmade: usize,
    batch: Batch,
    /// How much of its buffer is filled.
    length: usize,
}

/// The other end has gone, so there is no one to read for.
struct Abandoned;

impl Pump {
    fn run(mut self) -> Result<(), Abandoned> {
        let mut has_stopped = false;
        let (time, ending) = loop {
            // What was sent before the stop still goes out.
            let is_stopping = !has_stopped && self.stop.load(Ordering::Acquire);
            self.write_unsent();
            has_stopped |= is_stopping;
            if is_stopping && !self.source.link().is_some_and(|link| link.stop()) {
                break (SystemTime::now(), Ending::Stopped);
            }
            match self.source.read(&mut self.batch.bytes[self.length..]) {
                Ok((time, Input::End(_))) if has_stopped => break (time, Ending::Stopped),
                Ok((time, Input::End(ending))) => break (time, ending),
                Ok((_, Input::Bytes(0))) => {}
                Ok((time, input)) => {
                    self.length += input.bytes().unwrap_or(&0);
                    self.batch.inputs.push((time, input));
                }
                Err(error) => {
                    self.batch.error = Some(error);
                    break (SystemTime::now(), Ending::Link);
                }
            }
            if self.is_due() {
                self.hand_over()?;
            }
        };
        self.batch.inputs.push((time, Input::End(ending)));
        self.outbox.send(self.batch).map_err(|_| Abandoned)
    }

    fn write_unsent(&mut self) {
        for bytes in self.unsent.try_iter() {
            if let Some(Err(error)) = self.source.link().map(|link| link.send(&bytes)) {
                let warning = Notice::advice(error.to_string(), Remedy::Link(error));
                self.batch
                    .inputs
                    .push((SystemTime::now(), Input::Notice(warning)));
            }
        }
    }

    /// While the store is busy, a live link's small reads share a buffer. A replay's always do.
    fn is_due(&mut self) -> bool {
        let inputs = &self.batch.inputs;
        let Some(((first, _), (last, _))) = inputs.first().zip(inputs.last()) else {
            return false;
        };
        BUFFER_BYTES - self.length < READ_BYTES
            || inputs.len() >= BATCH_INPUTS
            || match self.source.link() {
                Some(_) => !self.is_live || self.outbox.is_empty(),
                None => last.duration_since(*first).is_ok_and(|it| it >= BATCH_TIME),
            }
    }

    fn hand_over(&mut self) -> Result<(), Abandoned> {
        self.outbox
            .send(mem::take(&mut self.batch))
            .map_err(|_| Abandoned)?;
        self.length = 0;
        self.batch.bytes = match self.free.try_recv() {
            Ok(buffer) => buffer,
            Err(_) if self.unmade > 0 => {
                self.unmade -= 1;
                vec![0; BUFFER_BYTES]
            }
            Err(_) => {
                let paused = Instant::now();
                let buffer = self.free.recv().map_err(|_| Abandoned)?;
                let milliseconds = paused.elapsed().as_millis() as u64;
                let stall = (
                    SystemTime::now(),
                    Input::Notice(Notice::Stall { milliseconds }),
                );
                self.batch.inputs.extend(self.is_live.then_some(stall));
                buffer
            }
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpListener;

    use hwtrace_link::{Link, TcpLink, UdpLink};

    use super::*;

    fn start(link: impl Link + 'static) -> Reader {
        Reader::start(Source::from(Box::new(link) as Box<dyn Link>), 1)
    }

    #[test]
    fn what_is_sent_before_a_stop_reaches_the_device_in_order() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let reader = start(TcpLink::open(&server.local_addr().unwrap().to_string()).unwrap());
        for word in ["one ", "two"] {
            reader.to_device.send(word.into()).unwrap();
        }
        reader.stop();

        let mut heard = String::new();
        let (mut device, _) = server.accept().unwrap();
        device.read_to_string(&mut heard).unwrap();
        assert_eq!(heard, "one two");
    }

    #[test]
    fn a_write_that_fails_is_a_warning() {
        let reader = start(UdpLink::open("127.0.0.1:0").unwrap());
        reader.to_device.send("go".into()).unwrap();
        reader.stop();

        let (_, Input::Notice(notice)) = &reader.batches.recv().unwrap().inputs[0] else {
            panic!("no warning");
        };
        assert!(
            notice.to_string().starts_with("nothing can be sent"),
            "{notice}"
        );
    }
}
