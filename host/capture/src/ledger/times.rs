//! A packet's times in 64 bits, from a clock that may be narrower.

use hwtrace_ctf::{Reading, Scan, bits};

use crate::layout::Layout;
use crate::packet::Packet;

/// A narrow time that lies less than one part in 2^10 of its range behind is early, and not a whole
/// wrap late: producers read the clock for a packet and for its events at slightly different moments.
const EARLY_SHIFT: u32 = 10;

/// The span of a packet, which holds all its events.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub begin: u64,
    /// Of the first event and of the last.
    pub events: Option<(u64, u64)>,
    pub end: u64,
}

impl Times {
    /// The times of the packet that directly follows this one's.
    #[inline]
    pub fn next(&self, layout: &Layout, packet: &Packet) -> Self {
        let envelope = &packet.facts.envelope;
        let sent = envelope
            .timestamp_begin
            .map(|begin| widen(begin, self.begin, self.end));
        let start = sent.unwrap_or(self.end);
        let scan = scan_from(layout, packet, start);
        let reached = scan.last_clock.unwrap_or(start);
        let end = envelope
            .timestamp_end
            .map_or(reached, |end| widen(end, start, reached));
        let begin = sent
            .into_iter()
            .chain(scan.first_clock)
            .min()
            .unwrap_or(end);
        Self {
            begin,
            events: scan.first_clock.zip(scan.last_clock),
            end: end.max(reached).max(begin),
        }
    }

    /// As [`next`](Self::next), where packets were missed and a narrow clock may have wrapped
    /// unseen. The other streams, which have reached `latest`, tell how often.
    pub fn later(&self, layout: &Layout, packet: &Packet, latest: u64) -> Self {
        let times = self.next(layout, packet);
        let Some(Reading {
            bits: width @ ..64, ..
        }) = packet.facts.envelope.timestamp_begin
        else {
            return times;
        };
        let range = 1 << width;
        let wraps = latest.saturating_sub(times.end).saturating_add(range / 2) / range;
        times.shifted(wraps * range, layout, packet)
    }

    /// The times of `packet`, which are these, if it began so many cycles later.
    pub fn shifted(&self, cycles: u64, layout: &Layout, packet: &Packet) -> Self {
        let start = self.begin.saturating_add(cycles);
        Self {
            begin: start,
            events: None,
            end: start,
        }
        .next(layout, packet)
    }

    /// The earliest that the packet can be said to end.
    pub fn floor(&self) -> u64 {
        self.events
            .map_or(self.begin, |(_, last)| last.max(self.begin))
    }

    /// Whether the events of `next` go over more than half of this packet's again.
    pub fn is_retraced_by(&self, next: &Self) -> bool {
        let both = self.events.zip(next.events);
        both.is_some_and(|((first, last), (again, _))| again < first.midpoint(last))
    }
}

/// The full value of a `time` that is due from `clock` on, and cannot be before `floor`.
#[inline]
fn widen(time: Reading, floor: u64, clock: u64) -> u64 {
    let early = bits::mask(time.bits) >> EARLY_SHIFT;
    time.widen(clock.saturating_sub(early).max(floor))
}

/// The events' times when the clock stands at `start`. The framer's scan has them as a rule.
#[inline]
fn scan_from(layout: &Layout, packet: &Packet, start: u64) -> Scan {
    let facts = &packet.facts;
    if start == facts.envelope.timestamp_begin.map_or(0, |begin| begin.raw) {
        return facts.scan;
    }
    let again = layout
        .recast_decoder()
        .scan(&packet.bytes, &facts.envelope, start, &mut []);
    again.unwrap_or(facts.scan)
}
