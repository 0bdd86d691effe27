//! One stream's counters and clock, widened to 64 bits.

use hwtrace_ctf::{Envelope, Reading, Scan, bits};

use crate::layout::Layout;
use crate::packet::Packet;

/// Where a packet stands in its stream: the values that are stored with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub begin: u64,
    pub end: u64,
    pub seq_num: u64,
    /// The stream's discards so far, without those from before we joined it.
    pub discarded: u64,
}

/// How a packet relates to the last one of its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Forward,
    /// It is that packet again.
    Same,
    /// It is an older packet again, or the device was reset.
    Back,
    /// It has that packet's count and other bytes, which no repeat has.
    Rewritten,
}

/// What the ledger remembers of a stream's last stored packet.
#[derive(Clone, Copy, Debug)]
pub struct Account {
    pub place: Place,
    /// The start of the packet before it was moved clear of its predecessor.
    sent_begin: u64,
    sent_discarded: u64,
    length: usize,
    fingerprint: u32,
}

impl Account {
    /// The account of a stream whose first packet this is. `latest` is the latest time that any
    /// stream has shown on the same clock.
    pub fn open(layout: &Layout, packet: &Packet, latest: u64) -> Self {
        let envelope = &packet.facts.envelope;
        let seq_num = raw(envelope.packet_seq_num);
        let times = Times::near(layout, packet, 0, latest);
        let place = Place {
            begin: times.begin,
            end: times.end,
            seq_num,
            discarded: if seq_num == 0 {
                raw(envelope.events_discarded)
            } else {
                0
            },
        };
        Self::new(packet, place, times.begin)
    }

    fn new(packet: &Packet, place: Place, sent_begin: u64) -> Self {
        Self {
            place,
            sent_begin,
            sent_discarded: raw(packet.facts.envelope.events_discarded),
            length: packet.bytes.len(),
            fingerprint: packet.facts.fingerprint,
        }
    }

    #[inline]
    pub fn step(&self, layout: &Layout, packet: &Packet) -> Step {
        let envelope = &packet.facts.envelope;
        let identical =
            (self.length, self.fingerprint) == (packet.bytes.len(), packet.facts.fingerprint);
        let count = envelope
            .packet_seq_num
            .map(|count| (advance(count, self.place.seq_num), count.bits));
        match count {
            Some((0, _)) if identical => Step::Same,
            Some((0, _)) => Step::Rewritten,
            Some((steps, width)) if steps > 1 << (width - 1) => Step::Back,
            None if identical && tells_packets_apart(envelope) => Step::Same,
            _ if Times::after(layout, packet, self.place.end).begin < self.sent_begin => Step::Back,
            _ => Step::Forward,
        }
    }

    /// The account after a packet that steps forward.
    #[inline]
    pub fn advanced(&self, layout: &Layout, packet: &Packet, latest: u64) -> Self {
        let (envelope, last) = (&packet.facts.envelope, self.place);
        let steps = envelope
            .packet_seq_num
            .map_or(1, |count| advance(count, last.seq_num));
        let times = match steps {
            1 => Times::after(layout, packet, last.end),
            _ => Times::near(layout, packet, last.end, latest),
        };
        let discards = match envelope.events_discarded {
            // No 64-bit count wraps, so one that falls says nothing.
            Some(count) if count.bits == 64 => count.raw.saturating_sub(self.sent_discarded),
            Some(count) => advance(count, self.sent_discarded),
            None => 0,
        };
        // Readers stop at packets that overlap, and at an event before its packet's start.
        let begin = times
            .begin
            .max(last.end)
            .min(times.first_event.unwrap_or(u64::MAX));
        let place = Place {
            begin,
            end: times.end.max(begin),
            seq_num: last.seq_num.wrapping_add(steps),
            discarded: last.discarded.saturating_add(discards),
        };
        Self::new(packet, place, times.begin)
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

/// The span of a packet, which holds all its events.
struct Times {
    begin: u64,
    first_event: Option<u64>,
    end: u64,
}

impl Times {
    /// The earliest times from `clock` on that the packet's own, which may be narrow, can stand for.
    #[inline]
    fn after(layout: &Layout, packet: &Packet, clock: u64) -> Self {
        let envelope = &packet.facts.envelope;
        let sent = envelope.timestamp_begin.map(|begin| begin.widen(clock));
        let scan = scan_from(layout, packet, sent.unwrap_or(clock));
        let reached = scan.last_clock.or(sent).unwrap_or(clock);
        let end = envelope
            .timestamp_end
            .map_or(reached, |end| end.widen(reached));
        let begin = sent
            .into_iter()
            .chain(scan.first_clock)
            .min()
            .unwrap_or(end);
        Self {
            begin,
            first_event: scan.first_clock,
            end: end.max(reached).max(begin),
        }
    }

    /// As [`after`](Self::after), where packets were missed and a narrow clock may have wrapped
    /// unseen. The other streams, which have reached `latest`, tell how often.
    fn near(layout: &Layout, packet: &Packet, clock: u64, latest: u64) -> Self {
        let times = Self::after(layout, packet, clock);
        let Some(begin) = packet
            .facts
            .envelope
            .timestamp_begin
            .filter(|begin| begin.bits < 64)
        else {
            return times;
        };
        let range = 1 << begin.bits;
        let wraps = latest.saturating_sub(times.end).saturating_add(range / 2) / range;
        Self::after(layout, packet, clock.saturating_add(wraps * range))
    }
}

/// The events' times when the clock stands at `start`. The framer's scan has them as a rule.
#[inline]
fn scan_from(layout: &Layout, packet: &Packet, start: u64) -> Scan {
    let facts = &packet.facts;
    if start == raw(facts.envelope.timestamp_begin) {
        return facts.scan;
    }
    let again = layout
        .decoder
        .scan(&packet.bytes, &facts.envelope, start, &mut []);
    again.unwrap_or(facts.scan)
}
