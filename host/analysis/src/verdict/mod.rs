//! Whether a requirement is met: true, false, or unknown.
//!
//! A loss leaves a measure somewhere between two bounds. The verdict is true if the requirement
//! holds at both bounds and all between, false if it holds nowhere there, and otherwise unknown.
//!
//! | Module | Its job |
//! |---|---|
//! | `split` | has one or two judges read a trace: [`judge()`] |
//! | `judge` | the observer that gathers what requirements need |
//! | `case` | one requirement's evidence, and its bounds |
//! | `figure` | minima, means, maxima and percentiles, by counting the values on each side of the limit |
//! | `summed` | how often a condition holds for a span that the chip sums up |
//! | `covered`, `hang` | what its histograms leave out, and what they say is stuck |
//! | `filter` | whether it needs events that the chip was told to drop |
//! | `outcome` | from bounds to a [`Verdict`] |

mod case;
mod covered;
mod figure;
mod filter;
mod hang;
mod judge;
mod outcome;
mod split;
mod summed;
mod throughput;

pub use outcome::{Doubt, Measured, Verdict};
pub use split::judge;
