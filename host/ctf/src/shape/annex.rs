//! The exact times of a loss, at the end of the padding of the packet that counts it.

/// The entry of a trace's environment which says that its packets may have an annex.
pub const ANNEX_KEY: &str = "hwtrace_packet_annex";

/// Two counts of the clock and a 32-bit flag, all little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Annex {
    pub from: u64,
    pub until: u64,
    /// Whether the discards came after the packet's events. Lost packets always came before.
    pub follows_events: bool,
}

impl Annex {
    pub const BYTES: usize = 20;

    pub fn write(self, out: &mut Vec<u8>) {
        out.extend(self.from.to_le_bytes());
        out.extend(self.until.to_le_bytes());
        out.extend(u32::from(self.follows_events).to_le_bytes());
    }

    /// `padding` is all between a packet's content and its trailer.
    #[inline]
    pub fn read(padding: &[u8]) -> Option<Self> {
        let (from, rest) = padding
            .last_chunk::<{ Self::BYTES }>()?
            .split_first_chunk()?;
        let (until, flag) = rest.split_first_chunk()?;
        let annex = Self {
            from: u64::from_le_bytes(*from),
            until: u64::from_le_bytes(*until),
            follows_events: flag[0] == 1,
        };
        (annex.from <= annex.until).then_some(annex)
    }
}
