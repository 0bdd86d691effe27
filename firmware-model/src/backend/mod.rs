//! Where packets go: the [`Backend`] trait, and the three kinds that most firmware has.
//!
//! | Back end | The firmware supplies | When the link is too slow |
//! |---|---|---|
//! | [`Blocking`] | a [`Uart`] | the caller waits |
//! | [`DoubleBuffer`] | a [`Dma`] channel and two buffers | events are discarded and counted |
//! | [`Ring`] | memory | there is no link: the oldest packets are overwritten |

mod blocking;
mod double_buffer;
mod ring;

pub use blocking::{Blocking, Uart};
pub use double_buffer::{Dma, DoubleBuffer};
pub use ring::Ring;

use crate::Metadata;

/// Takes a stream's packets: barectf's callbacks, with `self` as their user data.
pub trait Backend {
    /// Where a packet is built: an array, or a `&'static mut [u8]` that DMA can take over.
    /// Its length must not change while the stream holds it.
    type Buffer: AsRef<[u8]> + AsMut<[u8]>;

    /// Whether a packet opened now would lack a place.
    ///
    /// Answering `false` promises that [`close_packet`](Self::close_packet) will take the packet.
    /// While the answer is `true`, events are discarded and counted, and the stream leaves its
    /// buffer alone. A queue carries the most under overload if, once full, it says so until it is
    /// half empty.
    fn is_full(&mut self) -> bool;

    /// Called as a packet opens. A back end that several streams share reserves its place here.
    fn open_packet(&mut self) {}

    /// Takes a finished packet: copy its [`bytes`](Packet::bytes), or [`swap`](Packet::swap) its
    /// buffer for another.
    fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>);

    /// Sends the metadata between data packets, now or in the course of later polls.
    fn announce(&mut self, metadata: Metadata);

    /// Moves transfers on without waiting. Called before each [`is_full`](Self::is_full), and by
    /// [`Stream::poll`](crate::Stream::poll).
    ///
    /// It is given the stream's buffer, which it may touch only if it left the last packet there and
    /// has been full ever since, and how much of that the open packet has used.
    fn poll(&mut self, _buffer: &mut Self::Buffer, _used_bytes: usize) {}

    /// Whether anything is still on its way out. A timeout closes no packet meanwhile, so a slow
    /// link gets long packets.
    fn is_sending(&self) -> bool {
        false
    }
}

/// A finished packet, still in its stream's buffer.
pub struct Packet<'a, B> {
    pub(crate) buffer: &'a mut B,
    pub(crate) len: usize,
    #[cfg(feature = "std")]
    pub(crate) envelope: crate::wire::Envelope,
    /// Where the packet context ends.
    #[cfg(feature = "std")]
    pub(crate) context_bits: usize,
}

impl<B: AsRef<[u8]>> Packet<'_, B> {
    /// What to send: the packet from its magic number to its CRC, without the buffer's unused end.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer.as_ref()[..self.len]
    }

    /// Gives the stream `next` for its next packet. Returns the present buffer, and how many of its
    /// first bytes to send.
    ///
    /// `next` may have any size from [`MIN_BUFFER_BYTES`](crate::MIN_BUFFER_BYTES), and any content.
    pub fn swap(self, next: B) -> (B, usize) {
        (core::mem::replace(self.buffer, next), self.len)
    }
}
