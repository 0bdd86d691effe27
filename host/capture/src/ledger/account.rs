//! One stream's counters and clock, widened to 64 bits.

use hwtrace_ctf::{Envelope, Reading, bits};

use super::entry::Place;
use super::memory::Memory;
use super::times::Times;
use crate::layout::Layout;
use crate::packet::Packet;

/// A wider count that shows the same value twice is stuck. It has not come round.
const LAPPING_COUNT_BITS: u32 = 16;

/// How a packet relates to the last one of its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Forward,
    /// It is that packet again.
    Same,
    /// It is an older packet again, or the device was reset.
    Back,
    /// It takes that packet's place with other bytes, which no repeat does.
    Rewritten,
}

/// What the ledger knows of a stream's stored packets, and above all of the last.
#[derive(Clone, Debug)]
pub struct Account {
    pub place: Place,
    /// Its times before it was moved clear of its predecessor.
    pub sent: Times,
    sent_discarded: u64,
    first_begin: u64,
    pub memory: Memory,
}

impl Account {
    /// The account of a stream whose first packet this is. `latest` is the latest time that any
    /// stream has shown on the same clock.
    pub fn open(layout: &Layout, packet: &Packet, latest: u64) -> Self {
        let envelope = &packet.facts.envelope;
        let (sequence, sent_discarded) =
            (raw(envelope.packet_seq_num), raw(envelope.events_discarded));
        let sent = Times::default().later(layout, packet, latest);
        Self {
            place: Place {
                begin: sent.begin,
                end: sent.end,
                sequence,
                discarded: if sequence == 0 { sent_discarded } else { 0 },
            },
            sent,
            sent_discarded,
            first_begin: sent.begin,
            memory: Memory::new(packet, sequence),
        }
    }

    #[inline]
    pub fn step(&self, layout: &Layout, packet: &Packet) -> Step {
        let envelope = &packet.facts.envelope;
        let identical = self.memory.is_last(packet);
        let count = envelope
            .packet_seq_num
            .map(|count| (advance(count, self.place.sequence), count.bits));
        let times = self.sent.next(layout, packet);
        let is_later = || {
            has_wide_time(envelope)
                && times.begin > self.sent.begin
                && times.begin >= self.sent.floor()
        };
        match count {
            Some((0, _)) if identical => Step::Same,
            Some((0, _)) if !is_later() => Step::Rewritten,
            Some((steps, width)) if steps > 1 << (width - 1) => {
                let is_loss = width <= LAPPING_COUNT_BITS
                    && is_later()
                    && (raw(envelope.packet_seq_num) > 0 || self.lasts_about(steps, times.begin));
                if is_loss { Step::Forward } else { Step::Back }
            }
            // Nothing repeats a bare stream's events but a device that begins again.
            None if layout.bare.is_some() && identical && tells_packets_apart(envelope) => {
                Step::Rewritten
            }
            None if identical && tells_packets_apart(envelope) => Step::Same,
            None if self.memory.is_first(packet) && tells_packets_apart(envelope) => {
                match layout.bare {
                    Some(_) => Step::Rewritten,
                    None => Step::Back,
                }
            }
            _ if times.begin < self.sent.begin => Step::Back,
            None if self.sent.is_retraced_by(&times) => Step::Rewritten,
            _ => Step::Forward,
        }
    }

    /// Takes a packet that steps forward, and gives the place of the one before it. The host's clock
    /// may have shown that its own wrapped for so many `unseen` cycles.
    #[inline]
    pub fn advance(
        &mut self,
        layout: &Layout,
        packet: &Packet,
        latest: u64,
        unseen: Option<u64>,
    ) -> Place {
        let (envelope, mut last) = (&packet.facts.envelope, self.place);
        let uncounted = 1 + u64::from(packet.facts.follows_gap);
        let steps = envelope
            .packet_seq_num
            .map_or(uncounted, |count| self.steps_to(count));
        let sent = match (unseen, steps) {
            (Some(cycles), _) => self
                .sent
                .next(layout, packet)
                .shifted(cycles, layout, packet),
            (None, 0 | 1) => self.sent.next(layout, packet),
            (None, _) => self.sent.later(layout, packet, latest),
        };
        let discards = match envelope.events_discarded {
            // No 64-bit count wraps, so one that falls says nothing.
            Some(count) if count.bits == 64 => count.raw.saturating_sub(self.sent_discarded),
            Some(count) => advance(count, self.sent_discarded),
            None => 0,
        };
        // Readers stop at packets that overlap, and at an event outside its packet. So this packet
        // begins later or, where that is not enough, the last one ends earlier.
        let floor = self.sent.floor().max(last.begin);
        let ceiling = sent.events.map_or(sent.end.max(floor), |(first, _)| first);
        if last.end > ceiling {
            last.end = sent.begin.max(floor);
        }
        let begin = sent.begin.max(last.end).min(ceiling);
        self.place = Place {
            begin,
            end: sent.end.max(begin),
            sequence: last.sequence.wrapping_add(steps),
            discarded: last.discarded.saturating_add(discards),
        };
        (self.sent, self.sent_discarded) = (sent, raw(envelope.events_discarded));
        self.memory.add(packet, self.place.sequence);
        last
    }

    /// Whether so many packets, at its mean rate, would last until a time, to within a factor of two.
    fn lasts_about(&self, packets: u64, until: u64) -> bool {
        let sent = self
            .place
            .sequence
            .wrapping_sub(self.memory.first_sequence()) as f64
            + 1.0;
        let each = self.sent.end.saturating_sub(self.first_begin) as f64 / sent;
        (0.5..2.0).contains(&((until - self.sent.begin) as f64 / (packets as f64 * each)))
    }

    /// How far the count has moved; 0 if it is stuck.
    #[inline]
    fn steps_to(&self, count: Reading) -> u64 {
        let has_moved = self.place.sequence != self.memory.first_sequence();
        match advance(count, self.place.sequence) {
            0 if has_moved && count.bits <= LAPPING_COUNT_BITS => 1 << count.bits,
            steps => steps,
        }
    }
}

fn raw(reading: Option<Reading>) -> u64 {
    reading.map_or(0, |reading| reading.raw)
}

/// How far a counter that wraps has moved since it stood at `previous`.
fn advance(count: Reading, previous: u64) -> u64 {
    count.raw.wrapping_sub(previous) & bits::mask(count.bits)
}

/// Without a count or a wide time, a producer may well send the same bytes twice and mean it.
fn tells_packets_apart(envelope: &Envelope) -> bool {
    let times = [envelope.timestamp_begin, envelope.timestamp_end];
    times.iter().flatten().any(|time| time.bits >= 32)
}

pub fn has_wide_time(envelope: &Envelope) -> bool {
    envelope
        .timestamp_begin
        .is_some_and(|begin| begin.bits == 64)
}
