//! A packet's envelope: its header and its context.

use uuid::Uuid;

use super::cursor::{Cursor, Roles};
use super::{Cause, Decoder, EnvelopeError};
use crate::{Dialect, PACKET_MAGIC, Role, bits, limits};

/// What a packet's header and context say. A field that the metadata does not declare is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Envelope {
    /// The position of the packet's class in [`Metadata::streams`](crate::Metadata::streams).
    pub stream_index: usize,
    /// The id of that class.
    pub stream_id: u64,
    /// Which stream of that class.
    pub instance_id: Option<u64>,
    /// The size up to the end of the last event. Without it, events fill the packet but for less
    /// than a byte.
    pub content_bits: Option<u64>,
    /// Whether `content_bits` is rounded up, so that less than a byte after an event is padding.
    pub content_is_rounded: bool,
    /// The size with padding. Without either size, the packet is all the bytes that there are.
    pub packet_bits: Option<u64>,
    /// Where the context begins, in bits.
    pub context_offset: u64,
    /// Where the context ends, in bits. The first event is aligned from here.
    pub events_offset: u64,
    /// The clock when the packet was opened.
    pub timestamp_begin: Option<Reading>,
    /// The clock when the packet was closed.
    pub timestamp_end: Option<Reading>,
    /// The count of the stream's packets.
    pub packet_seq_num: Option<Reading>,
    /// The count of the stream's dropped events.
    pub events_discarded: Option<Reading>,
    /// The value of [`Role::CompressionScheme`].
    pub compression_scheme: Option<u64>,
    /// The value of [`Role::EncryptionScheme`].
    pub encryption_scheme: Option<u64>,
    /// The value of [`Role::ChecksumScheme`].
    pub checksum_scheme: Option<u64>,
    /// The field with [`Role::Checksum`].
    pub checksum: Option<Checksum>,
}

/// A reading of a counter or a clock that may wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// The value as it was sent.
    pub raw: u64,
    /// The field's width.
    pub bits: u32,
}

impl Reading {
    /// The full value, given an earlier one: see [`bits::widen`].
    pub fn widen(self, previous: u64) -> u64 {
        bits::widen(previous, self.raw, self.bits)
    }
}

/// A packet's checksum field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum {
    /// Where it begins, in bits from the packet's start.
    pub offset: u64,
    /// Its width.
    pub bits: u64,
    /// Its value if it is an integer, and `None` if it is an array of bytes.
    pub value: Option<u64>,
}

impl Envelope {
    /// Whether the sizes agree with each other and with an envelope of `least_bits`.
    #[inline]
    fn check_sizes(&self, least_bits: u64) -> Result<(), EnvelopeError> {
        let Self {
            content_bits,
            packet_bits,
            ..
        } = *self;
        let Some(packet) = packet_bits.or(content_bits) else {
            return Ok(());
        };
        let good = packet <= limits::PACKET_BYTES * 8
            && packet_bits.is_none_or(|bits| bits.is_multiple_of(8))
            && (least_bits..=packet).contains(&content_bits.unwrap_or(packet));
        if good {
            Ok(())
        } else {
            Err(EnvelopeError::BadSize {
                content_bits,
                packet_bits,
            })
        }
    }
}

impl Decoder {
    /// Reads and checks the envelope of the packet that may begin `bytes`.
    ///
    /// The bytes may stop anywhere. What is wrong in those that are there is reported before
    /// [`EnvelopeError::NeedMore`] is.
    pub fn envelope(&self, bytes: &[u8]) -> Result<Envelope, EnvelopeError> {
        let (mut cursor, mut found) = (Cursor::new(bytes), Found::default());
        let header = cursor.run(&self.plan.packet_header, &mut found);
        self.check_identity(bytes, &found)?;
        let stream_index = self.plan.stream_ids.index(found.stream_id);
        if let Some(id) = found.stream_id.filter(|_| stream_index.is_none()) {
            return Err(EnvelopeError::UnknownStream(id));
        }
        header.map_err(|cause| stopped(cause, &cursor))?;
        let stream_index = stream_index.ok_or(EnvelopeError::UnknownStream(0))?;

        let class = &self.metadata.streams[stream_index];
        let alignment = class
            .packet_context
            .as_ref()
            .map_or(1, |context| context.alignment());
        found.envelope.stream_index = stream_index;
        found.envelope.stream_id = class.id;
        found.envelope.context_offset = bits::align(cursor.offset, alignment);
        let context = cursor.run(&self.plan.streams[stream_index].packet_context, &mut found);
        if self.metadata.dialect == Dialect::Proposal {
            found.convert_from_proposal();
        }
        // A context that runs past the bytes at hand is longer than they are.
        let least_bits = if context == Err(Cause::Overrun) {
            cursor.end + 1
        } else {
            cursor.offset
        };
        found.envelope.check_sizes(least_bits)?;
        context.map_err(|cause| stopped(cause, &cursor))?;
        found.envelope.events_offset = cursor.offset;
        Ok(found.envelope)
    }

    #[inline]
    fn check_identity(&self, bytes: &[u8], found: &Found) -> Result<(), EnvelopeError> {
        if found.wrong_magic {
            return Err(EnvelopeError::WrongMagic);
        }
        let (Some(expected), Some(offset)) = (self.metadata.uuid, found.uuid_offset) else {
            return Ok(());
        };
        let byte = |i: usize| {
            bits::extract(bytes, offset + 8 * i as u64, 8, self.metadata.byte_order) as u8
        };
        let uuid = Uuid::from_bytes(match bytes[(offset / 8) as usize..].first_chunk() {
            Some(aligned) if offset.is_multiple_of(8) => *aligned,
            _ => std::array::from_fn(byte),
        });
        if uuid == expected {
            Ok(())
        } else {
            Err(EnvelopeError::WrongUuid(uuid))
        }
    }
}

fn stopped(cause: Cause, cursor: &Cursor) -> EnvelopeError {
    match cause {
        Cause::Overrun => EnvelopeError::NeedMore,
        _ => EnvelopeError::Field(cause.at(cursor.offset)),
    }
}

/// The fields read so far.
#[derive(Default)]
struct Found {
    envelope: Envelope,
    wrong_magic: bool,
    uuid_offset: Option<u64>,
    stream_id: Option<u64>,
    seq_num_bits: u64,
}

impl Found {
    /// Before CTF 1.7 the sizes count bytes, and the packet says where its count wraps.
    fn convert_from_proposal(&mut self) {
        let envelope = &mut self.envelope;
        for size in [&mut envelope.content_bits, &mut envelope.packet_bits] {
            *size = size.map(|bytes| bytes.saturating_mul(8));
        }
        envelope.content_is_rounded = true;
        if let Some(count) = &mut envelope.packet_seq_num
            && (1..count.bits.into()).contains(&self.seq_num_bits)
        {
            count.bits = self.seq_num_bits as u32;
            count.raw &= bits::mask(count.bits);
        }
    }
}

impl Roles for Found {
    #[inline(always)]
    fn integer(&mut self, role: Role, raw: u64, bits: u32, offset: u64) {
        let (envelope, reading) = (&mut self.envelope, Some(Reading { raw, bits }));
        match role {
            Role::Magic => self.wrong_magic |= raw != u64::from(PACKET_MAGIC),
            Role::StreamId => self.stream_id = Some(raw),
            Role::StreamInstanceId => envelope.instance_id = Some(raw),
            Role::PacketSize => envelope.packet_bits = Some(raw),
            Role::ContentSize => envelope.content_bits = Some(raw),
            Role::TimestampBegin => envelope.timestamp_begin = reading,
            Role::TimestampEnd => envelope.timestamp_end = reading,
            Role::PacketSeqNum => envelope.packet_seq_num = reading,
            Role::PacketSeqNumBits => self.seq_num_bits = raw,
            Role::EventsDiscarded => envelope.events_discarded = reading,
            Role::CompressionScheme => envelope.compression_scheme = Some(raw),
            Role::EncryptionScheme => envelope.encryption_scheme = Some(raw),
            Role::ChecksumScheme => envelope.checksum_scheme = Some(raw),
            Role::Checksum => {
                envelope.checksum = Some(Checksum {
                    offset,
                    bits: bits.into(),
                    value: Some(raw),
                })
            }
            Role::Uuid | Role::EventId | Role::Timestamp => {}
        }
    }

    #[inline]
    fn bytes(&mut self, role: Role, bits: u64, offset: u64) {
        match role {
            Role::Uuid => self.uuid_offset = Some(offset),
            _ => {
                self.envelope.checksum = Some(Checksum {
                    offset,
                    bits,
                    value: None,
                })
            }
        }
    }
}
