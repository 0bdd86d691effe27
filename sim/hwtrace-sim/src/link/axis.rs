//! An AXI-Stream sink on `m_axis_*`, with random back-pressure.

use anyhow::{Result, ensure};
use verilator_sys::{Model, Pin};

use super::Peer;
use super::stalls::Staller;
use crate::packets::Packets;

/// Takes beats, and checks that a refused beat is offered again unchanged and that `tlast` marks
/// exactly the ends of packets.
pub struct AxisSink {
    data: Pin,
    keep: Option<Pin>,
    last: Pin,
    valid: Pin,
    ready: Pin,
    staller: Staller,
    refused: Option<Beat>,
    packets: Packets,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Beat {
    data: u64,
    keep: u64,
    last: bool,
}

impl AxisSink {
    pub fn new(model: &Model, staller: Staller) -> Self {
        let data = model.pin("m_axis_tdata");
        Self {
            keep: (data.width_bits() == 64).then(|| model.pin("m_axis_tkeep")),
            data,
            last: model.pin("m_axis_tlast"),
            valid: model.pin("m_axis_tvalid"),
            ready: model.pin("m_axis_tready"),
            staller,
            refused: None,
            packets: Packets::default(),
        }
    }

    fn offered(&self) -> Option<Beat> {
        self.valid.is_high().then(|| Beat {
            data: self.data.get(),
            keep: self
                .keep
                .as_ref()
                .map_or((1 << (self.data.width_bits() / 8)) - 1, Pin::get),
            last: self.last.is_high(),
        })
    }

    fn take(&mut self, beat: Beat, bytes: &mut Vec<u8>) -> Result<()> {
        for (lane, byte) in beat.data.to_le_bytes().into_iter().enumerate() {
            if beat.keep >> lane & 1 == 1 {
                bytes.push(byte);
                self.packets.push(byte)?;
            }
        }
        ensure!(
            beat.last == self.packets.at_boundary(),
            "m_axis_tlast disagrees with packet_size at {beat:x?}"
        );
        Ok(())
    }
}

impl Peer for AxisSink {
    /// The emitter may not wait for `tready` to offer a beat, so driving it late changes nothing.
    fn cycle(&mut self, _: &Model, bytes: &mut Vec<u8>) -> Result<()> {
        let ready = self.staller.next_is_ready();
        self.ready.set(ready);

        let offered = self.offered();
        if let Some(refused) = self.refused.take() {
            ensure!(
                offered == Some(refused),
                "the refused {refused:x?} became {offered:x?}"
            );
        }
        match offered {
            Some(beat) if ready => self.take(beat, bytes)?,
            _ => self.refused = offered,
        }
        Ok(())
    }

    fn reset_cycle(&mut self, _: &Model, _: &mut Vec<u8>) -> Result<()> {
        self.refused = None;
        self.packets = Packets::default();
        Ok(())
    }
}
