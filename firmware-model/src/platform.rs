//! What the firmware supplies.

use crate::wire;

/// A stream's clock and back end: barectf's platform callbacks, with `self` as their user data.
pub trait Platform {
    /// Where a packet is built: an array, or a `&'static mut [u8]` that DMA can take over.
    /// Its length must not change while the stream holds it.
    type Buffer: AsRef<[u8]> + AsMut<[u8]>;

    /// The time in cycles. It must never step back, so widen a counter that wraps.
    fn clock(&mut self) -> u64;

    /// Whether a packet opened now would lack a place in the back end.
    ///
    /// Answering `false` promises that [`close_packet`](Self::close_packet) will take the packet.
    /// While the answer is `true`, events are discarded and counted. A queue carries the most under
    /// overload if, once full, it says so until it is half empty.
    fn is_backend_full(&mut self) -> bool;

    /// Called as a packet opens. A back end that several streams share reserves its place here.
    fn open_packet(&mut self) {}

    /// Takes a finished packet: copy its [`bytes`](Packet::bytes), or [`swap`](Packet::swap) its
    /// buffer for another.
    fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>);

    /// zlib's CRC-32 of a packet. In software this is most of what tracing costs, so override it
    /// where the chip has a CRC unit. `bytes` is a whole number of 32-bit words.
    fn crc32(&mut self, bytes: &[u8]) -> u32 {
        wire::crc32(bytes)
    }
}

/// A finished packet, still in its stream's buffer.
pub struct Packet<'a, B> {
    pub(crate) buffer: &'a mut B,
    pub(crate) len: usize,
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
