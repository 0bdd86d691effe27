//! Remembers which packets the window gave up waiting for. No I/O happens here.
//!
//! The ledger has counted those as lost. If they were passed on when they come after all, it would
//! take one for a repeat and two in a row for a reset.

use std::collections::{BTreeMap, VecDeque};

use hwtrace_ctf::{Reading, bits};

use super::window::{Number, Stream};

/// How many of a stream's latest counts are remembered.
const MEMORY: u64 = 4096;

#[derive(Default)]
pub(super) struct Gaps(BTreeMap<Stream, History>);

struct History {
    latest: Number,
    /// Whether the packet that many counts before `latest` is missing.
    is_missing: VecDeque<bool>,
    /// Whether the last packet stepped back, and was not missing: a repeat, or else a reset.
    is_in_doubt: bool,
}

impl Gaps {
    /// Takes note of a packet that leaves the window, and tells whether it was given up on.
    pub fn is_too_late(&mut self, number: Number) -> bool {
        let history = self.0.entry(number.stream).or_insert_with(|| History {
            latest: number,
            is_missing: [false].into(),
            is_in_doubt: false,
        });
        let Some(lag) = lag(number.count, history.latest.count) else {
            history.advance(number);
            return false;
        };
        if history.is_in_doubt {
            self.0.remove(&number.stream);
            return false;
        }
        // Packet 0 may be the first after a reset, whatever went missing before.
        let is_too_late = number.count.raw != 0 && history.lacks(number, lag);
        history.is_in_doubt = !is_too_late;
        is_too_late
    }
}

impl History {
    fn advance(&mut self, number: Number) {
        let mask = bits::mask(number.count.bits);
        let lead = number.count.raw.wrapping_sub(self.latest.count.raw) & mask;
        let memory = MEMORY.min(mask / 2);
        for behind in (0..lead.min(memory)).rev() {
            self.is_missing.push_front(behind > 0);
        }
        self.is_missing.truncate(memory as usize);
        (self.latest, self.is_in_doubt) = (number, false);
    }

    /// No checksum has been checked yet, and a damaged count must not cost the packets that it
    /// seems to skip. So the time must be earlier too.
    fn lacks(&self, number: Number, counts_behind: u64) -> bool {
        let times = number.time.zip(self.latest.time);
        times.is_some_and(|(time, latest)| lag(time, latest).is_some())
            && self.is_missing.get(counts_behind.min(MEMORY) as usize) == Some(&true)
    }
}

/// How far a reading that may wrap is behind `latest`, if it is behind.
fn lag(reading: Reading, latest: Reading) -> Option<u64> {
    let mask = bits::mask(reading.bits);
    let lag = latest.raw.wrapping_sub(reading.raw) & mask;
    (1..=mask / 2).contains(&lag).then_some(lag)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of these packets are too late. Each is a count of `bits` bits, and a time.
    fn too_late_of(bits: u32, packets: impl IntoIterator<Item = (u64, u64)>) -> Vec<u64> {
        let mut gaps = Gaps::default();
        let numbers = packets.into_iter().map(|(count, time)| Number {
            stream: (0, 0, None),
            count: Reading { raw: count, bits },
            time: Some(Reading { raw: time, bits }),
        });
        let late = numbers.filter(|&number| gaps.is_too_late(number));
        late.map(|number| number.count.raw).collect()
    }

    fn too_late(bits: u32, counts: &[u64]) -> Vec<u64> {
        too_late_of(bits, counts.iter().map(|&count| (count, count)))
    }

    #[test]
    fn only_a_packet_that_was_skipped_is_too_late() {
        const FAR: u64 = 1 << 60;
        assert_eq!(too_late(32, &[1, 4, 4, 5, 2, 3, 6, 4]), [2, 3]);
        assert_eq!(too_late(8, &[253, 2, 255, 1]), [255, 1]);
        assert_eq!(too_late(64, &[1, FAR, FAR - 1, 2]), [FAR - 1]);
    }

    #[test]
    fn a_lone_repeat_keeps_the_gaps() {
        assert_eq!(too_late(32, &[0, 1, 2, 5, 6, 2, 7, 3, 4, 8]), [3, 4]);
    }

    #[test]
    fn a_reset_forgets_the_gaps() {
        assert!(too_late(32, &[0, 1, 4, 5, 0, 1, 2, 3]).is_empty());
        assert!(too_late(8, &[254, 3, 0, 1, 2]).is_empty());
    }

    #[test]
    fn a_damaged_count_makes_no_packet_late() {
        assert!(too_late_of(32, [1, 66, 3, 4].into_iter().zip(1..)).is_empty());
    }
}
