//! What the framer saw besides good packets, and what that says of why none is stored.

use hwtrace_analysis::figures::printable;
use hwtrace_ctf::{SchemeError, Uuid};

use crate::layout::Layout;
use crate::packet::Damage;
use crate::trouble::Trouble;

/// How much of the link's start is kept, to tell a text console from noise.
const SAMPLE_BYTES: usize = 256;

/// What the framer saw besides good packets.
#[derive(Debug, Default)]
pub(crate) struct Sightings {
    pub bytes: u64,
    sample: Vec<u8>,
    /// Set once there is metadata, to its UUID if it has one.
    expected: Option<Option<Uuid>>,
    /// Packets of unknown metadata since the last good one.
    pub foreign_packets: u64,
    foreign_uuid: Option<Uuid>,
    /// Packets that did not decrypt since the last one that did.
    pub locked_packets: u64,
    has_key: bool,
    has_unlocked: bool,
    pub damage: Option<Damage>,
    pub damaged_metadata: u64,
    pub bad_metadata: Option<String>,
    /// What the parser said of a text that stopped short.
    pub unfinished_metadata: Option<String>,
}

impl Sightings {
    pub fn new(given: Option<&Layout>) -> Self {
        Self {
            expected: given.map(Layout::uuid),
            ..Self::default()
        }
    }

    pub fn bytes_arrived(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        let room = SAMPLE_BYTES - self.sample.len();
        self.sample.extend(bytes.iter().take(room));
    }

    /// Whether the link's first `bytes` hold a whole header of this UUID, and so are not just the end
    /// of a packet that was under way.
    pub fn begins_with_header(&self, bytes: u64) -> bool {
        let start = self
            .sample
            .iter()
            .take(bytes as usize)
            .skip(size_of::<u32>());
        let start = Vec::from_iter(start.copied());
        (self.expected.flatten())
            .is_some_and(|it| memchr::memmem::find(&start, it.as_bytes()).is_some())
    }

    pub fn expect(&mut self, layout: &Layout) {
        self.expected = Some(layout.uuid());
        (self.foreign_packets, self.bad_metadata) = (0, None);
    }

    pub fn foreign_packet(&mut self, uuid: Option<Uuid>) {
        self.foreign_packets += 1;
        self.foreign_uuid = uuid;
    }

    /// Notes what is wrong with a packet's content, be that events or metadata.
    pub fn unreadable(&mut self, cause: SchemeError) {
        if matches!(cause, SchemeError::NoKey | SchemeError::WrongKey) {
            self.locked_packets += 1;
            self.has_key = cause == SchemeError::WrongKey;
        }
    }

    pub fn unreadable_metadata(&mut self, cause: SchemeError) {
        match cause {
            SchemeError::TooLarge(_) => self.bad_metadata = Some(Damage::from(cause).to_string()),
            _ => self.unreadable(cause),
        }
    }

    pub fn unlocked(&mut self) {
        (self.locked_packets, self.has_unlocked) = (0, true);
    }

    /// The key's fault, unless it has opened some packet.
    pub fn unproven_key(&self) -> Option<Trouble> {
        self.key_trouble().filter(|_| !self.has_unlocked)
    }

    fn key_trouble(&self) -> Option<Trouble> {
        (self.locked_packets > 0).then_some(match self.has_key {
            true => Trouble::WrongKey,
            false => Trouble::NoKey,
        })
    }

    /// The likeliest reason why no packet is being stored.
    pub fn trouble(&self, has_announced: bool) -> Trouble {
        let is_waiting = self.expected.is_none() && self.damaged_metadata == 0;
        let unfinished = self.unfinished_metadata.as_ref().filter(|_| is_waiting);
        if let Some(cause) = self.bad_metadata.as_ref().or(unfinished) {
            return Trouble::BadMetadata(cause.clone());
        }
        if let Some(trouble) = self.key_trouble() {
            return trouble;
        }
        match (
            self.foreign_packets,
            self.expected,
            self.foreign_uuid,
            self.damage,
        ) {
            (0 | 1, _, _, Some(damage)) => Trouble::Corrupt(damage),
            (_, None, ..) if self.damaged_metadata > 0 => Trouble::DamagedMetadata,
            (1.., None, ..) => Trouble::NoMetadata,
            (1.., Some(Some(expected)), Some(found), _) => Trouble::OtherUuid { found, expected },
            (1.., ..) => Trouble::OtherByteOrder,
            _ if has_announced => Trouble::NoData,
            _ => self.without_magic(),
        }
    }

    fn without_magic(&self) -> Trouble {
        let is_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        if self.bytes == 0 {
            Trouble::Silence
        } else if self.sample.iter().filter(is_text).count() * 10 >= self.sample.len() * 9 {
            let text = String::from_utf8_lossy(&self.sample);
            let line = text.trim().lines().next().unwrap_or_default();
            Trouble::Text(printable(&line.chars().take(40).collect::<String>()))
        } else {
            Trouble::Noise { bytes: self.bytes }
        }
    }
}
