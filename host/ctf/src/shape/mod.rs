//! Gives a stream's packets the shape that all stock readers need.
//!
//! Trace Compass stops at an empty packet that is not its file's first, and shows a loss from a
//! packet's last event to its end. So empty packets are left out, and their neighbours carry what
//! they told:
//!
//! | An empty packet that | Is stored as |
//! |---|---|
//! | counts discards | the event before it, in a packet of its own that has the count and its end |
//! | does so when that event has been written, or that follows lost packets | the counts of the next packet |
//! | is the last so far | a [`Tail`], which is kept beside the trace |
//!
//! `annex` keeps the exact times of such a loss, in the padding that other readers pass over.
//! `envelope` fills in a packet's counts, sizes and CRC, and `shaper` decides on the packets.

mod annex;
mod envelope;
mod shaper;

pub use annex::ANNEX_KEY;
pub(crate) use annex::Annex;
pub use envelope::{Counters, Slots};
pub use shaper::{Amendment, Batch, Gap, Shaper, Tail};
