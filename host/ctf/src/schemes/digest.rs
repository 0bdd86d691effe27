//! MD5, SHA-1 and CRC-32, and how a `checksum` field holds each.

use md5::{Digest as _, Md5};
use sha1::Sha1;

use super::SchemeError;
use crate::{Checksum, bits};

/// The checksum of content that comes a part at a time.
pub(crate) enum Digest {
    Md5(Md5),
    Sha1(Sha1),
    Crc32(crc32fast::Hasher),
}

impl Digest {
    /// For a `checksum_scheme` other than 0.
    pub fn new(number: u64) -> Result<Self, SchemeError> {
        let kind = "checksum";
        match number {
            1 => Ok(Self::Md5(Md5::new())),
            2 => Ok(Self::Sha1(Sha1::new())),
            Checksum::SCHEME_CRC32 => Ok(Self::Crc32(crc32fast::Hasher::new())),
            _ => Err(SchemeError::Unknown { kind, number }),
        }
    }

    pub fn update(&mut self, part: &[u8]) {
        match self {
            Self::Md5(digest) => digest.update(part),
            Self::Sha1(digest) => digest.update(part),
            Self::Crc32(digest) => digest.update(part),
        }
    }

    /// Compares it with the `field` of `packet`.
    pub fn verify(self, field: &Checksum, packet: &[u8]) -> Result<(), SchemeError> {
        match self {
            Self::Md5(digest) => field.verify_start(packet, &digest.finalize()),
            Self::Sha1(digest) => field.verify_start(packet, &digest.finalize()),
            Self::Crc32(digest) => field.verify_crc32(packet, digest.finalize()),
        }
    }
}

impl Checksum {
    /// The `checksum_scheme` of CRC-32.
    pub const SCHEME_CRC32: u64 = 3;

    /// Checks this field of `packet` against the packet's `content`. Scheme 0 checks nothing.
    pub fn verify(&self, packet: &[u8], scheme: u64, content: &[u8]) -> Result<(), SchemeError> {
        if scheme == 0 {
            return Ok(());
        }
        let mut digest = Digest::new(scheme)?;
        digest.update(content);
        digest.verify(self, packet)
    }

    /// The same, where the content's CRC-32 is at hand. A narrow integer holds its low bits.
    #[inline]
    pub fn verify_crc32(&self, packet: &[u8], crc: u32) -> Result<(), SchemeError> {
        match self.value {
            Some(value) => judge(value == u64::from(crc) & bits::mask(self.bits as u32)),
            None => self.verify_start(packet, &crc.to_be_bytes()),
        }
    }

    /// The field holds as much of the digest's start as it has room for.
    fn verify_start(&self, packet: &[u8], digest: &[u8]) -> Result<(), SchemeError> {
        let length = digest.len().min(self.bits as usize / 8);
        let start = (self.offset / 8) as usize;
        judge(match self.value {
            None => packet.get(start..start + length) == Some(&digest[..length]),
            value => value == bits::read(digest, 0, self.bits as u32, bits::ByteOrder::Big),
        })
    }
}

fn judge(is_right: bool) -> Result<(), SchemeError> {
    is_right.then_some(()).ok_or(SchemeError::Checksum)
}
