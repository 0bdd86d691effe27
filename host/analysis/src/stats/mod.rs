//! Counts, rates, ranges, shares and latencies, in memory that does not grow with a trace's length.
//!
//! | Module | Its job |
//! |---|---|
//! | `gather` | the observer that fills the tallies: [`Stats`] |
//! | `split` | shares that work between two cores |
//! | `tally` | the figures of one type of event or one span, or of a group of those |
//! | `latencies`, `shares` | those of a span, and of a state |
//! | `periods` | those of a span that the chip measures, and of its bus |
//! | `groups` | a subject, split by a field |

mod gather;
mod groups;
mod latencies;
mod periods;
mod shares;
mod split;
mod tally;

pub use gather::{Stats, StatsOptions, StreamTally, ThreadTally};
pub use groups::Groups;
pub use latencies::{Example, Latencies, PERCENTILES};
pub use periods::{BusTraffic, Periods};
pub use shares::Shares;
pub use tally::{Handshake, Range, Tally};
