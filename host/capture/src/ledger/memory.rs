//! The packets that a stream has sent lately, by which a repeat is known.

use std::collections::VecDeque;

use hwtrace_ctf::bits;

use crate::packet::Packet;

/// So many are remembered, beside the first.
const PACKETS: usize = 4096;

/// What a packet that steps back turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recall {
    /// The very bytes of one that was stored.
    Repeat,
    /// It fits where packets were counted as lost.
    Late,
    /// Another packet had its place.
    Different,
    /// Its place is not remembered.
    Forgotten,
}

#[derive(Clone, Copy, Debug)]
struct Trace {
    sequence: u64,
    /// Its own `timestamp_begin`, if that has 64 bits.
    begin: Option<u64>,
    fingerprint: (usize, u32),
}

#[derive(Clone, Debug)]
pub struct Memory {
    first: Trace,
    /// The latest last.
    recent: VecDeque<Trace>,
}

impl Trace {
    #[inline]
    fn of(packet: &Packet, sequence: u64) -> Self {
        let begin = packet.facts.envelope.timestamp_begin;
        let sent_bits = packet.facts.envelope.packet_bits;
        Self {
            sequence,
            begin: begin.filter(|it| it.bits == 64).map(|it| it.raw),
            fingerprint: (
                sent_bits.map_or(packet.bytes.len(), |it| it as usize),
                packet.facts.fingerprint,
            ),
        }
    }
}

impl Memory {
    pub fn new(first: &Packet, sequence: u64) -> Self {
        let first = Trace::of(first, sequence);
        Self {
            first,
            recent: [first].into(),
        }
    }

    #[inline]
    pub fn add(&mut self, packet: &Packet, sequence: u64) {
        if self.recent.len() == PACKETS {
            self.recent.pop_front();
        }
        self.recent.push_back(Trace::of(packet, sequence));
    }

    /// The sequence count of the stream's first packet.
    pub fn first_sequence(&self) -> u64 {
        self.first.sequence
    }

    #[inline]
    pub fn is_first(&self, packet: &Packet) -> bool {
        self.first.fingerprint == Trace::of(packet, 0).fingerprint
    }

    #[inline]
    pub fn is_last(&self, packet: &Packet) -> bool {
        self.last().fingerprint == Trace::of(packet, 0).fingerprint
    }

    pub fn recall(&self, packet: &Packet) -> Recall {
        let seen = Trace::of(packet, 0);
        let is_same = |it: &Trace| it.fingerprint == seen.fingerprint;
        let Some(count) = packet.facts.envelope.packet_seq_num else {
            return match is_same(&self.first) || self.recent.iter().rev().any(is_same) {
                true => Recall::Repeat,
                false => Recall::Forgotten,
            };
        };
        let last = self.last().sequence;
        let age = |it: &Trace| last.wrapping_sub(it.sequence);
        let behind = last.wrapping_sub(count.raw) & bits::mask(count.bits);
        let at = self.recent.partition_point(|it| age(it) > behind);
        match (
            at.checked_sub(1).map(|at| &self.recent[at]),
            &self.recent[at],
        ) {
            _ if is_same(&self.first) => Recall::Repeat,
            (_, stored) if age(stored) == behind && is_same(stored) => Recall::Repeat,
            (_, stored) if age(stored) == behind => Recall::Different,
            (Some(before), after) if (before.begin..=after.begin).contains(&seen.begin) => {
                Recall::Late
            }
            (Some(_), _) => Recall::Different,
            (None, _) => Recall::Forgotten,
        }
    }

    #[inline]
    fn last(&self) -> &Trace {
        self.recent.back().unwrap_or(&self.first)
    }
}
