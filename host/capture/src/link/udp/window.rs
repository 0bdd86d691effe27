//! Holds what arrives for a moment, and puts the late packets back in order. No I/O happens here.
//!
//! Pieces leave in the order in which they came, with two exceptions: a packet that fills a gap in
//! its stream moves up into it, and a repeat moves up behind its twin. The ledger does the counting.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use hwtrace_ctf::{Reading, bits};

/// A piece leaves after this long, or once so many have come after it.
pub(super) const HOLD: Duration = Duration::from_millis(100);
pub(super) const CAPACITY: usize = 256;

/// The generation of the metadata, and the stream's class and instance in that.
pub(super) type Stream = (u64, u64, Option<u64>);

/// A part of a datagram.
pub(super) struct Piece {
    pub bytes: Vec<u8>,
    /// Present if it begins a data packet that has a sequence count.
    pub number: Option<Number>,
    /// Whether it is all of that packet. No other piece is ever moved.
    pub is_whole: bool,
}

/// A packet's place in its stream.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub stream: Stream,
    pub count: Reading,
    pub time: Option<Reading>,
}

impl Number {
    /// Whether `count`, which may have wrapped, is a little ahead of this.
    fn is_overtaken_by(self, count: u64) -> bool {
        let mask = bits::mask(self.count.bits);
        let lead = count.wrapping_sub(self.count.raw) & mask;
        (1..=(CAPACITY as u64).min(mask / 2)).contains(&lead)
    }
}

#[derive(Default)]
pub(super) struct Window {
    /// Each piece, with the time of its arrival.
    held: VecDeque<(Piece, Duration)>,
    /// The count of each stream's last packet to leave.
    left: BTreeMap<Stream, u64>,
}

impl Window {
    pub fn push(&mut self, piece: Piece, now: Duration) {
        let place = self.earlier_place(&piece).unwrap_or(self.held.len());
        // It must not keep those behind it waiting.
        let arrival = self.held.get(place).map_or(now, |(_, arrival)| *arrival);
        self.held.insert(place, (piece, arrival));
    }

    /// The next piece that is due.
    pub fn pop(&mut self, now: Duration) -> Option<Piece> {
        let is_full = self.held.len() > CAPACITY;
        let (piece, _) = self
            .held
            .pop_front_if(|(_, arrival)| is_full || now - *arrival >= HOLD)?;
        if let Some(number) = piece.number {
            self.left.insert(number.stream, number.count.raw);
        }
        Some(piece)
    }

    /// Where a late or repeated packet belongs. One that may follow a reset stays where it came.
    fn earlier_place(&self, piece: &Piece) -> Option<usize> {
        let number = piece.number.filter(|_| piece.is_whole)?;
        let mut place = None;
        for (index, (other, _)) in self.held.iter().enumerate().rev() {
            match other.number.filter(|other| other.stream == number.stream) {
                None => {}
                Some(Number { count, .. }) if number.is_overtaken_by(count.raw) => {
                    place = Some(index);
                }
                // A device that was reset may send the very same bytes again, from its packet 0.
                Some(Number { count, .. }) if count == number.count => {
                    return place.filter(|_| other.bytes == piece.bytes && count.raw != 0);
                }
                Some(_) => return place,
            }
        }
        let is_passed = |&count: &u64| count == number.count.raw || number.is_overtaken_by(count);
        place.filter(|_| !self.left.get(&number.stream).is_some_and(is_passed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A whole packet with an 8-bit count.
    fn packet(stream: u8, count: u8) -> Piece {
        Piece {
            bytes: vec![stream, count],
            number: Some(Number {
                stream: (0, stream.into(), None),
                count: Reading {
                    raw: count.into(),
                    bits: 8,
                },
                time: None,
            }),
            is_whole: true,
        }
    }

    /// The counts in the order in which they leave, when the pieces come `interval` apart.
    fn play(pieces: impl IntoIterator<Item = Piece>, interval: Duration) -> Vec<u8> {
        let (mut window, mut left) = (Window::default(), Vec::new());
        for (index, piece) in (0..).zip(pieces) {
            left.extend(std::iter::from_fn(|| window.pop(interval * index)));
            window.push(piece, interval * index);
        }
        left.extend(std::iter::from_fn(|| window.pop(Duration::MAX)));
        left.iter().map(|piece| piece.bytes[1]).collect()
    }

    fn one_stream(counts: &[u8], interval: Duration) -> Vec<u8> {
        play(counts.iter().map(|&count| packet(0, count)), interval)
    }

    #[test]
    fn late_packets_and_repeats_move_up_even_across_a_wrap() {
        let ordered = |counts: &[u8]| one_stream(counts, Duration::ZERO);
        assert_eq!(ordered(&[2, 1, 0, 5, 3]), [0, 1, 2, 3, 5]);
        assert_eq!(ordered(&[1, 2, 3, 1, 2]), [1, 1, 2, 2, 3]);
        assert_eq!(ordered(&[254, 1, 0, 255]), [254, 255, 0, 1]);
    }

    #[test]
    fn streams_are_ordered_apart() {
        let pieces = [(0, 9), (1, 3), (0, 8), (1, 4)].map(|(stream, count)| packet(stream, count));
        assert_eq!(play(pieces, Duration::ZERO), [8, 9, 3, 4]);
    }

    #[test]
    fn a_packet_that_misses_the_window_stays_where_it_came() {
        assert_eq!(one_stream(&[1, 3, 2], HOLD * 9 / 10), [1, 2, 3]);
        assert_eq!(one_stream(&[1, 3, 2], HOLD), [1, 3, 2]);
        let crowded = |others| {
            let crowd = (0..others).map(|_| packet(1, 0));
            let pieces = [packet(0, 3)].into_iter().chain(crowd);
            play(pieces.chain([packet(0, 2)]), Duration::ZERO)[0]
        };
        assert_eq!([CAPACITY - 1, CAPACITY].map(crowded), [2, 3]);
    }

    #[test]
    fn a_reset_is_not_taken_for_lateness() {
        let replay = [0, 1, 2, 0, 1, 2];
        assert_eq!(one_stream(&replay, Duration::ZERO), replay);
        let after_joining = [7, 8, 9, 10, 1, 2];
        assert_eq!(one_stream(&after_joining, HOLD / 3), after_joining);
        let mut rewritten = packet(0, 1);
        rewritten.bytes.push(0);
        let pieces = [packet(0, 1), packet(0, 2), rewritten];
        assert_eq!(play(pieces, Duration::ZERO), [1, 2, 1]);
    }

    #[test]
    fn the_start_of_a_packet_is_not_parted_from_its_rest() {
        let start = Piece {
            is_whole: false,
            ..packet(0, 1)
        };
        assert_eq!(play([packet(0, 2), start], Duration::ZERO), [2, 1]);
    }
}
