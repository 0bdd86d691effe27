//! A producer on a bad link, and its record of the packets that arrived whole.

use fastrand::Rng;
use hwtrace_tests::producer::{IDENTITY_BYTES, Packet, Producer};

use crate::Tally;

/// The count of discards wraps.
const PRODUCER: Producer = Producer {
    discard_bits: 16,
    ..Producer::STANDARD
};

pub const STREAMS: usize = 3;

/// A loss before a stream's first packet cannot be counted, so a run begins with some that are safe.
const SAFE_PACKETS: u64 = 2;

const MOST_EVENTS: u64 = 900;

/// A packet that arrived whole.
#[derive(Clone, Copy)]
pub struct Sent {
    pub seq: u64,
    pub discarded: u64,
    pub events: u64,
    salt: u32,
}

impl Sent {
    /// Each event's cycle and value.
    pub fn samples(self) -> impl Iterator<Item = (u64, u32)> {
        let value = move |index| (index as u32 + 1).wrapping_mul(self.salt);
        (0..self.events).map(move |index| (self.seq * 1000 + index, value(index)))
    }
}

/// All that a capture should report.
#[derive(Default)]
pub struct Record {
    pub runs: Vec<[Vec<Sent>; STREAMS]>,
    pub bytes: u64,
    pub bytes_skipped: u64,
    pub corrupt: u64,
    pub repeats: u64,
    /// Whether nothing at all went wrong.
    pub is_clean: bool,
}

pub struct Device {
    pub record: Record,
    pub tally: Tally,
    pub events: u64,
    random: Rng,
    /// For each stream: its next count, and its discards so far.
    counts: [(u64, u64); STREAMS],
}

impl Device {
    /// One that `is_clean` loses nothing.
    pub fn new(random: Rng, is_clean: bool) -> Self {
        Self {
            record: Record {
                is_clean,
                ..Record::default()
            },
            tally: Tally::new(),
            events: 0,
            random,
            counts: Default::default(),
        }
    }

    pub fn note(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// The bytes with which a run begins, if the capture joins it after so many packets.
    pub fn boot(&mut self, missed: u64) -> Vec<u8> {
        self.counts = [(missed, 0); STREAMS];
        self.record.runs.push(Default::default());
        let mut bytes = PRODUCER.announcement();
        for _ in 0..SAFE_PACKETS {
            (0..STREAMS).for_each(|stream| bytes.extend(self.whole(stream)));
        }
        bytes
    }

    /// The next packet as the link delivers it, which is whole nine times in ten.
    pub fn step(&mut self) -> Vec<u8> {
        let stream = self.random.usize(..STREAMS);
        match self.random.u8(..50) {
            0 | 1 | 3 | 4 if self.record.is_clean => self.whole(stream),
            0 => {
                self.note("bit errors");
                let mut bytes = self.make(stream).1;
                let bit = self.random.usize(8 * IDENTITY_BYTES..8 * bytes.len());
                bytes[bit / 8] ^= 1 << (bit % 8);
                self.spoiled(bytes)
            }
            1 => self.cut(),
            2 => {
                self.note("repeats");
                self.record.repeats += 1;
                self.whole(stream).repeat(2)
            }
            3 => {
                self.make(stream);
                Vec::new()
            }
            4 => {
                self.note("overloads");
                self.counts[stream].1 += self.random.u64(1..3000);
                self.whole(stream)
            }
            _ => self.whole(stream),
        }
    }

    /// The first part of a packet. It lacks four bytes or more, which no others make up for.
    pub fn cut(&mut self) -> Vec<u8> {
        self.note("cuts");
        let stream = self.random.usize(..STREAMS);
        let mut bytes = self.make(stream).1;
        bytes.truncate(self.random.usize(IDENTITY_BYTES..bytes.len() - 4));
        self.spoiled(bytes)
    }

    pub fn whole(&mut self, stream: usize) -> Vec<u8> {
        let (sent, bytes) = self.make(stream);
        self.record.runs.last_mut().unwrap()[stream].push(sent);
        self.events += sent.events;
        bytes
    }

    fn spoiled(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        self.record.corrupt += 1;
        self.record.bytes_skipped += bytes.len() as u64;
        bytes
    }

    fn make(&mut self, stream: usize) -> (Sent, Vec<u8>) {
        let (seq, discarded) = self.counts[stream];
        self.counts[stream].0 += 1;
        let most = if self.random.bool() { 20 } else { MOST_EVENTS };
        let sent = Sent {
            seq,
            discarded,
            events: self.random.u64(..most),
            salt: self.random.u32(..),
        };
        let packet = Packet {
            samples: sent.samples().collect(),
            ..Packet::nth(stream as u64, seq).discarded(discarded)
        };
        (sent, PRODUCER.encode(&packet))
    }
}
