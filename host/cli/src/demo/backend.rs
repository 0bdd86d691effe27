//! A stream's clock and packet queue.

use std::collections::VecDeque;

use hwtrace_firmware::{Packet, Platform, Stream, StreamClass, Timeouts};

use super::{CLOCK_HZ, CYCLES_PER_TICK};

const PACKET_BYTES: usize = 1024;
const QUEUE_PACKETS: usize = 8;
const TIMEOUTS: Timeouts = Timeouts::new(CLOCK_HZ / 50, CLOCK_HZ / 2);

#[derive(Default)]
pub struct Backend {
    cycles: u64,
    queue: VecDeque<Vec<u8>>,
    /// From when the queue fills until it is half empty.
    overflowing: bool,
}

impl Backend {
    pub fn stream<S: StreamClass>() -> Stream<S, Backend> {
        Stream::new(Backend::default(), [0; PACKET_BYTES])
    }

    pub fn pop(&mut self) -> Option<Vec<u8>> {
        let packet = self.queue.pop_front();
        self.overflowing &= self.queue.len() > QUEUE_PACKETS / 2;
        packet
    }
}

impl Platform for Backend {
    type Buffer = [u8; PACKET_BYTES];

    fn clock(&mut self) -> u64 {
        self.cycles
    }

    fn is_backend_full(&mut self) -> bool {
        self.overflowing
    }

    fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>) {
        self.queue.push_back(packet.bytes().to_vec());
        self.overflowing = self.queue.len() == QUEUE_PACKETS;
    }
}

/// Moves a stream's clock on to `cycles` into `tick`, unless it is already past that.
pub fn at<S: StreamClass>(
    stream: &mut Stream<S, Backend>,
    tick: u64,
    cycles: u64,
) -> &mut Stream<S, Backend> {
    let backend = stream.platform_mut();
    backend.cycles = backend.cycles.max(tick * CYCLES_PER_TICK + cycles);
    stream
}

/// The firmware's flush timer.
pub fn end_tick(stream: &mut Stream<impl StreamClass, Backend>, tick: u64) {
    at(stream, tick, CYCLES_PER_TICK - 1).poll(TIMEOUTS);
}
