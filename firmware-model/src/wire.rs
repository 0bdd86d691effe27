//! The bytes of a packet's envelope and of an event's header. `tsdl` declares the same layout.

use crate::writer::Writer;

/// The smallest buffer that a stream or an announcement takes: the size of an empty packet.
pub const MIN_BUFFER_BYTES: usize = ENVELOPE_BYTES + TRAILER_BYTES;

/// The largest packet that a host accepts on a link by default. The rest of a buffer goes unused.
const MAX_PACKET_BYTES: usize = 16 << 20;

pub(crate) const WORD_BYTES: usize = 4;
pub(crate) const ENVELOPE_BYTES: usize = 60;
pub(crate) const TRAILER_BYTES: usize = 4;

/// How much longer the extended event header is than the compact one, which is one word.
pub(crate) const EXTENSION_BYTES: usize = 12;

pub(crate) const MAGIC: u32 = 0xC1FC_1FC1;
const PACKET_SIZE_AT: usize = 28;
const SEQUENCE_AT: usize = 48;
const ID_BITS: u32 = 5;
const EXTENDED_ID: u32 = (1 << ID_BITS) - 1;
const COMPACT_TIME_BITS: u32 = 32 - ID_BITS;

/// A packet's header and context.
pub(crate) struct Envelope {
    pub uuid: [u8; 16],
    pub stream_id: u32,
    pub content_bits: usize,
    pub packet_bytes: usize,
    pub begin_cycles: u64,
    pub end_cycles: u64,
    pub sequence: u64,
    pub discarded: u64,
}

impl Envelope {
    pub fn write(&self, packet: &mut [u8]) {
        let mut writer = Writer::new(&mut packet[..ENVELOPE_BYTES]);
        writer.put(MAGIC.into(), 32);
        writer.put_bytes(&self.uuid);
        writer.put(self.stream_id.into(), 32);
        writer.put(self.content_bits as u64, 32);
        writer.put(8 * self.packet_bytes as u64, 32);
        writer.put(self.begin_cycles, 64);
        writer.put(self.end_cycles, 64);
        writer.put(self.sequence, 32);
        writer.put(self.discarded, 64);
        writer.finish();
    }
}

/// The size of the largest packet in a buffer: whole words, within the host's limit.
pub(crate) fn usable_bytes(buffer: &[u8]) -> usize {
    assert!(
        buffer.len() >= MIN_BUFFER_BYTES,
        "a packet buffer must hold at least 64 bytes"
    );
    buffer.len().min(MAX_PACKET_BYTES) / WORD_BYTES * WORD_BYTES
}

/// Whether a compact header tells the id, and the time `elapsed_cycles` after the last one.
#[inline(always)]
pub(crate) fn is_compact(id: u32, elapsed_cycles: u64) -> bool {
    id < EXTENDED_ID && elapsed_cycles < 1 << COMPACT_TIME_BITS
}

#[inline(always)]
pub(crate) fn compact_header(id: u32, cycles: u64) -> u32 {
    id | (cycles as u32) << ID_BITS
}

/// Writes an extended header but for its last word, and returns that. The word then takes a compact
/// header's place, so an event's inlined code is the same for both forms.
pub(crate) fn begin_extended_header(out: &mut [u8], id: u32, cycles: u64) -> u32 {
    let mut writer = Writer::new(&mut out[..EXTENSION_BYTES]);
    writer.put(EXTENDED_ID.into(), 32);
    writer.put(id.into(), 32);
    writer.put(cycles, 32);
    writer.finish();
    (cycles >> 32) as u32
}

/// The bytes that `bits` take, in whole words.
#[inline(always)]
pub(crate) fn padded_bytes(bits: usize) -> usize {
    bits.div_ceil(32) * WORD_BYTES
}

/// The length of the finished packet that `bytes` begin with.
pub(crate) fn packet_bytes(bytes: &[u8]) -> usize {
    let bits = core::array::from_fn(|at| bytes[PACKET_SIZE_AT + at]);
    u32::from_le_bytes(bits) as usize / 8
}

/// Its sequence count.
pub(crate) fn sequence(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(core::array::from_fn(|at| bytes[SEQUENCE_AT + at]))
}

/// Writes a packet's extra context members, which take `bits`, if they fit in `room`.
#[inline]
pub fn write_context(
    room: &mut [u8],
    bits: u64,
    members: impl FnOnce(&mut Writer<'_>),
) -> Option<usize> {
    let bits = usize::try_from(bits).ok()?;
    let mut writer = Writer::new(room.get_mut(..padded_bytes(bits))?);
    members(&mut writer);
    writer.finish();
    Some(bits)
}
