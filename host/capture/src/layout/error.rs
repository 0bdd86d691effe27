//! Why a producer cannot be captured.

use hwtrace_ctf::{MetadataError, ModelError};

use super::fields::TRAILER_KEY;

/// Why a producer with this metadata cannot be captured.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum LayoutError {
    #[error(transparent)]
    Text(#[from] MetadataError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(
        "packets must begin with a 32-bit `magic` field to be found on a link; \
         turn the magic number on in the producer"
    )]
    NoMagic,
    #[error(
        "stream {0} has neither `packet_size` nor `content_size` in its packet context, \
         so nothing tells where its packets end"
    )]
    NoSize(u64),
    #[error("the packet header varies in size; move its strings and sequences to the context")]
    VaryingHeader,
    #[error("`{0}` in the packet header or context is larger than any packet")]
    HugeMember(String),
    #[error("`{TRAILER_KEY}` must be \"crc32\", the only trailer that this version knows")]
    UnknownTrailer,
    #[error(
        "events without packets can be found on a link only if they are aligned to bytes, no \
         more and no less, and have one timestamp at most; send them in packets"
    )]
    UnevenBareStream,
}
