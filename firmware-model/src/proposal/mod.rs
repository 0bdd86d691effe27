//! Packets as the first CTF proposal has them: its packet context, its schemes of compression,
//! encryption and checksums, and if wanted its own dialect. For a host, with the feature `std`.
//!
//! ```
//! use hwtrace_firmware::proposal::{Compression, Dialect, Encoder, Key};
//! use hwtrace_firmware::{Stream, trace};
//!
//! trace! {
//!     clock cpu = 1_000_000_000;
//!     stream adc { event sample(level: u16); }
//! }
//!
//! fn main() {
//!     let mut sent = Vec::new();
//!     let uart = |bytes: &[u8]| sent.extend_from_slice(bytes);
//!     let mut encoder = Encoder::new(METADATA, Dialect::Ctf18, uart);
//!     encoder.schemes.compression = Some(Compression::Xz);
//!
//!     let mut stream = Stream::new(|| 0, encoder, vec![0; 4096]);
//!     stream.announce();
//!     stream.backend_mut().schemes.encryption = Some(Key::Aes128([7; 16]));
//!     stream.trace(adc::sample(512));
//!     assert!(stream.finish());
//! }
//! ```

mod pre17;
mod schemes;

use std::string::String;
use std::vec;
use std::vec::Vec;

pub use schemes::{Checksum, Compression, Key, Schemes};

use crate::backend::{Backend, Packet, Uart};
use crate::text::Text;
use crate::wire::{self, ENVELOPE_BYTES};
use crate::{Metadata, metadata, tsdl};

/// The packet's header, and its context without extra members. Like our own envelope it is a whole
/// number of words, so all that follows keeps its alignment.
const FIXED_BYTES: usize = 64;
const SEQUENCE_BITS: u8 = 32;

/// CTF 1.8 has no `stream_packet_count_bits`, so `compression_scheme` takes up that byte.
const CTF18_ENVELOPE: tsdl::Envelope = tsdl::Envelope {
    env: "",
    context: [
        "",
        "\t\tuint32_t checksum;
\t\tuint32_t packet_seq_num;
\t\tuint32_t events_discarded;
\t\tuint32_t content_size;
\t\tuint32_t packet_size;
\t\tinteger { size = 16; align = 8; } compression_scheme;
\t\tuint8_t encryption_scheme;
\t\tuint8_t checksum_scheme;
",
    ],
};

/// The language of the metadata, and with it the unit of a packet's sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// CTF 1.8, with sizes in bits.
    Ctf18,
    /// The proposal's own, with sizes in bytes. It has no clocks, no hexadecimal and no in-band
    /// form, so give `capture` the [text](Encoder::metadata) with `--metadata`, and `--clock-freq`.
    Pre17,
}

/// A back end that rewrites each packet in the proposal's form, and then blocks to write it.
///
/// These packets have no trailer, and the proposal's checksum does not cover their envelope.
pub struct Encoder<U> {
    /// What is done to each packet as it closes, and to the metadata as it is announced. Change it
    /// at any time.
    pub schemes: Schemes,
    dialect: Dialect,
    text: String,
    uuid: [u8; 16],
    uart: U,
}

impl<U: Uart> Encoder<U> {
    /// An encoder for a stream of the trace that `metadata` describes, with no schemes yet.
    pub fn new(metadata: Metadata, dialect: Dialect, uart: U) -> Self {
        let write = |text: &mut Text<'_>, uuid| match dialect {
            Dialect::Ctf18 => _ = text.trace(metadata.schema, &CTF18_ENVELOPE, uuid),
            Dialect::Pre17 => pre17::write(text, metadata.schema, uuid),
        };
        let mut draft = Text::new(&mut []);
        write(&mut draft, [0; 16]);
        let (uuid, mut bytes) = (draft.hash_as_uuid(), vec![0; draft.len]);
        write(&mut Text::new(&mut bytes), uuid);
        Self {
            schemes: Schemes::default(),
            dialect,
            text: String::from_utf8(bytes).expect("metadata is made of whole strings"),
            uuid,
            uart,
        }
    }

    /// The text that describes this encoder's packets. It has a UUID of its own.
    pub fn metadata(&self) -> &str {
        &self.text
    }

    /// Where the packets go.
    pub fn uart_mut(&mut self) -> &mut U {
        &mut self.uart
    }
}

impl<U: Uart> Backend for Encoder<U> {
    type Buffer = Vec<u8>;

    fn is_full(&mut self) -> bool {
        false
    }

    fn close_packet(&mut self, packet: Packet<'_, Vec<u8>>) {
        let envelope = &packet.envelope;
        let (context, plain) = packet.bytes()[..envelope.content_bits.div_ceil(8)]
            .split_at(packet.context_bits.div_ceil(8));
        let extra_members = &context[ENVELOPE_BYTES..];
        let (content, checksum) = self.schemes.apply(plain);

        let content_bits = if self.schemes.keep_content() {
            envelope.content_bits + 8 * (FIXED_BYTES - ENVELOPE_BYTES)
        } else {
            8 * (FIXED_BYTES + extra_members.len() + content.len())
        };
        let packet_bytes = wire::padded_bytes(content_bits);
        let [compression, encryption, checksum_scheme] = self.schemes.numbers();
        let (content_size, packet_size, scheme_bytes) = match self.dialect {
            Dialect::Ctf18 => (content_bits, 8 * packet_bytes, [compression, 0]),
            Dialect::Pre17 => (
                content_bits.div_ceil(8),
                packet_bytes,
                [SEQUENCE_BITS, compression],
            ),
        };
        let mut bytes = [
            &wire::MAGIC.to_le_bytes()[..],
            &self.uuid,
            &envelope.stream_id.to_le_bytes(),
            &envelope.begin_cycles.to_le_bytes(),
            &envelope.end_cycles.to_le_bytes(),
            &checksum.to_le_bytes(),
            &(envelope.sequence as u32).to_le_bytes(),
            &(envelope.discarded as u32).to_le_bytes(),
            &(content_size as u32).to_le_bytes(),
            &(packet_size as u32).to_le_bytes(),
            &scheme_bytes,
            &[encryption, checksum_scheme],
            extra_members,
            &content,
        ]
        .concat();
        bytes.resize(packet_bytes, 0);
        self.uart.write(&bytes);
    }

    /// Sends [this encoder's text](Self::metadata) in one packet, if the dialect has a form for that.
    fn announce(&mut self, _: Metadata) {
        if self.dialect == Dialect::Ctf18 {
            let (content, checksum) = self.schemes.apply(self.text.as_bytes());
            let schemes = self.schemes.numbers();
            metadata::write_packet(self.uuid, schemes, checksum, &content, |part| {
                self.uart.write(part)
            });
        }
    }
}
