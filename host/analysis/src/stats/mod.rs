//! Counts, rates, ranges, shares and latencies, in memory that does not grow with a trace's length.
//!
//! | Module | Its job |
//! |---|---|
//! | `gather` | the observer that fills the tallies: [`Stats`] |
//! | `split` | shares that work between two cores |
//! | `tally` | the figures of one type of event or one span, or of a group of those |
//! | `latencies` | those of a span |

mod gather;
mod latencies;
mod split;
mod tally;

pub use gather::{Groups, Shares, Stats, StatsOptions, StreamTally, ThreadTally};
pub use latencies::{Example, Latencies, PERCENTILES};
pub use tally::{Handshake, Range, Tally};
