//! Metadata that a device sends in-band, put together from its packets.

use std::borrow::Cow;

use hwtrace_ctf::{Metadata, MetadataError, fails_text_checksum, limits};

const TEXT_START: &[u8] = b"/* CTF 1.8";
const SHORTEST_DECLARATION: usize = 16;

/// The text that a device is announcing.
#[derive(Default)]
pub struct Announcement {
    /// Everything since the packet that began the text; empty while we wait for one.
    text: Vec<u8>,
    /// The last text that parsed, so that a repeat is known without parsing it.
    parsed: Vec<u8>,
    /// Where `text` went its own way, after repeating only a part of `parsed`.
    fork: Option<usize>,
    /// Whether `text` has grown since it was last looked at.
    grown: bool,
}

impl Announcement {
    /// Takes the text of one packet.
    pub fn add(&mut self, piece: &[u8]) {
        if piece.starts_with(TEXT_START) {
            self.text.clear();
            self.fork = None;
        } else if !self.is_continued_by(piece) {
            return;
        } else if self.expected().is_some_and(|rest| !agree(rest, piece)) {
            self.fork = Some(self.text.len());
        }
        // One byte past the limit is enough for the parser to refuse it.
        let room = (limits::METADATA_BYTES + 1).saturating_sub(self.text.len());
        self.text.extend(piece.iter().take(room));
        self.grown = true;
    }

    /// Whether `piece` goes on from the text so far.
    pub fn is_continued_by(&self, piece: &[u8]) -> bool {
        // No metadata declares the same thing twice in a row.
        let is_echo = piece.len() >= SHORTEST_DECLARATION
            && piece.contains(&b';')
            && self.text.ends_with(piece);
        !(self.text.is_empty()
            || piece.starts_with(TEXT_START)
            || is_echo
            || self.is_stray_repeat(piece))
    }

    /// Notes that a packet was lost. A text with a hole in it could still parse, and mislead.
    pub fn interrupt(&mut self) {
        if !self.parsed.starts_with(&self.text) {
            self.text.clone_from(&self.parsed);
            self.fork = None;
        }
    }

    /// Whether the device announces at all, and so may yet declare more.
    pub fn is_in_use(&self) -> bool {
        !self.parsed.is_empty()
    }

    /// Whether [`take_new`](Self::take_new) has anything to look at.
    #[inline]
    pub fn has_grown(&self) -> bool {
        self.grown
    }

    /// The metadata, if the text is new; or why it does not parse.
    pub fn take_new(&mut self) -> Option<Result<Metadata, MetadataError>> {
        if !std::mem::take(&mut self.grown) || self.parsed.starts_with(&self.text) {
            return None;
        }
        if fails_text_checksum(&self.text) {
            return None;
        }
        let extended = self.take_as_addition();
        match extended.map_or_else(|| Metadata::from_bytes(&self.text), Ok) {
            Ok(metadata) => {
                self.parsed.clone_from(&self.text);
                self.fork = None;
                Some(Ok(metadata))
            }
            Err(error) => {
                if !error.is_incomplete() {
                    self.interrupt();
                }
                Some(Err(error))
            }
        }
    }

    /// Forgets what was announced, because another device has taken over the link.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    /// A device may repeat its first text without what it appended since, and then append more.
    fn take_as_addition(&mut self) -> Option<Metadata> {
        let whole = [&self.parsed, &self.text[self.fork?..]].concat();
        let metadata = Metadata::from_bytes(&whole).ok()?;
        self.text = whole;
        Some(metadata)
    }

    /// What is still to come, if the known text is being repeated.
    fn expected(&self) -> Option<&[u8]> {
        let rest = self.parsed.strip_prefix(self.text.as_slice());
        rest.filter(|rest| !rest.is_empty())
    }

    /// Whether `piece` belongs to a repeat of the known text, of which an earlier packet vanished.
    fn is_stray_repeat(&self, piece: &[u8]) -> bool {
        self.parsed.starts_with(&self.text)
            && !self.expected().is_some_and(|rest| agree(rest, piece))
            && memchr::memmem::find(&self.parsed, piece).is_some()
    }
}

/// Whether the shorter text begins the longer.
fn agree(one: &[u8], other: &[u8]) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

/// The text in a metadata packet's plain content, if that is what it holds.
pub fn as_text(mut text: Cow<'_, [u8]>) -> Option<Cow<'_, [u8]>> {
    // A packet may begin or end within a character, but holds no other broken one.
    let continuing = text
        .iter()
        .take(3)
        .take_while(|byte| **byte & 0xC0 == 0x80)
        .count();
    let broken =
        str::from_utf8(&text[continuing..]).is_err_and(|error| error.error_len().is_some());
    if broken {
        return None;
    }
    // Firmware may well send its string's terminator.
    while text.last() == Some(&0) {
        text.to_mut().pop();
    }
    Some(text)
}
