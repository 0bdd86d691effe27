//! Recasts the events of a packet.

use std::borrow::Cow;

use hwtrace_ctf::{Decoder, Dialect, Metadata, ModelError};

use super::types::{self, Copies};
use super::values::Writer;
use crate::packet::{Damage, EVENT_BYTES, MAX_PACKET_BYTES, Packet};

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
            if writer.bytes.len() > MAX_PACKET_BYTES {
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
