//! How one producer's packets are laid out.

use std::sync::Arc;

use hwtrace_ctf::{
    ByteOrder, Decoder, Dialect, EnvValue, Envelope, Metadata, PACKET_MAGIC, Role, StreamClass,
    Uuid,
};

use super::bare::BareShape;
use super::error::LayoutError;
use super::expansion::Expansion;
use super::fields::{TRAILER_KEY, context_has};
use super::format::Format;
use super::recast::Recast;
use crate::packet::{Damage, Packet};

/// How one producer's packets are laid out, on the link and in the store.
#[derive(Debug)]
pub struct Layout {
    /// Of packets as they are on the link.
    pub(crate) decoder: Decoder,
    pub(crate) format: Format,
    /// The bytes that begin each packet.
    pub(crate) magic: [u8; 4],
    pub(crate) has_trailer: bool,
    recast: Option<Recast>,
    pub(crate) expansion: Option<Expansion>,
    /// The same in the other byte order, where only the packets tell which is right.
    reversed: Option<Arc<Self>>,
    /// Present if the link carries bare events, which we wrap into such packets.
    pub(crate) bare: Option<Arc<BareShape>>,
}

/// The decoder of its packets as they are stored.
impl AsRef<Decoder> for Layout {
    fn as_ref(&self) -> &Decoder {
        self.recast_decoder()
    }
}

impl Layout {
    /// Reads the contents of a `metadata` file that is not encrypted.
    pub fn parse(file: &[u8]) -> Result<Self, LayoutError> {
        Self::new(Metadata::from_bytes(file)?)
    }

    /// Checks that packets of this `metadata` can be found on a link, and stored.
    pub fn new(metadata: Metadata) -> Result<Self, LayoutError> {
        let mut layout = Self::in_one_order(metadata)?;
        if layout.is_proposal() {
            let mut metadata = Metadata::clone(layout.decoder.metadata());
            metadata.byte_order = match metadata.byte_order {
                ByteOrder::Little => ByteOrder::Big,
                ByteOrder::Big => ByteOrder::Little,
            };
            layout.reversed = Some(Arc::new(Self::in_one_order(metadata)?));
        }
        Ok(layout)
    }

    fn in_one_order(mut metadata: Metadata) -> Result<Self, LayoutError> {
        let bare = BareShape::wrap(&mut metadata)?.map(Arc::new);
        let magic = magic_bytes(&metadata).ok_or(LayoutError::NoMagic)?;
        if let Some(stream) = metadata.streams.iter().find(|stream| !has_size(stream)) {
            return Err(LayoutError::NoSize(stream.id));
        }
        let has_trailer = match metadata.env(TRAILER_KEY) {
            None => false,
            Some(EnvValue::Text(kind)) if kind == "crc32" => true,
            Some(_) => return Err(LayoutError::UnknownTrailer),
        };
        let decoder = Decoder::new(Arc::new(metadata))?;
        let recast = Recast::new(decoder.metadata())?;
        let expansion = Expansion::new(decoder.metadata())?.filter(|_| recast.is_none());
        Ok(Self {
            format: Format::new(stored(&decoder, recast.as_ref(), expansion.as_ref()).metadata())?,
            expansion,
            decoder,
            magic,
            has_trailer,
            recast,
            reversed: None,
            bare,
        })
    }

    /// The layout to go by instead, if the packet that `bytes` begin shows the other byte order.
    #[inline]
    pub(crate) fn reversed_for(&self, bytes: &[u8]) -> Option<&Arc<Self>> {
        let reversed = self.reversed.as_ref()?;
        (bytes.starts_with(&reversed.magic) && reversed.magic != self.magic).then_some(reversed)
    }

    /// A packet from the link, with its events as they are stored.
    #[inline]
    pub(crate) fn recast<'a>(&self, packet: Packet<'a>) -> Result<Packet<'a>, Damage> {
        match &self.recast {
            Some(recast) => recast.apply(&self.decoder, packet),
            None => Ok(packet),
        }
    }

    /// What decodes a packet that has been through [`recast`](Self::recast), and has been expanded.
    pub(crate) fn recast_decoder(&self) -> &Decoder {
        stored(&self.decoder, self.recast.as_ref(), self.expansion.as_ref())
    }

    /// Whether the packets are those from before CTF 1.7, whose discards precede their events.
    pub(crate) fn is_proposal(&self) -> bool {
        self.metadata().dialect == Dialect::Proposal
    }

    /// It has the link's envelopes, and the events as they are stored.
    pub(crate) fn metadata(&self) -> &Metadata {
        self.recast_decoder().metadata()
    }

    /// Tells the packets of processors apart that share a stream's id, as if they were its instances.
    #[inline]
    pub(crate) fn name_processor(&self, packet: &[u8], envelope: &mut Envelope) {
        if envelope.instance_id.is_none() {
            envelope.instance_id = self.format.envelopes[envelope.stream_index].processor(packet);
        }
    }

    /// That which the clock of a stream class declares, if it has one.
    pub(crate) fn frequency_hz(&self, stream_index: usize) -> Option<u64> {
        let metadata = self.metadata();
        Some(
            metadata
                .clock_of(&metadata.streams[stream_index])?
                .frequency_hz,
        )
    }

    /// Whether each stream class must send packets even while it has no events, as our emitter's do
    /// unless they keep a history.
    pub(crate) fn heartbeats(&self) -> Vec<bool> {
        let metadata = self.metadata();
        let is_emitter = metadata.env("hwtrace_emitter").is_some();
        let has_history = |id| {
            metadata
                .env(&format!("hwtrace_stream_{id}_history"))
                .is_some()
        };
        (metadata
            .streams
            .iter()
            .map(|it| is_emitter && !has_history(it.id)))
        .collect()
    }

    pub(crate) fn uuid(&self) -> Option<Uuid> {
        self.metadata().uuid
    }

    /// The name that our own emitters give a stream in the environment, since CTF 1.8 has none.
    pub(crate) fn stream_name(&self, id: u64) -> Option<&str> {
        match self.metadata().env(&format!("hwtrace_stream_{id}"))? {
            EnvValue::Text(name) => Some(name),
            EnvValue::Integer(_) => None,
        }
    }

    /// Whether this is `earlier` with, at most, further declarations appended.
    pub(crate) fn extends(&self, earlier: &Self) -> bool {
        let (new, old) = (self.decoder.metadata(), earlier.decoder.metadata());
        let mut streams = new.streams.iter().zip(&old.streams);
        (new.dialect, new.uuid, new.byte_order) == (old.dialect, old.uuid, old.byte_order)
            && new.packet_header == old.packet_header
            && new.env.starts_with(&old.env)
            && new.clocks.starts_with(&old.clocks)
            && new.streams.len() >= old.streams.len()
            && streams.all(|(new, old)| stream_extends(new, old))
            && self.format.extends(&earlier.format)
    }
}

fn stored<'a>(
    wire: &'a Decoder,
    recast: Option<&'a Recast>,
    expansion: Option<&'a Expansion>,
) -> &'a Decoder {
    let expanded = expansion.map(|it| &it.decoder);
    recast.map(|it| &it.decoder).or(expanded).unwrap_or(wire)
}

fn stream_extends(new: &StreamClass, old: &StreamClass) -> bool {
    // Without an id, the events that are stored are known only while theirs is the only class.
    let header = old.event_header.as_ref();
    let has_id = header.is_some_and(|header| header.field_with_role(Role::EventId).is_some());
    (has_id || old.events.len() != 1 || new.events.len() == 1)
        && (new.id, &new.clock) == (old.id, &old.clock)
        && new.packet_context == old.packet_context
        && new.event_header == old.event_header
        && new.event_context == old.event_context
        && new.events.starts_with(&old.events)
}

fn magic_bytes(metadata: &Metadata) -> Option<[u8; 4]> {
    let first = metadata.packet_header.as_ref()?.fields().first()?;
    let integer = first.ty.integer().filter(|integer| integer.bits == 32)?;
    let order = integer.byte_order.unwrap_or(metadata.byte_order);
    (first.role == Some(Role::Magic)).then_some(match order {
        ByteOrder::Little => PACKET_MAGIC.to_le_bytes(),
        ByteOrder::Big => PACKET_MAGIC.to_be_bytes(),
    })
}

fn has_size(stream: &StreamClass) -> bool {
    let roles = [Role::PacketSize, Role::ContentSize];
    roles.iter().any(|&role| context_has(stream, role))
}
