//! The events of a stream whose layout their id decides: each is one look-up and a skip. Where
//! the id decides all but the body, the look-up still saves running the header's operations.
//!
//! Padding depends on where an event begins, so the table has a row for each offset within an
//! 8-byte word where that matters. An event that is not in the table is left to the operations.

/// The entries of all a trace's tables together, which bounds their memory.
pub(super) const MOST_ENTRIES: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Table {
    pub key: Key,
    /// The length of a row.
    pub ids: usize,
    /// The bits of an event's byte offset that choose the row.
    pub row_mask: usize,
    pub entries: Vec<Entry>,
    /// For each entry, the bytes to the next event, or 0 if the id does not decide them. Each step
    /// waits for the one before on this load alone, which is quickest from an array of its own.
    pub strides: Vec<u32>,
    pub has_varying_bodies: bool,
}

/// What all the events in a table have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Key {
    pub big_endian: bool,
    pub id: Place,
    /// With a flag just before the id that chooses the header's form, if there is one.
    pub id_bits: u32,
}

/// Where a field lies in an event: in the 8-byte word at `byte`, `shift` bits from its low end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Place {
    pub byte: u16,
    pub shift: u8,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    /// To this event's last bit, or to its body if that `varies`.
    pub bits: u32,
    pub class: u32,
    pub time: Place,
    pub header_bits: u16,
    pub time_bits: u8,
    pub varies: bool,
}
