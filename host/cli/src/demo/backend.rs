//! Each stream's clock and back end. The drive has one of each kind:
//!
//! | Stream | Back end | Why |
//! |---|---|---|
//! | `motor` | double-buffered DMA | an interrupt must not wait; it also carries the metadata |
//! | `can` | a ring in RAM | it keeps the bus's last frames, and is read out as the link allows |
//! | `system` | a blocking UART | the main loop has time |

use std::collections::VecDeque;

use hwtrace_firmware::backend::{Blocking, Dma, DoubleBuffer, Ring, Uart};
use hwtrace_firmware::{Backend, Platform, Stream, StreamClass, Timeouts};

use super::events::{can, motor, system};
use super::{CLOCK_HZ, CYCLES_PER_TICK};

const PACKET_BYTES: usize = 1024;
pub const DMA_BUFFER_BYTES: usize = 2048;
const RING_BYTES: usize = 8192;

pub const TIMEOUTS: Timeouts = Timeouts::new(CLOCK_HZ / 50, CLOCK_HZ / 2);

pub type MotorStream = Stream<motor::Class, Clock, DoubleBuffer<Channel>>;
pub type CanStream = Stream<can::Class, Clock, Ring<Vec<u8>, PACKET_BYTES>>;
pub type SystemStream = Stream<system::Class, Clock, Blocking<Fifo, PACKET_BYTES>>;

pub fn motor() -> MotorStream {
    let buffer = vec![0; DMA_BUFFER_BYTES];
    let backend = DoubleBuffer::new(Channel::default(), buffer.clone());
    Stream::new(Clock(0), backend, buffer)
}

pub fn can() -> CanStream {
    let backend = Ring::new(vec![0; RING_BYTES], None);
    Stream::new(Clock(0), backend, [0; PACKET_BYTES])
}

pub fn system() -> SystemStream {
    Stream::new(Clock(0), Blocking(Fifo::default()), [0; PACKET_BYTES])
}

pub struct Clock(u64);

impl Platform for Clock {
    fn clock(&mut self) -> u64 {
        self.0
    }
}

/// A DMA channel, whose transfer lasts until the link has sent it.
#[derive(Default)]
pub struct Channel {
    requested: Option<(Vec<u8>, usize)>,
    on_the_link: Option<Vec<u8>>,
    finished: Option<Vec<u8>>,
}

impl Channel {
    /// Gives the link the packet that waits for it.
    pub fn grant(&mut self) -> Option<Vec<u8>> {
        let (buffer, len) = self.requested.take()?;
        Some(self.on_the_link.insert(buffer)[..len].to_vec())
    }

    /// The link has sent all that it was given.
    pub fn complete(&mut self) {
        self.finished = self.finished.take().or(self.on_the_link.take());
    }
}

impl Dma for Channel {
    type Buffer = Vec<u8>;

    fn start(&mut self, buffer: Vec<u8>, len: usize) {
        self.requested = Some((buffer, len));
    }

    fn take_finished(&mut self) -> Option<Vec<u8>> {
        self.finished.take()
    }
}

/// The packets that the main loop has written. The time that it would wait is not modelled.
#[derive(Default)]
pub struct Fifo(pub VecDeque<Vec<u8>>);

impl Uart for Fifo {
    fn write(&mut self, bytes: &[u8]) {
        self.0.push_back(bytes.to_vec());
    }
}

/// Moves a stream's clock on to `cycles` into `tick`, unless it is already past that.
pub fn at<S: StreamClass<Clock>, B: Backend>(
    stream: &mut Stream<S, Clock, B>,
    tick: u64,
    cycles: u64,
) -> &mut Stream<S, Clock, B> {
    let Clock(now) = stream.platform_mut();
    *now = (*now).max(tick * CYCLES_PER_TICK + cycles);
    stream
}
