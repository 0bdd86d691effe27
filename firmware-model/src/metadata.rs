//! The metadata as in-band packets.

use crate::crc32::crc32;
use crate::schema::TraceSchema;
use crate::wire::{self, WORD_BYTES};
use crate::writer::Writer;

const MAGIC: u64 = 0x75D1_1D57;
const HEADER_BYTES: usize = 37;
const CTF_VERSION: [u8; 2] = [1, 8];
/// Neither compressed nor encrypted, with a CRC-32.
const PLAIN_SCHEMES: [u8; 3] = [0, 0, 3];

/// A trace's description for its readers: the `METADATA` that [`trace!`](crate::trace) defines.
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    #[cfg(feature = "std")]
    pub(crate) schema: &'static TraceSchema,
    text: &'static str,
    uuid: [u8; 16],
}

impl Metadata {
    #[doc(hidden)]
    pub const fn new(_schema: &'static TraceSchema, text: &'static [u8], uuid: [u8; 16]) -> Self {
        match str::from_utf8(text) {
            Ok(text) => Self {
                #[cfg(feature = "std")]
                schema: _schema,
                text,
                uuid,
            },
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

    /// Gives `write` the whole text as one in-band packet, in a few parts. It needs no buffer.
    pub fn write_packet(&self, write: impl FnMut(&[u8])) {
        let text = self.text.as_bytes();
        write_packet(self.uuid, PLAIN_SCHEMES, crc32(text), text, write);
    }

    /// The length of that packet.
    pub const fn packet_bytes(&self) -> usize {
        (HEADER_BYTES + self.text.len()).next_multiple_of(WORD_BYTES)
    }

    /// The text as in-band packets that each fit a buffer.
    pub const fn announce(&self) -> Announcement {
        Announcement {
            rest: self.text.as_bytes(),
            uuid: self.uuid,
        }
    }
}

/// The metadata packets that are still to be sent. Data packets may come between them.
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

        let mut len = 0;
        write_packet(self.uuid, PLAIN_SCHEMES, crc32(text), text, |part| {
            buffer[len..][..part.len()].copy_from_slice(part);
            len += part.len();
        });
        Some(&buffer[..len])
    }
}

/// Gives `write` a metadata packet's header, its content and its padding.
pub(crate) fn write_packet(
    uuid: [u8; 16],
    schemes: [u8; 3],
    checksum: u32,
    content: &[u8],
    mut write: impl FnMut(&[u8]),
) {
    let content_bytes = HEADER_BYTES + content.len();
    let packet_bytes = content_bytes.next_multiple_of(WORD_BYTES);
    let mut header = [0; HEADER_BYTES];
    let mut writer = Writer::new(&mut header);
    writer.put(MAGIC, 32);
    writer.put_bytes(&uuid);
    writer.put(checksum.into(), 32);
    writer.put(8 * content_bytes as u64, 32);
    writer.put(8 * packet_bytes as u64, 32);
    writer.put_bytes(&schemes);
    writer.put_bytes(&CTF_VERSION);
    write(&header);
    write(content);
    write(&[0; WORD_BYTES][..packet_bytes - content_bytes]);
}
