//! Metadata that a device sends in-band, put together from its packets.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::GzDecoder;
use hwtrace_ctf::{Metadata, MetadataHeader, limits};

const TEXT_START: &[u8] = b"/* CTF 1.8";
const SCHEME_GZIP: u8 = 2;

/// The text that a device is announcing.
#[derive(Default)]
pub struct Announcement {
    /// Everything since the packet that began the text; empty while we wait for one.
    text: Vec<u8>,
    /// The last text that parsed, so that a repeat is known without parsing it.
    parsed: Vec<u8>,
    /// Whether `text` has grown since it was last looked at.
    grown: bool,
}

impl Announcement {
    /// Takes the content of one packet, and tells whether it held text.
    pub fn add(&mut self, header: &MetadataHeader, payload: &[u8], limit: usize) -> bool {
        let Some(piece) = plain_text(header, payload, limit) else {
            self.interrupt();
            return false;
        };
        // Firmware may well send its string's terminator.
        let piece = &piece[..piece
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |at| at + 1)];
        if piece.starts_with(TEXT_START) {
            self.text.clear();
        } else if self.text.is_empty() || self.is_stray_repeat(piece) {
            return true;
        }
        // One byte past the limit is enough for the parser to refuse it.
        let room = (limits::METADATA_BYTES + 1).saturating_sub(self.text.len());
        self.text.extend(piece.iter().take(room));
        self.grown = true;
        true
    }

    /// Notes that a packet was lost. A text with a hole in it could still parse, and mislead.
    pub fn interrupt(&mut self) {
        if !self.parsed.starts_with(&self.text) {
            self.text.clone_from(&self.parsed);
        }
    }

    /// Whether [`take_new`](Self::take_new) has anything to look at.
    #[inline]
    pub fn has_grown(&self) -> bool {
        self.grown
    }

    /// The metadata, if the text is new and whole; or why it will never parse.
    pub fn take_new(&mut self) -> Option<Result<Metadata, String>> {
        if !std::mem::take(&mut self.grown) || self.parsed.starts_with(&self.text) {
            return None;
        }
        match Metadata::from_bytes(&self.text) {
            Ok(metadata) => {
                self.parsed.clone_from(&self.text);
                Some(Ok(metadata))
            }
            Err(error) if error.is_incomplete() => None,
            Err(error) => {
                self.interrupt();
                Some(Err(error.to_string()))
            }
        }
    }

    /// Forgets what was announced, because another device has taken over the link.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    /// Whether `piece` belongs to a repeat of the known text, of which an earlier packet vanished.
    fn is_stray_repeat(&self, piece: &[u8]) -> bool {
        self.parsed
            .strip_prefix(self.text.as_slice())
            .is_some_and(|expected| {
                let resumes = expected.starts_with(piece)
                    || !expected.is_empty() && piece.starts_with(expected);
                !resumes && memchr::memmem::find(&self.parsed, piece).is_some()
            })
    }
}

fn plain_text<'a>(
    header: &MetadataHeader,
    payload: &'a [u8],
    limit: usize,
) -> Option<Cow<'a, [u8]>> {
    let text = match (header.compression_scheme, header.encryption_scheme) {
        (0, 0) => Cow::Borrowed(payload),
        (SCHEME_GZIP, 0) => {
            let (mut text, mut inflated) =
                (Vec::new(), GzDecoder::new(payload).take(limit as u64 + 1));
            inflated.read_to_end(&mut text).ok()?;
            Cow::Owned(text)
        }
        _ => return None,
    };
    // A packet may begin or end within a character, but holds no other broken one.
    let continuing = text
        .iter()
        .take(3)
        .take_while(|byte| **byte & 0xC0 == 0x80)
        .count();
    let broken =
        str::from_utf8(&text[continuing..]).is_err_and(|error| error.error_len().is_some());
    (text.len() <= limit && !broken).then_some(text)
}
