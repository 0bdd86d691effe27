//! Packets that can hold any choice of a stream's events.
//!
//! ```text
//! magic, [uuid], stream_id, [stream_instance_id]                      packet header
//! content_size, packet_size, and the times and counts that it had     packet context, 64 bits each
//! id, [timestamp]                                                     event header
//! ```
//!
//! Each is followed by the producer's own members. An event has its whole time, so that it does not
//! depend on the one before.

use std::sync::Arc;

use crate::decode::{BitWriter, Content, FieldReader, Found};
use crate::trace::file::StreamFile;
use crate::{
    ANNEX_KEY, ByteOrder, Cause, Counters, Decoder, Dialect, Field, FieldType, Integer, Metadata,
    PACKET_MAGIC, Role, Scope, Shaper, Slots, StreamClass, Struct, Uuid,
};

/// What a packet's context may tell beside its sizes, in the order in which it is stored.
const COUNTERS: [Role; 4] = [
    Role::TimestampBegin,
    Role::TimestampEnd,
    Role::PacketSeqNum,
    Role::EventsDiscarded,
];

/// The metadata of the packets that a [`Recoder`] makes of those that `old` describes.
pub(super) fn describe(old: &Metadata) -> Metadata {
    let wide = |role| Field::with_role(role, Integer::unsigned(64));
    let mut new = old.clone();
    if new.dialect == Dialect::Proposal {
        new.dialect = Dialect::Ctf1;
    }
    if new.env(ANNEX_KEY).is_none() {
        new.env.push((ANNEX_KEY.into(), 1.into()));
    }
    let uuid = Field::with_role(Role::Uuid, FieldType::array(Integer::unsigned(8), 16));
    let header = [
        Some(Field::with_role(Role::Magic, Integer::unsigned(32))),
        old.uuid.map(|_| uuid),
        Some(wide(Role::StreamId)),
        has(&old.packet_header, Role::StreamInstanceId).then(|| wide(Role::StreamInstanceId)),
    ];
    new.packet_header = with_own(header.into_iter().flatten(), &old.packet_header);
    for stream in &mut new.streams {
        let id = Field::with_role(Role::EventId, Integer::unsigned(id_bits(stream)));
        let time = stream.has_time().then(|| wide(Role::Timestamp));
        stream.event_header = with_own([id].into_iter().chain(time), &stream.event_header);
        let counters = COUNTERS.into_iter();
        let counters = counters.filter(|&role| has(&stream.packet_context, role));
        let context = [Role::ContentSize, Role::PacketSize].into_iter();
        let context = context.chain(counters).map(wide);
        stream.packet_context = with_own(context, &stream.packet_context);
    }
    new
}

fn has(scope: &Option<Arc<Struct>>, role: Role) -> bool {
    (scope.as_ref()).is_some_and(|root| root.has_role(&|it| it == role))
}

fn id_bits(stream: &StreamClass) -> u32 {
    let is_small = stream.events.iter().all(|class| class.id < 1 << 16);
    if is_small { 16 } else { 64 }
}

/// Whether a member of a header or a context is plain data throughout.
fn is_own(field: &Field) -> bool {
    fn is_plain(ty: &FieldType) -> bool {
        ty.parts().all(|(ty, role)| role.is_none() && is_plain(ty))
    }
    field.role.is_none() && is_plain(&field.ty)
}

fn with_own(ours: impl Iterator<Item = Field>, old: &Option<Arc<Struct>>) -> Option<Arc<Struct>> {
    let own = old.iter().flat_map(|old| old.fields());
    let own = own.filter(|field| is_own(field)).cloned();
    Some(Struct::new(ours.chain(own).collect()).into())
}

/// Makes the packets of one file, one at a time.
pub(super) struct Recoder {
    decoder: Arc<Decoder>,
    metadata: Arc<Metadata>,
    stream_index: usize,
    instance_id: Option<u64>,
    has_trailer: bool,
    id_bits: u32,
    has_time: bool,
    has_own_header: bool,
    out: BitWriter,
    /// Where the context begins and ends, in bits.
    context_offset: u64,
    events_offset: u64,
}

impl Recoder {
    /// `decoder` has the metadata that [`describe`] makes of the file's.
    pub fn new(decoder: Arc<Decoder>, file: &StreamFile) -> Self {
        let metadata = Arc::clone(decoder.metadata());
        let stream = &metadata.streams[file.first.stream_index];
        let header = stream.event_header.iter().flat_map(|root| root.fields());
        Self {
            stream_index: file.first.stream_index,
            instance_id: file.first.instance_id,
            has_trailer: file.folder.has_trailer,
            id_bits: id_bits(stream),
            has_time: has(&stream.event_header, Role::Timestamp),
            has_own_header: header.into_iter().any(is_own),
            out: BitWriter::default(),
            context_offset: 0,
            events_offset: 0,
            metadata,
            decoder,
        }
    }

    pub fn size_bytes(&self) -> usize {
        self.out.bytes.len()
    }

    /// Begins a packet with the producer's members of `old`. The reader is ready for its events.
    pub fn open<'a>(&mut self, old: Content<'a>) -> Result<FieldReader<'a>, Cause> {
        let (stream, order) = (&self.metadata.streams[self.stream_index], self.order());
        let (mut reader, out) = (FieldReader::new(old), &mut self.out);
        out.move_to(0);
        out.integer(32, order, PACKET_MAGIC.into());
        if let Some(uuid) = self.metadata.uuid {
            out.bytes(uuid.as_bytes());
        }
        out.integer(64, order, stream.id);
        if has(&self.metadata.packet_header, Role::StreamInstanceId) {
            out.integer(64, order, self.instance_id.unwrap_or(0));
        }
        reader.copy_scope(Scope::PacketHeader, 0, is_own, out)?;
        align(out, &stream.packet_context);
        self.context_offset = out.offset;
        let context = stream.packet_context.iter().flat_map(|root| root.fields());
        out.move_to(out.offset + 64 * context.filter(|it| it.role.is_some()).count() as u64);
        reader.copy_scope(Scope::PacketContext, 0, is_own, out)?;
        self.events_offset = out.offset;
        Ok(reader)
    }

    /// A reader for a later piece of the packet that is open.
    pub fn resume<'a>(&self, old: Content<'a>) -> Result<FieldReader<'a>, Cause> {
        let mut reader = FieldReader::new(old);
        old.prepare(&mut reader.cursor)
            .map_err(|error| error.cause)?;
        Ok(reader)
    }

    pub fn forget_events(&mut self) {
        self.out.move_to(self.events_offset);
    }

    /// Appends an event, unless it cannot be read.
    #[inline]
    pub fn event(&mut self, reader: &mut FieldReader, event: &Found) -> Result<(), Cause> {
        let start = self.out.offset;
        self.append(reader, event)
            .inspect_err(|_| self.out.move_to(start))
    }

    #[inline]
    fn append(&mut self, reader: &mut FieldReader, event: &Found) -> Result<(), Cause> {
        let (stream, order) = (&self.metadata.streams[self.stream_index], self.order());
        let (class, out) = (&stream.events[event.class], &mut self.out);
        align(out, &stream.event_header);
        out.integer(self.id_bits, order, class.id);
        if self.has_time {
            out.integer(64, order, event.clock);
        }
        if self.has_own_header {
            reader.cursor.offset = event.start;
            reader.copy_scope(Scope::EventHeader, event.class, is_own, out)?;
        }
        reader.pass_header(event)?;
        for (scope, root) in [
            (Scope::StreamEventContext, &stream.event_context),
            (Scope::EventContext, &class.context),
            (Scope::Payload, &class.payload),
        ] {
            if root.is_some() {
                align(out, root);
                reader.copy_scope(scope, event.class, |_| true, out)?;
            }
        }
        Ok(())
    }

    /// Gives `shaper` the packet, with or without its events, for a trace of this UUID. It stays open.
    pub fn push(
        &self,
        shaper: &mut Shaper,
        uuid: Option<Uuid>,
        counters: Counters,
        has_events: bool,
    ) {
        let context = &self.metadata.streams[self.stream_index].packet_context;
        let mut offsets = (self.context_offset + 2 * 64..).step_by(64);
        let slots = Slots {
            stream_index: self.stream_index,
            order: self.order(),
            counters: COUNTERS.map(|role| has(context, role).then(|| offsets.next())?),
            sizes: [(self.context_offset, 64), (self.context_offset + 64, 64)],
            events_offset: self.events_offset,
            has_trailer: self.has_trailer,
        };
        let content_bits = match has_events {
            true => self.out.offset,
            false => self.events_offset,
        };
        shaper.push(&self.decoder, (slots, counters), content_bits, |out| {
            let start = out.len();
            out.extend_from_slice(&self.out.bytes[..content_bits.div_ceil(8) as usize]);
            if let Some(uuid) = uuid {
                out[start + 4..start + 20].copy_from_slice(uuid.as_bytes());
            }
        });
    }

    #[inline]
    fn order(&self) -> ByteOrder {
        self.metadata.byte_order
    }
}

#[inline]
fn align(out: &mut BitWriter, root: &Option<Arc<Struct>>) {
    out.align(root.as_ref().map_or(1, |root| root.alignment()));
}
