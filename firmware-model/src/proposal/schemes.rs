//! Compression, encryption and checksums, as a packet's scheme fields number them.

use std::fmt;
use std::io::{self, Write};
use std::vec::Vec;

use aes_gcm::aead::{Aead, KeyInit};
use aes_gcm::{Aes128Gcm, Aes256Gcm};
use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;
use lzma_rust2::{XzOptions, XzWriter};
use md5::{Digest, Md5};
use sha1::Sha1;

const NONCE_BYTES: usize = 12;

/// Its dictionary, of 256 KiB, is already larger than most packets.
const XZ_PRESET: u32 = 0;

/// What is done to a packet's content, in this order. The default is nothing.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Schemes {
    pub compression: Option<Compression>,
    /// AES-GCM: 12 random bytes of nonce, the ciphertext, and 16 bytes of tag.
    pub encryption: Option<Key>,
    pub checksum: Option<Checksum>,
}

/// A `compression_scheme`. The content is a whole file of that format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Compression {
    Bzip2 = 1,
    Gzip = 2,
    Xz = 3,
}

/// A `checksum_scheme`. `checksum` holds the CRC, or a digest's first four bytes read big-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Checksum {
    Md5 = 1,
    Sha1 = 2,
    Crc32 = 3,
}

/// An AES key. `Debug` does not show it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Key {
    Aes128([u8; 16]),
    Aes256([u8; 32]),
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Aes128(_) => "Aes128(..)",
            Self::Aes256(_) => "Aes256(..)",
        })
    }
}

impl Schemes {
    /// The values of the three scheme fields.
    pub(super) fn numbers(&self) -> [u8; 3] {
        [
            self.compression.map_or(0, |scheme| scheme as u8),
            self.encryption.is_some().into(),
            self.checksum.map_or(0, |scheme| scheme as u8),
        ]
    }

    pub(super) fn keep_content(&self) -> bool {
        self.compression.is_none() && self.encryption.is_none()
    }

    /// The content as it is sent, and its checksum.
    pub(super) fn apply(&self, plain: &[u8]) -> (Vec<u8>, u32) {
        let mut content = match self.compression {
            Some(scheme) => scheme.compress(plain).expect("memory takes any output"),
            None => plain.to_vec(),
        };
        if let Some(key) = &self.encryption {
            content = key.encrypt(&content);
        }
        let checksum = self.checksum.map_or(0, |scheme| scheme.of(&content));
        (content, checksum)
    }
}

impl Compression {
    fn compress(self, plain: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Bzip2 => {
                let mut encoder = BzEncoder::new(Vec::new(), bzip2::Compression::fast());
                encoder.write_all(plain)?;
                encoder.finish()
            }
            Self::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(plain)?;
                encoder.finish()
            }
            Self::Xz => {
                let mut encoder = XzWriter::new(Vec::new(), XzOptions::with_preset(XZ_PRESET))?;
                encoder.write_all(plain)?;
                encoder.finish()
            }
        }
    }
}

impl Key {
    /// The nonce is random because a count would repeat after a reset, which gives GCM's secrets away.
    fn encrypt(&self, plain: &[u8]) -> Vec<u8> {
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce).expect("the system has random numbers");
        let sealed = match self {
            Self::Aes128(key) => Aes128Gcm::new(key.into()).encrypt(&nonce.into(), plain),
            Self::Aes256(key) => Aes256Gcm::new(key.into()).encrypt(&nonce.into(), plain),
        };
        [
            &nonce[..],
            &sealed.expect("a packet is far below GCM's limit"),
        ]
        .concat()
    }
}

impl Checksum {
    fn of(self, content: &[u8]) -> u32 {
        let first_word = |digest: &[u8]| u32::from_be_bytes(std::array::from_fn(|at| digest[at]));
        match self {
            Self::Md5 => first_word(&Md5::digest(content)),
            Self::Sha1 => first_word(&Sha1::digest(content)),
            Self::Crc32 => crate::crc32::crc32(content),
        }
    }
}
