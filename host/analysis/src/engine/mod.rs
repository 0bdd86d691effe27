//! From events and gaps to what they mean.
//!
//! | Module | Its job |
//! |---|---|
//! | `analysis` | takes every stream's events and gaps, and tells an observer: [`Analysis`] |
//! | `follower` | one stream: acts on each change of what can be seen |
//! | `lane` | the way of each event: its values, its meaning, and on to the observer |
//! | `memory` | what one stream's events so far have said |
//! | `sight` | how much of a stream and of each of its sources can be seen |
//! | `window` | whether a trigger's window has ended without a report |
//! | `samples` | a stream's counters, states and handshakes |
//! | `threads` | which thread each of a stream's processors runs |
//! | `spans` | brings the events of each span to their `pairing` |
//! | `pairing` | which begin an end closes |
//! | `meters` | the spans that the chip measures itself |
//! | `hangs` | those of them that have been open for long |
//! | `buckets` | one of its histograms, less the spans that were sent in full |

mod analysis;
mod buckets;
mod follower;
mod hangs;
mod lane;
mod memory;
mod meters;
mod pairing;
mod samples;
mod sight;
mod spans;
mod threads;
mod window;

pub use analysis::LOADED_CAUSE;
pub(crate) use analysis::{Analysis, Change, Knowledge};
pub(crate) use window::Turn;
