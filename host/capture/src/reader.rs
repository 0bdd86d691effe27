//! The thread that owns a link: it reads into large, reused buffers, and writes between two reads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

use crate::framer::Ending;
use crate::link::{Link, LinkError, READ_BYTES, Received};
use crate::notice::Notice;

const BUFFER_BYTES: usize = 256 << 10;

/// A live link can be 32 MiB ahead of the store, which is most of a second of USB 2.
const LIVE_BUFFERS: usize = 128;

/// A file can wait, and a few buffers stay in the processor's cache.
const FILE_BUFFERS: usize = 4;

pub(crate) enum Message {
    /// The first `length` bytes of `buffer`, which is to be given back.
    Bytes {
        buffer: Vec<u8>,
        length: usize,
        arrival: SystemTime,
    },
    News(Notice, SystemTime),
    End(Result<Ending, LinkError>),
}

/// The receiving end of the reading thread.
pub(crate) struct Reader {
    pub messages: Receiver<Message>,
    /// What is put here is written to the device. A write that fails comes back as a warning.
    pub to_device: Sender<Vec<u8>>,
    spent: Sender<Vec<u8>>,
    thread: JoinHandle<()>,
    live: bool,
}

impl Reader {
    /// Reads `link` until it ends, or until `stop` is set.
    pub fn start(link: Box<dyn Link>, stop: Arc<AtomicBool>) -> Self {
        let live = link.about().medium.is_live();
        let buffers = if live { LIVE_BUFFERS } else { FILE_BUFFERS };
        let ((outbox, messages), (spent, free)) = (bounded(2 * buffers), bounded(buffers));
        let (to_device, unsent) = unbounded();
        let pump = Pump {
            link,
            live,
            unsent,
            outbox,
            free,
            unmade: buffers - 1,
            buffer: vec![0; BUFFER_BYTES],
            length: 0,
            arrival: SystemTime::now(),
        };
        let thread = thread::spawn(move || pump.run(&stop));
        Self {
            messages,
            to_device,
            spent,
            thread,
            live,
        }
    }

    pub fn give_back(&self, buffer: Vec<u8>) {
        let _ = self.spent.send(buffer);
    }

    /// Whether the thread is sure to notice a stop. A pipe can keep it waiting for ever.
    pub fn will_stop(&self) -> bool {
        self.live
    }

    /// Waits until a live link is closed, so that the device is left as it was found.
    pub fn close(self) {
        drop((self.messages, self.spent));
        if self.live {
            let _ = self.thread.join();
        }
    }
}

struct Pump {
    link: Box<dyn Link>,
    live: bool,
    unsent: Receiver<Vec<u8>>,
    outbox: Sender<Message>,
    free: Receiver<Vec<u8>>,
    /// How many more buffers may be allocated.
    unmade: usize,
    buffer: Vec<u8>,
    length: usize,
    arrival: SystemTime,
}

/// The other end has gone, so there is no one to read for.
struct Abandoned;

impl Pump {
    fn run(mut self, stop: &AtomicBool) {
        if let Ok(end) = self.read_all(stop)
            && self.hand_over().is_ok()
        {
            let _ = self.outbox.send(Message::End(end));
        }
    }

    fn read_all(&mut self, stop: &AtomicBool) -> Result<Result<Ending, LinkError>, Abandoned> {
        let mut ending = Ending::Link;
        loop {
            // What was sent before the stop still goes out.
            let is_stopping = ending == Ending::Link && stop.load(Ordering::Acquire);
            self.write_unsent()?;
            if is_stopping {
                ending = Ending::Stopped;
                if !self.link.stop() {
                    return Ok(Ok(ending));
                }
            }
            match self.link.read(&mut self.buffer[self.length..]) {
                Ok(Received::Bytes(count)) => self.gather(count)?,
                Ok(Received::News(notice)) => self.tell(notice)?,
                Ok(Received::Gone { cause }) => {
                    self.tell(Notice::LinkClosed { cause })?;
                    return Ok(Ok(ending));
                }
                Ok(Received::End) => return Ok(Ok(ending)),
                Err(error) => return Ok(Err(error)),
            }
        }
    }

    fn write_unsent(&mut self) -> Result<(), Abandoned> {
        while let Ok(bytes) = self.unsent.try_recv() {
            if let Err(error) = self.link.send(&bytes) {
                let message = error.to_string();
                self.tell(Notice::Warning { message })?;
            }
        }
        Ok(())
    }

    /// News keeps its place among the bytes.
    fn tell(&mut self, notice: Notice) -> Result<(), Abandoned> {
        self.hand_over()?;
        self.send(Message::News(notice, SystemTime::now()))
    }

    /// While the store is busy, a live link's small reads share a buffer.
    fn gather(&mut self, count: usize) -> Result<(), Abandoned> {
        if count > 0 {
            self.length += count;
            self.arrival = SystemTime::now();
        }
        let has_room = BUFFER_BYTES - self.length >= READ_BYTES;
        if self.live && has_room && !self.outbox.is_empty() {
            return Ok(());
        }
        self.hand_over()
    }

    fn hand_over(&mut self) -> Result<(), Abandoned> {
        if self.length > 0 {
            let (buffer, length) = (
                std::mem::take(&mut self.buffer),
                std::mem::take(&mut self.length),
            );
            self.send(Message::Bytes {
                buffer,
                length,
                arrival: self.arrival,
            })?;
            self.buffer = self.next_buffer()?;
        }
        Ok(())
    }

    fn next_buffer(&mut self) -> Result<Vec<u8>, Abandoned> {
        if let Ok(buffer) = self.free.try_recv() {
            return Ok(buffer);
        }
        if self.unmade > 0 {
            self.unmade -= 1;
            return Ok(vec![0; BUFFER_BYTES]);
        }
        let paused = Instant::now();
        let buffer = self.free.recv().map_err(|_| Abandoned)?;
        if self.live {
            let milliseconds = paused.elapsed().as_millis() as u64;
            self.send(Message::News(
                Notice::Stall { milliseconds },
                SystemTime::now(),
            ))?;
        }
        Ok(buffer)
    }

    fn send(&self, message: Message) -> Result<(), Abandoned> {
        self.outbox.send(message).map_err(|_| Abandoned)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpListener;

    use super::*;
    use crate::link::{TcpLink, UdpLink};

    #[test]
    fn what_is_sent_before_a_stop_reaches_the_device_in_order() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = TcpLink::open(&server.local_addr().unwrap().to_string()).unwrap();
        let stop = Arc::default();
        let reader = Reader::start(Box::new(link), Arc::clone(&stop));
        for word in ["one ", "two"] {
            reader.to_device.send(word.into()).unwrap();
        }
        stop.store(true, Ordering::Release);

        let mut heard = String::new();
        let (mut device, _) = server.accept().unwrap();
        device.read_to_string(&mut heard).unwrap();
        assert_eq!(heard, "one two");
    }

    #[test]
    fn a_write_that_fails_is_a_warning() {
        let link = UdpLink::open("127.0.0.1:0", None, crate::Options::new("").unpacker()).unwrap();
        let stop = Arc::default();
        let reader = Reader::start(Box::new(link), Arc::clone(&stop));
        reader.to_device.send("go".into()).unwrap();
        stop.store(true, Ordering::Release);

        let Ok(Message::News(Notice::Warning { message }, _)) = reader.messages.recv() else {
            panic!("no warning");
        };
        assert!(message.starts_with("nothing can be sent"), "{message}");
    }
}
