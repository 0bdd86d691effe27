//! The bytes in one scan of the emitter's register: the host's half of `hwtrace_jtag.v`. No I/O happens here.

use super::chain::bits;

const KEY: [u8; 4] = 0xD5A3_68E9_u32.to_le_bytes();
const ASK: u8 = 1;
const HAS_NIBBLE: u8 = 2;
const ENDS_COMMAND: u8 = 4;
/// These zeros fetch the greeting and the last answer, through the longest chain.
const TAIL_BYTES: usize = 7;

const HELLO: u8 = 0xC7;
const IDLE: u8 = 0xB4;
const ESCAPE: u8 = 0xB5;
const ESCAPED: u8 = 0x80;

/// The emitter cannot hold the host back, so a byte for it comes at the end of this many asks.
pub const ASKS_PER_SENT_BYTE: usize = 32;

/// A scan that asks for so many bytes, and brings those of `sent` that it has room for.
pub fn request(asks: usize, sent: &[u8]) -> Vec<u8> {
    let mut body = vec![ASK; asks];
    for (turn, byte) in body.chunks_exact_mut(ASKS_PER_SENT_BYTE).zip(sent) {
        turn[ASKS_PER_SENT_BYTE - 2] |= byte << 4 | HAS_NIBBLE;
        turn[ASKS_PER_SENT_BYTE - 1] |= byte & 0xF0 | HAS_NIBBLE | ENDS_COMMAND;
    }
    [&KEY[..], &body, &[0; TAIL_BYTES]].concat()
}

/// Takes the emitter's bytes out of one scan's answer after another.
#[derive(Default)]
pub struct Unframer {
    is_escaped: bool,
}

impl Unframer {
    /// Adds them to `bytes`, unless no emitter has answered.
    pub fn take(&mut self, answer: &[u8], bytes: &mut Vec<u8>) -> Option<()> {
        let asks = answer.len().checked_sub(KEY.len() + TAIL_BYTES)?;
        let start = bits(answer).position(|bit| bit)?;
        let pairs = answer[start / 8..].windows(2);
        let mut aligned = pairs.map(|it| (u16::from_le_bytes([it[0], it[1]]) >> (start % 8)) as u8);
        if start < 8 * KEY.len() || aligned.len() <= asks || aligned.next() != Some(HELLO) {
            return None;
        }
        for byte in aligned.take(asks) {
            match (
                byte,
                std::mem::replace(&mut self.is_escaped, byte == ESCAPE),
            ) {
                (IDLE | ESCAPE, _) => {}
                (_, true) => bytes.push(byte ^ ESCAPED),
                (_, false) => bytes.push(byte),
            }
        }
        Some(())
    }
}
