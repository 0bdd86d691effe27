//! The packets that carry CTF 1.8 metadata text, on a link or in a `metadata` file.

use uuid::Uuid;

use crate::Checksum;
use crate::bits::{self, ByteOrder};

/// The header of a metadata packet. Text follows it up to `content_bits`, then padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MetadataHeader {
    /// The order of the header's own numbers.
    pub byte_order: ByteOrder,
    /// The trace's UUID.
    pub uuid: Uuid,
    /// The checksum of the content, or 0.
    pub checksum: u32,
    /// The size of header and content.
    pub content_bits: u32,
    /// The size of header, content and padding.
    pub packet_bits: u32,
    /// 0 none, 1 bzip2, 2 gzip, 3 xz.
    pub compression_scheme: u8,
    /// 0 none, 1 AES.
    pub encryption_scheme: u8,
    /// 0 none, 1 MD5, 2 SHA-1, 3 CRC-32.
    pub checksum_scheme: u8,
    /// CTF's major version.
    pub major: u8,
    /// CTF's minor version.
    pub minor: u8,
}

/// Why bytes are not the header of a metadata packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MetadataPacketError {
    /// The bytes stop short, and are right as far as they go.
    #[error("the metadata packet is cut short")]
    NeedMore,
    /// The bytes do not begin with [`MetadataHeader::MAGIC`].
    #[error("the metadata packet does not begin with the magic number 0x75D11D57")]
    WrongMagic,
    /// The sizes are not whole bytes, or do not hold header and content.
    #[error("a metadata packet of {packet_bits} bits cannot have {content_bits} bits of content")]
    BadSize {
        /// The declared size of header and content.
        content_bits: u32,
        /// The declared size of the packet.
        packet_bits: u32,
    },
}

impl MetadataHeader {
    /// A metadata packet's first four bytes, as a number.
    pub const MAGIC: u32 = 0x75D1_1D57;
    /// The header's length in bytes.
    pub const BYTES: usize = 37;

    /// The header of a CTF 1.8 packet with `payload_bytes` of plain text and no padding.
    ///
    /// Returns `None` if that is more than a packet holds, which is about 512 MiB.
    pub fn new(byte_order: ByteOrder, uuid: Uuid, payload_bytes: usize) -> Option<Self> {
        let bits = payload_bytes.checked_add(Self::BYTES)?.checked_mul(8)?;
        let bits = u32::try_from(bits).ok()?;
        Some(Self {
            byte_order,
            uuid,
            checksum: 0,
            content_bits: bits,
            packet_bits: bits,
            compression_scheme: 0,
            encryption_scheme: 0,
            checksum_scheme: 0,
            major: 1,
            minor: 8,
        })
    }

    /// Reads the header at the start of `bytes`, in the byte order that its magic number shows.
    pub fn read(bytes: &[u8]) -> Result<Self, MetadataPacketError> {
        let start = &bytes[..bytes.len().min(4)];
        let byte_order = if Self::MAGIC.to_le_bytes().starts_with(start) {
            ByteOrder::Little
        } else if Self::MAGIC.to_be_bytes().starts_with(start) {
            ByteOrder::Big
        } else {
            return Err(MetadataPacketError::WrongMagic);
        };
        let bytes: &[u8; Self::BYTES] = bytes.first_chunk().ok_or(MetadataPacketError::NeedMore)?;
        let word = |byte: u64| bits::extract(bytes, byte * 8, 32, byte_order) as u32;
        let (content_bits, packet_bits) = (word(24), word(28));
        if !(content_bits | packet_bits).is_multiple_of(8)
            || !(Self::BYTES as u32 * 8..=packet_bits).contains(&content_bits)
        {
            return Err(MetadataPacketError::BadSize {
                content_bits,
                packet_bits,
            });
        }
        Ok(Self {
            byte_order,
            uuid: Uuid::from_bytes(std::array::from_fn(|i| bytes[4 + i])),
            checksum: word(20),
            content_bits,
            packet_bits,
            compression_scheme: bytes[32],
            encryption_scheme: bytes[33],
            checksum_scheme: bytes[34],
            major: bytes[35],
            minor: bytes[36],
        })
    }

    /// The header as it is sent.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let word = match self.byte_order {
            ByteOrder::Little => u32::to_le_bytes,
            ByteOrder::Big => u32::to_be_bytes,
        };
        let mut bytes = [0; Self::BYTES];
        bytes[..4].copy_from_slice(&word(Self::MAGIC));
        bytes[4..20].copy_from_slice(self.uuid.as_bytes());
        bytes[20..24].copy_from_slice(&word(self.checksum));
        bytes[24..28].copy_from_slice(&word(self.content_bits));
        bytes[28..32].copy_from_slice(&word(self.packet_bits));
        bytes[32..].copy_from_slice(&[
            self.compression_scheme,
            self.encryption_scheme,
            self.checksum_scheme,
            self.major,
            self.minor,
        ]);
        bytes
    }

    /// Its `checksum`, as a field to verify.
    pub fn checksum_field(&self) -> Checksum {
        Checksum {
            offset: 160,
            bits: 32,
            value: Some(self.checksum.into()),
        }
    }

    /// The packet's length in bytes, padding included.
    pub fn packet_bytes(&self) -> usize {
        self.packet_bits as usize / 8
    }

    /// The content of the `packet` that this header begins, or `None` if that is cut short.
    pub fn payload<'a>(&self, packet: &'a [u8]) -> Option<&'a [u8]> {
        packet.get(Self::BYTES..self.content_bits as usize / 8)
    }
}
