//! Puts a bare stream's events in order, and makes packets of them.
//!
//! A packet ends wherever the ledger may have to rule on what came between two events: at a gap, at a
//! leap of the clock across zero, and at a pause of the link.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::pace::Pace;
use super::rollover::Rollover;
use crate::amount::{MILLISECOND, Moment};
use crate::layout::BareShape;
use crate::packet::Packet;

/// A packet is closed once its events pass this.
const PACKET_BYTES: usize = 16 << 10;

/// At most so many events stay behind then, in case one that they overtook is still to come.
const OVERTAKING_EVENTS: usize = 64;

const PAUSE_NS: i64 = 250 * MILLISECOND;

/// An event as it was sent.
#[derive(Clone, Copy)]
pub struct Event {
    pub bits: u64,
    pub time: u64,
    pub arrival: Moment,
}

impl Event {
    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }
}

struct Pending {
    /// Its time goes on counting where the clock wraps.
    event: Event,
    /// Its part of [`Packer::bytes`].
    range: Range<usize>,
}

pub struct Packer {
    shape: Arc<BareShape>,
    pace: Pace,
    /// Whether arrivals tell how much time has passed on the device.
    is_timed: bool,
    rollover: Option<Rollover>,
    pending: Vec<Pending>,
    bytes: Vec<u8>,
    /// The latest time so far, and when it arrived.
    latest: Option<(u64, Moment)>,
    /// Where the last packet ended.
    floor: u64,
    /// Whether events may be missing before those that are pending.
    follows_gap: bool,
    pub closed: VecDeque<Packet<'static>>,
}

impl Packer {
    pub fn new(shape: Arc<BareShape>, pace: Pace, is_timed: bool) -> Self {
        Self {
            rollover: (shape.has_long_nanoseconds()).then(|| Rollover::new(pace, is_timed)),
            shape,
            pace,
            is_timed,
            pending: Vec::new(),
            bytes: Vec::new(),
            latest: None,
            floor: 0,
            follows_gap: false,
            closed: VecDeque::new(),
        }
    }

    /// Tells whether there is a place for the event. There is none if it is earlier than a closed packet's end.
    pub fn add(&mut self, mut event: Event, bytes: &[u8]) -> bool {
        let sent = event.time;
        event.time = (self.rollover.as_mut()).map_or(sent, |it| it.full_time(event));
        let Some(time) = self.full_time(event) else {
            self.mark_gap();
            return false;
        };
        let range = self.bytes.len()..self.bytes.len() + bytes.len();
        self.bytes.extend(bytes);
        if event.time != sent {
            self.shape
                .set_time(&mut self.bytes[range.clone()], event.time);
        }
        let event = Event { time, ..event };
        self.pending.push(Pending { event, range });
        if self.bytes.len() >= PACKET_BYTES {
            self.close(true);
        }
        true
    }

    /// Events may be missing here.
    pub fn mark_gap(&mut self) {
        self.close(false);
        self.follows_gap = self.latest.is_some();
    }

    /// Makes a packet of what is pending, but for the very latest if more is `expected`.
    pub fn close(&mut self, expected: bool) {
        self.pending.sort_by_key(|it| it.event.time);
        let latest = self.pending.last().map_or(0, |it| it.event.time);
        let is_recent = |it: &&Pending| expected && latest - it.event.time < self.pace.glitch;
        let most = OVERTAKING_EVENTS.min(self.pending.len() / 2);
        let recent = self.pending.iter().rev().take(most).take_while(is_recent);
        let kept = self.pending.split_off(self.pending.len() - recent.count());
        let closed = mem::replace(&mut self.pending, kept);
        let bytes = mem::take(&mut self.bytes);
        if let (Some(first), Some(last)) = (closed.first(), closed.last()) {
            let events = closed.iter().map(|it| &bytes[it.range.clone()]);
            let Event {
                bits,
                time,
                arrival,
            } = last.event;
            let span = [first.event.time, time].map(|time| time & self.pace.mask);
            let mut packet = (self.shape).packet(events, bits.next_multiple_of(8) - bits, span);
            let facts = packet.facts.to_mut();
            (facts.arrival, facts.follows_gap) = (arrival, mem::take(&mut self.follows_gap));
            self.closed.push_back(packet);
            self.floor = time;
        }
        for Pending { range, .. } in &mut self.pending {
            let start = self.bytes.len();
            self.bytes.extend(&bytes[range.clone()]);
            *range = start..self.bytes.len();
        }
    }

    /// Counts on from the last event, and closes the packet where that may be wrong.
    fn full_time(&mut self, event: Event) -> Option<u64> {
        let (latest, arrival) = self.latest.unwrap_or((event.time, event.arrival));
        let back = self.pace.forward(event.time, latest);
        let has_paused = self.is_timed && event.arrival - arrival > PAUSE_NS;
        if (1..=self.pace.glitch.min(latest)).contains(&back) && !has_paused {
            return Some(latest - back).filter(|&time| time >= self.floor);
        }
        // A 64-bit time that steps back comes out as it was sent.
        let time = latest.wrapping_add(self.pace.forward(latest, event.time));
        let crosses_zero = event.time < latest & self.pace.mask;
        if has_paused || time < latest || crosses_zero && !self.pace.is_close(latest, event.time) {
            self.close(false);
            self.floor = self.floor.min(time);
        }
        self.latest = Some((time, event.arrival));
        Some(time)
    }
}
