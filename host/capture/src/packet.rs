//! A packet that has passed every check, and the ways in which one can fail them.

use std::borrow::Cow;

use hwtrace_ctf::{DecodeError, Envelope, EnvelopeError, Scan, SchemeError};

use crate::amount::Moment;

/// Sizes are stored in bits, in as few as 32 of them, and our envelope can be the longer.
pub(crate) const MAX_PACKET_BYTES: usize = 500 << 20;

/// An event's values are held in memory while it is recast, at many times its size.
pub(crate) const EVENT_BYTES: u64 = 1 << 20;

/// A whole data packet whose checksum is right and whose events decode. Its bytes are
/// plain, whatever schemes they came in.
#[derive(Clone, Debug)]
pub(crate) struct Packet<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Boxed, so that a packet is a few words to move, whether it owns this or not.
    pub facts: Cow<'a, Box<Facts>>,
}

/// What checking a packet showed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    pub envelope: Envelope,
    /// Where the last event ends.
    pub content_bits: u64,
    /// Its times count from `timestamp_begin` as it was sent, or from 0 without one.
    pub scan: Scan,
    /// A CRC of the whole packet, by which a repeat is known.
    pub fingerprint: u32,
    /// When its last byte came.
    pub arrival: Moment,
    /// How many of the link's bytes before it may have been a packet, and were not readable.
    pub noise_bytes: u64,
    /// Whether events may be missing before it, though no count shows that.
    pub follows_gap: bool,
}

impl Packet<'_> {
    pub fn into_owned(self) -> Packet<'static> {
        Packet {
            bytes: Cow::Owned(self.bytes.into_owned()),
            facts: Cow::Owned(self.facts.into_owned()),
        }
    }
}

/// What is wrong with a packet that has the right magic number and UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Damage {
    #[error(transparent)]
    Envelope(EnvelopeError),
    #[error("its size passes the limit of {limit} bytes")]
    TooLarge { limit: usize },
    #[error("its content leaves no room for the CRC")]
    NoRoomForTrailer,
    #[error("its checksum is wrong")]
    Checksum,
    #[error(transparent)]
    Scheme(SchemeError),
    #[error("its events do not decode: {}", .0.cause)]
    Events(DecodeError),
    #[error("an event passes {} MiB, or is otherwise too large to recast as CTF 1.8", EVENT_BYTES >> 20)]
    TooLargeToRecast,
    #[error("it has no end")]
    Cut,
}

impl From<SchemeError> for Damage {
    fn from(error: SchemeError) -> Self {
        match error {
            SchemeError::Checksum => Self::Checksum,
            SchemeError::TooLarge(limit) => Self::TooLarge { limit },
            other => Self::Scheme(other),
        }
    }
}

impl Damage {
    /// Whether the packet could be right under metadata that declares more, or otherwise.
    pub(crate) fn may_lack_a_declaration(self) -> bool {
        matches!(
            self,
            Self::Events(_) | Self::Envelope(EnvelopeError::UnknownStream(_))
        )
    }
}
