//! The key of AES-GCM. No message and no `Debug` shows any of it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use aes_gcm::aead::{Aead, KeyInit};
use aes_gcm::{Aes128Gcm, Aes256Gcm};

const NONCE_BYTES: usize = 12;

/// An AES key of 128 or 256 bits, parsed from hexadecimal text.
///
/// ```
/// use hwtrace_ctf::Key;
///
/// assert!("000102030405060708090a0b0c0d0e0f\n".parse::<Key>().is_ok());
/// assert!("0x00010203, 0x04050607".parse::<Key>().is_err());
/// ```
#[derive(Clone)]
pub struct Key(Cipher);

#[derive(Clone)]
enum Cipher {
    Aes128(Arc<Aes128Gcm>),
    Aes256(Arc<Aes256Gcm>),
}

/// Why a text is no [`Key`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// It holds more than digits and what may separate them.
    #[error("it must hold only hexadecimal digits, as `openssl rand -hex 32` writes them")]
    NotHexadecimal,
    /// It has this many digits.
    #[error("it has {0} hexadecimal digits, but an AES key has 32 or 64")]
    Length(usize),
}

impl Key {
    /// `sealed` is the nonce, the ciphertext and the tag.
    pub(super) fn decrypt(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        match &self.0 {
            Cipher::Aes128(cipher) => cipher.decrypt(nonce.into(), rest).ok(),
            Cipher::Aes256(cipher) => cipher.decrypt(nonce.into(), rest).ok(),
        }
    }
}

impl FromStr for Key {
    type Err = KeyError;

    /// The digits may come in groups, as in `00 01`, `00:01` or `0x00, 0x01`.
    fn from_str(text: &str) -> Result<Self, KeyError> {
        let text = text.to_ascii_lowercase();
        let groups = text.split(|c: char| c.is_whitespace() || matches!(c, ':' | ',' | '\u{feff}'));
        let digits: String = groups.map(|it| it.trim_start_matches("0x")).collect();
        if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(KeyError::NotHexadecimal);
        }
        let bytes = hex::decode(&digits).unwrap_or_default();
        let short = Aes128Gcm::new_from_slice(&bytes).map(|it| Cipher::Aes128(it.into()));
        short
            .or_else(|_| Aes256Gcm::new_from_slice(&bytes).map(|it| Cipher::Aes256(it.into())))
            .map(Self)
            .map_err(|_| KeyError::Length(digits.len()))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
