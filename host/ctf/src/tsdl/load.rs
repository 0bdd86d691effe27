//! The ways in: TSDL text, and a `metadata` file in either of its forms.

use super::error::MetadataError;
use super::{lower, parse};
use crate::{Metadata, MetadataHeader, MetadataPacketError, limits};

impl Metadata {
    /// Parses CTF 1.8 metadata text.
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
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        parse::parse(text)
            .and_then(|blocks| lower::lower(&blocks, text.len()))
            .map_err(|fault| fault.locate(text))
    }

    /// Parses the bytes of a `metadata` file, which holds plain text or metadata packets.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, MetadataError> {
        check_length(bytes.len())?;
        let refuse = |cause| Err(MetadataError::of_file(cause, false));
        match (bytes, MetadataHeader::read(bytes)) {
            ([0xFF, 0xFE, ..] | [0xFE, 0xFF, ..], _) => {
                refuse("the metadata is UTF-16; save it as UTF-8")
            }
            ([0x1E, ..], _) => refuse("the metadata is CTF 2, and only 1.8 is supported"),
            ([], _) | (_, Err(MetadataPacketError::WrongMagic)) => {
                Self::from_tsdl(&String::from_utf8_lossy(bytes))
            }
            _ => Self::from_tsdl(&String::from_utf8_lossy(&join_packets(bytes)?)),
        }
    }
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

fn join_packets(bytes: &[u8]) -> Result<Vec<u8>, MetadataError> {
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
        if (header.major, header.minor) != (1, 8) {
            return Err(error("the metadata packet is not of CTF 1.8", false));
        }
        if header.compression_scheme | header.encryption_scheme | header.checksum_scheme != 0 {
            return Err(error(
                "compressed, encrypted or checksummed metadata packets are not supported in a file",
                false,
            ));
        }
        if *uuid.get_or_insert(header.uuid) != header.uuid {
            return Err(error(
                "the metadata packet is of another trace than the first",
                false,
            ));
        }
        text.extend(
            header
                .payload(packet)
                .ok_or_else(|| bad_packet(MetadataPacketError::NeedMore))?,
        );
        offset += header.packet_bytes();
    }
    Ok(text)
}
