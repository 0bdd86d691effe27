//! Undoes the schemes that a packet's context names: first the checksum, which `digest` checks,
//! then the cipher, which takes a `key`, and last the compression.

mod digest;
mod key;

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;

pub(crate) use self::digest::Digest;
pub use self::key::{Key, KeyError};
use crate::{Envelope, MetadataHeader};

/// Why a packet's content cannot be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemeError {
    /// A scheme's field holds a number that the proposal does not define.
    #[error("its {kind} scheme, {number}, is unknown")]
    Unknown {
        /// `compression`, `encryption` or `checksum`.
        kind: &'static str,
        /// The field's value.
        number: u64,
    },
    /// The content does not match its checksum.
    #[error("its checksum is wrong")]
    Checksum,
    /// The content is encrypted.
    #[error("it is encrypted, and there is no key; give one with --key-file")]
    NoKey,
    /// The cipher's tag does not match, which is all that GCM can tell.
    #[error("it does not decrypt: the key is wrong, unless the packet is damaged")]
    WrongKey,
    /// The content is not a whole file of the named format.
    #[error("it does not decompress as {0}")]
    Compression(&'static str),
    /// The content is refused before all of it has been decompressed.
    #[error("once decompressed it passes the limit of {0} bytes")]
    TooLarge(usize),
}

/// Decrypts and decompresses packets. It does not look at their [checksums](crate::Checksum).
#[derive(Clone, Debug)]
pub struct Unpacker {
    key: Option<Key>,
    limit_bytes: usize,
}

impl Unpacker {
    /// One that refuses packets which grow past `limit_bytes`.
    pub fn new(key: Option<Key>, limit_bytes: usize) -> Self {
        Self { key, limit_bytes }
    }

    /// The most bytes that a plain packet may have.
    pub fn limit_bytes(&self) -> usize {
        self.limit_bytes
    }

    /// Has `plain` hold the packet's envelope and then its events, and makes `envelope` describe
    /// that. `packet` ends where its content does.
    pub fn packet(
        &self,
        packet: &[u8],
        envelope: &mut Envelope,
        plain: &mut Vec<u8>,
    ) -> Result<(), SchemeError> {
        let start = envelope.content_bytes(0).start.min(packet.len());
        let (head, content) = packet.split_at(start);
        let [compression, encryption] =
            [envelope.compression_scheme, envelope.encryption_scheme].map(|it| it.unwrap_or(0));
        head.clone_into(plain);
        self.decompress(compression, &self.decrypt(encryption, content)?, plain)?;
        let bits = Some(8 * plain.len() as u64);
        (envelope.content_bits, envelope.packet_bits) = (bits, bits);
        envelope.content_is_rounded = true;
        Ok(())
    }

    /// The text in a metadata packet's `payload`.
    pub fn text<'a>(
        &self,
        header: &MetadataHeader,
        payload: &'a [u8],
    ) -> Result<Cow<'a, [u8]>, SchemeError> {
        let content = self.decrypt(header.encryption_scheme.into(), payload)?;
        if header.compression_scheme == 0 {
            return Ok(content);
        }
        let mut text = Vec::new();
        self.decompress(header.compression_scheme.into(), &content, &mut text)?;
        Ok(text.into())
    }

    fn decrypt<'a>(&self, number: u64, content: &'a [u8]) -> Result<Cow<'a, [u8]>, SchemeError> {
        let kind = "encryption";
        match (number, &self.key) {
            (0, _) => Ok(content.into()),
            (1, Some(key)) => Ok(key.decrypt(content).ok_or(SchemeError::WrongKey)?.into()),
            (1, None) => Err(SchemeError::NoKey),
            _ => Err(SchemeError::Unknown { kind, number }),
        }
    }

    /// Appends to `plain`. Files that were joined end to end are read as their own tools read them.
    fn decompress(&self, number: u64, file: &[u8], plain: &mut Vec<u8>) -> Result<(), SchemeError> {
        let kind = "compression";
        // The dictionary of xz grows with the output, whatever size its header declares.
        let (format, reader): (_, Box<dyn Read>) = match number {
            0 => ("plain", Box::new(file)),
            1 => ("bzip2", Box::new(MultiBzDecoder::new(file))),
            2 => ("gzip", Box::new(MultiGzDecoder::new(file))),
            3 => ("xz", Box::new(XzReader::new(file, true))),
            _ => return Err(SchemeError::Unknown { kind, number }),
        };
        let room = self.limit_bytes.saturating_sub(plain.len()) as u64;
        match reader.take(room.saturating_add(1)).read_to_end(plain) {
            Ok(count) if count as u64 > room => Err(SchemeError::TooLarge(self.limit_bytes)),
            Ok(_) => Ok(()),
            Err(_) => Err(SchemeError::Compression(format)),
        }
    }
}

impl Envelope {
    /// Whether the content is compressed or encrypted, so that it needs an [`Unpacker`].
    #[inline]
    pub fn is_packed(&self) -> bool {
        self.compression_scheme.max(self.encryption_scheme) > Some(0)
    }

    /// The bytes that the schemes apply to, in a packet whose content ends at bit `end`.
    #[inline]
    pub fn content_bytes(&self, end: u64) -> Range<usize> {
        self.events_offset.div_ceil(8) as usize..end.div_ceil(8) as usize
    }
}
