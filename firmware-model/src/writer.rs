//! Little-endian bit packing.

/// Fills a slice, to its last byte, with bit-packed fields and zero padding.
///
/// Bits gather in a register and leave a word at a time. Inlined into an event of fixed layout,
/// every count here is a constant, and what remains is a few shifts and stores.
pub struct Writer<'a> {
    out: &'a mut [u8],
    written_bytes: usize,
    pending: u64,
    /// Below 32 between calls.
    pending_bits: u32,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub(crate) fn new(out: &'a mut [u8]) -> Self {
        Self {
            out,
            written_bytes: 0,
            pending: 0,
            pending_bits: 0,
        }
    }

    /// Appends the low `bits` bits of `value`, from 1 to 64.
    #[inline(always)]
    pub(crate) fn put(&mut self, value: u64, bits: u32) {
        if bits > 32 {
            self.put_word(value, 32);
            self.put_word(value >> 32, bits - 32);
        } else {
            self.put_word(value, bits);
        }
    }

    /// Pads to a whole byte, then appends `bytes`.
    #[inline(always)]
    pub(crate) fn put_bytes(&mut self, bytes: &[u8]) {
        self.spill(self.pending_bits.div_ceil(8) as usize);
        (self.pending, self.pending_bits) = (0, 0);
        self.copy(bytes);
    }

    /// Writes what is pending, and zeros up to the slice's end, which is at most 8 bytes away.
    #[inline(always)]
    pub(crate) fn finish(mut self) {
        self.spill(self.out.len() - self.written_bytes);
    }

    #[inline(always)]
    fn put_word(&mut self, value: u64, bits: u32) {
        self.pending |= (value & ((1 << bits) - 1)) << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 32 {
            self.spill(4);
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    #[inline(always)]
    fn spill(&mut self, bytes: usize) {
        self.copy(&self.pending.to_le_bytes()[..bytes]);
    }

    #[inline(always)]
    fn copy(&mut self, bytes: &[u8]) {
        self.out[self.written_bytes..][..bytes.len()].copy_from_slice(bytes);
        self.written_bytes += bytes.len();
    }
}
