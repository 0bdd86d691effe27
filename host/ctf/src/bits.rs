//! Integers of up to 64 bits at any bit offset, in either byte order.
//!
//! Little-endian fields fill each byte from its lowest bit, and big-endian ones from its highest.

/// The order of a number's bytes, and of the fields within a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant first.
    Little,
    /// Most significant first.
    Big,
}

/// Reads `width` bits at bit `offset`.
///
/// Returns `None` if they do not all lie in `bytes`, or if `width` is not from 1 to 64.
#[inline]
pub fn read(bytes: &[u8], offset: u64, width: u32, order: ByteOrder) -> Option<u64> {
    fits(bytes, offset, width).then(|| extract(bytes, offset, width, order))
}

/// Writes the low `width` bits of `value` at bit `offset`, and leaves all other bits alone.
///
/// Returns `None`, having written nothing, where [`read`] would.
#[must_use = "nothing is written if the field does not fit"]
pub fn write(
    bytes: &mut [u8],
    offset: u64,
    width: u32,
    order: ByteOrder,
    value: u64,
) -> Option<()> {
    if !fits(bytes, offset, width) {
        return None;
    }
    let (first, lead) = ((offset / 8) as usize, (offset % 8) as u32);
    let place = |bits: u64| match order {
        ByteOrder::Little => (u128::from(bits) << lead).to_le_bytes(),
        ByteOrder::Big => (u128::from(bits) << (128 - lead - width)).to_be_bytes(),
    };
    let (covered, new) = (place(mask(width)), place(value & mask(width)));
    for (byte, (covered, new)) in bytes[first..].iter_mut().zip(covered.iter().zip(new)) {
        *byte = *byte & !covered | new;
    }
    Some(())
}

/// A number whose low `width` bits are set.
#[inline]
pub const fn mask(width: u32) -> u64 {
    if width >= 64 {
        u64::MAX
    } else {
        (1 << width) - 1
    }
}

/// Reads the low `width` bits of `raw` as two's complement.
#[inline]
pub const fn sign_extend(raw: u64, width: u32) -> i64 {
    let spare = 64_u32.saturating_sub(width);
    (raw.unbounded_shl(spare) as i64).unbounded_shr(spare)
}

/// CTF's rule for a counter that is sent in `width` bits: the first value from `previous` on whose
/// low bits are `raw`. A 64-bit value stands as it is.
#[inline]
pub const fn widen(previous: u64, raw: u64, width: u32) -> u64 {
    previous.wrapping_add(raw.wrapping_sub(previous) & mask(width))
}

/// Rounds `offset` up to `alignment`, which is a power of two.
#[inline]
pub(crate) const fn align(offset: u64, alignment: u32) -> u64 {
    let low = (alignment as u64).saturating_sub(1);
    offset.saturating_add(low) & !low
}

#[inline]
fn fits(bytes: &[u8], offset: u64, width: u32) -> bool {
    (1..=64).contains(&width) && offset.saturating_add(width.into()) <= bytes.len() as u64 * 8
}

/// [`read`] for a `width` from 1 to 64, with zeros in place of bits past the end.
#[inline(always)]
pub(crate) fn extract(bytes: &[u8], offset: u64, width: u32, order: ByteOrder) -> u64 {
    let (first, lead) = ((offset / 8) as usize, (offset % 8) as u32);
    match bytes
        .get(first..first.wrapping_add(8))
        .and_then(<[u8]>::first_chunk)
    {
        Some(&word) if lead + width <= 64 => match order {
            ByteOrder::Little => u64::from_le_bytes(word) >> lead & u64::MAX >> (64 - width),
            ByteOrder::Big => u64::from_be_bytes(word) << lead >> (64 - width),
        },
        _ => extract_bytewise(bytes, first, lead, width, order),
    }
}

/// For a field that spans nine bytes, or lies in the last seven.
#[cold]
pub(crate) fn extract_bytewise(
    bytes: &[u8],
    first: usize,
    lead: u32,
    width: u32,
    order: ByteOrder,
) -> u64 {
    let span = bytes.iter().skip(first).take(9).enumerate();
    let word = span.fold(0, |word, (i, &byte)| word | u128::from(byte) << (8 * i));
    match order {
        ByteOrder::Little => (word >> lead) as u64 & mask(width),
        ByteOrder::Big => (word.swap_bytes() << lead >> (128 - width)) as u64,
    }
}
