//! The metadata of a bare stream, and the packets that it is wrapped in.

use std::borrow::Cow;
use std::sync::Arc;

use hwtrace_ctf::{
    self as ctf, Cause, Decoder, Envelope, Field, GAPS_KEY, Integer, Metadata, PACKET_MAGIC, Role,
    Struct, bits,
};

use super::error::LayoutError;
use super::fields::each_field;
use crate::packet::{Facts, Packet};

/// Bytes that seem to begin a longer event are taken for damage.
const EVENT_BYTES: usize = 4096;

/// The members of the envelope, with their widths. Without a clock the last two are left out.
const ENVELOPE: [(Role, u32); 5] = [
    (Role::Magic, 32),
    (Role::ContentSize, 32),
    (Role::PacketSeqNum, 32),
    (Role::TimestampBegin, 64),
    (Role::TimestampEnd, 64),
];

#[derive(Debug)]
pub struct BareShape {
    decoder: Decoder,
    /// That of a packet which has none.
    envelope: Envelope,
    /// Reads the header of any event, whether that is declared or not.
    header_decoder: Option<Decoder>,
    /// Reads the packets that the events are given.
    packet_decoder: Decoder,
    /// The bit of each event at which its time begins, if that is fixed.
    time_offset: Option<u64>,
    pub time_bits: Option<u32>,
    pub frequency_hz: Option<u64>,
}

/// What some bytes begin with.
pub enum Reading {
    Event {
        bits: u64,
        time: u64,
    },
    /// A header of so many bits, with an id that the metadata lacks.
    Undeclared {
        id: u64,
        bits: u64,
        time: u64,
    },
    Short,
    Bad,
}

impl BareShape {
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
        let (time_bits, header_decoder) = (times.pop(), header_decoder(metadata));
        let time_offset = stream.event_header.as_deref().and_then(time_offset);
        let frequency_hz = metadata.clock_of(stream).map(|clock| clock.frequency_hz);
        let field = |&(role, bits): &(Role, u32)| Field::with_role(role, Integer::unsigned(bits));
        let scope =
            |members: &[_]| Some(Arc::new(Struct::new(members.iter().map(field).collect())));
        metadata.packet_header = scope(&members(time_bits)[..1]);
        metadata.streams[0].packet_context = scope(&members(time_bits)[1..]);
        metadata.env.push((GAPS_KEY.into(), 1.into()));
        Ok(Some(Self {
            envelope: decoder.envelope(&[]).map_err(|_| LayoutError::NoMagic)?,
            packet_decoder: Decoder::new(Arc::new(metadata.clone()))?,
            decoder,
            header_decoder,
            time_offset,
            time_bits,
            frequency_hz,
        }))
    }

    pub fn read(&self, bytes: &[u8]) -> Reading {
        let bytes = &bytes[..bytes.len().min(EVENT_BYTES)];
        let first = |decoder: &Decoder| {
            let event = decoder.events(bytes, &self.envelope, 0)?.next().transpose();
            event.map(|event| event.map(|it| (it.bits().end, it.clock())))
        };
        match first(&self.decoder).map_err(|error| error.cause) {
            Ok(Some((bits, time))) => Reading::Event { bits, time },
            Ok(None) => Reading::Short,
            Err(Cause::Overrun) if bytes.len() < EVENT_BYTES => Reading::Short,
            Err(Cause::UnknownEvent(id)) => match self.header_decoder.as_ref().map(first) {
                Some(Ok(Some((bits, time)))) => Reading::Undeclared { id, bits, time },
                _ => Reading::Bad,
            },
            Err(_) => Reading::Bad,
        }
    }

    /// Whether times are 64 bits of nanoseconds, which [`Self::set_time`] can replace.
    pub fn has_long_nanoseconds(&self) -> bool {
        (self.time_bits == Some(64) && self.time_offset.is_some())
            && self.frequency_hz.is_none_or(|hz| hz == 1_000_000_000)
    }

    pub fn set_time(&self, event: &mut [u8], time: u64) {
        let order = self.decoder.metadata().byte_order;
        (self.time_offset).and_then(|offset| bits::write(event, offset, 64, order, time));
    }

    /// A packet of these `events`, whose last few bits are `spare`, with its times as narrow as theirs.
    pub fn packet<'e>(
        &self,
        events: impl Iterator<Item = &'e [u8]>,
        spare: u64,
        [begin, end]: [u64; 2],
    ) -> Packet<'static> {
        let (members, order) = (members(self.time_bits), self.decoder.metadata().byte_order);
        let mut bytes = vec![0; members.iter().map(|(_, width)| *width as usize / 8).sum()];
        events.for_each(|event| bytes.extend(event));
        let (content_bits, mut offset) = (8 * bytes.len() as u64 - spare, 0);
        for (&(_, width), value) in
            members
                .iter()
                .zip([PACKET_MAGIC.into(), content_bits, 0, begin, end])
        {
            bits::write(&mut bytes, offset, width, order, value).expect("room was made");
            offset += u64::from(width);
        }
        let mut envelope = self
            .packet_decoder
            .envelope(&bytes)
            .expect("it was just written");
        let narrow = |raw| self.time_bits.map(|bits| ctf::Reading { raw, bits });
        (envelope.timestamp_begin, envelope.timestamp_end) = (narrow(begin), narrow(end));
        envelope.packet_seq_num = None;
        let facts = Facts {
            scan: (self.packet_decoder.scan(&bytes, &envelope, begin, &mut [])).unwrap_or_default(),
            envelope,
            content_bits,
            fingerprint: crc32fast::hash(&bytes),
            ..Facts::default()
        };
        Packet {
            bytes: Cow::Owned(bytes),
            facts: Cow::Owned(Box::new(facts)),
        }
    }
}

fn members(time_bits: Option<u32>) -> &'static [(Role, u32)] {
    &ENVELOPE[..if time_bits.is_some() { 5 } else { 3 }]
}

fn time_offset(header: &Struct) -> Option<u64> {
    let mut offset = 0u64;
    for field in header.fields() {
        offset = offset.next_multiple_of(field.ty.alignment().into());
        if field.role == Some(Role::Timestamp) {
            return Some(offset);
        }
        offset += u64::from(field.ty.integer()?.bits);
    }
    None
}

/// That of a stream whose one kind of event is a header, whatever its id.
fn header_decoder(metadata: &Metadata) -> Option<Decoder> {
    let mut metadata = metadata.clone();
    let stream = &mut metadata.streams[0];
    let plain = |field: &Field| match field.role {
        Some(Role::EventId) => Field::new("any_id", field.ty.clone()),
        _ => field.clone(),
    };
    let header = stream
        .event_header
        .as_ref()?
        .fields()
        .iter()
        .map(plain)
        .collect();
    (stream.event_header, stream.event_context) = (Some(Arc::new(Struct::new(header))), None);
    stream.events.truncate(1);
    let event = stream.events.first_mut()?;
    (event.context, event.payload) = (None, None);
    Decoder::new(Arc::new(metadata)).ok()
}
