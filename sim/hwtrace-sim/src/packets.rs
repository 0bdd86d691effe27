//! Follows the packets in an emitter's bytes, just enough to tell how far each stream has been sent.
//! Judging their content is left to the host and to Babeltrace.

use std::ops::Range;

use anyhow::{Result, ensure};

const DATA_MAGIC: u64 = 0xC1FC_1FC1;
const METADATA_MAGIC: u64 = 0x75D1_1D57;

const MAGIC: Range<usize> = 0..4;
/// The stream's id, the content's size and the packet's size follow the UUID, with 16 or 32 bits each.
const AFTER_UUID: usize = 20;
/// No packet is shorter, and all that is read here lies before it.
const HEAD_BYTES: usize = 48;

/// A data packet that has been sent whole.
pub struct Sent {
    /// Its stream.
    pub stream_id: usize,
    /// Its `timestamp_end`.
    pub end_cycle: u64,
}

/// Takes the bytes of an undamaged link, from a reset on.
#[derive(Default)]
pub struct Packets {
    packet: Vec<u8>,
}

impl Packets {
    /// Takes a byte, and returns the data packet that it ends, if any.
    pub fn push(&mut self, byte: u8) -> Result<Option<Sent>> {
        self.packet.push(byte);
        if self.packet.len() < HEAD_BYTES {
            return Ok(None);
        }
        let magic = self.field(MAGIC);
        ensure!(
            magic == DATA_MAGIC || magic == METADATA_MAGIC,
            "a packet began with {magic:#010X}, which is no magic number"
        );
        // The upper half of a 32-bit id is zero, and a 16-bit size of the content is not.
        let is_short = magic == DATA_MAGIC && self.field(AFTER_UUID + 2..AFTER_UUID + 4) != 0;
        let width = if is_short { 2 } else { 4 };
        let [id, _, size, begin] = [0, 1, 2, 3].map(|index| AFTER_UUID + index * width);
        if (self.packet.len() as u64) < self.field(size..size + width) / 8 {
            return Ok(None);
        }
        let sent = Sent {
            stream_id: self.field(id..id + width) as usize,
            end_cycle: self.field(begin + 8..begin + 16),
        };
        self.packet.clear();
        Ok((magic == DATA_MAGIC).then_some(sent))
    }

    /// Whether the next byte begins a packet.
    pub fn at_boundary(&self) -> bool {
        self.packet.is_empty()
    }

    fn field(&self, place: Range<usize>) -> u64 {
        self.packet[place]
            .iter()
            .rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}
