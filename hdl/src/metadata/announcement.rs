//! The metadata's text, as CTF 1.8 metadata packets: compressed, checksummed and of equal size.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use hwtrace_ctf::{ByteOrder, MetadataHeader};
use uuid::Uuid;

use crate::description::PacketSize;
use crate::plan::{Memory, Plan};

const GZIP: u8 = 2;
const CRC_32: u8 = 3;

pub struct Announcement {
    /// All the packets, less the zeros that end the last. It is whole words.
    pub rom: Vec<u8>,
    /// The width of the ROM's words.
    pub word_bits: u32,
    pub packets: u64,
    pub packet_bytes: u64,
}

impl Announcement {
    pub fn of(plan: &Plan, uuid: Uuid, text: &str) -> Self {
        let contents = match plan.description.packet {
            PacketSize::AtMost(bytes) => split(text, bytes as usize - MetadataHeader::BYTES),
            _ => vec![compressed(text.as_bytes())],
        };
        let longest = contents.iter().map(Vec::len).max().unwrap_or(0) + MetadataHeader::BYTES;
        let unit_bytes = plan
            .description
            .packet
            .fixed()
            .unwrap_or(plan.wire.beat_bytes().max(4));
        let packet_bytes = longest.next_multiple_of(unit_bytes as usize);

        let mut rom = Vec::new();
        for content in &contents {
            let mut header = MetadataHeader::new(ByteOrder::Little, uuid, content.len())
                .expect("a description is far smaller than a packet can be");
            header.compression_scheme = GZIP;
            header.checksum_scheme = CRC_32;
            header.checksum = crc32fast::hash(content);
            header.packet_bits = 8 * packet_bytes as u32;
            rom.resize(rom.len().next_multiple_of(packet_bytes), 0);
            rom.extend([&header.to_bytes()[..], content].concat());
        }
        rom.resize(rom.len().next_multiple_of(4), 0);
        Self {
            rom,
            word_bits: plan.wire.beat_bits.min(32),
            packets: contents.len() as u64,
            packet_bytes: packet_bytes as u64,
        }
    }

    /// How many words the ROM has.
    pub fn words(&self) -> u64 {
        8 * self.rom.len() as u64 / u64::from(self.word_bits)
    }

    pub fn memory(&self) -> Memory {
        Memory {
            is_rom: true,
            ..Memory::ram(self.words().next_power_of_two().ilog2(), self.word_bits)
        }
    }
}

/// Cuts the text into nearly the fewest pieces that each compress to `room` bytes. If there are
/// several, the text gets a checksum, because it might parse without one of them.
fn split(text: &str, room: usize) -> Vec<Vec<u8>> {
    let whole = compressed(text.as_bytes());
    if whole.len() <= room {
        return vec![whole];
    }
    let text = hwtrace_ctf::with_text_checksum(text);
    let mut count = whole.len().div_ceil(room);
    loop {
        let pieces = text.as_bytes().chunks(text.len().div_ceil(count));
        let pieces = pieces.map(|piece| Some(compressed(piece)).filter(|it| it.len() <= room));
        match pieces.collect() {
            Some(pieces) => return pieces,
            None => count += count.div_ceil(16),
        }
    }
}

fn compressed(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    let written = encoder.write_all(text);
    written.and(encoder.finish()).expect("a Vec takes it all")
}
