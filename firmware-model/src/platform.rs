//! What the chip supplies.

/// A stream's clock, and perhaps a CRC unit. A function that returns the time will do.
///
/// If the stream declares a `context`, the platform also implements that stream's `Context` trait.
pub trait Platform {
    /// The time in cycles of the stream's clock. It must never step back, so widen a counter that
    /// wraps.
    fn clock(&mut self) -> u64;

    /// zlib's CRC-32 of a packet, which is a whole number of 32-bit words. The call that closes the
    /// packet pays for it, so override this where the chip has a CRC unit.
    fn crc32(&mut self, bytes: &[u8]) -> u32 {
        crate::crc32::crc32(bytes)
    }
}

impl<F: FnMut() -> u64> Platform for F {
    #[inline(always)]
    fn clock(&mut self) -> u64 {
        self()
    }
}
