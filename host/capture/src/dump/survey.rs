//! Finds the whole packets of a memory image.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use hwtrace_ctf::{Envelope, Unpacker, bits};

use super::image::{Found, Image};
use crate::framer::{Frame, Framer};
use crate::input::Ending;
use crate::layout::Layout;
use crate::trouble::Trouble;

const CHUNK_BYTES: u64 = 256 << 10;

pub struct Survey {
    /// In the order in which they lie.
    pub packets: Vec<Found>,
    /// Where each packet begins that is damaged or half-written.
    pub corrupt: Vec<u64>,
    /// Why there are no packets, if there are none.
    pub trouble: Trouble,
}

impl Survey {
    pub fn of(
        image: &mut Image,
        layout: Option<Arc<Layout>>,
        unpacker: &Unpacker,
    ) -> io::Result<Self> {
        let (mut packets, mut corrupt) = (Vec::new(), Vec::new());
        let mut framer = Framer::new(layout, unpacker.clone()).deaf();
        scan(image, &mut framer, |framer| {
            while let Some(frame) = framer.next() {
                match frame {
                    Frame::Packet(packet) => {
                        let envelope = packet.facts.envelope;
                        let range = framer.last_frame();
                        match is_closed(&envelope) {
                            true => packets.push(Found {
                                ranges: [range, 0..0],
                                envelope,
                            }),
                            false => corrupt.push(range.start),
                        }
                    }
                    Frame::Corrupt(_) => corrupt.push(framer.last_frame().start),
                    _ => {}
                }
            }
            ControlFlow::Continue(())
        })?;
        Ok(Self {
            packets,
            corrupt,
            trouble: framer.trouble(),
        })
    }
}

/// The first metadata that the image holds in packets.
pub fn find_layout(image: &mut Image, unpacker: &Unpacker) -> io::Result<Option<Arc<Layout>>> {
    let mut found = None;
    scan(image, &mut Framer::new(None, unpacker.clone()), |framer| {
        while let Some(frame) = framer.next() {
            if let Frame::Layout { layout, .. } = frame {
                found = Some(layout);
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(found)
}

fn scan(
    image: &mut Image,
    framer: &mut Framer,
    mut take: impl FnMut(&mut Framer) -> ControlFlow<()>,
) -> io::Result<()> {
    for start in (0..image.length).step_by(CHUNK_BYTES as usize) {
        framer.push(
            &image.read(start..image.length.min(start + CHUNK_BYTES))?,
            0,
        );
        if take(framer).is_break() {
            return Ok(());
        }
    }
    framer.end(Ending::Link);
    let _ = take(framer);
    Ok(())
}

/// A packet that is still open has the end of the one that lay there a lap before, or none.
fn is_closed(envelope: &Envelope) -> bool {
    let times = envelope.timestamp_begin.zip(envelope.timestamp_end);
    times.is_none_or(|(begin, end)| {
        let mask = bits::mask(end.bits);
        end.bits < 32 || end.raw.wrapping_sub(begin.raw) & mask <= mask / 2
    })
}
