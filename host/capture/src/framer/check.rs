//! Whether the bytes at a magic number are a packet.

use std::ops::Range;

use hwtrace_ctf::{ByteOrder, Envelope, EnvelopeError, MetadataHeader, MetadataPacketError};
use hwtrace_ctf::{Checksum, Unpacker, Uuid, bits};

use super::crcs::Crcs;
use super::magic;
use crate::layout::Layout;
use crate::packet::{Damage, Facts};

const TRAILER_BYTES: usize = 4;

/// A digest or a cipher goes over all that a header claims, where a CRC is had from those of the
/// buffer's prefixes. So bytes with this many headers inside them are taken for no packet, and a
/// row of false headers still takes linear time.
const CROWD: usize = 8;

/// What lies at a magic number.
pub enum Verdict {
    /// A good data packet of so many bytes.
    Packet(usize),
    /// A metadata packet whose content is all there, and right as far as its checksum can tell.
    Metadata(MetadataHeader),
    /// Too little has arrived to tell. `ours` once the magic number and the UUID were right.
    Incomplete {
        ours: bool,
    },
    Corrupt(Damage),
    CorruptMetadata,
    /// A data packet, perhaps, of metadata that we do not have.
    Foreign(Option<Uuid>),
    Noise,
}

/// The bytes from a magic number on.
pub struct Candidate<'a> {
    pub buffer: &'a [u8],
    pub start: usize,
    pub crcs: &'a mut Crcs,
    pub unpacker: &'a Unpacker,
    /// Gets a packet that is compressed or encrypted, made plain.
    pub plain: &'a mut Vec<u8>,
    /// Gets what is known of a good data packet.
    pub facts: &'a mut Facts,
    /// Whether no more bytes are to be waited for.
    pub last: bool,
}

impl<'a> Candidate<'a> {
    /// Checks it as a data packet.
    #[inline]
    pub fn data(mut self, layout: &Layout) -> Verdict {
        let (bytes, limit) = (self.bytes(), self.unpacker.limit_bytes());
        match layout.decoder.envelope(bytes) {
            Ok(ref mut envelope) => self.body(layout, envelope).unwrap_or_else(Verdict::Corrupt),
            Err(EnvelopeError::NeedMore) if bytes.len() > limit => {
                Verdict::Corrupt(Damage::TooLarge { limit })
            }
            Err(EnvelopeError::NeedMore) => Verdict::Incomplete {
                ours: bytes.len() >= layout.format.identity_bytes,
            },
            Err(EnvelopeError::WrongMagic) => Verdict::Foreign(None),
            Err(EnvelopeError::WrongUuid(uuid)) => Verdict::Foreign(Some(uuid)),
            Err(error) => Verdict::Corrupt(Damage::Envelope(error)),
        }
    }

    /// Checks it as a metadata packet.
    pub fn metadata(mut self) -> Verdict {
        let header = match MetadataHeader::read(self.bytes()) {
            Ok(header) if (header.major, header.minor) == (1, 8) => header,
            Err(MetadataPacketError::NeedMore) => return Verdict::Incomplete { ours: false },
            _ => return Verdict::Noise,
        };
        if header.packet_bytes() > self.unpacker.limit_bytes() {
            return Verdict::CorruptMetadata;
        }
        let Some(payload) = header.payload(self.bytes()) else {
            return Verdict::Incomplete { ours: false };
        };
        let content = MetadataHeader::BYTES..MetadataHeader::BYTES + payload.len();
        let scheme = header.checksum_scheme.into();
        let is_packed = header.compression_scheme | header.encryption_scheme > 0;
        let is_header = |bytes: &[u8]| MetadataHeader::read(bytes).is_ok();
        if (is_packed || is_digest(scheme)) && is_crowded(payload, is_header) {
            return Verdict::CorruptMetadata;
        }
        match self.check_checksum(&header.checksum_field(), scheme, content.clone()) {
            Ok(()) if scheme == 0 && !is_packed => self.unchecked_metadata(header, content.end),
            Ok(()) => Verdict::Metadata(header),
            Err(_) => Verdict::CorruptMetadata,
        }
    }

    /// A packet that was cut short takes the start of the next for its last letters.
    fn unchecked_metadata(&self, header: MetadataHeader, end: usize) -> Verdict {
        let tail = &self.bytes()[end - 3..];
        let place = magic::places(&tail[..tail.len().min(6)])
            .next()
            .filter(|at| *at < 3);
        match place.map(|at| magic::kind(&tail[at..])) {
            Some(Some(_)) => Verdict::CorruptMetadata,
            Some(None) if !self.last => Verdict::Incomplete { ours: false },
            _ => Verdict::Metadata(header),
        }
    }

    fn bytes(&self) -> &'a [u8] {
        &self.buffer[self.start..]
    }

    #[inline]
    fn crc(&mut self, range: Range<usize>) -> u32 {
        self.crcs.of(
            self.buffer,
            self.start + range.start..self.start + range.end,
        )
    }

    #[inline]
    fn body(&mut self, layout: &Layout, envelope: &mut Envelope) -> Result<Verdict, Damage> {
        let (length, content_bits) = sizes(layout, envelope)?;
        let limit = self.unpacker.limit_bytes();
        if length > limit {
            return Err(Damage::TooLarge { limit });
        }
        let Some(mut packet) = self.bytes().get(..length) else {
            return Ok(Verdict::Incomplete { ours: true });
        };
        let fingerprint = if layout.has_trailer {
            envelope.content_is_rounded |= envelope.content_bits.is_none();
            envelope.content_bits = Some(content_bits);
            self.check_trailer(packet, layout.metadata().byte_order)?
        } else if ends_cleanly(layout, self.bytes(), length, self.last)? {
            self.crc(0..length)
        } else {
            return Ok(Verdict::Incomplete { ours: true });
        };
        let content = envelope.content_bytes(content_bits);
        let checksum = (envelope.checksum).map(|field| {
            (
                field,
                envelope.checksum_scheme.unwrap_or(Checksum::SCHEME_CRC32),
            )
        });
        let is_costly = envelope.is_packed() || checksum.is_some_and(|(_, it)| is_digest(it));
        let is_header = |bytes: &[u8]| layout.decoder.envelope(bytes).is_ok();
        if is_costly && !layout.has_trailer && is_crowded(&packet[content.clone()], is_header) {
            return Err(Damage::Cut);
        }
        if let Some((field, scheme)) = checksum {
            self.check_checksum(&field, scheme, content.clone())?;
        }
        if envelope.is_packed() {
            (self.unpacker).packet(&packet[..content.end], envelope, self.plain)?;
            packet = self.plain;
        }
        let start = envelope.timestamp_begin.map_or(0, |begin| begin.raw);
        let scan = layout.decoder.scan(packet, envelope, start, &mut []);
        let scan = scan.map_err(Damage::Events)?;
        layout.name_processor(packet, envelope);
        *self.facts = Facts {
            envelope: *envelope,
            content_bits: scan.end,
            scan,
            fingerprint,
            ..Facts::default()
        };
        Ok(Verdict::Packet(length))
    }

    #[inline]
    fn check_trailer(&mut self, packet: &[u8], order: ByteOrder) -> Result<u32, Damage> {
        let covered = packet.len() - TRAILER_BYTES;
        let (crc, sent) = (
            self.crc(0..covered),
            bits::read(packet, 8 * covered as u64, 32, order),
        );
        (sent == Some(crc.into()))
            .then_some(crc)
            .ok_or(Damage::Checksum)
    }

    #[inline]
    fn check_checksum(
        &mut self,
        field: &Checksum,
        scheme: u64,
        content: Range<usize>,
    ) -> Result<(), Damage> {
        let packet = self.bytes();
        Ok(match scheme {
            Checksum::SCHEME_CRC32 => field.verify_crc32(packet, self.crc(content)),
            _ => field.verify(packet, scheme, &packet[content]),
        }?)
    }
}

fn is_digest(scheme: u64) -> bool {
    !matches!(scheme, 0 | Checksum::SCHEME_CRC32)
}

fn is_crowded(content: &[u8], is_header: impl Fn(&[u8]) -> bool) -> bool {
    let mut headers = magic::places(content).filter(|&at| is_header(&content[at..]));
    headers.nth(CROWD - 1).is_some()
}

/// The packet's length in bytes, and its content's in bits. Either size implies the other.
fn sizes(layout: &Layout, envelope: &Envelope) -> Result<(usize, u64), Damage> {
    let trailer_bits = if layout.has_trailer { 32 } else { 0 };
    let padded = envelope.content_bits.unwrap_or(0).next_multiple_of(8);
    let packet_bits = envelope.packet_bits.unwrap_or(padded + trailer_bits);
    let room = packet_bits.saturating_sub(trailer_bits);
    let content_bits = envelope.content_bits.unwrap_or(room);
    if !(envelope.events_offset..=room).contains(&content_bits) {
        return Err(Damage::NoRoomForTrailer);
    }
    Ok(((packet_bits / 8) as usize, content_bits))
}

/// Without a trailer, a packet that was cut short can pass every check by running on into the next.
/// It is known by the next one's envelope inside it, with no magic number where it should end.
///
/// Gives `false` if the bytes that decide are yet to come.
fn ends_cleanly(layout: &Layout, bytes: &[u8], length: usize, last: bool) -> Result<bool, Damage> {
    let after = &bytes[length..];
    if magic::kind(after).is_some() {
        return Ok(true);
    }
    let mut undecided = false;
    for at in magic::places(&bytes[1..length]) {
        match begins_packet(layout, &bytes[1 + at..]) {
            Some(false) => {}
            Some(true) if after.len() >= layout.magic.len() => return Err(Damage::Cut),
            Some(true) if last && !after.is_empty() => return Err(Damage::Cut),
            _ => undecided = true,
        }
    }
    Ok(last || !undecided)
}

/// Whether `bytes` begin with a good envelope or metadata header; `None` if they are too few to tell.
fn begins_packet(layout: &Layout, bytes: &[u8]) -> Option<bool> {
    match (layout.decoder.envelope(bytes), MetadataHeader::read(bytes)) {
        (Ok(_), _) | (_, Ok(_)) => Some(true),
        (Err(EnvelopeError::NeedMore), _) | (_, Err(MetadataPacketError::NeedMore)) => None,
        _ => Some(false),
    }
}
