//! Cuts datagrams into packets, and reads their sequence counts. No I/O happens here.
//!
//! It judges nothing: the pieces of a datagram, end to end, are that datagram.

use std::sync::Arc;

use hwtrace_ctf::{MetadataHeader, Unpacker};

use super::window::{Number, Piece};
use crate::framer::{Frame, Framer};
use crate::layout::Layout;

pub(super) struct Cutter {
    /// Only the metadata tells where a packet's count lies, and this finds what the device announces.
    scout: Framer,
    layout: Option<Arc<Layout>>,
    /// How often the layout has changed.
    generation: u64,
}

impl Cutter {
    pub fn new(given: Option<Arc<Layout>>, unpacker: Unpacker) -> Self {
        Self {
            scout: Framer::new(given.clone(), unpacker),
            layout: given,
            generation: 0,
        }
    }

    pub fn cut(&mut self, mut datagram: &[u8]) -> impl Iterator<Item = Piece> {
        self.learn_from(datagram);
        std::iter::from_fn(move || {
            let piece = (!datagram.is_empty()).then(|| self.first_piece(datagram))?;
            datagram = &datagram[piece.bytes.len()..];
            Some(piece)
        })
    }

    fn learn_from(&mut self, datagram: &[u8]) {
        self.scout.push(datagram);
        while let Some(frame) = self.scout.next() {
            if let Frame::Layout { layout: new, .. } = frame {
                let is_same = self.layout.as_ref().is_some_and(|old| new.extends(old));
                self.generation += u64::from(!is_same);
                self.layout = Some(new);
            }
        }
    }

    /// The packet that `bytes` begin, or else all of them.
    fn first_piece(&self, bytes: &[u8]) -> Piece {
        let packet = self.packet(bytes);
        let metadata = || Some(MetadataHeader::read(bytes).ok()?.packet_bytes());
        let length = packet.map(|(_, length)| length).or_else(metadata);
        let whole = length.and_then(|length| bytes.get(..length.max(1)));
        Piece {
            bytes: whole.unwrap_or(bytes).to_vec(),
            number: packet.map(|(number, _)| number),
            is_whole: whole.is_some(),
        }
    }

    /// The number and the length in bytes of the data packet that `bytes` begin.
    fn packet(&self, bytes: &[u8]) -> Option<(Number, usize)> {
        let layout = self.layout.as_ref()?;
        let envelope = layout.decoder.envelope(bytes).ok()?;
        let trailer_bits = if layout.has_trailer { 32 } else { 0 };
        let content_bits = envelope.content_bits;
        let implied_bits = content_bits.map(|bits| bits.saturating_add(trailer_bits));
        let length = usize::try_from(envelope.packet_bits.or(implied_bits)?.div_ceil(8)).ok()?;
        let number = Number {
            stream: (self.generation, envelope.stream_id, envelope.instance_id),
            count: envelope.packet_seq_num?,
            time: envelope.timestamp_begin.or(envelope.timestamp_end),
        };
        Some((number, length))
    }
}
