//! What can be wrong with a packet.

use uuid::Uuid;

use crate::limits;

/// Why bytes are not the start of a packet of this trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EnvelopeError {
    /// The bytes stop short, and are right as far as they go.
    #[error("the packet's header or context is cut short")]
    NeedMore,
    /// The magic number is not CTF's.
    #[error("the packet's magic number is not 0xC1FC1FC1")]
    WrongMagic,
    /// The packet is of the trace with this UUID.
    #[error("the packet is of another trace, {0}")]
    WrongUuid(Uuid),
    /// The metadata declares no stream with this id.
    #[error("no stream has the id {0}")]
    UnknownStream(u64),
    /// The packet is not whole bytes or passes [`limits::PACKET_BYTES`], or its content is larger
    /// than it or smaller than its header and context.
    #[error("{}", describe_sizes(*content_bits, *packet_bits))]
    BadSize {
        /// The declared size of the content.
        content_bits: Option<u64>,
        /// The declared size of the packet.
        packet_bits: Option<u64>,
    },
    /// A field of the header or the context does not decode.
    #[error(transparent)]
    Field(DecodeError),
}

fn describe_sizes(content_bits: Option<u64>, packet_bits: Option<u64>) -> String {
    let packet = packet_bits.or(content_bits).unwrap_or(0);
    let content = content_bits.unwrap_or(packet);
    if packet > limits::PACKET_BYTES * 8 {
        format!(
            "a packet of {packet} bits passes the limit of {} GiB",
            limits::PACKET_BYTES >> 30
        )
    } else if content > packet {
        format!("a packet of {packet} bits cannot have {content} bits of content")
    } else if packet_bits.is_some() && !packet.is_multiple_of(8) {
        format!("a packet of {packet} bits is not whole bytes")
    } else {
        format!("{content} bits of content cannot hold the packet's header and context")
    }
}

/// Content that does not decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {} of the packet: {cause}", bit_offset / 8)]
#[non_exhaustive]
pub struct DecodeError {
    /// Where the event or the field at fault begins, from the packet's start.
    pub bit_offset: u64,
    /// What is wrong with it.
    pub cause: Cause,
}

/// Why content does not decode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The bytes given are fewer than the envelope declares.
    #[error("the packet is cut short")]
    Truncated,
    /// The envelope came from another decoder.
    #[error("the packet's envelope is not of this trace")]
    ForeignEnvelope,
    /// A field ends after the content does.
    #[error("the event runs past the end of the content")]
    Overrun,
    /// The stream declares no event with this id.
    #[error("no event has the id {0}")]
    UnknownEvent(u64),
    /// The event's header has no id, and the stream has not exactly one kind of event.
    #[error("nothing tells which event this is")]
    NoEventId,
    /// A variant has no option for its selector, which has these bits.
    #[error("a variant has no option for the value {0}")]
    NoChoice(u64),
    /// An integer of variable length needs more than 64 bits.
    #[error("an integer needs more than 64 bits")]
    LongInteger,
    /// The event's time does not fit 64 bits of nanoseconds.
    #[error("an event's time lies more than 292 years from its clock's origin")]
    TimeOutOfRange,
    /// The event takes no space, so the content would never end.
    #[error("the event takes no space")]
    EmptyEvent,
    /// Reading the values would pass [`limits::EMPTY_ELEMENTS`].
    #[error(
        "fields and elements that take no space pass the limit of {}",
        limits::EMPTY_ELEMENTS
    )]
    EmptyElements,
}

impl Cause {
    pub(crate) fn at(self, bit_offset: u64) -> DecodeError {
        DecodeError {
            bit_offset,
            cause: self,
        }
    }
}
