//! A producer's metadata, checked for what a capture needs of it.

use std::sync::Arc;

use hwtrace_ctf::{
    ByteOrder, Decoder, Dialect, EnvValue, Field, FieldType, Metadata, MetadataError, ModelError,
    PACKET_MAGIC, Role, StreamClass, Struct, Uuid,
};

use crate::bare::Shape;
use crate::packet::{Damage, Packet};
use crate::recast::Recast;
use crate::store::Format;

/// The entry of the environment that declares a CRC-32 in each packet's last four bytes.
pub(crate) const TRAILER_KEY: &str = "hwtrace_packet_trailer";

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
    /// The same in the other byte order, where only the packets tell which is right.
    reversed: Option<Arc<Self>>,
    /// Present if the link carries bare events, which we wrap into such packets.
    pub(crate) bare: Option<Arc<Shape>>,
}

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
        let bare = Shape::wrap(&mut metadata)?.map(Arc::new);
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
        let recast_decoder = recast.as_ref().map_or(&decoder, |recast| &recast.decoder);
        Ok(Self {
            format: Format::new(recast_decoder.metadata())?,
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

    /// What decodes a packet that has been through [`recast`](Self::recast).
    pub(crate) fn recast_decoder(&self) -> &Decoder {
        self.recast
            .as_ref()
            .map_or(&self.decoder, |recast| &recast.decoder)
    }

    /// Whether the packets are those from before CTF 1.7, whose discards precede their events.
    pub(crate) fn is_proposal(&self) -> bool {
        self.metadata().dialect == Dialect::Proposal
    }

    /// It has the link's envelopes, and the events as they are stored.
    pub(crate) fn metadata(&self) -> &Metadata {
        self.recast_decoder().metadata()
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

/// Whether the stream's packet context has a member with this role.
pub(crate) fn context_has(stream: &StreamClass, role: Role) -> bool {
    let context = stream.packet_context.as_ref();
    context.is_some_and(|context| context.field_with_role(role).is_some())
}

/// Calls `visit` on each field within `structure`, however deep, and on each option of a variant.
pub(crate) fn each_field(structure: &Struct, visit: &mut impl FnMut(&Field)) {
    fn descend(field: &Field, visit: &mut impl FnMut(&Field)) {
        visit(field);
        let mut ty = &field.ty;
        while let FieldType::Array(array) = ty {
            ty = &array.element;
        }
        match ty {
            FieldType::Struct(inner) => each_field(inner, visit),
            FieldType::Variant(variant) => {
                for choice in &variant.choices {
                    descend(&choice.field, visit);
                }
            }
            _ => {}
        }
    }
    for field in structure.fields() {
        descend(field, visit);
    }
}
