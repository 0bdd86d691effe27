//! Whether the bytes at a magic number are a packet.

use std::ops::Range;

use hwtrace_ctf::{ByteOrder, Envelope, EnvelopeError, MetadataHeader, MetadataPacketError};
use hwtrace_ctf::{Uuid, bits};

use super::crcs::Crcs;
use super::magic;
use crate::layout::Layout;
use crate::packet::{Damage, Facts};

pub const TRAILER_BYTES: usize = 4;
const SCHEME_CRC32: u64 = 3;

/// What lies at a magic number.
pub enum Verdict {
    /// A good data packet of so many bytes.
    Packet(usize, Facts),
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
    /// The most bytes that a packet may have.
    pub limit: usize,
    /// Whether no more bytes are to be waited for.
    pub last: bool,
}

impl<'a> Candidate<'a> {
    /// Checks it as a data packet.
    #[inline]
    pub fn data(mut self, layout: &Layout) -> Verdict {
        let (bytes, limit) = (self.bytes(), self.limit);
        match layout.decoder.envelope(bytes) {
            Ok(envelope) => self.body(layout, envelope).unwrap_or_else(Verdict::Corrupt),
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
        if header.packet_bytes() > self.limit {
            return Verdict::CorruptMetadata;
        }
        let Some(payload) = header.payload(self.bytes()) else {
            return Verdict::Incomplete { ours: false };
        };
        let content = MetadataHeader::BYTES..MetadataHeader::BYTES + payload.len();
        match u64::from(header.checksum_scheme) {
            0 => self.unchecked_metadata(header, content.end),
            SCHEME_CRC32 if self.crc(content) == header.checksum => Verdict::Metadata(header),
            _ => Verdict::CorruptMetadata,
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
    fn body(&mut self, layout: &Layout, mut envelope: Envelope) -> Result<Verdict, Damage> {
        let (length, content_bits) = sizes(layout, &envelope)?;
        if length > self.limit {
            return Err(Damage::TooLarge { limit: self.limit });
        }
        let Some(packet) = self.bytes().get(..length) else {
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
        self.check_schemes(&envelope, content_bits)?;
        let start = envelope.timestamp_begin.map_or(0, |begin| begin.raw);
        let scan = layout.decoder.scan(packet, &envelope, start, &mut []);
        let scan = scan.map_err(Damage::Events)?;
        let facts = Facts {
            envelope,
            content_bits: scan.end,
            scan,
            fingerprint,
        };
        Ok(Verdict::Packet(length, facts))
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

    /// Checks what the packet context says of the content.
    #[inline]
    fn check_schemes(&mut self, envelope: &Envelope, content_bits: u64) -> Result<(), Damage> {
        let unknown = |kind, number| Err(Damage::Scheme { kind, number });
        if let Some(number @ 1..) = envelope.compression_scheme {
            return unknown("compression", number);
        }
        if let Some(number @ 1..) = envelope.encryption_scheme {
            return unknown("encryption", number);
        }
        let checksum = match (envelope.checksum, envelope.checksum_scheme) {
            (None, _) | (_, Some(0)) => return Ok(()),
            (Some(checksum), None | Some(SCHEME_CRC32)) => checksum,
            (Some(_), Some(number)) => return unknown("checksum", number),
        };
        let crc = self
            .crc(envelope.events_offset.div_ceil(8) as usize..content_bits.div_ceil(8) as usize);
        let right = match checksum.value {
            Some(value) => value == u64::from(crc) & bits::mask(checksum.bits as u32),
            None => {
                let sent = self.bytes()[(checksum.offset / 8) as usize..].iter();
                let mut pairs = sent.take(checksum.bits as usize / 8).zip(crc.to_be_bytes());
                pairs.all(|(&sent, computed)| sent == computed)
            }
        };
        right.then_some(()).ok_or(Damage::Checksum)
    }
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
