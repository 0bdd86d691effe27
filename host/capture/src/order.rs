//! Holds the packets of datagrams for a moment, and puts the late ones back in order.
//!
//! Packets leave in the order in which they came, with two exceptions: one that fills a gap in its
//! stream moves up into it, and a repeat moves up behind its twin. The ledger does the counting.

use std::collections::{BTreeMap, VecDeque};

use hwtrace_ctf::{Reading, bits};

use crate::amount::{MILLISECOND, Moment};
use crate::packet::Packet;

/// A packet leaves after this long, or once so many have come after it.
pub(crate) const HOLD_NS: i64 = 100 * MILLISECOND;
pub(crate) const CAPACITY: usize = 256;

/// The position of a stream's class, and its instance.
type Stream = (usize, Option<u64>);

/// A packet's place in its stream.
#[derive(Clone, Copy)]
struct Number {
    stream: Stream,
    count: Reading,
}

impl Number {
    fn of(packet: &Packet) -> Option<Self> {
        let envelope = &packet.facts.envelope;
        Some(Self {
            stream: (envelope.stream_index, envelope.instance_id),
            count: envelope.packet_seq_num?,
        })
    }

    /// Whether `count`, which may have wrapped, is a little ahead of this.
    fn is_overtaken_by(self, count: u64) -> bool {
        let mask = bits::mask(self.count.bits);
        let lead = count.wrapping_sub(self.count.raw) & mask;
        (1..=(CAPACITY as u64).min(mask / 2)).contains(&lead)
    }
}

#[derive(Default)]
pub(crate) struct Window {
    /// Each packet, with the time from which it has waited.
    held: VecDeque<(Packet<'static>, Moment)>,
    /// The count of each stream's last packet to leave.
    left: BTreeMap<Stream, u64>,
}

impl Window {
    pub fn push(&mut self, packet: Packet<'static>) {
        let place = self.earlier_place(&packet).unwrap_or(self.held.len());
        // It must not keep those behind it waiting.
        let since = self
            .held
            .get(place)
            .map_or(packet.facts.arrival, |(_, since)| *since);
        self.held.insert(place, (packet, since));
    }

    /// The next packet that is due.
    pub fn pop(&mut self, now: Moment) -> Option<Packet<'static>> {
        let is_full = self.held.len() > CAPACITY;
        let (packet, _) =
            (self.held).pop_front_if(|(_, since)| is_full || now - *since >= HOLD_NS)?;
        if let Some(number) = Number::of(&packet) {
            self.left.insert(number.stream, number.count.raw);
        }
        Some(packet)
    }

    /// Where a late or repeated packet belongs. One that may follow a reset stays where it came.
    fn earlier_place(&self, packet: &Packet) -> Option<usize> {
        let (number, mut place) = (Number::of(packet)?, None);
        for (index, (other, _)) in self.held.iter().enumerate().rev() {
            match Number::of(other).filter(|other| other.stream == number.stream) {
                None => {}
                Some(Number { count, .. }) if number.is_overtaken_by(count.raw) => {
                    place = Some(index);
                }
                // A device that was reset may send the very same bytes again, from its packet 0.
                Some(Number { count, .. }) if count == number.count => {
                    return place.filter(|_| other.bytes == packet.bytes && count.raw != 0);
                }
                Some(_) => return place,
            }
        }
        // After a reset, packets that have all stepped back are put in order among themselves.
        let is_passed = |it: Number| {
            let left = self.left.get(&it.stream);
            left.is_some_and(|&count| count == it.count.raw || it.is_overtaken_by(count))
        };
        place
            .filter(|&at| !is_passed(number) || Number::of(&self.held[at].0).is_some_and(is_passed))
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;
    use crate::packet::Facts;

    /// One with an 8-bit count.
    fn packet(stream: u8, count: u8) -> Packet<'static> {
        let mut facts = Facts::default();
        facts.envelope.stream_index = stream.into();
        facts.envelope.packet_seq_num = Some(Reading {
            raw: count.into(),
            bits: 8,
        });
        Packet {
            bytes: vec![stream, count].into(),
            facts: Cow::Owned(facts.into()),
        }
    }

    /// The counts in the order in which they leave, when the packets come `interval` apart.
    fn play(packets: impl IntoIterator<Item = Packet<'static>>, interval: i64) -> Vec<u8> {
        let (mut window, mut left) = (Window::default(), Vec::new());
        for (index, mut packet) in (0..).zip(packets) {
            left.extend(std::iter::from_fn(|| window.pop(interval * index)));
            packet.facts.to_mut().arrival = interval * index;
            window.push(packet);
        }
        left.extend(std::iter::from_fn(|| window.pop(Moment::MAX)));
        left.iter().map(|packet| packet.bytes[1]).collect()
    }

    fn one_stream(counts: &[u8], interval: i64) -> Vec<u8> {
        play(counts.iter().map(|&count| packet(0, count)), interval)
    }

    #[test]
    fn late_packets_and_repeats_move_up_even_across_a_wrap() {
        let ordered = |counts: &[u8]| one_stream(counts, 0);
        assert_eq!(ordered(&[2, 1, 0, 5, 3]), [0, 1, 2, 3, 5]);
        assert_eq!(ordered(&[1, 2, 3, 1, 2]), [1, 1, 2, 2, 3]);
        assert_eq!(ordered(&[254, 1, 0, 255]), [254, 255, 0, 1]);
    }

    #[test]
    fn streams_are_ordered_apart() {
        let packets = [(0, 9), (1, 3), (0, 8), (1, 4)].map(|(stream, count)| packet(stream, count));
        assert_eq!(play(packets, 0), [8, 9, 3, 4]);
    }

    #[test]
    fn a_packet_that_misses_the_window_stays_where_it_came() {
        assert_eq!(one_stream(&[1, 3, 2], HOLD_NS * 9 / 10), [1, 2, 3]);
        assert_eq!(one_stream(&[1, 3, 2], HOLD_NS), [1, 3, 2]);
        let crowded = |others| {
            let crowd = (0..others).map(|_| packet(1, 0));
            let packets = [packet(0, 3)].into_iter().chain(crowd);
            play(packets.chain([packet(0, 2)]), 0)[0]
        };
        assert_eq!([CAPACITY - 1, CAPACITY].map(crowded), [2, 3]);
    }

    #[test]
    fn packets_after_a_reset_are_put_in_order_too() {
        let mut window = Window::default();
        window.push(packet(0, 9));
        window.pop(Moment::MAX);
        [1, 0]
            .into_iter()
            .for_each(|count| window.push(packet(0, count)));
        assert_eq!(window.pop(Moment::MAX).unwrap().bytes[1], 0);
    }

    #[test]
    fn a_reset_is_not_taken_for_lateness() {
        let replay = [0, 1, 2, 0, 1, 2];
        assert_eq!(one_stream(&replay, 0), replay);
        let after_joining = [7, 8, 9, 10, 1, 2];
        assert_eq!(one_stream(&after_joining, HOLD_NS / 3), after_joining);
        let mut rewritten = packet(0, 1);
        rewritten.bytes.to_mut().push(0);
        let packets = [packet(0, 1), packet(0, 2), rewritten];
        assert_eq!(play(packets, 0), [1, 2, 1]);
    }
}
