//! Gives a bare stream's events their full times, puts them in order, and makes packets of them.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use super::pace::Pace;
use super::shape::Shape;

/// A packet is closed once its events pass this.
const PACKET_BYTES: usize = 16 << 10;

/// At most so many events stay behind then, in case one that they overtook is still to come.
const OVERTAKING_EVENTS: usize = 64;

/// An event as it was sent.
#[derive(Clone, Copy)]
pub struct Event {
    pub bits: u64,
    pub time: u64,
    pub arrival: SystemTime,
}

impl Event {
    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }
}

struct Pending {
    time: u64,
    bits: u64,
    /// Its part of [`Packer::bytes`].
    range: Range<usize>,
}

pub struct Packer {
    shape: Arc<Shape>,
    pace: Pace,
    /// Whether arrivals tell how much time has passed on the device.
    is_live: bool,
    pending: Vec<Pending>,
    bytes: Vec<u8>,
    /// The latest time so far, and when it arrived.
    latest: Option<(u64, SystemTime)>,
    /// Where the last packet ended.
    floor: u64,
    packets: Vec<u8>,
}

impl Packer {
    pub fn new(shape: Arc<Shape>, pace: Pace, is_live: bool) -> Self {
        Self {
            shape,
            pace,
            is_live,
            pending: Vec::new(),
            bytes: Vec::new(),
            latest: None,
            floor: 0,
            packets: Vec::new(),
        }
    }

    pub fn add(&mut self, event: Event, bytes: &[u8]) {
        let time = self.full_time(event);
        self.pending.push(Pending {
            time,
            bits: event.bits,
            range: self.bytes.len()..self.bytes.len() + bytes.len(),
        });
        self.bytes.extend(bytes);
        if self.bytes.len() >= PACKET_BYTES {
            self.close(true);
        }
    }

    /// The packets so far.
    pub fn take(&mut self) -> Vec<u8> {
        mem::take(&mut self.packets)
    }

    /// Makes a packet of what is pending, but for the very latest if more is `expected`.
    pub fn close(&mut self, expected: bool) {
        self.pending.sort_by_key(|event| event.time);
        let latest = self.pending.last().map_or(0, |event| event.time);
        let is_recent = |event: &&Pending| expected && latest - event.time < self.pace.early;
        let most = OVERTAKING_EVENTS.min(self.pending.len() / 2);
        let recent = self.pending.iter().rev().take(most).take_while(is_recent);
        let kept = self.pending.split_off(self.pending.len() - recent.count());
        let (closed, bytes) = (
            mem::replace(&mut self.pending, kept),
            mem::take(&mut self.bytes),
        );
        if let (Some(first), Some(last)) = (closed.first(), closed.last()) {
            let events: Vec<_> = closed
                .iter()
                .map(|event| &bytes[event.range.clone()])
                .collect();
            let (spare, span) = (
                last.bits.next_multiple_of(8) - last.bits,
                [first.time, last.time],
            );
            self.shape
                .write(&mut self.packets, &events.concat(), spare, span);
            self.floor = last.time;
        }
        for Pending { range, .. } in &mut self.pending {
            let start = self.bytes.len();
            self.bytes.extend(&bytes[range.clone()]);
            *range = start..self.bytes.len();
        }
    }

    /// Readers widen each time from the last, so any other kind of step begins a packet.
    fn full_time(&mut self, event: Event) -> u64 {
        let (latest, arrival) = self.latest.unwrap_or((event.time, event.arrival));
        let back = self.pace.forward(event.time, latest);
        if (1..=self.pace.early.min(latest - self.floor)).contains(&back) {
            return latest - back;
        }
        let step = self.pace.forward(latest, event.time);
        let elapsed = event
            .arrival
            .duration_since(arrival)
            .ok()
            .filter(|_| self.is_live);
        let unseen = self.pace.unseen_cycles(step, elapsed.unwrap_or_default());
        // A 64-bit time that steps back comes out as it was sent, and the ledger sees a reset.
        let time = latest.wrapping_add(step).wrapping_add(unseen);
        if unseen > 0 || time < latest {
            self.close(false);
            self.floor = self.floor.min(time);
        }
        self.latest = Some((time, event.arrival));
        time
    }
}
