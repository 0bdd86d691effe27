//! Finds where a condition holds.
//!
//! | Module | Its job |
//! |---|---|
//! | `formula` | tests of values, in a logic that has "unknown" |
//! | `plan` | a condition, laid out by subject |
//! | `watcher` | follows the events, states and time, and collects the hits: [`Watch`] |
//! | `sequence` | the steps that `then` joins |
//! | `timers` | the waits of `silent`, `open` and `within` |
//! | `margins` | what the error of stamps and dates leaves in doubt |
//! | `hit` | a moment at which a condition holds: [`Hit`] |
//! | `kept` | an event or a span, for a condition that is given later: [`Kept`] |

mod formula;
mod hit;
mod kept;
mod margins;
mod plan;
mod quiet;
mod sequence;
mod timers;
mod watcher;

pub(crate) use formula::{Logic, Truth, order_of_cycles};
pub use hit::Hit;
pub use kept::Kept;
pub use watcher::Watch;
