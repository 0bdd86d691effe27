//! A UART that the caller waits for.

use super::{Backend, Packet};
use crate::Metadata;

/// A way out that takes all that it is given. A function will do.
pub trait Uart {
    /// Returns once every byte has been taken.
    fn write(&mut self, bytes: &[u8]);
}

impl<F: FnMut(&[u8])> Uart for F {
    fn write(&mut self, bytes: &[u8]) {
        self(bytes);
    }
}

/// Writes each packet, of up to `N` bytes, as it closes.
///
/// It is never full, but the event that closes a packet waits for all of it: 22 ms for 256 bytes at
/// 115,200 baud. Keep it away from interrupts and from [`Shared`](crate::Shared), unless that is
/// acceptable.
pub struct Blocking<U, const N: usize>(pub U);

impl<U: Uart, const N: usize> Backend for Blocking<U, N> {
    type Buffer = [u8; N];

    fn is_full(&mut self) -> bool {
        false
    }

    fn close_packet(&mut self, packet: Packet<'_, Self::Buffer>) {
        self.0.write(packet.bytes());
    }

    fn announce(&mut self, metadata: Metadata) {
        metadata.write_packet(|bytes| self.0.write(bytes));
    }
}
