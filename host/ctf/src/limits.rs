//! The sizes past which input is refused.

/// The longest metadata text, in bytes.
pub const METADATA_BYTES: usize = 64 << 20;

/// How deep structures, variants and arrays may nest.
pub const NESTING: usize = 128;

/// How many fields a trace may declare, counting those of an alias at each use.
pub const FIELDS: usize = 2_000_000;

/// The widest integer, in bits. The time to print one in decimal grows as the square of its width.
pub const INTEGER_BITS: u32 = 1 << 16;

/// The largest packet, in bytes.
pub const PACKET_BYTES: u64 = 1 << 30;

/// The largest compressed or encrypted packet of a stored trace, before and after it is unpacked.
pub const PACKED_BYTES: usize = 64 << 20;

/// How many fields and array elements that take no space are given out when an event's values are
/// read, beyond one for each bit of the event so far.
pub const EMPTY_ELEMENTS: u64 = 1 << 10;
