//! CRCs of ranges of the framer's buffer, in linear time however the ranges overlap.
//!
//! Each false header can claim the next 16 MiB, and the one after it nearly the same bytes. So
//! where a long range overlaps an earlier one, its CRC is worked out from those of two prefixes.

use std::ops::Range;

use crc32fast::Hasher;

/// The distance between the prefixes that are remembered.
const STRIDE: usize = 256;

/// A range up to this long is hashed about as quickly as it is worked out.
const SHORT: usize = 16 * STRIDE;

/// What is known of one buffer, which may grow. Start afresh when its bytes move.
#[derive(Default)]
pub struct Crcs {
    hashed_to: usize,
    /// Element `i` is the CRC of the buffer's first `(i + 1) * STRIDE` bytes.
    prefixes: Vec<u32>,
}

impl Crcs {
    #[inline]
    pub fn of(&mut self, buffer: &[u8], range: Range<usize>) -> u32 {
        if range.len() <= SHORT || range.start >= self.hashed_to {
            self.hashed_to = self.hashed_to.max(range.end);
            return crc32fast::hash(&buffer[range]);
        }
        // A CRC is linear: that of the whole is the head's, moved past the tail, XOR the tail's.
        let mut head = Hasher::new_with_initial(self.prefix(buffer, range.start));
        head.combine(&Hasher::new_with_initial_len(0, range.len() as u64));
        head.finalize() ^ self.prefix(buffer, range.end)
    }

    fn prefix(&mut self, buffer: &[u8], length: usize) -> u32 {
        while self.prefixes.len() < length / STRIDE {
            let known = self.prefixes.len();
            let next = self.continued(buffer, known, (known + 1) * STRIDE);
            self.prefixes.push(next);
        }
        self.continued(buffer, length / STRIDE, length)
    }

    /// The CRC of the first `length` bytes, carried on from that of the first `strides`.
    fn continued(&self, buffer: &[u8], strides: usize, length: usize) -> u32 {
        let known = self.prefixes[..strides].last().copied().unwrap_or(0);
        let mut hasher = Hasher::new_with_initial(known);
        hasher.update(&buffer[strides * STRIDE..length]);
        hasher.finalize()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_ranges_get_their_own_crcs() {
        let buffer: Vec<u8> = (0..20_000_u32).map(|i| (i * i / 7) as u8).collect();
        let mut crcs = Crcs::default();
        for start in (0..3000).step_by(64) {
            let range = start..buffer.len() - 3 * start;
            assert_eq!(
                crcs.of(&buffer, range.clone()),
                crc32fast::hash(&buffer[range])
            );
        }
        assert!(!crcs.prefixes.is_empty());
    }
}
