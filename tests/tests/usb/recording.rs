//! What a simulated emitter sent, to be played through a device.

use std::ops::Range;
use std::process::Output;

use hwtrace_sim::designs::FIFO_SYNC;
use hwtrace_sim::{Bench, Packets, Record, Scenario, Stalls};
use hwtrace_tests::session::Session;
use hwtrace_tests::usb_rig::{Guest, Process};

/// A link's bytes, and the record of what the design did meanwhile.
pub struct Recording {
    pub bytes: Vec<u8>,
    truth: Vec<Record>,
}

impl Recording {
    /// Hundreds of packets from the pins of a synchronous FIFO, with no event dropped.
    pub fn of_fifo() -> Self {
        let mut bench = Bench::new(&FIFO_SYNC, Stalls::NEVER, 1).unwrap();
        bench.reset().unwrap();
        bench.run_random(1_000_000, 0.01).unwrap();
        Self::drain(bench)
    }

    /// The DMA example's UART.
    pub fn of_uart() -> Self {
        let mut bench = Scenario::default().start().unwrap();
        bench.run(2_500_000).unwrap();
        bench.model().pin("halt").set(true);
        bench.run(1).unwrap();
        Self::drain(bench)
    }

    fn drain(mut bench: Bench) -> Self {
        bench.drain().unwrap();
        Self {
            bytes: bench.take_bytes(),
            truth: bench.take_truth(),
        }
    }

    /// Where each data packet lies.
    pub fn packets(&self) -> Vec<Range<usize>> {
        let (mut follower, mut packets, mut start) = (Packets::default(), Vec::new(), 0);
        for (end, &byte) in (1..).zip(&self.bytes) {
            packets.extend(follower.push(byte).unwrap().map(|_| start..end));
            if follower.at_boundary() {
                start = end;
            }
        }
        packets
    }

    /// Pairs the record with the guest's capture, which has ended with `output`.
    pub fn session(&self, guest: &Guest, output: &Output) -> Session {
        Session::adopt(&guest.capture_dir(), output, self.truth.clone())
    }

    /// Stops `capture` once it has had all the bytes, and checks that it stored exactly the record.
    #[track_caller]
    pub fn assert_captured(&self, guest: &Guest, capture: Process) {
        capture.wait_for("bytes", self.bytes.len() as u64);
        let session = self.session(guest, &capture.interrupt());
        session.assert_exact();
        assert_eq!(session.count("bytes"), self.bytes.len() as u64);
    }
}
