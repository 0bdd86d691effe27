//! The metadata of a bare stream, and the packets that it is wrapped in.

use std::sync::Arc;

use hwtrace_ctf::{
    Cause, Decoder, Envelope, Field, Integer, Metadata, PACKET_MAGIC, Role, Struct, bits,
};

use crate::layout::{LayoutError, TRAILER_KEY, each_field};

/// Bytes that seem to begin a longer event are taken for damage.
const EVENT_BYTES: usize = 4096;

/// The members of the envelope, with their widths. Without a clock the last two are left out.
const ENVELOPE: [(Role, u32); 5] = [
    (Role::Magic, 32),
    (Role::ContentSize, 32),
    (Role::PacketSize, 32),
    (Role::TimestampBegin, 64),
    (Role::TimestampEnd, 64),
];

#[derive(Debug)]
pub struct Shape {
    decoder: Decoder,
    /// That of a packet which has none.
    envelope: Envelope,
    pub(super) time_bits: Option<u32>,
    pub(super) frequency_hz: Option<u64>,
}

/// What some bytes begin with.
pub(super) enum Reading {
    Event { bits: u64, time: u64 },
    Short,
    Bad,
}

impl Shape {
    /// If `metadata` declares neither a packet header nor a context, this gives it both.
    pub fn wrap(metadata: &mut Metadata) -> Result<Option<Self>, LayoutError> {
        let is_absent = |scope: &Option<Arc<Struct>>| scope.iter().all(|it| it.fields().is_empty());
        let stream = match &metadata.streams[..] {
            [stream] if is_absent(&metadata.packet_header) && is_absent(&stream.packet_context) => {
                stream
            }
            _ => return Ok(None),
        };
        let own = stream
            .events
            .iter()
            .flat_map(|event| [&event.context, &event.payload]);
        let (mut alignment, mut times) = (8, Vec::new());
        for scope in own
            .chain([&stream.event_context, &stream.event_header])
            .flatten()
        {
            alignment = alignment.max(scope.alignment());
            each_field(scope, &mut |field| {
                alignment = alignment.max(field.ty.alignment());
                let time = field
                    .ty
                    .integer()
                    .filter(|_| field.role == Some(Role::Timestamp));
                times.extend(time.map(|time| time.bits));
            });
        }
        let start = stream
            .event_header
            .as_ref()
            .map_or(8, |header| header.alignment());
        if (start, alignment) != (8, 8) || times.len() > 1 {
            return Err(LayoutError::UnevenBareStream);
        }
        let decoder = Decoder::new(Arc::new(metadata.clone()))?;
        let shape = Self {
            envelope: decoder.envelope(&[]).map_err(|_| LayoutError::NoMagic)?,
            decoder,
            time_bits: times.pop(),
            frequency_hz: metadata.clock_of(stream).map(|clock| clock.frequency_hz),
        };
        let field = |&(role, bits): &(Role, u32)| Field::with_role(role, Integer::unsigned(bits));
        let scope =
            |members: &[_]| Some(Arc::new(Struct::new(members.iter().map(field).collect())));
        metadata.packet_header = scope(&shape.members()[..1]);
        metadata.streams[0].packet_context = scope(&shape.members()[1..]);
        metadata.env.push((TRAILER_KEY.into(), "crc32".into()));
        Ok(Some(shape))
    }

    fn members(&self) -> &'static [(Role, u32)] {
        &ENVELOPE[..if self.time_bits.is_some() { 5 } else { 3 }]
    }

    pub(super) fn read(&self, bytes: &[u8]) -> Reading {
        let bytes = &bytes[..bytes.len().min(EVENT_BYTES)];
        let events = self.decoder.events(bytes, &self.envelope, 0);
        match events.and_then(|mut events| events.next().transpose()) {
            Ok(Some(event)) => Reading::Event {
                bits: event.bits().end,
                time: event.clock(),
            },
            Ok(None) => Reading::Short,
            Err(error) if error.cause == Cause::Overrun && bytes.len() < EVENT_BYTES => {
                Reading::Short
            }
            Err(_) => Reading::Bad,
        }
    }

    /// Appends a packet of these `events`, whose last few bits are `spare`.
    pub(super) fn write(
        &self,
        out: &mut Vec<u8>,
        events: &[u8],
        spare: u64,
        [begin, end]: [u64; 2],
    ) {
        let order = self.decoder.metadata().byte_order;
        let put = |out: &mut Vec<u8>, width: u32, value: u64| {
            let mut bytes = [0; 8];
            bits::write(&mut bytes, 0, width, order, value).expect("no member is wider");
            out.extend(&bytes[..width as usize / 8]);
        };
        let envelope: u32 = self.members().iter().map(|(_, width)| width).sum();
        let (start, bits) = (out.len(), u64::from(envelope) + 8 * events.len() as u64);
        let values = [PACKET_MAGIC.into(), bits - spare, bits + 32, begin, end];
        for (&(_, width), value) in self.members().iter().zip(values) {
            put(out, width, value);
        }
        out.extend(events);
        let crc = crc32fast::hash(&out[start..]);
        put(out, 32, crc.into());
    }
}
