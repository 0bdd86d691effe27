//! What a capture hands over.

use std::ops::Range;
use std::sync::Arc;

use hwtrace_ctf::{Dates, Decoder, Envelope};

/// Whatever owns the decoder of some packets.
pub type SharedDecoder = Arc<dyn AsRef<Decoder> + Send + Sync>;

/// A packet whose events are known to decode.
pub struct Packet<'a> {
    /// What reads it.
    pub decoder: &'a SharedDecoder,
    /// All of it.
    pub bytes: &'a [u8],
    /// Its header and context.
    pub envelope: &'a Envelope,
    /// When it begins and ends.
    pub cycles: Range<u64>,
    /// Those of its stream's clock, as far as they are known by now.
    pub dates: Option<&'a Dates>,
    /// When it arrived, which is the time of events that have none.
    pub arrival: i64,
    /// The events that were discarded since the stream's last packet.
    pub events_discarded: u64,
    /// The packets that are missing since that one.
    pub packets_lost: u64,
    /// Whether packets came since that one which are not given.
    pub follows_skip: bool,
}
