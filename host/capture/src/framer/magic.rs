//! The four bytes that begin a packet.

use hwtrace_ctf::{MetadataHeader, PACKET_MAGIC};

/// Which kind of packet a magic number begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Data,
    Metadata,
}

const MAGICS: [([u8; 4], Kind); 4] = [
    (PACKET_MAGIC.to_le_bytes(), Kind::Data),
    (PACKET_MAGIC.to_be_bytes(), Kind::Data),
    (MetadataHeader::MAGIC.to_le_bytes(), Kind::Metadata),
    (MetadataHeader::MAGIC.to_be_bytes(), Kind::Metadata),
];

/// The kind of packet that `bytes` begin, if they begin with a whole magic number.
#[inline]
pub fn kind(bytes: &[u8]) -> Option<Kind> {
    let first = bytes.first_chunk()?;
    let (_, kind) = MAGICS.iter().find(|(magic, _)| magic == first)?;
    Some(*kind)
}

/// Every place where a magic number begins, or where the bytes end in the start of one.
pub fn places(bytes: &[u8]) -> impl Iterator<Item = usize> {
    // The data magic begins with the same byte in either order.
    let [data, _, little, big] = MAGICS.map(|(magic, _)| magic[0]);
    memchr::memchr3_iter(data, little, big, bytes).filter(|&at| {
        let rest = &bytes[at..];
        match rest.len() {
            ..4 => MAGICS.iter().any(|(magic, _)| magic.starts_with(rest)),
            _ => kind(rest).is_some(),
        }
    })
}
