//! Follows the packets in an emitter's bytes, just enough to tell how far each stream has been sent.
//! Judging their content is left to the host and to Babeltrace.

use std::ops::Range;

use anyhow::{Result, ensure};

const DATA_MAGIC: u64 = 0xC1FC_1FC1;
const METADATA_MAGIC: u64 = 0x75D1_1D57;

// Where the wire format puts things. Both kinds of packet have their size in the same place.
const MAGIC: Range<usize> = 0..4;
const STREAM_ID: Range<usize> = 20..24;
const PACKET_SIZE: Range<usize> = 28..32;
const TIMESTAMP_END: Range<usize> = 40..48;

/// A data packet that has been sent whole.
pub struct Sent {
    pub stream_id: usize,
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
        if self.packet.len() < TIMESTAMP_END.end {
            return Ok(None);
        }
        let magic = self.field(MAGIC);
        ensure!(
            magic == DATA_MAGIC || magic == METADATA_MAGIC,
            "a packet began with {magic:#010X}, which is no magic number"
        );
        if (self.packet.len() as u64) < self.field(PACKET_SIZE) / 8 {
            return Ok(None);
        }
        let sent = Sent {
            stream_id: self.field(STREAM_ID) as usize,
            end_cycle: self.field(TIMESTAMP_END),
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
