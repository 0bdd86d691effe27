//! DMA from one buffer while the other fills.

use core::mem;

use super::{Backend, Packet};
use crate::{Announcement, Metadata};

/// A channel that sends a buffer by itself, and owns it meanwhile.
pub trait Dma {
    /// As a rule `&'static mut [u8]`.
    type Buffer: AsRef<[u8]> + AsMut<[u8]>;

    /// Starts sending the first `len` bytes. The last transfer's buffer has been taken back by then.
    fn start(&mut self, buffer: Self::Buffer, len: usize);

    /// Gives the buffer back if its transfer has ended. Ask the hardware, not a flag that an
    /// interrupt sets: a fault handler calls this too.
    fn take_finished(&mut self) -> Option<Self::Buffer>;
}

/// Swaps the stream's buffer for a spare as each packet closes. It never waits and copies nothing.
///
/// If the spare is still being sent, the packet stays where it is and the back end is full. To keep
/// the link busy, call [`Stream::poll`](crate::Stream::poll) when a transfer ends.
///
/// Metadata goes out through the spare, a piece at a time, while the open packet is at most half
/// full. So it costs no events if they need at most half the link. Under overload it takes turns with
/// data.
pub struct DoubleBuffer<D: Dma> {
    dma: D,
    /// `None` while the channel has it.
    spare: Option<D::Buffer>,
    /// The length of a packet that waits in the stream's buffer.
    waiting: Option<usize>,
    announcement: Option<Announcement>,
    is_datas_turn: bool,
}

impl<D: Dma> DoubleBuffer<D> {
    /// The other buffer goes to [`Stream::new`](crate::Stream::new).
    ///
    /// # Panics
    /// If `spare` is below [`MIN_BUFFER_BYTES`](crate::MIN_BUFFER_BYTES).
    pub fn new(dma: D, spare: D::Buffer) -> Self {
        crate::wire::usable_bytes(spare.as_ref());
        Self {
            dma,
            spare: Some(spare),
            waiting: None,
            announcement: None,
            is_datas_turn: false,
        }
    }

    /// The channel.
    pub fn dma_mut(&mut self) -> &mut D {
        &mut self.dma
    }

    fn next_piece(&mut self, buffer: &mut D::Buffer) -> Option<usize> {
        let piece = self.announcement.as_mut()?.next_packet(buffer.as_mut());
        if piece.is_none() {
            self.announcement = None;
        }
        piece.map(<[u8]>::len)
    }
}

impl<D: Dma> Backend for DoubleBuffer<D> {
    type Buffer = D::Buffer;

    fn is_full(&mut self) -> bool {
        self.waiting.is_some()
    }

    fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>) {
        self.waiting = Some(packet.len);
        self.poll(packet.buffer, usize::MAX);
    }

    fn announce(&mut self, metadata: Metadata) {
        self.announcement.get_or_insert(metadata.announce());
    }

    fn poll(&mut self, buffer: &mut Self::Buffer, used_bytes: usize) {
        let Some(mut spare) = self.spare.take().or_else(|| self.dma.take_finished()) else {
            return;
        };
        if used_bytes <= buffer.as_ref().len() / 2
            && !(self.is_datas_turn && self.waiting.is_some())
            && let Some(len) = self.next_piece(&mut spare)
        {
            self.is_datas_turn = true;
            self.dma.start(spare, len);
        } else if let Some(len) = self.waiting.take() {
            self.is_datas_turn = false;
            self.dma.start(mem::replace(buffer, spare), len);
        } else {
            self.spare = Some(spare);
        }
    }

    fn is_sending(&self) -> bool {
        self.spare.is_none()
    }
}
