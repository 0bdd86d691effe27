//! Layouts of the proposal before CTF 1.7 that Babeltrace cannot read, recast so that it can.
//!
//! | Declared | Stored |
//! |---|---|
//! | a variant whose tag lies in an earlier scope | with a copy of the tag, `_NAME_tag`, at the start of its own |
//! | an event's context with a variant or a sequence | as the payload's member `context` |
//! | a floating-point number that is neither a `float` nor a `double` | as a `double` |
//!
//! `types` recasts the metadata and `values` the events, which are the only ones that are not
//! stored as they came.

mod types;
mod values;

use std::borrow::Cow;

use hwtrace_ctf::{Decoder, Dialect, Metadata, ModelError};

use self::types::Copies;
use self::values::Writer;
use crate::packet::{Damage, Packet};

/// An event's values are held in memory while it is recast, at many times its size.
pub(crate) const EVENT_BYTES: u64 = 1 << 20;

/// Keeps a stored packet's size within its 32 bits.
const PACKET_BYTES: usize = crate::Options::MAX_PACKET_CEILING;

#[derive(Debug)]
pub(crate) struct Recast {
    /// Of the packets once they are recast.
    pub decoder: Decoder,
    /// For each stream class that needs it.
    streams: Vec<Option<Copies>>,
}

impl Recast {
    /// `None` if the packets can be stored as they are.
    pub fn new(wire: &Metadata) -> Result<Option<Self>, ModelError> {
        if wire.dialect != Dialect::Proposal {
            return Ok(None);
        }
        let mut metadata = wire.clone();
        let streams = metadata.streams.iter_mut();
        let streams: Vec<_> = streams.map(|stream| types::recast(wire, stream)).collect();
        if streams.iter().all(Option::is_none) {
            return Ok(None);
        }
        let decoder = Decoder::new(metadata.into())?;
        Ok(Some(Self { decoder, streams }))
    }

    /// `packet`, which `wire` decodes, with the same envelope and its events recast.
    pub fn apply<'a>(&self, wire: &Decoder, packet: Packet<'a>) -> Result<Packet<'a>, Damage> {
        let (mut facts, metadata) = (**packet.facts, self.decoder.metadata());
        let envelope = &mut facts.envelope;
        let Some(copies) = &self.streams[envelope.stream_index] else {
            return Ok(packet);
        };
        let stream = &metadata.streams[envelope.stream_index];
        let mut writer = Writer::after(&packet.bytes, envelope.events_offset, metadata.byte_order);
        for event in wire
            .events(&packet.bytes, envelope, 0)
            .map_err(Damage::Events)?
        {
            let event = event.map_err(Damage::Events)?;
            if event.bits().end - event.bits().start > 8 * EVENT_BYTES {
                return Err(Damage::TooLargeToRecast);
            }
            writer
                .event(&event, stream, copies)
                .map_err(Damage::Events)?;
            if writer.bytes.len() > PACKET_BYTES {
                return Err(Damage::TooLargeToRecast);
            }
        }
        facts.content_bits = writer.offset;
        (envelope.content_bits, envelope.content_is_rounded) = (Some(writer.offset), false);
        Ok(Packet {
            bytes: Cow::Owned(writer.bytes),
            facts: Cow::Owned(Box::new(facts)),
        })
    }
}
