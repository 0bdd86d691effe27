//! zlib's CRC-32, at a few shifts for each 8 bytes and with a table of only 1 KiB.
//!
//! x³⁰⁰ + x¹⁵⁵ + x¹¹⁷ + x⁸⁹ + 1 is a multiple of the CRC's polynomial. So the CRC stays the same if
//! a bit is cleared and instead added to those 145, 183, 211 and 300 places on. That folds a message
//! into its last 40 bytes, and only they go through the table. The method is Sam Russell's "Chorba".

use crc::{CRC_32_ISO_HDLC, Crc};

static TABLE: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// How many words ahead a fold reaches.
const REACH: usize = 5;

pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks::<8>();
    let Some((folded, last)) = words.split_last_chunk::<REACH>() else {
        return TABLE.checksum(bytes);
    };
    // What is to be added to each of the next words. The CRC's initial value is the first such sum.
    let mut ahead = [u32::MAX.into(), 0, 0, 0, 0];
    for &word in folded {
        let word = u64::from_le_bytes(word) ^ ahead[0];
        ahead = [
            ahead[1],
            ahead[2] ^ (word << 17) ^ (word << 55),
            ahead[3] ^ (word >> 47) ^ (word >> 9) ^ (word << 19),
            ahead[4] ^ (word >> 45) ^ (word << 44),
            word >> 20,
        ];
    }
    let mut digest = TABLE.digest_with_initial(0);
    for (&word, sum) in last.iter().zip(ahead) {
        digest.update(&(u64::from_le_bytes(word) ^ sum).to_le_bytes());
    }
    digest.update(rest);
    digest.finalize()
}

#[test]
fn every_length_has_zlibs_crc() {
    let mut bytes = [0; 600];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    for len in 0..=bytes.len() {
        assert_eq!(crc32(&bytes[..len]), crc32fast::hash(&bytes[..len]));
    }
}
