//! The fixed header that begins every packet before CTF 1.7, those of the metadata too.

use uuid::Uuid;

use crate::{ByteOrder, Field, FieldType, Integer, PACKET_MAGIC, Role, Struct};

/// The magic number and the UUID, which are the same in each packet of a trace.
const SIGNATURE_BYTES: usize = 20;
const HEADER_BYTES: usize = 24;

pub(crate) fn header() -> Struct {
    let uuid = FieldType::array(Integer::unsigned(8), 16);
    Struct::new(vec![
        Field::with_role(Role::Magic, Integer::unsigned(32)),
        Field {
            name: "trace_uuid".into(),
            ..Field::with_role(Role::Uuid, uuid)
        },
        Field::with_role(Role::StreamId, Integer::unsigned(32)),
    ])
}

/// The byte order of the magic number that begins `packet`, if one does.
pub(crate) fn byte_order(packet: &[u8]) -> Option<ByteOrder> {
    match *packet.first_chunk()? {
        magic if magic == PACKET_MAGIC.to_le_bytes() => Some(ByteOrder::Little),
        magic if magic == PACKET_MAGIC.to_be_bytes() => Some(ByteOrder::Big),
        _ => None,
    }
}

/// The UUID and the text of a file of metadata packets, or `None` if a header is cut short.
///
/// Such a packet does not say how long it is. It ends where the next header begins, which no text
/// can be taken for, since the magic number is not UTF-8.
pub(crate) fn join(file: &[u8]) -> Option<(Uuid, Vec<u8>)> {
    let signature = file.get(..SIGNATURE_BYTES)?;
    let (finder, mut text, mut rest) = (memchr::memmem::Finder::new(signature), Vec::new(), file);
    while !rest.is_empty() {
        let body = rest.get(HEADER_BYTES..)?;
        let cut_header =
            || (1..SIGNATURE_BYTES).rfind(|&length| body.ends_with(&signature[..length]));
        let end = finder
            .find(body)
            .unwrap_or_else(|| body.len() - cut_header().unwrap_or(0));
        text.extend(body[..end].iter().filter(|&&byte| byte != 0));
        rest = &body[end..];
    }
    Some((Uuid::from_slice(&signature[4..]).ok()?, text))
}
