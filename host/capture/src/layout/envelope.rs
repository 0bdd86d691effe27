//! The stored envelope of one stream class, and the rewriting of packets into it.
//!
//! ```text
//! magic, uuid, stream_id, [stream_instance_id]                               header
//! [timestamp_begin, timestamp_end], [packet_seq_num], [events_discarded]     64 bits each
//! the producer's own members of fixed size                                   moved here
//! content_size, packet_size                                                  32 to 64 bits each
//! the context from its first member of varying size on, then the events      as they came
//! zeros to 32 bits, [the times of a loss], CRC-32                            padding
//! ```
//!
//! The widths of the two sizes are chosen so that what is kept as it came keeps its alignment.

use std::sync::Arc;

use hwtrace_ctf::{
    ByteOrder, Field, FieldType, Integer, Metadata, PACKET_MAGIC, Role, Slots, StreamClass, Struct,
    Uuid, bits,
};

use super::fields::{context_has, each_field};
use crate::packet::Packet;

/// The member of a packet's context that names the processor which made it.
const PROCESSOR: &str = "cpu_id";

/// The stored header, of which the instance id is the only optional member.
pub fn header(has_instance_id: bool) -> Struct {
    let uuid = FieldType::array(Integer::unsigned(8), 16);
    let mut fields = vec![
        Field::with_role(Role::Magic, Integer::unsigned(32)),
        Field::with_role(Role::Uuid, uuid),
        wide(Role::StreamId),
    ];
    fields.extend(has_instance_id.then(|| wide(Role::StreamInstanceId)));
    Struct::new(fields)
}

fn wide(role: Role) -> Field {
    Field::with_role(role, Integer::unsigned(64))
}

/// A run of bits that moves from the wire's envelope to ours.
#[derive(Debug)]
struct Move {
    from: u64,
    to: u64,
    bits: u64,
    order: ByteOrder,
}

/// How the packets of one stream class are stored. Offsets are in bits from a packet's start.
#[derive(Debug)]
pub struct StoredEnvelope {
    pub context: Arc<Struct>,
    order: ByteOrder,
    has_instance_id: bool,
    /// The offsets of those of the begin and end times, the sequence count and the discard count that are stored.
    counters: [Option<u64>; 4],
    moves: Vec<Move>,
    /// Which of those is the [`PROCESSOR`].
    processor: Option<usize>,
    /// The offsets and widths of `content_size` and `packet_size`.
    sizes: [(u64, u32); 2],
    /// Where the part that is kept as it came begins, on the wire and here.
    kept_from: u64,
    kept_to: u64,
}

impl StoredEnvelope {
    /// `metadata` has a packet header of fixed size, and `header_bits` is the size of ours.
    pub fn new(
        metadata: &Metadata,
        stream: &StreamClass,
        has_time: bool,
        (header_bits, has_instance_id): (u64, bool),
    ) -> Self {
        let order = metadata.byte_order;
        let wire = WireEnvelope::new(metadata, stream);
        let roles = [
            Role::TimestampBegin,
            Role::TimestampEnd,
            Role::PacketSeqNum,
            Role::EventsDiscarded,
        ];
        let present = roles.map(|role| {
            if role.is_time() {
                has_time
            } else {
                context_has(stream, role)
            }
        });
        let counters = roles.iter().zip(present).filter(|(_, present)| *present);
        let mut fields: Vec<Field> = counters.map(|(role, _)| wide(*role)).collect();

        let own = wire.own.iter().map(|(_, field)| *field).chain(wire.varying);
        let alignment = own.map(|field| field.ty.alignment()).fold(8, u32::max);
        let context_offset = header_bits.next_multiple_of(alignment.into());
        let mut offset = context_offset + 64 * fields.len() as u64;
        let mut moves = Vec::new();
        for &(from, field) in &wire.own {
            let to = place(&mut offset, field);
            let order = field
                .ty
                .integer()
                .and_then(|integer| integer.byte_order)
                .unwrap_or(order);
            moves.push(Move {
                from,
                to,
                bits: offset - to,
                order,
            });
            fields.push(field.clone());
        }

        let modulus = u64::from(largest_alignment(stream, wire.varying));
        let slack = wire.fixed_end.wrapping_sub(offset + 64) % modulus;
        let widths =
            [slack.min(32), slack.saturating_sub(32).min(32)].map(|extra| 32 + extra as u32);
        let sizes = [
            (offset, widths[0]),
            (offset + u64::from(widths[0]), widths[1]),
        ];
        for (role, width) in [Role::ContentSize, Role::PacketSize]
            .into_iter()
            .zip(widths)
        {
            fields.push(Field::with_role(role, Integer::unsigned(width).aligned(1)));
        }
        // Only events that are aligned to more than 64 bits can need this, and readers print it.
        if let padding @ 1.. = slack.saturating_sub(64) {
            let bit = Integer::unsigned(1);
            fields.push(Field::new(
                "hwtrace_padding",
                FieldType::array(bit, padding),
            ));
        }
        fields.extend(wire.varying.iter().map(as_plain_data));

        let mut offsets = (context_offset..).step_by(64);
        let is_processor =
            |(_, field): &(u64, &Field)| field.name == PROCESSOR && field.ty.integer().is_some();
        Self {
            context: Arc::new(Struct::aligned(fields, alignment)),
            order,
            has_instance_id,
            counters: present.map(|is| is.then(|| offsets.next())?),
            processor: wire.own.iter().position(is_processor),
            moves,
            sizes,
            kept_from: wire.fixed_end,
            kept_to: offset + 64 + slack,
        }
    }

    /// The processor that made a packet from the link, if it says.
    #[inline]
    pub fn processor(&self, wire: &[u8]) -> Option<u64> {
        let field = &self.moves[self.processor?];
        bits::read(wire, field.from, field.bits as u32, field.order)
    }

    /// Where a bit of a packet's kept part comes to lie.
    #[inline]
    pub fn offset(&self, wire_offset: u64) -> u64 {
        self.kept_to + wire_offset - self.kept_from
    }

    /// Where the stored `packet` has what is filled in last.
    #[inline]
    pub fn slots(&self, packet: &Packet) -> Slots {
        let envelope = &packet.facts.envelope;
        Slots {
            stream_index: envelope.stream_index,
            order: self.order,
            counters: self.counters,
            sizes: self.sizes,
            events_offset: self.offset(envelope.events_offset),
            has_trailer: true,
        }
    }

    /// Appends all the rest of it to `out`, with its content up to bit `content_end`.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, uuid: &Uuid, packet: &Packet, content_end: u64) {
        let start = out.len();
        out.resize(start + (self.kept_to / 8) as usize, 0);
        out.extend_from_slice(
            &packet.bytes[(self.kept_from / 8) as usize..content_end.div_ceil(8) as usize],
        );
        let (stored, envelope) = (&mut out[start..], &packet.facts.envelope);
        self.put(stored, 0, 32, PACKET_MAGIC.into());
        stored[4..20].copy_from_slice(uuid.as_bytes());
        self.put(stored, 160, 64, envelope.stream_id);
        if let Some(id) = envelope.instance_id.filter(|_| self.has_instance_id) {
            self.put(stored, 224, 64, id);
        }
        for step in &self.moves {
            step.apply(&packet.bytes, stored);
        }
    }

    #[inline(always)]
    fn put(&self, stored: &mut [u8], offset: u64, width: u32, value: u64) {
        let (at, length) = ((offset / 8) as usize, width as usize / 8);
        match (offset % 8, width, self.order) {
            (0, 32 | 64, ByteOrder::Little) => {
                stored[at..at + length].copy_from_slice(&value.to_le_bytes()[..length]);
            }
            _ => bits::write(stored, offset, width, self.order, value).expect("room was made"),
        }
    }
}

impl Move {
    fn apply(&self, wire: &[u8], stored: &mut [u8]) {
        for done in (0..self.bits).step_by(64) {
            let width = (self.bits - done).min(64) as u32;
            bits::read(wire, self.from + done, width, self.order)
                .and_then(|value| bits::write(stored, self.to + done, width, self.order, value))
                .expect("both envelopes are whole");
        }
    }
}

/// The header and context as the producer sends them.
struct WireEnvelope<'m> {
    /// The producer's own members of fixed size, with their offsets.
    own: Vec<(u64, &'m Field)>,
    /// Where the last member of fixed size ends.
    fixed_end: u64,
    /// The context from its first member of varying size on.
    varying: &'m [Field],
}

impl<'m> WireEnvelope<'m> {
    fn new(metadata: &'m Metadata, stream: &'m StreamClass) -> Self {
        let mut wire = Self {
            own: Vec::new(),
            fixed_end: 0,
            varying: &[],
        };
        for scope in [&metadata.packet_header, &stream.packet_context]
            .into_iter()
            .flatten()
        {
            let fields = scope.fields();
            let fixed = fields
                .iter()
                .take_while(|field| field.ty.fixed_bits().is_some())
                .count();
            wire.fixed_end = wire.fixed_end.next_multiple_of(scope.alignment().into());
            for field in &fields[..fixed] {
                let offset = place(&mut wire.fixed_end, field);
                wire.own
                    .extend(field.role.is_none().then_some((offset, field)));
            }
            wire.varying = &fields[fixed..];
        }
        wire
    }
}

/// Moves `offset` past a field of fixed size, and gives where the field begins.
fn place(offset: &mut u64, field: &Field) -> u64 {
    let start = offset.next_multiple_of(field.ty.alignment().into());
    *offset = start + field.ty.fixed_bits().unwrap_or(0);
    start
}

/// The largest alignment within what is kept as it came.
fn largest_alignment(stream: &StreamClass, varying: &[Field]) -> u32 {
    let varying = Some(Arc::new(Struct::new(varying.to_vec())));
    let own = stream
        .events
        .iter()
        .flat_map(|event| [&event.context, &event.payload]);
    let scopes = [&varying, &stream.event_header, &stream.event_context]
        .into_iter()
        .chain(own);
    // At least 64, so that the envelope also serves the events that are declared later.
    let mut largest = 64;
    for scope in scopes.flatten() {
        largest = largest.max(scope.alignment());
        each_field(scope, &mut |field| {
            largest = largest.max(field.ty.alignment())
        });
    }
    largest
}

/// A size or a count that lies behind a member of varying size stays where it is, as mere data.
fn as_plain_data(field: &Field) -> Field {
    match field.role {
        Some(role) => Field::new(format!("sent_{}", role.name()), field.ty.clone()),
        None => field.clone(),
    }
}
