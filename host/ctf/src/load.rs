//! The ways in: metadata text, and a `metadata` file in any dialect and form.

use crate::metadata_error::{MetadataError, Parsed};
use crate::{Key, Metadata, MetadataHeader, MetadataPacketError, SchemeError, Unpacker};
use crate::{ctf2, limits, proposal_packet, tsdl};

/// CTF 2's header goes on with three reserved bytes and its own size.
const CTF2_HEADER_EXTRA_BYTES: usize = 7;

impl Metadata {
    /// Parses the metadata text of CTF 1.8, or of the proposal before 1.7.
    ///
    /// ```
    /// use hwtrace_ctf::Metadata;
    ///
    /// let text = "trace { major = 1; minor = 8; byte_order = le; };
    ///             event { name = tick; fields := struct { string note; }; };";
    /// assert_eq!(Metadata::from_tsdl(text)?.streams[0].events[0].name, "tick");
    /// assert!(Metadata::from_tsdl(&text[..80]).unwrap_err().is_incomplete());
    /// # Ok::<(), hwtrace_ctf::MetadataError>(())
    /// ```
    pub fn from_tsdl(text: &str) -> Result<Self, MetadataError> {
        check_length(text.len())?;
        read_with(tsdl::read, text)
    }

    /// Parses the bytes of a `metadata` file of any [`Dialect`](crate::Dialect), which holds plain
    /// text or packets. Before CTF 1.7, plain text must be followed by
    /// [`learn_byte_order`](Self::learn_byte_order).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, MetadataError> {
        Self::from_bytes_with_key(bytes, None)
    }

    /// [`from_bytes`](Self::from_bytes), for packets that may be encrypted.
    pub fn from_bytes_with_key(bytes: &[u8], key: Option<&Key>) -> Result<Self, MetadataError> {
        check_length(bytes.len())?;
        match (bytes, MetadataHeader::read(bytes)) {
            ([0xFF, 0xFE, ..] | [0xFE, 0xFF, ..], _) => Err(MetadataError::of_file(
                "the metadata is UTF-16; save it as UTF-8",
                false,
            )),
            _ if proposal_packet::byte_order(bytes).is_some() => from_proposal_packets(bytes),
            ([], _) | (_, Err(MetadataPacketError::WrongMagic)) => from_text(bytes),
            _ => from_text(&join_packets(bytes, key)?),
        }
    }
}

fn from_proposal_packets(file: &[u8]) -> Result<Metadata, MetadataError> {
    let cut = || MetadataError::of_file(MetadataPacketError::NeedMore.to_string(), true);
    let (uuid, text) = proposal_packet::join(file).ok_or_else(cut)?;
    let mut metadata = from_text(&text)?;
    if *metadata.uuid.get_or_insert(uuid) != uuid {
        let cause = "the metadata's packets have another UUID than its text";
        return Err(MetadataError::of_file(cause, false));
    }
    metadata.learn_byte_order(file);
    Ok(metadata)
}

fn from_text(bytes: &[u8]) -> Result<Metadata, MetadataError> {
    let text = String::from_utf8_lossy(bytes);
    // No TSDL begins with a brace, and a lone fragment deserves CTF 2's errors.
    match text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with([ctf2::SEPARATOR, '{'])
    {
        true => read_with(ctf2::read, &text),
        false => read_with(tsdl::read, &text),
    }
}

fn read_with(read: fn(&str) -> Parsed<Metadata>, text: &str) -> Result<Metadata, MetadataError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    read(text).map_err(|fault| fault.locate(text))
}

fn check_length(bytes: usize) -> Result<(), MetadataError> {
    if bytes <= limits::METADATA_BYTES {
        return Ok(());
    }
    let limit = limits::METADATA_BYTES >> 20;
    Err(MetadataError::of_file(
        format!("the metadata passes the limit of {limit} MiB"),
        false,
    ))
}

fn join_packets(bytes: &[u8], key: Option<&Key>) -> Result<Vec<u8>, MetadataError> {
    let unpacker = Unpacker::new(key.cloned(), limits::METADATA_BYTES);
    let (mut text, mut offset, mut uuid) = (Vec::new(), 0, None);
    while let Some(packet) = bytes.get(offset..).filter(|rest| !rest.is_empty()) {
        let error =
            |cause: &str, cut| MetadataError::of_file(format!("byte {offset}: {cause}"), cut);
        let bad_packet = |cause: MetadataPacketError| {
            error(&cause.to_string(), cause == MetadataPacketError::NeedMore)
        };
        let header = match MetadataHeader::read(packet) {
            // Like Babeltrace, ignore what follows the last packet if it is too short to be one.
            Err(MetadataPacketError::WrongMagic) if packet.len() < MetadataHeader::BYTES => break,
            header => header.map_err(bad_packet)?,
        };
        if *uuid.get_or_insert(header.uuid) != header.uuid {
            return Err(error(
                "the metadata packet is of another trace than the first",
                false,
            ));
        }
        let payload = header
            .payload(packet)
            .ok_or_else(|| bad_packet(MetadataPacketError::NeedMore))?;
        let content = match (header.major, header.minor) {
            (1, 8) => Some(payload),
            (2, 0) => payload.get(CTF2_HEADER_EXTRA_BYTES..),
            _ => None,
        };
        let content = content
            .ok_or_else(|| error("the metadata packet is not of CTF 1.8 or CTF 2", false))?;
        let unreadable = |cause: SchemeError| {
            error(
                &format!("the metadata packet cannot be read: {cause}"),
                false,
            )
        };
        (header.checksum_field())
            .verify(packet, header.checksum_scheme.into(), content)
            .map_err(unreadable)?;
        text.extend_from_slice(&unpacker.text(&header, content).map_err(unreadable)?);
        check_length(text.len())?;
        offset += header.packet_bytes();
    }
    Ok(text)
}
