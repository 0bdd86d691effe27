//! The metadata as in-band packets.

use crate::wire::{self, WORD_BYTES};
use crate::writer::Writer;

const MAGIC: u64 = 0x75D1_1D57;
const HEADER_BYTES: usize = 37;
const UNCOMPRESSED: u8 = 0;
const UNENCRYPTED: u8 = 0;
const CHECKSUM_CRC32: u8 = 3;
const CTF_MAJOR: u8 = 1;
const CTF_MINOR: u8 = 8;

/// A trace's description for its readers: the `METADATA` that [`trace!`](crate::trace) defines.
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    text: &'static str,
    uuid: [u8; 16],
}

impl Metadata {
    #[doc(hidden)]
    pub const fn new(text: &'static [u8], uuid: [u8; 16]) -> Self {
        match str::from_utf8(text) {
            Ok(text) => Self { text, uuid },
            Err(_) => panic!("metadata is made of whole strings"),
        }
    }

    /// The CTF 1.8 text, as a trace's `metadata` file holds it.
    pub const fn text(&self) -> &'static str {
        self.text
    }

    /// The trace's UUID: a hash of the text, so a changed layout cannot pass for the old one.
    pub const fn uuid(&self) -> [u8; 16] {
        self.uuid
    }

    /// Starts sending the text in-band. Do so after reset, and now and then for a host that joins late.
    pub const fn announce(&self) -> Announcement {
        Announcement {
            rest: self.text.as_bytes(),
            uuid: self.uuid,
        }
    }
}

/// The metadata packets that are still to be sent. Send them in a row, between data packets.
#[derive(Clone, Debug)]
pub struct Announcement {
    rest: &'static [u8],
    uuid: [u8; 16],
}

impl Announcement {
    /// Builds the next packet in `buffer`, with as much text as fits. `None` once all is sent.
    ///
    /// # Panics
    /// If `buffer` is below [`MIN_BUFFER_BYTES`](crate::MIN_BUFFER_BYTES).
    pub fn next_packet<'a>(&mut self, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        if self.rest.is_empty() {
            return None;
        }
        let room = wire::usable_bytes(buffer) - HEADER_BYTES;
        let (text, rest) = self.rest.split_at(room.min(self.rest.len()));
        self.rest = rest;

        let content_bytes = HEADER_BYTES + text.len();
        let packet = &mut buffer[..content_bytes.next_multiple_of(WORD_BYTES)];
        let packet_bytes = packet.len();
        let mut writer = Writer::new(packet);
        writer.put(MAGIC, 32);
        writer.put_bytes(&self.uuid);
        writer.put(wire::crc32(text).into(), 32);
        writer.put(8 * content_bytes as u64, 32);
        writer.put(8 * packet_bytes as u64, 32);
        writer.put_bytes(&[
            UNCOMPRESSED,
            UNENCRYPTED,
            CHECKSUM_CRC32,
            CTF_MAJOR,
            CTF_MINOR,
        ]);
        writer.put_bytes(text);
        writer.finish();
        Some(packet)
    }
}
