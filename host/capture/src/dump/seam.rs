//! Joins the packet that lies across a ring's end.
//!
//! Its head follows the image's last whole packet, and its tail comes just before the first. Where
//! the ring ends is not known, so each cut is tried, and the CRC says which is right. Without a
//! CRC the only cut that can be trusted is the image's own end.

use std::io;
use std::sync::Arc;

use hwtrace_ctf::{Envelope, Unpacker};

use super::image::{Found, Image};
use super::survey::Survey;
use crate::framer::{Frame, Framer};
use crate::input::Ending;
use crate::layout::Layout;

/// Trying each cut takes time as the square of a packet's size, so larger ones are tried at the
/// image's end alone.
const SEARCHED_BYTES: usize = 32 << 10;

/// No more than this is read at either end.
const END_BYTES: u64 = 16 << 20;

pub fn join(
    image: &mut Image,
    layout: &Arc<Layout>,
    unpacker: &Unpacker,
    survey: &mut Survey,
) -> io::Result<()> {
    let (Some(first), Some(last)) = (survey.packets.first(), survey.packets.last()) else {
        return Ok(());
    };
    let (head_at, tail_end) = (last.ranges[0].end, first.ranges[0].start);
    let head = image.read(head_at..image.length.min(head_at + END_BYTES))?;
    let tail = image.read(tail_end.saturating_sub(END_BYTES)..tail_end)?;
    let envelopes = survey
        .packets
        .iter()
        .map(|packet| packet.envelope.events_offset);
    let seam = Seam {
        layout,
        unpacker,
        head: &head,
        tail: &tail,
        envelope_bytes: envelopes.max().unwrap_or(0).div_ceil(8) as usize,
    };
    let searched = layout
        .has_trailer
        .then(|| seam.cuts())
        .into_iter()
        .flatten();
    let mut cuts = [(head.len(), tail.len())].into_iter().chain(searched);
    if let Some(((head, tail), envelope)) = cuts.find_map(|cut| Some((cut, seam.packet(cut)?))) {
        survey.corrupt.retain(|&start| start != head_at);
        survey.packets.push(Found {
            ranges: [
                head_at..head_at + head as u64,
                tail_end - tail as u64..tail_end,
            ],
            envelope,
        });
    }
    Ok(())
}

/// How many bytes come from the head, and how many from the tail.
type Cut = (usize, usize);

struct Seam<'a> {
    layout: &'a Arc<Layout>,
    unpacker: &'a Unpacker,
    head: &'a [u8],
    tail: &'a [u8],
    envelope_bytes: usize,
}

impl Seam<'_> {
    /// The cuts at which the packet has the length that its envelope claims.
    fn cuts(&self) -> impl Iterator<Item = Cut> {
        let (heads, tails) = (
            self.head.len().min(SEARCHED_BYTES),
            self.tail.len().min(SEARCHED_BYTES),
        );
        let within_envelope = (1..=heads.min(self.envelope_bytes))
            .flat_map(move |head| (1..=tails).map(move |tail| (head, tail)))
            .filter(|&(head, tail)| self.claimed_bytes((head, tail)) == Some(head + tail));
        let length = self
            .claimed_bytes((heads, 0))
            .filter(|length| *length <= SEARCHED_BYTES);
        let after_envelope = (self.envelope_bytes..=heads)
            .filter_map(move |head| Some((head, length?.checked_sub(head)?)))
            .filter(move |(_, tail)| (1..=tails).contains(tail));
        after_envelope.chain(within_envelope)
    }

    fn claimed_bytes(&self, cut: Cut) -> Option<usize> {
        let envelope = self
            .layout
            .decoder
            .envelope(&self.bytes(cut, self.envelope_bytes))
            .ok()?;
        let bits = envelope
            .packet_bits
            .or(envelope.content_bits.map(|bits| bits + 32))?;
        Some(bits.div_ceil(8) as usize)
    }

    /// The envelope, if this cut gives one good packet and nothing else.
    fn packet(&self, cut: Cut) -> Option<Envelope> {
        let bytes = self.bytes(cut, usize::MAX);
        let mut framer = Framer::new(Some(Arc::clone(self.layout)), self.unpacker.clone()).deaf();
        framer.push(&bytes, 0);
        framer.end(Ending::Link);
        let Some(Frame::Packet(packet)) = framer.next() else {
            return None;
        };
        let envelope = packet.facts.envelope;
        (cut.0 > 0 && framer.last_frame() == (0..bytes.len() as u64)).then_some(envelope)
    }

    /// The first bytes, up to `most`, of what this cut gives.
    fn bytes(&self, (head, tail): Cut, most: usize) -> Vec<u8> {
        let head = &self.head[..head.min(most)];
        let tail = &self.tail[self.tail.len() - tail..][..tail.min(most - head.len())];
        [head, tail].concat()
    }
}
